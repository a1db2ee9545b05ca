"""Opening a video file, and choosing its streams as a player does."""

import multiprocessing
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from lipcore.errors import InputError

_Stream = TypeVar("_Stream", AudioStream, VideoStream)

_OPTIONS = {
    # Only containers that hold their own data: a playlist could name URLs or other files.
    "format_whitelist": (
        "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,ogg,asf,mxf,dv,rm,nut,ivf,obu,h264,hevc,m4v,"
        "mjpeg,jpeg_pipe,yuv4mpegpipe,gif,apng"
    ),
    "protocol_whitelist": "file",
}
# Where the parts of a joined transport stream number their streams differently, each goes on.
_TS_OPTIONS = {**_OPTIONS, "merge_pmt_versions": "1"}


def open_file(path: Path) -> InputContainer:
    """Open a local file, and nothing that it may refer to."""
    try:
        container = av.open(f"file:{path}", container_options=_OPTIONS)
        if container.format.name != "mpegts":
            return container
        container.close()
        return av.open(f"file:{path}", container_options=_TS_OPTIONS)
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise
        raise InputError(
            f"{path}: not a video that lipcore reads, or cut off before its index"
        ) from None


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The video to read. Cover art is none."""
    streams = container.streams.video
    return _default(each for each in streams if not each.disposition & Disposition.attached_pic)


def sound_stream(container: InputContainer) -> AudioStream | None:
    """The sound to read."""
    return _default(container.streams.audio)


def threads() -> int:
    """FFmpeg's thread count: 0 lets it use every core, which a worker must not."""
    is_worker = (
        multiprocessing.parent_process()
        or threading.current_thread() is not threading.main_thread()
    )
    return 1 if is_worker else 0


def _default(streams: Iterable[_Stream]) -> _Stream | None:
    """The first stream that is marked as the default, or else the first, of those that decode."""
    usable = [each for each in streams if each.codec_context is not None]
    marked = [each for each in usable if each.disposition & Disposition.default]
    return next(iter(marked or usable), None)
