"""The recipe's steps for the detector. They follow ``scenes`` and ``head-faces``."""

import numpy as np

from lipcore import models
from lipcore.training.data import scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import detector
from lipcore.training.networks.convnet import ConvNet
from lipcore.training.workshop import Workshop

_FOR_PROPOSALS = {
    "fairface": 6000,
    "photos": 4500,
    "turned": 4500,
    "close": 6000,
    "elsewhere": 10_000,
}


def train_proposals(shop: Workshop, rng: np.random.Generator) -> None:
    """The proposal network, at a high rate until its loss levels off."""
    network, bank = ConvNet(detector.PROPOSAL_LAYERS), _scenes(shop, _FOR_PROPOSALS, rng)
    detector.train_proposals(network, bank, shop.scaled(10_500), shop.scaled(26_000), 4e-3, rng)
    shop.keep("proposals", network.arrays())


def polish_proposals(shop: Workshop, rng: np.random.Generator) -> None:
    """The same, with its norms folded in, at a rate that falls to 0."""
    network = ConvNet.from_arrays(detector.PROPOSAL_LAYERS, shop.kept("proposals"))
    network.blocks[0].requires_grad_(False)  # folded, these weights are smaller than Adam's steps
    bank, steps = _scenes(shop, _FOR_PROPOSALS, rng), shop.scaled(3500)
    detector.train_proposals(network, bank, steps, steps, 1e-3, rng)
    shop.keep("polish-proposals", network.arrays())


def train_mouth_check(shop: Workshop, rng: np.random.Generator) -> None:
    """The mouth network, against the proposal network's mistakes."""
    most = {"photos": 2000, "turned": 4500, "close": 12_000, "elsewhere": 12_000}
    bank, steps = _scenes(shop, most, rng), shop.scaled(8000)
    shop.keep("mouth-check", detector.train_mouths(bank, _proposals(shop), steps, rng).state())


def train_face_check(shop: Workshop, rng: np.random.Generator) -> None:
    """The face network, likewise."""
    most = {"fairface": 10_000, "photos": 4500, "turned": 5000, "close": 300, "elsewhere": 8000}
    bank, steps = _scenes(shop, most, rng), shop.scaled(24_000)
    heads = scenes.of_rendered(shop.bank("head-faces")) if "ict" in shop.used else None
    shop.keep("face-check", detector.train_faces(bank, heads, _proposals(shop), steps, rng).state())


def ship(shop: Workshop, rng: np.random.Generator) -> None:
    """Write finder.npz."""
    arrays = models.joined(
        proposals=_proposals(shop).arrays(),
        mouth=ConvNet.from_state(detector.MOUTH_LAYERS, shop.kept("mouth-check")).arrays(),
        face=ConvNet.from_state(detector.FACE_LAYERS, shop.kept("face-check")).arrays(),
    )
    shop.ship(
        "finder", arrays, ["proposals", "polish-proposals", "mouth-check", "face-check", "finder"]
    )


def _proposals(shop: Workshop) -> ConvNet:
    return ConvNet.from_arrays(detector.PROPOSAL_LAYERS, shop.kept("polish-proposals"))


def _scenes(shop: Workshop, most: dict[str, int], rng: np.random.Generator) -> Bank:
    """At ``most`` so many training rows of each group, in memory: under 2 GB in all."""
    bank = shop.bank("scenes")
    usable = ~bank.table["held_out"] & (bank.table["weight"] > 0)
    rows = [
        rng.permutation(np.flatnonzero(usable & (bank.table["group"] == group)))[:count]
        for group, count in most.items()
    ]
    return bank.part(np.sort(np.concatenate(rows)))
