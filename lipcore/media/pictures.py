"""Arrays as pictures: borrowed pixels from which upright windows are cut."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError
from lipcore.kernels import Picture

Channels = Literal["rgb", "bgr"]
Matrix = tuple[float, ...]
Turn = tuple[int, int, int, int]
"""A flat 2x2 matrix from upright directions to stored ones."""

MAX_PIXELS = 150_000_000
UPRIGHT: Turn = (1, 0, 0, 1)
IDENTITY: Matrix = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)

_GRAY = (1.0, 0.0, 0.0, 0.0) * 3
_COLORS = {
    "rgb": (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0),
    "bgr": (0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0),
}


class Placement(NamedTuple):
    """How stored pixels are shown: turned upright, then fitted into the middle of ``size``."""

    turn: Turn
    size: tuple[int, int]
    """Width and height."""
    aspect: float = 1.0
    """A stored pixel's width over its height."""


def check_channels(channels: str) -> None:
    """Refuse an unknown channel order."""
    if channels not in _COLORS:
        raise ValueError(f"channels must be 'rgb' or 'bgr', not {channels!r}")


def check_size(width: int, height: int) -> None:
    """Refuse a picture without pixels, or with too many."""
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a picture may have 1 to {MAX_PIXELS:,} pixels, not {width} x {height}")


def from_array(array: NDArray[Any], channels: Channels = "rgb") -> Picture:
    """A picture of gray, RGB or RGBA pixels, as they are."""
    plane, color = _plane(array, channels)
    return Picture((plane,), (IDENTITY,), color, array.shape[1], array.shape[0])


def placed(array: NDArray[Any], placement: Placement) -> Picture:
    """A picture of gray, RGB or RGBA pixels, turned and fitted."""
    plane, color = _plane(array, "rgb")
    to_plane = to_stored(placement, array.shape[1], array.shape[0])
    return Picture((plane,), (to_plane,), color, *placement.size)


def turned_size(turn: Turn, width: int, height: int) -> tuple[int, int]:
    """The upright width and height of a stored picture."""
    return (width, height) if turn[0] else (height, width)


@lru_cache(maxsize=32)
def to_stored(placement: Placement, width: int, height: int) -> Matrix:
    """The flat 2x3 matrix from upright x, y to those of a stored picture of that size."""
    turn, size, aspect = placement
    shown_width = max(round(width * aspect), 1)
    zoom = np.divide(size, turned_size(turn, shown_width, height)).min()
    linear = np.reshape(turn, (2, 2)) * [[width / shown_width], [1]] / zoom
    shift = (np.array([width, height]) - 1) / 2 - linear @ (np.array(size) - 1) / 2
    return tuple(np.c_[linear, shift].ravel().tolist())


def narrowed(array: NDArray[Any], brightest: int) -> NDArray[np.uint8]:
    """Integers as 8 bits. Cameras put 10, 12 or 14 into 16: the least that fits is taken."""
    bits = brightest.bit_length()
    even_bits = bits + bits % 2
    return (array >> max(even_bits - 8, 0)).astype(np.uint8)


def to_rgb(picture: Picture) -> NDArray[np.uint8]:
    """All of a picture's upright pixels."""
    return whole(picture.sample, picture.width, picture.height)


def whole(
    sample: Callable[[Matrix, int, int], NDArray[np.float32]], width: int, height: int
) -> NDArray[np.uint8]:
    """All the pixels that ``sample`` cuts windows from, in strips that stay in the cache."""
    rgb = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, 32):
        strip = rgb[top : top + 32]
        cv2.convertScaleAbs(sample((1, 0, 0, 0, 1, top), width, len(strip)), strip)
    return rgb


def _plane(array: NDArray[Any], channels: Channels) -> tuple[NDArray[np.uint8], Matrix]:
    """The pixels as the kernels read them, with any strides, and their color matrix."""
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise InputError(
            f"a picture is (H, W), or (H, W, C) with its 1 to 4 channels last, not {array.shape}"
        )
    height, width = array.shape[:2]
    check_size(width, height)
    if array.ndim == 3 and array.shape[2] != 3:
        array = array[..., :3] if array.shape[2] == 4 else array[..., 0]
    if array.dtype != np.uint8:
        array = _as_bytes(array)
    if array.strides[1:] == (3, -1):  # frame[..., ::-1] needs no copy
        array, channels = array[..., ::-1], "bgr" if channels == "rgb" else "rgb"
    if min(width, height) == 1:
        array = np.pad(array, [(0, 1), (0, 1), (0, 0)][: array.ndim], mode="edge")
    return array, _COLORS[channels] if array.ndim == 3 else _GRAY


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype.kind not in "fiub":
        raise InputError(f"a picture holds integers or floats, not {array.dtype}")
    low, high = array.min(), array.max()
    if array.dtype.kind in "fb":
        if not -0.5 <= low <= high <= 1.5:  # resampling overshoots a little
            raise InputError(
                f"a float picture must be in 0 to 1, but this one runs from {low:g} to {high:g}; "
                "scale it, or convert it to uint8"
            )
        rows = np.asarray(array, np.float32).reshape(len(array), -1)
        scaled = cv2.addWeighted(rows, 255, rows, 0, 0, dtype=cv2.CV_8U)  # saturates, in one pass
        return np.asarray(scaled, np.uint8).reshape(array.shape)
    if not 0 <= low <= high < 2**16:
        raise InputError(f"an integer picture must be in 0 to 65535, not {low} to {high}")
    return narrowed(array, int(high))
