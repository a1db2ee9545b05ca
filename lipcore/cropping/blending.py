"""What was done to a crop, and how that changes the frame behind whatever is in front."""

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.observe import cover
from lipcore.results.lips import Lips
from lipcore.windows import as_complex, mouth_window

Floats = NDArray[Any]
Box = tuple[int, int, int, int]
"""Left, top, width and height in the frame."""

_FEATHER = 0.1  # of the crop's side: the band along its edge in which an edit fades out
# A slight change, in gray levels, is added to the source, whose finer detail stays. A strong one
# replaces it, or the old mouth would show through the new.
_SLIGHT, _STRONG = 8, 20
_REACH = 0.03  # of the crop's side: how far around a strong change the source is replaced
_SOFTNESS = 0.06  # of the mouth's size: the width of the soft edge around a thing


class Edit(NamedTuple):
    """A change to a square view."""

    layers: Floats
    """(side, side, 4): what red, green and blue gain, and the share of the source that goes."""
    is_gray: bool

    @classmethod
    def between(
        cls, old: NDArray[np.uint8], new: NDArray[np.uint8], side: int, *, is_gray: bool
    ) -> "Edit | None":
        """From one RGB crop to another, at no more than ``side`` pixels. None if they are equal."""
        before: Floats = _gray(old) if is_gray else old
        if np.array_equal(before, new):
            return None
        change: Floats = cv2.subtract(new, before, dtype=cv2.CV_32F)
        if side < len(change):  # warping alone would alias
            change, before = (
                cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA)
                for each in (change, before)
            )
        reach, inside = max(round(_REACH * len(change)), 1), _fading(len(change))
        strength = cv2.blur(np.maximum.reduce(cv2.split(np.abs(change))), (3, 3))
        strength = cv2.dilate(strength, np.ones((2 * reach + 1,) * 2, np.uint8))
        weight = cv2.blur(((strength - _SLIGHT) / (_STRONG - _SLIGHT)).clip(0, 1), (reach | 1,) * 2)
        gains = change + _times(before, weight)
        return cls(_times(cv2.merge([gains, weight]), inside), is_gray)

    def applied(self, source: Floats, matrix: NDArray[Any], free: Floats) -> Floats:
        """RGB pixels with the change, which the 2x3 ``matrix`` places, as far as each is free."""
        layers = _times(cv2.warpAffine(self.layers, matrix, free.shape[::-1]), free)
        gains, weight = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), cv2.extractChannel(layers, 3)
        replaced = _gray(source) if self.is_gray else source
        return np.clip(source + gains - _times(replaced, weight), 0, 255)


def uncovered(picture: Picture, lips: Lips, box: Box) -> Floats:
    """How much of each pixel in a box has nothing in front of the face.

    ``lips`` must have their pixels: near them the part network decides, and further out the
    cover network.
    """
    left, top, width, height = box
    mouth = mouth_window(as_complex(lips.outer))
    if lips.face is not None and abs(lips.face.pose[0]) > cover.WIDEST_YAW:
        covered = np.zeros((height, width), np.float32)
    else:
        covered = cover.shares(picture, mouth, (left, top), (width, height))
    (rows, columns), front = lips.patch("front")
    if front.size:
        shift = np.array([[1, 0, columns.start - left], [0, 1, rows.start - top]], float)
        covered = np.maximum(covered, cv2.warpAffine(front, shift, (width, height)))
    edge = (round(_SOFTNESS * abs(mouth.axis)) | 1,) * 2
    return 1 - cv2.blur(cv2.dilate(covered, np.ones(edge, np.uint8)), edge)


def _gray(rgb: NDArray[Any]) -> NDArray[Any]:
    """The brightness, in three channels."""
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _times(pixels: NDArray[Any], factors: Floats) -> Floats:
    """Several times as fast as NumPy's broadcasting over a last axis this short."""
    return cv2.multiply(pixels, cv2.merge([factors] * pixels.shape[2]), dtype=cv2.CV_32F)


@lru_cache(maxsize=8)
def _fading(side: int) -> Floats:
    inward = np.minimum(np.arange(side), np.arange(side)[::-1]) / (_FEATHER * side)
    fade = np.sin(np.pi / 2 * inward.clip(0, 1), dtype=np.float32) ** 2
    return np.outer(fade, fade)
