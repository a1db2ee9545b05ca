"""The DBN tracker's model (Carneiro and Nascimento): belief networks, a shape space and motion."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels, models
from lipcore.files import Arrays, StrPath
from lipcore.models import patches
from lipcore.models.calibration import Calibration
from lipcore.models.shapes import POSE, ShapeSpace

Values = NDArray[Any]
CUES = 4
"""How many cues ``observe.dbn`` gives to the calibration."""
COARSE_CLASSES, COARSE_OUTPUTS = 2, 6
REGRESSORS = "wide", "middle", "narrow"
"""The joint regressors' names in a model file."""


class BeliefNetwork(NamedTuple):
    """Logistic layers under a linear one, each as weights (inputs, outputs) and a bias."""

    layers: list[tuple[Values, Values]]

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int, outputs: int) -> "BeliefNetwork":
        """From a model file's arrays, checked."""
        layers = [
            (arrays[f"weights{i}"].astype(np.float32, "C"), arrays[f"bias{i}"].astype(np.float32))
            for i in range(len(arrays) // 2)
        ]
        if any(bias.shape != weights.shape[1:] for weights, bias in layers) or cls(layers)(
            np.zeros((1, inputs), np.float32)
        ).shape != (1, outputs):
            raise ValueError("a belief network gives the wrong outputs")
        return cls(layers)

    def arrays(self) -> Arrays:
        """What a model file holds."""
        weights = {
            f"weights{i}": layer[0].astype(np.float16) for i, layer in enumerate(self.layers)
        }
        return weights | {f"bias{i}": layer[1] for i, layer in enumerate(self.layers)}

    def __call__(self, inputs: Values) -> Values:
        """The outputs for float32 (N, inputs)."""
        *hidden, last = self.layers
        for weights, bias in hidden:
            inputs = kernels.dense(inputs, weights, bias, logistic=True)
        return kernels.dense(inputs, *last, logistic=False)


def softmax(logits: Values) -> Values:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


class Dynamics(NamedTuple):
    """What is learned about motion. A step is 1/25 s, and a state has D values."""

    maps: Values
    """(4, D, D + 1): M(K) with an offset, for each stage and then for all stages together."""
    covariance: Values
    """Sigma_S."""
    detection_covariance: Values
    """How detections of the same lips scatter."""
    sharpness: Values
    """K_alpha of eq. 15."""
    doubt: Values
    """(2,): a and b, where the scatter of a detection of confidence c is e^a (1 - c)^b times
    ``detection_covariance``."""

    @classmethod
    def from_arrays(cls, arrays: Arrays, length: int) -> "Dynamics":
        """From a model file's arrays, checked."""
        shapes = (4, length, length + 1), (length, length), (length, length), (), (2,)
        dynamics = cls(
            *(
                arrays[name].astype(float).reshape(shape)
                for name, shape in zip(cls._fields, shapes, strict=True)
            )
        )
        np.linalg.cholesky([dynamics.covariance, dynamics.detection_covariance])
        return dynamics


class DbnModel(NamedTuple):
    """Nothing changes it once it is built, so threads share it."""

    coarse: BeliefNetwork
    """The logits of no lips and lips, from a face-sized patch. Then two complex numbers that
    correct the mouth's window: its shift in axes, and the logarithm of its axis's change."""
    rigid: BeliefNetwork
    """The logits of no lips and of the three stages, p(y | theta, I) of eq. 12."""
    regressors: list[BeliefNetwork]
    """Each moves all the points at once."""
    pointwise: BeliefNetwork | None
    """Moves one point along its normal (eq. 10). Format 1 has none."""
    prior: Values
    """(2, 5): the mean and the deviation of ``rigid.prior_features``, p(theta) of eq. 11."""
    stage_shapes: Values
    """(3, 64): each stage's mean contours in its rigid frame, as complex numbers."""
    space: ShapeSpace
    dynamics: Dynamics
    calibration: Calibration


def load(path: StrPath | None = None) -> DbnModel:
    """The model in a file, or the shipped one."""
    return models.load("dbn", path, build)


def migrated(arrays: Arrays) -> Arrays:
    """A file's arrays in today's format.

    Format 1 gets the shipped calibration. Its detections scatter alike at any confidence, and its
    coarse classifier corrects no window.
    """
    if "calibration" in arrays:
        return arrays
    no_correction = 0, COARSE_OUTPUTS - COARSE_CLASSES
    return arrays | {
        "coarse/weights2": np.pad(arrays["coarse/weights2"], ((0, 0), no_correction)),
        "coarse/bias2": np.pad(arrays["coarse/bias2"], no_correction),
        "calibration": models.read("dbn")["calibration"],
        "dynamics/doubt": np.zeros(2),
    }


def build(arrays: Arrays) -> DbnModel:
    """The model in a file's arrays."""
    arrays = migrated(arrays)

    def network(name: str, inputs: int, outputs: int) -> BeliefNetwork:
        return BeliefNetwork.from_arrays(models.part(arrays, name), inputs, outputs)

    space = ShapeSpace.from_arrays(models.part(arrays, "space"))
    return DbnModel(
        network("coarse", patches.COARSE_INPUTS, COARSE_OUTPUTS),
        network("rigid", patches.RIGID_INPUTS, 4),
        [network(name, patches.NORMAL_INPUTS, 128) for name in REGRESSORS],
        network("pointwise", patches.POINT_INPUTS, 1) if models.part(arrays, "pointwise") else None,
        arrays["prior"].reshape(2, 5),
        arrays["stage_shapes"].astype(np.float32).reshape(3, 128).view(np.complex64),
        space,
        Dynamics.from_arrays(models.part(arrays, "dynamics"), POSE + len(space.basis)),
        Calibration(arrays["calibration"].reshape(CUES + 1)),
    )
