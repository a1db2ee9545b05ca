"""From the shapes that annotation tools draw to mouths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.evaluation import outlines
from lipcore.evaluation.examples import Example, check_near
from lipcore.evaluation.labels import regions
from lipcore.evaluation.meanings import LIPS, Meaning
from lipcore.evaluation.outlines import Contours, Mask
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.media import photos

_OF_LIPS = (*LIPS, Meaning.MOUTH)
_ENOUGH = {Meaning.MOUTH, Meaning.LIPS, Meaning.FRONT}  # with these, a lip may be missing
_FARTHEST = 1e6  # pixels
_CLOSED_LINE = 0.25  # how far apart a line's ends may be, as a share of its extent
_SAME_SPAN = 0.6  # the share of their width that an upper and a lower lip have in common
_MOST_OVERLAP = 0.2  # of the smaller lip
_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)


class Shape(NamedTuple):
    """A polygon, or a mask. Coordinates have pixel centers at integers."""

    meaning: Meaning
    points: Points
    """A clockwise polygon; for a mask, its first and its last pixel."""
    mask: Mask | None = None
    group: object = None
    unfit: str = ""
    """What it is, if it is nothing that can follow the edge of lips."""

    @classmethod
    def polygon(cls, meaning: Meaning, points: ArrayLike, group: object = None) -> "Shape":
        """From (N, 2) points with a pixel's center at 0.5, as all of these tools have it."""
        line = np.array(points, float)
        if line.ndim != 2 or line.shape[1] != 2 or not (np.abs(line) < _FARTHEST).all():
            raise ValueError(f"a shape of the {meaning.name.lower()} has no list of x, y points")
        if len(line) < 3:
            return cls(meaning, line, group=group, unfit="a line or a point")
        return cls(meaning, (line if contours.area(line) >= 0 else line[::-1]) - 0.5, group=group)

    @classmethod
    def line(cls, meaning: Meaning, points: ArrayLike, group: object = None) -> "Shape":
        """A line, which counts as a polygon if it comes back to its start."""
        shape = cls.polygon(meaning, points, group)
        gap = np.linalg.norm(shape.points[0] - shape.points[-1])
        is_closed = gap <= _CLOSED_LINE * np.ptp(shape.points, axis=0).max()
        return shape if is_closed else shape._replace(unfit="an open line")

    @classmethod
    def figure(
        cls, meaning: Meaning, kind: str, center: complex, radii: complex, degrees: float = 0
    ) -> "Shape":
        """A ``"rectangle"``, or an ellipse by any other name. It can be anything but lips."""
        unit = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) if kind == "rectangle" else _CIRCLE
        turn = np.exp(1j * np.radians(degrees))
        points = center + turn * (unit.real * radii.real + 1j * unit.imag * radii.imag)
        shape = cls.polygon(meaning, np.c_[points.real, points.imag])
        return shape._replace(unfit=f"a {kind}") if meaning in _OF_LIPS else shape

    @classmethod
    def patch(cls, meaning: Meaning, mask: Mask, x: int, y: int, group: object = None) -> "Shape":
        """A mask whose first pixel is at x, y."""
        if not mask.any():
            return cls(meaning, np.array([[x, y]], float), unfit="an empty mask")
        origin, region, size = contours.bounds(np.argwhere(mask)[:, ::-1], mask.shape[:2])
        first = origin + np.array([x, y])
        return cls(meaning, np.array([first, first + size[::-1] - 1]), mask[region].copy(), group)

    @property
    def box(self) -> Points:
        """x0, y0, x1, y1."""
        return np.r_[self.points.min(axis=0), self.points.max(axis=0) + 1]

    def pixels(self, origin: Points, size: tuple[int, int]) -> Mask:
        """Which pixels it covers of an (H, W) map whose first pixel is at ``origin``."""
        if self.mask is None:
            return contours.coverage(self.points - origin, size) > 0.5
        covered = np.zeros(size, bool)
        at = np.argwhere(self.mask) + (self.points[0] - origin)[::-1].astype(int)
        covered[tuple(at[((at >= 0) & (at < size)).all(axis=1)].T)] = True
        return covered


def from_runs(runs: ArrayLike, pixels: int) -> Mask:
    """A flat mask from the lengths of its runs, of which the first is outside."""
    lengths = np.array(runs, np.int64)
    if (lengths < 0).any() or (lengths > pixels).any() or lengths.sum() != pixels:
        raise ValueError("a mask's runs do not add up to its size")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def checked_shape(picture: Path, height: Any, width: Any) -> tuple[int, int]:
    """A picture's upright height and width, which must be those that its label states, if any."""
    shape = photos.upright_shape(picture)
    stated = int(height or shape[0]), int(width or shape[1])
    if stated != shape:
        raise ValueError(
            f"it was drawn on {stated[1]} x {stated[0]} pixels, "
            f"but {picture.name} has {shape[1]} x {shape[0]}"
        )
    return shape


def mouths(picture: Path, size: tuple[int, int], shapes: Iterable[Shape]) -> Iterator[Example]:
    """The mouths that some shapes make in an (H, W) picture."""
    shapes = [shape for shape in shapes if shape.meaning != Meaning.OTHER]
    lips = [shape for shape in shapes if shape.meaning in _OF_LIPS and not shape.unfit]
    for shape in shapes:
        # A box may go with outlines, as a detector's label.
        if shape.unfit and not (lips and shape.meaning in _OF_LIPS):
            raise ValueError(
                f"the {shape.meaning.name.lower()} in {picture.name} is drawn as {shape.unfit}, "
                "which is no outline; draw a polygon or a mask"
            )
    if not lips:
        return
    for shape in lips:
        check_near(shape.points, size)
    rest = [shape for shape in shapes if shape.meaning not in _OF_LIPS]
    for near in regions.grouped(np.array([shape.box for shape in lips])):
        for face in _faces([lips[index] for index in near]):
            yield _mouth(picture, size, face, rest)


def _faces(near: list[Shape]) -> Iterable[list[Shape]]:
    """Shapes near each other are one mouth, unless group ids tell two of the same apart."""
    groups: dict[object, list[Shape]] = defaultdict(list)
    for shape in near:
        groups[shape.group].append(shape)
    kinds = {(shape.meaning, shape.group) for shape in near}
    return groups.values() if len(kinds) > len({shape.meaning for shape in near}) else [near]


def _mouth(picture: Path, size: tuple[int, int], lips: list[Shape], rest: list[Shape]) -> Example:
    boxes = np.array([shape.box for shape in lips])
    box = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]
    origin, (rows, columns) = regions.around(box, size)
    meanings = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    if not meanings.size:
        raise ValueError("the lips lie outside the picture")
    # Whatever is in the mouth touches its box; the rest is another face's.
    rest = [
        s
        for s in rest
        if s.meaning in (Meaning.FRONT, Meaning.IGNORE) or _overlap(s.box, box).min() >= 0
    ]
    shapes = _with_lips_told_apart(lips, origin, meanings.shape[:2]) + rest
    present = {shape.meaning for shape in shapes}
    if not ({Meaning.UPPER, Meaning.LOWER} <= present or present & _ENOUGH):
        raise ValueError(f"lips need both upper_lip and lower_lip, or an outline ({picture.name})")
    for shape in sorted(shapes, key=lambda shape: regions.LAYERS.index(shape.meaning)):
        meanings[shape.pixels(origin, meanings.shape[:2])] = shape.meaning
    return regions.mouth(picture, meanings, origin, has_opening=False, drawn=_contours(shapes))


def _overlap(one: Points, other: Points) -> NDArray[np.floating]:
    """The width and height that two boxes share; negative if they are apart."""
    return np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])


def _with_lips_told_apart(lips: list[Shape], origin: Points, size: tuple[int, int]) -> list[Shape]:
    """Two shapes called "lips", one above the other, are the upper and the lower lip."""
    if [shape.meaning for shape in lips] != [Meaning.LIPS] * 2:
        return lips
    masks = [shape.pixels(origin, size) for shape in lips]
    columns = [mask.any(axis=0) for mask in masks]
    shared = columns[0] & columns[1]
    if shared.sum() <= _SAME_SPAN * (columns[0] | columns[1]).sum():
        return lips
    if (masks[0] & masks[1]).sum() > _MOST_OVERLAP * min(mask.sum() for mask in masks):
        return lips
    upper, lower = np.argsort([mask[:, shared].argmax(axis=0).mean() for mask in masks])
    return [
        lips[upper]._replace(meaning=Meaning.UPPER),
        lips[lower]._replace(meaning=Meaning.LOWER),
    ]


def _contours(shapes: Sequence[Shape]) -> Contours | None:
    """Contours finer than pixels, where the shapes are a plain set of polygons."""
    lines: dict[Meaning, list[Points | None]] = defaultdict(list)
    for shape in shapes:
        lines[shape.meaning].append(shape.points if shape.mask is None else None)
    mouth, opening = lines[Meaning.MOUTH] + lines[Meaning.LIPS], lines[Meaning.OPENING]
    match lines[Meaning.UPPER], lines[Meaning.LOWER], mouth, opening:
        case [np.ndarray() as upper], [np.ndarray() as lower], _, _:
            return outlines.from_lips(upper, lower)
        case [], [], [np.ndarray() as outer], [np.ndarray() as inner]:
            return outlines.from_mouth(outer, inner)
    return None
