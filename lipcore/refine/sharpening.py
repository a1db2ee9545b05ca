"""Sharpen the part network's masks, whose grid is coarse, on the picture's own pixels.

Each part's edge is a level set. A spring holds it near the network's edge, and it is pushed toward
whichever side's color each pixel has. Colors are compared with the means nearby on either side, so
light that changes across the mouth does no harm.
"""

from dataclasses import replace

import cv2
import numpy as np

from lipcore import kernels
from lipcore.kernels import Picture
from lipcore.media.region import Region
from lipcore.models import part_layout as layout
from lipcore.models import spaces
from lipcore.models.part_layout import Class
from lipcore.refine.fields import Field
from lipcore.results.lips import Lips
from lipcore.results.parts import PartMap
from lipcore.settings import FusedSettings
from lipcore.windows import Window, as_complex, mouth_window

_SMALLEST_MOUTH = 1.5 * layout.MOUTH  # below it the network has seen nearly every pixel there is
_LARGEST_MOUTH = 512  # larger ones are shrunk, to bound the memory
_FACE = [Class.OTHER, Class.UPPER, Class.LOWER]  # the contours divide these
_PARTS = [[Class.TEETH], [Class.TONGUE], [Class.HOLLOW], [Class.FRONT], _FACE]
_NEARBY = 0.06  # mouth sizes
_LEAST_CONTRAST = 0.08  # between two sides' colors; with less, color hardly pushes
_CURVATURE = 0.01  # mouth sizes
_LOGITS_PER_PIXEL = 2.0
_BAND = 4.0  # a level set's distances end here


def sharpened(lips: Lips, picture: Picture, settings: FusedSettings) -> Lips:
    """The same lips with a finer ``PartMap``. Small mouths come back unchanged."""
    assert lips.pixels is not None
    center, axis = mouth_window(as_complex(lips.outer))
    if abs(axis) < _SMALLEST_MOUTH:
        return lips
    size, span = min(round(abs(axis)), _LARGEST_MOUTH), layout.SPAN
    region = Region(picture, Window(center + 1j * layout.DROP * axis, axis), size, (span, span))
    scores = lips.pixels().logits(region.warp, *region.pixels.shape[1::-1])
    colors = spaces.opponent(cv2.GaussianBlur(region.pixels, (0, 0), 0.7))
    best = scores[..., : len(Class)].argmax(axis=-1)

    result = np.full_like(scores, -2 * _BAND * _LOGITS_PER_PIXEL)
    for classes in _PARTS:
        inside = np.isin(best, classes)
        if inside.any():
            depth = -_settled(inside, colors, settings.reach * size, size)
            among = scores[..., classes] - scores[..., classes].max(axis=-1, keepdims=True)
            result[..., classes] = _LOGITS_PER_PIXEL * depth[..., None] + among
    sharp = PartMap.from_logits(result, kernels.inverse(region.warp))
    return replace(lips, pixels=sharp.itself)


def _settled(inside: Field, colors: Field, reach: float, size: int) -> Field:
    """The signed distance to a part's edge, negative inside, after color has moved it."""
    inward, outward = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5) for side in (inside, ~inside)
    )
    distance = np.where(inside, 0.5 - inward, outward - 0.5).clip(-size, size)
    # Pixels near the edge may be on its wrong side, so they count less.
    sure = np.minimum(np.abs(distance) / reach, 1) ** 2
    ours, theirs = (_mean_nearby(colors, sure * side, _NEARBY * size) for side in (inside, ~inside))
    contrast = ours - theirs
    push = ((2 * colors - ours - theirs) * contrast).sum(axis=-1) / (
        (contrast**2).sum(axis=-1) + _LEAST_CONTRAST**2
    )
    speed = (push.clip(-1, 1) - distance / reach).clip(-1, 1)
    return kernels.evolve_level_set(
        distance, speed, curvature=_CURVATURE * size, duration=2 * reach
    )


def _mean_nearby(colors: Field, weights: Field, radius: float) -> Field:
    box = (2 * round(radius) + 1,) * 2
    sums = cv2.blur(colors * weights[..., None], box)
    return sums / (cv2.blur(weights, box)[..., None] + 1e-6)
