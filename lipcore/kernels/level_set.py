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

    Parameters
    ----------
    phi : (H, W) array_like
        Negative inside the front. It need not be a distance.
    speed : float or (H, W) array_like
        F: positive values push the front outward.
    stopping : float or (H, W) array_like, optional
        g: scales the whole motion, so the front halts where it is 0. By default 1.
    curvature : float
        epsilon: more gives a rounder front. On its own it shrinks a circle as
        r^2 = r0^2 - 2 * curvature * t.
    duration : float, optional
        How long the front moves. By default it runs until it rests, which is when no part moves
        at 0.5% of the highest speed near it.

    Returns
    -------
    (H, W) float32 array
        The signed distance to the new front, cut off at 4 pixels.

    Examples
    --------
    A circle of radius 30 shrinks to one of 20:

    >>> circle = np.hypot(*np.mgrid[-50:50, -50:50]) - 30
    >>> phi = lipcore.kernels.evolve_level_set(circle, speed=0, curvature=1, duration=250)
    >>> round(float(np.sqrt((phi < 0).sum() / np.pi)))
    20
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
