"""Tell a jump cut from a movement, a hand, a change of light and a key frame's flicker.

The signs are those of csrc/jump.h, and the lips' own movement. Their weights were set on the
training sets' clips, cut, disturbed and compressed hard.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore import kernels
from lipcore.geometry.contours import Points
from lipcore.kernels import Glance
from lipcore.windows import Window, as_complex

NOT_LIGHT = 0.12
"""The least balance between what gets brighter and darker, in a change that is not of light."""
BUST = (-0.9, -0.9, 0.9, 1.2)
"""The head and shoulders: left, top, right and bottom, in face sizes."""
STARTLED = 0.1
"""Of ``Glance.startled`` there. A step under this is not worth a closer look."""
OUTLINES = 4
"""The frames whose lips count: the one after the step, and those before it."""

_UPPER = 0.015  # speech, a caption or a covered mouth leaves the upper head alone
# Video whose rate was converted repeats some frames and drops others. Where it stutters this
# much, a step that is not this many times the largest other may only be a dropped frame.
_STUTTER, _OVER_STUTTER = 7, 2.5
_FLOOR = 0.01  # added to a sign before its logarithm is taken
# A step that stands alone: times the largest other, its share of sudden cells, and its stride.
_ALONE, _WIDESPREAD, _LASTING = 5, 0.4, 0.8

# The lips' movements are in these steps, of which a mouth's width has about 80.
_STEPS_IN_A_FACE = 200
_STAYED = 0.6  # flicker moves the lips less than this
# A hand changes the picture far more than it moves the lips, unless it drags them along.
_STEPS_A_GRAY_LEVEL, _SURELY_MOVED = 0.3, 8
# Times their movements before, or times one step: neither flicker nor light does that.
_LEAP, _LEAP_IN_OTHER_LIGHT = 5, 2.5


class _Test(NamedTuple):
    """A bias, and the weights of the signs' logarithms."""

    bias: float
    weights: dict[str, float]

    def is_passed(self, signs: dict[str, float]) -> bool:
        terms = (weight * math.log(signs[name] + _FLOOR) for name, weight in self.weights.items())
        return self.bias + sum(terms) > 0


# A movement goes on in the steps beside, and a hand makes large changes in few cells.
_NOT_MOVEMENT = _Test(
    12.1,
    {"sudden": 4.5, "abrupt": 3.5, "unusual": -1.7, "stride": 7.9, "share": -1.2, "balance": 2.9},
)
# A key frame of a starved encoder changes all cells alike, by a few gray levels.
_NOT_FLICKER = _Test(-11.3, {"depth": 4.0, "stride": 14.5, "peak": 7.0, "unusual": -3.8})
# Over a dropped frame, what was moving goes on, and the mouth's shape changes little.
_NOT_DROPPED = _Test(
    0.3, {"sudden": 0.7, "size": 1.2, "largest": -1.5, "peak": -2.8, "stride": 6.2, "reshaped": 1.1}
)


def has_jumped(
    glances: list[Glance], at: int, face: Window, outlines: Sequence[Points], scale: float
) -> bool:
    """Whether a face jumps from ``glances[at]`` to the next. That change counts ``scale`` times.

    ``outlines`` are its outer lips in two or more frames, up to the one after the step.
    """
    signs = kernels.jump_signs(glances, at, glances[at].cells_of(face, BUST), scale)
    if signs["upper"] <= _UPPER:
        return False
    size, largest = signs["size"], signs["largest"]
    signs["share"] = size / signs["contrast"]
    stands_alone = size > _ALONE * largest and signs["sudden"] > _WIDESPREAD and signs["share"] < 1
    is_jumpy = signs["balance"] > NOT_LIGHT and _NOT_MOVEMENT.is_passed(signs)
    if not (is_jumpy or stands_alone):
        return False

    moves = np.diff(as_complex(np.array(outlines)), axis=0) * (_STEPS_IN_A_FACE / abs(face.axis))
    moves[-1] *= scale
    *before, moved = np.abs(moves).mean(axis=1).tolist()
    usual = max([1, *before])
    if moved <= min(max(_STAYED, _STEPS_A_GRAY_LEVEL * size), _SURELY_MOVED):
        return False
    # The camera's exposure may have changed in the time that was left out.
    if stands_alone and signs["stride"] > _LASTING and moved > _LEAP_IN_OTHER_LIGHT * usual:
        return True
    signs["reshaped"] = float(np.abs(moves[-1] - moves[-1].mean()).mean())
    may_be_dropped = signs["stutter"] > _STUTTER and size < _OVER_STUTTER * largest
    return (
        is_jumpy
        and (moved > _LEAP * usual or _NOT_FLICKER.is_passed(signs))
        and (not may_be_dropped or _NOT_DROPPED.is_passed(signs))
    )
