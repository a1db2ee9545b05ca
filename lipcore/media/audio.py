"""A video's sound, on the clock that its frames' times use."""

import wave
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.errors import InputError
from lipcore.media import video

_GAP = 0.1  # seconds; a longer jump in the timestamps is a hole in the recording


def has_audio(source: Path) -> bool:
    """Whether a file has a sound track that can be decoded."""
    if source.is_dir():
        return False
    with video.open_container(source) as container:
        return any(stream.codec_context is not None for stream in container.streams.audio[:1])


def read(source: Path, start: float, rate: int, channels: int) -> Iterator[NDArray[np.int16]]:
    """Endless (samples, channels) blocks from the time ``start``, silent where there is no
    sound."""
    position = round(start * rate)
    for at, block in _blocks(source, rate, channels):
        for silent in range(position, at, rate):
            yield np.zeros((min(at - silent, rate), channels), np.int16)
        if len(fresh := block[max(position - at, 0) :]):
            yield fresh
        position = max(position, at + len(block))
    while True:
        yield np.zeros((rate // 50, channels), np.int16)


def write_wav(source: Path, path: files.StrPath, start: float, samples: int, rate: int) -> None:
    """Write exactly that many mono samples of a video's sound."""
    if not has_audio(source):
        raise InputError(f"{source}: the video has no sound to write")
    with files.replacing(path) as partial, wave.open(str(partial), "wb") as wav:
        wav.setparams((1, 2, rate, samples, "NONE", ""))
        for block in read(source, start, rate, 1):
            wav.writeframesraw(block[:samples].tobytes())
            if (samples := samples - len(block)) <= 0:
                break


def _blocks(source: Path, rate: int, channels: int) -> Iterator[tuple[int, NDArray[np.int16]]]:
    """Decoded blocks, each with the number of its first sample."""
    resampler = av.AudioResampler("s16", "mono" if channels == 1 else "stereo", rate)
    with video.open_container(source) as container:
        origin, at = video.audio_start(container), 0

        def converted(frame: av.AudioFrame | None) -> Iterator[tuple[int, NDArray[np.int16]]]:
            nonlocal at
            for block in resampler.resample(frame):
                yield at, np.asarray(block.to_ndarray(), np.int16).reshape(-1, channels)
                at += block.samples

        for packet in container.demux(container.streams.audio[0]):
            try:
                decoded = packet.decode()
            except av.InvalidDataError:
                continue  # the next timestamp turns the lost packet into silence
            for frame in decoded:
                if frame.time is not None and frame.time - origin > at / rate + _GAP:
                    at = round((frame.time - origin) * rate)
                yield from converted(frame)
        yield from converted(None)
