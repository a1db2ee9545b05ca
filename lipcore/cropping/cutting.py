"""Cuts every person's crops out of a stream of frames, which wait only for the smoothing."""

import math
import statistics
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.cropping import alignment
from lipcore.cropping.spools import CropSpool
from lipcore.geometry.contours import LEFT, POINTS, RIGHT
from lipcore.media.frames import Frame
from lipcore.results.face import FACE_VALUES, Face
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.tracking.recorder import Recorder
from lipcore.tracking.stream import Tracked
from lipcore.windows import ComplexPoints, Window, as_complex

MAX_SIZE = 4096
MAX_GAP = 2.0
"""Seconds. The tracker forgets a person after this, and the frames of a gap wait in memory."""

_ROUNDING = 1e-6  # seconds, or crops
_CLOCK_ROUNDING = 0.002  # seconds; containers round to milliseconds
_HOLE_STEPS = 4  # a frame rate that varies less than this is no hole in the video
_WIDTH_SECONDS = 2.0  # of a mouth without a face, whose median width sets the scale
# Windows are worked out for a batch of frames at once, as many as hold about this many pixels.
_BATCH_PIXELS, _BATCH_FRAMES = 28_000_000, (4, 32)
_NO_CONTOUR = np.full((POINTS, 2), np.nan, np.float32)
_NO_FACE = np.full(FACE_VALUES, np.nan, np.float32)


@dataclass(frozen=True)
class Framing:
    """How crops are cut. The fields are keywords of ``lipcore.clips``."""

    size: int = 96
    fps: float = 25
    gray: bool = False
    span: float = 1
    max_gap: float = 0.5

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MAX_SIZE:
            raise ValueError(f"size must be from 1 to {MAX_SIZE}, not {self.size}")
        if not 0 < self.fps <= 1000:
            raise ValueError(f"fps must be above 0 and at most 1000, not {self.fps}")
        if not 0 < self.span <= 10:
            raise ValueError(f"span must be above 0 and at most 10, not {self.span}")
        if not 0 <= self.max_gap <= MAX_GAP:
            raise ValueError(f"max_gap must be from 0 to {MAX_GAP} seconds, not {self.max_gap}")

    @property
    def shape(self) -> tuple[int, ...]:
        """A crop's."""
        return (self.size, self.size) if self.gray else (self.size, self.size, 3)

    def crops_until(self, seconds: float) -> int:
        """How many crops there are from the first one up to and with that much later."""
        return max(math.floor(seconds * self.fps + _ROUNDING) + 1, 0)


class Moment(NamedTuple):
    """A frame, and the time for which it is the nearest one."""

    tracked: Tracked[Frame]
    number: int
    since: float
    until: float
    end: float
    """When the next frame comes, or should have."""
    is_resumed: bool
    """Whether the video had no frames for too long before this one."""


def moments(frames: Iterable[Tracked[Frame]], framing: Framing) -> Iterator[Moment]:
    """The frames, each once the next is known. The last one reaches to the last whole crop."""
    stream, steps, since, is_resumed = iter(frames), array("d"), -math.inf, False
    if (held := next(stream, None)) is None:
        return
    for tracked in stream:
        time, step = held.frame.time, tracked.frame.time - held.frame.time
        usual = steps[-1] if steps else step
        is_hole = step - usual > framing.max_gap + _ROUNDING and step > _HOLE_STEPS * usual
        shown = usual if is_hole else step
        yield Moment(held, len(steps), since, time + shown / 2, time + shown, is_resumed)
        since = tracked.frame.time - shown / 2 if is_hole else time + shown / 2
        held, is_resumed = tracked, is_hole
        steps.append(step)
    end = held.frame.time + (statistics.median(steps) if steps else 1 / 25)
    until = max(end - 0.5 / framing.fps, since if steps else held.frame.time)
    yield Moment(held, len(steps), since, until, end, is_resumed)


@dataclass(frozen=True, eq=False)
class Stretch:
    """One person's unbroken run of crops. The arrays have a row for each crop."""

    track_id: int
    track: Track
    """A row for each frame, numbered as in the source."""
    start: float
    end: float
    times: NDArray[np.float64]
    found: NDArray[np.bool_]
    matrices: NDArray[np.float64]
    places: list[int]
    """Where the crops wait in their spool."""

    @property
    def size(self) -> float:
        """The mouth's median width in the source's pixels."""
        across = self.track.outer[:, RIGHT] - self.track.outer[:, LEFT]
        return float(np.nanmedian(np.hypot(*across.T)))

    def part(self, first: int, last: int, fps: float) -> "Stretch":
        """The crops from one number up to another."""
        is_last = last == len(self.places)
        start, end = self.start + first / fps, self.end if is_last else self.start + last / fps
        since, until = min(start, self.times[first]), max(end, self.times[last - 1] + _ROUNDING)
        return Stretch(
            self.track_id,
            self.track.between(since - _ROUNDING, until - _ROUNDING / 2),
            start,
            end,
            self.times[first:last],
            self.found[first:last],
            self.matrices[first:last],
            self.places[first:last],
        )


class Cutter:
    """Follows everyone in a video. ``add`` and ``end_shot`` return the stretches that are over.

    With ``on_video_grid``, crops are ``1 / fps`` apart from the video's first frame, and a short
    gap at the start or the end of a shot is filled like any other. Without it, a stretch starts
    and ends with its person, and its crops are counted from its own first frame.
    """

    def __init__(self, framing: Framing, spool: CropSpool, *, on_video_grid: bool) -> None:
        self._framing, self._spool, self._on_video_grid = framing, spool, on_video_grid
        self._open: dict[int, _Follower] = {}
        self._opening: list[Moment] | None = []  # the shot so far, while it is short
        self.origin = math.nan
        """The time of the video's first frame."""

    @property
    def earliest_start(self) -> float:
        """Of the stretches that are not over."""
        return min((each.start for each in self._open.values()), default=math.inf)

    def add(self, moment: Moment) -> list[Stretch]:
        """Take the shot's next frame."""
        time, opening = moment.tracked.frame.time, self._opening
        if moment.number == 0:
            self.origin = time
        if opening and time - opening[0].tracked.frame.time > self._framing.max_gap + _ROUNDING:
            self._opening = opening = None
        over = self._finished(list(self._open), with_gap=False) if moment.is_resumed else []
        seen = {lips.track_id or 0: lips for lips in moment.tracked.lips}
        for track_id in seen.keys() - self._open.keys():
            before = opening or []
            origin = self.origin if self._on_video_grid else time
            follower = _Follower(track_id, self._framing, self._spool, origin, [*before, moment][0])
            follower.gap += before
            self._open[track_id] = follower
        if opening is not None and self._on_video_grid:
            opening.append(moment)
        lost = [
            track_id
            for track_id, follower in self._open.items()
            if not follower.add(moment, seen.get(track_id))
        ]
        return over + self._finished(lost, with_gap=False)

    def end_shot(self) -> list[Stretch]:
        """Call this before a new shot's first frame, and after the video's last."""
        self._opening = []
        return self._finished(list(self._open), with_gap=self._on_video_grid)

    def _finished(self, track_ids: list[int], *, with_gap: bool) -> list[Stretch]:
        stretches = []
        for track_id in track_ids:
            follower = self._open.pop(track_id)
            stretch = follower.finish(with_gap=with_gap, trim=not self._on_video_grid)
            if stretch.found.any():  # a glimpse can fall between two crops
                stretches.append(stretch)
            else:
                self._spool.free(stretch.places)
        return stretches


class _Waiting(NamedTuple):
    """A frame whose window is not known yet. One that gives no crop is let go at once."""

    frame: Frame | None
    time: float
    crops: int
    lips: Lips | None


class _Follower:
    """Cuts one stretch."""

    def __init__(
        self, track_id: int, framing: Framing, spool: CropSpool, origin: float, first: Moment
    ) -> None:
        self._track_id, self._framing, self._spool, self._origin = track_id, framing, spool, origin
        self._first_number, self._end = first.number, first.end
        self._next_crop = framing.crops_until(max(first.since - origin, -1))
        self.start = origin + self._next_crop / framing.fps
        self.gap: list[Moment] = []
        self._seen = math.nan
        self._recorder = Recorder()
        picture = first.tracked.frame.picture
        self._batch = int(np.clip(_BATCH_PIXELS / (picture.width * picture.height), *_BATCH_FRAMES))
        self._waiting: list[_Waiting] = []
        self._past_times = np.empty(0)
        self._past_points: ComplexPoints = np.empty((0, 0), np.complex128)
        self._has_face: bool | None = None
        self._width = math.nan
        self._rows, self._places = array("d"), array("q")

    def add(self, moment: Moment, lips: Lips | None) -> bool:
        """Take the next frame, and say whether the stretch goes on."""
        time = moment.tracked.frame.time
        if lips is None:
            self.gap.append(moment)
            return time - self._seen <= self._framing.max_gap + _ROUNDING
        self._fill_gap()
        self._take(moment, lips)
        self._seen, waiting = time, self._waiting
        if len(waiting) > self._batch and time - waiting[self._batch].time >= alignment.SMOOTHING:
            self._cut(time - alignment.SMOOTHING)
        return True

    def finish(self, *, with_gap: bool, trim: bool) -> Stretch:
        """Cut what still waits. ``trim`` drops a last crop that would outlast the last frame."""
        if with_gap:
            self._fill_gap()
        self._cut(math.inf)
        count, fps = len(self._places), self._framing.fps
        if trim:
            count = min(count, max(math.floor((self._end - self.start + _CLOCK_ROUNDING) * fps), 1))
            self._spool.free(self._places[count:])
        rows, track = np.frombuffer(self._rows).reshape(-1, 8)[:count], self._recorder.finish()
        return Stretch(
            self._track_id,
            replace(track, frames=track.frames + self._first_number),
            self.start,
            min(self.start + count / fps, self._end),
            rows[:, 0].copy(),
            rows[:, 1] > 0,
            rows[:, 2:].reshape(-1, 2, 3).copy(),
            self._places[:count].tolist(),
        )

    def _fill_gap(self) -> None:
        for moment in self.gap:
            self._take(moment, None)
        self.gap.clear()

    def _take(self, moment: Moment, lips: Lips | None) -> None:
        frame = moment.tracked.frame
        self._recorder.add(Tracked(frame, [lips] if lips else [], cut=False))
        crops = max(self._framing.crops_until(moment.until - self._origin) - self._next_crop, 0)
        self._next_crop, self._end = self._next_crop + crops, moment.end
        self._waiting.append(_Waiting(frame if crops else None, frame.time, crops, lips))

    def _cut(self, until: float) -> None:
        """Cut the waiting frames up to a time, whose windows no later frame can change."""
        waiting = self._waiting
        if self._has_face is None and not self._choose_scale(is_last=until == math.inf):
            return
        past = len(self._past_times)
        times = np.r_[self._past_times, [each.time for each in waiting]]
        points = self._points()
        points = np.concatenate([self._past_points, points]) if past else points
        if self._has_face:
            points = alignment.filled_face(times, points)
            windows = alignment.aligned(times, points)
        else:
            points = alignment.filled(times, points)
            windows = alignment.by_mouth(times, points, self._width)
        done = int(np.searchsorted(times, until - _ROUNDING))
        for each, window in zip(waiting, windows[past:done], strict=False):
            if each.frame is not None:
                self._keep(each, each.frame, window)
        del waiting[: max(done - past, 0)]
        # One frame beyond the smoothing's reach stays, so that it does not narrow as at an end.
        kept = max(int(np.searchsorted(times, until - alignment.SMOOTHING - 2 * _ROUNDING)) - 1, 0)
        self._past_times, self._past_points = times[kept:done], points[kept:done]

    def _choose_scale(self, *, is_last: bool) -> bool:
        """Decide whether the face or the mouth gives the scale, unless that needs more frames."""
        found = [each.lips for each in self._waiting if each.lips]
        if sum(1 for lips in found if lips.face) >= len(found) / 2:
            self._has_face = True
        elif is_last or self._seen - self._waiting[0].time >= _WIDTH_SECONDS:
            self._has_face = False
            self._width = statistics.median(math.dist(*lips.corners) for lips in found)
        return self._has_face is not None

    def _points(self) -> ComplexPoints:
        """What the alignment needs of each waiting frame; NaN without lips."""
        everyone = [each.lips for each in self._waiting]
        outer = np.array([lips.outer if lips else _NO_CONTOUR for lips in everyone])
        inner = np.array([lips.inner if lips else _NO_CONTOUR for lips in everyone])
        faces = [lips.face.values if lips and lips.face else _NO_FACE for lips in everyone]
        points = as_complex(alignment.four_points(outer, inner, Face(np.array(faces))))
        if not self._has_face:
            points = np.c_[points[:, -1], as_complex(outer[:, RIGHT] - outer[:, LEFT])]
        return points.astype(np.complex128)

    def _keep(self, waiting: _Waiting, frame: Frame, window: Window) -> None:
        size = self._framing.size
        warp = window.warp(size, size, self._framing.span)
        pixels: NDArray[Any] = frame.sample_bytes(warp, size, size)
        if self._framing.gray:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        for _ in range(waiting.crops):
            self._rows.extend((waiting.time, 1.0 if waiting.lips else 0.0, *warp))
            self._places.append(self._spool.put(pixels))
