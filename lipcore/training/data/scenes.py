"""The bank of faces in their surroundings, and of places without one.

Its groups are ``fairface`` and ``photos`` (faces with a mesh), ``turned`` (faces without, most in
profile), ``close`` (enlarged parts of any of those) and ``elsewhere``.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.geometry import contours
from lipcore.training.data import banks, datasets, face_labels, labels, mouths
from lipcore.training.data.datasets import Photo
from lipcore.training.data.face_labels import FaceLabel
from lipcore.windows import Window, as_complex

CROP = 144
MIDDLE = complex(CROP - 1, CROP - 1) / 2
FACE_SIZE = 48
"""A face's size in its crop, in pixels: the square root of its box's area."""

_MOST_FACES = 6
_SMALLEST_FACE = 20
_CLOSE_SIZE = 120  # a face's size in a close crop
_COMMON_YAW, _COMMON_PITCH = 25, 18  # degrees
# Sets that repeat themselves, and the share of their common faces that is kept.
_THINNED = {"fairface": 0.3, "muct": 0.4, **dict.fromkeys(datasets.CLIP_SETS, 0.12)}
_FAIRFACE_CLOSE = 0.3  # the share that also gets a close crop: most are too soft for one

Row = tuple[NDArray[np.uint8], dict[str, Any]]


def rows(root: Path, sets: Sequence[str]) -> Iterator[Row]:
    """Crops for ``Bank.write``. The face that a crop is centered on comes first in its row."""
    rng, second_look = np.random.default_rng(0), face_labels.SecondLook(root)
    for photo, faces in progress.each(list(face_labels.by_photo(root, sets)), "scenes"):
        if all(map(_is_common, faces)) and rng.random() > _THINNED.get(photo.dataset, 1):
            continue
        rgb = mouths.read_rgb(photo.path)
        faces = [
            second_look(photo, rgb, face) if face.is_rough and _is_usable(face) else face
            for face in faces
        ]
        wanted = [place for face in filter(_is_usable, faces) for place in _on(photo, face, rng)]
        for group, window in (*wanted, *_elsewhere(photo, rgb.shape, rng)):
            crop, row = cut(rgb, window, faces, group)
            # London's are the only profiles whose angle is known.
            weight = 3.0 if photo.dataset == "london-sides" and group != "photos" else 1.0
            yield crop, row | {"held_out": photo.held_out, "weight": weight}


def of_rendered(heads: banks.Bank) -> banks.Bank:
    """A bank of rendered heads as one of scenes, in the group ``rendered``."""
    crops, table = [], []
    for row in np.flatnonzero(~heads.table["held_out"]):
        face = face_labels.of_rendered(*(heads.table[key][row] for key in ("face", "pose", "lips")))
        rgb = np.ascontiguousarray(heads.crops[row, ..., :3])
        crop, columns = cut(rgb, Window(face.center, face.size), [face], "rendered")
        crops.append(crop)
        table.append(columns)
    return banks.Bank(
        np.stack(crops), {key: np.array([row[key] for row in table]) for key in table[0]}
    )


def cut(rgb: NDArray[np.uint8], window: Window, faces: Sequence[FaceLabel], group: str) -> Row:
    """One crop, in which the window's axis is ``FACE_SIZE`` long, and its row."""
    crop, to_crop = banks.cut(rgb, window.center, window.axis / FACE_SIZE, (CROP, CROP))
    shapes = {"points": (6, 2), "lips": (4, 2), "sizes": (2,), "poses": (3,), "trust": (2,)}
    row = {key: np.full((_MOST_FACES, *shape), np.nan, np.float32) for key, shape in shapes.items()}
    row["scores"] = np.zeros(_MOST_FACES, np.float32)
    nearest = sorted(faces, key=lambda face: abs(face.center - window.center))
    for i, face in enumerate(nearest[:_MOST_FACES]):
        box = face.box.reshape(2, 2)
        row["points"][i] = contours.transformed(np.r_[[box.mean(axis=0)], face.points], to_crop)
        row["lips"][i] = contours.transformed(face.lips, to_crop)
        row["sizes"][i] = (box[1] - box[0]) * FACE_SIZE / abs(window.axis)
        row["poses"][i], row["trust"][i], row["scores"][i] = face.pose, face.trust, face.score
    corners = contours.transformed(
        np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * (np.array(rgb.shape[1::-1]) - 1), to_crop
    )
    row["filled"] = np.clip([corners.min(axis=0), corners.max(axis=0)], 0, CROP - 1)
    return crop, row | {"group": group, "weight": 1.0, "held_out": False}


def _is_usable(face: FaceLabel) -> bool:
    return face.score > labels.SURE_FACE and face.size > _SMALLEST_FACE


def _is_common(face: FaceLabel) -> bool:
    """Whether a face looks at the camera with its mouth not wide open."""
    left, top, right, bottom = as_complex(face.lips).tolist()
    level = abs(face.pose[0]) < _COMMON_YAW and abs(face.pose[1]) < _COMMON_PITCH
    return level and not face.is_rough and abs(bottom - top) < 0.6 * abs(right - left)


def _on(photo: Photo, face: FaceLabel, rng: np.random.Generator) -> Iterator[tuple[str, Window]]:
    """The whole face; if it is large enough, also its lower half, and at times an eye."""
    is_fairface = photo.dataset == "fairface"
    group = "turned" if face.is_rough else "fairface" if is_fairface else "photos"
    yield group, Window(face.center, face.size)
    if face.size > 0.7 * _CLOSE_SIZE and (not is_fairface or rng.random() < _FAIRFACE_CLOSE):
        axis = face.size * FACE_SIZE / _CLOSE_SIZE
        yield "close", Window(0.7 * complex(as_complex(face.lips).mean()) + 0.3 * face.center, axis)
        if not is_fairface and rng.random() < 0.25:
            yield "elsewhere", Window(complex(*face.points[rng.integers(2)]), axis / 2)


def _elsewhere(
    photo: Photo, shape: tuple[int, ...], rng: np.random.Generator
) -> Iterator[tuple[str, Window]]:
    """Random places. The backgrounds' are the most varied."""
    count = 1 if photo.dataset in ("helen", "portraits", "house") else 0
    extent = np.array(shape[1::-1])
    for _ in range(7 if photo.dataset in datasets.BACKGROUND_SETS else count):
        side = extent.min() * 0.25 ** rng.random()
        center = complex(*rng.uniform(side / 2, extent - side / 2))
        yield "elsewhere", Window(center, side * FACE_SIZE / CROP)
