"""The DBN observation model around a known place (Carneiro and Nascimento, eq. 6-12)."""

import cmath
import math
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
from lipcore.windows import ComplexPoints, Window, as_complex, as_points, mouth_window

EXTENT = 2.2, 1.8
"""The width and height of what is cut out for a search, in mouth sizes."""
SEARCH = np.array([0.13, 0.12, 0.1, 0.09, 0.14])
"""How far the first batch of frames strays, in the units of ``shapes.moved``."""

Batches = tuple[tuple[int, float], ...]
"""A search. Each batch has a number of frames and a share of ``SEARCH``."""
QUICK: Batches = (24, 0.9), (10, 0.4)
THOROUGH: Batches = (56, 1.1), (20, 0.5)

_FINE_EXTENT = 1.5, 1.4
_TALL = 0.1  # a frame whose log height exceeds its log width by more is sized by its height
_CHUNK = 1024  # frames that are classified at once
_SUREST = 6  # logits beyond this say no more of the fit


class Sight:
    """The pixels around a frame of shape (1, 5), level and at the networks' scale."""

    def __init__(self, picture: Picture, around: Thetas) -> None:
        x, y, angle, log_width, log_height = around[0].tolist()
        log_size = max(log_width, log_height - _TALL)
        window = Window(complex(x, y), cmath.exp(complex(log_size, angle)))
        self.region = Region(picture, window, patches.MOUTH_SIZE, EXTENT)
        self.sharp = patches.opponent(self.region.pixels)
        self.soft = patches.softened(self.sharp)
        rows, columns = self.sharp.shape[:2]
        zoom = math.log(patches.MOUTH_SIZE) - log_size
        self.frame: Thetas = np.array(
            [[(columns - 1) / 2, (rows - 1) / 2, 0, log_width + zoom, log_height + zoom]]
        )

    def logits(self, model: DbnModel, contours: ComplexPoints) -> Values:
        """The rigid classifier (eq. 12) on the frame of each contour in the picture."""
        thetas = shapes.theta_of(_into(self.region, contours))
        return np.concatenate(
            [
                model.rigid(patches.rigid(self.soft, thetas[first : first + _CHUNK]))
                for first in range(0, len(thetas), _CHUNK)
            ]
        )

    def stages(self, model: DbnModel, contours: ComplexPoints) -> Values:
        """(N, 3): p(K | S, I) of eq. 4 for each contour in the picture."""
        return softmax(self.logits(model, contours)[:, 1:])


class Frames(NamedTuple):
    """The rigid detector's best frames in a ``Sight``, the best first."""

    thetas: Thetas
    logits: Values


class Detections(NamedTuple):
    """The top detections, the best first."""

    contours: ComplexPoints
    probabilities: Values
    """Each one's p(S | I), as the rigid classifier sees the finished contour."""
    stages: Values
    """(3,): p(K | I) over them."""
    cues: list[float]
    """The signs of how well the best one fits, for the model's calibration."""
    sight: Sight


def detect(
    model: DbnModel,
    picture: Picture,
    around: Thetas,
    count: int,
    batches: Batches = QUICK,
) -> Detections:
    """Search near one frame of shape (1, 5), and regress contours from the ``count`` best.

    This is eq. 7, with its integral over frames cut down to those. Each contour starts as the mean
    of its frame's stage.
    """
    sight = Sight(picture, around)
    return finish(model, picture, sight, search(model, sight, count, batches))


def search(model: DbnModel, sight: Sight, count: int, batches: Batches) -> Frames:
    """The frames that are likeliest by eq. 11. Each batch is drawn around the last one's best."""
    thetas = sight.frame
    for batch, reach in batches:
        thetas = shapes.moved(
            thetas[np.arange(batch) % len(thetas)], _steps(batch, count) * (SEARCH * reach)
        )
        logits = model.rigid(patches.rigid(sight.soft, thetas))
        # Here the prior can only tell aspects apart: the frames are alike in all else.
        best = np.argsort(-(lips_logit(logits) + rigid.log_aspect_prior(model, thetas)))[:count]
        thetas, logits = thetas[best], logits[best]
    return Frames(thetas, logits)


def finish(
    model: DbnModel,
    picture: Picture,
    sight: Sight,
    frames: Frames,
) -> Detections:
    """The contours in some frames (eq. 8-10), and what the rigid classifier makes of them."""
    starts = softmax(frames.logits[:, 1:]) @ model.stage_shapes
    first = shapes.placed(starts, frames.thetas)
    rough = regress(model.regressors, model.space, sight.soft, sight.sharp, first)
    first, rough = _out_of(sight.region, first), _out_of(sight.region, rough)
    contours = rough
    if model.pointwise:
        region = Region(picture, mouth_window(rough[0]), patches.FINE_SIZE, _FINE_EXTENT)
        pixels = patches.opponent(region.pixels)
        contours = _out_of(region, snap(model.pointwise, model.space, pixels, _into(region, rough)))

    logits = sight.logits(model, contours)
    classes = softmax(logits)
    order = np.argsort(classes[:, 0])
    best, stages = order[0], classes[:, 1:].sum(axis=0) + 1e-9
    _, _, _, log_width, log_height = shapes.theta_of(contours[best, None])[0].tolist()
    moves = np.abs([rough[best] - first[best], contours[best] - rough[best]]).mean(axis=1)
    cues = [
        min(float(lips_logit(logits)[best]), _SUREST),
        log_height - log_width,
        *(moves / math.exp(log_width)).tolist(),
    ]
    return Detections(contours[order], 1 - classes[order, 0], stages / stages.sum(), cues, sight)


def lips_logit(logits: Values) -> Values:
    """The logit of p(y = 1 | theta, I) in eq. 11, from the rigid classifier's four."""
    return np.logaddexp.reduce(logits[:, 1:], axis=1) - logits[:, 0]


def regress(
    regressors: Sequence[BeliefNetwork],
    space: ShapeSpace,
    soft: Values,
    sharp: Values,
    contours: ComplexPoints,
) -> ComplexPoints:
    """Move all points at once toward the lips, and project on the shape space after each move."""
    for index, regressor in enumerate(regressors):
        inputs, units = regressor_inputs(index, soft, sharp, contours)
        contours = space.projected(contours + regressor(inputs).view(np.complex64) * units)
    return contours


def regressor_inputs(
    index: int, soft: Values, sharp: Values, contours: ComplexPoints
) -> tuple[Values, ComplexPoints]:
    """As ``patches.along_normals``. Each regressor's lines are shorter, and a third's sharper."""
    return patches.along_normals(soft if index < 2 else sharp, contours, patches.REACHES[index])


def snap(
    regressor: BeliefNetwork, space: ShapeSpace, pixels: Values, contours: ComplexPoints
) -> ComplexPoints:
    """Eq. 8-10: move each point along its own normal, by its own patch alone. Then project."""
    inputs, units = patches.around_points(pixels, contours)
    moves = regressor(inputs.reshape(contours.size, -1)).reshape(contours.shape)
    return space.projected(contours + moves * units)


def _into(region: Region, contours: ComplexPoints) -> ComplexPoints:
    return as_complex(region.from_picture(as_points(contours)))


def _out_of(region: Region, contours: ComplexPoints) -> ComplexPoints:
    return as_complex(region.to_picture(as_points(contours)))


@cache
def _steps(count: int, kept: int) -> Values:
    """Fixed normal draws, after ``kept`` rows of zeros that keep the frames so far in the race."""
    steps = np.random.default_rng(count).standard_normal((count, 5))
    steps[:kept] = 0
    return steps
