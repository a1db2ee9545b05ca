"""The part network's observation of a mouth: what each pixel around it shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.kernels import Network, Picture
from lipcore.media import pictures
from lipcore.models import part_layout as layout
from lipcore.results.parts import PartMap
from lipcore.windows import Window

_SIZE = layout.SIDE, layout.SIDE
_LARGEST_COPY = 100_000  # bytes; a larger mouth is shrunk to the network's window at once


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

    __slots__ = ("_pending", "_result")

    def __init__(self, network: Network, picture: Picture, mouth: Window, *, mirror: bool) -> None:
        warp = in_copy = window_of(mouth)
        copy = kernels.excerpt(picture, warp, layout.SIDE, layout.SIDE, _LARGEST_COPY)
        if copy is None:
            window = picture.sample_bytes(warp, layout.SIDE, layout.SIDE)
            copy, in_copy = pictures.from_array(window), pictures.IDENTITY
        self._pending: tuple[Any, ...] | None = network, copy, in_copy, warp, mirror

    def __call__(self) -> PartMap:
        if (pending := self._pending) is not None:
            network, copy, in_copy, warp, mirror = pending
            cells = _cells(network, copy, in_copy, mirror=mirror)
            self._result = PartMap.from_logits(cells, _from_picture(warp), lines=layout.CELL)
            self._pending = None
        return self._result

    def __getstate__(self) -> PartMap:
        return self()

    def __setstate__(self, result: PartMap) -> None:
        self._pending, self._result = None, result


def _from_picture(warp: tuple[float, ...]) -> tuple[float, ...]:
    """The flat 2x3 matrix from the picture to the column and row of the scores."""
    (a, b, c, *rows), narrow = kernels.inverse(warp), layout.COLUMNS / layout.SIDE
    return a * narrow, b * narrow, (c + 0.5) * narrow - 0.5, *rows
