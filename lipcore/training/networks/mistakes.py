"""Mine what a lip network takes for lips in pictures that have none."""

import cmath
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.kernels import LipReader
from lipcore.media import pictures
from lipcore.models.networks import Networks
from lipcore.observe import network, search
from lipcore.training.data import datasets, labels, mouths
from lipcore.training.data.banks import Row
from lipcore.windows import Window

GROUP = "mistakes"

_TEMPTED = -6.0  # far below the search's usual threshold
_NEARLY_LIPS = -1.5
_MOST_IN_A_VARIANT = 3


def mine(
    root: Path, sets: Sequence[str], networks: Networks, variants: int, rng: np.random.Generator
) -> Iterator[Row]:
    """Rows like those of the mouths' bank, from some ``variants`` of each background."""
    backgrounds = [name for name in sets if name in datasets.BACKGROUND_SETS]
    empty = [
        photo
        for photo, faces in labels.faces_by_photo(root, backgrounds)
        if not (faces or photo.held_out)
    ]
    for photo in progress.each(empty, "mining"):
        for rgb in islice(_variants(mouths.read_rgb(photo.path), rng), variants):
            found = search.everywhere(networks, pictures.from_array(rgb), _TEMPTED, None)
            for sighting in islice(found, _MOST_IN_A_VARIANT):
                if abs(sighting.lips.window.axis) < len(rgb):
                    yield mouths.cut(rgb, sighting.lips.window, mouths.NO_LIPS, GROUP)


def wander(
    root: Path, sets: Sequence[str], reader: LipReader, starts: int, rng: np.random.Generator
) -> Iterator[Row]:
    """The same from hands, where a window is let loose from some random ``starts`` in each photo.

    A hand over a mouth puts the window there, and a gap between fingers looks much like lips.
    """
    listed = labels.faces_by_photo(root, [name for name in sets if name == "hands"])
    empty = [photo for photo, faces in listed if not (faces or photo.held_out)]
    for photo in progress.each(empty, "wandering"):
        rgb = np.ascontiguousarray(np.rot90(mouths.read_rgb(photo.path), int(rng.integers(4))))
        picture, side = pictures.from_array(rgb), min(rgb.shape[:2])
        taken: list[Window] = []
        for _ in range(starts):
            center = complex(*rng.uniform(0.2, 0.8, 2) * rgb.shape[1::-1])
            axis = side * rng.uniform(0.12, 0.5) * cmath.exp(1j * rng.normal(0, 0.6))
            seen = network.settle(reader, picture, Window(center, axis))
            tempting = search.is_lips(seen, picture, _NEARLY_LIPS)
            if tempting and not any(seen.window.overlaps(other) for other in taken):
                taken.append(seen.window)
                yield mouths.cut(rgb, seen.window, mouths.NO_LIPS, "hands")


def _variants(rgb: NDArray[np.uint8], rng: np.random.Generator) -> Iterator[NDArray[np.uint8]]:
    """Turned, mirrored, zoomed, recolored and lettered: there are few backgrounds."""
    while True:
        middle = complex(*rng.uniform(0.3, 0.7, 2) * rgb.shape[1::-1])
        axis = (
            min(rgb.shape[:2])
            * 0.25 ** rng.random()
            * np.exp(1j * (rng.normal(0, 0.2) + rng.integers(4) * np.pi / 2))
        )
        floats = pictures.from_array(rgb).sample(Window(middle, axis).warp(256, 256, 1), 256, 256)
        channels = (
            rng.permutation(3)
            if (kind := rng.random()) < 0.3
            else [1, 1, 1]
            if kind < 0.5
            else [0, 1, 2]
        )
        view = np.ascontiguousarray(floats[:, :: rng.choice((-1, 1)), channels], np.uint8)
        if rng.random() < 0.15:
            text = bytes(rng.integers(48, 123, rng.integers(3, 12)).tolist()).decode()
            place, scale = rng.integers((0, 60), (90, 220)).tolist(), rng.uniform(0.6, 2)
            for thickness in (8, 3):
                cv2.putText(
                    view,
                    text,
                    place,
                    0,
                    scale,
                    rng.integers(256, size=3).tolist(),
                    thickness,
                    cv2.LINE_AA,
                )
        yield view
