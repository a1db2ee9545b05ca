"""The recipe's steps for the lip, edge and part networks, in their order.

The first labels are people's and MediaPipe's, and are wrong about small and round openings. So
drafts of the networks learn those from drawn and rendered mouths, and then correct the real ones.
"""

import numpy as np

from lipcore import models
from lipcore.files import Arrays
from lipcore.models import networks
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.training.networks import (
    calibration,
    conventions,
    edge_network,
    lip_network,
    mistakes,
    part_network,
    relabel,
)
from lipcore.training.networks.batches import Shares, sources_of
from lipcore.training.networks.convnet import ConvNet
from lipcore.training.workshop import Workshop

_FOR_PARTS: Shares = {
    "real": {"real": 0.24, "fairface": 0.13},
    "drawn": {"shut": 0.08, "slit": 0.09, "hole": 0.08, "tongue": 0.1},
    "rendered": {"front": 0.19, "side": 0.09},
}
_FOR_LIPS: Shares = {
    "mouths": {
        **{"helen": 0.085, "studio": 0.025, "muct": 0.055, "other": 0.1},
        **{"fairface": 0.29, "clips": 0.075, "nothing": 0.05, "eyes": 0.02},
    },
    "drawn": {"shut": 0.02, "slit": 0.03, "hole": 0.03, "tongue": 0.04},
    "rendered": {"front": 0.08, "side": 0.1},
}
_FOR_POLISH: Shares = {
    "mouths": _FOR_LIPS["mouths"] | {"helen": 0.1, "other": 0.12, "fairface": 0.26},
    "drawn": {"shut": 0.02, "slit": 0.035, "hole": 0.035, "tongue": 0.04},
    "rendered": {"front": 0.06, "side": 0.09},
    "found": {"turned": 0.08, mistakes.GROUP: 0.015, "hands": 0.03, "noses": 0.01},
}
# Mostly people's labels: FairFace's soft crops do harm here.
_FOR_EDGES: Shares = {
    "mouths": {"helen": 0.3, "studio": 0.1, "muct": 0.14, "other": 0.14, "clips": 0.06},
    "drawn": {"shut": 0.01, "slit": 0.04, "hole": 0.04, "tongue": 0.03},
    "rendered": {"front": 0.07, "side": 0.07},
    "found": {"turned": 0.03},
}
_STEPS = (
    *("banks", "things", "draw", "heads", "second-head", "rendered", "draft", "teacher"),
    *("relabel", "lips", "adopt", "polish", "readopt", "repolish", "last-adopt", "finish"),
    *("edges", "parts", "polish-parts", "network"),
)


def draft_lips(shop: Workshop, rng: np.random.Generator) -> None:
    """The lip network, on the first labels."""
    network, sources = lip_network.new_network(), sources_of(shop, {"mouths": mouths.SHARES})
    lip_network.train(network, sources, shop.loaded("things"), shop.scaled(24_000), 3e-3, rng)
    shop.keep("draft", network.state())


def draft_parts(shop: Workshop, rng: np.random.Generator) -> None:
    """The part network, on made mouths and on what is known of real ones."""
    network, sources = ConvNet(part_network.LAYERS), sources_of(shop, _FOR_PARTS)
    part_network.train(network, sources, shop.loaded("things"), shop.scaled(24_000), 4e-3, rng)
    shop.keep("teacher", network.state())


def relabel_openings(shop: Workshop, rng: np.random.Generator) -> None:
    """The part network redraws the real mouths' inner contours."""
    teacher = ConvNet.from_state(part_network.LAYERS, shop.kept("teacher")).arrays()
    table = relabel.with_true_openings(shop.bank("mouths"), networks.part_network(teacher))
    shop.keep("relabelled", table)


def train_lips(shop: Workshop, rng: np.random.Generator) -> None:
    """The lip network goes on, with those labels and with the made mouths."""
    network = ConvNet.from_state(lip_network.LAYERS, shop.kept("draft"))
    sources = sources_of(shop, _FOR_LIPS, shop.kept("relabelled"))
    lip_network.train(network, sources, shop.loaded("things"), shop.scaled(32_000), 2.5e-3, rng)
    shop.keep("lips", network.state())


def adopt(shop: Workshop, rng: np.random.Generator) -> None:
    """It labels the real profiles, and shows what it takes for lips where there are none."""
    _find(shop, "lips", rng)


def polish(shop: Workshop, rng: np.random.Generator) -> None:
    """The lip network goes on, with those too."""
    _go_on(shop, "lips", "polished", 40_000, 1.5e-3, rng)


def readopt(shop: Workshop, rng: np.random.Generator) -> None:
    """``adopt`` again: it is now sure of more profiles, and makes other mistakes."""
    _find(shop, "polished", rng)


def repolish(shop: Workshop, rng: np.random.Generator) -> None:
    """``polish`` again."""
    _go_on(shop, "polished", "repolished", 45_000, 1.5e-3, rng)


def last_adopt(shop: Workshop, rng: np.random.Generator) -> None:
    """``adopt`` a third time."""
    _find(shop, "repolished", rng)


def finish(shop: Workshop, rng: np.random.Generator) -> None:
    """The lip network's last round."""
    _go_on(shop, "repolished", "finished", 45_000, 1e-3, rng)


def _find(shop: Workshop, lips: str, rng: np.random.Generator) -> None:
    teacher = networks.reader(_lips(shop, lips))
    bank = Bank(shop.bank("mouths").crops, shop.kept("relabelled"))
    searcher = networks.load()._replace(lips=teacher)
    found = [
        *mistakes.mine(shop.data, shop.sets, searcher, shop.scaled(24), rng),
        *mistakes.wander(shop.data, shop.sets, teacher, shop.scaled(40), rng),
        *relabel.adopted(shop.bank("mouths"), teacher),
    ]
    if found:
        Bank.write(shop.output / "found", found)
    shop.keep("weighed", relabel.with_hard_weights(bank, teacher))


def _go_on(
    shop: Workshop, start: str, result: str, steps: int, rate: float, rng: np.random.Generator
) -> None:
    network = ConvNet.from_state(lip_network.LAYERS, shop.kept(start))
    sources = sources_of(shop, _FOR_POLISH, shop.kept("weighed"))
    lip_network.train(network, sources, shop.loaded("things"), shop.scaled(steps), rate, rng)
    shop.keep(result, network.state())


def train_edges(shop: Workshop, rng: np.random.Generator) -> None:
    """The edge network, on what the finished lip network gets wrong."""
    network, reader = ConvNet(edge_network.LAYERS), networks.reader(_lips(shop, "finished"))
    sources, steps = sources_of(shop, _FOR_EDGES, shop.kept("relabelled")), shop.scaled(24_000)
    edge_network.train(network, reader, sources, shop.loaded("things"), steps, 6e-3, rng)
    shop.keep("edges", network.arrays())


def train_parts(shop: Workshop, rng: np.random.Generator) -> None:
    """The part network goes on, with real pixels that its draft has labelled."""
    network = ConvNet.from_state(part_network.LAYERS, shop.kept("teacher"))
    shop.keep("parts", _self_taught(shop, network, 20_000, 2e-3, rng))


def polish_parts(shop: Workshop, rng: np.random.Generator) -> None:
    """``parts`` again."""
    network = ConvNet.from_arrays(part_network.LAYERS, shop.kept("parts"))
    shop.keep("polished-parts", _self_taught(shop, network, 25_000, 1e-3, rng))


def _self_taught(
    shop: Workshop, network: ConvNet, steps: int, rate: float, rng: np.random.Generator
) -> Arrays:
    teacher = networks.part_network(network.arrays())
    Bank.write(shop.output / "settled", relabel.with_surer_pixels(shop.bank("real"), teacher))
    shares = {"settled" if name == "real" else name: each for name, each in _FOR_PARTS.items()}
    sources, covers = sources_of(shop, shares), shop.loaded("things")
    part_network.train(network, sources, covers, shop.scaled(steps), rate, rng)
    return network.arrays()


def ship(shop: Workshop, rng: np.random.Generator) -> None:
    """Writes network.npz, with its contours in the middle of the label sources' conventions."""
    lips = _lips(shop, "finished")
    edges = conventions.centered(lips, shop.kept("edges"), shop.data, shop.sets)
    lips = calibration.calibrated(lips, edges, shop.data, shop.sets)
    made = [shop.bank(name) for name in ("drawn", "rendered") if (shop.output / name).exists()]
    lips = calibration.sure_of_closures(lips, made)
    parts = shop.kept("polished-parts")
    shop.ship("network", models.joined(lips=lips, edges=edges, parts=parts), _STEPS)


def _lips(shop: Workshop, name: str) -> Arrays:
    return ConvNet.from_state(lip_network.LAYERS, shop.kept(name)).arrays()
