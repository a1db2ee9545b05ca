"""One clock for picture and sound: the file's timestamps, made to run on through its joins."""

import math
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeAlias

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard
from av.video.stream import VideoStream

from lipcore.media import containers

Packet: TypeAlias = "av.Packet[Any]"

# The ffmpeg program's own limits, in seconds, for a jump that is no gap or overlap but a new clock.
_JUMP_BACK = 0.1
JUMP_FORWARD = 10.0
_REORDERING = 1.0  # seconds; in other containers, guessed decoding times go back by less
_INTERLEAVING = 500  # packets; after one stream starts or restarts, the other does within these


def packets(container: InputContainer, errors: list[av.FFmpegError]) -> Iterator[Packet]:
    """The packets of every stream, read on past the ``errors``, which are collected there."""
    is_moving = True
    while is_moving:
        is_moving = False
        try:
            for packet in container.demux():
                if packet.size:  # an empty one would tell a decoder that the stream has ended
                    is_moving = True
                    yield packet
            return
        except av.FFmpegError as error:
            errors.append(error)


def zero(container: InputContainer, packets: Iterator[Packet]) -> tuple[float, Iterator[Packet]]:
    """The timestamp in seconds at which the clock reads 0, and all of the ``packets`` again.

    That is the first decoded sample of sound, which can be later than the container says.
    """
    stream = containers.sound_stream(container)
    if stream is None:
        return 0.0, packets
    head, decoded = [], []
    for packet in islice(packets, _INTERLEAVING):
        head.append(packet)
        if packet.stream_index == stream.index:
            with suppress(av.FFmpegError):  # a broadcast capture begins in the middle of a frame
                decoded = stream.decode(packet)
            if decoded:
                break
    stream.codec_context.flush_buffers()
    first = decoded[0].time if decoded else None
    declared = float((stream.start_time or 0) * (stream.time_base or 0))
    return declared if first is None else first, chain(head, packets)


def sound_packets(container: InputContainer, stream: AudioStream) -> tuple[float, Iterator[Packet]]:
    """The timestamp at which the clock reads 0, and the sound's packets on that clock."""
    if container.format.name.startswith("mov"):  # it has no joins, so pictures need not be read
        for picture in container.streams.video:
            picture.discard = Discard.all
    start, everything = zero(container, packets(container, errors=[]))
    return start, (each for each in Splicer(container).splice(everything) if each.stream is stream)


class Splicer:
    """Moves each part of a joined recording to the end of the part before it.

    Picture and sound move by the same amount, so they stay as their timestamps have them.
    """

    def __init__(self, container: InputContainer) -> None:
        chosen = containers.picture_stream(container), containers.sound_stream(container)
        self._ticks = {each.index: float(each.time_base or 0) for each in chosen if each}
        can_jump = container.format.flags & Flags.ts_discont.value
        self._longest_gap = JUMP_FORWARD if can_jump else math.inf
        self._longest_overlap = _JUMP_BACK if can_jump else _REORDERING
        self._leader = next(iter(self._ticks), None)  # the picture, if there is any
        self._shift = 0.0
        self._latest: dict[int, float] = {}  # each stream's decoding time, as the file has it
        self._ends: dict[int, float] = {}  # how far each stream has come, on the one clock

    def splice(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        """The packets of the chosen picture and sound, with their timestamps moved."""
        held: list[Packet] = []
        restarted: set[int] = set()
        for packet in packets:
            if packet.stream_index not in self._ticks:
                continue
            if packet.stream_index not in restarted and not self._is_restart(packet):
                yield self._moved(packet)
                continue
            held.append(packet)
            restarted.add(packet.stream_index)
            if restarted >= self._latest.keys() or len(held) >= _INTERLEAVING:
                yield from self._start_part(held)
                held, restarted = [], set()
        if held:
            yield from self._start_part(held)

    def _is_restart(self, packet: Packet) -> bool:
        if packet.dts is None or packet.stream_index not in self._latest:
            return False
        time = packet.dts * self._ticks[packet.stream_index]
        return (
            time < self._latest[packet.stream_index] - self._longest_overlap
            or time > max(self._latest.values()) + self._longest_gap
        )

    def _start_part(self, held: list[Packet]) -> Iterator[Packet]:
        # A jump of the sound alone is a gap or an overlap. At a join, take the least shift with
        # which neither stream overlaps what it has already played.
        if any(packet.stream_index == self._leader for packet in held):
            self._shift = max(
                self._ends[packet.stream_index] - stamp * self._ticks[packet.stream_index]
                for packet in held
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None
            )
        self._latest.clear()
        yield self._moved(held[0])
        yield from self.splice(held[1:])  # a short part may hold the next join

    def _moved(self, packet: Packet) -> Packet:
        index, pts, dts = packet.stream_index, packet.pts, packet.dts
        tick = self._ticks[index]
        if dts is not None:
            self._latest[index] = dts * tick
        if (stamp := dts if pts is None else pts) is not None:
            end = (stamp + (packet.duration or 0)) * tick + self._shift
            self._ends[index] = max(end, self._ends.get(index, end))
        if self._shift:
            shift = round(self._shift / tick)
            packet.pts = None if pts is None else pts + shift
            packet.dts = None if dts is None else dts + shift
        return packet


class FrameClock:
    """The rising times of a stream's decoded frames, in seconds after ``zero``."""

    def __init__(self, stream: VideoStream, zero: float, fps: float) -> None:
        self._tick, self._zero = float(stream.time_base or 0), zero
        self._is_avi = stream.container.format.name == "avi"
        # For these FFmpeg cannot work out from AVI's decoding times when a frame is shown.
        self._by_decoding_time = self._is_avi and stream.codec_context.name in ("h264", "hevc")
        self._steps = deque([1 / float(stream.guessed_rate or fps)], maxlen=5)
        self._first_key: int | None = None
        self._delay: int | None = None
        self.time: float | None = None
        """The latest frame's."""

    @property
    def interval(self) -> float:
        """The usual time between the latest frames."""
        return statistics.median_low(self._steps)

    def note(self, packet: Packet) -> None:
        """Call this for each packet, before it is decoded."""
        if self._first_key is None and packet.is_keyframe:
            self._first_key = packet.dts

    def time_of(self, frame: av.VideoFrame) -> float:
        """Call this once for each frame, in order."""
        stamp = self._avi_stamp(frame) if self._is_avi else frame.best_effort_timestamp
        if stamp is None:
            time = 0.0 if self.time is None else self.time + self.interval
        else:
            time = stamp * self._tick - self._zero
        if self.time is not None and time <= self.time:
            time = self.time + self.interval / 100  # keeps the order, and hardly moves the clock
        elif self.time is not None:
            self._steps.append(time - self.time)
        self.time = time
        return time

    def _avi_stamp(self, frame: av.VideoFrame) -> int | None:
        """AVI stores only decoding times, and B-frames hold each picture back by a fixed delay."""
        if frame.dts is None:
            return None
        stamp = frame.dts if self._by_decoding_time else frame.best_effort_timestamp or 0
        if self._delay is None:
            self._delay = 0 if self._first_key is None else stamp - self._first_key
        return stamp - self._delay
