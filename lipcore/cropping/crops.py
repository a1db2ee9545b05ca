"""Mouth crops for lip reading."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.cropping import alignment
from lipcore.errors import InputError
from lipcore.files import StrPath
from lipcore.results.tracks import Track
from lipcore.tracking import tracker

AUDIO_RATE = 16_000
MAX_SIZE = 4096


def crop(
    video: StrPath,
    *,
    track: Track | None = None,
    size: int = 96,
    fps: float = 25,
    gray: bool = False,
) -> NDArray[np.uint8]:
    """The aligned mouth in a video: (frames, size, size, 3) RGB, or without the 3 if ``gray``.

    Crop ``i`` is from the frame nearest to ``i / fps`` seconds after the first one. ``size``
    changes the resolution, not the field of view. ``track`` is the video's, if you have it or
    want other options; pass ``track.select(id)`` to choose a person.
    """
    return np.stack(
        list(_crops(video, tracker.track(video) if track is None else track, size, fps, gray))
    )


def save(
    video: StrPath,
    track: Track,
    path: StrPath,
    *,
    size: int = 96,
    fps: float = 25,
    gray: bool = False,
) -> None:
    """Write ``crop``'s frames as H.264 or as ``.npy``, without holding them all in memory."""
    from lipcore.media import encoding

    crops = _crops(video, track, size, fps, gray)
    if Path(path).suffix.lower() != ".npy":
        return encoding.write(
            path, ((each, i / fps) for i, each in enumerate(crops)), fps, quality=encoding.FAITHFUL
        )
    shape = (len(_nearest_frames(track, fps)), size, size, 3)[: 3 if gray else 4]
    with files.replacing(path) as partial, partial.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": shape}
        )
        file.writelines(each.tobytes() for each in crops)


def save_audio(video: StrPath, track: Track, path: StrPath, *, fps: float = 25) -> None:
    """Write the 16 kHz mono WAV that starts with the first crop and ends with the last."""
    from lipcore.media import audio

    samples = round(len(_nearest_frames(track, fps)) * AUDIO_RATE / fps)
    audio.write_wav(Path(video), path, float(track.times[0]), samples, AUDIO_RATE)


def _nearest_frames(track: Track, fps: float) -> NDArray[np.intp]:
    if not 0 < fps <= 1000:
        raise ValueError(f"fps must be above 0 and at most 1000, not {fps}")
    edges = track.frame_edges()
    count = max(round((edges[-1] - edges[0]) * fps), 1)
    return np.searchsorted(edges[1:-1], edges[0] + np.arange(count) / fps)


def _crops(
    video: StrPath, track: Track, size: int, fps: float, gray: bool
) -> Iterator[NDArray[np.uint8]]:
    from lipcore.media.video import read

    if not 1 <= size <= MAX_SIZE:
        raise ValueError(f"size must be from 1 to {MAX_SIZE}, not {size}")
    windows = alignment.windows(track.select())
    uses = np.bincount(_nearest_frames(track, fps)).tolist()
    frames = read(video)
    for count, window in zip(uses, windows, strict=False):
        frame = next(frames, None)
        if frame is None or (frame.picture.height, frame.picture.width) != track.shape:
            raise InputError(f"{video}: the track is not of this video")
        if count:
            rgb = frame.sample(window.warp(size, size, 1), size, size)
            pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) if gray else rgb
            yield from [(pixels + 0.5).astype(np.uint8)] * count
