"""One labelled mouth in a picture: by its contours and pixels, or by a few points."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from lipcore.evaluation.scores import Truth
from lipcore.geometry.contours import LEFT, RIGHT, Points
from lipcore.media import photos
from lipcore.windows import Window, as_complex

Edge = Literal["upper_outer", "upper_inner", "lower_inner", "lower_outer"]
EDGES: tuple[Edge, ...] = ("upper_outer", "upper_inner", "lower_inner", "lower_outer")
"""The lips' four edges, in the order of ``contours.BY_ARC``."""

LEAST_PIXELS = 8


class Example(NamedTuple):
    """One labelled mouth. Contours are (32, 2); some labels have no inner one."""

    path: Path
    outer: Points
    inner: Points | None
    truth: Truth
    covered: bool = False
    """Whether a tongue or a thing hides some of the lips, so that the contours are only rough."""

    @classmethod
    def from_contours(cls, path: Path, outer: Points, inner: Points | None = None) -> "Example":
        """From contours in the upright picture."""
        shape = photos.upright_shape(path)
        check_near(outer, shape)
        truth = Truth.from_contours(outer, inner, shape)
        if truth.mouth.sum() < LEAST_PIXELS:
            raise ValueError("the lips enclose next to nothing of the picture")
        return cls(path, outer, inner, truth)

    @property
    def corners(self) -> Window:
        """The window whose axis runs from the left corner to the right."""
        return Window.between(*as_complex(self.outer[[LEFT, RIGHT]]).tolist())

    @property
    def center(self) -> Points:
        """The middle of the mouth."""
        return self.truth.center


class Marked(NamedTuple):
    """A mouth of which the corners and a few more points are labelled."""

    path: Path
    ends: Points
    """(2, 2): the corner on the picture's left, and the other."""
    points: Mapping[Edge, Points]
    """(N, 2) on each edge that has any, from left to right."""
    aperture: float
    """In pixels; NaN unless the middles of both inner edges are labelled."""

    @property
    def corners(self) -> Window:
        """The window whose axis runs from the left corner to the right."""
        return Window.between(*as_complex(self.ends).tolist())

    @property
    def center(self) -> Points:
        """The middle of the mouth."""
        return self.ends.mean(axis=0)


Label = Example | Marked


def check_near(points: Points, shape: tuple[int, int]) -> None:
    """Refuse points that are more than half of an (H, W) picture outside it."""
    size = np.array(shape[::-1])
    if not (np.abs(points - size / 2) < size).all():
        raise ValueError("the lips lie outside the picture")
