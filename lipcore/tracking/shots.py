"""Where one shot ends and the next begins, from a ``Glance`` at each frame.

A hard cut changes the whole picture's edges in one step, and they do not come back. A jump cut
keeps the background, but changes a head and its shoulders far more than the steps around it do.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.tracking.appearance import BLANK, cells_of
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

# Jump cuts. Changes are in units of the region's contrast.
_BUST = (-0.9, -0.9, 0.9, 1.2)  # head and shoulders: left, top, right and bottom, in face sizes
_STARTLED = 0.08  # see Glance.startled; steps under it are not worth a closer look
_UPPER_HEAD = 0.42  # the share of its rows that speech, a caption or a covered mouth leaves alone
_UPPER_HEAD_SHARE = 0.015  # of those cells must change suddenly
_FLAT = 5  # gray levels that are added to the contrast
_NOISE = 0.01
_LONG_STEP = 1.5  # times the usual time between frames: some are missing
_FROZEN = 8  # times the usual step; a step this large ends a run of repeated frames...
_LIKE_STEP = 0.25  # ...and a later one that it is this share of is more of the same
_NOT_LIGHT = 0.12  # see _balance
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
            beside = past[index - 2].glance, past[index - 1].glance, later.glance
            startled = [
                face
                for face in moment.faces
                if moment.glance.startled(*beside, cells_of(moment.glance, face, _BUST)) > _STARTLED
            ]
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
        and _balance(moment.glance.gray - shot[-1].glance.gray) > _NOT_LIGHT
    )


def _balance(change: NDArray[np.float32]) -> float:
    """1 if as much gets brighter as darker, and 0 if all goes one way, as with light."""
    return float(1 - abs(change.sum()) / (np.abs(change).sum() + 1e-6))


def _has_jumped(shot: list[_Moment], moment: _Moment, after: list[_Moment], face: Window) -> bool:
    moments, at = [*shot, moment, *after], len(shot) - 1
    nearby = [i for i in range(len(moments) - 1) if 0 < abs(i - at) <= AHEAD]
    if at == 0:
        return False
    rows, columns = cells_of(moment.glance, face, _BUST)
    grays = np.array([each.glance.gray[rows, columns] for each in moments])
    grays /= grays[at].std() + _FLAT
    changes = np.abs(grays[1:] - grays[:-1])
    usual = max(moments[i + 1].elapsed for i in nearby)
    if 0 < _LONG_STEP * usual < moment.elapsed:  # more may happen in a longer time
        changes[at] *= usual / moment.elapsed
    change, totals = changes[at] - _NOISE, changes.mean(axis=(1, 2))
    sudden = change > 2 * changes[nearby].max(axis=0)
    beside = sudden.shape[1] // 4
    upper_head = sudden[: math.ceil(len(sudden) * _UPPER_HEAD), beside : -beside or None]
    across = np.abs(grays[max(at - 2, 0)] - grays[min(at + 3, len(grays) - 1)]).mean()
    signs = _JumpSigns(
        sudden=sudden.mean(),
        abrupt=(change > 3 * changes[at - 1 : at + 2 : 2].max(axis=0)).mean(),
        unusual=(change > 4 * changes[nearby].mean(axis=0)).mean(),
        stride=min(totals[at] / (across + 1e-6), 1),
        size=totals[at],
        balance=_balance(grays[at + 1] - grays[at]),
    )
    return bool(
        signs.evidence() > 0
        and upper_head.mean() > _UPPER_HEAD_SHARE
        and not _is_repeated(totals, at)
        and signs.balance > _NOT_LIGHT
    )


def _is_repeated(totals: NDArray[np.float32], at: int) -> bool:
    """Whether a step is the usual one of a video that shows each picture for several frames."""
    between, earlier = np.sort(totals)[len(totals) // 2], totals[:at].max()
    return bool(earlier > max(_FROZEN * between, _LIKE_STEP * totals[at]))


class _JumpSigns(NamedTuple):
    """The first three are shares of the cells, by how their change stands to those nearby."""

    sudden: float
    """Over twice the largest within ``AHEAD`` frames. One dropped frame stays under that."""
    abrupt: float
    """Over three times that of the steps before and after."""
    unusual: float
    """Over four times the mean. A fast hand raises this one alone."""
    stride: float
    """The whole change, over that across five steps: 0.2 for a steady movement, 1 for a jump."""

    size: float
    """The mean change. Hands make large changes in few cells, and jumps small ones in many."""
    balance: float
    """See ``_balance``."""

    def evidence(self) -> float:
        """Above 0 for a jump. The powers were set on the training clips, cut and disturbed."""
        floors, powers = (1e-6, 0.01, 0.01, 1e-6, 0.01, 0.01), (4.5, 3.5, -1.7, 7.9, -1.2, 2.9)
        return float(np.log(np.add(self, floors)) @ powers) + 12.4
