"""Mine what a set of networks takes for faces and lips in pictures that have none."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.locate import detector
from lipcore.media import pictures
from lipcore.models.networks import Networks
from lipcore.observe import network
from lipcore.training.data import datasets, labels, mouths, scenes
from lipcore.windows import Window

GROUP = "mistakes"

Row = tuple[NDArray[np.uint8], dict[str, Any]]

_VARIANTS = 36
_MOST_IN_A_VARIANT = 3


def mine(
    root: Path, sets: Sequence[str], networks: Networks, tempted: float, rng: np.random.Generator
) -> tuple[list[Row], list[Row]]:
    """Rows for the banks of scenes and of mouths, where a logit was above ``tempted``."""
    backgrounds = [name for name in sets if name in datasets.BACKGROUND_SETS]
    empty = [
        photo
        for photo, faces in labels.faces_by_photo(root, backgrounds)
        if not (faces or photo.held_out)
    ]
    faces, lips = [], []
    for photo in progress.each(empty, "mining"):
        for rgb in _variants(mouths.read_rgb(photo.path), rng):
            false_faces, false_mouths = _fooled(networks, rgb, tempted)
            faces += [
                scenes.cut(rgb, window, [], GROUP) for window in false_faces[:_MOST_IN_A_VARIANT]
            ]
            lips += [
                mouths.cut(rgb, window, mouths.NO_LIPS, GROUP)
                for window in false_mouths[:_MOST_IN_A_VARIANT]
            ]
    return faces, lips


def _variants(rgb: NDArray[np.uint8], rng: np.random.Generator) -> Iterator[NDArray[np.uint8]]:
    """Turned, mirrored, zoomed, recolored and lettered: there are few backgrounds."""
    for _ in range(_VARIANTS):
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


def _fooled(
    networks: Networks, rgb: NDArray[np.uint8], tempted: float
) -> tuple[list[Window], list[Window]]:
    picture = pictures.from_array(rgb)
    faces = []
    starts: list[Window] = []
    for side in detector.CLOSE_UP_LEVELS:
        starts += detector.proposals(picture, side, detector.MOUTH)
    for level in detector.levels(picture):
        for window in detector.proposals(picture, level, detector.FACE):
            face = detector.look(picture, detector.look(picture, window).window)
            if face.logit > tempted:
                faces.append(face.window)
                starts.append(face.mouth())
    seen = (network.settle(networks.lips, picture, start) for start in starts)
    return faces, [
        each.window for each in seen if each.visible > tempted and abs(each.window.axis) < 300
    ]
