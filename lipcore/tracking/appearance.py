"""Thumbnails that tell one face from another, and a still background from a changed one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.locate.pyramid import Box
from lipcore.windows import Window

Cells = tuple[slice, slice]
"""Rows and columns of a ``Glance``."""
Extent = tuple[float, float, float, float]
"""Left, top, right and bottom from a face's center, in face sizes."""

SIDE = 32
"""A ``Glance``'s cells each way."""
BLANK = 0.03
"""The contrast of a glance that says nothing about the shot, as at a black frame or a flash."""
HEAD: Extent = (-0.7, -0.7, 0.7, 0.7)

_LOOKS_SIDE = 10
_UNCHANGED = 0.75  # of a region's mean deviation; a face that was not there changes it by 1 or more
_STIRRED = 25  # gray levels
_STIRRED_AREA = 0.3  # of a face's


def looks_at(picture: Picture, place: Window) -> NDArray[np.float32]:
    """A unit vector. The product of two is near 1 for the same face."""
    pixels = picture.sample(place.warp(_LOOKS_SIDE, _LOOKS_SIDE, 1), _LOOKS_SIDE, _LOOKS_SIDE)
    values = pixels.ravel()
    return unit(values - values.sum() / len(values))


def unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """The vector at length 1."""
    return vector / np.float32(math.sqrt(vector @ vector) + 1e-6)


def cells_of(glance: Glance, face: Window, extent: Extent) -> Cells:
    """The cells that an upright rectangle around a face touches; at least one."""
    center, size = face.center, abs(face.axis)
    left, top, right, bottom = extent
    x, y = center.real, center.imag
    return cells_in(glance, (x + left * size, y + top * size, x + right * size, y + bottom * size))


def cells_in(glance: Glance, box: Box) -> Cells:
    """The cells that a box of the picture touches; at least one."""
    across, down = SIDE / glance.width, SIDE / glance.height
    return _span(box[1] * down, box[3] * down), _span(box[0] * across, box[2] * across)


def _span(start: float, end: float) -> slice:
    return slice(
        0 if start < 0 else int(start) if start < SIDE else SIDE - 1,
        int(end) + 1 if end > 0 else 1,
    )


class Scene:
    """A glance at a frame, and where the followed faces were in it."""

    def __init__(self, glance: Glance, followed: Sequence[Window]) -> None:
        self._glance, self._followed = glance, list(followed)

    def had_unfollowed(self, now: Glance, face: Window) -> bool:
        """Whether a face in a later frame was already here, as nobody who was followed."""
        if any(face.overlaps(other) for other in self._followed):
            return False
        cells = cells_of(now, face, HEAD)
        before, after = self._glance.gray[cells], now.gray[cells]
        return bool(
            np.abs(after - before).mean() < _UNCHANGED * np.abs(after - after.mean()).mean()
        )

    def stirred_since(self, before: "Scene", ignored: list[Window]) -> bool:
        """Whether something as large as a face has moved, but for followed and ignored ones."""
        glance = self._glance
        changed = np.abs(glance.gray - before._glance.gray) > _STIRRED
        for face in self._followed + before._followed + ignored:
            changed[cells_of(glance, face, HEAD)] = False
        area = int(np.count_nonzero(changed)) * glance.width * glance.height / SIDE**2
        return area > _STIRRED_AREA * min(abs(face.axis) for face in self._followed) ** 2
