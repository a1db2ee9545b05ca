"""What is missing from a video file. FFmpeg takes a cut for the end, and skips over holes."""

import math
import re
from pathlib import Path

import numpy as np
from av import time_base
from av.container import InputContainer
from av.video.stream import VideoStream

from lipcore.media.clock import JUMP_FORWARD, Packet

_LOOSE_SECONDS = 0.5  # declared durations are this far off in undamaged files
_FRAMING_BYTES = 1024  # more than lies between two packets
_BLANK_BYTES = 2400  # more zeros than fit between two of MPEG's headers
_FLAG_LEAD = 3  # packets; FFmpeg flags a break in a transport stream this early
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_SEGMENT = bytes.fromhex("18538067")
_TRAILERS = re.compile(b"\x1c\x53\xbb\x6b|\x12\x54\xc3\x67")  # Matroska's Cues and Tags
_UNKNOWN_LENGTH = 2**30  # the frames that an AVI states if it was written to a pipe


class Ledger:
    """Notes the packets of all streams, for the signs of damage that the decoder does not see."""

    def __init__(self, path: Path, stream: VideoStream) -> None:
        self._bytes = np.memmap(path, np.uint8, "r")
        self._stream, self.kind = stream, stream.container.format.name.split(",")[0]
        self._has_alpha = "alpha_mode" in map(str.lower, stream.metadata)  # between the packets
        self._pictures = self._end_byte = self._place = 0
        self._end_time = self._time = 0.0
        self._flagged = self._key = -math.inf  # the numbers of the latest such pictures
        self._last_is_short = False

    def follows_damage(self, packet: Packet) -> bool:
        """Note a packet, and say whether something was lost shortly before it."""
        tick, place = float(packet.time_base), packet.pos or self._place
        skipped = place - self._end_byte if self._end_byte and not self._has_alpha else 0
        start = (packet.pts or packet.dts or 0) * tick
        is_hole = start > self._end_time and skipped > _FRAMING_BYTES
        self._end_time = max(self._end_time, start + (packet.duration or 0) * tick)
        self._end_byte = max(self._end_byte, packet.pos or 0) + packet.size
        self._last_is_short = packet.is_corrupt
        if packet.stream is self._stream:
            self._pictures += 1
            if self.kind in ("mpeg", "mpegts"):
                return self._breaks_broadcast(packet, (packet.dts or 0) * tick, place)
        return is_hole and self.kind in ("matroska", "flv")

    def _breaks_broadcast(self, packet: Packet, time: float, place: int) -> bool:
        """FFmpeg flags joins as well as losses. At a join a key frame follows, without a gap."""
        is_gap = 1.5 / float(self._stream.guessed_rate or 25) < time - self._time < JUMP_FORWARD
        is_blank = is_gap and bytes(_BLANK_BYTES) in self._bytes[self._place : place].tobytes()
        self._time, self._place = time, place
        self._key = self._pictures if packet.is_keyframe else self._key
        age = self._pictures - self._flagged
        self._flagged = self._pictures if packet.is_corrupt else self._flagged
        is_unanswered = age == _FLAG_LEAD and self._key <= self._flagged
        return is_blank or is_unanswered or (is_gap and age <= _FLAG_LEAD)

    def is_cut(self, container: InputContainer) -> bool:
        """After the last packet: whether the file holds less than it says."""
        stream, size = self._stream, len(self._bytes)
        head, tail = self._bytes[:4096].tobytes(), self._bytes[-(2**16) :].tobytes()
        missing = (container.duration or 0) / time_base - self._end_time
        unread = size - self._end_byte
        match self.kind:
            case "mov" | "avi" if self._pictures < len(entries := stream.index_entries):
                return self._pictures < sum(1 for entry in entries if entry.size)
            case "avi":  # FFmpeg shortens the duration of a file that is smaller than it says
                return (stream.duration or 0) < stream.frames < _UNKNOWN_LENGTH
            case "matroska" if declared := _matroska_size(head):
                return declared > size or (missing > _LOOSE_SECONDS and unread > size / 50 + 4096)
            case "matroska":  # a live recording states no size, and ends with its last packet
                return unread > 32 and not self._has_alpha and not _TRAILERS.search(tail[-unread:])
            case "asf":  # the size follows the object's id, its length and the file's id
                return int.from_bytes(head.partition(_ASF_PROPERTIES)[2][24:32], "little") > size
            case "ogg":  # a page has 27 bytes of header, which end in a count of lengths
                page = tail[tail.rfind(b"OggS\0") :]
                return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
            case "gif" | "apng":  # each has a closing mark
                return (b"\0;" if self.kind == "gif" else b"IEND") not in tail.rstrip(b"\0")[-8:]
            case "dv" | "yuv4mpegpipe":
                return unread != 0
            case "mxf":
                return self._pictures < (stream.duration or 0) - 1
        return self._last_is_short or (self.kind == "flv" and missing > _LOOSE_SECONDS)


def _matroska_size(head: bytes) -> int:
    """The size that the Segment element declares, or 0."""
    before, _, rest = head.partition(_SEGMENT)
    length = 9 - rest[0].bit_length() if rest else 0
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(rest[:length]) & unknown
    return 0 if size == unknown else len(before) + len(_SEGMENT) + length + size
