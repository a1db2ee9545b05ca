"""Lip corners by PCA template matching (Ozgur et al., section 2.2)."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lipcore import models
from lipcore.files import Arrays
from lipcore.kernels._native import Picture
from lipcore.models.mixture import Mixture
from lipcore.windows import Window

FACE = 300, 320
"""The width and height to which a face is resized. Corners are found at half of this."""
PATCH = 41, 61
"""Rows and columns, in the halved face."""

_HALF = FACE[0] // 2, FACE[1] // 2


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
        if not (0 <= x0 < x1 <= _HALF[0] and 0 <= y0 < y1 <= _HALF[1]):
            raise ValueError("a corner's region is outside the face")
        corner, elsewhere = (
            Mixture.from_arrays(models.part(arrays, name), count + 2)
            for name in ("corner", "elsewhere")
        )
        axes = arrays["axes"].reshape(count, count)
        return cls(basis, axes, corner, elsewhere, region, float(arrays["floor"]))

    def scores(
        self, picture: Picture, face: Window, region: list[int], stride: int = 1
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The score image over a region, from one matrix product, and each score's place."""
        x0, y0, x1, y1 = region
        gray = surroundings(picture, face, complex(x0, y0), x1 - x0, y1 - y0)
        patches = sliding_window_view(gray - gray.mean(), PATCH)[::stride, ::stride]
        places = np.arange(x0, x1, stride) + 1j * np.arange(y0, y1, stride)[:, None]
        coefficients = unit_length(patches.reshape(places.size, -1) @ self.basis) @ self.axes
        features = np.c_[coefficients, places.real.ravel(), places.imag.ravel()]
        return score(self.corner, self.elsewhere, features).reshape(places.shape), places

    def find(self, picture: Picture, face: Window) -> tuple[complex, float]:
        """The corner in the picture, and by how much its score clears the floor."""
        scores, places = self.scores(picture, face, self.region, stride=2)
        x, y = int(places.flat[scores.argmax()].real), int(places.flat[scores.argmax()].imag)
        scores, places = self.scores(picture, face, [x - 3, y - 2, x + 4, y + 3])
        weights = np.exp((scores - scores.max()) / 2)
        return to_picture(face, (places * weights).sum() / weights.sum()), float(
            scores.max() - self.floor
        )


def score(corner: Mixture, elsewhere: Mixture, features: NDArray[Any]) -> NDArray[np.float64]:
    """The paper's log-likelihood, less most of the surroundings', which bland patches also earn."""
    return corner.log_likelihood(features) - 0.75 * elsewhere.log_likelihood(features)


def unit_length(coefficients: NDArray[Any]) -> NDArray[Any]:
    """Coefficients that no longer depend on the patch's contrast."""
    return coefficients / (np.linalg.norm(coefficients, axis=1, keepdims=True) + 1)


def surroundings(
    picture: Picture, face: Window, first: complex, columns: int, rows: int
) -> NDArray[Any]:
    """The gray pixels of the halved face that the patches of a grid of places cover."""
    origin = to_picture(face, first - complex(PATCH[1] // 2, PATCH[0] // 2))
    across, down = (abs(face.axis) / side for side in _HALF)
    warp = (across, 0, origin.real, 0, down, origin.imag)
    return cv2.cvtColor(
        picture.sample(warp, columns + PATCH[1] - 1, rows + PATCH[0] - 1), cv2.COLOR_RGB2GRAY
    )


def to_picture(face: Window, place: complex) -> complex:
    """From the halved face to the picture."""
    return face.center + abs(face.axis) * complex(
        place.real / _HALF[0] - 0.5, place.imag / _HALF[1] - 0.5
    )


def to_face(face: Window, point: complex) -> complex:
    """From the picture to the halved face."""
    share = (point - face.center) / abs(face.axis) + (0.5 + 0.5j)
    return complex(share.real * _HALF[0], share.imag * _HALF[1])
