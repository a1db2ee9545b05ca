"""The default tracker's motion model: a random walk whose pace switches. See csrc/switching.h.

At rest it averages over many frames, and in motion it follows the observation at once. Only the
pace and the noise level are sampled, so sampling noise stays out of the contour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.filter.particles import Particles
from lipcore.kernels import _native
from lipcore.lips import FACE_VALUES
from lipcore.observe.layout import COORDINATES

# The state: the mouth's center, both contours around that center, and the face.
SHAPE = slice(2, 2 + COORDINATES)
FACE = slice(SHAPE.stop, SHAPE.stop + FACE_VALUES)
LENGTH = FACE.stop
GAINS = slice(LENGTH, LENGTH + 3)
"""Where the filter's estimate holds the backward pass's gain for each of those three."""

# For each group: its length, its degrees of freedom, the observation's noise, and the step of each
# regime in 1/25 s. The last five are in mouth sizes.
_GROUPS = np.array(
    [
        [2, 2, 0.003, 0.0001, 0.003, 0.015, 0.15],
        [COORDINATES, 5, 0.004, 0.0001, 0.003, 0.012, 0.06],
        [FACE_VALUES, 4, 0.015, 0.0005, 0.008, 0.04, 0.3],
    ]
)
_SWITCHES_PER_SECOND = 3.0
_NOISE_RENEWALS_PER_SECOND = 2.0
_NOISE_RANGE = 6.0  # a factor on the variance, either way


class Measurement(NamedTuple):
    """An observed state, with the mouth's size and the seconds since the last one."""

    state: NDArray[np.float32]
    size: float
    elapsed: float


class SwitchingMotion:
    """A ``Motion`` over ``Measurement``s."""

    def __init__(self, steadiness: float) -> None:
        self._unit = _GROUPS.copy()
        self._unit[:, 2] *= steadiness
        self._unit[:, 2:] **= 2

    def draw(self, seen: Measurement, count: int, rng: np.random.Generator) -> Particles:
        groups = len(_GROUPS)
        ranks = rng.permuted(np.tile(np.arange(count), (2 * groups, 1)), axis=1).T
        levels = _NOISE_RANGE ** ((2 * ranks[:, :groups] + 1) / count - 1)
        start = np.tile(np.r_[seen.state, np.zeros(groups), seen.state], (count, 1))
        variances = self._unit[:, 2] * seen.size**2 * levels
        return np.hstack([start, variances, ranks[:, groups:] % 4, levels]).astype(np.float32)

    def move(
        self,
        particles: Particles,
        log_weights: NDArray[np.float64],
        seen: Measurement,
        rng: np.random.Generator,
    ) -> Particles:
        state, size, elapsed = seen
        _native.switching(
            self._unit,
            size**2,
            25 * elapsed,
            state,
            min(_SWITCHES_PER_SECOND * elapsed, 1),
            min(_NOISE_RENEWALS_PER_SECOND * elapsed, 1),
            _NOISE_RANGE,
            rng.bit_generator.random_raw(),
            particles,
            log_weights,
        )
        return particles
