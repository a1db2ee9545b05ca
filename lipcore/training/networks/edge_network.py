"""The recipe for the edge network, which moves the lip network's contours onto the true edges."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from lipcore import kernels
from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import BY_ARC, POINTS, Points
from lipcore.kernels import LipReader, Picture
from lipcore.media import pictures
from lipcore.models.lip_layout import STEPS
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.batches import Source, mixed
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic import things
from lipcore.training.synthetic.mouth_views import MouthViews, View
from lipcore.windows import Window, as_points

_ALONG = 1, 0
LAYERS = (
    Conv(16, (3, 4), 2, pad=(1, 1)),
    Conv(48, (3, 6), (1, 6), pad=_ALONG),  # each arc by itself, with the same weights
    Conv(64, (3, 4), pad=_ALONG),  # the four together
    Conv(64, (3, 1), skip=1, pad=_ALONG),
    Conv(64, (3, 1), skip=1, pad=_ALONG),
    Conv(8, (3, 1), pad=_ALONG),
)

_VIEW = 112, 84
_SPAN = _VIEW[0] / STEPS
_MIDDLE = complex(_VIEW[0] - 1, _VIEW[1] - 1) / 2
_BATCH = 48
_FRESH = 16  # new views in a step: making one takes longer than learning from it
_KEPT = 4096
_WAVES = np.exp(2j * np.pi * np.arange(POINTS)[:, None] / POINTS * np.arange(-3, 4))


def train(
    network: ConvNet,
    reader: LipReader,
    sources: Sequence[Source],
    covers: Bank,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Fit a network to what the reader's lip network gets wrong in random views of some banks."""
    views = mixed(
        sources, steps * _FRESH, lambda bank: MouthViews(bank, rng, *_VIEW, _SPAN, covers), rng
    )
    kept: list[tuple[Picture, Points, Points]] = []

    def losses() -> Iterator[torch.Tensor]:
        while fresh := list(islice(views, _FRESH)):
            kept.extend(filter(None, (_read(reader, view) for view in fresh)))
            del kept[:-_KEPT]
            if not kept:
                continue
            chosen = (kept[index] for index in rng.integers(len(kept), size=_BATCH))
            seen, starts, truths = zip(*chosen, strict=True)
            # It has seen these pictures, so the lip network errs less than it will.
            shaken = np.stack(starts) + _wobble(rng)
            ribbons, normals = map(np.stack, zip(*map(kernels.ribbon, seen, shaken), strict=True))
            yield _loss(network(convnet.standardized(ribbons)), shaken, normals, np.stack(truths))

    convnet.fit(network, losses(), steps, rate)


def fine_tune(
    arrays: Arrays, reader: LipReader, bank: Bank, steps: int, rng: np.random.Generator
) -> Arrays:
    """Adapt a finished edge network to a small bank."""
    network = ConvNet.from_arrays(LAYERS, arrays)
    train(network, reader, [(bank, {"other": 1.0})], things.few(bank, rng), steps, 4e-4, rng)
    return network.arrays()


def _read(reader: LipReader, view: View) -> tuple[Picture, Points, Points] | None:
    """A view, and the lips found in it and the true ones; unless those are too far to reach."""
    picture, truth = (
        pictures.from_array(view.pixels),
        view.lips * STEPS + as_points(np.array(_MIDDLE)),
    )
    start = as_points(reader.read(picture, Window(_MIDDLE, STEPS))[0])
    start = start.reshape(truth.shape)
    within_reach = view.visible > 0.5 and np.abs(start - truth).mean() < 0.08 * STEPS
    return (picture, start, truth) if within_reach else None


def _wobble(rng: np.random.Generator) -> Points:
    """Smooth errors, (N, 2, 32, 2), most of which both contours share."""
    shape = _BATCH, 3, _WAVES.shape[1]
    waves = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) @ _WAVES.T
    return as_points((waves[:, :1] + waves[:, 1:]) * rng.uniform(0, 0.48, (_BATCH, 1, 1)))


def _loss(output: torch.Tensor, starts: Points, normals: Points, truths: Points) -> torch.Tensor:
    def by_arc(points: Points) -> torch.Tensor:
        return torch.from_numpy(points.reshape(len(points), -1, 2)[:, BY_ARC]).float()

    outward, shifts = by_arc(normals), output.reshape(len(output), *BY_ARC.shape, 2)
    along = outward.flip(-1) * torch.tensor([-1.0, 1.0])
    error = by_arc(starts - truths) + outward * shifts[..., :1] + along * shifts[..., 1:]
    across = (error * by_arc(kernels.lip_normals(truths))).sum(-1).abs()
    distance = (across + 0.1 * error.abs().sum(-1)).mean(1) @ torch.tensor([0.3, 0.2, 0.2, 0.3])
    gap = (error[:, :, 1, 1] - error[:, :, 2, 1]).abs().mean() / STEPS
    sizes = contours.area(truths[:, 0]).clip(0.12 * STEPS**2) ** 0.5
    return (distance / torch.from_numpy(sizes).float()).mean() + 0.2 * gap
