"""The default method's lip networks. The detector's are in ``finder``."""

from typing import NamedTuple

import numpy as np

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.kernels import LipReader, Network
from lipcore.media import pictures
from lipcore.models import lip_layout, part_layout


class Networks(NamedTuple):
    """Immutable, so threads share them."""

    lips: LipReader


def load(path: StrPath | None = None) -> Networks:
    """The networks in a model file, or the shipped ones."""
    return models.load("network", path, build)


def build(arrays: Arrays, with_edges: bool = True) -> Networks:
    """The networks in a model's arrays. Early in training there is no edge network."""
    edges = models.part(arrays, "edges") if with_edges else None
    return Networks(reader(models.part(arrays, "lips"), edges))


def reader(lips: Arrays, edges: Arrays | None = None) -> LipReader:
    """A lip network, with the edge network that refines its contours."""
    return LipReader(
        network(lips, standardize=True),
        None if edges is None else network(edges, standardize=True),
        lip_layout.WIDTH,
        lip_layout.HEIGHT,
        lip_layout.SPAN,
        lip_layout.STEPS,
        least_outputs=lip_layout.LOG_ERROR + 1,
    )


def part_network(arrays: Arrays) -> Network:
    """The network that says what each pixel around a mouth shows."""
    result = network(arrays, standardize=True, fine_outputs=False)
    blank, side = pictures.from_array(np.zeros((2, 2), np.uint8)), part_layout.SIDE
    if result.run(blank, pictures.IDENTITY, side, side).shape != part_layout.CELLS:
        raise ValueError("the part network gives the wrong outputs")
    return result


def network(arrays: Arrays, standardize: bool, *, fine_outputs: bool = True) -> Network:
    """One network from its weights and wiring. The options are those of ``Network``."""
    layers = [
        (arrays[f"weights{index}"], arrays[f"bias{index}"], *wiring)
        for index, wiring in enumerate(arrays["wiring"].tolist())
    ]
    return Network(layers, standardize, fine_outputs=fine_outputs)
