"""A video's sound, on the clock that its frames' times use."""

from collections import deque
from collections.abc import Generator, Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from lipcore.files import existing
from lipcore.media import clock, containers

Samples = NDArray[np.int16]

# Sound is moved to its timestamps at once after a jump, but after a smaller drift only if that
# lasts: the timestamps of live recordings wobble, and following them would chop the sound up.
_JUMP = 0.03  # seconds
_DRIFT = 0.008  # seconds: under a frame at 100 fps, and over the rounding to milliseconds
_LASTING = 8  # frames
_BLOCK = 8192  # samples; a codec's frames are too short to be worth a pass through Python each


def has_audio(source: Path) -> bool:
    """Whether a file has a sound track that can be decoded."""
    if source.is_dir():
        return False
    with containers.open_file(existing(source)) as container:
        return containers.sound_stream(container) is not None


def read(source: Path, start: float, rate: int, channels: int) -> Generator[Samples, None, None]:
    """Endless (samples, channels) blocks from the time ``start``.

    A gap in the timestamps is silent, as is all that follows the end. Of an overlap, the part that
    came first is kept.
    """
    position = round(start * rate)
    with containers.open_file(source) as container:
        for at, block in _blocks(container, rate, channels):
            for silent in range(position, at, rate):
                yield np.zeros((min(at - silent, rate), channels), np.int16)
            if len(fresh := block[max(position - at, 0) :]):
                yield fresh
            position = max(position, at + len(block))
    while True:
        yield np.zeros((rate // 50, channels), np.int16)


def _blocks(container: InputContainer, rate: int, channels: int) -> Iterator[tuple[int, Samples]]:
    """Resampled blocks, each with the number of its first sample."""
    layout = "mono" if channels == 1 else "stereo"
    for (start, *_), run in groupby(_runs(container), key=lambda pair: pair[0]):
        resampler, at = av.AudioResampler("s16", layout, rate, _BLOCK), round(start * rate)
        for _, frame in chain(run, [(None, None)]):
            for block in resampler.resample(frame):
                yield at, np.asarray(block.to_ndarray(), np.int16).reshape(-1, channels)
                at += block.samples


def _runs(container: InputContainer) -> Iterator[tuple[tuple[float, str, str, int], av.AudioFrame]]:
    """Each frame with its run, an unbroken stretch in one format: its start, and that format."""
    stream = containers.sound_stream(container)
    if stream is None:
        return
    zero, packets = clock.sound_packets(container, stream)
    start, expected, last_form = 0.0, 0.0, None
    drifts: deque[float] = deque([0.0], maxlen=_LASTING)
    for packet in chain(packets, [None]):
        try:
            decoded = stream.decode(packet)
        except av.FFmpegError:
            continue  # the next timestamp turns the lost packet into silence
        for frame in decoded:
            time = expected if frame.time is None else frame.time - zero
            form = frame.format.name, frame.layout.name, frame.sample_rate
            drifts.append(time - expected)
            has_drifted = min(drifts) > _DRIFT or max(drifts) < -_DRIFT
            if form != last_form or abs(time - expected) > _JUMP or has_drifted:
                start, expected, last_form = time, time, form
                drifts.append(0.0)
            expected += frame.samples / frame.sample_rate
            yield (start, *form), frame
