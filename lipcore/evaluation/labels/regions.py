"""From a map of what each pixel shows to the mouths in it. Every kind of mask ends up here."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from lipcore.evaluation import outlines
from lipcore.evaluation.examples import LEAST_PIXELS, Example
from lipcore.evaluation.meanings import INSIDE, LIPS, Meaning
from lipcore.evaluation.outlines import Contours, Mask
from lipcore.evaluation.scores import Pixels, Truth
from lipcore.geometry import contours
from lipcore.geometry.contours import Points

Meanings = NDArray[np.uint8]

LAYERS = (
    *(Meaning.MOUTH, Meaning.LIPS, Meaning.OPENING, Meaning.LOWER, Meaning.UPPER),
    *(Meaning.TEETH, Meaning.TONGUE, Meaning.FRONT, Meaning.IGNORE),
)
"""Where labels overlap, the later of these lies on top."""

_MOST_PIECES = 500
_STRAY = 0.05  # a group of pieces this much smaller than the largest is no mouth
_LEAST_OPENING = 0.02  # of the mouth's area; a smaller hole is a slip of the brush
_BOX = 0.97  # of the smallest rectangle around it; an ellipse fills 0.79, a grin up to 0.93
_SMALLEST_BOX = 200  # pixels; lips of fewer can fill their rectangle
_COVERED_EDGE = 0.04  # the share of the lips' edge that may touch something in front
_TONGUE_OUT = 0.03  # the tongue's area outside the lips, as a share of the mouth's


def grouped(boxes: NDArray[np.floating]) -> list[NDArray[np.intp]]:
    """Which of (N, 4) boxes x0, y0, x1, y1 are one mouth: those less than their size apart."""
    if len(boxes) > _MOST_PIECES:
        raise ValueError(f"the lips are in {len(boxes)} pieces, so this is no label of mouths")
    gaps = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:])
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    count, groups = connected_components(gaps.max(axis=2) < np.maximum.outer(sizes, sizes))
    return [np.flatnonzero(groups == group) for group in range(count)]


def around(box: NDArray[np.floating], shape: tuple[int, int]) -> tuple[Points, tuple[slice, slice]]:
    """The origin and the index of a mouth's surroundings, which have room for a tongue."""
    margin = int((box[2:] - box[:2]).max()) + 2
    return contours.bounds(box.reshape(2, 2), shape, margin)[:2]


def mouths(picture: Path, meanings: Meanings, *, has_opening: bool) -> Iterator[Example]:
    """Each mouth in a map of a whole picture. Without ``has_opening``, gaps are the opening."""
    on_lips = _showing(meanings, *LIPS, Meaning.MOUTH)
    if not on_lips.any():
        return
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(on_lips.view(np.uint8))
    corners, areas = stats[1:, :2], stats[1:, cv2.CC_STAT_AREA]
    boxes = np.c_[corners, corners + stats[1:, 2:4]].astype(float)
    groups = grouped(boxes)
    least = max(_STRAY * max(areas[group].sum() for group in groups), LEAST_PIXELS)
    for group in groups:
        if areas[group].sum() >= least:
            box = np.r_[boxes[group, :2].min(axis=0), boxes[group, 2:].max(axis=0)]
            origin, region = around(box, meanings.shape[:2])
            others = on_lips[region] & ~np.isin(numbers[region], group + 1)
            near = np.where(others, np.uint8(Meaning.IGNORE), meanings[region])
            yield mouth(picture, near, origin, has_opening=has_opening)


def mouth(
    picture: Path,
    meanings: Meanings,
    origin: Points,
    *,
    has_opening: bool,
    drawn: Contours | None = None,
) -> Example:
    """The one mouth in a map whose first pixel is at ``origin``. ``drawn``: its exact contours."""
    meanings = _resolved(meanings)
    filled = _without_ignored(meanings)
    lips = _showing(filled, *LIPS)
    if lips.sum() < LEAST_PIXELS:
        raise ValueError("the lips enclose next to nothing of the picture")
    whole, tongue_out = _whole_mouth(filled, lips, has_opening=has_opening)
    _check_is_no_box(whole)
    if drawn:
        outer, inner = drawn
    else:
        outer, inner = _traced(filled, whole, lips)
        outer, inner = outer + origin, None if inner is None else inner + origin
    if inner is not None:
        meanings[whole & (meanings == Meaning.OTHER)] = Meaning.OPENING
    truth = Truth.from_masks(whole, None if inner is None else lips)
    truth = truth._replace(origin=truth.origin + origin, pixels=Pixels.of(meanings, origin))
    covered = _is_covered(filled, lips) or tongue_out.sum() > _TONGUE_OUT * whole.sum()
    return Example(picture, outer, inner, truth, bool(covered))


def _showing(meanings: Meanings, *wanted: Meaning) -> Mask:
    table = np.zeros(256, np.uint8)
    table[list(wanted)] = 1
    return cv2.LUT(meanings, table).view(bool)


def _resolved(meanings: Meanings) -> Meanings:
    """A copy in which "mouth" has become the opening, or if no lips are labelled, the lips."""
    instead = Meaning.OPENING if _showing(meanings, *LIPS).any() else Meaning.LIPS
    return np.where(meanings == Meaning.MOUTH, np.uint8(instead), meanings)


def _without_ignored(meanings: Meanings) -> Meanings:
    """Each ignored pixel shows what the nearest labelled one does."""
    ignored = meanings == Meaning.IGNORE
    if not ignored.any():
        return meanings
    nearest = ndimage.distance_transform_edt(ignored, return_distances=False, return_indices=True)
    return meanings[tuple(nearest)]


def _whole_mouth(meanings: Meanings, lips: Mask, *, has_opening: bool) -> tuple[Mask, Mask]:
    """All inside the outer contour, and the tongue outside it."""
    within = outlines.hull(lips)
    whole = lips | (meanings == Meaning.OPENING) | (_showing(meanings, *INSIDE) & within)
    if not has_opening:
        between = outlines.bridged(whole)
        if (between & ~whole).sum() > _LEAST_OPENING * between.sum():
            whole |= between
        else:
            whole = ndimage.binary_fill_holes(whole)
    return whole, (meanings == Meaning.TONGUE) & ~within


def _traced(meanings: Meanings, whole: Mask, lips: Mask) -> Contours:
    upper, lower = meanings == Meaning.UPPER, meanings == Meaning.LOWER
    if upper.any() and lower.any():
        return outlines.from_lips(outlines.outline_of(upper), outlines.outline_of(lower))
    opening = whole & ~lips & (meanings != Meaning.FRONT)
    if opening.sum() <= _LEAST_OPENING * whole.sum():
        return outlines.from_mouth(outlines.outline_of(whole))
    return outlines.from_mouth(outlines.outline_of(whole), outlines.outline_of(opening))


def _check_is_no_box(whole: Mask) -> None:
    corners = cv2.convexHull(np.argwhere(whole).astype(np.int32))
    _, (width, height), _ = cv2.minAreaRect(corners)
    if min(cv2.contourArea(corners), whole.sum()) > max(_BOX * width * height, _SMALLEST_BOX):
        raise ValueError("the label fills a rectangle: it is a box or a border, not lips")


def _is_covered(meanings: Meanings, lips: Mask) -> bool:
    beside = (cv2.dilate(lips.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~lips
    return bool((meanings[beside] == Meaning.FRONT).sum() > _COVERED_EDGE * beside.sum())
