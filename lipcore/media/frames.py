"""Decoded video frames as pictures. Windows are cut straight from the decoder's planes."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from lipcore.kernels import Picture
from lipcore.media import pictures
from lipcore.media.pictures import Matrix, Turn

if TYPE_CHECKING:
    from av import VideoFrame

# How many luma samples a chroma sample spans, across and down.
_SUBSAMPLING = {
    f"{family}{name}p": factors
    for family in ("yuv", "yuvj")
    for name, factors in {"420": (2, 2), "422": (2, 1), "444": (1, 1), "411": (4, 1)}.items()
}
# The shares of red and blue in luma, by FFmpeg's color space number. Unmarked video is BT.601.
_LUMA = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_FULL_RANGE = 2


def turn_of(frame: "VideoFrame") -> Turn:
    """How a frame must be turned, or mirrored, to stand upright.

    Ask once for a stream: its side data ties a frame into a cycle that only the collector frees.
    """
    stored: Any = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return pictures.UPRIGHT
    matrix = np.frombuffer(stored, np.int32)[[0, 1, 3, 4]]
    a, b, c, d = np.sign(matrix).tolist()
    return (a, 0, 0, d) if abs(matrix[0]) > abs(matrix[1]) else (0, b, c, 0)


def from_frame(frame: "VideoFrame", turn: Turn, size: tuple[int, int] | None = None) -> Picture:
    """The upright picture in a frame, stretched to ``size``."""
    name, stored = frame.format.name, (frame.width, frame.height)
    if name not in _SUBSAMPLING or min(stored) < 8:
        return pictures.from_array(frame.to_ndarray(format="rgb24"), turn=turn, size=size)
    size = size or pictures.turned_size(turn, *stored)
    planes = tuple(
        np.ndarray((plane.height, plane.width), np.uint8, plane, 0, (plane.line_size, 1))  # type: ignore[arg-type]
        for plane in frame.planes
    )
    full_range = frame.color_range == _FULL_RANGE or name.startswith("yuvj")
    return Picture(
        planes, _maps(name, turn, size, stored), _color(frame.colorspace, full_range), *size
    )


@lru_cache(maxsize=32)
def _maps(
    name: str, turn: Turn, size: tuple[int, int], stored: tuple[int, int]
) -> tuple[Matrix, ...]:
    across, down = _SUBSAMPLING[name]
    chroma = pictures.to_stored(turn, size, (stored[0] / across, stored[1] / down))
    return pictures.to_stored(turn, size, stored), chroma, chroma


@lru_cache(maxsize=32)
def _color(color_space: int, full_range: bool) -> Matrix:
    red, blue = _LUMA.get(color_space, (0.299, 0.114))
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    )
    if not full_range:
        to_yuv *= np.array([[219], [224], [224]]) / 255
    to_rgb = np.linalg.inv(to_yuv)
    return tuple(np.c_[to_rgb, -to_rgb @ (0 if full_range else 16, 128, 128)].ravel().tolist())
