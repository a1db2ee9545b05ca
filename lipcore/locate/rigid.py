"""The rigid detector's coarse search over a whole picture (Carneiro and Nascimento, eq. 11-12)."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcore.kernels import Picture
from lipcore.models import patches
from lipcore.models.dbn import COARSE_CLASSES, DbnModel, Values
from lipcore.models.patches import COARSE_DROP, COARSE_SIDE, COARSE_SPAN
from lipcore.models.shapes import Thetas
from lipcore.windows import Window

SCALE_STEP = 1.25
STRIDE = 2

_MARGIN = 2
_LARGE = 4000  # pixels; the few scales with more took most of the time, and get a longer stride
_PLACES = 16  # the most that are kept of one scale; a face takes up to four
_CANDIDATES = 4
_LEAST_LOGIT = 0.5  # of the coarse classifier, for a candidate
_SMALLEST_MOUTH = 10  # pixels
_LONGEST_SIDE = 2000  # of the finest level, in its pixels
_TAIL = 3  # the prior's degrees of freedom: a mouth in an odd place is unlikely, not impossible


class Verdict(NamedTuple):
    """Whether there is a face, and where its mouth is."""

    logit: float
    mouth: Window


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


def frame_on(model: DbnModel, mouth: Window) -> Thetas:
    """(1, 5): the frame of the usual aspect on a window."""
    frame = upright(model, np.array([mouth.center]), abs(mouth.axis))
    frame[:, 2] = cmath.phase(mouth.axis)
    return frame


def sliding(pixels: Values, stride: int = STRIDE) -> Values:
    """The coarse classifier's input at every ``stride``-th place, row by row."""
    windows = sliding_window_view(pixels, (COARSE_SIDE, COARSE_SIDE, 3))
    return patches.standardized(windows[::stride, ::stride])


def face_pixels(picture: Picture, mouth: Window) -> Values:
    """The coarse patch of the face that would be around a mouth, as RGB."""
    patch = Window(mouth.center - 1j * COARSE_DROP * mouth.axis, mouth.axis)
    warp = patch.warp(COARSE_SIDE, COARSE_SIDE, COARSE_SPAN)
    return picture.sample(warp, COARSE_SIDE, COARSE_SIDE)


def face_logits(outputs: Values) -> Values:
    """The logit of a face, for each row of the coarse classifier's outputs."""
    return outputs[:, 1] - outputs[:, 0]


def face_at(model: DbnModel, picture: Picture, mouth: Window) -> Verdict:
    """What the coarse classifier makes of the face that would be around a mouth."""
    outputs = model.coarse(patches.standardized(patches.opponent(face_pixels(picture, mouth))))
    return Verdict(float(face_logits(outputs)[0]), _corrected(mouth, outputs[0]))


def face_near(model: DbnModel, picture: Picture, mouth: Window) -> Verdict:
    """``face_at`` twice, the second time where the first one points. One look alone is noisy."""
    first = face_at(model, picture, mouth)
    second = face_at(model, picture, first.mouth)
    return Verdict((first.logit + second.logit) / 2, second.mouth)


def _corrected(mouth: Window, outputs: Values) -> Window:
    shift, change = outputs[COARSE_CLASSES:].clip(-1, 1).view(np.complex64).tolist()
    return Window(mouth.center + shift * mouth.axis, mouth.axis * cmath.exp(change))


def candidates(
    model: DbnModel, picture: Picture, smallest: float, largest: float
) -> Iterator[Window]:
    """Likely mouths, the best first. Their widths are shares of the square root of the area."""
    found: list[Verdict] = []
    for pixels, cell in _levels(picture, smallest, largest):
        found += _scan(model, picture, pixels, cell)
    kept: list[Window] = []
    for _, mouth in sorted(found, key=lambda verdict: -verdict.logit):
        if len(kept) < _CANDIDATES and not any(mouth.overlaps(other) for other in kept):
            kept.append(mouth)
            yield mouth


def _levels(picture: Picture, smallest: float, largest: float) -> Iterator[tuple[Values, complex]]:
    """The picture at each scale, and the width and height that one of those pixels spans."""
    side = math.sqrt(picture.width * picture.height)
    first_width = smallest * side * SCALE_STEP**0.5  # a scale serves half a step to each side
    finest = max(first_width, _SMALLEST_MOUTH) * COARSE_SPAN / COARSE_SIDE
    width, height = (
        min(math.ceil(length / finest), _LONGEST_SIDE) for length in (picture.width, picture.height)
    )
    warp = finest, 0, (finest - 1) / 2, 0, finest, (finest - 1) / 2
    base = patches.opponent(picture.sample(warp, width, height))
    for level in range(max(round(math.log(largest / smallest, SCALE_STEP)), 1)):
        columns, rows = (round(length / SCALE_STEP**level) for length in (width, height))
        if min(columns, rows) + 2 * _MARGIN < COARSE_SIDE:
            break
        pixels = cv2.resize(base, (columns, rows), interpolation=cv2.INTER_AREA)
        yield pixels, finest * complex(width / columns, height / rows)


def _scan(model: DbnModel, picture: Picture, pixels: Values, cell: complex) -> list[Verdict]:
    """The likeliest mouths at one scale. Their logits include the prior, as in eq. 11."""
    padded = cv2.copyMakeBorder(pixels, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
    stride = STRIDE if pixels.size <= 3 * _LARGE else STRIDE + 1
    outputs = model.coarse(sliding(padded, stride))
    logits = face_logits(outputs)
    likely = np.flatnonzero(logits > _LEAST_LOGIT)
    if not likely.size:
        return []
    places = np.divmod(likely, (padded.shape[1] - COARSE_SIDE) // stride + 1)
    y, x = np.multiply(places, stride) + COARSE_SIDE / 2 - _MARGIN
    width = cell.real * COARSE_SIDE / COARSE_SPAN
    centers = x * cell.real + 1j * (y * cell.imag + COARSE_DROP * width)
    scores = logits[likely] + log_prior(model, upright(model, centers, width), picture)
    return [
        Verdict(scores[index], _corrected(Window(centers[index], width), outputs[likely[index]]))
        for index in np.argsort(-scores)[:_PLACES]
    ]
