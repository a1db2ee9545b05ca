"""The recipe for the lip network."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, LOWER, RIGHT, TOP, UPPER
from lipcore.models import lip_layout as layout
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.batches import Source, batches
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic import things
from lipcore.training.synthetic.mouth_views import MouthViews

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


def new_network() -> ConvNet:
    """A network that starts out drawing an ellipse."""
    network = ConvNet(LAYERS)
    angles = np.arange(contours.POINTS) * 2 * np.pi / contours.POINTS
    circle = -np.c_[np.cos(angles), np.sin(angles)]
    start = np.r_[(circle * (0.5, 0.2)).ravel(), (circle * (0.45, 0.05)).ravel(), 2, 0, -2.8, -2]
    network.blocks[-1][0].bias.data = torch.tensor(start, dtype=torch.float32)
    return network


def loss(
    output: torch.Tensor, lips: NDArray[np.float32], visible: NDArray[Any], hidden: NDArray[Any]
) -> torch.Tensor:
    """``lips`` is (N, 2, 32, 2) in window axes; the others are as in ``View``."""
    sure = torch.tensor(np.interp(visible, (0.2, 0.55), (0, 1)), dtype=torch.float32)
    presence = functional.binary_cross_entropy_with_logits(output[:, layout.VISIBLE], sure)
    output, lips, hidden = output[visible > 0.2], lips[visible > 0.2], hidden[visible > 0.2]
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

    is_shut = torch.from_numpy((lips[:, 1, TOP] == lips[:, 1, BOTTOM]).all(axis=1)).float()
    stage = functional.binary_cross_entropy_with_logits(output[:, layout.SHUT], is_shut)
    log_error = output[:, layout.LOG_ERROR]  # the scale of a Laplace distribution
    doubt = log_error + (across[:, 0].mean(1) * scale).detach() * torch.exp(-log_error)
    return (
        (distance * scale).mean()
        + 0.3 * gap
        + 0.04 * ends
        + 0.03 * cover
        + 0.04 * presence
        + 0.02 * stage
        + 0.01 * doubt.mean()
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
            pixels, *truth = map(np.stack, list(zip(*batch, strict=True))[:4])
            yield loss(network(convnet.standardized(pixels))[:, 0, 0], *truth)

    convnet.fit(network, losses(), steps, rate)


def fine_tune(arrays: Arrays, bank: Bank, steps: int, rng: np.random.Generator) -> Arrays:
    """Adapt a finished lip network to a small bank."""
    network = ConvNet.from_arrays(LAYERS, arrays)
    sources = [(bank, {"other": 0.88, "nothing": 0.12})]
    train(network, sources, things.few(bank, rng), steps, 2e-4, rng)
    return network.arrays()
