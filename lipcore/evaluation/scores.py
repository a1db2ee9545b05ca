"""How well found lips agree with labelled ones."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.evaluation.meanings import Meaning
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.results.lips import Lips
from lipcore.windows import as_complex, mouth_window

FAILURE = 0.5
"""The Hammoude distance above which a result counts as a failure."""

Mask = NDArray[np.bool_]


class Pixels(NamedTuple):
    """What each pixel around a mouth shows. It is kept compressed, as there may be thousands."""

    packed: bytes
    region: tuple[slice, slice]
    """Where it lies in the picture."""
    shown: frozenset[Meaning]

    @classmethod
    def of(cls, meanings: NDArray[np.uint8], origin: Points) -> "Pixels":
        """From a map of ``Meaning`` values whose first pixel is at x, y ``origin``."""
        (x, y), (height, width) = origin.astype(int).tolist(), meanings.shape
        shown = frozenset(map(Meaning, np.flatnonzero(np.bincount(meanings.ravel())).tolist()))
        region = slice(y, y + height), slice(x, x + width)
        return cls(zlib.compress(meanings.tobytes(), level=1), region, shown)

    @property
    def meanings(self) -> NDArray[np.uint8]:
        """The map."""
        shape = [axis.stop - axis.start for axis in self.region]
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(shape)


class Truth(NamedTuple):
    """Labelled masks of a part of a picture, whose first pixel is at x, y ``origin``."""

    mouth: Mask
    lips: Mask | None
    origin: Points
    pixels: Pixels | None = None
    """From labels that can show more than lips."""

    @classmethod
    def from_masks(cls, mouth: Mask, lips: Mask | None) -> "Truth":
        """From masks of a whole picture."""
        origin, region, _ = contours.bounds(np.argwhere(mouth)[:, ::-1], mouth.shape[:2], 0)
        return cls(mouth[region].copy(), None if lips is None else lips[region].copy(), origin)

    @classmethod
    def from_contours(cls, outer: Points, inner: Points | None, shape: tuple[int, int]) -> "Truth":
        """From (32, 2) contours in an (H, W) picture."""
        origin, _, size = contours.bounds(outer, shape, 2)
        lips = _moved(outer, inner, origin, size)
        return cls(lips.mask("mouth"), None if inner is None else lips.mask("lips"), origin)

    @property
    def region(self) -> tuple[slice, slice]:
        """Where the masks lie in the picture."""
        x, y = self.origin.astype(int).tolist()
        return slice(y, y + self.mouth.shape[0]), slice(x, x + self.mouth.shape[1])

    @property
    def center(self) -> Points:
        """The middle of the mouth."""
        return self.origin + np.argwhere(self.mouth).mean(axis=0)[::-1]


class Score(NamedTuple):
    """The first three are of everything inside the outer contour. A miss scores worst."""

    hammoude: float
    """1 - intersection over union (Carneiro and Nascimento, eq. 16)."""
    precision: float
    recall: float
    lip_f1: float
    """F1 of the lips without the opening; NaN if the label has no inner contour."""


def nearest(found: Sequence[Lips], truth: Truth) -> Lips | None:
    """Among several faces, the one that a label is about."""
    return nearest_to(found, truth.center)


def nearest_to(found: Sequence[Lips], center: Points) -> Lips | None:
    """The lips whose middle is nearest a point."""

    def distance(lips: Lips) -> float:
        return abs(mouth_window(as_complex(lips.outer)).center - complex(*center))

    return min(found, key=distance, default=None)


def score(lips: Lips | None, truth: Truth) -> Score:
    """Compare one result with its label, where that says what is there."""
    if lips is None:
        return Score(1, 0, 0, np.nan if truth.lips is None else 0)
    mouth_unknown, lips_unknown = _unknown(truth, lips.shape)
    both, ours, theirs = _counts(lips.mask("mouth"), truth.mouth, truth, mouth_unknown)
    f1 = np.nan
    if truth.lips is not None:
        shared, *sizes = _counts(lips.mask("lips"), truth.lips, truth, lips_unknown)
        f1 = 2 * shared / max(sum(sizes), 1)
    union = max(ours + theirs - both, 1)
    return Score(1 - both / union, both / max(ours, 1), both / max(theirs, 1), f1)


def _unknown(truth: Truth, shape: tuple[int, int]) -> tuple[Mask | None, Mask | None]:
    """Where a label cannot say whether the mouth is there, and whether lips show."""
    hiding = [Meaning.IGNORE, Meaning.FRONT, Meaning.TONGUE]
    if truth.pixels is None or truth.pixels.shown.isdisjoint(hiding):
        return None, None
    meanings = np.zeros(shape, np.uint8)
    meanings[truth.pixels.region] = truth.pixels.meanings
    inside = meanings[truth.region]
    inside[truth.mouth & (inside == Meaning.TONGUE)] = Meaning.OPENING  # there it hides nothing
    return np.isin(meanings, hiding), meanings == Meaning.IGNORE


def _counts(found: Mask, label: Mask, truth: Truth, unknown: Mask | None) -> list[int]:
    """The known pixels in both masks, in the found one, and in the label."""
    if unknown is not None:
        found, label = found & ~unknown, label & ~unknown[truth.region]
    return [int(np.count_nonzero(each)) for each in (found[truth.region] & label, found, label)]


def summary(scores: Sequence[Score]) -> dict[str, Any]:
    """Each score's mean over the pictures that have it, and the share of failures."""
    table = np.ma.masked_invalid(np.array(scores, float))
    means = dict(zip(Score._fields, table.mean(axis=0).filled(np.nan).tolist(), strict=True))
    return {**means, "failures": float(np.mean(table[:, 0] > FAILURE))}


def _moved(outer: Points, inner: Points | None, origin: Points, size: tuple[int, int]) -> Lips:
    inside = None if inner is None else (inner - origin).astype(np.float32)
    return Lips((outer - origin).astype(np.float32), inside, size, 1, None)
