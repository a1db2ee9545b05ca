"""The color method's model: a cascade, two corner templates and generic color mixtures."""

from typing import NamedTuple

import numpy as np

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.kernels._native import Cascade
from lipcore.locate.corners import CornerTemplate
from lipcore.models.mixture import Mixture
from lipcore.refine.spaces import SPACES

REGIONS = ("lips", "skin")


class ColorModel(NamedTuple):
    """``mixtures`` has a lip and a non-lip mixture for each color space."""

    cascade: Cascade
    corners: tuple[CornerTemplate, CornerTemplate]
    mixtures: dict[str, tuple[Mixture, Mixture]]


def load(path: StrPath | None = None) -> ColorModel:
    """The model in a file, or the shipped one."""
    return models.load("color", path, build)


def mixture_name(space: str, region: str) -> str:
    """Where a model file holds a mixture."""
    return f"{region}_{space.replace('/', ':')}"


def build(arrays: Arrays) -> ColorModel:
    """The model in a file's arrays."""
    mixtures = {}
    for space, features in SPACES.items():
        parts = (models.part(arrays, mixture_name(space, region)) for region in REGIONS)
        lips, skin = (Mixture.from_arrays(part, len(features(np.ones(3)))) for part in parts)
        mixtures[space] = lips, skin
    left, right = (
        CornerTemplate.from_arrays(models.part(arrays, side)) for side in ("left", "right")
    )
    return ColorModel(Cascade(**models.part(arrays, "cascade")), (left, right), mixtures)
