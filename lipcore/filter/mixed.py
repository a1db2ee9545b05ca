"""The DBN tracker's motion model and proposal (Carneiro and Nascimento, eq. 4-5 and 13-15)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.filter.particles import Particles
from lipcore.models.dbn import Dynamics, Values


class Evidence(NamedTuple):
    """One frame's top detections."""

    states: Values
    probabilities: Values
    previous_stages: Values
    """p(K) in the frame before."""
    steps: float
    """The time since that frame, in steps."""


class _Gaussians:
    """Mixtures of Gaussians that share a covariance."""

    def __init__(self, covariance: Values) -> None:
        self._root = np.linalg.cholesky(covariance)
        self._whiten = np.linalg.inv(self._root).T
        self._log_volume = float(np.log(np.diag(self._root)).sum())

    def noise(self, count: int, rng: np.random.Generator) -> Values:
        return rng.standard_normal((count, len(self._root))) @ self._root.T

    def distances(self, states: Values, means: Values) -> Values:
        """Squared Mahalanobis distances (components, N), for means (components, N or 1, D)."""
        white = (states - means) @ self._whiten
        return np.einsum("knd,knd->kn", white, white)

    def log_density(
        self, states: Values, means: Values, weights: Values, scale: float = 1
    ) -> Values:
        """Up to a constant that depends on D alone. ``scale`` multiplies the covariance."""
        terms = np.log(weights + 1e-300)[:, None] - self.distances(states, means) / (2 * scale)
        return np.logaddexp.reduce(terms) - self._log_volume - len(self._root) / 2 * np.log(scale)


class MixedMotion:
    """A ``Motion`` over ``Evidence``.

    ``alpha`` fixes the share of particles drawn at the detections, in place of eq. 15. Without
    ``by_stage`` one map serves all stages.
    """

    def __init__(
        self, dynamics: Dynamics, alpha: float | None = None, by_stage: bool = True
    ) -> None:
        self._dynamics, self._alpha = dynamics, alpha
        self._maps = dynamics.maps[[0, 1, 2] if by_stage else [3, 3, 3]]
        self._transition = _Gaussians(dynamics.covariance)
        self._detection = _Gaussians(dynamics.detection_covariance)

    def draw(self, seen: Evidence, count: int, rng: np.random.Generator) -> Particles:
        return seen.states[_choices(seen.probabilities, count, rng)] + self._detection.noise(
            count, rng
        )

    def move(
        self,
        particles: Particles,
        log_weights: NDArray[np.float64],
        seen: Evidence,
        rng: np.random.Generator,
    ) -> Particles:
        count, detections = len(particles), seen.states[:, None]
        means = particles @ self._maps[..., :-1].transpose(0, 2, 1) + self._maps[:, None, :, -1]
        means = particles + (means - particles) * min(seen.steps, 1)
        if self._alpha is None:
            nearest = self._transition.distances(particles, detections).min(axis=0) / seen.steps
            alpha = np.exp(-self._dynamics.sharpness * nearest)
        else:
            alpha = np.full(count, self._alpha)

        states = means[_choices(seen.previous_stages, count, rng), np.arange(count)]
        detected = rng.random(count) < alpha
        drawn = int(detected.sum())
        states[detected] = self.draw(seen, drawn, rng)
        states[~detected] += self._transition.noise(count - drawn, rng) * seen.steps**0.5

        # The detections' mixture is both the likelihood (eq. 6) and the proposal's first term.
        shares = seen.probabilities / seen.probabilities.sum()
        likelihood = self._detection.log_density(states, detections, shares)
        transition = self._transition.log_density(states, means, seen.previous_stages, seen.steps)
        with np.errstate(divide="ignore"):
            proposal = np.logaddexp(np.log(alpha) + likelihood, np.log1p(-alpha) + transition)
        log_weights += likelihood + transition - proposal
        return states


def _choices(odds: Values, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    totals = np.cumsum(odds)
    return np.searchsorted(totals[:-1], rng.random(count) * totals[-1], "right")
