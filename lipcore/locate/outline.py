"""The ellipse that fits a mouth, by linear regression on the gradients around it.

Ozgur et al. choose their ellipses so that they suit almost all subjects, and do not say how. No one
size suits both thin shut lips and a laugh, so each mouth's is estimated here.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.kernels import Picture
from lipcore.media.region import Region
from lipcore.models import spaces
from lipcore.windows import Window

SIZE = 40
"""The mouth's width in the pixels that the regressors see."""
_PIXELS = 64, 44
_CELLS = 8, 11
_ANGLES = np.arange(8) * np.pi / 4
# From the x and y slopes of brightness and of redness, to 8 directions of one and 4 of the other.
_DIRECTIONS = np.zeros((4, 12), np.float32)
_DIRECTIONS[::2, :8] = np.cos(_ANGLES), np.sin(_ANGLES)
_DIRECTIONS[1::2, 8:] = np.cos(_ANGLES[::2]), np.sin(_ANGLES[::2])
_FAINT = 0.002  # slopes of about this size are noise, and are not amplified

_FARTHEST = 0.3  # mouth widths by which one regressor may move a corner
_HEIGHTS = 0.06, 0.45

_SAG_ERROR, _HEIGHT_ERROR = 0.04, 0.2  # the regressors' deviations in the sag and the log height
_DEVIATIONS = np.mgrid[-4:4.1:0.5, -5:5.1:0.5].reshape(2, -1)  # that color may choose among
_STRIDE = 3
_PATCHES = 25  # how many independent observations of color a region is worth

Regressors = NDArray[np.float32]
"""(steps, inputs, 6). All but the last move the corners, and the last gives the outline.

The outputs are the x and y by which each corner is off, the sag, and the log of the height.
"""


class Outline(NamedTuple):
    """An ellipse through the corners, bent into a smile or a frown. Units are mouth widths."""

    sag: float
    """How far its middle lies below the corners."""
    height: float
    """Its half height."""
    doubt: float = 0
    """How far the regressors would still move the corners."""

    @classmethod
    def of(cls, outer: Points) -> "Outline":
        """With the area and the centroid of a contour whose corners are at x = -0.5 and 0.5."""
        fine = contours.outline(outer)
        area = max(abs(float(contours.area(fine))), 1e-3)
        x, y = fine.T
        moment = -float(((y**2 + np.roll(y, -1) ** 2) / 4) @ (np.roll(x, -1) - x))
        # Over an ellipse, the mean of the bend 1 - 4 x^2 is 3/4.
        return cls(moment / area / 0.75, area / (np.pi / 2))


def settled(regressors: Regressors, picture: Picture, mouth: Window) -> Window:
    """A window between two rough corners, moved onto the corners."""
    for weights in regressors[:-1]:
        mouth = moved(mouth, described(Region(picture, mouth, SIZE).pixels) @ weights)
    return mouth


def moved(mouth: Window, outputs: NDArray[np.float32]) -> Window:
    """A window between two corners, after one regressor."""
    left, right = outputs[:4].clip(-_FARTHEST, _FARTHEST).view(np.complex64).tolist()
    return Window(mouth.center + mouth.axis * (left + right) / 2, mouth.axis * (1 + right - left))


def estimated(regressors: Regressors, region: Region) -> Outline:
    """The outline of the mouth whose corners a region is cut on."""
    *errors, sag, log_height = (described(region.pixels) @ regressors[-1]).tolist()
    height = math.exp(np.clip(log_height, *np.log(_HEIGHTS)))
    return _on_color(Outline(sag, height, math.hypot(*errors)), region)


def _on_color(guess: Outline, region: Region) -> Outline:
    """The outline near a guess that best parts what differs from the skin in color from the rest.

    On most faces that moves it little. Where lips stand out cleanly, it overrules the guess.
    """
    rows, columns = region.pixels.shape[:2]
    colors = spaces.opponent(region.pixels[::_STRIDE, ::_STRIDE])[..., 1:]
    skin = np.median(np.r_[colors[0], colors[-1], colors[:, 0], colors[:, -1]], axis=0)
    unlike = np.linalg.norm(colors - skin, axis=-1)
    y, x = ((np.arange(0, n, _STRIDE) - (n - 1) / 2) / region.size for n in (rows, columns))
    bend = np.maximum(1 - 4 * x**2, 0)
    sags = guess.sag + _SAG_ERROR * _DEVIATIONS[0]
    heights = np.clip(guess.height * np.exp(_HEIGHT_ERROR * _DEVIATIONS[1]), *_HEIGHTS)
    # Sums between an outline's edges, from each column's running sums.
    edges = sags[:, None] * bend + np.array([[[-1]], [[1]]]) * heights[:, None] * np.sqrt(bend)
    tops, bottoms = np.searchsorted(y, edges)
    sums = np.pad((unlike - unlike.mean()).cumsum(axis=0), ((1, 0), (0, 0)))
    each = np.arange(len(x))
    inside = (sums[bottoms, each] - sums[tops, each]).sum(axis=1).clip(0)
    counts = (bottoms - tops).sum(axis=1) + 1
    explained = inside**2 / (counts * (unlike.size - counts) * (unlike.var() + 1e-9))
    costs = _PATCHES * np.log(np.maximum(1 - explained, 1e-3)) + (_DEVIATIONS**2).sum(axis=0)
    odds = np.exp((costs.min() - costs) / 2)
    sag, height = np.average([sags, heights], axis=1, weights=odds).tolist()
    return guess._replace(sag=sag, height=height)


def described(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """A regressor's input: how strongly brightness and redness rise each way in each cell."""
    small = cv2.resize(pixels, _PIXELS, interpolation=cv2.INTER_AREA)
    channels = np.ascontiguousarray(spaces.opponent(small)[..., :2], np.float32)
    slopes = np.dstack([cv2.Sobel(channels, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)])
    rises = np.maximum(slopes @ _DIRECTIONS, 0)
    rises = cv2.resize(rises, (2 * _CELLS[0], _PIXELS[1] // 2), interpolation=cv2.INTER_AREA)
    cells = cv2.pyrDown(rises)
    for part in (cells[..., :8], cells[..., 8:]):
        part /= part.mean() + _FAINT
    return np.append(np.sqrt(cells), np.float32(1))
