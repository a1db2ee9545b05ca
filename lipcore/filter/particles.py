"""The particle filter that every tracker shares."""

from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels

Particles = NDArray[np.floating[Any]]
_Seen = TypeVar("_Seen", contravariant=True)


class Motion(Protocol[_Seen]):
    """All that the filter knows about a model. A particle is a row."""

    def draw(self, seen: _Seen, count: int, rng: np.random.Generator) -> Particles:
        """Equally likely particles for the first observation."""

    def move(
        self,
        particles: Particles,
        log_weights: NDArray[np.float64],
        seen: _Seen,
        rng: np.random.Generator,
    ) -> Particles:
        """Propose each particle's successor, and add log(likelihood * transition / proposal) to
        its weight. Both arrays may be changed in place."""


class ParticleFilter(Generic[_Seen]):
    """Sampling importance resampling. It resamples when half of the particles are wasted."""

    def __init__(self, motion: Motion[_Seen], count: int, rng: np.random.Generator) -> None:
        self._motion, self._rng = motion, rng
        self._log_weights = np.zeros(count)
        self._particles: Particles | None = None

    def cloud(self) -> tuple[Particles, NDArray[np.float64]]:
        """The particles after the last update, and their weights, which sum to 1."""
        assert self._particles is not None
        weights = np.exp(self._log_weights - self._log_weights.max())
        return self._particles, weights / weights.sum()

    def update(self, seen: _Seen) -> NDArray[np.float32]:
        """Take in an observation, and return the expected particle (Carneiro and Nascimento,
        eq. 1)."""
        count = len(self._log_weights)
        if self._particles is None:
            particles = self._motion.draw(seen, count, self._rng)
        else:
            particles = self._motion.move(self._particles, self._log_weights, seen, self._rng)
        expected, effective = kernels.expectation(
            self._log_weights, particles.astype(np.float32, copy=False)
        )
        if effective < count / 2:
            particles = particles.take(kernels.resample(self._log_weights, seed=self._rng), axis=0)
            self._log_weights.fill(0)
        self._particles = particles
        return expected
