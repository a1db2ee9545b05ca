"""The rigid detector's coarse search over a whole picture (Carneiro and Nascimento, eq. 11-12)."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcore.kernels import Picture
from lipcore.models import patches
from lipcore.models.dbn import DbnModel, Values
from lipcore.models.patches import COARSE_DROP, COARSE_SIDE, COARSE_SPAN
from lipcore.models.shapes import Thetas
from lipcore.windows import Window

SCALE_STEP = 1.25
STRIDE = 2

_MARGIN = 2
_CANDIDATES = 3
_LEAST_LOGIT = 1.5  # of the coarse classifier, for a candidate
_SMALLEST_MOUTH = 10  # pixels
_LONGEST_SIDE = 2000  # of the finest level, in its pixels
_TAIL = 3  # the prior's degrees of freedom: a mouth in an odd place is unlikely, not impossible


def prior_features(thetas: Thetas, width: int, height: int) -> Values:
    """Frames without the picture's size: the place, the orientation, the size and the aspect."""
    x, y, angle, log_width, log_height = thetas.T
    return np.array(
        [
            x / width,
            y / height,
            angle,
            log_width - math.log(width * height) / 2,
            log_height - log_width,
        ]
    ).T


def log_prior(model: DbnModel, thetas: Thetas, picture: Picture) -> Values:
    """log p(theta) of eq. 11, up to a constant: a Student's t in each feature."""
    deviations = (
        prior_features(thetas, picture.width, picture.height) - model.prior[0]
    ) / model.prior[1]
    return _log_student(deviations).sum(axis=1)


def log_aspect_prior(model: DbnModel, thetas: Thetas) -> Values:
    """The term of ``log_prior`` for a frame's height over its width."""
    return _log_student((thetas[:, 4] - thetas[:, 3] - model.prior[0, 4]) / model.prior[1, 4])


def _log_student(deviations: Values) -> Values:
    return -(_TAIL + 1) / 2 * np.log1p(deviations**2 / _TAIL)


def upright(model: DbnModel, centers: Values, widths: Values | float) -> Thetas:
    """Level frames of the usual aspect."""
    log_width = np.log(widths) + np.zeros(len(centers))
    return np.array(
        [centers.real, centers.imag, 0 * log_width, log_width, log_width + model.prior[0, 4]]
    ).T


def sliding(pixels: Values) -> Values:
    """The coarse classifier's input at every ``STRIDE``-th place, row by row."""
    windows = sliding_window_view(pixels, (COARSE_SIDE, COARSE_SIDE, 3))[::STRIDE, ::STRIDE]
    return patches.standardized(windows.reshape(-1, COARSE_SIDE**2, 3))


def face_logit(model: DbnModel, picture: Picture, mouth: Window) -> float:
    """The coarse classifier's verdict on the face that would be around a mouth."""
    patch = Window(mouth.center - 1j * COARSE_DROP * mouth.axis, mouth.axis)
    rgb = picture.sample(
        patch.warp(COARSE_SIDE, COARSE_SIDE, COARSE_SPAN), COARSE_SIDE, COARSE_SIDE
    )
    against, in_favor = model.coarse(patches.standardized(patches.opponent(rgb).reshape(1, -1, 3)))[
        0
    ]
    return float(in_favor - against)


def candidates(
    model: DbnModel, picture: Picture, smallest: float, largest: float
) -> Iterator[Window]:
    """Likely mouths, the best first. Their widths are shares of the square root of the area."""
    side = math.sqrt(picture.width * picture.height)
    finest = max(smallest * side, _SMALLEST_MOUTH) * COARSE_SPAN / COARSE_SIDE
    size = tuple(
        min(math.ceil(length / finest), _LONGEST_SIDE) for length in (picture.width, picture.height)
    )
    base = patches.opponent(
        picture.sample((finest, 0, finest / 2, 0, finest, finest / 2), size[0], size[1])
    )
    found = []
    for level in range(math.ceil(math.log(largest / smallest, SCALE_STEP) - 0.05)):
        columns, rows = (round(length / SCALE_STEP**level) for length in size)
        if min(columns, rows) + 2 * _MARGIN < COARSE_SIDE:
            break
        pixels = cv2.resize(base, (columns, rows), interpolation=cv2.INTER_AREA)
        logits = model.coarse(sliding(np.pad(pixels, [(_MARGIN, _MARGIN)] * 2 + [(0, 0)], "edge")))
        y, x = (
            (
                np.arange(0, count + 2 * _MARGIN - COARSE_SIDE + 1, STRIDE)
                + COARSE_SIDE / 2
                - _MARGIN
            )
            * finest
            * full
            / count
            for count, full in ((rows, size[1]), (columns, size[0]))
        )
        width = finest * SCALE_STEP**level * COARSE_SIDE / COARSE_SPAN
        scores = logits[:, 1] - logits[:, 0]
        likely = scores > _LEAST_LOGIT
        centers = (x + 1j * (y[:, None] + COARSE_DROP * width)).ravel()[likely]
        scores = scores[likely] + log_prior(
            model, upright(model, centers, width), picture
        )  # eq. 11
        found += [
            (score, Window(center, width))
            for score, center in zip(scores.tolist(), centers.tolist(), strict=True)
        ]
    kept: list[Window] = []
    for _, window in sorted(found, key=lambda pair: -pair[0]):
        if len(kept) < _CANDIDATES and not any(window.overlaps(other) for other in kept):
            kept.append(window)
            yield window
