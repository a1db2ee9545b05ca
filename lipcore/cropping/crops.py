"""Mouth crops for lip reading: one for every moment of a video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.cropping import speakers
from lipcore.cropping.cutting import Cutter, Framing, Moment, Stretch, moments
from lipcore.cropping.spools import CropSpool, Tape, tape_of
from lipcore.errors import InputError
from lipcore.files import StrPath
from lipcore.results.tracks import Track
from lipcore.tracking.passes import Pass

MAX_FACES = 4
"""How many people are followed unless the user says so."""


def crop(
    video: StrPath,
    *,
    track: Track | None = None,
    track_id: int | None = None,
    size: int = 96,
    fps: float = 25,
    gray: bool = False,
    span: float = 1,
    max_faces: int = MAX_FACES,
    box: Sequence[float] | None = None,
    model: StrPath | None = None,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> NDArray[np.uint8]:
    """The aligned mouth of one person in each shot: the speaker, or else the most prominent.

    Crop ``i`` is from the frame nearest to ``i / fps`` seconds after the first one. Where the
    person is out of sight for over half a second, the crops are black.

    Parameters
    ----------
    video : str or path
        A video file, or a folder of numbered pictures.
    track : Track, optional
        The video's own track, if you have it or want other tracking options.
    track_id : int, optional
        Show only the person with this id.
    size : int
        A crop's side in pixels. It changes the resolution, not the field of view.
    fps : float
        Crops a second.
    gray : bool
        Leave out the color.
    span : float
        The field of view, in lip-reading crops. About 2.5 shows the whole face.
    max_faces, box, model, seed, progress
        As in ``track``. With a ``box``, only that mouth is followed.

    Returns
    -------
    numpy.ndarray
        (crops, size, size, 3) uint8 RGB, or without the 3 if ``gray``.

    Raises
    ------
    InputError
        If there are no lips at all, or if ``track`` is another video's.
    BrokenVideoError
        If the video is damaged. Pass its ``partial`` as ``track`` to crop the frames that are left.

    Examples
    --------
    >>> lipcore.crop("talk.mp4", gray=True).shape
    (15, 96, 96)
    """
    framing = Framing(size=size, fps=fps, gray=gray, span=span)
    keywords = tracking_keywords(max_faces=max_faces, box=box, model=model, seed=seed)
    frames = Pass(video, track=track, progress=progress, **keywords).recorded()
    with ExitStack() as stack:
        crops = np.concatenate(list(Reel(frames, framing, stack, track_id=track_id).blocks()))
    if frames.damage:
        frames.damage.partial = frames.track()
        raise frames.damage
    return crops


def tracking_keywords(
    *, max_faces: int, box: Sequence[float] | None, **others: Any
) -> dict[str, Any]:
    """``Tracker``'s keywords, where a box stands for the only mouth."""
    return {"max_faces": max_faces if box is None else 1, "box": box, **others}


class Reel:
    """A video's crops in order. The attributes are complete once ``blocks`` has ended."""

    def __init__(
        self, frames: Pass, framing: Framing, stack: ExitStack, *, track_id: int | None = None
    ) -> None:
        self._frames, self._track_id, self.framing = frames, track_id, framing
        self._spool = CropSpool(framing.shape, stack)
        self._cutter = Cutter(framing, self._spool, on_video_grid=True)
        self.tape: Tape | None = tape_of(frames.video, stack)
        self.count = self.black = 0
        self.on_shown: Callable[[Track], object] = lambda rows: None
        """Called with the rows of each stretch that is shown."""

    @property
    def start(self) -> float:
        """The first crop's time."""
        return self._cutter.origin

    def blocks(self) -> Iterator[NDArray[np.uint8]]:
        """The crops, a few at a time. A shot's come when it ends, and its speaker is known."""
        shot: list[Stretch] = []
        for moment in moments(self._frames, self.framing):
            if moment.tracked.cut:
                yield from self._shot(shot + self._cutter.end_shot())
                shot = []
            shot += self._cutter.add(self._wanted(moment))
        yield from self._shot(shot + self._cutter.end_shot())
        if self.count == 0:
            whose = "lips were" if self._track_id is None else f"id {self._track_id} was"
            raise InputError(f"{self._frames.video}: no {whose} found, so there is nothing to crop")
        yield from self._black_up_to(self.framing.crops_until(moment.until - self.start))

    def _wanted(self, moment: Moment) -> Moment:
        if self._track_id is None:
            return moment
        lips = [each for each in moment.tracked.lips if each.track_id == self._track_id]
        return moment._replace(tracked=moment.tracked._replace(lips=lips))

    def _shot(self, stretches: list[Stretch]) -> Iterator[NDArray[np.uint8]]:
        for stretch in speakers.shown(stretches, self.tape):
            yield from self._black_up_to(round((stretch.start - self.start) * self.framing.fps))
            yield from self._spool.blocks(stretch.places)
            self.count += len(stretch.places)
            self.on_shown(stretch.track)
        for stretch in stretches:
            self._spool.free(stretch.places)

    def _black_up_to(self, count: int) -> Iterator[NDArray[np.uint8]]:
        while self.count < count:
            yield np.zeros((1, *self.framing.shape), np.uint8)
            self.count, self.black = self.count + 1, self.black + 1
