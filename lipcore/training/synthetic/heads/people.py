"""Draw people and backgrounds from the training photos."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lipcore.training import teachers
from lipcore.training.data import datasets, labels
from lipcore.training.synthetic.heads import skins
from lipcore.training.synthetic.heads.model import Array, HeadModel
from lipcore.training.synthetic.heads.skins import Skin

_BACKGROUNDS, _BACKGROUND_SIDE = 200, 256
_PLAIN_BACKGROUND = 0.3
_BURNT = 0.06  # the share of a face that may be overexposed; more turns green in other light
_GRAY_PHOTO = 12  # a skin whose red exceeds its blue by less is from a gray photo


def random_skins(
    model: HeadModel, root: Path, rng: np.random.Generator, *, held_out: bool
) -> Iterator[Skin]:
    """Skins without end, of the people held out of training or of the others."""
    portraits = _portraits(root, held_out=held_out)
    weights = np.array([portrait.weight for portrait in portraits])
    while True:
        # Sorting by these keys draws by weight without repeats.
        for index in np.argsort(rng.exponential(1 / weights)):
            portrait = portraits[index]
            rgb = _read(portrait.path)
            if _has_true_colors(rgb, portrait.mesh):
                yield skins.unroll(model, rgb, portrait.mesh, portrait.lips)


def _has_true_colors(rgb: Array, mesh: Array) -> bool:
    """Whether a face is neither gray nor burnt out."""
    x, y = np.clip(mesh, 0, np.subtract(rgb.shape[1::-1], 1)).astype(int).T
    red, green, blue = rgb[y, x].T.astype(int)
    burnt = (red >= 253) | ((green > red) & (green > 150))
    return bool(np.median(red - blue) > _GRAY_PHOTO and burnt.mean() < _BURNT)


@cache
def _portraits(root: Path, *, held_out: bool) -> list[skins.Portrait]:
    return skins.portraits(root, held_out=held_out)


@cache
def backgrounds(root: Path, *, held_out: bool) -> list[Array]:
    """Small pictures in which the teachers found no face."""
    paths = []
    for dataset in datasets.BACKGROUND_SETS:
        with np.load(teachers.labels_file(root, dataset)) as file:
            with_faces = set(file["name"][file["score"] > labels.SURE_FACE - 0.2])
        photos = datasets.photos(root, dataset)
        paths += [p.path for p in photos if p.held_out == held_out and p.name not in with_faces]
    size = (_BACKGROUND_SIDE, _BACKGROUND_SIDE)
    chosen = paths[:: max(len(paths) // _BACKGROUNDS, 1)]
    return [cv2.resize(_read(path), size, interpolation=cv2.INTER_AREA) for path in chosen]


def random_background(
    pictures: list[Array], size: tuple[int, int], rng: np.random.Generator
) -> Array:
    """A part of one of the pictures, or a nearly plain wall."""
    picture = pictures[rng.integers(len(pictures))]
    side = int(rng.uniform(0.25, 1) * len(picture))
    x, y = rng.integers(0, len(picture) - side + 1, 2)
    part = picture[y : y + side, x : x + side]
    if rng.random() < _PLAIN_BACKGROUND:
        wall = cv2.resize(part, (2, 2), interpolation=cv2.INTER_AREA)
        part = (0.3 * wall + 0.7 * rng.uniform(0, 255)).astype(np.uint8)
    return cv2.resize(part, size, interpolation=cv2.INTER_LINEAR)


def _read(path: Path) -> Array:
    if (rgb := cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) is None:
        raise OSError(f"cannot read {path}")
    return rgb
