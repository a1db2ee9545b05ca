"""The recipe for the regressors that fit the color method's ellipses to a mouth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from lipcore import progress
from lipcore.geometry.contours import LEFT, MIRRORED, RIGHT, Points
from lipcore.kernels import Picture
from lipcore.locate import outline
from lipcore.locate.outline import Outline, Regressors
from lipcore.media import pictures
from lipcore.media.region import Region
from lipcore.models.color import OUTLINE_SHAPE
from lipcore.windows import Window, as_complex, as_points

_CROP = 60, (2.6, 2.0)  # a mouth's width in pixels, and the crop's size in mouth widths
_CORNER_ERRORS = 0.03, 0.06, 0.12  # in mouth widths; the templates' errors have a long tail
_PENALTY = 100


class Mouth(NamedTuple):
    """A crop around a labelled mouth, and its outer contour there."""

    rgb: NDArray[np.uint8]
    outer: Points

    @classmethod
    def cut(cls, picture: Picture, corners: Window, outer: Points) -> "Mouth":
        """From the whole picture."""
        region = Region(picture, corners, *_CROP)
        return cls(region.pixels.round().astype(np.uint8), region.from_picture(outer))

    def mirrored(self) -> "Mouth":
        """The same mouth in a mirror."""
        last = self.rgb.shape[1] - 1
        return Mouth(self.rgb[:, ::-1], self.outer[MIRRORED] * (-1, 1) + (last, 0))


def train(
    mouths: Sequence[Mouth], views: int, start: Regressors | None, rng: np.random.Generator
) -> Regressors:
    """Each regressor learns what those before it leave. With few mouths it stays near ``start``."""
    both = [*mouths, *(mouth.mirrored() for mouth in mouths)]
    chosen = [both[index % len(both)] for index in rng.permutation(max(views, len(both)))]
    windows = [_strayed(mouth.outer, rng) for mouth in chosen]
    fitted = np.zeros(OUTLINE_SHAPE, np.float32)
    if start is not None:
        fitted[:] = start
    for step in progress.each(range(len(fitted)), "outlines"):
        inputs = np.array(
            [
                outline.described(Region(pictures.from_array(mouth.rgb), at, outline.SIZE).pixels)
                for mouth, at in zip(chosen, windows, strict=True)
            ]
        )
        targets = np.array([_target(m.outer, at) for m, at in zip(chosen, windows, strict=True)])
        ridge = Ridge(_PENALTY).fit(inputs[:, :-1], targets - inputs @ fitted[step])
        fitted[step] += np.c_[ridge.coef_, ridge.intercept_].T
        errors = inputs @ fitted[step]
        windows = [outline.moved(at, error) for at, error in zip(windows, errors, strict=True)]
    return fitted


def _strayed(outer: Points, rng: np.random.Generator) -> Window:
    corners = as_complex(outer[[LEFT, RIGHT]])
    own, shared = rng.standard_normal((2, 4)).view(complex) * rng.choice(_CORNER_ERRORS)
    errors = own.real + 0.5j * own.imag + 0.7 * shared[0]
    left, right = (corners + errors * (corners[1] - corners[0])).tolist()
    return Window.between(left, right)


def _target(outer: Points, at: Window) -> NDArray[Any]:
    local = as_points((as_complex(outer) - at.center) / at.axis)
    sag, height, _ = Outline.of(local)
    return np.r_[local[LEFT] + (0.5, 0), local[RIGHT] - (0.5, 0), sag, np.log(height)]
