"""The recipe for the Viola-Jones cascade: gentle AdaBoost over Haar features, with mined
negatives."""

import cmath
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lipcore import progress
from lipcore.files import Arrays
from lipcore.kernels import Cascade
from lipcore.locate import viola_jones
from lipcore.locate.viola_jones import WINDOW
from lipcore.media import pictures
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic.degrade import Degrader
from lipcore.windows import Window, as_complex

_SIGNS = ([[1, -1]], [[1], [-1]], [[1, -2, 1]], [[1], [-2], [1]], [[1, -1], [-1, 1]])
_POOL = 2500  # the features that a stage chooses from
_BINS = 32
_HIT_RATE = 0.997
_FALSE_ALARM_RATE = 0.45
_MOST_STUMPS = 90


def train(bank: Bank, stages: int, rng: np.random.Generator, examples: int = 6000) -> Arrays:
    """A cascade's arrays, from the bank of faces. Each stage builds on the votes so far."""
    model: dict[str, list[Any]] = {"taps": [], "stumps": [], "stage_ends": [], "stage_floors": []}
    faces = integrals(np.array(list(_faces(bank, examples, rng))))
    others = faces[:0]
    for stage in progress.each(range(stages), "cascade"):
        cascade = Cascade(**model) if stage else None
        mined = [
            window
            for _, window in zip(
                range(examples - len(others)), _others(bank, cascade, rng), strict=False
            )
        ]
        others = np.r_[others, integrals(np.array(mined, np.uint8).reshape(-1, WINDOW, WINDOW))]
        if len(others) < examples / 10:
            break
        both = np.r_[faces, others]
        votes = add_stage(model, both, len(faces), rng)
        kept = votes >= model["stage_floors"][-1]
        faces, others = faces[kept[: len(faces)]], others[kept[len(faces) :]]
    return {name: np.array(values) for name, values in model.items()}


def add_stage(
    model: dict[str, list[Any]], sums: NDArray[Any], faces: int, rng: np.random.Generator
) -> NDArray[Any]:
    """Boost until the stage lets few enough negatives through. The first rows are the faces."""
    votes = np.zeros(len(sums))
    if model["taps"]:
        threshold, below, above = np.transpose(model["stumps"])
        is_below = threshold > _features(np.array(model["taps"]), sums).T
        votes = is_below @ (below - above) + above.sum()
    pool = np.array([_random_feature(rng) for _ in range(_POOL)])
    values = _features(pool, sums)
    cuts = np.quantile(values[:, ::7], np.arange(1, _BINS) / _BINS, axis=1).T
    bins = np.array(
        [np.searchsorted(cut, row, "right") for cut, row in zip(cuts, values, strict=True)],
        np.int32,
    )
    # One sparse product gives every feature's weighted histogram, for faces and others apart.
    is_other = np.arange(len(sums)) >= faces
    slots = (
        (bins + _BINS * (np.arange(_POOL)[:, None] + _POOL * is_other)).T.ravel().astype(np.int32)
    )
    starts = np.arange(len(sums) + 1, dtype=np.int32) * _POOL
    histogram = sparse.csc_array(
        (np.ones(len(slots), np.float32), slots, starts), (2 * _POOL * _BINS, len(sums))
    )

    for count in range(1, _MOST_STUMPS + 1):
        weights = np.exp(np.where(is_other, votes, -votes))
        weights /= np.where(is_other, weights[faces:].sum(), weights[:faces].sum())
        below = (
            (histogram @ weights.astype(np.float32))
            .reshape(2, _POOL, _BINS)
            .cumsum(axis=2)[..., :-1]
        )
        sides = np.array([below, 1 - below])
        margins, masses = sides[:, 0] - sides[:, 1], sides.sum(axis=1) + 1e-3
        best, cut = np.unravel_index((margins**2 / masses).sum(axis=0).argmax(), cuts.shape)
        low, high = (margins / masses)[:, best, cut]
        model["taps"].append(pool[best])
        model["stumps"].append((cuts[best, cut], low, high))
        votes += np.where(bins[best] <= cut, low, high)
        floor = np.quantile(votes[:faces], 1 - _HIT_RATE) - 1e-4
        if count >= 3 and np.mean(votes[faces:] >= floor) <= _FALSE_ALARM_RATE:
            break
    model["stage_ends"].append(len(model["taps"]))
    model["stage_floors"].append(floor)
    return votes


def _random_feature(rng: np.random.Generator) -> NDArray[np.int32]:
    """(9, 3) taps. Differencing the rectangles' signs gives the weights at their corners."""
    signs = np.array(_SIGNS[rng.integers(len(_SIGNS))])
    cell = np.rint((WINDOW // np.array(signs.shape)) ** rng.random(2)).astype(int)
    corner = rng.integers(0, WINDOW - cell * signs.shape + 1)
    weights = np.diff(np.diff(np.pad(signs, 1), axis=0), axis=1)
    taps = np.zeros((9, 3), np.int32)
    taps[: weights.size] = np.c_[(np.argwhere(weights) * cell + corner)[:, ::-1], weights.ravel()]
    return taps


def integrals(windows: NDArray[Any]) -> NDArray[np.float32]:
    """Flat integral images of windows, divided by their contrast."""
    values = windows - windows.mean(axis=(1, 2), keepdims=True)
    values /= values.std(axis=(1, 2), keepdims=True) + 2
    sums = np.pad(values.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    return sums.reshape(len(windows), (WINDOW + 1) ** 2).astype(np.float32)


def _features(taps: NDArray[Any], sums: NDArray[Any]) -> NDArray[np.float32]:
    """(features, windows)."""
    matrix = np.zeros((len(taps), sums.shape[1]), np.float32)
    np.add.at(
        matrix,
        (np.arange(len(taps))[:, None], taps[..., 1] * (WINDOW + 1) + taps[..., 0]),
        taps[..., 2],
    )
    return matrix @ sums.T


def is_frontal(points: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether faces, as (..., 5) complex points, are turned by less than about 30 degrees."""
    eyes = points[..., 1] - points[..., 0]
    nose = (points[..., 2] - points[..., :2].mean(axis=-1)) / eyes
    return (np.abs(nose.real) < 0.33) & (np.abs(np.angle(eyes)) < 0.2)


def _faces(bank: Bank, count: int, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    points = as_complex(bank.table["points"][:, 0, 1:])
    with np.errstate(invalid="ignore"):
        frontal = Bank(bank.crops, {**bank.table, "weight": is_frontal(points) * 1.0})
    degrader = Degrader(WINDOW, WINDOW, rng)
    for row in frontal.draw({"fairface": 0.45, "photos": 0.55, "elsewhere": 0}, count, rng):
        center, size = viola_jones.face_box(points[row])
        shift, change = complex(*rng.uniform(-0.03, 0.03, 2)), complex(*rng.uniform(-0.07, 0.07, 2))
        warp = Window(center + size * shift, size * cmath.exp(change)).warp(WINDOW, WINDOW, 1)
        rgb = pictures.from_array(bank.crops[row]).sample(warp, WINDOW, WINDOW).astype(np.uint8)
        rgb = degrader.camera(rgb, coarsest=1) if rng.random() < 0.3 else rgb
        yield cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[:, :: rng.choice((-1, 1))]


def _others(
    bank: Bank, cascade: Cascade | None, rng: np.random.Generator
) -> Iterator[NDArray[Any]]:
    """Windows without a face that the cascade takes for one, a few from each crop."""
    table = bank.table
    rows = np.flatnonzero(~table["held_out"] & (table["group"] != "fairface"))
    for row in rng.permutation(rows):
        turns = int(rng.integers(4)) * (table["scores"][row, 0] == 0)
        gray = np.ascontiguousarray(
            np.rot90(cv2.cvtColor(bank.crops[row], cv2.COLOR_RGB2GRAY), turns)
        )
        centers, sizes = as_complex(table["points"][row, :, 0]), table["sizes"][row].mean(axis=1)
        found = []
        for level in viola_jones.pyramid(gray):
            passed = (
                cascade.scan(level)
                if cascade
                else rng.random(np.subtract(level.shape, WINDOW - 1)) < 0.01
            )
            corners, scale = np.argwhere(passed), len(gray) / len(level)
            for y, x in corners[rng.permutation(len(corners))[:2]]:
                center, size = complex(x + WINDOW / 2, y + WINDOW / 2) * scale, WINDOW * scale
                if not (
                    np.abs(centers - center) + 0.7 * np.abs(sizes - size)
                    < 0.4 * np.maximum(sizes, size)
                ).any():
                    found.append(level[y : y + WINDOW, x : x + WINDOW])
        yield from (found[index] for index in rng.permutation(len(found))[:4])
