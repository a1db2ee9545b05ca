"""The recipe for the DBN tracker's shape space, rigid classifier, regressors and confidence."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.decomposition import PCA

from lipcore import models
from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import POINTS
from lipcore.media import pictures
from lipcore.models import patches, shapes
from lipcore.models.dbn import REGRESSORS, BeliefNetwork, DbnModel, Values, softmax
from lipcore.models.shapes import ShapeSpace, Thetas
from lipcore.observe import dbn
from lipcore.settings import DbnSettings
from lipcore.training import calibration
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import schooling
from lipcore.training.dbn.schooling import Course, Lesson, Pupil
from lipcore.training.dbn.sheets import Sheet, both_ways, sheets, stages_of
from lipcore.windows import ComplexPoints, as_complex, as_points

SHAPE_COMPONENTS = 18

_MOUTHS = {
    "helen": 0.17,
    "studio": 0.07,
    "muct": 0.08,
    "fairface": 0.4,
    "other": 0.2,
    "clips": 0.08,
}
# The last regressor decides where an edge lies, so it learns mostly from people's labels.
_SHARP_MOUTHS = {"helen": 0.3, "studio": 0.3, "muct": 0.1, "other": 0.25, "clips": 0.05}
_BY_PEOPLE = {"helen": 0.5, "studio": 0.2, "muct": 0.3}
_NOT_MOUTHS = {"nothing": 0.8, "eyes": 0.2}
_TOLERANCE = np.array([0.09, 0.07, 0.13, 0.11, 0.16])  # a frame this far off has a 61% label
_SPREADS = 0.1, 0.3, 0.6, 1.2, 3  # of the rigid classifier's frames, in tolerances
_FAR_SPREADS = 2, 3.5  # of those among which it picks its own mistakes
_FRAMES, _TRIES = 3, 8  # how many of each are on a view
_SEEN = 0.3, 0.7  # the visible shares between which lips go from absent to present
_STARTS = 3  # on each view, for a joint regressor
_WRONG_STAGE = 0.2  # the share of starts from any stage's mean
_POINTS_KEPT = 0.35  # neighboring points teach much the same


def shape_arrays(bank: Bank) -> Arrays:
    """The PCA shape space and each stage's mean shape."""
    lips = bank.table["lips"][np.isfinite(bank.table["lips"][:, 0, 0, 0]) & ~bank.table["held_out"]]
    points, stages = as_complex(lips).reshape(len(lips), -1), stages_of(lips)
    flat = shapes.normalized(points, shapes.theta_of(points))
    pca = PCA(SHAPE_COMPONENTS, svd_solver="full").fit(flat)
    in_frames = shapes.in_frames(points)
    # Each mean gets one vote from the mean of all, for a stage that few labels are in.
    means = [np.r_[in_frames[stages == stage], [in_frames.mean(axis=0)]] for stage in range(3)]
    return {
        "space/mean": pca.mean_,
        "space/basis": pca.components_,
        "stage_shapes": as_points(np.array([each.mean(axis=0) for each in means])),
    }


def train_observers(
    bank: Bank,
    arrays: Arrays,
    views: int,
    steps: int,
    rng: np.random.Generator,
    things: Bank | None = None,
    *,
    pretrain: bool = True,
) -> Arrays:
    """The joint regressors and the rigid classifier. Those already in ``arrays`` are fine-tuned."""
    space = ShapeSpace.from_arrays(models.part(arrays, "space"))
    means = as_complex(arrays["stage_shapes"])

    @both_ways
    def for_joint(sheet: Sheet) -> Lesson:
        rows = np.flatnonzero(sheet.visible > _SEEN[0]).repeat(_STARTS)
        sharp, starts = sheet.pixels(), _starts(sheet, rows, means, rng)
        soft = patches.softened(sharp)
        rough = dbn.regress(list(regressors.values()), space, soft, sharp, starts)
        inputs, units = dbn.regressor_inputs(len(regressors), soft, sharp, rough)
        return inputs, as_points((sheet.contours[rows] - rough) / units).reshape(len(rows), -1)

    def for_rigid(sheet: Sheet, so_far: BeliefNetwork | None) -> Lesson:
        """Random frames; or with a classifier, those that it likes and where they lead."""
        sharp, rows = sheet.pixels(), np.arange(len(sheet.stages))
        soft = patches.softened(sharp)
        if so_far is None:
            return _labelled(soft, sheet, _strayed(sheet, rows.repeat(_FRAMES), _SPREADS, rng))
        tried = _strayed(sheet, rows.repeat(_TRIES), _FAR_SPREADS, rng)
        classes = softmax(so_far(patches.rigid(soft, tried)))
        best = classes[:, 0].reshape(len(rows), -1).argmin(axis=1) + _TRIES * rows
        starts = shapes.placed(means[classes[best, 1:].argmax(axis=1)], tried[best])
        ends = shapes.theta_of(dbn.regress(list(regressors.values()), space, soft, sharp, starts))
        return _labelled(soft, sheet, np.stack([tried[best], ends], axis=1).reshape(-1, 5))

    drawn = list(sheets(bank, things, _MOUTHS, views, rng))
    regressors: dict[str, BeliefNetwork] = {}
    for name in REGRESSORS:
        start = _stored(arrays, name, patches.NORMAL_INPUTS, schooling.JOINT)
        joint = Pupil(schooling.JOINT, rng, start, pretrain=pretrain)
        regressors[name] = joint.learn(drawn, for_joint, steps)

    drawn += sheets(bank, None, _NOT_MOUTHS, -(-views // 3), rng)
    start = _stored(arrays, "rigid", patches.RIGID_INPUTS, schooling.RIGID)
    rigid = Pupil(schooling.RIGID, rng, start, pretrain=pretrain)
    first = rigid.learn(drawn, both_ways(partial(for_rigid, so_far=None)), -(-steps // 2))
    hardened = rigid.learn(drawn, both_ways(partial(for_rigid, so_far=first)), 2 * steps)
    trained = regressors | {"rigid": hardened}
    return models.joined(**{name: network.arrays() for name, network in trained.items()})


def train_pointwise(
    bank: Bank,
    arrays: Arrays,
    views: int,
    steps: int,
    rng: np.random.Generator,
    things: Bank | None = None,
    *,
    pretrain: bool = True,
) -> Arrays:
    """The regressor of eq. 10, on what the joint ones in ``arrays`` leave.

    A finished model that has none (format 1) gets none: a user's pictures are too few for one.
    """
    if models.part(arrays, "dynamics") and not models.part(arrays, "pointwise"):
        return {}
    space = ShapeSpace.from_arrays(models.part(arrays, "space"))
    means, scale = as_complex(arrays["stage_shapes"]), patches.FINE_SCALE
    regressors = [
        BeliefNetwork.from_arrays(models.part(arrays, name), patches.NORMAL_INPUTS, 4 * POINTS)
        for name in REGRESSORS
    ]

    @both_ways
    def lesson(sheet: Sheet) -> Lesson:
        rows, small = np.flatnonzero(sheet.visible > _SEEN[0]).repeat(2), sheet.shrunk(1 / scale)
        sharp, starts = small.pixels(), _starts(small, rows, means, rng)
        rough = dbn.regress(regressors, space, patches.softened(sharp), sharp, starts)
        errors = scale * (rough - small.contours[rows])
        inputs, units = patches.around_points(sheet.pixels(), sheet.contours[rows] + errors)
        kept = rng.random(units.shape) < _POINTS_KEPT
        return inputs[kept], (-errors / units).real[kept, None]

    start = _stored(arrays, "pointwise", patches.POINT_INPUTS, schooling.POINTWISE)
    drawn = list(sheets(bank, things, _SHARP_MOUTHS, views, rng, patches.FINE_SIZE))
    network = Pupil(schooling.POINTWISE, rng, start, pretrain=pretrain).learn(drawn, lesson, steps)
    return models.joined(pointwise=network.arrays())


def _stored(arrays: Arrays, name: str, inputs: int, course: Course) -> BeliefNetwork | None:
    part = models.part(arrays, name)
    return BeliefNetwork.from_arrays(part, inputs, course.sizes[-1]) if part else None


def calibrated(
    model: DbnModel, held_out: Bank, things: Bank | None, views: int, rng: np.random.Generator
) -> Values:
    """The weights of a model's confidence, from mouths that it has not seen."""
    cues: list[list[float]] = []
    overlaps = []
    for sheet in sheets(held_out, things, _BY_PEOPLE, views, rng, patches.FINE_SIZE):
        picture, rows = pictures.from_array(sheet.rgb), np.arange(len(sheet.stages))
        for truth, around in zip(sheet.contours, _strayed(sheet, rows, (0.5,), rng), strict=True):
            seen = dbn.detect(model, picture, around[None], DbnSettings.detections)
            if not cues or seen.probabilities[0] > DbnSettings.keep_probability:
                cues.append(seen.cues)
                overlaps.append(_overlap(seen.contours[0, :POINTS], truth[:POINTS]))
    return calibration.fit(cues, overlaps).weights


def _overlap(found: ComplexPoints, truth: ComplexPoints) -> float:
    side = 2 * patches.FINE_SIZE
    origin = truth.mean() - side / 2 * (1 + 1j)
    one, other = (contours.coverage(as_points(c - origin), (side, side)) for c in (found, truth))
    return float(np.minimum(one, other).sum() / max(np.maximum(one, other).sum(), 1))


def _starts(sheet: Sheet, rows: Values, means: ComplexPoints, rng: np.random.Generator) -> Values:
    """Stages' means, in frames that are as far off as the rigid detector's."""
    guessed = sheet.stages[rows]
    wrong = rng.random(len(rows)) < _WRONG_STAGE
    guessed[wrong] = rng.integers(len(means), size=wrong.sum())
    return shapes.placed(means[guessed], _strayed(sheet, rows, (0.4, 0.7, 1.2), rng))


def _strayed(
    sheet: Sheet, rows: Values, spreads: Sequence[float], rng: np.random.Generator
) -> Thetas:
    strays = rng.standard_normal((len(rows), 5)) * rng.choice(spreads, (len(rows), 1))
    return shapes.moved(shapes.theta_of(sheet.contours[rows]), strays * _TOLERANCE)


def _labelled(soft: Values, sheet: Sheet, thetas: Thetas) -> Lesson:
    """Rigid patches, as many for each view in turn, with labels that fall as their frames stray."""
    rows = np.arange(len(sheet.stages)).repeat(len(thetas) // len(sheet.stages))
    true = shapes.theta_of(sheet.contours[rows])
    strays = (thetas - true) / _TOLERANCE
    strays[:, :2] /= np.exp(true[:, 3:4])
    chances = np.exp(-(strays**2).sum(axis=1) / 2) * np.interp(sheet.visible[rows], _SEEN, (0, 1))
    labels = np.c_[1 - chances, chances[:, None] * np.eye(3)[sheet.stages[rows]]]
    return patches.rigid(soft, thetas), labels.astype(np.float32)
