"""Color spaces (Ozgur et al., section 3.2), from float RGB in 0-255 to (..., D) features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

# Added to each channel of a ratio, so that black has a color: gray.
_DARK = 1


def rgb(pixels: Pixels) -> Pixels:
    """R, G and B, from 0 to 1."""
    return pixels / 255


def red_ratio(pixels: Pixels) -> Pixels:
    """R / (R + G)."""
    return (pixels[..., :1] + _DARK) / (pixels[..., :1] + pixels[..., 1:2] + 2 * _DARK)


def hue(pixels: Pixels) -> Pixels:
    """The angle from red, in turns. It wraps at cyan, where there are neither lips nor skin."""
    red, green, blue = pixels[..., :1], pixels[..., 1:2], pixels[..., 2:]
    return np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue) / (2 * np.pi)


def chromaticity(pixels: Pixels) -> Pixels:
    """r and g: R and G over R + G + B."""
    total = pixels[..., :1] + pixels[..., 1:2] + pixels[..., 2:] + 3 * _DARK
    return (pixels[..., :2] + _DARK) / total


def opponent(pixels: Pixels) -> Pixels:
    """Log brightness, redness and yellowness. Light shifts these without scaling them."""
    red, green, blue = np.moveaxis(np.log(pixels + 8), -1, 0)
    return np.stack([(red + green + blue) / 3, red - 2 * green + blue, red - blue], axis=-1)


SPACES: dict[str, Callable[[Pixels], Pixels]] = {
    "rgb": rgb,
    "r/(r+g)": red_ratio,
    "hue": hue,
    "rg": chromaticity,
    "opponent": opponent,
}
"""The spaces that have generic models. The last is the fused method's."""


def has_color(pixels: Pixels) -> bool:
    """Whether colors differ by more than a gray or tinted picture's rounding and noise."""
    values = pixels[::4, ::4].reshape(-1, 3).astype(float)
    return bool(np.linalg.eigvalsh(np.cov(values.T))[1] > 0.6**2)
