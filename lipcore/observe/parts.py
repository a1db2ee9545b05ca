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

_LARGEST_COPY = 100_000  # bytes; a larger mouth is shrunk to the network's window at once


def window_of(mouth: Window) -> tuple[float, ...]:
    """The flat 2x3 matrix from the network's window to the picture."""
    lowered = Window(mouth.center + 1j * layout.DROP * mouth.axis, mouth.axis)
    return lowered.warp(layout.SIDE, layout.SIDE, layout.SPAN)


def logits(
    network: Network, picture: Picture, warp: tuple[float, ...], *, mirror: bool
) -> NDArray[np.float32]:
    """The logits of the classes, (``ROWS``, ``COLUMNS``, ``CHANNELS``).

    With ``mirror`` they are the mean with those of the mirror image, which errs less.
    """
    if mirror:
        (a, b, c, d, e, f), last = warp, layout.SIDE - 1
        flipped = -a, b, c + a * last, -d, e, f + d * last
        one, other = (logits(network, picture, each, mirror=False) for each in (warp, flipped))
        return (one + other[:, ::-1]) / 2
    cells = network.run(picture, warp, layout.SIDE, layout.SIDE)
    by_row = cells.reshape(*cells.shape[:2], layout.CELL, -1).swapaxes(1, 2)
    return by_row.reshape(layout.ROWS, layout.COLUMNS, layout.CHANNELS)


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
            self._result = PartMap.from_logits(
                logits(network, copy, in_copy, mirror=mirror), _from_picture(warp)
            )
            self._pending = None
        return self._result

    def __getstate__(self) -> PartMap:
        return self()

    def __setstate__(self, result: PartMap) -> None:
        self._pending, self._result = None, result


def _from_picture(warp: tuple[float, ...]) -> tuple[float, ...]:
    """The flat 2x3 matrix from the picture to the column and row of the scores."""
    scale = 1 / complex(warp[0], warp[3])
    shift = -complex(warp[2], warp[5]) * scale
    narrow = layout.COLUMNS / layout.SIDE
    first = scale.real * narrow, -scale.imag * narrow, (shift.real + 0.5) * narrow - 0.5
    return *first, scale.imag, scale.real, shift.imag
