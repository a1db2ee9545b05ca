"""The DBN observation model around a known place (Carneiro and Nascimento, eq. 7-12)."""

import cmath
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lipcore.kernels import Picture
from lipcore.locate import rigid
from lipcore.media.region import Region
from lipcore.models import patches, shapes
from lipcore.models.dbn import BeliefNetwork, DbnModel, Values, softmax
from lipcore.models.shapes import ShapeSpace, Thetas
from lipcore.windows import ComplexPoints, Window, as_complex, as_points

SEARCH = np.array([0.13, 0.12, 0.1, 0.09, 0.14])
"""How far the first batch of frames strays, in the units of ``shapes.moved``."""

# Each batch's size and its share of SEARCH: for a quick search, and for a thorough one.
_BATCHES = ((24, 0.9), (10, 0.4)), ((56, 1.0), (20, 0.4))
_EXTENT = 2.2, 1.8


class Detections(NamedTuple):
    """The top detections, the best first."""

    contours: ComplexPoints
    probabilities: Values
    """Each one's p(S | I), as the rigid classifier sees the finished contour."""
    stages: Values
    """(3,): p(K | S, I) over them."""


def detect(
    model: DbnModel, picture: Picture, around: Thetas, count: int, thorough: bool = False
) -> Detections:
    """Search near one frame of shape (1, 5), and regress contours from the ``count`` best."""
    x, y, angle, log_width, log_height = around[0].tolist()
    size = max(log_width, log_height - 0.1)
    region = Region(
        picture, Window(complex(x, y), cmath.exp(complex(size, angle))), patches.MOUTH_SIZE, _EXTENT
    )
    sharp = patches.opponent(region.pixels)
    soft = patches.softened(sharp)
    offset = np.log(patches.MOUTH_SIZE) - size
    thetas = np.array(
        [
            [
                (sharp.shape[1] - 1) / 2,
                (sharp.shape[0] - 1) / 2,
                0,
                log_width + offset,
                log_height + offset,
            ]
        ]
    )

    for batch, reach in _BATCHES[thorough]:
        thetas = shapes.moved(
            thetas[np.arange(batch) % len(thetas)], _steps(batch, count) * (SEARCH * reach)
        )
        logits = model.rigid(patches.rigid(soft, thetas))
        # Here the prior can only tell aspects apart: the frames are alike in all else.
        aspect = (thetas[:, 4] - thetas[:, 3] - model.prior[0, 4]) / model.prior[1, 4]
        scores = (
            np.logaddexp.reduce(logits[:, 1:], axis=1) - logits[:, 0] + rigid.log_student(aspect)
        )
        best = np.argsort(-scores)[:count]
        thetas, stages = thetas[best], softmax(logits[best, 1:])

    contours = regress(
        model.regressors,
        model.space,
        soft,
        sharp,
        shapes.placed(stages @ model.stage_shapes, thetas),
    )
    classes = softmax(model.rigid(patches.rigid(soft, shapes.theta_of(contours))))
    order = np.argsort(classes[:, 0])
    stages = classes[:, 1:].sum(axis=0) + 1e-9
    in_picture = as_complex(region.to_picture(as_points(contours[order])))
    return Detections(in_picture, 1 - classes[order, 0], stages / stages.sum())


def regress(
    regressors: Sequence[BeliefNetwork],
    space: ShapeSpace,
    soft: Values,
    sharp: Values,
    contours: ComplexPoints,
) -> ComplexPoints:
    """Move contours onto the lips (eq. 10), projecting on the shape space after each regressor."""
    for stage, regressor in enumerate(regressors):
        inputs, units = regressor_inputs(stage, soft, sharp, contours)
        contours = space.projected(contours + regressor(inputs).view(np.complex64) * units)
    return contours


def regressor_inputs(
    stage: int, soft: Values, sharp: Values, contours: ComplexPoints
) -> tuple[Values, ComplexPoints]:
    """As ``patches.along_normals``. Later regressors look at shorter lines, in sharper pixels."""
    return patches.along_normals(sharp if stage == 2 else soft, contours, patches.REACHES[stage])


@cache
def _steps(count: int, kept: int) -> Values:
    """Fixed normal draws, after ``kept`` rows of zeros that keep the frames so far in the race."""
    steps = np.random.default_rng(count).standard_normal((count, 5))
    steps[:kept] = 0
    return steps
