"""From raw video to a clip for each person and stretch."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import speech
from lipcore.cropping import speakers
from lipcore.cropping.crops import MAX_FACES, tracking_keywords
from lipcore.cropping.cutting import Cutter, Framing, Stretch, moments
from lipcore.cropping.selection import Selection, facts_of
from lipcore.cropping.spools import AUDIO_RATE, CropSpool, gathered, tape_of
from lipcore.files import StrPath
from lipcore.results.clips import Clip
from lipcore.results.tracks import Track
from lipcore.tracking.passes import Pass


def clips(
    video: StrPath,
    *,
    track: Track | None = None,
    size: int = 96,
    fps: float = 25,
    gray: bool = False,
    span: float = 1,
    max_gap: float = 0.5,
    min_duration: float = 0.5,
    max_duration: float | None = None,
    min_size: float = 0,
    min_found: float = 0,
    max_hidden: float | None = None,
    max_turn: float | None = None,
    min_speaking: float | None = None,
    max_offset: float | None = None,
    sync: bool = False,
    max_faces: int = MAX_FACES,
    box: Sequence[float] | None = None,
    model: StrPath | None = None,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Iterator[Clip]:
    """A clip for each person and unbroken stretch in a shot, in the order of their starts.

    The video is read as the clips are asked for, so its length does not matter.

    Parameters
    ----------
    video, track, size, fps, gray, span
        As in ``crop``.
    max_gap : float
        A person who is out of sight for longer, in seconds, starts a new clip. At most 2.
    min_duration : float
        Shorter clips are left out.
    max_duration : float, optional
        Longer clips are split, at pauses of the speech or else where the mouth rests.
    min_size : float
        The least width of the mouth, in the source's pixels.
    min_found : float
        The least share of crops in which the lips were seen.
    max_hidden : float, optional
        The most that may cover the lips, as a mean share.
    max_turn : float, optional
        The most that the head may be turned from the camera, in degrees.
    min_speaking : float, optional
        The least ``Clip.speaking``.
    max_offset : float, optional
        The largest ``Clip.offset`` either way. A clip whose offset cannot be told is left out.
    sync : bool
        Move each clip's sound by its offset, where that can be told.
    max_faces, box, model, seed, progress
        As in ``crop``.

    Returns
    -------
    iterator of Clip

    Raises
    ------
    BrokenVideoError
        After the last clip, if the video is damaged.

    Examples
    --------
    >>> [(clip.track_id, len(clip.crops)) for clip in lipcore.clips("talk.mp4", gray=True)]
    [(0, 15)]
    """
    framing = Framing(size=size, fps=fps, gray=gray, span=span, max_gap=max_gap)
    selection = Selection(
        min_duration=min_duration,
        max_duration=max_duration,
        min_size=min_size,
        min_found=min_found,
        max_hidden=max_hidden,
        max_turn=max_turn,
        min_speaking=min_speaking,
        max_offset=max_offset,
    )
    keywords = tracking_keywords(max_faces=max_faces, box=box, model=model, seed=seed)
    frames = Pass(video, track=track, progress=progress, **keywords)

    def each_clip() -> Iterator[Clip]:
        with ExitStack() as stack:
            editor = Editor(frames, framing, selection, stack, sync=sync)
            yield from map(editor.clip, editor.takes())
        if frames.damage:
            raise frames.damage

    return each_clip()  # bad keywords have been refused by now, not at the first clip


class Take(NamedTuple):
    """A clip whose crops and sound still wait in their spools."""

    stretch: Stretch
    facts: dict[str, float]


class Editor:
    """Cuts, splits, judges and orders a video's clips."""

    def __init__(
        self, frames: Pass, framing: Framing, selection: Selection, stack: ExitStack, *, sync: bool
    ) -> None:
        self._frames, self._selection, self._sync, self.framing = frames, selection, sync, framing
        self._spool = CropSpool(framing.shape, stack)
        self.tape = tape_of(frames.video, stack)
        self._ready: list[tuple[float, int, Take]] = []

    def takes(self) -> Iterator[Take]:
        """In the order of their starts. Each can be read until the next is asked for."""
        cutter = Cutter(self.framing, self._spool, on_video_grid=False)
        for moment in moments(self._frames, self.framing):
            over = cutter.end_shot() if moment.tracked.cut else []
            if over := over + cutter.add(moment):
                yield from self._released(over, cutter.earliest_start)
        yield from self._released(cutter.end_shot(), math.inf)

    def crops(self, take: Take) -> Iterator[NDArray[np.uint8]]:
        """A take's crops, a few at a time."""
        return self._spool.blocks(take.stretch.places)

    def sound(self, take: Take) -> Iterator[NDArray[np.int16]]:
        """A take's sound, in pieces. The video must have some."""
        assert self.tape is not None
        offset = take.facts["offset"]
        start = take.stretch.start + (offset if self._sync and math.isfinite(offset) else 0)
        return self.tape.blocks(start, len(take.stretch.places) / self.framing.fps)

    def clip(self, take: Take) -> Clip:
        """A take with its crops and sound."""
        stretch, count = take.stretch, len(take.stretch.places)
        samples = round(count / self.framing.fps * AUDIO_RATE)
        return Clip(
            crops=gathered(self.crops(take), (count, *self.framing.shape), np.uint8),
            audio=gathered(self.sound(take), (samples,), np.int16) if self.tape else None,
            start=stretch.start,
            end=stretch.end,
            track_id=stretch.track_id,
            track=stretch.track,
            found=stretch.found,
            times=stretch.times,
            matrices=stretch.matrices,
            speaking=take.facts["speaking"],
            offset=take.facts["offset"],
        )

    def _released(self, over: list[Stretch], before: float) -> Iterator[Take]:
        for stretch in over:
            is_heard = self.tape and self._selection.is_long_enough(stretch)
            sound = speakers.heard(stretch, self.tape) if self.tape and is_heard else None
            for part in self._selection.parts(stretch, self.framing.fps, sound):
                if take := self._judged(part, sound):
                    heapq.heappush(self._ready, (part.start, part.track_id, take))
                else:
                    self._spool.free(part.places)
        while self._ready and self._ready[0][0] < before:
            take = heapq.heappop(self._ready)[-1]
            yield take
            self._spool.free(take.stretch.places)

    def _judged(self, part: Stretch, sound: speech.Sound | None) -> Take | None:
        if not (self._selection.is_long_enough(part) and part.found.any()):
            return None
        facts = facts_of(part, sound)
        return Take(part, facts) if self._selection.accepts(facts) else None
