"""The patches that the belief networks look at."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry.contours import LEFT, POINTS, RIGHT
from lipcore.models import shapes
from lipcore.models.shapes import Thetas
from lipcore.windows import ComplexPoints, as_complex, as_points

Values = NDArray[Any]

MOUTH_SIZE = 40
"""Patches are cut from pixels in which the mouth is about this wide."""

COARSE_SIDE = 14
COARSE_SPAN = 2.8
"""The coarse patch's side in mouth widths. It takes in the eyes: lips alone are too easily
mistaken."""
COARSE_DROP = 0.6
"""How far the mouth lies below the coarse patch's center, in mouth widths."""
COARSE_INPUTS = COARSE_SIDE**2 * 3

RIGID_SHAPE = 14, 20
RIGID_INPUTS = RIGID_SHAPE[0] * RIGID_SHAPE[1] * 3
_RIGID_GRID = (
    np.linspace(-0.7, 0.7, RIGID_SHAPE[1]) + 1j * np.linspace(-0.62, 0.62, RIGID_SHAPE[0])[:, None]
).ravel()
_RIGID_TERMS = np.array([_RIGID_GRID**0, _RIGID_GRID.real, _RIGID_GRID.imag], np.complex64)

# The points whose lines a joint regressor sees, and the lines' reach for each such regressor.
_LINES = np.r_[0:POINTS:2, POINTS + np.array([2, 5, 8, 11, 14, 18, 21, 24, 27, 30]), LEFT, RIGHT]
_STEPS = np.linspace(-1, 1, 12, dtype=np.float32)
REACHES = 0.3, 0.2, 0.14
NORMAL_INPUTS = len(_LINES) * len(_STEPS) * 3

FINE_SIZE = 60
"""The mouth's width in the pixels that the points' own regressor sees."""
FINE_SCALE = FINE_SIZE / MOUTH_SIZE
POINT_REACH = 0.12
# One point's patch, in units of its reach: three lines side by side, along its normal.
_POINT_GRID = (np.linspace(-1, 1, 13) + 0.4j * np.arange(-1, 2)[:, None]).astype("c8").ravel()
_IDENTITIES = 3 * np.eye(2 * POINTS, dtype=np.float32)  # as strong as a few pixels
POINT_INPUTS = len(_POINT_GRID) * 3 + 2 * POINTS

# Brightness and two color differences. The differences are weak, and get a gain.
_OPPONENT = np.array([[0.3, 0.55, 0.15], [1.5, -1.5, 0], [0, 1, -1]], np.float32)
_GAIN = 2  # so that the 4 that standardizing adds to a deviation counts as 2


def opponent(rgb: Values) -> Values:
    """Float RGB as the channels that patches hold."""
    return cv2.transform(rgb, _OPPONENT)


def softened(pixels: Values) -> Values:
    """The pixels for patches whose samples are about two pixels apart."""
    return cv2.GaussianBlur(pixels, (3, 3), 0)


def standardized(patches: Values) -> Values:
    """(..., side, side, 3) coarse patches as (N, inputs), with mean 0 in each channel and unit
    deviation."""
    copies = np.multiply(patches, _GAIN, dtype=np.float32, order="C")
    kernels.standardize(copies.reshape(-1, COARSE_SIDE**2, 3))
    return copies.reshape(-1, COARSE_INPUTS)


def _at(pixels: Values, points: ComplexPoints) -> Values:
    """A standardized patch for each of the N in (N, ...) points."""
    return kernels.patches(pixels, as_points(points.reshape(len(points), -1)), _GAIN)


def rigid(pixels: Values, thetas: Thetas) -> Values:
    """The rigid classifier's input for each frame."""
    center, across, down = shapes.frames(thetas)
    points = np.concatenate([center, across, down], axis=1, dtype=np.complex64) @ _RIGID_TERMS
    return _at(pixels, points)


def normals(contours: ComplexPoints, reach: float) -> ComplexPoints:
    """(N, 64): the outward normal at each point, ``reach`` mouth widths long.

    The inner contour borrows the outer's normals, because its own have no side when it is shut.
    """
    outward = as_complex(kernels.normals(as_points(contours[:, :POINTS])))
    outward *= reach * np.abs(contours[:, RIGHT, None] - contours[:, LEFT, None])
    return np.concatenate([outward, outward], axis=1)


def along_normals(
    pixels: Values, contours: ComplexPoints, reach: float
) -> tuple[Values, ComplexPoints]:
    """A joint regressor's input for each contour, and the ``normals``: its outputs' unit."""
    units = normals(contours, reach)
    directions = units[:, _LINES]
    directions[:, -2:] *= 1j  # a second line through each corner, along the edge
    points = contours[:, _LINES, None] + directions[..., None] * _STEPS
    return _at(pixels, points), units


def around_points(pixels: Values, contours: ComplexPoints) -> tuple[Values, ComplexPoints]:
    """(N, 64, POINT_INPUTS): each point's patch along its normal (the paper's Figure 4), and which
    point it is. Also the ``normals``. The patches of a contour are standardized together."""
    units = normals(contours, POINT_REACH)
    points = contours[..., None] + units[..., None] * _POINT_GRID
    values = _at(pixels, points)
    inputs = np.empty((*contours.shape, POINT_INPUTS), np.float32)
    inputs[..., : -2 * POINTS] = values.reshape(*contours.shape, -1)
    inputs[..., -2 * POINTS :] = _IDENTITIES
    return inputs, units
