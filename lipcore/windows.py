"""Windows: the turned and scaled parts of a picture that the networks look at.

Points are complex numbers here, x + iy, so a similarity is one multiplication and one addition.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.contours import BOTTOM, LEFT, RIGHT, TOP, Points

ComplexPoints = NDArray[np.complexfloating[Any, Any]]


class Window(NamedTuple):
    """A center, and an ``axis`` that points to the subject's right in the picture and is as long
    as the subject is large."""

    center: complex
    axis: complex

    def warp(self, width: int, height: int, span: float) -> tuple[float, ...]:
        """The flat 2x3 matrix from a grid of pixels, ``span`` axes wide, to the picture."""
        step = self.axis * span / width
        origin = self.center - step * complex(width - 1, height - 1) / 2
        return step.real, -step.imag, origin.real, step.imag, step.real, origin.imag

    def mismatch(self, other: "Window") -> float:
        """How far another window is from this one in place, size and angle, in axes."""
        return (abs(other.center - self.center) + abs(other.axis - self.axis) / 2) / abs(self.axis)

    def overlaps(self, other: "Window") -> bool:
        """Whether both are on the same subject."""
        small, large = sorted((abs(self.axis), abs(other.axis)))
        return abs(other.center - self.center) < 0.25 * (small + large) and large < 3 * small


def as_complex(points: Points) -> ComplexPoints:
    """(..., 2) points as complex numbers."""
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]


def as_points(numbers: ComplexPoints) -> NDArray[np.float32]:
    """Complex numbers as (..., 2) points."""
    return np.ascontiguousarray(numbers, np.complex64)[..., None].view(np.float32)


def corners_window(corners: ArrayLike) -> Window:
    """The window on two mouth corners that a user gave, in either order."""
    points = np.asarray(corners, np.float32)
    if points.shape != (2, 2) or not np.isfinite(points).all() or (points[0] == points[1]).all():
        raise ValueError(f"corners must be two different x, y points, not {corners!r}")
    left, right = as_complex(points[points[:, 0].argsort(kind="stable")]).tolist()
    return Window((left + right) / 2, right - left)


def box_window(box: ArrayLike) -> Window:
    """The window on a box around the mouth that a user gave."""
    edges = np.asarray(box, np.float32)
    if edges.shape != (4,) or not (np.isfinite(edges).all() and (edges[:2] < edges[2:]).all()):
        raise ValueError(f"box must be (x0, y0, x1, y1) with x0 < x1 and y0 < y1, not {box!r}")
    x0, y0, x1, y1 = edges.tolist()
    return Window(complex(x0 + x1, y0 + y1) / 2, x1 - x0)


def mouth_window(outer: ComplexPoints) -> Window:
    """The window on a contour. Its size is the mouth's width, or more when that is wide open."""
    left, top, right, bottom = (outer.item(index) for index in (LEFT, TOP, RIGHT, BOTTOM))
    across = right - left or 1e-6
    size = max(abs(across), 1.3 * abs(bottom - top))
    return Window((left + top + right + bottom) / 4, across * size / abs(across))


def face_window(center: complex, size: float, points: Iterable[complex]) -> Window:
    """The upright window on a face, from its eyes, nose tip and mouth corners."""
    left_eye, right_eye, _, left, right = points
    # Eye to eye shrinks to nothing in profile, and eyes to mouth leans with yaw: their sum is
    # steady.
    across = right_eye - left_eye - 0.5j * (left + right - left_eye - right_eye) or 1e-6
    return Window(center, across * size / abs(across))
