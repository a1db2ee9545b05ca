"""The recipe for the DBN tracker's coarse classifier, which finds faces in a whole picture."""

import cmath
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import models
from lipcore.files import Arrays
from lipcore.locate import rigid
from lipcore.media import pictures
from lipcore.models import patches
from lipcore.models.dbn import BeliefNetwork
from lipcore.models.patches import COARSE_DROP, COARSE_SIDE, COARSE_SPAN
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import schooling
from lipcore.training.dbn.schooling import Lesson, Pupil
from lipcore.training.synthetic.degrade import Degrader
from lipcore.windows import Window, as_complex

_FACES = {"fairface": 0.5, "photos": 0.5}
_OTHERS = {"photos": 0.25, "close": 0.1, "elsewhere": 0.65}
_ROUNDS = 4  # each after the first adds the false alarms of the one before
_CROPS = 128  # in a lesson
_ZOOM, _ROLL, _SHIFT = 0.11, 0.25, 0.24  # how far a face's patch strays
_FACES_PER_CROP, _OTHERS_PER_CROP = 5, 12
_LARGEST = 64  # the side to which a crop may be resized for the search of false alarms
_OFF_THE_MOUTH = 0.6  # in mouth widths
_NO_FACE = 1, 0, np.nan, np.nan, np.nan, np.nan


def train(
    scenes: Bank, crops: int, steps: int, rng: np.random.Generator, *, pretrain: bool = True
) -> Arrays:
    """From that many ``crops`` of faces, and as many again without."""
    degrader, for_others = (Degrader(side, side, rng) for side in (COARSE_SIDE, _LARGEST))

    def lesson(rows: NDArray[np.intp], network: BeliefNetwork | None) -> Lesson:
        """A negative number -1 - row asks for that crop's other places."""
        faces = [
            _face(scenes, int(row), degrader, rng)
            for row in rows[rows >= 0].repeat(_FACES_PER_CROP)
        ]
        others = [_others(scenes, -1 - row, network, for_others, rng) for row in rows[rows < 0]]
        inputs, targets = zip(*faces, *others, strict=True)
        return np.concatenate(inputs), np.concatenate(targets, dtype=np.float32)

    pupil, network = Pupil(schooling.COARSE, rng, pretrain=pretrain), None
    for _ in range(_ROUNDS):
        rows = -1 - scenes.draw(_OTHERS, -(-crops // _ROUNDS), rng)
        if network is None:
            rows = np.r_[rows, scenes.draw(_FACES, crops, rng)]
        lessons = np.array_split(np.sort(rows), -(-len(rows) // _CROPS))
        network = pupil.learn(lessons, partial(lesson, network=network), steps)
    assert network is not None
    return models.joined(coarse=network.arrays())


def _face(scenes: Bank, row: int, degrader: Degrader, rng: np.random.Generator) -> Lesson:
    """A patch that is a little off a face, and the correction that would put it right."""
    left, right = as_complex(scenes.table["points"][row, 0, 4:]).tolist()
    change = complex(rng.normal(0, _ZOOM), rng.normal(0, _ROLL))
    shift = complex(*rng.uniform(-_SHIFT, _SHIFT, 2))
    axis = (right - left) * cmath.exp(-change)
    mouth = Window((left + right) / 2 - axis * shift, axis)
    rgb = rigid.face_pixels(pictures.from_array(scenes.crops[row]), mouth)
    rgb = degrader.camera(rgb.astype(np.uint8), coarsest=1)
    if rng.random() < 0.5:
        rgb, shift, change = rgb[:, ::-1], -shift.conjugate(), change.conjugate()
    targets = np.array([[0, 1, shift.real, shift.imag, change.real, change.imag]])
    return patches.standardized(patches.opponent(rgb.astype(np.float32))), targets


def _others(
    scenes: Bank,
    row: int,
    network: BeliefNetwork | None,
    degrader: Degrader,
    rng: np.random.Generator,
) -> Lesson:
    """A crop's patches away from every mouth: those that a network likes best, or any."""
    rgb = cv2.resize(scenes.crops[row], (_LARGEST, _LARGEST), interpolation=cv2.INTER_AREA)
    rgb = degrader.camera(rgb, coarsest=1)  # as the faces are, or gray would be a sign of one
    mouths = as_complex(scenes.table["points"][row, :, 4:]).mean(axis=1)
    if rng.random() < 0.5:
        rgb, mouths = cv2.flip(rgb, 1), scenes.crops.shape[1] - 1 - mouths.conj()
    side = int(rng.integers(COARSE_SIDE + 4, _LARGEST))
    rgb = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
    inputs = rigid.sliding(patches.opponent(rgb.astype(np.float32)))
    step = scenes.crops.shape[1] / side
    width = step * COARSE_SIDE / COARSE_SPAN
    places = (np.arange(0, side - COARSE_SIDE + 1, rigid.STRIDE) + COARSE_SIDE / 2) * step
    centers = (places + 1j * (places[:, None] + COARSE_DROP * width)).reshape(-1, 1)
    on_mouth = (np.abs(centers - mouths) < _OFF_THE_MOUTH * width).any(axis=1)
    scores = rigid.face_logits(network(inputs)) if network else rng.random(len(inputs))
    best = np.argsort(-scores)
    chosen = best[~on_mouth[best]][:_OTHERS_PER_CROP]
    return inputs[chosen], np.tile(_NO_FACE, (len(chosen), 1))
