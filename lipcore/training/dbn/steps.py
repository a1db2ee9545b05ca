"""The recipe's step for the DBN tracker."""

import numpy as np

from lipcore.training import motion
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import fitting
from lipcore.training.workshop import Workshop


def train_dbn(shop: Workshop, rng: np.random.Generator) -> None:
    """Writes dbn.npz, or without pretraining dbn-unpretrained.npz."""
    bank = Bank(shop.bank("mouths").crops, shop.kept("relabelled"))
    views, steps = shop.scaled(120_000), shop.scaled(20_000)
    arrays = fitting.shape_arrays(bank) | motion.prior(shop.data, shop.sets)
    arrays |= fitting.train_coarse(shop.bank("scenes"), views, steps // 2, rng, shop.pretrain)
    arrays |= fitting.train_observers(bank, arrays, views, steps, rng, shop.pretrain)
    arrays |= motion.train(shop.data, shop.sets, arrays, rng)
    arrays |= fitting.harden(bank, arrays, views, steps, rng)
    name = "dbn" if shop.pretrain else "dbn-unpretrained"
    shop.ship("dbn", arrays, ["banks", "scenes", "relabel", "dbn"], name)
