"""Join people's labels and the teachers' into one list of faces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.training import teachers
from lipcore.training.data import datasets, formats
from lipcore.training.data.datasets import Photo

SURE_FACE = 0.65
"""The YuNet score above which a detection is taken for a face."""

_MIRROR_DISAGREEMENT = 0.06  # of the mouth's size; past it MediaPipe is guessing


@dataclass
class LabelledFace:
    """A face in a photo. Lips are (2, 32, 2): the outer and the inner contour."""

    photo: Photo
    box: Points
    score: float
    points: Points
    """The eyes, the nose tip and the mouth corners; model-labelled."""
    model_lips: Points | None
    people_lips: Points | None = None


def people_labels(root: Path, dataset: str) -> dict[Photo, formats.Arcs]:
    """The lips that people labelled in a set; empty for the other sets."""
    photos = datasets.photos(root, dataset)
    if dataset == "helen":
        by_name = formats.read_helen(root / "helen-face-space/data/annotations")
    elif dataset == "muct":
        table = root / "Gender-Classification-On-Muct-database/muct76-opencv.csv"
        by_name = formats.read_muct(table)
    else:
        templates = (photo.path.with_suffix(".tem") for photo in photos)
        by_name = {path.stem: formats.read_tem(path) for path in templates if path.exists()}
    return {photo: by_name[photo.path.stem] for photo in photos if photo.path.stem in by_name}


def faces_by_photo(root: Path, sets: Sequence[str]) -> Iterator[tuple[Photo, list[LabelledFace]]]:
    """Every photo of the sets with all that YuNet found in it, unsure detections included."""
    for dataset in sets:
        with np.load(teachers.labels_file(root, dataset)) as file:
            table = dict(file)
        rows = defaultdict(list)
        for row, name in enumerate(table["name"]):
            rows[name].append(row)
        by_people = people_labels(root, dataset)
        for photo in datasets.photos(root, dataset):
            faces = [_face(photo, table, row) for row in rows[photo.name]]
            if photo in by_people and faces:
                _attach(formats.to_contours(by_people[photo]), faces)
            yield photo, faces


def _face(photo: Photo, table: dict[str, NDArray[Any]], row: int) -> LabelledFace:
    arcs, points, lips = table["arcs"][row], table["points"][row], None
    disagreement = np.linalg.norm(arcs[0] - arcs[1], axis=-1).mean()
    if disagreement < _MIRROR_DISAGREEMENT * np.ptp(arcs[0, :2], axis=(0, 1)).max():
        lips = formats.to_contours(arcs.mean(axis=0))
        corners = lips[0, [contours.LEFT, contours.RIGHT]]
        points = np.r_[table["anchors"][row].mean(axis=0), corners]
    return LabelledFace(photo, table["box"][row], float(table["score"][row]), points, lips)


def _attach(lips: Points, faces: list[LabelledFace]) -> None:
    """Give people's label to the face whose mouth it lies on."""
    distances = [np.linalg.norm(face.points[3:].mean(0) - lips[0].mean(0)) for face in faces]
    if min(distances) < 0.5 * np.ptp(lips[0], axis=0).max():
        faces[int(np.argmin(distances))].people_lips = lips
