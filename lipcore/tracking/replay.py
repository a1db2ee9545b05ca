"""A video's frames with the lips of a finished track, as if the tracker were finding them."""

import math
from bisect import bisect
from collections.abc import Iterator

import numpy as np

from lipcore import segmentation
from lipcore.errors import BrokenVideoError, InputError
from lipcore.files import StrPath
from lipcore.kernels import Picture
from lipcore.media.frames import Frame
from lipcore.models import networks
from lipcore.observe.parts import Deferred
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.tracking.stream import Tracked
from lipcore.windows import as_complex, mouth_window

SAME_TIME = 0.002  # seconds; containers round to milliseconds
# Of the mouth's width. Two methods differ by about 0.03, and two takes of one speaker by over 0.1.
_SAME_LIPS = 0.1
_SURE, _COVERED = 0.7, 0.1  # a confidence, and a share of the lips
_FEWEST_LOOKS = 3
_LOOKS = 24  # frames in which the lips are looked for again


def replay(
    video: StrPath, track: Track, *, model: StrPath | None = None
) -> Iterator[Tracked[Frame]]:
    """Each frame with the track's lips. Raises ``InputError`` if it is another video's.

    Some of that is only known after the last frame. ``model`` is the one that made the track.
    """
    from lipcore.media.video import read  # photos do without PyAV

    witness = Witness(video, len(np.unique(track.frames[track.found])), model)
    cuts, number, shot = (track.cuts - SAME_TIME).tolist(), -1, 0
    try:
        for number, frame in enumerate(read(video, _folder_rate(track))):
            if number > track.frames[-1]:
                if track.complete:
                    raise witness.refusal("it has fewer frames")
                break
            rows = range(*np.searchsorted(track.frames, (number, number + 1)))
            if (frame.picture.height, frame.picture.width) != track.shape:
                raise witness.refusal("its frames have another size")
            if rows and abs(frame.time - track.times[rows[0]]) > SAME_TIME:
                raise witness.refusal("its frames have other times")
            if found := [lips for row in rows if (lips := track.lips(row))]:
                witness.see(frame.picture, found[0])
            before, shot = shot, bisect(cuts, frame.time)
            yield Tracked(frame, found, cut=number > 0 and shot != before)
    except BrokenVideoError:
        if track.complete:
            raise
    if number < track.frames[-1]:
        raise witness.refusal("it has more frames")
    witness.judge()


def with_pixels(lips: Lips, picture: Picture, model: StrPath | None = None) -> Lips:
    """A track's lips, changed so that their masks know teeth, tongue and things in front."""
    mouth = mouth_window(as_complex(lips.outer))
    lips.pixels = Deferred(networks.load(model).parts, picture, mouth, mirror=False)
    return lips


class Witness:
    """Looks, in a few of the frames that it is shown, whether the lips are where they should be."""

    def __init__(self, video: StrPath, frames: int, model: StrPath | None = None) -> None:
        self._video, self._model = video, model
        self._every, self._shown = max(frames // _LOOKS, 1), 0
        self._errors: list[float] = []

    def see(self, picture: Picture, lips: Lips) -> None:
        """Show it the next frame that has lips."""
        self._shown += 1
        # Doubtful or covered lips are followed on from earlier frames; a fresh look may miss them.
        if self._shown < self._every or lips.confidence < _SURE or lips.hidden_estimate > _COVERED:
            return
        self._shown = 0
        width = math.dist(*lips.corners)
        seen = width and segmentation.segment(picture, corners=lips.corners, model=self._model)
        error = np.hypot(*(seen.outer - lips.outer).T).mean() / width if seen else math.inf
        self._errors.append(error)

    def judge(self) -> None:
        """Raise ``InputError`` if most of the lips were not there."""
        if len(self._errors) >= _FEWEST_LOOKS and np.median(self._errors) > _SAME_LIPS:
            raise self.refusal("its lips are not where the video's are")

    def refusal(self, reason: str) -> InputError:
        """The error for a track that does not fit."""
        return InputError(f"{self._video}: the track is not of this video: {reason}")


def _folder_rate(track: Track) -> float:
    """The rate that the track was made with, should its video be a folder of pictures."""
    times = np.unique(track.times)
    if len(times) < 2:
        return track.fps
    span = times[-1] - times[0]  # over the whole span, rounded times do no harm
    return float(round(span / np.diff(times).min()) / span)
