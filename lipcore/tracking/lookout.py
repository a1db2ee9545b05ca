"""Which parts of a frame to search for new faces: a few in each frame, and none that are still."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lipcore.kernels import Glance, Picture
from lipcore.locate.pyramid import CLOSE_UP_LEVEL, Box, Part, Size
from lipcore.methods.protocol import Finder
from lipcore.models import face_layout
from lipcore.windows import Window

ROUND = 0.36
"""Seconds within which every part that changes is searched."""

_TICK = 1e-6  # seconds by which rounding may make a frame early for a turn
_QUICKEST = 0.08  # seconds between a part's turns
_PIXELS_A_SECOND = 50_000  # for each level, while someone is missed: large faces are cheap to find
_BODY = (-1.2, -0.8, 1.2, 4.0)  # left, top, right and bottom, in face sizes
_MINOR = 0.5  # faces under this share of the largest followed are sought only when stale
_STALE = 2.0  # seconds after which a part is searched though no change was seen in it
_CHANGED = 4  # gray levels in one cell
_STIR, _STIR_RATIO = 0.02, 4  # a step's unlikeness, and over the last one's, that is worth a look


class _Beat(NamedTuple):
    """A part, with what is fixed about its turns."""

    part: Part
    box: Box
    urgent_period: float
    """Seconds between its turns while someone is missed."""
    largest: float
    """The size of the largest faces that no coarser level finds."""
    phase: float
    """When in a period its turn is, from 0 to 1."""


class Lookout:
    """Gives each part of the search a turn, so that no frame bears the cost of all."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._size = Size(0, 0)
        self._beats: Sequence[_Beat] = ()
        self._turns: list[tuple[float, int]] = []  # a heap of times and beats
        self._searched: dict[int, tuple[float, Glance]] = {}
        self._last: Glance | None = None
        self._last_step, self._was_urgent = 0.0, False

    def forget(self) -> None:
        """Have everything searched in the next frame."""
        self._last = None

    def coarsest(self, picture: Picture) -> list[Part]:
        """The parts that hold the largest faces."""
        self._lay_out(picture)
        return [beat.part for beat in self._beats if beat.part.level == self._beats[0].part.level]

    def due(
        self, picture: Picture, glance: Glance, time: float, known: list[Window], *, urgent: bool
    ) -> list[Part]:
        """The parts to search in this frame, coarsest first. ``known`` faces may move freely."""
        self._lay_out(picture)
        last, self._last = self._last, glance
        step = 0 if last is None else glance.unlikeness(last)
        stirred = step > max(_STIR, _STIR_RATIO * self._last_step)
        if last is None:
            self._searched.clear()
        if last is None or stirred or urgent != self._was_urgent:
            self._turns = sorted(
                (time + beat.phase * _period(beat, urgent=urgent), index)
                for index, beat in enumerate(self._beats)
            )
            indices: Sequence[int] = range(len(self._beats))
        else:
            indices = self._take_turns(time, urgent=urgent)
        self._last_step, self._was_urgent = step, urgent
        if indices and known and not urgent:
            least = _MINOR * max(abs(face.axis) for face in known)
            indices = [
                index
                for index in indices
                if self._beats[index].largest > least or self._is_stale(index, time)
            ]
        return self._changed(indices, glance, time, known) if indices else []

    def _lay_out(self, picture: Picture) -> None:
        if self._size != (picture.width, picture.height):
            self._size, self._last = Size(picture.width, picture.height), None
            self._beats = _beats(tuple(self._finder.parts(picture)), self._size)

    def _take_turns(self, time: float, *, urgent: bool) -> list[int]:
        turns, taken = self._turns, []
        while turns and turns[0][0] <= time + _TICK:
            turn, index = turns[0]
            period = _period(self._beats[index], urgent=urgent)
            late = max(time - turn, 0) % period
            heapq.heapreplace(
                turns, (time + period - (late if period - late > 2 * _TICK else 0), index)
            )
            taken.append(index)
        return sorted(taken)

    def _is_stale(self, index: int, time: float) -> bool:
        return index not in self._searched or time - self._searched[index][0] > _STALE

    def _changed(
        self, indices: Sequence[int], glance: Glance, time: float, known: list[Window]
    ) -> list[Part]:
        parts = []
        for index in indices:
            beat = self._beats[index]
            if self._is_stale(index, time) or glance.changes(
                self._searched[index][1], _CHANGED, beat.box, known, _BODY
            ):
                self._searched[index] = time, glance
                parts.append(beat.part)
        return parts


@lru_cache(maxsize=16)
def _beats(parts: tuple[Part, ...], size: Size) -> tuple[_Beat, ...]:
    totals: Counter[float] = Counter()
    for part in parts:
        totals[part.level] += round(part.cost(size))
    so_far: Counter[float] = Counter()
    beats, steps = [], {level: Part(level).step(size) for level in totals}
    for part in parts:
        so_far[part.level] += round(part.cost(size))
        total, box = totals[part.level], part.box or (0, 0, *size)
        period = min(max(total / _PIXELS_A_SECOND, _QUICKEST), ROUND)
        if part.level == CLOSE_UP_LEVEL and len(totals) > 1:
            period = 2 * _QUICKEST  # the coarsest level also finds a mouth, unless it is cut off
        coarser = (step for level, step in steps.items() if level < part.level)
        largest = face_layout.SMALLEST * min(coarser, default=math.inf)
        beats.append(_Beat(part, box, period, largest, so_far[part.level] / total))
    return tuple(beats)


def _period(beat: _Beat, *, urgent: bool) -> float:
    return beat.urgent_period if urgent else ROUND
