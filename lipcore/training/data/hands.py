"""Real hands for the bank of things, cut out along their model-labelled joints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.training import teachers
from lipcore.training.data import banks, datasets, mouths
from lipcore.training.data.banks import Row
from lipcore.training.synthetic import things
from lipcore.windows import as_complex

_PALM = round(mouths.MOUTH_SIZE / 0.55)  # from the wrist to the middle finger's knuckle
_KNUCKLES = [0, 1, 2, 5, 9, 13, 17]
_FINGERS = np.arange(1, 21).reshape(5, 4)
_SMALLEST_PALM = 36


def rows(root: Path, sets: Sequence[str]) -> Iterator[Row]:
    """RGBA crops for ``Bank.write``, each with its 21 ``joints``."""
    for dataset in (name for name in sets if name in teachers.HAND_SETS):
        by_name = {photo.name: photo for photo in datasets.photos(root, dataset)}
        with np.load(teachers.hands_file(root, dataset)) as file:
            found = list(zip(file["name"], file["joints"], strict=True))
        for name, joints in found:
            points = as_complex(joints)
            # Seen edge-on or end-on, one of these two is foreshortened.
            palm = max(abs(points[9] - points[0]), 1.4 * abs(points[17] - points[5]))
            if palm < _SMALLEST_PALM:
                continue
            rgb = mouths.read_rgb(by_name[name].path)
            crop, to_crop = banks.cut(
                rgb, complex(points[1:].mean()), palm / _PALM, (things.SIDE, things.SIDE)
            )
            joints = contours.transformed(joints, to_crop)
            yield (
                np.dstack([crop, _outline(joints.round().astype(np.int32))]),
                {
                    "joints": joints,
                    "group": "hand",
                    "weight": min(palm / _PALM, 1) ** 2,  # enlarged ones are blurred
                    "held_out": by_name[name].held_out,
                },
            )


def _outline(joints: NDArray[np.int32]) -> NDArray[np.uint8]:
    alpha, thickness = np.zeros((things.SIDE, things.SIDE), np.uint8), _PALM // 5
    palm = cv2.convexHull(joints[_KNUCKLES])
    cv2.fillConvexPoly(alpha, palm, (255,))
    cv2.polylines(alpha, [palm], True, (255,), thickness)
    cv2.polylines(alpha, list(joints[_FINGERS]), False, (255,), thickness)
    return np.asarray(cv2.blur(alpha, (3, 3)), np.uint8)
