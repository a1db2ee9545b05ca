"""The color method's model: a cascade, corner templates, outlines and generic color mixtures."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import models
from lipcore.files import Arrays, StrPath
from lipcore.kernels import Cascade
from lipcore.models.calibration import Calibration
from lipcore.models.mixture import Mixture
from lipcore.models.spaces import SPACES

REGIONS = ("lips", "skin")

FACE = 300, 320
"""The width and height to which a face is resized. Corners are found at half of this."""
PATCH = 41, 61
"""Rows and columns, in the halved face."""

HALF = FACE[0] // 2, FACE[1] // 2

OUTLINE_SHAPE = 3, 1057, 6
"""The regressors of ``locate.outline``, and each one's inputs and outputs."""
CUES = 4
"""How many cues ``methods.color`` gives to its calibration."""

_SINCE_FORMAT_2 = "outline", "calibration"


class CornerTemplate(NamedTuple):
    """One corner's model. Places are x + iy in the halved face."""

    basis: NDArray[np.float32]
    """(41 * 61, components): the eigen-patches."""
    axes: NDArray[Any]
    """The axes of the PCA space along which both mixtures' covariances are nearest to diagonal."""
    corner: Mixture
    """Over a corner patch's coefficients and its place."""
    elsewhere: Mixture
    """The same for the patches around the corner."""
    region: list[int]
    """x0, y0, x1, y1: where the corner can be."""
    floor: float
    """The score that nearly all true corners reach."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CornerTemplate":
        """From a model file's arrays, checked."""
        basis = arrays["basis"].astype(np.float32).reshape(PATCH[0] * PATCH[1], -1)
        count = basis.shape[1]
        x0, y0, x1, y1 = region = arrays["region"].astype(int).tolist()
        if not (0 <= x0 < x1 <= HALF[0] and 0 <= y0 < y1 <= HALF[1]):
            raise ValueError("a corner's region is outside the face")
        corner, elsewhere = (
            Mixture.from_arrays(models.part(arrays, name), count + 2)
            for name in ("corner", "elsewhere")
        )
        axes = arrays["axes"].reshape(count, count)
        return cls(basis, axes, corner, elsewhere, region, float(arrays["floor"]))


class ColorModel(NamedTuple):
    """``mixtures`` has a lip and a non-lip mixture for each color space."""

    cascade: Cascade
    corners: tuple[CornerTemplate, CornerTemplate]
    mixtures: dict[str, tuple[Mixture, Mixture]]
    outline: NDArray[np.float32]
    calibration: Calibration


def load(path: StrPath | None = None) -> ColorModel:
    """The model in a file, or the shipped one."""
    return models.load("color", path, build)


def mixture_name(space: str, region: str) -> str:
    """Where a model file holds a mixture."""
    return f"{region}_{space.replace('/', ':')}"


def migrated(arrays: Arrays) -> Arrays:
    """A file's arrays in today's format. Format 1 gets the shipped outlines and calibration."""
    if "outline" in arrays:
        return arrays
    shipped = models.read("color")
    return arrays | {name: shipped[name] for name in _SINCE_FORMAT_2}


def build(arrays: Arrays) -> ColorModel:
    """The model in a file's arrays."""
    arrays = migrated(arrays)
    mixtures = {}
    for space, features in SPACES.items():
        parts = (models.part(arrays, mixture_name(space, region)) for region in REGIONS)
        lips, skin = (Mixture.from_arrays(part, len(features(np.ones(3)))) for part in parts)
        mixtures[space] = lips, skin
    left, right = (
        CornerTemplate.from_arrays(models.part(arrays, side)) for side in ("left", "right")
    )
    return ColorModel(
        Cascade(**models.part(arrays, "cascade")),
        (left, right),
        mixtures,
        arrays["outline"].astype(np.float32).reshape(OUTLINE_SHAPE),
        Calibration(arrays["calibration"].reshape(CUES + 1)),
    )
