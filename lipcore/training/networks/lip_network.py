"""The recipe for the lip network."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, LOWER, RIGHT, TOP, UPPER, Points
from lipcore.models import lip_layout as layout
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.batches import Source, batches
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic import things
from lipcore.training.synthetic.mouth_views import MouthViews, View

LAYERS = (
    Conv(16, stride=2),
    Conv(32, stride=2),
    Conv(32, skip=1),
    Conv(64, stride=2),
    Conv(64, skip=1),
    Conv(64, stride=2),
    Conv(64, skip=1),
    Conv(128, (3, 4)),
    Conv(layout.OUTPUTS, 1),
)
_BATCH = 64
_IN_SIGHT = 0.1, 0.35  # shares of the lips in view, at which they count as hidden and as found
_BARELY_OPEN = 0.06  # a gap, in mouth sizes


def new_network() -> ConvNet:
    """A network that starts out drawing an ellipse."""
    network = ConvNet(LAYERS)
    angles = np.arange(contours.POINTS) * 2 * np.pi / contours.POINTS
    circle = -np.c_[np.cos(angles), np.sin(angles)]
    start = np.r_[(circle * (0.5, 0.2)).ravel(), (circle * (0.45, 0.05)).ravel(), 2, 0, -2.8, -2]
    network.blocks[-1][0].bias.data = torch.tensor(start, dtype=torch.float32)
    return network


def loss(output: torch.Tensor, views: Sequence[View]) -> torch.Tensor:
    """How far (N, ``OUTPUTS``) outputs are from the truth of their views."""
    columns = zip(*((v.lips, v.visible, v.hidden, v.soft) for v in views), strict=True)
    lips, visible, hidden, soft = map(np.stack, columns)
    sure = torch.tensor(np.interp(visible, _IN_SIGHT, (0, 1)), dtype=torch.float32)
    presence = functional.binary_cross_entropy_with_logits(output[:, layout.VISIBLE], sure)
    seen = visible > _IN_SIGHT[0]
    output, lips, hidden, soft = output[seen], lips[seen], hidden[seen], soft[seen]
    cover = functional.binary_cross_entropy_with_logits(
        output[:, layout.HIDDEN], torch.from_numpy(hidden).float()
    )

    # A point that slides along the contour changes nothing, so the normal direction counts most.
    error = output[:, : layout.COORDINATES].reshape(lips.shape) - torch.from_numpy(lips)
    across = (error * torch.from_numpy(contours.normals(lips[:, :1])).float()).sum(-1).abs()
    scale = torch.from_numpy(contours.area(lips[:, 0]).clip(0.12) ** -0.5).float()
    distance = (across + 0.2 * error.abs().sum(-1)).mean(2) @ torch.tensor([0.6, 0.4])
    gap = (error[:, 1, UPPER, 1] - error[:, 1, LOWER, 1]).abs().mean()
    ends = error[:, 1, [LEFT, RIGHT], 0].abs().mean()  # where the opening ends

    stage = _stage_loss(output[:, layout.SHUT], lips, soft)
    log_error = output[:, layout.LOG_ERROR]  # the scale of a Laplace distribution
    doubt = log_error + (across[:, 0].mean(1) * scale).detach() * torch.exp(-log_error)
    return (
        (distance * scale).mean()
        + 0.3 * gap
        + 0.04 * ends
        + 0.03 * cover
        + 0.04 * presence
        + 0.03 * stage
        + 0.01 * doubt.mean()
    )


def _stage_loss(logits: torch.Tensor, lips: Points, soft: NDArray[np.bool_]) -> torch.Tensor:
    """Barely open mouths are rare, and in soft pictures many of them are labelled as shut."""
    gaps = np.abs(lips[:, 1, BOTTOM] - lips[:, 1, TOP]).max(axis=1)
    weights = np.select([(gaps == 0) & soft, (gaps > 0) & (gaps < _BARELY_OPEN)], [0.3, 2], 1)
    return functional.binary_cross_entropy_with_logits(
        logits, torch.from_numpy(gaps == 0).float(), torch.from_numpy(weights).float()
    )


def train(
    network: ConvNet,
    sources: Sequence[Source],
    covers: Bank,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Fit a network to random views of some banks, with ``covers`` in front of some."""
    viewer = partial(MouthViews, rng=rng, things=covers)

    def losses() -> Iterator[torch.Tensor]:
        for batch in batches(sources, steps, _BATCH, viewer, rng):
            pixels = np.stack([view.pixels for view in batch])
            yield loss(network(convnet.standardized(pixels))[:, 0, 0], batch)

    convnet.fit(network, losses(), steps, rate)


def fine_tune(arrays: Arrays, bank: Bank, steps: int, rng: np.random.Generator) -> Arrays:
    """Adapt a finished lip network to a small bank."""
    network = ConvNet.from_arrays(LAYERS, arrays)
    sources = [(bank, {"other": 0.88, "nothing": 0.12})]
    train(network, sources, things.few(bank, rng), steps, 2e-4, rng)
    return network.arrays()
