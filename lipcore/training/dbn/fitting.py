"""The recipe for the DBN tracker's detectors, regressors and shape space."""

import cmath
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from sklearn.decomposition import PCA

from lipcore import models, progress
from lipcore.files import Arrays
from lipcore.locate import rigid
from lipcore.media import pictures
from lipcore.models import dbn as dbn_model
from lipcore.models import patches, shapes
from lipcore.models.dbn import REGRESSORS, BeliefNetwork, Values, softmax
from lipcore.models.patches import COARSE_DROP, COARSE_SIDE, COARSE_SPAN
from lipcore.models.shapes import ShapeSpace
from lipcore.observe import dbn
from lipcore.results import measures
from lipcore.training import belief
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic.degrade import Degrader
from lipcore.training.synthetic.mouth_views import MouthViews
from lipcore.windows import ComplexPoints, Window, as_complex

SHAPE_COMPONENTS = 18
HIDDEN = {"coarse": (96, 48), "rigid": (160, 80), **dict.fromkeys(REGRESSORS, (224, 128))}

_VIEW = 88, 72
_TOLERANCE = np.array([0.09, 0.07, 0.13, 0.11, 0.16])  # a frame this far off has a 61% label


def shape_arrays(bank: Bank) -> Arrays:
    """The PCA shape space and each stage's mean shape."""
    lips = bank.table["lips"][np.isfinite(bank.table["lips"][:, 0, 0, 0]) & ~bank.table["held_out"]]
    contours = as_complex(lips).reshape(len(lips), -1)
    thetas = shapes.theta_of(contours)
    flat = shapes.normalized(contours, thetas)
    pca = PCA(SHAPE_COMPONENTS, svd_solver="full").fit(flat)
    in_frame = flat.reshape(len(flat), -1, 2) / np.exp(thetas[:, None, 3:] - thetas[:, None, 3:4])
    means = [in_frame[_stages(lips) == stage].mean(axis=0) for stage in range(3)]
    return {
        "space/mean": pca.mean_,
        "space/basis": pca.components_,
        "stage_shapes": np.array(means),
    }


def train_observers(
    bank: Bank,
    arrays: Arrays,
    views: int,
    steps: int,
    rng: np.random.Generator,
    pretrain: bool = True,
) -> Arrays:
    """The rigid classifier and the regressors. Those already in ``arrays`` are fine-tuned."""
    space = ShapeSpace.from_arrays(models.part(arrays, "space"))
    stage_shapes = as_complex(arrays["stage_shapes"])

    def for_rigid(
        pixels: Values, truth: ComplexPoints, stage: int, visible: float
    ) -> tuple[Values, Values]:
        return _labelled(patches.softened(pixels), _strayed(truth, 8, rng), truth, stage, visible)

    def for_regressor(
        pixels: Values, truth: ComplexPoints, stage: int, _: float
    ) -> tuple[Values, Values]:
        """From a stage's mean in a frame that is off, as the regressors so far leave it."""
        strays = rng.standard_normal((3, 5)) * _TOLERANCE * rng.choice((0.6, 1.2), (3, 1))
        guessed = np.where(rng.random(3) < 0.8, stage, rng.integers(3, size=3))
        start = shapes.placed(stage_shapes[guessed], shapes.moved(shapes.theta_of(truth), strays))
        soft = patches.softened(pixels)
        start = dbn.regress(regressors, space, soft, pixels, start)
        inputs, units = dbn.regressor_inputs(len(regressors), soft, pixels, start)
        return inputs, ((truth - start) / units).astype(np.complex64).view(np.float32)

    def fitted(name: str, pairs: Iterator[tuple[Values, Values]]) -> BeliefNetwork:
        return _fit(name, models.part(arrays, name), *_stacked(pairs), steps, rng, pretrain)

    classifier = fitted(
        "rigid", (for_rigid(*view) for view in _views(bank, 2 * views // 3, 1, rng))
    )
    regressors: list[BeliefNetwork] = []
    for name in REGRESSORS:
        regressors.append(
            fitted(
                name,
                (for_regressor(*view) for view in _views(bank, views, 0, rng) if view[3] > 0.5),
            )
        )
    networks = zip(("rigid", *REGRESSORS), (classifier, *regressors), strict=True)
    return models.joined(**{name: network.arrays() for name, network in networks})


def harden(bank: Bank, arrays: Arrays, views: int, steps: int, rng: np.random.Generator) -> Arrays:
    """Fine-tune the rigid classifier on where the search itself ends up, on lips and off them."""
    model = dbn_model.build(arrays)

    def mined(
        pixels: Values, truth: ComplexPoints, stage: int, visible: float
    ) -> tuple[Values, Values]:
        soft, tried = patches.softened(pixels), _strayed(truth, 24, rng, (2, 3.5))
        classes = softmax(model.rigid(patches.rigid(soft, tried)))
        best = np.argsort(classes[:, 0])[:2]
        start = shapes.placed(model.stage_shapes[classes[best, 1:].argmax(axis=1)], tried[best])
        ends = shapes.theta_of(dbn.regress(model.regressors, model.space, soft, pixels, start))
        return _labelled(
            soft, np.r_[tried[best], ends, _strayed(truth, 4, rng)], truth, stage, visible
        )

    data, targets = _stacked(mined(*view) for view in _views(bank, views, 2.5, rng))
    belief.fine_tune(model.rigid, data, targets, True, steps, 1.5e-3, rng)
    return models.joined(rigid=model.rigid.arrays())


def _strayed(
    truth: ComplexPoints,
    count: int,
    rng: np.random.Generator,
    spreads: Sequence[float] = (0.1, 0.3, 0.6, 1.2, 3),
) -> Values:
    strays = rng.standard_normal((count, 5)) * rng.choice(spreads, (count, 1))
    return shapes.moved(shapes.theta_of(truth), strays * _TOLERANCE)


def _labelled(
    soft: Values, thetas: Values, truth: ComplexPoints, stage: int, visible: float
) -> tuple[Values, Values]:
    """Rigid patches, and labels that fall from 1 as their frames stray from the true one."""
    true = shapes.theta_of(truth)
    strays = (thetas - true) / _TOLERANCE
    strays[:, :2] /= np.exp(true[0, 3])
    labels = np.zeros((len(thetas), 4), np.float32)
    labels[:, 1 + stage] = np.exp(-(strays**2).sum(axis=1) / 2) * np.interp(
        visible, (0.3, 0.7), (0, 1)
    )
    labels[:, 0] = 1 - labels[:, 1 + stage]
    return patches.rigid(soft, thetas), labels


def _stacked(pairs: Iterator[tuple[Values, Values]]) -> tuple[Values, Values]:
    data, targets = zip(
        *((inputs.astype(np.float16), wanted) for inputs, wanted in pairs), strict=True
    )
    return np.concatenate(data), np.concatenate(targets)


def train_coarse(
    scenes: Bank, count: int, steps: int, rng: np.random.Generator, pretrain: bool = True
) -> Arrays:
    """The coarse classifier, in two rounds: the second adds the first's false alarms."""
    degrader = Degrader(COARSE_SIDE, COARSE_SIDE, rng)
    table = scenes.table
    corners = as_complex(table["points"][:, :, 4:])

    def face(row: int) -> Values:
        left, right = corners[row, 0].tolist()
        width = abs(right - left) * cmath.exp(complex(rng.normal(0, 0.08), rng.normal(0, 0.12)))
        center = (left + right) / 2 + width * (
            complex(*rng.uniform(-0.22, 0.22, 2)) - COARSE_DROP * 1j
        )
        warp = Window(center, width).warp(COARSE_SIDE, COARSE_SIDE, COARSE_SPAN)
        rgb = (
            pictures.from_array(scenes.crops[row])
            .sample(warp, COARSE_SIDE, COARSE_SIDE)
            .astype(np.uint8)
        )
        rgb = degrader.camera(rgb, coarsest=1)[:, :: rng.choice((-1, 1))]
        return patches.opponent(rgb.astype(np.float32)).reshape(-1, 3)

    def others(row: int, network: BeliefNetwork | None) -> Values:
        side = int(rng.integers(COARSE_SIDE + 4, 72))
        rgb = cv2.resize(scenes.crops[row], (side, side), interpolation=cv2.INTER_AREA)
        inputs, step = (
            rigid.sliding(patches.opponent(rgb.astype(np.float32))),
            scenes.crops.shape[1] / side,
        )
        width = step * COARSE_SIDE / COARSE_SPAN
        places = (np.arange(0, side - COARSE_SIDE + 1, rigid.STRIDE) + COARSE_SIDE / 2) * step
        centers = (places + 1j * (places[:, None] + COARSE_DROP * width)).reshape(-1, 1)
        inputs = inputs[~(np.abs(centers - corners[row].mean(axis=1)) < 0.6 * width).any(axis=1)]
        scores = np.diff(network(inputs))[:, 0] if network else rng.random(len(inputs))
        return inputs[np.argsort(-scores)[:4]].astype(np.float16)

    rows = scenes.draw({"fairface": 0.5, "photos": 0.5, "elsewhere": 0}, count, rng)
    data = patches.standardized(np.array([face(row) for row in rows])).astype(np.float16)
    network = None
    arrays: Arrays = {}
    for _ in range(2):
        rows = scenes.draw({"fairface": 0, "photos": 0.3, "elsewhere": 0.7}, count // 4, rng)
        data = np.concatenate([data, *(others(row, network) for row in rows)])
        labels = np.eye(2, dtype=np.float32)[(np.arange(len(data)) < count).astype(int)]
        network = _fit("coarse", arrays, data, labels, steps, rng, pretrain)
        arrays = network.arrays()
    return models.joined(coarse=arrays)


def _fit(
    name: str,
    start: Arrays,
    data: Values,
    targets: Values,
    steps: int,
    rng: np.random.Generator,
    pretrain: bool,
) -> BeliefNetwork:
    if start:
        network = BeliefNetwork.from_arrays(start, data.shape[1], targets.shape[1])
    else:
        network = belief.random_network((data.shape[1], *HIDDEN[name], targets.shape[1]), rng)
        if pretrain:
            belief.pretrain(network, data, steps // 8, rng)
    belief.fine_tune(
        network, data, targets, name not in REGRESSORS, steps, 5e-4 if start else 2e-3, rng
    )
    return network


def _stages(lips: Values) -> Values:
    return measures.stage_index(measures.measure(lips[:, 0], lips[:, 1]))


def _views(
    bank: Bank, count: int, negatives: float, rng: np.random.Generator
) -> Iterator[tuple[Values, ComplexPoints, int, float]]:
    """Pixels, contours (1, 64), the stage and the visible share. Non-lips get a made-up contour."""
    views = MouthViews(bank, rng, *_VIEW, span=_VIEW[0] / patches.MOUTH_SIZE)
    middle = complex(_VIEW[0] - 1, _VIEW[1] - 1) / 2
    shares = {
        **mouths.SHARES,
        "studio": 0.07,
        "nothing": 0.2 * negatives,
        "mistakes": 0.05 * negatives,
    }
    last = None
    for row in progress.each(bank.draw(shares, count, rng), "patches"):
        rgb, lips, visible, *_ = views.view(row)
        last = lips if np.isfinite(lips[0, 0, 0]) else last
        if last is not None:
            contours = as_complex(last).reshape(1, -1) * patches.MOUTH_SIZE + middle
            gap = mouths.gap(last)
            yield (
                patches.opponent(rgb.astype(np.float32)),
                contours,
                measures.stage_number(gap),
                visible,
            )
