"""Two small networks that turn lips and sound into vectors, which agree when they go together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.speech.features import Steps

SOFTNESS = 1.0
"""A vector is divided by the root of this plus its squared length, so a weak one stays short."""


@dataclass(frozen=True, eq=False)
class Tower:
    """Convolutions over time, with a ReLU after each but the last."""

    layers: tuple[tuple[NDArray[np.float32], NDArray[np.float32]], ...]
    """Each layer's (taps, inputs, outputs) weights and its biases."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Tower":
        """From ``weights0``, ``biases0``, ``weights1`` and so on."""
        return cls(
            tuple(
                (arrays[f"weights{n}"].astype(np.float32), arrays[f"biases{n}"].astype(np.float32))
                for n in range(len(arrays) // 2)
            )
        )

    def __call__(self, values: Steps) -> Steps:
        """A vector for each step, no longer than 1."""
        steps = len(values)
        for depth, (weights, biases) in enumerate(self.layers):
            half = len(weights) // 2
            padded = np.zeros((steps + 2 * half, values.shape[1]), np.float32)
            padded[half : half + steps] = np.maximum(values, 0) if depth else values
            values = np.tile(biases, (steps, 1))
            for tap, matrix in enumerate(weights):
                values += padded[tap : tap + steps] @ matrix
        return values / np.sqrt((values**2).sum(axis=1, keepdims=True) + np.float32(SOFTNESS))


class Towers(NamedTuple):
    """One for ``features.movement`` and one for ``features.voice``."""

    lips: Tower
    sound: Tower

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Towers":
        """From the arrays under ``lips/`` and ``sound/``."""
        return cls(*(Tower.from_arrays(models.part(arrays, name)) for name in cls._fields))


class Calibration(NamedTuple):
    """What the towers' agreement is worth, on people whom they were not trained on."""

    gain: float
    """Scales a score so that chance gives it a deviation of 1."""
    strength: float
    """A usual speaker's scaled score, over the root of the number of steps."""


def load(path: StrPath | None = None) -> tuple[Towers, Calibration]:
    """The model in a file, or the shipped one."""
    return models.load("speech", path, _build)


def _build(arrays: Arrays) -> tuple[Towers, Calibration]:
    return Towers.from_arrays(arrays), Calibration(*arrays["calibration"].tolist())
