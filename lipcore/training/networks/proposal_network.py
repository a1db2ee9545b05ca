"""The recipe for the proposal network, which finds likely faces and mouths."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.models import face_layout as layout
from lipcore.training.data import scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.networks.scene_draws import (
    CELLS,
    FRESH,
    VIEW,
    WINDOW_MIRROR,
    Values,
    edges_around,
    random_roll,
    scatter,
    with_heads,
)
from lipcore.training.synthetic.degrade import Pixels
from lipcore.training.synthetic.scene_views import Change, SceneViews
from lipcore.windows import Window, as_points

LAYERS = (
    Conv(32, 4, stride=4),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(48, skip=1),
    Conv(32, 1, rectify=False),
    Conv(32, source=5, skip=1),
    Conv(48, 1),
    Conv(2 * layout.WINDOW_OUTPUTS, 1),
)
_IGNORED = -1
_PROPOSAL_CHANGES = {
    Change.NONE: 0.64,
    Change.YAWN: 0.09,
    Change.TONGUE: 0.07,
    Change.HEADSET: 0.08,
    Change.MASK: 0.03,
    Change.OBSTACLE: 0.09,
}


def train(
    network: ConvNet,
    bank: Bank,
    steps: int,
    schedule: int,
    rate: float,
    rng: np.random.Generator,
    heads: Bank | None = None,
) -> None:
    """Fit the network that finds faces and mouths, at any roll.

    It takes the first ``steps`` of a ``schedule`` of so many, at whose end the rate is 0.
    """
    shares = {"fairface": 0.2, "photos": 0.2, "turned": 0.13, "close": 0.24, "elsewhere": 0.23}
    draws = with_heads(bank, heads, VIEW, shares, _PROPOSAL_CHANGES, rng)
    weights = torch.tensor([0.5, 0.5, 2, 0.7, 0.7])

    def losses() -> Iterator[torch.Tensor]:
        before = None
        for step in range(steps):
            examples = [_scene(*next(draws), rng) for _ in range(FRESH)]
            fresh = tuple(map(np.stack, zip(*examples, strict=True)))
            old_pixels, old_targets = before or fresh
            pixels = np.concatenate([fresh[0], old_pixels[:, :, ::-1]])
            targets = np.concatenate([fresh[1], old_targets[:, :, ::-1] * WINDOW_MIRROR])
            before = fresh
            if step % 2:  # or else every cell would have the border in sight
                pixels, targets = _tiled(pixels), _tiled(targets)
            target = torch.from_numpy(targets)
            output = network(torch.from_numpy(pixels).float()).reshape(target.shape)
            positive, known = target[..., 0] == 1, target[..., 0] != _IGNORED
            error = functional.binary_cross_entropy_with_logits(
                output[..., 0], positive.float(), known.float(), reduction="sum"
            )
            misplacement = ((output - target)[positive][:, 1:].abs() * weights).sum()
            yield (error + misplacement) / positive.sum().clamp(min=1)

    convnet.fit(network, losses(), schedule, rate)


def _tiled(views: NDArray[np.generic]) -> NDArray[np.generic]:
    """Each four views as one."""
    count, side, _, *rest = views.shape
    return (
        views.reshape(count // 4, 2, 2, side, side, *rest)
        .swapaxes(2, 3)
        .reshape(count // 4, 2 * side, 2 * side, *rest)
    )


def _scene(
    views: SceneViews, row: int, change: Change, rng: np.random.Generator
) -> tuple[Pixels, Values]:
    """A view for the proposal network, and its (rows, columns, 2, WINDOW_OUTPUTS) target."""
    group, edges = views.bank.table["group"][row], None
    size = 0.92 * layout.SMALLEST * (1.15 * layout.LARGEST / layout.SMALLEST) ** rng.random()
    if group == "elsewhere":
        at = Window(scenes.MIDDLE + scatter(rng, 12), rng.uniform(50, 190) * random_roll(rng, 0.5))
        edges = edges_around(Window(at.center, 40), rng) if rng.random() < 0.25 else None
    else:
        face = views.subjects(row)[0]
        subject = face.mouth if group == "close" else face.window
        if group == "close" and rng.random() < 0.45:
            edges = edges_around(subject, rng)
        upright = 0.75 if size < 16 or group == "close" else 0.45
        width = VIEW * abs(subject.axis) / size * random_roll(rng, upright)
        shift = complex(*rng.uniform(-0.5, 0.5, 2)) * max(1 - 0.6 * size / VIEW, 0.3)
        at = Window(subject.center + shift * width, width)
    pixels, subjects = views.view(row, at, change, edges, gray=0.35 if group == "close" else 0.15)
    target = np.zeros((*CELLS.shape, 2, layout.WINDOW_OUTPUTS), np.float32)
    for index, face in enumerate(subjects):
        _mark(target[:, :, layout.FACE], face.window, sure=face.sure and edges is None)
        if face.change is not Change.MASK:
            in_sight = face.sure and (edges is None or index == 0)
            _mark(target[:, :, layout.MOUTH], face.mouth, sure=in_sight)
    return pixels, target


def _mark(target: Values, window: Window, *, sure: bool) -> None:
    """Write one face or mouth into a (rows, columns, WINDOW_OUTPUTS) target."""
    way, size = window.center - CELLS, abs(window.axis)
    if not 0.5 * layout.SMALLEST < size < 1.7 * layout.LARGEST:
        return
    distance = np.abs(way)
    target[(distance < 0.35 * size + 4) & (target[..., 0] == 0), 0] = _IGNORED
    if sure and 0.9 * layout.SMALLEST < size < 1.15 * layout.LARGEST:
        near, direction = distance < max(0.2 * size, 6), window.axis / size
        target[near] = 1, 0, 0, math.log(size / layout.TYPICAL_SIZE), direction.real, direction.imag
        target[near, layout.WAY] = as_points(way[near] / layout.CELL)
