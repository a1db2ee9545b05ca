"""The recipe's steps for the DBN tracker."""

import numpy as np

from lipcore.models import dbn, networks
from lipcore.training import motion
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import coarse, fitting, relabel
from lipcore.training.synthetic import things
from lipcore.training.workshop import Workshop

_STEPS = (
    *("banks", "scenes", "things", "relabel", "network"),
    *("dbn-labels", "dbn-coarse", "dbn-observers", "dbn-points", "dbn"),
)
_THINGS = 400  # kept in memory


def redraw_labels(shop: Workshop, rng: np.random.Generator) -> None:
    """The default method redraws the mouths' contours."""
    bank = Bank(shop.bank("mouths").crops, shop.kept("relabelled"))
    shop.keep("dbn-labels", relabel.redrawn(bank, networks.load(shop.output / "network.npz").lips))


def train_coarse(shop: Workshop, rng: np.random.Generator) -> None:
    """The classifier that finds faces in a whole picture."""
    crops, steps = shop.scaled(40_000), shop.scaled(16_000)
    arrays = coarse.train(shop.bank("scenes"), crops, steps, rng, pretrain=shop.pretrain)
    shop.keep("dbn-coarse", arrays | motion.prior(shop.data, shop.sets))


def train_observers(shop: Workshop, rng: np.random.Generator) -> None:
    """The shape space, the rigid classifier and the joint regressors."""
    bank, views, steps = _mouths(shop), shop.scaled(60_000), shop.scaled(20_000)
    arrays = fitting.shape_arrays(bank)
    arrays |= fitting.train_observers(
        bank, arrays, views, steps, rng, _things(shop, rng), pretrain=shop.pretrain
    )
    shop.keep("dbn-observers", arrays)


def train_pointwise(shop: Workshop, rng: np.random.Generator) -> None:
    """The regressor of each point along its own normal."""
    so_far, views, steps = shop.kept("dbn-observers"), shop.scaled(7000), shop.scaled(20_000)
    arrays = fitting.train_pointwise(
        _mouths(shop), so_far, views, steps, rng, _things(shop, rng), pretrain=shop.pretrain
    )
    shop.keep("dbn-points", arrays)


def train_dbn(shop: Workshop, rng: np.random.Generator) -> None:
    """The confidence and the motion. Writes dbn.npz, or without RBMs dbn-unpretrained.npz."""
    arrays = shop.kept("dbn-coarse") | shop.kept("dbn-observers") | shop.kept("dbn-points")
    arrays |= motion.unknown(len(arrays["space/basis"])) | {"calibration": np.zeros(dbn.CUES + 1)}
    bank = _mouths(shop)
    by_people = np.isin(bank.table["group"], ("helen", "studio", "muct"))
    held_out = by_people & bank.table["held_out"]
    unseen = bank.part(np.flatnonzero(held_out if held_out.any() else by_people))
    arrays["calibration"] = fitting.calibrated(
        dbn.build(arrays), unseen, _things(shop, rng), shop.scaled(1500), rng
    )
    arrays |= motion.train(shop.data, shop.sets, dbn.build(arrays), rng)
    shop.ship("dbn", arrays, _STEPS, "dbn" if shop.pretrain else "dbn-unpretrained")


def _mouths(shop: Workshop) -> Bank:
    return Bank(shop.bank("mouths").crops, shop.kept("dbn-labels"))


def _things(shop: Workshop, rng: np.random.Generator) -> Bank:
    bank = shop.bank("things")
    return bank.part(np.unique(bank.draw(things.SHARES, _THINGS, rng)))
