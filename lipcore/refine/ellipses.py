"""The ellipses through the lip corners (Ozgur et al., Figure 4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.media.region import Region, values_at
from lipcore.models import spaces

Axes = tuple[float, float]
"""An ellipse's half width and half height, in mouth widths."""


class Ellipses:
    """Concentric ellipses in a region, bent to follow a mouth that smiles or frowns.

    ``sag`` is how far the mouth's middle lies below its corners, in mouth widths.
    """

    def __init__(self, region: Region) -> None:
        self._size = region.size
        self._y, self._x = (
            (np.arange(side, dtype=np.float32) - (side - 1) / 2) / region.size
            for side in region.pixels.shape[:2]
        )
        self.sag = 0.04
        self.sag = self._find_sag(region)

    def field(self, axes: Axes) -> NDArray[Any]:
        """Below 1 inside an ellipse."""
        return np.sqrt(
            (self._x / axes[0]) ** 2 + ((self._y[:, None] - self._bend(self._x)) / axes[1]) ** 2
        )

    def values_on(self, axes: Axes, field: NDArray[Any], count: int) -> NDArray[Any]:
        """A field's values at points all around an ellipse."""
        angles = np.arange(count) * 2 * np.pi / count
        x = axes[0] * np.cos(angles)
        y = axes[1] * np.sin(angles) + self._bend(x)
        return values_at(field, np.c_[x - self._x[0], y - self._y[0]] * self._size)

    def _bend(self, x: NDArray[Any]) -> NDArray[Any]:
        return self.sag * np.maximum(1 - 4 * x**2, 0)

    def _find_sag(self, region: Region) -> float:
        """Lips, teeth and shadow all differ from the skin around: take the middle of the rows
        that do."""
        features, y = spaces.opponent(region.pixels[::3, ::3]), self._y[::3]
        skin = features[self.field((0.55, 0.38))[::3, ::3] > 1]
        center = np.median(skin, axis=0)
        spread = 1.5 * np.median(np.abs(skin - center), axis=0) + 0.02
        middle = features[:, np.abs(self._x[::3]) < 0.24]
        rows = np.linalg.norm((middle - center) / spread, axis=-1).clip(0, 6).mean(axis=1)
        weights = ((rows - np.median(rows)).clip(0) + 1e-6) * np.exp(
            -(((y - 0.05) / 0.18) ** 2) / 2
        )
        return float(np.average(y, weights=weights))
