"""The four networks of the default method."""

from typing import NamedTuple

import numpy as np

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.kernels import LipReader, Network
from lipcore.media import pictures
from lipcore.models import face_layout, lip_layout


class Networks(NamedTuple):
    """Immutable, so threads share them."""

    proposals: Network
    face: Network
    lips: LipReader


def load(path: StrPath | None = None) -> Networks:
    """The networks in a model file, or the shipped ones."""
    return models.load("network", path, build)


def build(arrays: Arrays, with_edges: bool = True) -> Networks:
    """The networks in a model's arrays. Early in training there is no edge network."""
    blank = pictures.from_array(np.zeros((2, 2), np.uint8))

    def checked(name: str, size: tuple[int, int], output: tuple[int, int, int]) -> Network:
        result = network(models.part(arrays, name), standardize=name != "proposals")
        if result.run(blank, pictures.IDENTITY, *size).shape != output:
            raise ValueError(f"the {name} network gives the wrong outputs")
        return result

    return Networks(
        checked("proposals", (2 * face_layout.CELL,) * 2, (2, 2, 2 * face_layout.PROPOSAL)),
        checked("face", (face_layout.FACE_SIDE,) * 2, (1, 1, face_layout.FACE_OUTPUTS)),
        reader(models.part(arrays, "lips"), models.part(arrays, "edges") if with_edges else None),
    )


def reader(lips: Arrays, edges: Arrays | None = None) -> LipReader:
    """A lip network, with the edge network that refines its contours."""
    return LipReader(
        network(lips, standardize=True),
        None if edges is None else network(edges, standardize=True),
        lip_layout.WIDTH,
        lip_layout.HEIGHT,
        lip_layout.SPAN,
        lip_layout.STEPS,
    )


def network(arrays: Arrays, standardize: bool) -> Network:
    """One network from its weights and wiring."""
    layers = [
        (arrays[f"weights{index}"], arrays[f"bias{index}"], *wiring)
        for index, wiring in enumerate(arrays["wiring"].tolist())
    ]
    return Network(layers, standardize)
