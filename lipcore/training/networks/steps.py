"""The recipe's steps for the lip, edge and part networks, in their order.

The first labels are people's and MediaPipe's, and are wrong about small and round openings. So
drafts of the networks learn those from drawn and rendered mouths, and then correct the real ones.
"""

import numpy as np

from lipcore.training.data import mouths
from lipcore.training.networks import lip_network, part_network
from lipcore.training.networks.convnet import ConvNet
from lipcore.training.workshop import Workshop


def draft_lips(shop: Workshop, rng: np.random.Generator) -> None:
    """The lip network, on the first labels."""
    network, real = lip_network.new_network(), (shop.loaded("mouths"), mouths.SHARES)
    lip_network.train(network, [real], shop.loaded("things"), shop.scaled(24_000), 3e-3, rng)
    shop.keep("draft", network.state())


def draft_parts(shop: Workshop, rng: np.random.Generator) -> None:
    """The part network, on made mouths and on what is known of real ones."""
    network = ConvNet(part_network.LAYERS)
    sources = [
        (shop.loaded("real"), {"real": 0.24, "fairface": 0.14}),
        (shop.loaded("drawn"), {"shut": 0.1, "slit": 0.1, "hole": 0.1, "tongue": 0.12}),
    ]
    part_network.train(network, sources, shop.loaded("things"), shop.scaled(30_000), 4e-3, rng)
    shop.keep("teacher", network.state())
