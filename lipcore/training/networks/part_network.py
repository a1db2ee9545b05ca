"""The recipe for the part network, which says what each pixel around a mouth shows."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from lipcore.files import Arrays
from lipcore.models import part_layout as layout
from lipcore.training.data import classes
from lipcore.training.data.banks import Bank
from lipcore.training.data.classes import Allowed
from lipcore.training.networks import convnet
from lipcore.training.networks.batches import Source, batches
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic import things
from lipcore.training.synthetic.mouth_views import MouthViews

# A U-Net that works on cells of 4 x 4 pixels: wide maps at that size are faster than narrow ones
# at the pixels'.
LAYERS = (
    Conv(32, 6, layout.CELL, pad=(1, 1)),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(64, stride=2),
    Conv(64, skip=1),
    Conv(48),
    Conv(48, 1, source=4, skip=1),
    Conv(32),
    Conv(32, source=8, skip=1),
    Conv(32, skip=1),
    Conv(layout.CELLS[2], 1),
)

_BATCH = 32
_WRONG_LABELS = 0.004  # real photos hold tongues and things that nobody has labelled
_EDGE_WEIGHT = 3.0


def loss(output: torch.Tensor, allowed: Allowed, rng: np.random.Generator) -> torch.Tensor:
    """How unlikely the network finds it that each pixel shows one of its ``allowed`` classes.

    Edges within the mouth count most: a small opening has few pixels.
    """
    allowed = allowed[:, :, rng.integers(2) :: 2]
    edges = (allowed[:, 1:] != allowed[:, :-1]) & ((allowed[:, 1:] | allowed[:, :-1]) & 1 == 0)
    weights = np.ones(allowed.shape, np.float32)
    weights[:, 1:][edges] = weights[:, :-1][edges] = _EDGE_WEIGHT

    def by_cell(pixels: np.ndarray) -> torch.Tensor:
        cells = layout.SIDE // layout.CELL
        split = pixels.reshape(len(pixels), cells, layout.CELL, cells, layout.CELL_COLUMNS)
        return torch.from_numpy(split.swapaxes(2, 3).ravel())

    # With the classes first, the sums over them run along whole rows of memory.
    chances = output.reshape(-1, layout.CHANNELS).T.contiguous().softmax(0)
    bits = (by_cell(allowed) >> torch.arange(layout.CHANNELS, dtype=torch.uint8)[:, None]) & 1
    return -(((chances * bits).sum(0) + _WRONG_LABELS).log() * by_cell(weights)).mean()


def train(
    network: ConvNet,
    sources: Sequence[Source],
    covers: Bank,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Fit a network to random views of banks with pixel labels, some behind ``covers``."""

    def losses() -> Iterator[torch.Tensor]:
        for batch in batches(sources, steps, _BATCH, lambda bank: viewer(bank, covers, rng), rng):
            pixels = np.stack([view.pixels for view in batch])
            allowed = np.array([view.allowed for view in batch], classes.OTHER.dtype)
            yield loss(network(convnet.standardized(pixels)), allowed, rng)

    convnet.fit(network, losses(), steps, rate)


def viewer(bank: Bank, covers: Bank, rng: np.random.Generator) -> MouthViews:
    """Views as the network gets them: the contours have been found, so few are astray."""
    size, span = (layout.SIDE, layout.SIDE), layout.SPAN
    return MouthViews(bank, rng, *size, span, covers, drop=layout.DROP, covered=0.35, astray=0.03)


def fine_tune(arrays: Arrays, bank: Bank, steps: int, rng: np.random.Generator) -> Arrays:
    """Adapt a finished part network to a small bank whose rows come from ``parts.cut``."""
    network = ConvNet.from_arrays(LAYERS, arrays)
    shares = dict.fromkeys(bank.table["group"].tolist(), 1.0)
    backgrounds = Bank(
        bank.crops[..., :3], bank.table | {"group": np.full(len(bank.crops), "nothing")}
    )
    train(network, [(bank, shares)], things.few(backgrounds, rng), steps, 2e-4, rng)
    return network.arrays()
