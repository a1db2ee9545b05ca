"""The DBN tracker's motion model and proposal (Carneiro and Nascimento, eq. 2-5 and 13-15)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.filter.particles import Particles
from lipcore.models.dbn import Dynamics, Values

_TINY = 1e-300  # in place of a probability of 0, whose log is needed


class Step(NamedTuple):
    """What takes the particles from one frame to the next."""

    stages: Values
    """(N, 3): p(K | S, I) of each particle, in the frame before."""
    length: float
    """The time since that frame, in the steps of ``Dynamics``."""
    drift: Values
    """(D,): how far the head's last movement would carry a state."""


class Evidence(NamedTuple):
    """One frame's top detections. There are none where the lips cannot be seen."""

    states: Values
    probabilities: Values
    scatter: float
    """Scales the covariance of the detections."""
    step: Step


class Gaussians:
    """Mixtures of Gaussians that share a covariance."""

    def __init__(self, covariance: Values) -> None:
        self._root = np.linalg.cholesky(covariance)
        self._whiten = np.linalg.inv(self._root).T
        self._log_volume = float(np.log(np.diag(self._root)).sum())

    def noise(self, count: int, rng: np.random.Generator) -> Values:
        """Draws in opposite pairs, so that they add less noise to a mean."""
        half = rng.standard_normal(((count + 1) // 2, len(self._root))) @ self._root.T
        return np.concatenate([half, -half])[:count]

    def distances(self, states: Values, means: Values) -> Values:
        """Squared Mahalanobis distances (components, N), for means (components, N or 1, D)."""
        white = (states - means) @ self._whiten
        return np.einsum("knd,knd->kn", white, white)

    def log_density(self, states: Values, means: Values, weights: Values, scale: float) -> Values:
        """Up to a constant that depends on D alone. ``weights`` is (components, N or 1), and
        ``scale`` multiplies the covariance."""
        terms = np.log(weights + _TINY) - self.distances(states, means) / (2 * scale)
        return np.logaddexp.reduce(terms) - self._log_volume - len(self._root) / 2 * np.log(scale)


class MixedMotion:
    """A ``Motion`` over ``Evidence``.

    ``alpha`` fixes the share of particles drawn at the detections, in place of eq. 15. Without
    ``by_stage`` one map serves all stages.
    """

    def __init__(
        self, dynamics: Dynamics, alpha: float | None = None, *, by_stage: bool = True
    ) -> None:
        self._sharpness, self._alpha = dynamics.sharpness, alpha
        self._maps = dynamics.maps[[0, 1, 2] if by_stage else [3, 3, 3]]
        self._transition = Gaussians(dynamics.covariance)
        self._detection = Gaussians(dynamics.detection_covariance)

    def means(self, particles: Particles, step: Step) -> Values:
        """(3, N, D): M(K) S of eq. 5, for each stage and particle."""
        mapped = particles @ self._maps[..., :-1].transpose(0, 2, 1) + self._maps[:, None, :, -1]
        return particles + step.drift + (mapped - particles) * min(step.length, 1)

    def predicted(self, particles: Particles, weights: Values, step: Step) -> Values:
        """The mean of the prediction in eq. 3: eq. 4 summed over the weighted particles."""
        return np.einsum("n,nk,knd->d", weights, step.stages, self.means(particles, step))

    def alphas(self, particles: Particles, seen: Evidence) -> Values:
        """Eq. 15: each particle's chance to be drawn at a detection."""
        if self._alpha is not None:
            return np.full(len(particles), self._alpha)
        distances = self._transition.distances(particles + seen.step.drift, seen.states[:, None])
        return np.exp(-self._sharpness * distances.min(axis=0) / seen.step.length)

    def draw(self, seen: Evidence, count: int, rng: np.random.Generator) -> Particles:
        """From q_obs of eq. 14."""
        totals = np.cumsum(seen.probabilities)
        evenly = (rng.permutation(count) + rng.random()) / max(count, 1)
        chosen = np.searchsorted(totals[:-1], evenly * totals[-1], "right")
        return seen.states[chosen] + self._detection.noise(count, rng) * seen.scatter**0.5

    def move(
        self,
        particles: Particles,
        log_weights: NDArray[np.float64],
        seen: Evidence,
        rng: np.random.Generator,
    ) -> Particles:
        """Draw from the proposal of eq. 13, and weigh by eq. 2."""
        count, step = len(particles), seen.step
        means = self.means(particles, step)
        stages = np.count_nonzero(rng.random((count, 1)) > step.stages.cumsum(axis=1)[:, :-1], 1)
        states = means[stages, np.arange(count)]  # eq. 4
        if not len(seen.states):
            return states + self._transition.noise(count, rng) * step.length**0.5  # eq. 5

        alphas = self.alphas(particles, seen)
        detected = rng.random(count) < alphas
        drawn = int(np.count_nonzero(detected))
        states[detected] = self.draw(seen, drawn, rng)
        states[~detected] += self._transition.noise(count - drawn, rng) * step.length**0.5

        # The detections' mixture is both the likelihood (eq. 6) and the proposal's first term.
        shares = (seen.probabilities / seen.probabilities.sum())[:, None]
        likelihood = self._detection.log_density(states, seen.states[:, None], shares, seen.scatter)
        transition = self._transition.log_density(states, means, step.stages.T, step.length)
        with np.errstate(divide="ignore"):
            proposal = np.logaddexp(np.log(alphas) + likelihood, np.log1p(-alphas) + transition)
        log_weights += likelihood + transition - proposal
        return states
