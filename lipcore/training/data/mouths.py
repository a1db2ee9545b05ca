"""The bank of mouths, and of things that are not mouths."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from lipcore import progress
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LOWER, MIRRORED, TOP, UPPER, Points
from lipcore.media import photos, pictures
from lipcore.training.data import banks, datasets, labels
from lipcore.training.data.labels import LabelledFace
from lipcore.windows import Window, as_complex, as_points, mouth_window

CROP = 168, 144
MIDDLE = complex(CROP[0] - 1, CROP[1] - 1) / 2
MOUTH_SIZE = 60
"""A mouth's size in its crop, in pixels."""

SHUT_GAP = 0.018
"""Labels leave a gap between shut lips: up to this share of the mouth's size."""

SHARES = {
    "helen": 0.11,
    "studio": 0.03,
    "muct": 0.07,
    "fairface": 0.47,
    "other": 0.13,
    "clips": 0.09,
    "nothing": 0.06,
    "eyes": 0.025,
    "mistakes": 0.03,
}
"""How much of a batch comes from each group of the bank."""

NOT_MOUTHS = "nothing", "eyes", "hands", "noses", "mistakes"

_SMALLEST_MOUTH = 22  # pixels; below it MediaPipe's labels are mostly its prior
_PROFILE_MOUTH = 0.5  # a mouth's size from the side, over its distance from the eyes
NO_LIPS = np.full((2, contours.POINTS, 2), np.nan, np.float32)


class Calibration:
    """A linear map from MediaPipe's lips to people's: it draws them too high and too narrow."""

    def __init__(self, faces: Sequence[LabelledFace]) -> None:
        pairs = [
            (face.model_lips, face.people_lips)
            for face in faces
            if face.model_lips is not None and face.people_lips is not None
            if not face.photo.held_out and face.photo.dataset != "muct"
        ]
        shapes = np.array(
            [as_points(self._local(model)[1](np.stack([model, people]))) for model, people in pairs]
        )
        shapes = np.r_[shapes, shapes[:, :, :, MIRRORED] * (-1, 1)].reshape(2 * len(pairs), 2, -1)
        errors = shapes[:, 1] - shapes[:, 0]
        weights = 1 / np.maximum(np.abs(errors).mean(axis=1), 0.02)
        self._ridge = Ridge(alpha=1).fit(shapes[:, 0], errors, weights / weights.mean())

    def __call__(self, lips: Points) -> Points:
        window, to_local = self._local(lips)
        shape = as_points(to_local(lips)).ravel()
        change = (self._ridge.coef_ @ shape + self._ridge.intercept_).reshape(lips.shape)
        # The gap stays MediaPipe's: HELEN's labellers leave one between shut lips.
        change[1, UPPER] = change[1, LOWER] = (change[1, UPPER] + change[1, LOWER]) / 2
        return lips + as_points(as_complex(change) * window.axis)

    @staticmethod
    def _local(lips: Points) -> tuple[Window, Any]:
        window = mouth_window(as_complex(lips[0]))
        return window, lambda points: (as_complex(points) - window.center) / window.axis


def gap(lips: Points) -> float:
    """The distance between the middles of the inner arcs, in mouth sizes; negative if they
    cross."""
    outer, inner = as_complex(lips)
    return float(((inner[BOTTOM] - inner[TOP]) / mouth_window(outer).axis).imag)


def shut(lips: Points) -> Points:
    """The same lips with their inner arcs joined."""
    lips = lips.copy()
    lips[1, UPPER] = lips[1, LOWER] = (lips[1, UPPER] + lips[1, LOWER]) / 2
    return lips


def best_lips(face: LabelledFace, calibration: Calibration) -> Points | None:
    """People's lips where there are any, or else the calibrated teacher's."""
    model = None if face.model_lips is None else calibration(face.model_lips)
    lips = face.people_lips
    if lips is None:
        lips = model if face.score > labels.SURE_FACE else None
    elif face.photo.dataset == "muct":  # 12 outer points, and only a rough inner contour
        lips = None if model is None else np.stack([(lips[0] + model[0]) / 2, model[1]])
    if lips is None:
        return None
    gaps = [gap(each) for each in (lips, model) if each is not None]
    return shut(lips) if np.mean(gaps) < SHUT_GAP else lips


def read_rgb(path: Path) -> NDArray[np.uint8]:
    """A training picture."""
    return pictures.to_rgb(photos.picture_of(path))


def rows(root: Path, sets: Sequence[str]) -> Iterator[tuple[NDArray[np.uint8], dict[str, Any]]]:
    """Crops for ``Bank.write``. ``lips`` is NaN in ``NOT_MOUTHS`` and ``unlabelled``."""
    rng = np.random.default_rng(0)
    listed = list(labels.faces_by_photo(root, sets))
    calibration = Calibration([face for _, faces in listed for face in faces])
    for photo, faces in progress.each(listed, "mouths"):
        rgb = read_rgb(photo.path)
        wanted = [("nothing", at, NO_LIPS) for at in _elsewhere(photo, faces, rgb.shape, rng)]
        wanted += [("eyes", at, NO_LIPS) for at in _on_eyes(photo, faces, rng)]
        for face in faces:
            if (lips := best_lips(face, calibration)) is not None:
                wanted.append((_group(face), mouth_window(as_complex(lips[0])), lips))
            elif face.score > labels.SURE_FACE:
                wanted.append(("unlabelled", _rough_window(face), NO_LIPS))
        for group, window, lips in wanted:
            if group in NOT_MOUTHS or abs(window.axis) > _SMALLEST_MOUTH:
                crop, row = cut(rgb, window, lips, group)
                yield crop, row | {"held_out": photo.held_out, "source": photo.dataset}


def cut(
    rgb: NDArray[np.uint8], window: Window, lips: Points, group: str
) -> tuple[NDArray[np.uint8], dict[str, Any]]:
    """One crop and its row. Sharp mouths teach more than soft ones, and wide-open ones are rare."""
    crop, to_crop = banks.cut(rgb, window.center, window.axis / MOUTH_SIZE, CROP)
    weight = 1.0
    if group not in NOT_MOUTHS:
        gray = crop[48:96, 48:120, 1].astype(np.float32)
        detail = np.abs(np.diff(gray, 2, axis=0)).mean() / (
            np.abs(np.diff(gray, axis=0)).mean() + 1
        )
        weight = float(np.clip(detail / 0.45, 0.4, 1.3) ** 2) * (
            3 if group != "unlabelled" and gap(lips) > 0.25 else 1
        )
    return crop, {
        "lips": contours.transformed(lips, to_crop),
        "group": group,
        "weight": weight,
        "held_out": False,
        "source": group,
    }


def _rough_window(face: LabelledFace) -> Window:
    """From the five points. In profile the corners meet, so the eyes give the size and the turn."""
    left_eye, right_eye, _, left, right = as_complex(face.points).tolist()
    down = (left + right - left_eye - right_eye) / 2
    size = max(abs(right - left), _PROFILE_MOUTH * abs(down))
    return Window((left + right) / 2, -1j * down / abs(down) * size)


def _group(face: LabelledFace) -> str:
    dataset = face.photo.dataset
    if face.people_lips is not None:
        return "studio" if dataset in ("london", "canada") else dataset
    return (
        "clips" if dataset in datasets.CLIP_SETS else dataset if dataset == "fairface" else "other"
    )


def _elsewhere(
    photo: datasets.Photo,
    faces: list[LabelledFace],
    shape: tuple[int, ...],
    rng: np.random.Generator,
) -> Iterator[Window]:
    """Windows away from every mouth: on backgrounds, and on the other parts of faces."""
    candidates = []
    if photo.dataset in (*datasets.BACKGROUND_SETS, "hands"):
        for _ in range(1 if photo.dataset == "hands" else 8):
            center = complex(*rng.uniform(0.15, 0.85, 2) * shape[1::-1])
            candidates.append(Window(center, min(shape[:2]) * rng.uniform(0.1, 0.5)))
    elif faces and rng.random() < (
        0.2 if photo.dataset in ("fairface", *datasets.CLIP_SETS) else 1
    ):
        size = float(faces[0].box[2] - faces[0].box[0]) * rng.uniform(0.25, 0.5)
        center = as_complex(faces[0].points)[rng.integers(5)] + size * complex(
            *rng.normal(0, 0.5, 2)
        )
        candidates.append(Window(center, size))
    mouths = np.array([as_complex(face.points)[3:].mean() for face in faces])
    return (at for at in candidates if (np.abs(mouths - at.center) > 0.9 * abs(at.axis)).all())


def _on_eyes(
    photo: datasets.Photo, faces: list[LabelledFace], rng: np.random.Generator
) -> Iterator[Window]:
    """A window on an eye. Of all things, an eye looks most like a mouth."""
    if faces and rng.random() < (0.03 if photo.dataset == "fairface" else 0.3):
        eyes = as_complex(faces[0].points)[:2]
        if abs(axis := (eyes[1] - eyes[0]) * rng.uniform(0.42, 0.7)) > _SMALLEST_MOUTH:
            yield Window(rng.choice(eyes), axis)
