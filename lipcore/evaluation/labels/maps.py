"""Masks and label maps: what their values mean, and the mouths in them."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from lipcore.evaluation import outlines
from lipcore.evaluation.examples import Example
from lipcore.evaluation.labels import regions, values
from lipcore.evaluation.labels.regions import Meanings
from lipcore.evaluation.labels.values import Map, Value
from lipcore.evaluation.meanings import CHOICES, Meaning, Names, plain
from lipcore.evaluation.outlines import Mask
from lipcore.export.lips_files import SCHEMES, Scheme
from lipcore.media import photos

_LOG = logging.getLogger(__name__)
_VOID = 255  # among small class numbers it marks pixels to ignore, as in PASCAL VOC
_LARGEST_CLASS = 32
_SURVEYED = 40  # maps that are looked at to learn what a folder's values mean
_AGREED = 0.8  # the share of columns, and of maps, that must tell the same
_PLAIN_GROUND = 0.9  # the share of a map's edge that its background has
_OPENING_SPAN = 0.5  # of the lips' width; a mouth in a face spans 0.4
_SAME_PROPORTIONS = 1.0  # pixels of the smaller picture


class Reader:
    """Reads a folder's maps, whose values mean the same in all of them.

    The meaning comes from ``names``, or ``scheme``, or a list of classes that LabelMe or CVAT
    wrote, or last from where the values lie.
    """

    def __init__(
        self, paths: Sequence[Path], root: Path, scheme: Scheme | None, names: Names
    ) -> None:
        self._paths, self._root, self._scheme, self._names = paths, root, scheme, names
        self._has_numbers = any(name.isdecimal() or name[:1] == "#" for name in names.given)
        self._listed = cache(self._class_list)
        self.upside_down: Counter[bool] = Counter()
        """How many maps have the upper lip below the lower, and how many above."""

    def read(self, path: Path, picture: Path) -> Iterator[Example]:
        """The mouths in one map."""
        stated = self._stated(path)
        found = values.read(path, exactly=bool(stated))
        meant = [self._look_up(value, stated) for value in found.values] if stated else None
        meanings = np.array(meant or self._inferred(found), np.uint8)[found.indices]
        upper, lower = meanings == Meaning.UPPER, meanings == Meaning.LOWER
        if (shared := upper.any(axis=0) & lower.any(axis=0)).any():
            heights = [mask[:, shared].argmax(axis=0).mean() for mask in (upper, lower)]
            self.upside_down[bool(heights[0] > heights[1])] += 1
        has_opening = bool({Meaning.OPENING, Meaning.MOUTH} & set(stated.values()))
        return regions.mouths(picture, _resized(meanings, picture), has_opening=has_opening)

    def _stated(self, path: Path) -> dict[str, Meaning]:
        """What the user or the tool says of each number or color."""
        if self._scheme:
            stated = {str(n): Meaning[part.upper()] for part, n in SCHEMES[self._scheme].items()}
        else:
            stated = dict(self._listed(path.parent))
        if self._has_numbers:
            stated |= {name: Meaning(self._names.meaning(name) or 0) for name in self._names.given}
        return stated

    @staticmethod
    def _look_up(value: Value, stated: Mapping[str, Meaning]) -> Meaning:
        for key in (str(value.number), str(value.color)):
            if key in stated:
                return stated[key]
        return Meaning.IGNORE if value.number == _VOID else Meaning.OTHER

    def _class_list(self, folder: Path) -> dict[str, Meaning]:
        """From LabelMe's ``class_names.txt`` or CVAT's ``labelmap.txt``, here or above."""
        if (path := folder / "class_names.txt").is_file():
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            named = {str(number): line for number, line in enumerate(lines)}
        elif (path := folder / "labelmap.txt").is_file():
            lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
            classes = [line.split(":") for line in lines if line and not line.startswith("#")]
            named = {
                f"#{bytes(map(int, color.split(','))).hex()}" if color else str(number): name
                for number, (name, color, *_) in enumerate(classes)
            }
        else:
            return {} if folder in (self._root, folder.parent) else self._listed(folder.parent)
        return {key: Meaning(self._names.meaning(name) or 0) for key, name in named.items()}

    def _inferred(self, found: Map) -> list[Meaning]:
        """What each value means, by where it lies."""
        meant, drawn = _without_ground(found)
        if len(drawn) == 1:
            meant[drawn[0]] = Meaning.LIPS
        elif drawn:
            outer = self._outer_values
            for index in drawn:
                meant[index] = outer.get(found.values[index].name, Meaning.OPENING)
            meanings = np.array(meant, np.uint8)[found.indices]
            lips, opening = np.isin(meanings, list(outer.values())), meanings == Meaning.OPENING
            if not lips.any() or (opening & outlines.hull(lips)).sum() < _AGREED * opening.sum():
                raise ValueError(_ask([found.values[index] for index in drawn]))
        return meant

    @cached_property
    def _outer_values(self) -> dict[str, Meaning]:
        """The values of the upper and lower lip, or of both, on which the folder's maps agree."""
        votes: Counter[tuple[str, str] | None] = Counter()
        for index in np.random.default_rng(0).permutation(len(self._paths)):
            with suppress(ValueError):  # it is told when that file is read
                found = values.read(self._paths[index], exactly=False)
                if len(drawn := _without_ground(found)[1]) > 1:
                    votes[_top_and_bottom(found, drawn)] += 1
            if votes.total() == _SURVEYED:
                break
        pairs = [(count, pair) for pair, count in votes.items() if pair]
        count, (top, bottom) = max(pairs, default=(0, ("", "")))
        if count <= votes.total() / 2 or count < _AGREED * sum(each for each, _ in pairs):
            return {}
        outer = (
            {top: Meaning.LIPS} if top == bottom else {top: Meaning.UPPER, bottom: Meaning.LOWER}
        )
        told = ",".join(f"{name}={meaning.name.lower()}" for name, meaning in outer.items())
        _LOG.info("by their places, the maps' values are %s, and any others the opening", told)
        return outer


def from_parts(paths: Sequence[tuple[Meaning, Path]], picture: Path) -> Iterator[Example]:
    """The mouths in a set of masks that show one part each."""
    meanings = None
    for meaning, path in sorted(paths, key=lambda pair: regions.LAYERS.index(pair[0])):
        found = values.read(path, exactly=False)
        drawn = _without_ground(found)[1]
        if len(drawn) > 1:
            raise ValueError(f"{path.name} should show one part, but has {len(drawn)} values")
        mask = _resized(np.isin(found.indices, drawn).view(np.uint8), picture)
        meanings = np.zeros_like(mask) if meanings is None else meanings
        meanings[mask > 0] = meaning
    assert meanings is not None
    return regions.mouths(picture, meanings, has_opening=False)


def _without_ground(found: Map) -> tuple[list[Meaning], list[int]]:
    """The meanings of the background and of "ignore", and the indices of the other values."""
    numbers = [value.number for value in found.values]
    small = [number for number in numbers if number and number <= _LARGEST_CLASS]
    has_void = _VOID in numbers and bool(small) and len(small) + 2 >= len(numbers)
    meant = [Meaning.IGNORE if has_void and n == _VOID else Meaning.OTHER for n in numbers]
    candidates = [index for index, meaning in enumerate(meant) if meaning != Meaning.IGNORE]
    edge = np.r_[found.indices[[0, -1]].ravel(), found.indices[:, [0, -1]].ravel()]
    on_edge = np.bincount(edge, minlength=len(numbers))[candidates]
    zero = next((index for index in candidates if found.values[index].is_zero), None)
    ground = candidates[on_edge.argmax()] if on_edge.any() else zero
    if ground != zero and on_edge.max() < _PLAIN_GROUND * on_edge.sum():
        raise ValueError(
            "its edge is partly set, so its background is unclear; " + _ask(found.values)
        )
    return meant, [index for index in candidates if index != ground]


def _top_and_bottom(found: Map, drawn: list[int]) -> tuple[str, str] | None:
    """The values along a mouth's top and bottom; ``None`` if the map does not look like one."""
    mouth: Mask = np.isin(found.indices, drawn)
    columns = np.flatnonzero(mouth.any(axis=0))
    ends = []
    for rows in (mouth.argmax(axis=0), len(mouth) - 1 - mouth[::-1].argmax(axis=0)):
        counts = np.bincount(found.indices[rows[columns], columns])
        if counts.max() < _AGREED * len(columns):
            return None
        ends.append(counts.argmax())
    top, bottom = (found.values[index] for index in ends)
    if top == bottom:
        inside = mouth & (found.indices != ends[0])
        # A ring of 255 may as well be a band to ignore, around the lips.
        if top.number == _VOID or inside.any(axis=0).sum() < _OPENING_SPAN * len(columns):
            return None
    return top.name, bottom.name


def _ask(unknown: Sequence[Value]) -> str:
    names = [plain(value.name) for value in unknown]
    return (
        f"say what its values {', '.join(names)} mean: with --scheme ({', '.join(SCHEMES)}), "
        f"or with --names, as in {names[-1]}=lips (any of {CHOICES})"
    )


def _resized(meanings: Meanings, picture: Path) -> Meanings:
    """A map at its picture's size, with smooth edges."""
    (rows, columns), (height, width) = meanings.shape, photos.upright_shape(picture)
    if (rows, columns) == (height, width):
        return meanings
    if abs(rows * width - columns * height) > _SAME_PROPORTIONS * max(rows, columns, height, width):
        raise ValueError(
            f"it has {columns} x {rows} pixels, which is not the shape of {picture.name} "
            f"({width} x {height}, turned upright)"
        )
    how = cv2.INTER_LINEAR if rows < height else cv2.INTER_AREA
    resized, best = np.zeros((2, height, width), np.uint8)
    for meaning in np.flatnonzero(np.bincount(meanings.ravel())):
        share = cv2.resize(
            (meanings == meaning) * np.uint8(255), (width, height), interpolation=how
        )
        resized[share > best] = meaning
        np.maximum(best, share, out=best)
    return resized
