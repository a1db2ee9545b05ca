"""Thumbnails that tell one face from another, and a still background from a changed one."""

import math

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.windows import Window

_LOOKS_SIDE = 10
_SCENE_SIDE = 16
_UNCHANGED = 0.35  # of a region's contrast
_STIRRED = 25  # gray levels


def looks_at(picture: Picture, place: Window) -> NDArray[np.float32]:
    """A unit vector. The product of two is near 1 for the same face."""
    pixels = picture.sample(place.warp(_LOOKS_SIDE, _LOOKS_SIDE, 1), _LOOKS_SIDE, _LOOKS_SIDE)
    return unit(pixels.ravel() - pixels.mean())


def unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """The vector at length 1."""
    return vector / np.float32(math.sqrt(vector @ vector) + 1e-6)


class Scene:
    """A whole frame in a few cells, and where the followed faces were in it."""

    def __init__(self, picture: Picture, followed: list[Window]) -> None:
        self._followed = followed
        self._cell = across, down = picture.width / _SCENE_SIDE, picture.height / _SCENE_SIDE
        warp = (across, 0, across / 2, 0, down, down / 2)
        self._cells = picture.sample(warp, _SCENE_SIDE, _SCENE_SIDE)

    def had_unfollowed(self, picture: Picture, face: Window, expected: list[Window]) -> bool:
        """Whether a face in a later picture was already here, as nobody who was followed."""
        if any(face.overlaps(other) for other in self._followed + expected):
            return False
        region = self._region(face, 0.6)
        before, now = self._cells[region], Scene(picture, [])._cells[region]
        return bool(now.size and np.abs(now - before).mean() < _UNCHANGED * (now.std() + 30))

    def stirred_since(self, before: "Scene", ignored: list[Window]) -> bool:
        """Whether something as large as a face has moved, but for followed and ignored ones."""
        changed = np.abs(self._cells[..., 1] - before._cells[..., 1]) > _STIRRED
        for face in self._followed + before._followed + ignored:
            changed[self._region(face, 0.7)] = False
        area = min(abs(face.axis) for face in self._followed) ** 2
        return int(np.count_nonzero(changed)) * self._cell[0] * self._cell[1] > 0.3 * area

    def _region(self, face: Window, reach: float) -> tuple[slice, slice]:
        center, half = face.center, reach * abs(face.axis)
        rows, columns = (
            slice(max(int((at - half) / cell), 0), max(int((at + half) / cell), 0) + 1)
            for at, cell in ((center.imag, self._cell[1]), (center.real, self._cell[0]))
        )
        return rows, columns
