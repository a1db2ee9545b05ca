"""Which pixels between the contours show something other than lip: teeth, a finger, a straw."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.media.region import Region
from lipcore.refine.fields import Field
from lipcore.results.lips import Matte

Mask = NDArray[np.bool_]

# Lengths are in the pixels of the fused method's region.
_BLUR = 2.5  # this near a contour, every pixel is a mixture
_OUTSIDE = 10.0
_STRANGE = 3.2  # in deviations from the lips' color
_LEAST_SPREAD = np.array([0.08, 0.03, 0.03], np.float32)


def find(
    region: Region, features: Field, on_lips: Mask, to_outer: Field, to_inner: Field
) -> Matte | None:
    """Cut out what has not the lips' color and reaches them from outside or from the opening.

    A highlight has not their color either, but lies within the lip. Medians describe the lips,
    because a mixture adapted to them has also learned whatever covers them. ``to_outer`` and
    ``to_inner`` are the signed distances to the contours.
    """
    colors, skin = features[on_lips], features[(to_outer > _BLUR) & (to_outer < _OUTSIDE)]
    center = np.median(colors, axis=0)
    spread = 1.5 * np.median(np.abs(colors - center), axis=0) + _LEAST_SPREAD
    brightness, redness, yellowness = np.moveaxis((features - center) / spread, -1, 0)
    # Lips have deep shadows and redder patches of their own.
    brightness, redness = np.maximum(brightness, brightness / 2), np.minimum(redness, redness / 2)
    strange = brightness**2 + redness**2 + yellowness**2 > _STRANGE**2
    foreign = _morphed(strange, cv2.MORPH_OPEN, 5)

    # A finger has the skin's color. So has a lip's faded edge, but that is thin.
    paler = center[1] - np.median(skin[:, 1]) if len(skin) else 0
    if paler > 1.2 * spread[1]:
        like_skin = (features[..., 1] < center[1] - 0.65 * paler) & (to_outer < _BLUR)
        finger = _morphed(like_skin, cv2.MORPH_OPEN, 11)
        foreign |= finger
        strange |= like_skin & _morphed(finger, cv2.MORPH_DILATE, 11)

    # Darkness that spreads from the opening or a corner is shadow on the lip.
    dark = brightness < -1
    intrudes = _pieces_reaching(foreign & ~dark, (to_outer > 0) | (to_inner < -_BLUR))
    intrudes |= _pieces_reaching(foreign & dark, to_outer > _OUTSIDE)
    deep = intrudes & (to_outer < -_BLUR) & (to_inner > _BLUR)
    covered = _morphed(deep, cv2.MORPH_DILATE, 11) & strange
    teeth = intrudes & (to_inner < _BLUR) & (brightness > _STRANGE) & (to_outer < -_BLUR)
    # One more pixel around a cover, so that interpolation leaves exactly 0 on it.
    gone = _morphed(covered, cv2.MORPH_DILATE, 3) | teeth
    return Matte(~gone * np.uint8(255), region.matrix()) if gone.any() else None


def _morphed(mask: Mask, operation: int, side: int) -> Mask:
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return cv2.morphologyEx(mask.view(np.uint8), operation, disk) > 0


def _pieces_reaching(mask: Mask, goal: Mask) -> Mask:
    pieces = cv2.connectedComponents(mask.view(np.uint8))[1].astype(np.intp)
    return mask & (np.bincount(pieces[goal], minlength=pieces.max() + 1) > 0)[pieces]
