"""The networks' observation of one window."""

import math
from typing import NamedTuple

from lipcore.kernels import LipReader, Picture
from lipcore.windows import ComplexPoints, Window

_OVERLAP_LOST_PER_ERROR = 7.5  # set so that confidence matches the overlap on held-out people
_USUAL_LOG_ERROR = -3.7


class Observation(NamedTuple):
    """Both contours, (64,), in the picture, and the other outputs of ``lip_layout``."""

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


def settle(
    reader: LipReader, picture: Picture, window: Window, tolerance: float = 0.1, snap: bool = False
) -> Observation:
    """Move the window onto the lips that it sees until it stays there.

    With ``snap`` the edge network then moves their contours onto the edges.
    """
    return Observation(*reader.read(picture, window, looks=4, tolerance=tolerance, snap=snap))


def study(reader: LipReader, picture: Picture, window: Window) -> Observation:
    """The most careful look at a window that has settled, and at its mirror image."""
    return Observation(*reader.read(picture, window, mirror=True, snap=True))
