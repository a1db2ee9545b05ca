"""Thumbnails that tell one face from another, and a still background from a changed one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.windows import Window

Extent = tuple[float, float, float, float]
"""Left, top, right and bottom from a face's center, in face sizes."""

SIDE = 32
"""A ``Glance``'s cells each way."""
BLANK = 0.03
"""The contrast of a glance that says nothing about the shot, as at a black frame or a flash."""
HEAD: Extent = (-0.7, -0.7, 0.7, 0.7)

_LOOKS_SIDE = 10
_MEAN = np.full(3 * _LOOKS_SIDE**2, 1 / (3 * _LOOKS_SIDE**2), np.float32)  # quicker than a sum
_UNCHANGED = 0.75  # of a region's mean deviation; a face that was not there changes it by 1 or more
_STIRRED = 25  # gray levels
_STIRRED_AREA = 0.3  # of a face's


def looks_at(picture: Picture, place: Window) -> NDArray[np.float32]:
    """A unit vector. The product of two is near 1 for the same face."""
    warp = place.warp(_LOOKS_SIDE, _LOOKS_SIDE, 1)
    values = picture.sample(warp, _LOOKS_SIDE, _LOOKS_SIDE).ravel()
    values -= values.dot(_MEAN)
    return unit(values)


def unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """The vector at length 1."""
    return vector * (1 / (math.sqrt(vector.dot(vector)) + 1e-6))


class Scene:
    """A glance at a frame, and where the followed faces were in it."""

    def __init__(self, glance: Glance, followed: Sequence[Window]) -> None:
        self._glance, self._followed = glance, list(followed)

    def had_unfollowed(self, now: Glance, face: Window) -> bool:
        """Whether a face in a later frame was already here, as nobody who was followed."""
        if any(face.overlaps(other) for other in self._followed):
            return False
        cells = now.cells_of(face, HEAD)
        before, after = self._glance.gray[cells], now.gray[cells]
        return bool(
            np.abs(after - before).mean() < _UNCHANGED * np.abs(after - after.mean()).mean()
        )

    def stirred_since(self, before: "Scene", ignored: list[Window]) -> bool:
        """Whether something as large as a face has moved, but for followed and ignored ones."""
        glance, faces = self._glance, self._followed + before._followed + ignored
        whole = 0, 0, glance.width, glance.height
        cells = glance.changes(before._glance, _STIRRED, whole, faces, HEAD)
        area = cells * glance.width * glance.height / SIDE**2
        return area > _STIRRED_AREA * min([face.size for face in self._followed]) ** 2
