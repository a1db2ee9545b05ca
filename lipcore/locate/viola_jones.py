"""Viola-Jones face detection (Ozgur et al., section 2.1)."""

import cmath
import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Cascade, Picture
from lipcore.windows import ComplexPoints, Window

WINDOW = 20
SCALE_STEP = 1.15

_ROLL = math.radians(22)  # the cascade itself bears about half of this
_ROLLED_SIZE = SCALE_STEP**3  # rolled faces are sought from this many times the smallest size
_LONGEST_ROLLED = 4  # the aspect of a picture beyond which only upright faces are sought
_MARGIN = 3  # pixels by which a window may reach beyond the picture, as a close portrait's does
_NEIGHBOR = 0.3  # in face sizes: hits this near vote for each other
_MEMBER = 0.5  # and hits this near are of the same face
_MOUTH = 0.27j  # from a face's center, in its size
_ONES = np.ones(3, np.float32)


def face_box(points: ComplexPoints) -> Window:
    """The square that the cascade is trained to find, from eyes, nose tip and mouth corners."""
    left_eye, right_eye, _, left, right = points.tolist()
    eyes, mouth = (left_eye + right_eye) / 2, (left + right) / 2
    return Window(
        eyes + 0.35 * (mouth - eyes), 1.2 * (abs(right_eye - left_eye) + abs(mouth - eyes))
    )


def pyramid(gray: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The picture at each scale that still holds a window."""
    height, width = gray.shape
    for level in range(int(math.log(min(width, height) / WINDOW, SCALE_STEP)) + 1):
        size = round(width / SCALE_STEP**level), round(height / SCALE_STEP**level)
        if gray.shape[1] >= 2 * size[0]:
            gray = cv2.resize(gray, size, interpolation=cv2.INTER_AREA)
        yield cv2.resize(gray, size)


def detect(
    cascade: Cascade, picture: Picture, smallest: float = 0.12, votes: int = 3
) -> list[Window]:
    """Frontal faces, the largest first. A window's axis has the face's size and its roll.

    ``smallest`` is the least size, as a share of the square root of the picture's area. A face
    needs that many overlapping ``votes``: more give fewer false alarms and more misses.
    """
    step = max(smallest * math.sqrt(picture.width * picture.height) / WINDOW, 1)
    if min(picture.width, picture.height) < WINDOW * step:
        return []
    hits = list(_hits(cascade, picture, step))
    for roll in (-_ROLL, _ROLL):
        hits += _hits(cascade, picture, cmath.rect(step * _ROLLED_SIZE, roll))
    faces = _grouped(np.array(hits, complex).reshape(-1, 2), votes)
    return sorted(faces, key=lambda face: -abs(face.axis))


def is_around(face: Window, mouth: complex, tolerance: float) -> bool:
    """Whether a mouth is within ``tolerance`` face sizes of where it belongs in a face."""
    return abs(face.center + _MOUTH * face.axis - mouth) < tolerance * abs(face.axis)


def _hits(cascade: Cascade, picture: Picture, step: complex) -> Iterator[tuple[complex, complex]]:
    """The center and axis of each window that passes, in a copy whose pixel spans ``step``."""
    cos, sin = abs(step.real) / abs(step), abs(step.imag) / abs(step)
    shorter = min(picture.width, picture.height)
    if sin and max(picture.width, picture.height) > _LONGEST_ROLLED * shorter:
        return  # the rolled copy of a strip would be huge
    width = round((cos * picture.width + sin * picture.height) / abs(step))
    height = round((sin * picture.width + cos * picture.height) / abs(step))
    if min(width, height) < WINDOW:
        return
    middle = complex(picture.width - 1, picture.height - 1) / 2
    warp = Window(middle, step * width).warp(width, height, 1)
    gray = cv2.cvtColor(picture.sample(warp, width, height), cv2.COLOR_RGB2GRAY)
    for level in pyramid((gray + 0.5).astype(np.uint8)):
        rows, columns = level.shape
        padded = np.pad(level, _MARGIN, "edge")
        for row, column in (np.argwhere(cascade.scan(padded)) + WINDOW / 2 - _MARGIN).tolist():
            offset = complex((column / columns - 0.5) * width, (row / rows - 0.5) * height)
            yield middle + offset * step, WINDOW * step * width / columns


def _grouped(hits: ComplexPoints, votes: int) -> Iterator[Window]:
    """The mean of each cluster of (center, axis) rows. A cluster silences the weaker ones on it."""
    centers, sizes = hits[:, 0], np.abs(hits[:, 1])
    places = np.c_[centers.real, centers.imag, sizes].astype(np.float32)
    support = [
        np.count_nonzero(np.abs(places - place) @ _ONES < _NEIGHBOR * place[2]) for place in places
    ]
    free = np.ones(len(hits), bool)
    for seed in np.argsort(support, kind="stable")[::-1]:
        if free[seed] and support[seed] >= votes:
            apart = np.abs(centers - centers[seed])
            members = free & (apart + np.abs(sizes - sizes[seed]) < _MEMBER * sizes[seed])
            roll = float(np.angle(hits[members, 1]).mean())
            yield Window(complex(centers[members].mean()), cmath.rect(sizes[members].mean(), roll))
            free &= apart > _MEMBER * np.maximum(sizes, sizes[seed])
