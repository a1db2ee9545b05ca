"""The recipe's steps for the detector. They follow ``scenes`` and ``head-faces``."""

import numpy as np

from lipcore import models
from lipcore.training.data import scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import face_network, mouth_network, proposal_network
from lipcore.training.networks.batches import Shares, sources_of
from lipcore.training.networks.convnet import ConvNet
from lipcore.training.workshop import Workshop

_STEPS = (
    "scenes",
    "head-faces",
    "proposals",
    "polish-proposals",
    "mouth-check",
    "face-check",
    "finder",
)
_FOR_PROPOSALS = {
    "fairface": 6000,
    "photos": 4500,
    "turned": 4500,
    "close": 6000,
    "elsewhere": 10_000,
}
_FOR_MOUTHS = {"photos": 2000, "turned": 4500, "close": 12_000, "elsewhere": 12_000}
_CLOSE_UPS: Shares = {
    "mouths": {
        "helen": 0.1,
        "other": 0.12,
        "muct": 0.08,
        "clips": 0.06,
        "nothing": 0.1,
        "eyes": 0.08,
    },
    "drawn": {"slit": 0.03, "hole": 0.04, "tongue": 0.12},
    "rendered": {"front": 0.12, "side": 0.06},
    "found": {"mistakes": 0.02, "hands": 0.07},
}
_FOR_FACES = {"fairface": 10_000, "photos": 4500, "turned": 5000, "close": 300, "elsewhere": 8000}


def train_proposals(shop: Workshop, rng: np.random.Generator) -> None:
    """The proposal network, at a high rate until its loss levels off."""
    network, bank = ConvNet(proposal_network.LAYERS), _scenes(shop, _FOR_PROPOSALS, rng)
    proposal_network.train(network, bank, shop.scaled(10_500), shop.scaled(26_000), 4e-3, rng)
    shop.keep("proposals", network.arrays())


def polish_proposals(shop: Workshop, rng: np.random.Generator) -> None:
    """The same, with its norms folded in, at a rate that falls to 0."""
    network, bank = _proposals(shop, "proposals"), _scenes(shop, _FOR_PROPOSALS, rng)
    proposal_network.train(network, bank, shop.scaled(3500), shop.scaled(3500), 1e-3, rng)
    shop.keep("polish-proposals", network.arrays())


def train_mouth_check(shop: Workshop, rng: np.random.Generator) -> None:
    """The mouth network, against the proposal network's mistakes."""
    network, bank = ConvNet(mouth_network.LAYERS), _scenes(shop, _FOR_MOUTHS, rng)
    proposals = _proposals(shop, "polish-proposals")
    mouth_network.train(network, bank, proposals, shop.scaled(8000), 3e-3, rng)
    shop.keep("mouth-check", network.state())


def train_face_check(shop: Workshop, rng: np.random.Generator) -> None:
    """The face network, likewise."""
    bank, proposals = _scenes(shop, _FOR_FACES, rng), _proposals(shop, "polish-proposals")
    network = ConvNet(face_network.LAYERS)
    face_network.train(network, bank, _heads(shop), proposals, shop.scaled(24_000), 3e-3, rng)
    shop.keep("face-check", network.state())


def ship(shop: Workshop, rng: np.random.Generator) -> None:
    """Show the proposal network rendered heads, and write finder.npz."""
    proposals, steps = _proposals(shop, "polish-proposals"), shop.scaled(5000)
    bank = _scenes(shop, _FOR_PROPOSALS | {"fairface": 4000}, rng)
    proposal_network.train(proposals, bank, steps, steps, 1e-3, rng, _heads(shop))
    mouth = ConvNet.from_state(mouth_network.LAYERS, shop.kept("mouth-check"))
    face = ConvNet.from_state(face_network.LAYERS, shop.kept("face-check"))
    arrays = models.joined(proposals=proposals.arrays(), mouth=mouth.arrays(), face=face.arrays())
    shop.ship("finder", arrays, _STEPS)


def steady_eyes(shop: Workshop, rng: np.random.Generator) -> None:
    """Teach the face network that a smile moves nothing else, and write finder.npz again."""
    arrays = models.read("finder", shop.output / "finder.npz")
    proposals = ConvNet.from_arrays(proposal_network.LAYERS, models.part(arrays, "proposals"))
    face = ConvNet.from_state(face_network.LAYERS, shop.kept("face-check"))
    bank, steps = _scenes(shop, _FOR_FACES, rng), shop.scaled(14_000)
    face_network.train(face, bank, _heads(shop), proposals, steps, 1.2e-3, rng, twins=12)
    shop.ship("finder", arrays | models.joined(face=face.arrays()), [*_STEPS, "steady-eyes"])


def close_ups(shop: Workshop, rng: np.random.Generator) -> None:
    """Show the mouth network the lip network's banks, and write finder.npz again."""
    arrays = models.read("finder", shop.output / "finder.npz")
    proposals = ConvNet.from_arrays(proposal_network.LAYERS, models.part(arrays, "proposals"))
    mouth = ConvNet.from_state(mouth_network.LAYERS, shop.kept("mouth-check"))
    bank, steps = _scenes(shop, _FOR_MOUTHS, rng), shop.scaled(14_000)
    sources = sources_of(shop, _CLOSE_UPS, shop.kept("relabelled"))
    mouth_network.train(mouth, bank, proposals, steps, 2e-3, rng, sources, shop.loaded("things"))
    steps_run = *_STEPS, "steady-eyes", "things", "draw", "rendered", "last-adopt", "close-ups"
    shop.ship("finder", arrays | models.joined(mouth=mouth.arrays()), steps_run)


def _proposals(shop: Workshop, step: str) -> ConvNet:
    network = ConvNet.from_arrays(proposal_network.LAYERS, shop.kept(step))
    network.blocks[0].requires_grad_(False)  # folded, these weights are smaller than Adam's steps
    return network


def _heads(shop: Workshop) -> Bank | None:
    return scenes.of_rendered(shop.bank("head-faces")) if "ict" in shop.used else None


def _scenes(shop: Workshop, most: dict[str, int], rng: np.random.Generator) -> Bank:
    """At ``most`` so many training rows of each group, in memory: under 2 GB in all."""
    bank = shop.bank("scenes")
    usable = ~bank.table["held_out"] & (bank.table["weight"] > 0)
    rows = [
        rng.permutation(np.flatnonzero(usable & (bank.table["group"] == group)))[:count]
        for group, count in most.items()
    ]
    return bank.part(np.sort(np.concatenate(rows)))
