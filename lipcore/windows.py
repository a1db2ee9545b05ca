"""Windows: the turned and scaled parts of a picture that the networks look at.

Points are complex numbers here, x + iy, so a similarity is one multiplication and one addition.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.geometry.contours import Points
from lipcore.kernels import Window as Window
from lipcore.kernels import mouth_window as mouth_window

ComplexPoints = NDArray[np.complexfloating[Any, Any]]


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
    return Window.between(left, right)


def box_window(box: ArrayLike) -> Window:
    """The window on a box around the mouth that a user gave."""
    edges = np.asarray(box, np.float32)
    if edges.shape != (4,) or not (np.isfinite(edges).all() and (edges[:2] < edges[2:]).all()):
        raise ValueError(f"box must be (x0, y0, x1, y1) with x0 < x1 and y0 < y1, not {box!r}")
    x0, y0, x1, y1 = edges.tolist()
    return Window(complex(x0 + x1, y0 + y1) / 2, x1 - x0)
