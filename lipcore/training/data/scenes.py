"""The bank of faces in their surroundings, and random views of it for the two face networks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.geometry.contours import Points
from lipcore.training.data import banks, datasets, labels, mouths
from lipcore.training.synthetic.degrade import Degrader, Pixels
from lipcore.windows import ComplexPoints, Window, as_complex, face_window

CROP = 144
FACE_SIZE = 48
"""A face's size in its crop, in pixels: the square root of its box's area."""

_MOST_FACES = 6
_SWAP_SIDES = [0, 2, 1, 3, 5, 4]


def rows(root: Path, sets: Sequence[str]) -> Iterator[tuple[NDArray[np.uint8], dict[str, Any]]]:
    """Crops for ``Bank.write``. The face that a crop is centered on comes first in its row."""
    rng = np.random.default_rng(0)
    for photo, faces in progress.each(list(labels.faces_by_photo(root, sets)), "scenes"):
        is_clip = photo.dataset in datasets.CLIP_SETS
        if is_clip and rng.random() < 0.7:
            continue
        rgb = mouths.read_rgb(photo.path)
        extent = np.array(rgb.shape[1::-1])
        wanted = [
            ("fairface" if photo.dataset == "fairface" else "photos", *_place(face))
            for face in faces
            if face.score > labels.SURE_FACE and _place(face)[1] > 20
        ]
        empty = 8 if photo.dataset in datasets.BACKGROUND_SETS else int(photo.dataset != "fairface")
        for _ in range(0 if is_clip else empty):
            side = extent.min() * 0.2 ** rng.random()
            center = complex(*rng.uniform(side / 2, extent - side / 2))
            wanted.append(("elsewhere", center, side * FACE_SIZE / CROP))
        for group, center, size in wanted:
            crop, row = cut(rgb, Window(center, size), faces, group)
            yield crop, row | {"held_out": photo.held_out}


def cut(
    rgb: NDArray[np.uint8], window: Window, faces: Sequence[labels.LabelledFace], group: str
) -> tuple[NDArray[np.uint8], dict[str, Any]]:
    """One crop and its row."""
    crop, to_crop = banks.cut(rgb, window.center, window.axis / FACE_SIZE, (CROP, CROP))
    points = np.full((_MOST_FACES, 6, 2), np.nan, np.float32)
    sizes, scores = np.full((_MOST_FACES, 2), np.nan), np.zeros(_MOST_FACES)
    for i, face in enumerate(
        sorted(faces, key=lambda face: abs(_place(face)[0] - window.center))[:_MOST_FACES]
    ):
        box = face.box.reshape(2, 2)
        points[i] = banks.transform(np.r_[[box.mean(axis=0)], face.points], to_crop)
        sizes[i], scores[i] = (box[1] - box[0]) * FACE_SIZE / abs(window.axis), face.score
    corners = banks.transform(
        np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * (np.array(rgb.shape[1::-1]) - 1), to_crop
    )
    filled = np.clip([corners.min(axis=0), corners.max(axis=0)], 0, CROP - 1)
    row = {"points": points, "sizes": sizes, "scores": scores, "filled": filled}
    return crop, row | {"group": group, "weight": 1.0, "held_out": False}


def _place(face: labels.LabelledFace) -> tuple[complex, float]:
    x0, y0, x1, y1 = face.box.tolist()
    return complex(x0 + x1, y0 + y1) / 2, abs((x1 - x0) * (y1 - y0)) ** 0.5


class SeenFace(NamedTuple):
    """A face in a view's pixels."""

    window: Window
    aspect: float
    """The box's height over its width."""
    points: ComplexPoints
    sure: bool


class SceneViews:
    """Draws square views of ``side`` pixels."""

    def __init__(self, bank: banks.Bank, side: int, rng: np.random.Generator) -> None:
        self._bank, self._side, self._rng = bank, side, rng
        self.degrader = Degrader(side, side, rng)
        no_face = np.isnan(bank.table["sizes"][:, 0, 0]) & ~bank.table["held_out"]
        self._backgrounds = np.flatnonzero(no_face)

    def view(self, row: int, at: Window) -> tuple[Pixels, list[SeenFace]]:
        """The view whose width is ``at.axis`` in the crop, mirrored half of the time."""
        rng, table, side = self._rng, self._bank.table, self._side
        mirrored = rng.random() < 0.5
        stretch = np.exp(rng.normal(0, 0.04))
        warp = np.array(at.warp(side, side, 1)).reshape(2, 3)
        warp[:, 2] += (side - 1) / 2 * warp[:, :2].sum(axis=1)
        warp[:, :2] *= (-stretch if mirrored else stretch, 1 / stretch)
        warp[:, 2] -= (side - 1) / 2 * warp[:, :2].sum(axis=1)
        to_view = np.asarray(cv2.invertAffineTransform(warp), float)

        rgb = shrunk_warp(self._bank.crops[row], to_view, side)
        background = self._bank.crops[self._backgrounds[rng.integers(len(self._backgrounds))]]
        if rng.random() < 0.7:  # otherwise the border repeats, as it does at a picture's edge
            (x0, y0), (x1, y1) = table["filled"][row]
            corners = banks.transform(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]), to_view)
            mask = np.zeros((side, side), np.float32)
            cv2.fillConvexPoly(mask, corners.round().astype(np.int32), (1,))
            alpha = cv2.blur(mask, (3, 3))
            crop = background[: side * rng.integers(1, 3)]
            rgb = cv2.blendLinear(
                rgb, cv2.resize(crop[:, : len(crop)], (side, side)), alpha, 1 - alpha
            )

        present = table["scores"][row] > 0
        points = as_complex(banks.transform(table["points"][row][present], to_view))
        faces = []
        for face, (width, height), score in zip(
            points[:, _SWAP_SIDES] if mirrored else points,
            table["sizes"][row].tolist(),
            table["scores"][row].tolist(),
            strict=False,
        ):
            size = abs(width * height) ** 0.5 * side / abs(at.axis)
            window = face_window(face.item(0), size, face[1:])
            aspect = abs(height / width) * stretch**2
            faces.append(SeenFace(window, aspect, face[1:], score > labels.SURE_FACE))
        if faces and rng.random() < 0.2:
            center, axis = faces[0].window
            center += axis * complex(rng.normal(0, 0.2), rng.normal(0.3, 0.2))
            radius = abs(axis) * rng.uniform(0.1, 0.35)
            rgb, _ = self.degrader.occlude(
                rgb, background, np.array([center.real, center.imag]), radius
            )
        return self.degrader.camera(rgb, coarsest=0.5), faces


def shrunk_warp(crop: Pixels, to_view: Points, side: int) -> Pixels:
    """Warp into a square view, averaging 2x2 samples where the view is the coarser."""
    factor = 2 if abs(to_view[0, 0]) + abs(to_view[0, 1]) < 0.7 else 1
    matrix = to_view * factor
    matrix[:, 2] += (factor - 1) / 2
    rgb = cv2.warpAffine(crop, matrix, (side * factor,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
