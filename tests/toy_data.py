"""The recipe's data folder in miniature: one face in many guises, with made-up labels."""

from itertools import count, islice

import cv2
import numpy as np
from PIL import Image

import lipcore
import samples
import toy_head
from lipcore.geometry import contours
from lipcore.training import teachers
from lipcore.training.data import datasets
from lipcore.training.synthetic.heads import skins

SETS = ("london", "london-sides", "house", "grid", "flickr", "hands")
USED = (*SETS, "masks", "ict")

_SIZE = 240, 264
_GAPS = (0, 0.1, 0.28)  # in mouth widths: each stage, and wide enough to lend its inside
_TEMPLATE_ARCS = (range(88, 93), range(104, 109), range(94, 99), range(99, 104))


def write(root):
    """Fill a folder as the data sets and the teachers would."""
    rng, lips = np.random.default_rng(0), lipcore.segment(samples.face())
    paths = {
        "london": [root / f"london/neutral/{name}_03.jpg" for name in _people("london", 21, 3)],
        "london-sides": [root / f"BeautyML/neutral_left_profile/{_people('london', 1)[0]}.jpg"],
        "house": [root / f"cse151a/images/{name}.jpg" for name in _people("house", 5, 1)],
        "grid": [
            datasets.frames_folder(root, "grid") / f"{name}_a/{frame:04}.jpg"
            for name in _people("grid", 4)
            for frame in range(14)
        ],
    }
    (root / "labels").mkdir(parents=True)
    for dataset, pictures in paths.items():
        rows = [_face(path, dataset, lips, index, rng) for index, path in enumerate(pictures)]
        np.savez(teachers.labels_file(root, dataset), **_columns(rows))

    hand = root / f"kaust-dsa299-rps-dataset/training/paper/{_people('hands', 1)[0]}_1.jpg"
    walls = [root / f"Targeted-Transfer/dataset/images/{n}.png" for n in _people("flickr", 2, 1)]
    for path in (hand, *walls):
        _save(path, samples.background(*_SIZE))
    nobody = {key: column[:0] for key, column in _columns(rows).items()}
    for dataset in ("flickr", "hands"):
        np.savez(teachers.labels_file(root, dataset), **nobody)
    fingers = [(80 + 18 * finger, 150 - 22 * joint) for finger in range(5) for joint in range(4)]
    for dataset in ("house", "flickr", "hands"):
        found = 1 if dataset == "hands" else 0
        names, joints = [_name(hand)] * found, np.float32([[(115, 215), *fingers]] * found)
        np.savez(teachers.hands_file(root, dataset), name=names, joints=joints)

    alpha = cv2.ellipse(np.zeros((90, 120), np.uint8), (60, 45), (55, 40), 0, 0, 360, 255, -1)
    _save(root / "MaskTheFace/masks/templates/a.png", np.dstack([alpha // 2] * 3 + [alpha]))
    (root / "grid").mkdir()
    for index, name in enumerate(_people("grid", 4)):
        frames = samples.carphone_frames()[10 * index :][:36]
        samples.write_video(root / f"grid/{name}_a.mkv", frames, "ffv1", sound=0)


def _people(dataset, trained, held_out=0):
    """Names of people who are trained on, and of some who are held out."""

    def names(wanted):
        every = (f"{number:03}" for number in count())
        return (name for name in every if datasets.is_held_out(dataset, name) == wanted)

    return [*islice(names(False), trained), *islice(names(True), held_out)]


def _face(path, dataset, lips, index, rng):
    """Write a picture, and return the teachers' row for it."""
    scale = rng.uniform(0.72, 0.78)
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-2, 2), scale)
    _save(path, samples.noisy(cv2.warpAffine(samples.face(), matrix, _SIZE), rng, sigma=6))

    def moved(points):
        return points @ matrix[:, :2].T + matrix[:, 2]

    outer = moved(lips.outer) + rng.normal(0, 0.2, (32, 2))
    upper, lower = outer[contours.UPPER], outer[contours.LOWER]
    gap = _GAPS[index % len(_GAPS)]
    half = gap / 2 * np.ptp(upper[:, 0]) * np.sin(np.linspace(0, np.pi, 17))[:, None] * (0, 1)
    arcs = upper, lower, (upper + lower) / 2 - half, (upper + lower) / 2 + half
    if dataset == "london":
        template = np.zeros((189, 2))
        for places, arc in zip(_TEMPLATE_ARCS, arcs, strict=True):
            template[[87, *places, 93]] = contours.evenly_spaced(arc, 7)
        np.savetxt(path.with_suffix(".tem"), template, header="189", comments="")

    anchors = moved(np.r_[lips.face.eyes, [lips.face.nose]])
    has_mesh = np.nan if dataset == "london-sides" else 1  # MediaPipe fails on profiles
    return {
        "name": _name(path),
        "box": moved(lips.face.box.reshape(2, 2)).ravel(),
        "score": 0.9,
        "points": np.r_[anchors, upper[[0, -1]]],
        "arcs": has_mesh * np.array([[contours.evenly_spaced(arc, 11) for arc in arcs]] * 2),
        "anchors": has_mesh * np.array([anchors] * 2),
        "mesh": has_mesh * _mesh(anchors[:2]),
    }


def _mesh(eyes):
    """A flat Face Mesh that looks at the camera, with the made-up head's landmarks."""
    places = np.tile([0.0, 6.0], (teachers.MESH_POINTS, 1))  # the rest is on the forehead
    places[skins.MESH_LANDMARKS] = toy_head.landmark_places()[: len(skins.MESH_LANDMARKS)]
    centimeter = np.ptp(eyes[:, 0]) / 6
    points = eyes.mean(axis=0) + (places - (0, 3)) * (centimeter, -centimeter)
    return np.c_[points, np.zeros(len(points))]


def _name(path):
    return f"{path.parent.name}/{path.name}"


def _columns(rows):
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def _save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=92)
