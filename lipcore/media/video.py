"""Video files through PyAV, and folders of numbered frames."""

import multiprocessing
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from lipcore.errors import BrokenVideoError, InputError
from lipcore.files import StrPath, existing
from lipcore.kernels import Picture
from lipcore.media import frames, photos, pictures
from lipcore.media.integrity import Ledger

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".flv", ".ogv", ".wmv", ".mxf", ".3gp", ".dv", ".y4m", ".gif", ".apng", ".vob", ".asf"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".m2v", ".m1v", ".mjpeg", ".mjpg", ".ivf"}
    | {".obu", ".nut", ".rm", ".rmvb", ".3g2", ".f4v", ".qt", ".m2t", ".mpe", ".divx"}
)
# Only containers that hold their own data: a playlist could name URLs or other files.
_CONTAINERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,ogg,asf,mxf,dv,rm,nut,ivf,obu,h264,hevc,m4v,"
    "mjpeg,yuv4mpegpipe,gif,apng"
)
# Before version 19, PyAV refuses a file whose title is not UTF-8.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class Frame(NamedTuple):
    """An upright picture, its time in seconds, and the share of the video that is done."""

    picture: Picture
    time: float
    done: float


def read(source: StrPath, fps: float = 25) -> Iterator[Frame]:
    """Every frame of a file or a folder, all at the first frame's size, with square pixels.

    Times rise, and 0 is the first sample of the audio if there is any. ``fps`` spaces the frames
    of a folder. After the frames before a break, raises ``BrokenVideoError``.
    """
    if Path(source).is_dir():
        return _read_folder(Path(source), fps)
    return _read_file(existing(source), fps)


def open_container(path: Path) -> InputContainer:
    """Open a local file, and nothing that it may refer to."""
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        return av.open(f"file:{path}", container_options=options, **_LENIENT_TAGS)
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise
        raise InputError(
            f"{path}: not a video that lipcore reads, or cut off before its index"
        ) from None


def audio_start(container: InputContainer) -> float:
    """The timestamp of the first audio sample, in seconds."""
    for stream in container.streams.audio[:1]:
        if stream.start_time is not None and stream.time_base:
            return float(stream.start_time * stream.time_base)
    return 0.0


def threads() -> int:
    """FFmpeg's thread count: 0 lets it use every core, which a worker must not."""
    is_worker = (
        multiprocessing.parent_process()
        or threading.current_thread() is not threading.main_thread()
    )
    return 1 if is_worker else 0


def _read_file(path: Path, fps: float) -> Iterator[Frame]:
    with open_container(path) as container:
        moving = [
            s for s in container.streams.video if not s.disposition & Disposition.attached_pic
        ]
        if not moving or moving[0].codec_context is None:
            raise InputError(f"{path}: the file holds no video that can be decoded")
        stream, decoder = moving[0], moving[0].codec_context
        pictures.check_size(decoder.width or 1, decoder.height or 1)
        decoder.options = {"max_pixels": str(pictures.MAX_PIXELS)}
        decoder.thread_type, decoder.thread_count = "AUTO", threads()
        interval, origin = 1 / float(stream.guessed_rate or fps), audio_start(container)
        # AVI stores no presentation times: with B-frames FFmpeg's guesses come out of order.
        in_order = container.format.name != "avi"
        count, time, first, shift = 0, 0.0, 0.0, -origin
        try:
            for frame in _decode(path, container, stream):
                stamp = frame.pts if in_order or not decoder.has_b_frames else None
                expected = time + interval if count else 0.0
                previous = time
                time = expected if stamp is None else frame.time + shift
                if count == 0:
                    first, turn = time, frames.turn_of(frame)
                    width = round(frame.width * (stream.sample_aspect_ratio or 1))
                    size = pictures.turned_size(turn, width, frame.height)
                    pictures.check_size(*size)
                elif time < previous - 1:  # joined recordings start their clock again
                    shift, time = shift + expected - time, expected
                elif time <= previous:
                    time = previous + interval / 100
                done = (
                    (time - first) * av.time_base / container.duration if container.duration else 0
                )
                yield Frame(frames.from_frame(frame, turn, size), time, done)
                count += 1
        except (av.FFmpegError, EOFError) as error:
            reason = getattr(error, "strerror", error)
            if count:
                raise BrokenVideoError(
                    f"{path}: the video breaks after {count} frames ({reason})"
                ) from None
        if not count:
            raise InputError(f"{path}: no frame of the video can be decoded")


def _decode(path: Path, container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    ledger, started = Ledger(path, container, stream), False
    for packet in container.demux():
        try:
            ledger.note(packet)
            if packet.stream is not stream:
                continue
            if packet.is_corrupt:
                raise EOFError("a damaged packet")
            decoded = stream.decode(packet)
        except (av.InvalidDataError, EOFError):
            if not started:  # a broadcast capture begins in the middle of a frame
                continue
            if packet.size:
                yield from stream.decode(None)
            raise
        started = started or bool(decoded)
        yield from map(ledger.note_frame, decoded)
    ledger.close()


def _read_folder(folder: Path, fps: float) -> Iterator[Frame]:
    def in_numeric_order(path: Path) -> list[str | int]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.stem)]

    paths = [
        p for p in folder.iterdir() if p.suffix.lower() in photos.SUFFIXES and p.name[0] != "."
    ]
    if not paths:
        raise InputError(f"{folder}: the folder holds no pictures")
    size = None
    for index, path in enumerate(sorted(paths, key=in_numeric_order)):
        try:
            picture = photos.picture_of(path, size=size)
        except InputError as error:
            raise BrokenVideoError(str(error)) if index else error from None
        size = picture.width, picture.height
        yield Frame(picture, index / fps, index / len(paths))
