"""Edited crops go back into their video."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.cropping.blending import Box, Edit, uncovered
from lipcore.errors import BrokenVideoError, InputError
from lipcore.files import StrPath
from lipcore.media import pictures
from lipcore.media.frames import Frame
from lipcore.results.clips import Clip
from lipcore.results.tracks import Track
from lipcore.tracking.replay import SAME_TIME, Witness, with_pixels

if TYPE_CHECKING:
    from lipcore.media.canvas import Canvas

Crops = Iterable[NDArray[Any]]


class Site(NamedTuple):
    """Where a clip's crops belong. ``shape`` is a crop's, and the rest is as in ``Clip``."""

    track: Track
    start: float
    end: float
    times: NDArray[np.float64]
    matrices: NDArray[np.float64]
    shape: tuple[int, ...]


def paste(
    video: StrPath,
    clip: Clip | Sequence[Clip],
    crops: Crops | Sequence[Crops],
    output: StrPath,
    *,
    model: StrPath | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """Put edited crops back into their video, at its own frame rate and with its sound.

    Only what was edited changes. An edit fades out toward the crop's edge, and leaves whatever
    is in front of the mouth untouched.

    Parameters
    ----------
    video : str or path
        The source of the clips.
    clip : Clip or sequence of Clip
        From ``lipcore.clips``.
    crops : array, or a sequence with an array for each clip
        One square picture for each of ``clip.crops``, of the same view at any resolution. Gray
        crops change only the brightness. An iterator of pictures will do.
    output : str or path
        An ``.mp4``, ``.mov`` or ``.mkv`` file, which must not be the video itself.
    model, progress
        As in ``track``.

    Raises
    ------
    InputError
        If a clip is another video's, or the number of its crops has changed.
    BrokenVideoError
        If the video is damaged. The output has been written, with every frame that decodes.

    Examples
    --------
    >>> clip = next(lipcore.clips("talk.mp4"))
    >>> lipcore.paste("talk.mp4", clip, clip.crops // 2, "darker.mp4")
    """
    pairs: list[tuple[Clip, Any]]
    pairs = [(clip, crops)] if isinstance(clip, Clip) else list(zip(clip, crops, strict=True))
    edits = [
        (Site(c.track, c.start, c.end, c.times, c.matrices, c.crops.shape[1:]), edited)
        for c, edited in pairs
    ]
    write(video, edits, output, model=model, progress=progress)


def write(
    video: StrPath,
    edits: Sequence[tuple[Site, Crops]],
    output: StrPath,
    *,
    model: StrPath | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """``paste``, for clips of which only the sites are at hand."""
    from lipcore.media import encoding  # photos do without PyAV
    from lipcore.media.canvas import Canvas
    from lipcore.media.video import nominal_rate, read

    if Path(output).exists() and Path(output).samefile(video):
        raise InputError(f"{output} is an input, and would be overwritten")
    witness = Witness(video, sum(len(site.times) for site, _ in edits), model)
    coming = deque(
        _Paster(witness, site, crops, model)
        for site, crops in sorted(edits, key=lambda edit: edit[0].start)
    )
    active: list[_Paster] = []
    held: deque[Frame] = deque()  # a frame can take the crop of a later one, and waits for it
    canvas, rate, damage = Canvas(), nominal_rate(video), None
    with encoding.writing(output, rate, sound=Path(video), quality=encoding.FAITHFUL) as writer:

        def release(frame: Frame) -> None:
            canvas.load(frame)
            for paster in active:
                paster.apply(frame, canvas)
            writer.add(canvas.frame, frame.time)
            for paster in [each for each in active if each.is_over(frame)]:
                paster.finish()
                active.remove(paster)

        try:
            for frame in read(video):
                while coming and coming[0].begins_by(frame):
                    active.append(coming.popleft())
                held.append(frame)
                for paster in active:
                    paster.see(frame)
                while held and all(each.is_ready(held[0]) for each in active):
                    release(held.popleft())
                if progress:
                    progress(frame.done)
        except BrokenVideoError as error:
            damage = error
        for paster in (*active, *coming):  # frames are still held only if one of these is refused
            paster.finish()
        witness.judge()
    if damage:
        raise damage


class _Paster:
    """Pastes one clip. It sees each frame as it is decoded, and is applied to it a little later."""

    def __init__(self, witness: Witness, site: Site, crops: Crops, model: StrPath | None) -> None:
        self._site, self._model = site, model
        self._crops: Iterator[NDArray[Any]] = iter(crops)
        self._edges = (site.times[:-1] + site.times[1:]) / 2
        self._witness = witness
        self._seen = 0
        self._edits: dict[int, Edit | None] = {}

    def begins_by(self, frame: Frame) -> bool:
        """Whether the clip starts at this frame or earlier."""
        return min(self._site.start, self._site.times[0]) <= frame.time + SAME_TIME

    def is_over(self, frame: Frame) -> bool:
        """Whether the clip ended before this frame."""
        return frame.time > max(self._site.end, self._site.times[-1] + SAME_TIME)

    def see(self, frame: Frame) -> None:
        """Compare the edited crops that were cut from this frame with what it shows."""
        site = self._site
        while self._seen < len(site.times) and site.times[self._seen] < frame.time + SAME_TIME:
            if site.times[self._seen] < frame.time - SAME_TIME:
                raise self._witness.refusal("its frames have other times")
            if (frame.picture.height, frame.picture.width) != site.track.shape:
                raise self._witness.refusal("its frames have another size")
            if lips := site.track.lips(self._row(frame)):
                self._witness.see(frame.picture, lips)
            edited = next(self._crops, None)
            if edited is None:
                raise self._miscount(str(self._seen))
            self._edits[self._seen] = _edit(frame, site, site.matrices[self._seen], edited)
            self._seen += 1

    def is_ready(self, frame: Frame) -> bool:
        """Whether all that a frame needs has been seen."""
        return not self._covers(frame) or self._nearest(frame) < self._seen

    def apply(self, frame: Frame, canvas: "Canvas") -> None:
        """Change a frame by the nearest crop's edit, which moves with the head."""
        if not self._covers(frame):
            return
        nearest = self._nearest(frame)
        self._edits = {number: each for number, each in self._edits.items() if number >= nearest}
        if (edit := self._edits[nearest]) is None:
            return
        side = len(edit.layers)
        matrix = _resized(self._matrix_at(frame.time, nearest), self._site.shape[0], side)
        left, top, width, height = box = _box(matrix, side, self._site.track.shape)
        lips = self._site.track.lips(self._row(frame))
        if width <= 0 or height <= 0 or lips is None:
            return
        free = uncovered(frame.picture, with_pixels(lips, frame.picture, self._model), box)
        matrix[:, 2] -= left, top
        source = frame.sample((1, 0, left, 0, 1, top), width, height)
        canvas.change(left, top, source, edit.applied(source, matrix, free))

    def finish(self) -> None:
        """After its last frame: refuse a clip that did not fit."""
        if self._seen < len(self._site.times):
            raise self._witness.refusal("it has more frames")
        if next(self._crops, None) is not None:
            raise self._miscount("more")

    def _covers(self, frame: Frame) -> bool:
        return self._site.start <= frame.time + SAME_TIME < self._site.end

    def _nearest(self, frame: Frame) -> int:
        return int(np.searchsorted(self._edges, frame.time))

    def _row(self, frame: Frame) -> int:
        times = self._site.track.times
        return min(int(np.searchsorted(times, frame.time - SAME_TIME)), len(times) - 1)

    def _matrix_at(self, time: float, nearest: int) -> NDArray[np.float64]:
        near = slice(max(nearest - 1, 0), nearest + 2)
        times, entries = self._site.times[near], self._site.matrices[near].reshape(-1, 6).T
        return np.reshape([np.interp(time, times, entry) for entry in entries], (2, 3))

    def _miscount(self, count: str) -> InputError:
        site = self._site
        return InputError(
            f"the clip at {site.start:.2f} s has {len(site.times)} crops, but {count} were given"
        )


def _edit(frame: Frame, site: Site, matrix: NDArray[Any], edited: NDArray[Any]) -> Edit | None:
    """What was done to a crop, or None if nothing was."""
    edited = np.asarray(edited)
    if edited.ndim not in (2, 3) or edited.shape[0] != edited.shape[1]:
        raise InputError(f"an edited crop is a square picture, not an array of {edited.shape}")
    side, is_gray = len(edited), len(site.shape) == 2 or edited.shape[2:] in ((), (1,))
    warp = _resized(matrix, site.shape[0], side)
    old = frame.sample_bytes(warp.ravel().tolist(), side, side)
    in_source = max(round(side * np.hypot(*warp[:, 0])), 2)
    new = pictures.to_rgb(pictures.from_array(edited))
    return Edit.between(old, new, in_source, is_gray=is_gray)


def _resized(matrix: NDArray[Any], side: int, new_side: int) -> NDArray[np.float64]:
    """A crop's matrix to the source, for the same view at another resolution."""
    zoom = side / new_side
    return matrix @ np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2], [0, 0, 1]])


def _box(matrix: NDArray[Any], side: int, shape: tuple[int, int]) -> Box:
    """The left, top, width and height, all even, of the part of the frame that a crop covers."""
    corners = matrix @ np.array([[0, side, 0, side], [0, 0, side, side], [1, 1, 1, 1]])
    low = np.maximum(corners.min(axis=1), 0) // 2 * 2
    high = np.ceil(np.minimum(corners.max(axis=1), shape[::-1]) / 2) * 2
    left, top, width, height = np.r_[low, high - low].astype(int).tolist()
    return left, top, width, height
