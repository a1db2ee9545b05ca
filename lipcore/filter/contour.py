"""The DBN tracker's filter on contours: it predicts one, and corrects it by the detections."""

import math

import numpy as np

from lipcore.filter.mixed import Evidence, MixedMotion, Step
from lipcore.filter.particles import ParticleFilter
from lipcore.models.dbn import DbnModel, Values
from lipcore.observe.dbn import Detections
from lipcore.windows import ComplexPoints, mouth_window

STEP = 1 / 25
"""The seconds in a step of ``Dynamics``."""

_MOMENTUM = 0.8  # the share of its last velocity that a head is taken to keep
_LONGEST_DRIFT = 0.1  # seconds
_ASTRAY = 0.3  # mouth sizes between the filter and a sure detection, at which it starts again
_SURE = 0.5  # that detection's probability
_RESCALED = 0.3  # the change of log size at which the units of the state are renewed


class LastDetection:
    """No filter, for comparison: a frame's contour is its best detection."""

    def __init__(self, seen: Detections) -> None:
        self.contour: ComplexPoints = seen.contours[:1]
        """(1, 64): the latest estimate."""
        self._velocity = 0j

    def predicted(self, elapsed: float) -> ComplexPoints:
        """(1, 64): the contour to expect after ``elapsed`` seconds."""
        return self.contour + self._drift(elapsed)

    def update(self, seen: Detections | None, elapsed: float) -> None:
        """Go on to a frame with these detections, or in which the lips cannot be seen."""
        before = self.contour
        self.contour = self._estimate(seen, elapsed)
        self._velocity = complex((self.contour - before).mean()) / elapsed

    def _estimate(self, seen: Detections | None, elapsed: float) -> ComplexPoints:
        return seen.contours[:1] if seen else self.predicted(elapsed)

    def _drift(self, elapsed: float) -> complex:
        return self._velocity * _MOMENTUM * min(elapsed, _LONGEST_DRIFT)


class ContourFilter(LastDetection):
    """A frame's contour is the particles' mean (Carneiro and Nascimento, eq. 1)."""

    def __init__(
        self,
        seen: Detections,
        model: DbnModel,
        motion: MixedMotion,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(seen)
        self._model, self._motion, self._count, self._rng = model, motion, count, rng
        self.contour = self._start(seen)

    def predicted(self, elapsed: float) -> ComplexPoints:
        particles, weights = self._filter.cloud()
        return self._contours(self._motion.predicted(particles, weights, self._step(elapsed))[None])

    def _estimate(self, seen: Detections | None, elapsed: float) -> ComplexPoints:
        if seen is None:
            nothing = Evidence(np.empty((0, len(self._units))), np.empty(0), 1, self._step(elapsed))
            return self._contours(self._filter.update(nothing)[None])
        contour = self._corrected(seen, elapsed)
        ours, best = mouth_window(contour[0]), mouth_window(seen.contours[0])
        is_astray = seen.probabilities[0] > _SURE and best.mismatch(ours) > _ASTRAY
        if is_astray or abs(math.log(abs(ours.axis) / self._units[0])) > _RESCALED:
            return self._start(seen)
        return contour

    def _start(self, seen: Detections) -> ComplexPoints:
        self._filter = ParticleFilter(self._motion, self._count, self._rng)
        self._stages = np.tile(seen.stages, (self._count, 1))
        self._units = np.ones(len(self._model.dynamics.covariance))
        self._units[:2] = abs(mouth_window(seen.contours[0]).axis)  # motion is in mouth sizes
        return self._corrected(seen, 0)

    def _corrected(self, seen: Detections, elapsed: float) -> ComplexPoints:
        model = self._model
        log_scale, power = model.dynamics.doubt
        scatter = math.exp(log_scale) * (1.001 - model.calibration.overlap(seen.cues)) ** power
        states = model.space.states(seen.contours) / self._units
        evidence = Evidence(states, seen.probabilities + 1e-9, scatter, self._step(elapsed))
        expected = self._filter.update(evidence)
        # Resampling leaves copies side by side, and the classifier need see each only once.
        particles = self._filter.cloud()[0]
        is_first = np.r_[True, particles[1:, 0] != particles[:-1, 0]]
        stages = seen.sight.stages(model, self._contours(particles[is_first]))
        self._stages = stages[is_first.cumsum() - 1]
        return self._contours(expected[None])

    def _step(self, elapsed: float) -> Step:
        drift, shift = np.zeros(len(self._units)), self._drift(elapsed) / self._units[0]
        drift[:2] = shift.real, shift.imag
        return Step(self._stages, elapsed / STEP, drift)

    def _contours(self, states: Values) -> ComplexPoints:
        return self._model.space.contours(states * self._units)
