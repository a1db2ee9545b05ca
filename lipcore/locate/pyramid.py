"""The scales at which the detector looks at a picture, and parts of them."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipcore.kernels import Picture

# A level is a picture's side once it is shrunk, as the square root of its area.
CLOSE_UP_LEVEL = 36
"""For a mouth that fills its picture."""

_COARSEST_LEVEL = 64  # a face that fills the picture is then the largest that the network knows
_FINEST_LEVEL = 640  # it bounds the cost of a large picture
_FINEST_SCALE = 0.52  # faces under 24 pixels have no lips to speak of
_WIDEST_STEP = 4.2  # between levels: the network knows sizes over a range of 5.5
_MARGIN = 12  # the pixels of a level that the network sees around a box
_TILE = 112  # a part's side, in its level's pixels
_LONGEST_SIDE = 4096  # of a level, in a picture that is a mere strip

Box = tuple[float, float, float, float]


class Size(NamedTuple):
    """All that the pyramid needs of a picture. Unlike one, it can be a cache's key."""

    width: int
    height: int


class Part(NamedTuple):
    """One level, either whole or only for centers within ``box``: x0, y0, x1, y1 in the picture."""

    level: float
    box: Box | None = None

    def step(self, picture: Picture | Size) -> float:
        """The picture's pixels in one of the level's."""
        return side_of(picture) / self.level

    def extent(self, picture: Picture | Size) -> tuple[complex, float, float]:
        """The middle of what the network must see, and its width and height in the level."""
        step, (x0, y0, x1, y1) = self.step(picture), self.box or _whole(picture)
        x0, x1 = max(x0 - _MARGIN * step, 0), min(x1 + _MARGIN * step, picture.width)
        y0, y1 = max(y0 - _MARGIN * step, 0), min(y1 + _MARGIN * step, picture.height)
        width, height = (min(max(side / step, 1), _LONGEST_SIDE) for side in (x1 - x0, y1 - y0))
        return complex(x0 + x1 - 1, y0 + y1 - 1) / 2, width, height

    def cost(self, picture: Picture | Size) -> float:
        """The pixels that the network sees. The time to search a part goes with them."""
        _, width, height = self.extent(picture)
        return width * height

    def widened(self, slack: float) -> Box:
        """The box with ``slack`` on each side. That of a whole level has no end."""
        x0, y0, x1, y1 = self.box or (-math.inf, -math.inf, math.inf, math.inf)
        return x0 - slack, y0 - slack, x1 + slack, y1 + slack


def side_of(picture: Picture | Size) -> float:
    """The square root of a picture's area."""
    return math.sqrt(picture.width * picture.height)


def levels(picture: Picture | Size) -> list[float]:
    """The levels worth searching in a picture, coarsest first. There are one to three."""
    finest = min(_FINEST_SCALE * side_of(picture), _FINEST_LEVEL)
    if finest <= _COARSEST_LEVEL:
        return [_COARSEST_LEVEL]
    ratio = finest / _COARSEST_LEVEL
    steps = math.ceil(math.log(ratio, _WIDEST_STEP))
    return [_COARSEST_LEVEL * ratio ** (index / steps) for index in range(steps + 1)]


def parts(picture: Picture | Size) -> tuple[Part, ...]:
    """All of a search, coarsest first, in tiles."""
    return _parts(Size(picture.width, picture.height))


@lru_cache(maxsize=16)
def _parts(picture: Size) -> tuple[Part, ...]:
    found = []
    for level in levels(picture):
        _, width, height = Part(level).extent(picture)
        xs = np.linspace(0, picture.width, max(round(width / _TILE), 1) + 1).tolist()
        ys = np.linspace(0, picture.height, max(round(height / _TILE), 1) + 1).tolist()
        found += [
            Part(level, (x0, y0, x1, y1)) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs)
        ]
    found.insert(1, Part(CLOSE_UP_LEVEL))
    return tuple(found)


def _whole(picture: Picture | Size) -> Box:
    return 0, 0, picture.width, picture.height
