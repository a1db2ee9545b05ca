"""Recipes for the face detector: a proposal network, and a face network that checks and refines."""

import cmath
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.models import face_layout as layout
from lipcore.training.data import mouths, scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic.degrade import Degrader, Pixels
from lipcore.windows import Window, as_points, face_window

PROPOSAL_LAYERS = (
    Conv(16, stride=2),
    Conv(32, stride=2),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(48, skip=1),
    Conv(32, 1, rectify=False),
    Conv(32, source=5, skip=1),
    Conv(32, 1),
    Conv(2 * layout.PROPOSAL, 1),
)
FACE_LAYERS = (
    Conv(16, stride=2),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(64, stride=2),
    Conv(96, (3, 3)),
    Conv(layout.FACE_OUTPUTS, 1),
)

_BATCH = 96
_VIEW = 64
_MIDDLE = complex(scenes.CROP - 1, scenes.CROP - 1) / 2
_STEPS = np.arange(0, _VIEW, layout.CELL) + (layout.CELL - 1) / 2
_CELLS = _STEPS + 1j * _STEPS[:, None]
_IGNORED = -1
_ONLY_MOUTHS = dict.fromkeys(("helen", "muct", "fairface", "other", "clips"), 1.0) | {
    "studio": 0.3,
    "nothing": 0.0,
}


def _scatter(rng: np.random.Generator, sigma: float) -> complex:
    return complex(*rng.normal(0, sigma, 2))


def _roll(rng: np.random.Generator) -> complex:
    return cmath.exp(1j * (rng.normal(0, 0.15) if rng.random() < 0.75 else rng.uniform(-1.1, 1.1)))


def _close_up(crop: Pixels, at: Window, side: int, degrader: Degrader) -> Pixels:
    """A view of a crop of the mouth bank whose width is ``at.axis``."""
    warp = np.array(at.warp(side, side, 1)).reshape(2, 3)
    to_view = np.linalg.inv(np.r_[warp, [(0, 0, 1)]])[:2]
    return degrader.camera(scenes.shrunk_warp(crop, to_view, side), gray=0.5, coarsest=0.6)


def _mark(target: NDArray[np.float32], window: Window, sure: bool) -> None:
    """Write one face or mouth into a (rows, columns, PROPOSAL) target."""
    way, size = window.center - _CELLS, abs(window.axis)
    distance = np.abs(way)
    target[(distance < 0.4 * size + 4) & (target[..., 0] == 0), 0] = _IGNORED
    if sure and 0.85 * layout.SMALLEST < size < 1.15 * layout.LARGEST:
        near = distance < max(0.2 * size, 6)
        axis = cmath.log(window.axis / layout.TYPICAL_SIZE)
        target[near] = 1, 0, 0, axis.real, axis.imag
        target[near, 1:3] = as_points(way[near] / layout.CELL)


def train_proposals(faces: Bank, close_ups: Bank, steps: int, rng: np.random.Generator) -> ConvNet:
    """Fit the network that finds faces, and mouths seen without a face."""
    network, views = ConvNet(PROPOSAL_LAYERS), scenes.SceneViews(faces, _VIEW, rng)
    mouth_count = _BATCH // 8

    def scene(row: int, target: NDArray[np.float32]) -> Pixels:
        size = 0.85 * layout.SMALLEST * (1.3 * layout.LARGEST / layout.SMALLEST) ** rng.random()
        width = _VIEW * scenes.FACE_SIZE / size
        if faces.table["group"][row] == "elsewhere":
            width = rng.uniform(50, 160)
        shift = complex(*rng.uniform(-0.5, 0.5, 2)) * max(width - 0.7 * scenes.FACE_SIZE, 12)
        rgb, seen = views.view(row, Window(_MIDDLE + shift, width * _roll(rng)))
        for face in seen:
            _mark(target[:, :, 0], face.window, face.sure)
            _mark(target[:, :, 1], Window(face.points[3:].mean(), face.window.axis / 2), False)
        return rgb

    def close_up(row: int, target: NDArray[np.float32]) -> Pixels:
        size = rng.uniform(layout.SMALLEST, 58)
        step = mouths.MOUTH_SIZE / size * cmath.exp(1j * rng.normal(0, 0.2))
        shift = complex(*rng.uniform(-0.5, 0.5, 2)) * (_VIEW - 0.8 * size)
        target[:, :, 0, 0] = _IGNORED if size < 30 else 0
        _mark(target[:, :, 1], Window(_CELLS.mean() + shift, mouths.MOUTH_SIZE / step), True)
        at = Window(mouths.MIDDLE - shift * step, _VIEW * step)
        return _close_up(close_ups.crops[row], at, _VIEW, views.degrader)

    def losses() -> Iterator[torch.Tensor]:
        shares = {"fairface": 0.4, "photos": 0.33, "elsewhere": 0.27}
        scene_rows = faces.draw(shares, steps * (_BATCH - mouth_count), rng).reshape(steps, -1)
        mouth_rows = close_ups.draw(_ONLY_MOUTHS, steps * mouth_count, rng).reshape(steps, -1)
        for some_scenes, some_mouths in zip(scene_rows, mouth_rows, strict=True):
            targets = np.zeros((_BATCH, *_CELLS.shape, 2, layout.PROPOSAL), np.float32)
            pixels = [
                *map(scene, some_scenes, targets),
                *map(close_up, some_mouths, targets[-mouth_count:]),
            ]
            target = torch.from_numpy(targets)
            output = network(torch.from_numpy(np.stack(pixels)).float()).reshape(target.shape)
            positive, known = target[..., 0] == 1, target[..., 0] != _IGNORED
            errors = functional.binary_cross_entropy_with_logits(
                output[..., 0], positive.float(), reduction="none"
            )
            misplacement = (output[positive] - target[positive])[:, 1:].abs() * torch.tensor(
                [0.5, 0.5, 2, 2]
            )
            yield (errors[known].sum() + misplacement.sum()) / positive.sum()

    convnet.fit(network, losses(), steps, 4e-3)
    return network


def _false_proposals(proposals: ConvNet, faces: Bank) -> list[tuple[int, Window]]:
    """The most face-like place in each training crop that has no face there."""
    found = []
    rows = np.flatnonzero((faces.table["group"] == "elsewhere") & ~faces.table["held_out"])
    for chunk in np.array_split(rows, len(rows) // 64 + 1):
        with torch.no_grad():
            outputs = proposals(torch.from_numpy(faces.crops[chunk]).float()).numpy()
        for row, output in zip(chunk, outputs, strict=True):
            y, x = np.unravel_index(output[..., 0].argmax(), output.shape[:2])
            logit, dx, dy, log_size, angle = output[y, x, : layout.PROPOSAL].tolist()
            center = complex(x + dx, y + dy) * layout.CELL + _CELLS[0, 0]
            axis = layout.TYPICAL_SIZE * cmath.exp(complex(log_size, angle))
            if logit > -4:
                found.append((row, Window(center, axis)))
    return found


def train_faces(
    network: ConvNet,
    faces: Bank,
    close_ups: Bank,
    proposals: ConvNet,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Fit the network that tells a face from the proposals' mistakes and places its points."""
    side, span = layout.FACE_SIDE, layout.FACE_SPAN
    views = scenes.SceneViews(faces, side, rng)
    mistakes = _false_proposals(proposals, faces)
    middle = complex(side - 1, side - 1) / 2

    def example(row: int, mouth_row: int) -> tuple[Pixels, list[float]]:
        no_face = [0.0] * layout.FACE_OUTPUTS
        spread = 0.04 if rng.random() < 0.55 else 0.12
        if faces.table["group"][row] == "mistakes":
            center, axis = _MIDDLE, complex(scenes.FACE_SIZE)
        elif faces.table["group"][row] != "elsewhere":
            points = faces.table["points"][row, 0].view(np.complex64)[:, 0]
            center, axis = face_window(points.item(0), scenes.FACE_SIZE, points[1:])
        elif (kind := rng.random()) < 0.6 and mistakes:
            row, (center, axis) = mistakes[rng.integers(len(mistakes))]
        elif kind < 0.85:
            center, axis = _MIDDLE + _scatter(rng, 20), rng.uniform(25, 90) * _roll(rng)
        else:
            at = Window(mouths.MIDDLE + _scatter(rng, 15), rng.uniform(50, 130) * _roll(rng))
            return _close_up(close_ups.crops[mouth_row], at, side, views.degrader), no_face
        at = Window(
            center + axis * _scatter(rng, spread),
            axis * cmath.exp(_scatter(rng, 1.5 * spread)) * span,
        )
        rgb, seen = views.view(row, at)
        for face in seen:
            size = abs(face.window.axis) * span / side
            place = (np.r_[face.window.center, face.points] - middle) * span / side
            if abs(place[0]) < 0.45 and 0.5 < size < 2:
                shape = np.log(size) + np.log(face.aspect) * np.array([-0.5, 0.5])
                return rgb, [1 if face.sure else _IGNORED, *shape, *as_points(place).ravel()]
        return rgb, no_face

    def losses() -> Iterator[torch.Tensor]:
        shares = {"fairface": 0.42, "photos": 0.33, "elsewhere": 0.25, "mistakes": 0.2}
        rows = faces.draw(shares, steps * _BATCH, rng).reshape(steps, -1)
        mouth_rows = close_ups.draw(_ONLY_MOUTHS, steps * _BATCH, rng).reshape(steps, -1)
        for batch in zip(rows, mouth_rows, strict=True):
            pixels, targets = zip(*map(example, *batch), strict=True)
            target = torch.tensor(targets, dtype=torch.float32)
            output = network(convnet.standardized(np.stack(pixels)))[:, 0, 0]
            positive, known = target[:, 0] == 1, target[:, 0] != _IGNORED
            error = functional.binary_cross_entropy_with_logits(output[known, 0], target[known, 0])
            yield 0.15 * error + (output[positive, 1:] - target[positive, 1:]).abs().mean()

    convnet.fit(network, losses(), steps, rate)
