"""The recipe's steps for the color method."""

import numpy as np

from lipcore import models
from lipcore.evaluation.examples import Example
from lipcore.training.color import cascade, fitting
from lipcore.training.data import formats, labels
from lipcore.training.workshop import Workshop

_COPIES = {"london": 2, "canada": 2}  # few people, and the finest labels
_MUCT_STRIDE = 3  # it has a dozen pictures of each person, and would outweigh the rest


def train_cascade(shop: Workshop, rng: np.random.Generator) -> None:
    """Viola and Jones's face detector."""
    stages, examples = max(shop.scaled(16), 3), max(shop.scaled(6000), 200)  # less finds no face
    shop.keep("cascade", cascade.train(shop.bank("scenes"), stages, rng, examples))


def train_color(shop: Workshop, rng: np.random.Generator) -> None:
    """The corner finder, the outlines, the color mixtures and the confidence. Writes color.npz."""
    examples, held_out = [], []
    for dataset in shop.sets:
        for index, (photo, arcs) in enumerate(labels.people_labels(shop.data, dataset).items()):
            if dataset == "muct" and index % _MUCT_STRIDE:
                continue
            example = Example.from_contours(photo.path, *formats.to_contours(arcs))
            if photo.held_out:
                held_out.append(example)
            else:
                examples += [example] * _COPIES.get(dataset, 1)
    start = models.joined(cascade=shop.kept("cascade"))
    arrays = fitting.train(examples, start, shop.seed, shop.scaled(8000))
    shop.ship("color", fitting.calibrated(arrays, held_out), ["scenes", "cascade", "color"])
