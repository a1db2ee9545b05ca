"""The recipe's steps for the network that finds hands and things in front of the lower face."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch.nn import functional

from lipcore import models
from lipcore.files import Arrays
from lipcore.models import cover as layout
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic.degrade import Pixels
from lipcore.training.synthetic.mouth_views import MouthViews
from lipcore.training.workshop import Workshop

# A U-Net like the part network, but narrower, and with one more level to see a whole hand.
LAYERS = (
    Conv(16, 6, layout.CELL, pad=(1, 1)),
    Conv(32, stride=2),
    Conv(32, skip=1),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(48, skip=1),
    Conv(32),
    Conv(32, 1, source=5, skip=1),
    Conv(16),
    Conv(16, source=9, skip=1),
    Conv(layout.SPLIT**2, 1),
)

_BATCH = 32
_FLAT = 0.25
_FACES = 10_000  # rows of the bank, which are kept in memory
_SHARES = {"fairface": 0.5, "other": 0.2, "helen": 0.08, "muct": 0.08, "clips": 0.14}
_THING_COUNTS = (0.3, 0.55, 0.15)  # the chances of none, one and two
_SCATTER = 0.6, 0.5  # of their places around the mouth, in mouth sizes
_BELOW = 0.3  # most things come from below
_SOFT = 0.25  # the share of views that are of a small face


class _Views(MouthViews):
    """Wide views, with things anywhere in them."""

    def covered(self, row: int, things: Bank, flat: float) -> tuple[Pixels, Pixels]:
        """A view of a row of the bank, and how much of each pixel is covered.

        ``flat`` is the share of things that get one color and cast no shadow, as graphics do.
        """
        rng, bank = self._rng, self._bank
        rgb = self._warp(bank.crops[row], bank.table["lips"][row], self._near())[0]
        # Hands take the color of the first and the last row, which here would be the clothes'.
        face = rgb[len(rgb) // 6 : len(rgb) // 2, layout.WIDTH // 3 : -layout.WIDTH // 3]
        rgb = cv2.copyMakeBorder(rgb, 1, 1, 0, 0, cv2.BORDER_CONSTANT, value=cv2.mean(face))
        cover = np.zeros(rgb.shape[:2], np.float32)
        for _ in range(rng.choice(len(_THING_COUNTS), p=_THING_COUNTS)):
            place = self._middle + rng.normal((0, _BELOW), _SCATTER) * self._pixels_per_axis
            behind, (rgb, more) = rgb, self._with_thing(rgb, place, things)
            if flat and rng.random() < flat:
                color = np.full_like(behind, rng.integers(256, size=rng.choice((1, 3))))
                rgb = cv2.blendLinear(color, behind, more, 1 - more)
            cover = np.maximum(cover, more)
        rgb, cover = rgb[1:-1], cover[1:-1]
        if rng.random() < _SOFT:
            rgb = self._degrader.softened(rgb, rng.uniform(0.4, 0.9))
        return self._degrader.camera(rgb, 0.05, 0.5), cover


def train_cover(shop: Workshop, rng: np.random.Generator) -> None:
    """A first network, on things as they are."""
    shop.keep("cover", _fitted(ConvNet(LAYERS), shop, shop.scaled(8000), 4e-3, 0, rng))


def polish_cover(shop: Workshop, rng: np.random.Generator) -> None:
    """It goes on, with some things in one flat color. Writes cover.npz."""
    network = ConvNet.from_arrays(LAYERS, shop.kept("cover"))
    arrays = _fitted(network, shop, shop.scaled(2500), 1e-3, _FLAT, rng)
    shop.ship("cover", models.joined(cover=arrays), ["banks", "things", "cover", "polish-cover"])


def _fitted(
    network: ConvNet, shop: Workshop, steps: int, rate: float, flat: float, rng: np.random.Generator
) -> Arrays:
    mouths, things = shop.bank("mouths"), shop.bank("things")
    faces = mouths.part(np.sort(mouths.draw(_SHARES, shop.scaled(_FACES), rng)))
    views = _Views(faces, rng, layout.WIDTH, layout.HEIGHT, layout.SPAN, things, astray=0.1)

    def losses() -> Iterator[torch.Tensor]:
        for rows in rng.integers(len(faces.crops), size=(steps, _BATCH)):
            pixels, covers = zip(*(views.covered(row, things, flat) for row in rows), strict=True)
            cells = network(convnet.standardized(np.stack(pixels))).permute(0, 3, 1, 2)
            truth = torch.from_numpy(np.stack(covers))[:, None]
            yield functional.binary_cross_entropy_with_logits(
                functional.pixel_shuffle(cells, layout.SPLIT),
                functional.avg_pool2d(truth, layout.CELL // layout.SPLIT),
            )

    convnet.fit(network, losses(), steps, rate)
    return network.arrays()
