"""Viola-Jones face detection (Ozgur et al., section 2.1)."""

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
    cascade: Cascade, picture: Picture, smallest: float = 0.12, votes: int = 6
) -> list[Window]:
    """Frontal faces, the largest first.

    ``smallest`` is the least size, as a share of the square root of the picture's area. A face
    needs that many overlapping ``votes``: more give fewer false alarms and more misses.
    """
    step = max(smallest * math.sqrt(picture.width * picture.height) / WINDOW, 1)
    width, height = int(picture.width / step), int(picture.height / step)
    if min(width, height) < WINDOW:
        return []
    warp = (step, 0, (step - 1) / 2, 0, step, (step - 1) / 2)
    gray = (cv2.cvtColor(picture.sample(warp, width, height), cv2.COLOR_RGB2GRAY) + 0.5).astype(
        np.uint8
    )
    hits = []
    for level in pyramid(gray):
        across, down = step * width / level.shape[1], step * height / level.shape[0]
        for row, column in np.argwhere(cascade.scan(level)).tolist():
            center = complex((column + WINDOW / 2) * across - 0.5, (row + WINDOW / 2) * down - 0.5)
            hits.append((center, WINDOW * across))
    return sorted(
        _grouped(np.array(hits, complex).reshape(-1, 2), votes), key=lambda face: -abs(face.axis)
    )


def _grouped(hits: ComplexPoints, votes: int) -> Iterator[Window]:
    """The mean of each cluster of (center, size) rows. A cluster silences the weaker ones on it."""
    centers, sizes = hits[:, 0], hits[:, 1].real
    places = np.c_[centers.real, centers.imag, sizes].astype(np.float32)
    support = [
        np.count_nonzero(np.abs(places - place) @ _ONES < 0.3 * place[2]) for place in places
    ]
    free = np.ones(len(hits), bool)
    for seed in np.argsort(support, kind="stable")[::-1]:
        if free[seed] and support[seed] >= votes:
            members = free & (np.abs(hits - hits[seed]).sum(axis=1) < 0.5 * sizes[seed])
            yield Window(complex(centers[members].mean()), float(sizes[members].mean()))
            free &= np.abs(centers - centers[seed]) > 0.5 * np.maximum(sizes, sizes[seed])
