"""A pinhole camera that looks at a point of the head."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipcore.results.face import rotation_of
from lipcore.training.synthetic.heads.model import Array

_TO_PICTURE_AXES = np.array([1, -1, -1])


@dataclass(frozen=True)
class Camera:
    """Where a head is seen from.

    Attributes
    ----------
    pose : (3,)
        The head's yaw, pitch and roll, as in ``Face.pose``.
    target : (3,)
        The point of the head that the camera looks at.
    distance : float
        To the target, in centimeters.
    scale : float
        Pixels in a centimeter, at the target.
    center : (2,)
        The pixel at which the target appears.
    size : tuple of int
        The picture's width and height.
    """

    pose: Array
    target: Array
    distance: float
    scale: float
    center: Array
    size: tuple[int, int]

    @cached_property
    def axes(self) -> Array:
        """Rows: the picture's right, down and away, in the head's coordinates."""
        return (rotation_of(self.pose) * _TO_PICTURE_AXES).astype(np.float32)

    def project(self, points: Array) -> Array:
        """(N, 3) x and y in pixels, and depth."""
        seen = self.axes @ points.T
        seen -= (self.axes @ self.target)[:, None].astype(np.float32)
        seen[:2] *= np.float32(self.scale * self.distance) / np.maximum(seen[2] + self.distance, 1)
        seen[:2] += self.center[:, None].astype(np.float32)
        return np.ascontiguousarray(seen.T)


def magnified(projected: Array, factor: int, origin: Array | tuple[int, int] = (0, 0)) -> Array:
    """Projected points in a picture ``factor`` times as fine that starts at a pixel."""
    points = projected.copy()
    for axis in (0, 1):
        points[:, axis] = (projected[:, axis] + float(0.5 - origin[axis])) * factor - 0.5
    return points
