"""Where one shot ends and the next begins, from a ``Glance`` at each frame.

A hard cut changes the whole picture's edges in one step, and they do not come back. A jump cut
keeps the background, but changes a head and its shoulders far more than the steps around it do.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.tracking import jumps
from lipcore.tracking.appearance import BLANK
from lipcore.windows import Window

AHEAD = 4
"""How many later frames tell a cut from a flash, or from the start of a movement."""

_BEHIND = 12  # frames; enough to see the last step of a video that repeats its frames

# Hard cuts. These are values of Glance.unlikeness.
_PAN_REACH = 4  # cells by which a pan is undone: an eighth of the picture
_CHANGED = 0.3  # under this, it is the same picture
_MOSTLY_NEW = 0.42  # more than an overlay or a hand brings
_NEW = 0.55  # more than a pan that has been undone leaves
_SURELY_NEW = 0.72  # more than a flash leaves
_STANDS_OUT = 0.2  # over the steps before and after, which a whip pan raises too
_KEPT = 2  # gray levels
_INSET = 0.3  # with this share of the picture kept, something was only put over the rest
_STAYS = 0.7  # of the step must be left between any frames on its two sides
_ISOLATED = 5  # times the largest step nearby

# Jump cuts.
_LONG_STEP = 1.5  # times the usual time between frames: some are missing
_SETTLED = 8  # frames of a video before its usual steps are known


class Cut(Enum):
    """How a shot starts."""

    HARD = "the whole picture is new"
    JUMP = "a face has jumped, if it is still there"


@dataclass(slots=True, eq=False)
class _Moment:
    """A frame, and the step to it from the last frame that was not blank."""

    glance: Glance
    time: float
    elapsed: float
    unlikeness: float
    foreseen: bool = True
    faces: Sequence[Window] = ()
    """Where faces were before it."""
    is_cut: bool = False


class Shots:
    """Judges each frame of a stream, with as many later frames as it has been shown."""

    def __init__(self) -> None:
        self._newest: _Moment | None = None
        self._ahead: deque[_Moment] = deque()
        self._past: deque[_Moment] = deque(maxlen=_BEHIND + AHEAD + 1)
        self._judged: _Moment | None = None
        self.cuts: list[float] = []

    def foresee(self, picture: Picture, time: float) -> None:
        """Note a frame before ``advance`` reaches it."""
        before = self._newest
        glance = Glance(picture)
        if before is None:
            moment = _Moment(glance, time, 0, 0)
        else:
            moment = _Moment(glance, time, time - before.time, glance.unlikeness(before.glance))
        self._ahead.append(moment)
        if glance.contrast > BLANK:
            self._newest = moment

    def advance(
        self, picture: Picture, time: float, faces: Sequence[Window]
    ) -> tuple[Glance, Cut | None]:
        """Go on to the next frame, and say whether a shot starts with it.

        ``faces`` are the places of those last seen with lips. If frames are not foreseen, all but
        the plainest cuts are told ``AHEAD`` frames late.
        """
        if not self._ahead:
            self.foresee(picture, time)
            self._ahead[0].foreseen = False
        moment, past = self._ahead.popleft(), self._past
        if moment.glance.contrast <= BLANK:
            return moment.glance, None
        moment.faces = faces
        past.append(moment)
        cut = self._judge(len(past) - 1)
        if not (cut or moment.foreseen) and len(past) > AHEAD:
            cut = self._judge(len(past) - 1 - AHEAD)
            if cut is Cut.JUMP and len(faces) < len(past[-1 - AHEAD].faces):
                cut = None
        return moment.glance, cut

    def accept(self) -> None:
        """Take the cut that ``advance`` just gave for real."""
        assert self._judged is not None
        self._judged.is_cut = True
        self.cuts.append(self._judged.time)

    def _judge(self, index: int) -> Cut | None:
        past, ahead = self._past, self._ahead
        moment = past[index]
        if moment.unlikeness > _CHANGED:
            startled = moment.faces
        elif index >= _SETTLED and (ahead or index + 1 < len(past)):
            later = past[index + 1] if index + 1 < len(past) else ahead[0]
            four = past[index - 2].glance, past[index - 1].glance, moment.glance, later.glance
            startled = [face for face in moment.faces if jumps.may_have_jumped(four, face)]
            if not startled:
                return None
        else:
            return None
        moments = [*past, *(each for each in ahead if each.glance.contrast > BLANK)]
        before, after = moments[max(index - _BEHIND, 0) : index], moments[index + 1 :][:AHEAD]
        if any(each.is_cut for each in (moment, *after)):
            return None
        self._judged = moment
        start = max((i for i, each in enumerate(before) if each.is_cut), default=0)
        shot = before[start:]
        if moment.unlikeness > _CHANGED and _is_hard_cut(shot, moment, after):
            return Cut.HARD
        # With no later frames, a jump must also change much of the picture.
        can_tell = len(after) >= AHEAD // 2 or _is_isolated_change(shot, moment, after, _CHANGED)
        if can_tell and len(before) >= _SETTLED:
            for face in startled:
                if _has_jumped(shot, moment, after, face):
                    return Cut.JUMP
        return None


def _steadied(one: _Moment, other: _Moment) -> float:
    """How unlike two frames are once a pan is undone."""
    plain = one.glance.unlikeness(other.glance)
    return one.glance.unlikeness(other.glance, _PAN_REACH) if plain > _CHANGED else plain


def _is_hard_cut(shot: list[_Moment], moment: _Moment, after: list[_Moment]) -> bool:
    last = shot[-1]
    step = _steadied(last, moment)
    if step < _MOSTLY_NEW or _share_kept(last, moment) > _INSET:
        return False
    beside = [_steadied(each, last) for each in shot[-2:-1]]
    beside += [_steadied(moment, each) for each in after[:1]]
    stands_out = step > max(beside, default=0) + _STANDS_OUT
    if not (
        (stands_out and step > (_NEW if len(after) >= AHEAD // 2 else _SURELY_NEW))
        or _is_isolated_change(shot, moment, after, _MOSTLY_NEW)
    ):
        return False
    # After a flash, the picture comes back.
    across = [(last, each) for each in after] + [(each, moment) for each in shot[-1 - AHEAD : -1]]
    return all(one.glance.unlikeness(other.glance) > _STAYS * step for one, other in across)


def _share_kept(one: _Moment, other: _Moment) -> float:
    """The share of the cells with some detail that have not changed."""
    before, after = one.glance.gray, other.glance.gray
    detailed = np.abs(before[:, 1:] - before[:, :-1]) > 2 * _KEPT
    kept = np.abs(after - before) < _KEPT
    return np.count_nonzero(detailed & kept[:, 1:] & kept[:, :-1]) / (detailed.sum() + 1.0)


def _is_isolated_change(
    shot: list[_Moment], moment: _Moment, after: list[_Moment], least: float
) -> bool:
    """Whether this step is far larger than those nearby, and neither a pan nor light."""
    nearby = [each.unlikeness for each in shot[1:][-AHEAD:] + after]
    return (
        moment.unlikeness > max(least, _ISOLATED * max(nearby, default=1))
        and _steadied(shot[-1], moment) > least
        and _balance(moment.glance.gray - shot[-1].glance.gray) > jumps.NOT_LIGHT
    )


def _balance(change: NDArray[np.float32]) -> float:
    """1 if as much gets brighter as darker, and 0 if all goes one way, as with light."""
    return float(1 - abs(change.sum()) / (np.abs(change).sum() + 1e-6))


def _has_jumped(shot: list[_Moment], moment: _Moment, after: list[_Moment], face: Window) -> bool:
    if len(shot) < 2:
        return False
    usual = max(each.elapsed for each in shot[1:][-AHEAD:] + after)
    # More may happen in a longer time.
    scale = usual / moment.elapsed if 0 < _LONG_STEP * usual < moment.elapsed else 1
    glances = [each.glance for each in (*shot, moment, *after)]
    return jumps.has_jumped(glances, len(shot) - 1, face, scale)
