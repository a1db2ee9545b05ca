"""A tongue that can go anywhere: a rounded, grooved section swept along a curve."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours

_ALONG, _AROUND = 40, 32
VERTICES = _ALONG * _AROUND

# The sections crowd toward the tip, where the outline turns.
_FROM_TIP = np.linspace(1, 0, _ALONG) ** 2
_ANGLES = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
_CURVE_POINTS = 33


@dataclass(frozen=True)
class Tongue:
    """A tongue's shape, in centimeters and degrees.

    Attributes
    ----------
    out : float
        How far the tip is past the lips. At 0 or less the tongue is inside.
    bend : float
        How far the part outside turns down; up if negative.
    lift : float
        Inside, from 0 (behind the lower teeth) to 1 (at the upper teeth).
    sideways : float
        The tip's shift toward the picture's right.
    width, thickness : float
    taper : float
        The length over which it narrows to the tip.
    groove : float
        The depth of the furrow along it, as a share of its thickness.
    """

    out: float = -0.3
    bend: float = 0.0
    lift: float = 0.0
    sideways: float = 0.0
    width: float = 3.8
    thickness: float = 1.1
    taper: float = 2.0
    groove: float = 0.1


@cache
def triangles() -> NDArray[np.int32]:
    """The (M, 3) triangles over the vertices of ``shape``."""
    grid = np.arange(VERTICES, dtype=np.int32).reshape(_ALONG, _AROUND)
    beside = np.roll(grid, -1, axis=1)
    halves = [(grid[:-1], beside[:-1], beside[1:]), (grid[:-1], beside[1:], grid[1:])]
    return np.concatenate([np.stack(half, axis=-1).reshape(-1, 3) for half in halves])


def coordinates() -> NDArray[np.float32]:
    """(VERTICES, 3): across the tongue (-1 to 1), from its tip (0 to 1), and up (-1 to 1)."""
    grids = np.broadcast_arrays(np.cos(_ANGLES), _FROM_TIP[:, None], np.sin(_ANGLES))
    return np.stack(grids, axis=-1).reshape(-1, 3).astype(np.float32)


def shape(
    tongue: Tongue, upper_teeth: NDArray[Any], lower_teeth: NDArray[Any], lower_lip: NDArray[Any]
) -> NDArray[np.float32]:
    """The (VERTICES, 3) points, given the incisors' edges and the top of the lower lip."""
    path = contours.spline(_path(tongue, upper_teeth, lower_teeth, lower_lip), _CURVE_POINTS)
    length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    knots = np.linspace(1, 0, _CURVE_POINTS)
    center, forward = (
        np.stack([np.interp(-_FROM_TIP, -knots, axis) for axis in line.T], axis=1)
        for line in (path, np.gradient(path, axis=0))
    )
    from_tip = (_FROM_TIP * length)[:, None]
    center[:, 0] += tongue.sideways * np.maximum(1 - from_tip[:, 0] / 4, 0) ** 2
    up = np.cross(forward, (1, 0, 0))
    up /= np.linalg.norm(up, axis=1, keepdims=True)

    def rounded(reach: float) -> NDArray[Any]:
        return np.sqrt(1 - np.maximum(1 - from_tip / reach, 0) ** 2)

    across, above = np.cos(_ANGLES), np.sin(_ANGLES)
    furrow = tongue.groove * np.exp(-((across / 0.3) ** 2)) * np.minimum(from_tip / 1.5, 1)
    height = (above - 2 * furrow * np.maximum(above, 0)) * tongue.thickness / 2 * rounded(0.9)
    points = center[:, None] + height[..., None] * up[:, None]
    points[..., 0] += across * tongue.width / 2 * rounded(tongue.taper)
    return points.reshape(-1, 3).astype(np.float32)


def _path(
    tongue: Tongue, upper_teeth: NDArray[Any], lower_teeth: NDArray[Any], lower_lip: NDArray[Any]
) -> list[NDArray[Any]]:
    """Points of the tongue's middle line, from the throat to the tip."""
    gap = max(upper_teeth[1] - lower_teeth[1], 0)
    root = np.add(lower_teeth, (0, 0.2 * gap - 1.2, -6.2))
    if tongue.out <= 0:
        back = np.add(lower_teeth, (0, (0.36 + 0.2 * tongue.lift) * gap - 0.1, -3.4))
        low = np.add(lower_teeth, (0, -0.15, tongue.out - 0.15))
        high = np.add(upper_teeth, (0, -0.1, tongue.out - 0.15))
        return [root, back, low + tongue.lift * (high - low)]
    half = tongue.thickness / 2
    over_lip = np.add(lower_lip, (0, 0.75 * half + tongue.lift * 0.3 * gap, 0))
    height = max(lower_teeth[1] + half, over_lip[1])
    path = [root, np.array([lower_teeth[0], height + 0.2 * gap, lower_teeth[2] - 3])]
    path += [np.array([lower_teeth[0], height + 0.04 * gap, over_lip[2] - 1]), over_lip]
    steps = int(np.ceil(tongue.out / 0.5))
    for step in range(steps):
        # It must clear the lip before it can hang.
        angle = np.radians(tongue.bend) * min((step + 0.7) * tongue.out / steps / 1.7, 1)
        path.append(path[-1] + np.array([0, -np.sin(angle), np.cos(angle)]) * tongue.out / steps)
    return path
