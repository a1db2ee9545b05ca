"""The default tracker's motion model: a random walk whose pace switches. See csrc/switching.h.

At rest it averages over many frames, and in motion it follows the observation at once. Only the
pace is sampled, so sampling noise stays out of the contour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.filter.particles import Particles
from lipcore.models.lip_layout import COORDINATES
from lipcore.results.face import FACE_VALUES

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
        [2, 2, 0.0026, 0.0001, 0.003, 0.015, 0.15],
        [COORDINATES, 5, 0.0035, 0.0001, 0.003, 0.012, 0.06],
        [FACE_VALUES, 4, 0.015, 0.0005, 0.008, 0.04, 0.3],
    ]
)
_SWITCHES_PER_SECOND = 1.0


class Measurement(NamedTuple):
    """An observed state, with the mouth's size (more, if the lips are doubtful) and the seconds
    since the last one."""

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
        start = np.r_[seen.state, np.zeros(groups), seen.state, self._unit[:, 2] * seen.size**2]
        regimes = rng.permuted(np.tile(np.arange(count) % 4, (groups, 1)), axis=1).T
        return np.hstack([np.tile(start, (count, 1)), regimes]).astype(np.float32, order="C")

    def move(
        self,
        particles: Particles,
        log_weights: NDArray[np.float64],
        seen: Measurement,
        rng: np.random.Generator,
    ) -> Particles:
        state, size, elapsed = seen
        kernels.switching(
            self._unit,
            size**2,
            25 * elapsed,
            state,
            min(_SWITCHES_PER_SECOND * elapsed, 1),
            rng.bit_generator.random_raw(),
            particles,
            log_weights,
        )
        return particles
