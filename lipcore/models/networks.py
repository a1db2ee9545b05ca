"""The default method's lip, edge and part networks. The detector's are in ``finder``."""

from typing import NamedTuple

import numpy as np

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.kernels import LipReader, Network
from lipcore.media import pictures
from lipcore.models import lip_layout, part_layout

_HIDDEN_BELOW = 3.0  # a logit; a format 1 lip network is this sure only of lips in plain view


class Networks(NamedTuple):
    """Threads share them."""

    lips: LipReader
    parts: Network


def load(path: StrPath | None = None) -> Networks:
    """The networks in a model file, or the shipped ones."""
    return models.load("network", path, build)


def build(arrays: Arrays) -> Networks:
    """The networks in a model's arrays."""
    arrays = completed(arrays)
    lips, edges, parts = (models.part(arrays, name) for name in ("lips", "edges", "parts"))
    return Networks(reader(lips, edges), part_network(parts))


def completed(arrays: Arrays) -> Arrays:
    """A model's arrays, with what format 1 lacks: the shipped part network, and a guess at how
    much is hidden, which follows from the doubt that the lips can be seen."""
    if "parts/wiring" not in arrays:
        arrays = arrays | models.joined(parts=models.part(models.read("network"), "parts"))
    last = len(arrays["lips/wiring"]) - 1
    weights, bias = arrays[f"lips/weights{last}"], arrays[f"lips/bias{last}"]
    if len(bias) != lip_layout.HIDDEN:
        return arrays
    return arrays | {
        f"lips/weights{last}": np.concatenate([weights, -weights[[lip_layout.VISIBLE]]]),
        f"lips/bias{last}": np.append(bias, _HIDDEN_BELOW - bias[lip_layout.VISIBLE]),
    }


def reader(lips: Arrays, edges: Arrays | None = None) -> LipReader:
    """A lip network, with the edge network that refines its contours."""
    return LipReader(
        network(lips, standardize=True),
        None if edges is None else network(edges, standardize=True),
        lip_layout.WIDTH,
        lip_layout.HEIGHT,
        lip_layout.SPAN,
        lip_layout.STEPS,
        least_outputs=lip_layout.OUTPUTS,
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
    return Network(layers, standardize=standardize, fine_outputs=fine_outputs)
