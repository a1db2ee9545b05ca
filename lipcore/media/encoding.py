"""Writing H.264 files."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.errors import InputError
from lipcore.media import audio, containers

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}

_TICK = Fraction(1, 90_000)
_AUDIO_RATE = 48_000
_BT601 = 6


def write(
    path: files.StrPath,
    frames: Iterable[tuple[NDArray[np.uint8], float]],
    fps: float,
    sound: Path | None = None,
    quality: int = 20,
) -> None:
    """Encode RGB or gray frames at their own times, with the audio of the video ``sound``.

    ``fps`` is only the nominal rate. A lower ``quality`` (x264's CRF) is better.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in CONTAINERS:
        raise InputError(f"{path}: a video is written as {', '.join(CONTAINERS)}")
    with (
        files.replacing(path) as partial,
        av.open(f"file:{partial}", "w", CONTAINERS[suffix]) as file,
    ):
        options = {"crf": str(quality), "preset": "veryfast"}
        stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        encoder = stream.codec_context
        encoder.time_base, encoder.colorspace = _TICK, _BT601
        encoder.thread_type, encoder.thread_count = "AUTO", containers.threads()
        voice = file.add_stream("aac", _AUDIO_RATE) if sound and audio.has_audio(sound) else None
        tick, written = -1, 0
        for pixels, time in frames:
            if any(side % 2 for side in pixels.shape[:2]):  # 4:2:0 needs even sides
                padding = [(0, side % 2) for side in pixels.shape[:2]] + [(0, 0)]
                pixels = np.pad(pixels, padding[: pixels.ndim], mode="edge")
            if tick < 0:
                encoder.height, encoder.width = pixels.shape[:2]
                start = min(time, 0)
                blocks = audio.read(sound, start, _AUDIO_RATE, 2) if sound else iter(())
            rgb = pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)
            frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(rgb), "rgb24")
            frame.pts = tick = max(round((time - start) / _TICK), tick + 1)
            frame.time_base = _TICK
            file.mux(stream.encode(frame))
            while voice and written < (time - start + 1 / fps) * _AUDIO_RATE:
                block = av.AudioFrame.from_ndarray(next(blocks).reshape(1, -1), "s16", "stereo")
                block.sample_rate, block.pts = _AUDIO_RATE, written
                written += block.samples
                file.mux(voice.encode(block))
        file.mux(stream.encode(None))
        if voice:
            file.mux(voice.encode(None))
