"""One decoding of a video, with its lips, for any number of outputs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lipcore.errors import BrokenVideoError
from lipcore.files import StrPath
from lipcore.media.frames import Frame
from lipcore.results.tracks import Track
from lipcore.tracking.recorder import Recorder
from lipcore.tracking.replay import replay
from lipcore.tracking.stream import Tracked, follow
from lipcore.tracking.tracker import Tracker


class Pass:
    """Iterate once over a video's frames with their lips: a ``track``'s, or else a new tracker's.

    The ``keywords`` are ``Tracker``'s. Damage does not interrupt the frames: it is kept in
    ``damage``, so that the outputs can be finished first.
    """

    def __init__(
        self,
        video: StrPath,
        *,
        track: Track | None = None,
        smooth: bool = False,
        progress: Callable[[float], object] | None = None,
        **keywords: Any,
    ) -> None:
        from lipcore.media.video import read  # photos do without PyAV

        self.video, self._progress = Path(video), progress
        if track is None:
            tracker = Tracker(**keywords)
            self._frames = follow(read(video, keywords.get("fps", 25)), tracker, smooth=smooth)
        else:
            self._frames = replay(video, track, model=keywords.get("model"))
        self._recorder: Recorder | None = None
        self.damage: BrokenVideoError | None = None
        self.frames = self.frames_with_lips = 0

    def recorded(self, *, areas: bool = False) -> "Pass":
        """Also keep every frame's lips for ``track``, with ``areas`` as ``lipcore.track`` does."""
        self._recorder = Recorder(areas=areas)
        return self

    def __iter__(self) -> Iterator[Tracked[Frame]]:
        try:
            for tracked in self._frames:
                self.frames += 1
                if tracked.lips:
                    self.frames_with_lips += 1
                if self._recorder:
                    self._recorder.add(tracked)
                if self._progress:
                    self._progress(tracked.frame.done)
                yield tracked
        except BrokenVideoError as error:
            self.damage = error

    def track(self) -> Track:
        """After the last frame of a ``recorded`` pass: all that was found."""
        assert self._recorder is not None
        return self._recorder.finish(complete=self.damage is None)
