"""Curve evolution with a narrow-band level set."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.kernels import _native


def evolve_level_set(
    phi: ArrayLike,
    speed: ArrayLike,
    stopping: ArrayLike | None = None,
    curvature: float = 0.0,
    duration: float | None = None,
) -> NDArray[np.float32]:
    """Move the zero level of ``phi`` outward at ``stopping * (speed - curvature * kappa)``.

    This is eq. 4-5 of Ozgur et al., in pixels per unit time, with an upwind scheme and a time
    step chosen for stability.

    ``phi`` is (H, W) and negative inside; it need not be a distance. ``speed`` (F) and
    ``stopping`` (g) are numbers or (H, W) arrays. More ``curvature`` (epsilon) gives a rounder
    front: on its own it shrinks a circle as r^2 = r0^2 - 2 * curvature * t. With ``duration=None``
    the front runs until it rests: until no part moves at 0.5% of the highest speed near it.

    Returns the signed distance to the new front, cut off at 4 pixels.
    """
    start = np.asarray(phi)
    if start.ndim != 2:
        raise ValueError(f"phi must be (H, W), not {start.shape}")

    def field(values: ArrayLike) -> NDArray[np.float32]:
        array = np.asarray(values, np.float32, order="C")
        if array.ndim == 0:
            return np.full((1, start.shape[1]), array)
        if array.shape != start.shape:
            raise ValueError(f"a field of shape {array.shape} does not fit phi's {start.shape}")
        return array

    with np.errstate(over="ignore"):
        fields = field(start), field(speed), field(1 if stopping is None else stopping)
    return _native.level_set(*fields, curvature, math.inf if duration is None else duration)
