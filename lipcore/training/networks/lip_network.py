"""The recipe for the lip network, and for the larger teacher that cleans its labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LOWER, TOP, UPPER
from lipcore.models import lip_layout as layout
from lipcore.training.data.banks import Bank
from lipcore.training.data.mouths import SHARES
from lipcore.training.networks import convnet
from lipcore.training.networks.convnet import Conv, ConvNet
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
TEACHER_LAYERS = (
    Conv(32, stride=2),
    Conv(32),
    Conv(64, stride=2),
    Conv(64),
    Conv(64, skip=2),
    Conv(96, stride=2),
    Conv(96),
    Conv(96, skip=2),
    Conv(128, stride=2),
    Conv(128, skip=1),
    Conv(256, (3, 4)),
    Conv(layout.OUTPUTS, 1),
)
TEACHER_SHARES = {
    **SHARES,
    "helen": 0.17,
    "studio": 0.04,
    "muct": 0.1,
    "fairface": 0.42,
    "nothing": 0.05,
}

_BATCH = 64


def new_network(layers: Sequence[Conv]) -> ConvNet:
    """A network that starts out drawing an ellipse."""
    network = ConvNet(layers)
    angles = np.arange(contours.POINTS) * 2 * np.pi / contours.POINTS
    circle = -np.c_[np.cos(angles), np.sin(angles)]
    start = np.r_[(circle * (0.5, 0.2)).ravel(), (circle * (0.45, 0.05)).ravel(), 2, 0, -2.8]
    network.blocks[-1][0].bias.data = torch.tensor(start, dtype=torch.float32)
    return network


def loss(output: torch.Tensor, lips: NDArray[np.float32], visible: NDArray[Any]) -> torch.Tensor:
    """``lips`` is (N, 2, 32, 2) in window axes, and ``visible`` the share that is not covered."""
    sure = torch.tensor(np.interp(visible, (0.2, 0.55), (0, 1)), dtype=torch.float32)
    presence = functional.binary_cross_entropy_with_logits(output[:, layout.VISIBLE], sure)
    output, lips = output[visible > 0.2], lips[visible > 0.2]

    # A point that slides along the contour changes nothing, so the normal direction counts most.
    error = output[:, : layout.COORDINATES].reshape(lips.shape) - torch.from_numpy(lips)
    across = (error * torch.from_numpy(contours.normals(lips[:, :1])).float()).sum(-1).abs()
    scale = torch.from_numpy(contours.area(lips[:, 0]).clip(0.12) ** -0.5).float()
    distance = (across + 0.2 * error.abs().sum(-1)).mean(2) @ torch.tensor([0.6, 0.4])
    gap = (error[:, 1, UPPER, 1] - error[:, 1, LOWER, 1]).abs().mean()

    is_shut = torch.from_numpy((lips[:, 1, TOP] == lips[:, 1, BOTTOM]).all(axis=1)).float()
    stage = functional.binary_cross_entropy_with_logits(output[:, layout.SHUT], is_shut)
    log_error = output[:, layout.LOG_ERROR]  # the scale of a Laplace distribution
    doubt = log_error + (across[:, 0].mean(1) * scale).detach() * torch.exp(-log_error)
    return (
        (distance * scale).mean()
        + 0.3 * gap
        + 0.04 * presence
        + 0.015 * stage
        + 0.01 * doubt.mean()
    )


def train(
    network: ConvNet,
    bank: Bank,
    steps: int,
    rng: np.random.Generator,
    shares: dict[str, float] = SHARES,
    rate: float = 2.5e-3,
    hands: Bank | None = None,
) -> None:
    """Fit a network to random views of the bank."""
    views = MouthViews(bank, rng, hands=hands)

    def losses() -> Iterator[torch.Tensor]:
        for rows in bank.draw(shares, steps * _BATCH, rng).reshape(steps, -1):
            pixels, lips, visible = map(np.stack, zip(*map(views.view, rows), strict=True))
            yield loss(network(convnet.standardized(pixels))[:, 0, 0], lips, visible)

    convnet.fit(network, losses(), steps, rate)


def fine_tune(arrays: Arrays, bank: Bank, steps: int, rng: np.random.Generator) -> Arrays:
    """Adapt a finished lip network to a small bank."""
    network = ConvNet.from_arrays(LAYERS, arrays)
    train(network, bank, steps, rng, {"other": 0.88, "nothing": 0.12}, rate=2e-4)
    return network.arrays()
