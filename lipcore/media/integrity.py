"""Whether all of a video file was read. FFmpeg takes a cut for the end, and skips over damage."""

import math
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

_LOOSE_SECONDS = 0.5  # declared durations are this far off in undamaged files
_FRAMING_BYTES = 1024  # more than lies between two packets
_REORDERED = 16  # frames; a decoder shows none further from its place in the file than this
_DAMAGED = "a part of the file is damaged"


class Ledger:
    """Notes each packet and frame, and raises ``EOFError`` where some are missing.

    A gap in time is innocent alone, since frame rates vary. It takes a sign of damage beside it.
    """

    def __init__(self, path: Path, container: InputContainer, stream: VideoStream) -> None:
        self._path, self._container, self._stream = path, container, stream
        self._kind = container.format.name.split(",")[0]
        self._interval = 1 / float(stream.guessed_rate or 25)
        self._video_packets, self._end_time, self._end_byte = 0, 0.0, 0
        self._last_start: tuple[int, float] | None = None
        self._frame_time, self._since_gap, self._since_patch = math.inf, math.inf, math.inf

    def note(self, packet: "av.Packet[Any]") -> None:
        """Call this for the packets of all streams."""
        self._video_packets += packet.size > 0 and packet.stream is self._stream
        if packet.pts is None or not packet.time_base:
            return
        tick = float(packet.time_base)
        if packet.pos and self._kind in ("matroska", "flv"):
            skipped = self._end_byte and packet.pos - self._end_byte > _FRAMING_BYTES
            late = packet.pts * tick - self._end_time > self._interval / 2
            # An alpha plane lies between the packets.
            if skipped and late and "alpha_mode" not in map(str.lower, self._stream.metadata):
                raise EOFError(_DAMAGED)
            self._end_byte = max(self._end_byte, packet.pos) + packet.size
        elif packet.pos and self._kind == "mpegts" and packet.stream is self._stream:
            time = (packet.pts if packet.dts is None else packet.dts) * tick
            position, before = self._last_start or (packet.pos, time)
            if time - before > 1.5 * self._interval and not self._in_step(position, packet.pos):
                raise EOFError(_DAMAGED)
            self._last_start = packet.pos, time
        self._end_time = max(self._end_time, (packet.pts + (packet.duration or 0)) * tick)

    def note_frame(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Pass each decoded frame through this."""
        self._since_gap += 1
        self._since_patch = 0 if frame.is_corrupt else self._since_patch + 1
        if frame.pts is not None and frame.time_base:
            if frame.time - self._frame_time > 1.5 * self._interval:
                self._since_gap = 0
            self._frame_time = frame.time
        if max(self._since_gap, self._since_patch) < _REORDERED:
            raise EOFError(_DAMAGED)
        return frame

    def close(self) -> None:
        """Call this after the last packet."""
        stream, size = self._stream, self._path.stat().st_size
        missing = (self._container.duration or 0) / av.time_base - self._end_time
        ends_early = missing > _LOOSE_SECONDS + 2 * self._interval
        if self._kind == "mov":
            cut = self._video_packets < len(stream.index_entries)
        elif self._kind == "avi":  # it counts repeated frames, which have no packet
            cut = max(self._video_packets, self._end_time / self._interval) < stream.frames - 1.5
        elif self._kind == "matroska":  # its last frame may be held for long
            unread = size - self._end_byte > _FRAMING_BYTES + size / 100
            cut = self._matroska_size() > size or (ends_early and unread)
        elif self._kind == "mxf":  # its rate is constant, and it counts its duration in frames
            cut = ends_early or self._video_packets < (stream.duration or 0) - 1
        else:
            cut = ends_early and self._kind in ("flv", "asf")
        if cut:
            raise EOFError("the file is cut short or damaged")

    def _in_step(self, start: int, end: int) -> bool:
        """Whether the transport stream's cells from one video packet to another are all there."""
        stretch = np.memmap(self._path, np.uint8, "r")[start:end]
        for size in (188, 192, 204):
            prefix = size - 188  # FFmpeg counts a cell's extra bytes as coming before it
            if len(stretch) % size == 0 and (stretch[prefix::size] == 0x47).all():
                high, low, flags = (stretch[prefix + at :: size].astype(int) for at in (1, 2, 3))
                has_video = ((high & 0x1F) << 8 | low == self._stream.id) & (flags & 0x10 > 0)
                return bool((np.diff(flags[has_video]) % 16 <= 1).all())  # a cell may repeat
        return False

    def _matroska_size(self) -> int:
        """The size that the Segment element declares; 0 in a live recording, which has none."""
        with self._path.open("rb") as file:
            before, _, rest = file.read(4096).partition(b"\x18\x53\x80\x67")
        length = 9 - rest[0].bit_length() if rest else 0
        unknown = (1 << 7 * length) - 1
        size = int.from_bytes(rest[:length]) & unknown
        return 0 if size == unknown else len(before) + 4 + length + size
