"""The lip network's observation of one window."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.contours import MIRRORED, POINTS
from lipcore.kernels._native import Network, Picture
from lipcore.models import lip_layout as layout
from lipcore.windows import ComplexPoints, Window, mouth_window

_OVERLAP_LOST_PER_ERROR = 6.5  # set so that confidence matches the overlap on held-out people
_USUAL_LOG_ERROR = -3.7
_MIRRORED = np.r_[MIRRORED, MIRRORED + POINTS]


class Observation(NamedTuple):
    """Both contours, (64,), in the picture, and the network's other outputs (see ``layout``)."""

    points: ComplexPoints
    window: Window
    visible: float
    shut: float
    log_error: float

    @property
    def confidence(self) -> float:
        """The overlap to expect between these lips and the true ones."""
        chance = 0.5 + 0.5 * math.tanh(self.visible / 2)
        return chance * math.exp(-_OVERLAP_LOST_PER_ERROR * math.exp(min(self.log_error, 0)))

    @property
    def doubt(self) -> float:
        """How many times the usual error to expect, from 1 to 3."""
        return math.exp(min(max(self.log_error - _USUAL_LOG_ERROR, 0), 1.1))


def observe(
    network: Network, picture: Picture, window: Window, mirror: bool = False
) -> Observation:
    """Run the network once; with ``mirror``, average it with a run on the mirror image."""
    warp = window.warp(layout.WIDTH, layout.HEIGHT, layout.SPAN)
    output = network.run(picture, warp, layout.WIDTH, layout.HEIGHT)[0, 0]
    if mirror:
        output = (output + _mirrored(network, picture, warp)) / 2
    points = output[: layout.COORDINATES].view(np.complex64) * window.axis + window.center
    return Observation(points, mouth_window(points), *output[layout.COORDINATES :].tolist())


def settle(
    network: Network, picture: Picture, window: Window, tolerance: float = 0.1
) -> Observation:
    """Move the window onto the lips that it sees until it stays there."""
    for _ in range(4):
        seen = observe(network, picture, window)
        if window.mismatch(seen.window) < tolerance:
            break
        window = seen.window
    return seen


def _mirrored(network: Network, picture: Picture, warp: tuple[float, ...]) -> NDArray[np.float32]:
    a, b, x, c, d, y = warp
    last = layout.WIDTH - 1
    flipped = (-a, b, x + a * last, -c, d, y + c * last)
    output = network.run(picture, flipped, layout.WIDTH, layout.HEIGHT)[0, 0]
    points = output[: layout.COORDINATES].view(np.complex64)
    points[:] = -points[_MIRRORED].conj()
    return output
