"""Lip corners by PCA template matching (Ozgur et al., section 2.2)."""

from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.models.color import HALF, PATCH, CornerTemplate
from lipcore.models.mixture import Mixture
from lipcore.windows import Window

_ELSEWHERE = 0.75  # the weight of the surroundings' likelihood in a corner's score


def scores(
    template: CornerTemplate, picture: Picture, face: Window, region: list[int], stride: int = 1
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The score image over a region, from one matrix product, and each score's place."""
    x0, y0, x1, y1 = region
    gray = surroundings(picture, face, complex(x0, y0), x1 - x0, y1 - y0)
    patches = sliding_window_view(gray - gray.mean(), PATCH)[::stride, ::stride]
    places = np.arange(x0, x1, stride) + 1j * np.arange(y0, y1, stride)[:, None]
    coefficients = unit_length(patches.reshape(places.size, -1) @ template.basis) @ template.axes
    features = np.c_[coefficients, places.real.ravel(), places.imag.ravel()]
    return score(template.corner, template.elsewhere, features).reshape(places.shape), places


def find(template: CornerTemplate, picture: Picture, face: Window) -> tuple[complex, float]:
    """The corner in the picture, and by how much its score clears the floor."""
    image, places = scores(template, picture, face, template.region, stride=2)
    x, y = int(places.flat[image.argmax()].real), int(places.flat[image.argmax()].imag)
    image, places = scores(template, picture, face, [x - 3, y - 2, x + 4, y + 3])
    weights = np.exp((image - image.max()) / 2)
    return to_picture(face, (places * weights).sum() / weights.sum()), float(
        image.max() - template.floor
    )


def both(
    templates: tuple[CornerTemplate, CornerTemplate], picture: Picture, face: Window
) -> tuple[Window, float]:
    """The window from the left corner to the right, and the mean of their scores' margins."""
    (left, left_margin), (right, right_margin) = (find(each, picture, face) for each in templates)
    return Window.between(left, right), (left_margin + right_margin) / 2


def score(corner: Mixture, elsewhere: Mixture, features: NDArray[Any]) -> NDArray[np.float64]:
    """The paper's log-likelihood, less most of the surroundings', which bland patches also earn."""
    return corner.log_likelihood(features) - _ELSEWHERE * elsewhere.log_likelihood(features)


def unit_length(coefficients: NDArray[Any]) -> NDArray[Any]:
    """Coefficients that no longer depend on the patch's contrast."""
    return coefficients / (np.linalg.norm(coefficients, axis=1, keepdims=True) + 1)


def surroundings(
    picture: Picture, face: Window, first: complex, columns: int, rows: int
) -> NDArray[Any]:
    """The gray pixels of the halved face that the patches of a grid of places cover."""
    origin = to_picture(face, first - complex(PATCH[1] // 2, PATCH[0] // 2))
    across, down = face.axis / HALF[0], 1j * face.axis / HALF[1]
    warp = (across.real, down.real, origin.real, across.imag, down.imag, origin.imag)
    return cv2.cvtColor(
        picture.sample(warp, columns + PATCH[1] - 1, rows + PATCH[0] - 1), cv2.COLOR_RGB2GRAY
    )


def to_picture(face: Window, place: complex) -> complex:
    """From the halved face to the picture."""
    return face.center + face.axis * complex(place.real / HALF[0] - 0.5, place.imag / HALF[1] - 0.5)


def to_face(face: Window, point: complex) -> complex:
    """From the picture to the halved face."""
    share = (point - face.center) / face.axis + (0.5 + 0.5j)
    return complex(share.real * HALF[0], share.imag * HALF[1])
