"""How well found lips agree with labelled ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.results.lips import Lips

FAILURE = 0.5
"""The Hammoude distance above which a result counts as a failure."""

Mask = NDArray[np.bool_]


class Truth(NamedTuple):
    """Labelled masks of a part of a picture, whose first pixel is at x, y ``origin``."""

    mouth: Mask
    lips: Mask | None
    origin: Points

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
    center = truth.center
    return min(found, key=lambda lips: np.hypot(*(lips.outer.mean(axis=0) - center)), default=None)


def score(lips: Lips | None, truth: Truth) -> Score:
    """Compare one result with its label."""
    if lips is None:
        return Score(1, 0, 0, np.nan if truth.lips is None else 0)
    x, y = truth.origin.astype(int)
    region = np.s_[y : y + truth.mouth.shape[0], x : x + truth.mouth.shape[1]]

    def counts(mask: Mask, label: Mask) -> list[int]:
        return [int(np.count_nonzero(each)) for each in (mask[region] & label, mask, label)]

    both, ours, theirs = counts(lips.mask("mouth"), truth.mouth)
    f1 = np.nan
    if truth.lips is not None:
        shared, *sizes = counts(lips.mask("lips"), truth.lips)
        f1 = 2 * shared / max(sum(sizes), 1)
    return Score(1 - both / (ours + theirs - both), both / max(ours, 1), both / theirs, f1)


def summary(scores: Sequence[Score]) -> dict[str, Any]:
    """Each score's mean over the pictures that have it, and the share of failures."""
    table = np.ma.masked_invalid(np.array(scores, float))
    means = dict(zip(Score._fields, table.mean(axis=0).filled(np.nan).tolist(), strict=True))
    return {**means, "failures": float(np.mean(table[:, 0] > FAILURE))}


def _moved(outer: Points, inner: Points | None, origin: Points, size: tuple[int, int]) -> Lips:
    inside = None if inner is None else (inner - origin).astype(np.float32)
    return Lips((outer - origin).astype(np.float32), inside, size, 1, None)
