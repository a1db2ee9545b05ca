"""The networks' observation of one window."""

import math
from typing import NamedTuple

from lipcore.kernels import LipReader, Picture
from lipcore.windows import ComplexPoints, Window

PARTED = -0.4
"""Under this logit of being shut, lips are apart, even if their inner arcs touch."""

_OVERLAP_LOST_PER_ERROR = 7.5  # training scales each network's errors to fit this
_USUAL_LOG_ERROR = -3.7
_MOST_LOG_DOUBT = 1.1
_MOST_LOOKS = 4


class Observation(NamedTuple):
    """Both contours, (64,), in the picture, and the other outputs of ``lip_layout``."""

    points: ComplexPoints
    window: Window
    visible: float
    shut: float
    log_error: float
    hidden: float

    @property
    def confidence(self) -> float:
        """The overlap to expect between these lips and the true ones."""
        error = math.exp(self.log_error) if self.log_error < 0 else 1
        return _chance(self.visible) * math.exp(-_OVERLAP_LOST_PER_ERROR * error)

    @property
    def hidden_share(self) -> float:
        """A guess at ``Lips.hidden``."""
        return _chance(self.hidden)

    @property
    def doubt(self) -> float:
        """How many times the usual error to expect, from 1 to 3."""
        return math.exp(min(max(self.log_error - _USUAL_LOG_ERROR, 0), _MOST_LOG_DOUBT))


def settle(
    reader: LipReader,
    picture: Picture,
    window: Window,
    tolerance: float = 0.1,
    *,
    snap: bool = False,
) -> Observation:
    """Move the window onto the lips that it sees until it stays there.

    With ``snap`` the edge network then moves their contours onto the edges.
    """
    return Observation._make(
        reader.read(picture, window, looks=_MOST_LOOKS, tolerance=tolerance, snap=snap)
    )


def study(reader: LipReader, picture: Picture, window: Window) -> Observation:
    """The most careful look at a window that has settled, and at its mirror image."""
    return Observation._make(reader.read(picture, window, mirror=True, snap=True))


def _chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
