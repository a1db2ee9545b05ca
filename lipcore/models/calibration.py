"""Confidence as the overlap to expect, from the signs of a good result that a method has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Calibration(NamedTuple):
    """A logistic regression of the overlap (IoU) with the true mouth on some cues."""

    weights: NDArray[Any]
    """One for each cue, and then the bias."""

    def overlap(self, cues: Sequence[float]) -> float:
        """The overlap to expect, from 0 to 1."""
        return float(logistic(self.weights[:-1] @ cues + self.weights[-1]))


def logistic(values: NDArray[Any]) -> NDArray[Any]:
    """1 / (1 + exp(-x)), without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)
