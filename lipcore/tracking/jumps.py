"""Tell a jump cut from a movement, a hand, a change of light and a key frame's flicker.

The signs are those of csrc/jump.h. Their weights were set on the training sets' clips, cut,
disturbed and compressed hard.
"""

import math

from lipcore import kernels
from lipcore.kernels import Glance
from lipcore.tracking.appearance import cells_of
from lipcore.windows import Window

NOT_LIGHT = 0.12
"""The least balance between what gets brighter and darker, in a change that is not of light."""

_BUST = (-0.9, -0.9, 0.9, 1.2)  # head and shoulders: left, top, right and bottom, in face sizes
_STARTLED = 0.08  # see Glance.startled; steps under it are not worth a closer look
_UPPER = 0.015  # speech, a caption or a covered mouth leaves the upper head alone
# Video whose rate was converted repeats some frames and drops others. Where it stutters this
# much, a jump must be this many times the largest other step.
_STUTTER, _OVER_STUTTER = 7, 2.5
_FLOOR = 0.01  # added to a sign before its logarithm is taken

# Each is a bias, and the weights of the signs' logarithms. A jump needs both sums above 0.
# A movement goes on in the steps beside, and a hand makes large changes in few cells.
_NOT_MOVEMENT = (
    12.1,
    {"sudden": 4.5, "abrupt": 3.5, "unusual": -1.7, "stride": 7.9, "share": -1.2, "balance": 2.9},
)
# A key frame of a starved encoder changes all cells alike, by a few gray levels.
_NOT_FLICKER = (-11.3, {"depth": 4.0, "stride": 14.5, "peak": 7.0, "unusual": -3.8})


def may_have_jumped(glances: tuple[Glance, Glance, Glance, Glance], face: Window) -> bool:
    """A quick look at the step from the second glance to the third."""
    second_last, last, now, later = glances
    return now.startled(second_last, last, later, cells_of(now, face, _BUST)) > _STARTLED


def has_jumped(glances: list[Glance], at: int, face: Window, scale: float) -> bool:
    """Whether a face jumps from ``glances[at]`` to the next. That change counts ``scale`` times."""
    signs = kernels.jump_signs(glances, at, cells_of(glances[at], face, _BUST), scale)
    signs["share"] = signs["size"] / signs["contrast"]
    is_stutter = signs["stutter"] > _STUTTER and signs["size"] < _OVER_STUTTER * signs["largest"]
    return (
        signs["upper"] > _UPPER
        and signs["balance"] > NOT_LIGHT
        and not is_stutter
        and all(
            bias + sum(w * math.log(signs[name] + _FLOOR) for name, w in weights.items()) > 0
            for bias, weights in (_NOT_MOVEMENT, _NOT_FLICKER)
        )
    )
