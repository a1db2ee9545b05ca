"""Where one shot ends and the next begins, from a ``Glance`` at each frame.

A hard cut changes the whole picture's edges in one step, and they do not come back. A jump cut
keeps the background, but changes a head and its shoulders far more than the steps around it do.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry.contours import Points
from lipcore.kernels import Glance, Picture
from lipcore.results.lips import Lips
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
_NEW_IN_A_PAN = 0.65
_SURELY_NEW = 0.72  # more than a flash leaves
_STANDS_OUT = 0.2  # over the steps before and after, which a whip pan raises too
_KEPT = 2  # gray levels
_INSET = 0.3  # with this share of the picture kept, something was only put over the rest
_STAYS = 0.7  # of the step must be left between any frames on its two sides
_ISOLATED = 5  # times the largest step nearby

# Jump cuts.
_LONG_STEP = 1.5  # times the usual time between frames: some are missing
_SETTLED = 8  # frames of a video before its usual steps are known


@dataclass(slots=True, eq=False)
class _Moment:
    """A frame, and the step to it from the last frame that was not blank."""

    glance: Glance
    time: float
    elapsed: float
    unlikeness: float
    faces: Sequence[Window] = ()
    """The places of those whose lips were seen in it."""
    outlines: Sequence[Points] = ()
    """Their outer contours."""
    is_cut: bool = False


class Shots:
    """Judges each frame of a stream, with as many later frames as it has been shown."""

    def __init__(self) -> None:
        self._newest: _Moment | None = None
        self._ahead: deque[_Moment] = deque()
        self._past: deque[_Moment] = deque(maxlen=_BEHIND + AHEAD + 1)
        self._is_live = self._is_blank = False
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

    def advance(self, picture: Picture, time: float) -> tuple[Glance, bool]:
        """Go on to the next frame, and say whether a hard cut ends the shot.

        If frames are not foreseen, all but the plainest cuts are told ``AHEAD`` frames late.
        """
        past = self._past
        self._is_live = not self._ahead
        if self._is_live:
            self.foresee(picture, time)
        moment = self._ahead.popleft()
        self._is_blank = moment.glance.contrast <= BLANK
        if self._is_blank:
            return moment.glance, False
        past.append(moment)
        if moment.unlikeness > _CHANGED and self._cuts_hard(len(past) - 1):
            return moment.glance, True
        is_due = self._is_live and len(past) > AHEAD and past[-1 - AHEAD].unlikeness > _CHANGED
        return moment.glance, is_due and self._cuts_hard(len(past) - 1 - AHEAD)

    def has_jumped(self, faces: Sequence[Window], found: Sequence[Lips]) -> bool:
        """Note who is in that frame, and say whether a jump cut ends the shot, as late as a hard
        one. Call it again with those who are found after that."""
        if self._is_blank:
            return False
        past, ahead = self._past, self._ahead
        moment, index = past[-1], len(past) - 1
        moment.faces, moment.outlines = faces, [lips.outer for lips in found]
        if not self._is_live:
            return self._jumps(index, ahead[0] if ahead else None)
        if moment.unlikeness > _CHANGED and self._jumps(index, None):
            return True
        return index > AHEAD and self._jumps(index - AHEAD, past[-AHEAD])

    def _cuts_hard(self, index: int) -> bool:
        moment, (shot, after) = self._past[index], self._around(index)
        return bool(shot) and _is_hard_cut(shot, moment, after) and self._accept(moment)

    def _jumps(self, index: int, later: _Moment | None) -> bool:
        """A quick look at one of the past moments, which is all that most of them get."""
        if index < _SETTLED:
            return False
        past = self._past
        second_last, last, moment = past[index - 2], past[index - 1], past[index]
        for face in last.faces:
            is_startled = moment.unlikeness > _CHANGED or (
                later is not None
                and moment.glance.startled(
                    second_last.glance, last.glance, later.glance, face, jumps.BUST
                )
                > jumps.STARTLED
            )
            if is_startled and _has_jumped(moment, *self._around(index), face):
                return self._accept(moment)
        return False

    def _around(self, index: int) -> tuple[list[_Moment], list[_Moment]]:
        """The shot's moments before one, and those after it. Empty if a cut is known there."""
        moments = [*self._past, *(each for each in self._ahead if each.glance.contrast > BLANK)]
        before, after = moments[max(index - _BEHIND, 0) : index], moments[index + 1 :][:AHEAD]
        if any(each.is_cut for each in (moments[index], *after)):
            return [], []
        start = max((i for i, each in enumerate(before) if each.is_cut), default=0)
        return before[start:], after

    def _accept(self, moment: _Moment) -> bool:
        moment.is_cut = True
        self.cuts.append(moment.time)
        return True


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
    # A pan by a fraction of a cell is not undone, so its steps can stand out by chance.
    is_panning = any(
        each.unlikeness > _MOSTLY_NEW for each in (last, *after[:1]) if not each.is_cut
    )
    least = _SURELY_NEW if len(after) < AHEAD // 2 else _NEW_IN_A_PAN if is_panning else _NEW
    if not ((stands_out and step > least) or _is_isolated_change(shot, moment, after, _MOSTLY_NEW)):
        return False
    # After a flash, the picture comes back.
    across = [(last, each) for each in after] + [(each, moment) for each in shot[-1 - AHEAD : -1]]
    return all(_steadied(one, other) > _STAYS * step for one, other in across)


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


def _has_jumped(moment: _Moment, shot: list[_Moment], after: list[_Moment], face: Window) -> bool:
    # If a face is gone, something may just have been put over it.
    if len(shot) < jumps.OUTLINES - 1 or len(moment.faces) < len(shot[-1].faces):
        return False
    if after and min(moment.unlikeness, after[0].unlikeness) > _CHANGED:  # a pan begins
        return False
    # With no later frames, a jump must also change much of the picture.
    if len(after) < AHEAD // 2 and not _is_isolated_change(shot, moment, after, _CHANGED):
        return False
    usual = max(each.elapsed for each in shot[1:][-AHEAD:] + after)
    # More may happen in a longer time.
    scale = usual / moment.elapsed if 0 < _LONG_STEP * usual < moment.elapsed else 1
    glances = [each.glance for each in (*shot, moment, *after)]
    seen = [each for each in (*shot, moment) if each.faces][-jumps.OUTLINES :]
    outlines = [_outline_near(each, face) for each in seen]
    return jumps.has_jumped(glances, len(shot) - 1, face, outlines, scale)


def _outline_near(moment: _Moment, face: Window) -> Points:
    distances = [abs(each.center - face.center) for each in moment.faces]
    return moment.outlines[distances.index(min(distances))]
