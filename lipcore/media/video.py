"""The frames of a video file, through PyAV, or of a folder of numbered pictures."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from lipcore.errors import BrokenVideoError, InputError
from lipcore.files import StrPath, existing
from lipcore.media import clock, containers, folders, pictures
from lipcore.media.frames import Frame, Viewer
from lipcore.media.integrity import Ledger

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".flv", ".ogv", ".wmv", ".mxf", ".3gp", ".dv", ".y4m", ".gif", ".apng", ".vob", ".asf"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".m2v", ".m1v", ".mjpeg", ".mjpg", ".ivf"}
    | {".obu", ".nut", ".rm", ".rmvb", ".3g2", ".f4v", ".qt", ".m2t", ".mpe", ".divx"}
)

_NAMED_PLACES = 3  # a message names this many damaged places
_SAME_PLACE = 1.0  # seconds


def read(source: StrPath, fps: float = 25) -> Iterator[Frame]:
    """Every frame that decodes, upright, with square pixels and at the first frame's size.

    Times rise, and 0 is the first sample of the sound if there is any. ``fps`` spaces the frames
    of a folder. After the last frame of a damaged or cut video, raises ``BrokenVideoError``.
    """
    if Path(source).is_dir():
        return folders.read(Path(source), fps)
    return _read_file(existing(source), fps)


def nominal_rate(source: StrPath, fps: float = 25) -> float:
    """The frames a second that a file states, or else ``fps``."""
    if Path(source).is_dir():
        return fps
    with containers.open_file(existing(source)) as container:
        stream = containers.picture_stream(container)
        return float(stream.guessed_rate or fps) if stream else fps


def _read_file(path: Path, fps: float) -> Iterator[Frame]:
    with containers.open_file(path) as container:
        stream = containers.picture_stream(container)
        if stream is None:
            raise InputError(f"{path}: the file holds no video that can be decoded")
        reader = _Reader(path, stream, fps)
        yield from reader.frames(container)
        if not reader.count:
            raise InputError(f"{path}: no frame of the video can be decoded")
        faults = [_places(reader.damage)] if reader.damage else []
        if reader.errors or reader.ledger.is_cut(container):
            faults.append("cut short or missing a part")
        if faults:
            raise BrokenVideoError(
                f"{path}: the video is {' and '.join(faults)}; {reader.count} frames were read"
            )


class _Reader:
    """Decodes one stream to its end, and keeps the times at which it met damage."""

    def __init__(self, path: Path, stream: VideoStream, fps: float) -> None:
        decoder = stream.codec_context
        pictures.check_size(decoder.width or 1, decoder.height or 1)
        decoder.options = {"max_pixels": str(pictures.MAX_PIXELS)}
        decoder.thread_type, decoder.thread_count = "AUTO", containers.threads()
        self._stream, self._fps = stream, fps
        self.ledger = Ledger(path, stream)
        self.count = 0
        self.damage: list[float] = []
        self.errors: list[av.FFmpegError] = []
        self._time, self._has_begun = 0.0, False

    def frames(self, container: InputContainer) -> Iterator[Frame]:
        stream = self._stream
        zero, packets = clock.zero(container, clock.packets(container, self.errors))
        packets = clock.Splicer(container).splice(self._noted(packets))
        timer, viewer = clock.FrameClock(stream, zero, self._fps), Viewer(stream)
        duration = (container.duration or 0) / av.time_base
        for packet in chain(packets, [None]):
            if packet is not None:
                if packet.stream is not stream:
                    continue
                timer.note(packet)
            for decoded in self._decode(packet):
                self._time = timer.time_of(decoded)
                self._has_begun |= decoded.key_frame or not decoded.is_corrupt
                if decoded.is_corrupt:
                    self._note_damage()
                if not self.count:
                    first = self._time
                self.count += 1
                done = min((self._time - first) / duration, 1) if duration else 0
                yield viewer.frame(decoded, self._time, done)

    def _noted(self, packets: Iterator[clock.Packet]) -> Iterator[clock.Packet]:
        for packet in packets:
            if self.ledger.follows_damage(packet):
                self._note_damage()
            yield packet

    def _decode(self, packet: "clock.Packet | None") -> list[av.VideoFrame]:
        # In these the packet is cut. It cannot decode, and the frames that wait would fail with it.
        if packet and packet.is_corrupt and self.ledger.kind in ("mov", "flv"):
            return []
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._note_damage()
            return []

    def _note_damage(self) -> None:
        if not self._has_begun:  # a broadcast capture begins in the middle of a frame
            return
        if not self.damage or self._time - self.damage[-1] > _SAME_PLACE:
            self.damage.append(self._time)


def _places(times: list[float]) -> str:
    named = ", ".join(f"{time:.1f} s" for time in times[:_NAMED_PLACES])
    others = len(times) - _NAMED_PLACES
    return f"damaged near {named}" + (f" and in {others} more places" if others > 0 else "")
