"""The ellipses through the lip corners (Ozgur et al., Figure 4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.locate.outline import Outline, estimated
from lipcore.media.region import Region, values_at
from lipcore.models import color

USUAL_HEIGHT = 0.2
"""The half height of an ordinary mouth, in mouth widths."""

Axes = tuple[float, float]
"""An ellipse's half width and half height in mouth widths, on a mouth of the usual height."""


class Ellipses:
    """Concentric ellipses in a region, bent and stretched to follow a mouth's ``outline``.

    Without an outline, the shipped model estimates one.
    """

    def __init__(self, region: Region, outline: Outline | None = None) -> None:
        self.outline = outline or estimated(color.load().outline, region)
        self._size = region.size
        self._y, self._x = (
            (np.arange(side, dtype=np.float32) - (side - 1) / 2) / region.size
            for side in region.pixels.shape[:2]
        )

    def field(self, axes: Axes) -> NDArray[Any]:
        """Below 1 inside an ellipse."""
        below = self._y[:, None] - self._bend(self._x)
        return np.sqrt((self._x / axes[0]) ** 2 + (below / self._height(axes)) ** 2)

    def values_on(self, axes: Axes, field: NDArray[Any], count: int) -> NDArray[Any]:
        """A field's values at points all around an ellipse."""
        angles = np.arange(count) * 2 * np.pi / count
        x = axes[0] * np.cos(angles)
        y = self._height(axes) * np.sin(angles) + self._bend(x)
        return values_at(field, np.c_[x - self._x[0], y - self._y[0]] * self._size)

    def _height(self, axes: Axes) -> float:
        """Inner ellipses scale with the outline. Outer ones keep their distance from it."""
        if axes[1] < USUAL_HEIGHT:
            return axes[1] * self.outline.height / USUAL_HEIGHT
        return axes[1] - USUAL_HEIGHT + self.outline.height

    def _bend(self, x: NDArray[Any]) -> NDArray[Any]:
        return self.outline.sag * np.maximum(1 - 4 * x**2, 0)
