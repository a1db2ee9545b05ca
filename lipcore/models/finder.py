"""The detector's networks. They have a model file of their own, as lip labels cannot train them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lipcore import models
from lipcore.files import Arrays
from lipcore.kernels import Network
from lipcore.media import pictures
from lipcore.models import face_layout as layout
from lipcore.models.networks import network


class Finder(NamedTuple):
    """Laid out as ``face_layout`` says. Threads may share them."""

    proposals: Network
    mouth: Network
    face: Network


@cache
def load() -> Finder:
    """The shipped networks."""
    return models.load("finder", None, build)


def build(arrays: Arrays) -> Finder:
    """The networks in a model's arrays."""
    blank = pictures.from_array(np.zeros((2, 2), np.uint8))

    def checked(
        name: str, side: int, shape: tuple[int, int, int], *, scans: bool = False
    ) -> Network:
        result = network(models.part(arrays, name), standardize=not scans, fine_outputs=not scans)
        if result.run(blank, pictures.IDENTITY, side, side).shape != shape:
            raise ValueError(f"the {name} network gives the wrong outputs")
        return result

    return Finder(
        checked("proposals", 2 * layout.CELL, (2, 2, 2 * layout.WINDOW_OUTPUTS), scans=True),
        checked("mouth", layout.MOUTH_SIDE, (1, 1, layout.WINDOW_OUTPUTS)),
        checked("face", layout.FACE_SIDE, (1, 1, layout.FACE_OUTPUTS)),
    )
