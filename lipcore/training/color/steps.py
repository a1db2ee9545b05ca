"""The recipe's steps for the color method."""

import numpy as np

from lipcore.evaluation.examples import Example
from lipcore.training.color import cascade, fitting
from lipcore.training.data import formats, labels
from lipcore.training.workshop import Workshop


def train_cascade(shop: Workshop, rng: np.random.Generator) -> None:
    """Viola and Jones's face detector."""
    stages, examples = max(shop.scaled(16), 3), max(shop.scaled(6000), 200)  # less finds no face
    shop.keep("cascade", cascade.train(shop.bank("scenes"), stages, rng, examples))


def train_color(shop: Workshop, rng: np.random.Generator) -> None:
    """The corner finder and the color mixtures. Writes color.npz."""
    examples = []
    for dataset in shop.sets:
        copies = 5 if dataset in ("london", "canada") else 1  # few people, and the finest labels
        for photo, arcs in labels.people_labels(shop.data, dataset).items():
            if not photo.held_out:
                examples += [Example.from_contours(photo.path, *formats.to_contours(arcs))] * copies
    arrays = fitting.train(examples, shop.kept("cascade"), 0)
    shop.ship("color", arrays, ["scenes", "cascade", "color"])
