"""What is missing from a video file. FFmpeg takes a cut for the end, and skips over holes."""

from pathlib import Path

from av import time_base
from av.video.stream import VideoStream

from lipcore.media.clock import Packet

_LOOSE_SECONDS = 0.5  # declared durations are this far off in undamaged files
_FRAMING_BYTES = 1024  # more than lies between two packets
_FLAG_LEAD = 3  # packets; FFmpeg flags a break in a transport stream this early
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_SEGMENT, _CUES = bytes.fromhex("18538067"), bytes.fromhex("1c53bb6b")  # Matroska's ids


class Ledger:
    """Notes the packets of all streams, for the signs of damage that the decoder does not see."""

    def __init__(self, stream: VideoStream) -> None:
        self._stream, self.kind = stream, stream.container.format.name.split(",")[0]
        self._has_alpha = "alpha_mode" in map(str.lower, stream.metadata)  # between the packets
        self._pictures, self._end_time, self._end_byte = 0, 0.0, 0
        self._flagged: int | None = None
        self._last_is_short = False

    def follows_damage(self, packet: Packet) -> bool:
        """Note a packet, and say whether something was lost shortly before it."""
        start = (packet.pts or packet.dts or 0) * float(packet.time_base)
        is_late, position = start > self._end_time, packet.pos or 0
        skipped = position - self._end_byte if self._end_byte and not self._has_alpha else 0
        self._end_time = max(self._end_time, start + (packet.duration or 0) * packet.time_base)
        self._end_byte = max(self._end_byte, position) + packet.size
        self._last_is_short = packet.is_corrupt
        if packet.stream is self._stream:
            self._pictures += 1
            if packet.is_corrupt and self._flagged is None:
                self._flagged = self._pictures
            elif packet.is_keyframe and self.kind == "mpegts":
                self._flagged = None  # a join is flagged too; the decoder will tell the difference
            elif self._flagged == self._pictures - _FLAG_LEAD:
                self._flagged = None
                return True
        return self.kind in ("matroska", "flv") and is_late and skipped > _FRAMING_BYTES

    def is_cut(self, path: Path) -> bool:
        """After the last packet: whether the file holds less than it says."""
        stream, size = self._stream, path.stat().st_size
        with path.open("rb") as file:
            head = file.read(4096)
            file.seek(max(size - 2**16, 0))
            tail = file.read()
        missing = (stream.container.duration or 0) / time_base - self._end_time
        unread = size - self._end_byte
        match self.kind:
            case "mov":
                return self._last_is_short or self._pictures < len(stream.index_entries)
            case "avi":  # FFmpeg shortens the duration of a file that is smaller than it says
                is_short = (stream.duration or 0) < stream.frames
                return is_short or self._pictures < len(stream.index_entries)
            case "matroska" if declared := _matroska_size(head):
                return declared > size or (missing > _LOOSE_SECONDS and unread > size / 50 + 4096)
            case "matroska":  # a live recording states no size, and ends with its last packet
                return unread > 64 and not self._has_alpha and _CUES not in tail
            case "asf":  # the size follows the object's id, its length and the file's id
                return int.from_bytes(head.partition(_ASF_PROPERTIES)[2][24:32], "little") > size
            case "ogg":  # a page has 27 bytes of header, which end in a count of lengths
                page = tail[tail.rfind(b"OggS\0") :]
                return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
            case "gif":  # its last block is empty, and a semicolon follows
                return b"\0;" not in tail.rstrip(b"\0")[-8:]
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
