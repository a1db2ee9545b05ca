"""Which parts of a frame to search for new faces: a few in each frame, and none that are still."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.locate.pyramid import Part
from lipcore.methods.protocol import Finder
from lipcore.models import face_layout
from lipcore.tracking.appearance import Cells, cells_in, cells_of
from lipcore.windows import Window

ROUND = 0.36
"""Seconds within which every part that changes is searched."""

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
    cells: Cells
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
        self._size = (0, 0)
        self._beats: list[_Beat] = []
        self._turns: list[tuple[float, int]] = []  # a heap of times and beats
        self._searched: dict[int, tuple[float, NDArray[np.float32]]] = {}
        self._last: Glance | None = None
        self._last_step, self._was_urgent = 0.0, False

    def forget(self) -> None:
        """Have everything searched in the next frame."""
        self._last = None

    def coarsest(self, picture: Picture, glance: Glance) -> list[Part]:
        """The parts that hold the largest faces."""
        self._lay_out(picture, glance)
        return [beat.part for beat in self._beats if beat.part.level == self._beats[0].part.level]

    def due(
        self, picture: Picture, glance: Glance, time: float, known: list[Window], *, urgent: bool
    ) -> list[Part]:
        """The parts to search in this frame, coarsest first. ``known`` faces may move freely."""
        self._lay_out(picture, glance)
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

    def _lay_out(self, picture: Picture, glance: Glance) -> None:
        if self._size == (picture.width, picture.height):
            return
        self._size, self._last, self._beats = (picture.width, picture.height), None, []
        parts = self._finder.parts(picture)
        totals: Counter[float] = Counter()
        for part in parts:
            totals[part.level] += round(part.cost(picture))
        so_far: Counter[float] = Counter()
        steps = {level: Part(level).step(picture) for level in totals}
        for part in parts:
            so_far[part.level] += round(part.cost(picture))
            total = totals[part.level]
            cells = cells_in(glance, part.box or (0, 0, *self._size))
            period = min(max(total / _PIXELS_A_SECOND, _QUICKEST), ROUND)
            coarser = (step for level, step in steps.items() if level < part.level)
            largest = face_layout.SMALLEST * min(coarser, default=math.inf)
            self._beats.append(_Beat(part, cells, period, largest, so_far[part.level] / total))

    def _take_turns(self, time: float, *, urgent: bool) -> list[int]:
        taken = []
        while self._turns and self._turns[0][0] <= time + 1e-6:
            taken.append(heapq.heappop(self._turns))
        for turn, index in taken:
            period = _period(self._beats[index], urgent=urgent)
            heapq.heappush(self._turns, (time + period - max(time - turn, 0) % period, index))
        return sorted(index for _, index in taken)

    def _is_stale(self, index: int, time: float) -> bool:
        return index not in self._searched or time - self._searched[index][0] > _STALE

    def _changed(
        self, indices: Sequence[int], glance: Glance, time: float, known: list[Window]
    ) -> list[Part]:
        gray, parts = glance.gray, []
        watched = np.ones_like(gray)
        for face in known:
            watched[cells_of(glance, face, _BODY)] = 0
        for index in indices:
            part, cells, *_ = self._beats[index]
            if self._is_stale(index, time) or (
                (np.abs(gray[cells] - self._searched[index][1][cells]) * watched[cells]).max()
                > _CHANGED
            ):
                self._searched[index] = time, gray
                parts.append(part)
        return parts


def _period(beat: _Beat, *, urgent: bool) -> float:
    return beat.urgent_period if urgent else ROUND
