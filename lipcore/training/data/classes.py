"""Pixel labels that may be unsure: each pixel has a bit for every class that it may show."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import LOWER, UPPER, Points
from lipcore.models.part_layout import Class
from lipcore.training.data import mouths

Allowed = NDArray[np.uint8]

OTHER, UPPER_LIP, LOWER_LIP, TEETH, TONGUE, HOLLOW, FRONT = (np.uint8(1 << each) for each in Class)
LIPS = UPPER_LIP | LOWER_LIP
INSIDE = TEETH | TONGUE | HOLLOW
ANYTHING = OTHER | LIPS | INSIDE | FRONT

_DOUBT = 1.5  # pixels of a crop; labelled inner contours are often this far from the edge
_LEAST_REDNESS = 0.06  # of lips in a color picture
_SOME_TEETH = 15  # pixels
_DIMMEST_TOOTH = 0.55  # of the brightness of the teeth in front
_PURSED = 0.36  # both lips' thickness, in mouth sizes, from which they may be rounded
_CLEARLY_OPEN = 0.12  # between such lips, narrower openings may be drawn far too wide


def exact(classes: NDArray[np.uint8]) -> Allowed:
    """From a map of ``Class`` values."""
    return np.uint8(1) << classes


def from_contours(lips: Points, shape: tuple[int, int]) -> Allowed:
    """Both lips, and an opening with anything that a mouth may hold."""
    mouth, opening = (contours.coverage(contours.outline(each), shape) > 0.5 for each in lips)
    above = np.arange(shape[0])[:, None] < seam(lips, shape[1])
    return np.select([opening, ~mouth, above], [INSIDE, OTHER, UPPER_LIP], LOWER_LIP)


def seam(lips: Points, width: int) -> NDArray[np.float64]:
    """The y of the line halfway between the inner arcs, for each column."""
    return along((lips[1, UPPER] + lips[1, LOWER]) / 2, width)


def along(arc: Points, width: int) -> NDArray[np.float64]:
    """The y of an arc, for each column."""
    return np.interp(np.arange(width), np.maximum.accumulate(arc[:, 0]), arc[:, 1])


def from_photo(rgb: NDArray[np.uint8], lips: Points, *, surely_shut: bool = False) -> Allowed:
    """What contours and color say of a real mouth, leaving open whatever they may have wrong.

    Labellers and teachers shut mouths that are slightly open and draw rounded openings too wide,
    so near the inner contour only white and black pixels count as known.
    """
    allowed = from_contours(lips, rgb.shape[:2])
    if surely_shut:
        return allowed
    depth = _depth(lips[1], rgb.shape[:2])
    on_lips = ((allowed & LIPS) > 0) & (depth < -_DOUBT)
    if not on_lips.any():
        return np.full_like(allowed, ANYTHING)
    white, black = _white_and_black(rgb, on_lips)
    near = (depth > -_DOUBT) & (allowed != OTHER)
    gap = mouths.gap(lips)
    if gap <= 0 and not _is_parted(near & (white | black)):
        return allowed

    half_width = np.ptp(lips[1, :, 0]) / 2
    central = np.abs(np.arange(rgb.shape[1]) - lips[1, :, 0].mean()) < 0.45 * half_width
    deep = depth > _DOUBT
    if np.ptp(lips[0, :, 1]) / mouths.MOUTH_SIZE - gap > _PURSED:
        deep &= central & (gap > _CLEARLY_OPEN)
    allowed[near] = LIPS | INSIDE
    allowed[deep] = INSIDE
    allowed[deep & (np.arange(len(rgb))[:, None] < lips[1, :, 1].min() + 4)] = TEETH | HOLLOW
    if gap > 0:
        teeth = near & white
        beside_teeth = cv2.dilate(teeth.view(np.uint8), np.ones((5, 1), np.uint8)) > 0
        allowed[near & beside_teeth & (depth < -0.5)] = LIPS
        allowed[teeth] = TEETH
        allowed[near & black & (depth > 0.7)] = HOLLOW
    return allowed


def with_only_pale_teeth(rgb: NDArray[np.uint8], allowed: Allowed) -> Allowed:
    """The same labels, but gums and the shadows between teeth cannot be teeth.

    Those are the doubtful pixels that are nearly as red as the lips, or far darker than the teeth.
    """
    on_lips, teeth = np.isin(allowed, (UPPER_LIP, LOWER_LIP)), allowed == TEETH
    if not on_lips.any():
        return allowed.copy()
    redness, green = _redness(rgb), rgb[..., 1]
    of_lips = float(np.median(redness[on_lips]))
    unlike = redness > max(0.9 * of_lips, _LEAST_REDNESS)
    if teeth.sum() > _SOME_TEETH:
        unlike |= green < _DIMMEST_TOOTH * np.percentile(green[teeth], 75)
    return np.where(unlike & ~teeth, allowed & ~TEETH, allowed)


def _redness(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    red, green = np.moveaxis(rgb[..., :2].astype(np.float32), -1, 0)
    return (red - green) / (red + green + 10)


def _is_parted(unlike_lips: NDArray[np.bool_]) -> bool:
    """Whether a seam is thicker than the line between shut lips, over a few columns."""
    return bool((unlike_lips.sum(axis=0) >= 2).sum() >= 4)


def _white_and_black(
    rgb: NDArray[np.uint8], on_lips: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Pixels as pale as teeth, and as dark as a hollow. Without color no pixel counts as white."""
    red, green, redness = rgb[..., 0], rgb[..., 1], _redness(rgb)
    lip_red, lip_green, lip_redness = (np.median(each[on_lips]) for each in (red, green, redness))
    white = (green > 1.05 * lip_green) & (redness < 0.55 * lip_redness)
    white |= (green > 1.25 * lip_green) & (redness < lip_redness - 0.11)  # in orange light
    return white & (lip_redness > _LEAST_REDNESS), red < 0.36 * lip_red


def _depth(contour: Points, shape: tuple[int, int]) -> NDArray[Any]:
    """How far each pixel lies inside a contour; negative outside. A shut contour is a line."""
    outline = contours.outline(contour)
    inside = (contours.coverage(outline, shape) > 0.5).view(np.uint8)
    touched = cv2.polylines(inside.copy(), [(outline * 16).astype(np.int32)], True, (1,), shift=4)
    inward, outward = (
        cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - touched)
    )
    return np.where(inside, inward - 0.5, -0.3 - outward)
