"""The part network's observation of a mouth: what each pixel around it shows."""

import weakref
from collections import deque
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.kernels import Network, Picture
from lipcore.media import pictures
from lipcore.models import part_layout as layout
from lipcore.results.parts import PartMap
from lipcore.windows import Window

_Pixels = tuple[Picture, tuple[float, ...]]  # a copy, and the warp from the window to it

_SIZE = layout.SIDE, layout.SIDE
# A mouth's pixels are copied, which is quicker than cutting the network's window from them. That
# window is smaller, though, so it replaces a large copy that is kept for long.
_SMALL_COPY, _LARGEST_COPY = 50_000, 400_000  # bytes
_LATEST = 32  # large copies; a file's frames are all done with theirs sooner


def window_of(mouth: Window) -> tuple[float, ...]:
    """The flat 2x3 matrix from the network's window to the picture."""
    return mouth.moved(0, layout.DROP).warp(layout.SIDE, layout.SIDE, layout.SPAN)


def _cells(
    network: Network, picture: Picture, warp: tuple[float, ...], *, mirror: bool
) -> NDArray[np.float32]:
    """The logits of the classes, in ``CELLS``.

    With ``mirror`` they are the mean with those of the mirror image, which errs less.
    """
    cells = network.run(picture, warp, *_SIZE)
    if mirror:
        (a, b, c, d, e, f), last = warp, layout.SIDE - 1
        other = network.run(picture, (-a, b, c + a * last, -d, e, f + d * last), *_SIZE)
        by_column = *cells.shape[:2], layout.CELL, layout.CELL_COLUMNS, layout.CHANNELS
        cells += other.reshape(by_column)[:, ::-1, :, ::-1].reshape(cells.shape)
        cells /= 2
    return cells


class Deferred:
    """Call it for a mouth's ``PartMap``. Many users never do, so until then it only keeps a copy
    of the mouth's pixels. It pickles as its result."""

    __slots__ = ("__weakref__", "_pending", "_pixels", "_result")
    _large: ClassVar[deque["weakref.ref[Deferred]"]] = deque()

    def __init__(self, network: Network, picture: Picture, mouth: Window, *, mirror: bool) -> None:
        warp = window_of(mouth)
        copy = kernels.excerpt(picture, warp, layout.SIDE, layout.SIDE, _LARGEST_COPY)
        self._pending = network, warp, mirror
        self._pixels: _Pixels | None = (copy, warp) if copy else _cut(picture, warp)
        if copy and copy.owned_bytes > _SMALL_COPY:
            self._note_large()

    def __call__(self) -> PartMap:
        if pixels := self._pixels:
            network, warp, mirror = self._pending
            cells = _cells(network, *_shrunk(*pixels), mirror=mirror)
            self._result = PartMap.from_logits(cells, _from_picture(warp), lines=layout.CELL)
            self._pixels = None
        return self._result

    def _note_large(self) -> None:
        self._large.append(weakref.ref(self))
        if len(self._large) > _LATEST:
            oldest = self._large.popleft()()
            if oldest and (pixels := oldest._pixels):
                oldest._pixels = _shrunk(*pixels)

    def __getstate__(self) -> PartMap:
        return self()

    def __setstate__(self, result: PartMap) -> None:
        self._pixels, self._result = None, result


def _cut(picture: Picture, warp: tuple[float, ...]) -> _Pixels:
    return pictures.from_array(picture.sample_bytes(warp, *_SIZE)), pictures.IDENTITY


def _shrunk(picture: Picture, warp: tuple[float, ...]) -> _Pixels:
    """A large copy always goes through this, so that its result does not depend on its age."""
    return _cut(picture, warp) if picture.owned_bytes > _SMALL_COPY else (picture, warp)


def _from_picture(warp: tuple[float, ...]) -> tuple[float, ...]:
    """The flat 2x3 matrix from the picture to the column and row of the scores."""
    (a, b, c, *rows), narrow = kernels.inverse(warp), layout.COLUMNS / layout.SIDE
    return a * narrow, b * narrow, (c + 0.5) * narrow - 0.5, *rows
