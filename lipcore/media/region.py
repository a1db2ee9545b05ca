"""The region of interest: the mouth, level and at a fixed size."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry.contours import Points
from lipcore.kernels import Picture
from lipcore.windows import Window, as_complex, as_points


class Region:
    """Float RGB ``pixels`` around a mouth, in which the window's axis is ``size`` pixels long."""

    def __init__(
        self,
        picture: Picture,
        mouth: Window,
        size: int = 100,
        extent: tuple[float, float] = (1.6, 1.1),
    ) -> None:
        width, height = round(extent[0] * size), round(extent[1] * size)
        self.warp = warp = mouth.warp(width, height, width / size)
        self.pixels, self.size = picture.sample(warp, width, height), size
        self._origin, self._step = complex(warp[2], warp[5]), complex(warp[0], warp[3])

    def to_picture(self, points: Points) -> NDArray[np.float32]:
        """(..., 2) points of the region, in the picture."""
        return as_points(as_complex(points) * self._step + self._origin)

    def from_picture(self, points: Points) -> NDArray[np.float32]:
        """(..., 2) points of the picture, in the region."""
        return as_points((as_complex(points) - self._origin) / self._step)


def values_at(field: NDArray[Any], points: Points) -> NDArray[Any]:
    """A float32 field's interpolated values at (..., 2) points."""
    grid = points.astype(np.float32).reshape(len(points), -1, 2)
    values = cv2.remap(
        field, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return values.reshape(points.shape[:-1] + field.shape[2:])
