"""Lip contours: 32 points, from the left corner along the upper edge and back along the lower."""

from functools import cache
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore import kernels

Points = NDArray[np.floating[Any]]

POINTS = 32
LEFT, TOP, RIGHT, BOTTOM = 0, 8, 16, 24
ARC = RIGHT + 1
UPPER = np.arange(ARC)
"""Indices of the upper arc, from the left corner to the right."""
LOWER = -UPPER % POINTS
"""Indices of the lower arc, from the left corner to the right."""
MIRRORED = (RIGHT - np.arange(POINTS)) % POINTS
"""The order that makes a contour of a mirrored picture start on the left again."""
BY_ARC = np.stack([UPPER, POINTS + UPPER, POINTS + LOWER, LOWER], axis=1)
"""(17, 4) indices into both contours, outer first: their arcs, from top to bottom."""

_SUBDIVISIONS = 4


def from_arcs(upper: ArrayLike, lower: ArrayLike) -> NDArray[np.float32]:
    """A contour through two arcs of any number of points, each from the left corner to the right.

    A cubic spline runs along each arc, and the contour's points are evenly spaced on it.
    """
    return from_lines(spline(upper), spline(lower))


def from_lines(upper: Points, lower: Points) -> NDArray[np.float32]:
    """A contour on two polylines, each from the left corner to the right."""
    contour = np.empty((POINTS, 2), np.float32)
    contour[LOWER], contour[UPPER] = evenly_spaced(lower, ARC), evenly_spaced(upper, ARC)
    return contour


def spline(arc: ArrayLike, count: int = 129) -> Points:
    """Points on the natural cubic spline through an arc, parameterized by chord length."""
    points = np.asarray(arc, np.float64)
    knots = _lengths(points)
    distinct = np.diff(knots, prepend=-1) > 1e-6 * knots[-1]
    if distinct.sum() < 2:
        return np.repeat(points[:1], count, axis=0)
    return _spline_matrix(knots[distinct], np.linspace(0, knots[-1], count)) @ points[distinct]


def evenly_spaced(line: Points, count: int) -> Points:
    """Points at equal distances along a polyline, with both its ends."""
    lengths = _lengths(line)
    steps = np.linspace(0, lengths[-1], count)
    return np.stack([np.interp(steps, lengths, axis) for axis in line.T], axis=1)


def smooth_arcs(contour: Points) -> tuple[Points, Points]:
    """The upper and lower arcs as fine polylines on their splines, both from left to right."""
    return _subdivision() @ contour[UPPER], _subdivision() @ contour[LOWER]


def outline(contour: Points) -> Points:
    """The contour as a fine closed polygon."""
    return _outlining() @ contour


def normals(contours: Points) -> Points:
    """Unit vectors that point out of (..., 32, 2) contours."""
    return kernels.normals(contours)


def area(polygons: Points) -> NDArray[np.float64]:
    """Signed areas of (..., N, 2) polygons, positive when clockwise on the screen."""
    x, y = np.moveaxis(polygons.astype(np.float64) - polygons[..., :1, :], -1, 0)
    return (x * np.roll(y, -1, axis=-1) - y * np.roll(x, -1, axis=-1)).sum(axis=-1) / 2


def enclosed_area(contours: Points) -> NDArray[np.float64]:
    """The areas inside the splines of (..., 32, 2) contours."""
    x, y = np.moveaxis(contours - contours[..., :1, :], -1, 0)
    return np.einsum("...i,...i", x, np.einsum("ij,...j", _area_form(), y))


def coverage(polygon: Points, shape: tuple[int, int]) -> NDArray[np.float32]:
    """The share of each pixel of an (H, W) picture that a clockwise polygon covers."""
    result = np.zeros(shape, np.float32)
    origin, region, (height, width) = bounds(polygon, shape)
    result[region] = kernels.fill(polygon, width, height, origin.tolist())
    return result


def transformed(points: ArrayLike, matrix: ArrayLike) -> NDArray[np.float32]:
    """(..., 2) points after a 2x3 matrix, which may be flat."""
    rows = np.reshape(matrix, (2, 3))
    return (points @ rows[:, :2].T + rows[:, 2]).astype(np.float32)


def bounds(
    points: NDArray[Any], shape: tuple[int, int], margin: int = 0
) -> tuple[Points, tuple[slice, slice], tuple[int, int]]:
    """The part of an (H, W) picture around some points: its x, y origin, its index, its shape."""
    (left, top, right, bottom), (height, width) = kernels.extent(points), shape
    x0, x1 = _within(floor(left) - margin, width), _within(ceil(right) + 1 + margin, width)
    y0, y1 = _within(floor(top) - margin, height), _within(ceil(bottom) + 1 + margin, height)
    return np.array([x0, y0], float), (slice(y0, y1), slice(x0, x1)), (y1 - y0, x1 - x0)


def _within(index: int, size: int) -> int:
    return 0 if index < 0 else size if index > size else index


def _lengths(line: Points) -> Points:
    return np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]


@cache
def _subdivision() -> Points:
    return _spline_matrix(np.arange(float(ARC)), np.linspace(0, RIGHT, RIGHT * _SUBDIVISIONS + 1))


@cache
def _outlining() -> Points:
    upper, lower = smooth_arcs(np.eye(POINTS))
    return np.concatenate([upper, lower[-2:0:-1]])


@cache
def _area_form() -> Points:
    """The matrix A for which the area of an ``outline`` is x A y."""
    fine = _outlining()
    half = fine.T @ np.roll(fine, -1, axis=0)
    return (half - half.T) / 2


def _spline_matrix(knots: Points, at: Points) -> Points:
    """The linear map from values at the knots to the natural cubic spline's values ``at``.

    That spline is a line plus a sum of |t - knot|^3 terms. Solving for it here keeps
    scipy.interpolate, whose import takes longer than all of lipcore's, off the inference path.
    """

    def basis(t: Points) -> Points:
        return np.c_[np.abs((t[:, None] - knots) / knots[-1]) ** 3, np.ones(len(t)), t / knots[-1]]

    fit = basis(knots)
    system = np.r_[fit, np.c_[fit[:, -2:].T, np.zeros((2, 2))]]
    return basis(at) @ np.linalg.inv(system)[:, : len(knots)]
