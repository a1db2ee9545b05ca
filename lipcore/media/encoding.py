"""Writing H.264 files, a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from lipcore import files
from lipcore.errors import InputError
from lipcore.media import audio, clock, containers
from lipcore.media.frames import FULL_RANGE

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}


class Quality(NamedTuple):
    """x264's settings. A lower ``crf`` is better."""

    crf: int
    preset: str = "veryfast"


VIEWING = Quality(20)
FAITHFUL = Quality(15, "superfast")  # "veryfast" would halve the size, in 1.6 times the time
LOSSLESS = Quality(0, "ultrafast")

_TICK = Fraction(1, 90_000)
_AUDIO_RATE = 48_000
_BT601 = 6
_COLOR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_THREADED_PIXELS = 100_000  # smaller frames are encoded faster than threads can share them
# Sound is copied where every container that is written holds it, and it has one format throughout.
_COPIED_CODECS = ("aac", "ac3", "eac3", "alac")
_COPIED_FROM = ("mov", "matroska")


def write(
    path: files.StrPath,
    frames: Iterable[tuple[NDArray[np.uint8] | av.VideoFrame, float]],
    fps: float,
    *,
    sound: Path | None = None,
    quality: Quality = VIEWING,
) -> None:
    """Write frames at their own times. The rest is as in ``writing``."""
    with writing(path, fps, sound=sound, quality=quality) as writer:
        for pixels, time in frames:
            writer.add(pixels, time)


@contextmanager
def writing(
    path: files.StrPath, fps: float, *, sound: Path | None = None, quality: Quality = VIEWING
) -> Iterator["Writer"]:
    """A writer whose file appears if the block succeeds, with the sound of the video ``sound``.

    ``fps`` is only the nominal rate.
    """
    container = CONTAINERS.get(Path(path).suffix.lower())
    if container is None:
        raise InputError(f"{path}: a video is written as {', '.join(CONTAINERS)}")
    with ExitStack() as stack:
        draft = stack.enter_context(files.replacing(path))
        file = stack.enter_context(av.open(f"file:{draft}", "w", container))
        voice = _voice(file, sound, stack) if sound and not sound.is_dir() else None
        writer = Writer(file, fps, quality, voice)
        yield writer
        writer.finish()


class Writer:
    """Encodes frames of one size. The first one sets the pixel format and the color tags."""

    def __init__(
        self, file: OutputContainer, fps: float, quality: Quality, voice: "_Voice | None"
    ) -> None:
        options = {"crf": str(quality.crf), "preset": quality.preset}
        self._stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        self._file, self._voice, self._interval = file, voice, 1 / fps
        self._reformat = VideoReformatter().reformat
        self._start: float | None = None
        self._tick = -1

    def add(self, pixels: NDArray[np.uint8] | av.VideoFrame, time: float) -> None:
        """Add a frame as it is, or RGB or gray pixels as a frame that every player shows."""
        frame = pixels if isinstance(pixels, av.VideoFrame) else self._frame_of(pixels)
        if self._start is None:
            self._start = min(time, 0)
            self._configure(frame)
        frame.pts = self._tick = max(round((time - self._start) / _TICK), self._tick + 1)
        frame.time_base, frame.duration = _TICK, round(self._interval / _TICK)
        self._file.mux(self._stream.encode(frame))
        if self._voice:
            self._voice.write(self._start, time + self._interval)

    def finish(self) -> None:
        """Write what the encoders still hold."""
        self._file.mux(self._stream.encode(None))
        if self._voice:
            self._voice.finish()

    def _configure(self, frame: av.VideoFrame) -> None:
        encoder = self._stream.codec_context
        encoder.width, encoder.height = frame.width, frame.height
        encoder.pix_fmt, encoder.time_base = frame.format.name, _TICK
        for tag in _COLOR_TAGS:
            setattr(encoder, tag, getattr(frame, tag))
        is_large = frame.width * frame.height >= _THREADED_PIXELS
        encoder.thread_type, encoder.thread_count = "AUTO", containers.threads() if is_large else 1

    def _frame_of(self, pixels: NDArray[np.uint8]) -> av.VideoFrame:
        form = "rgb24" if pixels.ndim == 3 else "gray"
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), form)
        frame = self._reformat(
            frame,
            format=pixel_format(frame.width, frame.height),
            src_color_range="JPEG",
            dst_colorspace="ITU601",
            dst_color_range="MPEG",
            threads=1,
        )
        frame.colorspace = _BT601
        return frame


def pixel_format(width: int, height: int) -> str:
    """4:2:0, which every player shows, unless a side is odd, which it cannot hold."""
    return "yuv444p" if width % 2 or height % 2 else "yuv420p"


def matte_frame(values: NDArray[np.uint8]) -> av.VideoFrame:
    """A gray frame whose values are stored unchanged."""
    frame = av.VideoFrame.from_numpy_buffer(values, "gray")
    frame.color_range = FULL_RANGE
    return frame


class _Encoded:
    """A source's sound as stereo AAC."""

    def __init__(self, file: OutputContainer, source: Path, stack: ExitStack) -> None:
        self._file, self._stream = file, file.add_stream("aac", _AUDIO_RATE)
        self._source, self._stack = source, stack
        self._blocks: Iterator[audio.Samples] | None = None
        self._written = 0

    def write(self, start: float, until: float) -> None:
        if self._blocks is None:
            blocks = audio.read(self._source, start, _AUDIO_RATE, 2)
            self._blocks = self._stack.enter_context(closing(blocks))
        while self._written < (until - start) * _AUDIO_RATE:
            block = av.AudioFrame.from_ndarray(next(self._blocks).reshape(1, -1), "s16", "stereo")
            block.sample_rate, block.pts = _AUDIO_RATE, self._written
            self._written += block.samples
            self._file.mux(self._stream.encode(block))

    def finish(self) -> None:
        self._file.mux(self._stream.encode(None))


class _Copied:
    """A source's sound, packet for packet."""

    def __init__(self, file: OutputContainer, source: InputContainer, own: av.AudioStream) -> None:
        self._file, self._stream = file, file.add_stream_from_template(own)
        self._zero, self._packets = clock.sound_packets(source, own)
        self._tick = float(own.time_base)
        self._start, self._time = 0.0, -np.inf

    def write(self, start: float, until: float) -> None:
        self._start = start
        shift = round((self._zero + start) / self._tick)
        while self._time < until and (packet := next(self._packets, None)) is not None:
            if packet.pts is None or packet.pts * self._tick - self._zero <= self._time:
                continue  # no container takes sound that goes back
            self._time = packet.pts * self._tick - self._zero
            packet.pts = packet.dts = packet.pts - shift
            packet.stream = self._stream
            self._file.mux(packet)

    def finish(self) -> None:
        self.write(self._start, np.inf)


_Voice = _Encoded | _Copied


def _voice(file: OutputContainer, path: Path, stack: ExitStack) -> _Voice | None:
    source = stack.enter_context(containers.open_file(path))
    stream = containers.sound_stream(source)
    if stream is None:
        return None
    kind = source.format.name.split(",")[0]
    if stream.codec_context.name in _COPIED_CODECS and kind in _COPIED_FROM:
        return _Copied(file, source, stream)
    return _Encoded(file, path, stack)
