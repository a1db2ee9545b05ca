"""How each of the DBN tracker's networks is shaped, and taught from batches of patches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lipcore.models.dbn import COARSE_CLASSES, COARSE_OUTPUTS, BeliefNetwork, Values
from lipcore.training import belief
from lipcore.training.belief import Learner, Loss

Lesson = tuple[Values, Values]
"""Inputs and their targets."""

_Source = TypeVar("_Source")

_SAMPLED = 24  # sources from which the principal components are taken
_PRETRAINING = 1 / 15  # of the steps, for each RBM
_GENTLE = 0.1  # of the rate, for a network that is fitted to a user's few pictures
_CORRECTION_WEIGHT = 0.15  # telling faces from the rest matters more than placing them


@dataclass(frozen=True)
class Course:
    """One network's shape and schedule."""

    sizes: tuple[int, ...]
    """The principal components of its inputs, its hidden units, and its outputs."""
    loss: Loss
    rate: float


def _face_error(outputs: Values, targets: Values) -> Values:
    """The coarse classifier's ``Loss``. Where there is no face, the correction is NaN and free."""
    classes = belief.cross_entropy(outputs[:, :COARSE_CLASSES], targets[:, :COARSE_CLASSES])
    correction = belief.smooth_error(outputs[:, COARSE_CLASSES:], targets[:, COARSE_CLASSES:])
    return np.hstack([classes, _CORRECTION_WEIGHT * np.nan_to_num(correction)])


COARSE = Course((192, 96, 64, COARSE_OUTPUTS), _face_error, 3e-3)
RIGID = Course((192, 160, 64, 4), belief.cross_entropy, 3e-3)
JOINT = Course((256, 224, 128, 128), belief.smooth_error, 2e-3)
POINTWISE = Course((128, 96, 48, 1), belief.smooth_error, 3e-3)


class Pupil:
    """A network that follows a course, afresh or from ``start``. Earlier lessons stay in use."""

    def __init__(
        self,
        course: Course,
        rng: np.random.Generator,
        start: BeliefNetwork | None = None,
        *,
        pretrain: bool = True,
    ) -> None:
        self._course, self._rng, self._pretrain = course, rng, pretrain
        self._learner = Learner(BeliefNetwork(list(start.layers))) if start else None
        self._rate = course.rate * (_GENTLE if start else 1)
        self._lessons: list[Lesson] = []  # in 16 bits, to halve the memory

    def learn(
        self, sources: Sequence[_Source], lesson: Callable[[_Source], Lesson], steps: int
    ) -> BeliefNetwork:
        """Take a ``lesson`` from each source, train, and return the network so far."""
        rng, is_new = self._rng, self._learner is None
        if self._learner is None:
            sampled = sources[:: -(-len(sources) // _SAMPLED)]
            sample = np.concatenate([lesson(source)[0] for source in sampled])
            self._learner = Learner.new(sample, self._course.sizes, rng)
        for inputs, wanted in map(lesson, sources):
            encoded = self._learner.encoded(inputs)
            self._lessons.append((encoded.astype(np.float16), wanted.astype(np.float16)))
        data, targets = (np.concatenate(each) for each in zip(*self._lessons, strict=True))
        self._lessons = [(data, targets)]
        inner = self._learner.inner
        if is_new and self._pretrain:
            belief.pretrain(inner, data, round(steps * _PRETRAINING), rng)
        belief.fine_tune(inner, data, targets, self._course.loss, steps, self._rate, rng)
        return self._learner.network()
