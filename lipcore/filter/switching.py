"""The default tracker's motion model. csrc/switching.h and csrc/pursuit.h do the arithmetic.

Optical flow predicts each point. The networks' reading then corrects it: slowly while the flow
holds, and at once in the regimes in which it has failed, as when teeth come into view.
"""

from typing import NamedTuple

from lipcore.models.lip_layout import COORDINATES
from lipcore.results.face import FACE_VALUES

LIPS = slice(COORDINATES)
FACE = slice(COORDINATES, COORDINATES + FACE_VALUES)
POSE = slice(FACE.stop, None)
"""Where the state holds both contours, ``Face.values`` and ``Face.pose``."""


class Group(NamedTuple):
    """Coordinates that share a filter. All but the first are standard deviations, in mouth sizes
    or, for the pose, in degrees."""

    freedom: float
    """How many of the coordinates are independent in effect."""
    noise: float
    """Of a reading. It takes in the error that changes with the mouth's shape."""
    creep: float
    """How far the truth strays from the flow in a second."""
    slip: float
    """The same for each mouth size that the flow has moved."""
    small_failure: float
    failure: float
    jump: float
    """The same in one step, in the three regimes in which the flow fails."""


OUTER = Group(5, 0.008, 0.005, 0.15, 0.02, 0.05, 0.15)
INNER = Group(5, 0.006, 0.005, 0.25, 0.015, 0.04, 0.15)
FACE_POINTS = Group(4, 0.025, 0.004, 0.1, 0.06, 0.15, 0.5)
ANGLES = Group(3, 1.5, 1.0, 40, 4, 12, 40)


def groups(steadiness: float) -> list[Group]:
    """The rows that ``kernels.Pursuit`` takes, with ``steadiness`` times the noise."""
    rows = OUTER, INNER, FACE_POINTS, ANGLES
    return [group._replace(noise=steadiness * group.noise) for group in rows]
