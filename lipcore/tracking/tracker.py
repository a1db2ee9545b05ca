"""The public face of tracking: a live ``Tracker``, and ``track`` for files."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lipcore import methods
from lipcore.errors import BrokenVideoError
from lipcore.files import StrPath
from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture
from lipcore.media import frames, photos, pictures
from lipcore.media.pictures import Channels
from lipcore.methods import VideoMethod
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.settings import Settings
from lipcore.tracking.recorder import Recorder
from lipcore.tracking.roster import Person, Roster
from lipcore.tracking.shots import Cut, Shots
from lipcore.tracking.stream import follow
from lipcore.windows import box_window

if TYPE_CHECKING:
    from av import VideoFrame


class Tracker:
    """Follows lips through the frames of one stream. Use one for each stream and thread.

    ``max_faces`` is how many people to follow, the most prominent first. ``box`` (x0, y0, x1, y1)
    says where the mouth is, so that no face is needed. ``channels`` is the order of arrays'
    channels, and ``fps`` spaces frames that come without a time. ``model`` is a file from
    ``lipcore train``. The same frames and ``seed`` give the same results.
    """

    def __init__(
        self,
        *,
        method: VideoMethod = "network",
        channels: Channels = "rgb",
        max_faces: int = 1,
        fps: float = 25,
        box: Sequence[float] | None = None,
        model: StrPath | None = None,
        settings: Settings | None = None,
        seed: int = 0,
    ) -> None:
        pictures.check_channels(channels)
        if max_faces < 1:
            raise ValueError(f"max_faces must be at least 1, not {max_faces}")
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be positive, not {fps}")
        hint, rng = None if box is None else box_window(box), np.random.default_rng(seed)
        finder = methods.finder(method, model, settings, hint, rng)
        self._roster = Roster(finder, max_faces)
        self._channels, self._interval = channels, 1 / fps
        self._time: float | None = None
        self._clock = 0.0
        self._rotation: int | None = None
        self._turn = pictures.UPRIGHT
        self._shots = Shots()
        self._present: list[Person] = []

    def update(
        self, frame: "NDArray[Any] | VideoFrame | photos.Photo", *, time: float | None = None
    ) -> list[Lips]:
        """The lips in the next frame, in the order of their ids; empty when there are none.

        ``frame`` is an array, a PIL image or a decoded PyAV frame. ``time`` is in seconds and must
        not go back. Without it a PyAV frame's own time is used, or else a step of ``1 / fps``.
        """
        last = self._time
        if time is not None and not (-math.inf if last is None else last) <= time < math.inf:
            raise ValueError(f"time must be finite and must not go back: {time} follows {last}")
        if hasattr(frame, "planes"):
            decoded: Any = frame
            if decoded.rotation != self._rotation:
                self._rotation, self._turn = decoded.rotation, frames.turn_of(decoded)
            picture = frames.from_frame(decoded, self._turn)
            if time is None and decoded.time is not None and (last is None or decoded.time > last):
                time = decoded.time
        else:
            picture = photos.picture_of(frame, self._channels)
        if time is None:
            time = 0.0 if last is None else last + self._interval
        return self.step(picture, float(time))

    @property
    def cuts(self) -> list[float]:
        """The times of the first frames of new shots, so far."""
        return self._shots.cuts

    def foresee(self, picture: Picture, time: float) -> None:
        """Show a frame a few frames before ``step`` gets it, so that cuts are known in time."""
        self._shots.foresee(picture, time)

    def step(self, picture: Picture, time: float) -> list[Lips]:
        """``update`` for a picture and a time that are known to be good."""
        if self._time is not None:  # the followers' clock always moves, even if the caller's stalls
            self._clock += max(time - self._time, 1e-4)
        self._time = time
        roster, clock = self._roster, self._clock
        glance, cut = self._shots.advance(picture, time, roster.lips_at)
        if cut is Cut.JUMP:
            is_cut = roster.step_over_jump(picture, glance, clock)
        else:
            is_cut = cut is Cut.HARD
            if is_cut:
                roster.end_shot()
            roster.step(picture, glance, clock)
        if is_cut:
            self._shots.accept()
        found, self._present = [], roster.present
        for person in self._present:
            if person.follower and (lips := person.follower.lips):
                lips.track_id = person.id
                found.append(lips)
        return found

    def revisions(self) -> dict[int, Revision]:
        """By id, what the latest frame says of the one before. Smoothing is built on it."""
        return {
            person.id: revision
            for person in self._present
            if person.id is not None
            and person.follower
            and person.follower.lips
            and (revision := person.follower.revision())
        }


def track(
    video: StrPath,
    *,
    smooth: bool = False,
    areas: bool = False,
    progress: Callable[[float], object] | None = None,
    method: VideoMethod = "network",
    channels: Channels = "rgb",
    max_faces: int = 1,
    fps: float = 25,
    box: Sequence[float] | None = None,
    model: StrPath | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Track:
    """Track the lips in a video file, or in a folder of numbered frames ``1 / fps`` apart.

    ``smooth`` adds a backward pass, which takes the lag out of slow movements and keeps closures.
    ``progress`` is called with the share that is done. The other keywords are ``Tracker``'s.
    A file that breaks part-way raises ``BrokenVideoError``, whose ``partial`` is the track so far.
    """
    from lipcore.media.video import read  # PyAV takes as long to import as all the rest

    tracker = Tracker(
        method=method,
        channels=channels,
        max_faces=max_faces,
        fps=fps,
        box=box,
        model=model,
        settings=settings,
        seed=seed,
    )
    recorder = Recorder(areas=areas)
    try:
        for tracked in follow(read(video, fps), tracker, smooth=smooth):
            recorder.add(tracked)
            if progress:
                progress(tracked.frame.done)
    except BrokenVideoError as error:
        error.partial = recorder.finish(complete=False)
        raise
    return recorder.finish(complete=True)
