"""Draw people and backgrounds from the training photos."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from lipcore.training import teachers
from lipcore.training.data import datasets
from lipcore.training.synthetic.heads import skins
from lipcore.training.synthetic.heads.model import Array, HeadModel
from lipcore.training.synthetic.heads.skins import Skin

_BACKGROUNDS, _BACKGROUND_SIDE = 200, 256
_LIKELY_FACE = 0.45  # a YuNet score
_PLAIN_BACKGROUND = 0.3
_BURNT = 0.06  # the share of a face that may be overexposed; more turns green in other light
_GRAY_PHOTO = 12  # a skin whose red exceeds its blue by less is from a gray photo


@dataclass(frozen=True)
class Photos:
    """The photos of some sets in a data folder: of the people held out of training, or the rest."""

    root: Path
    held_out: bool = False
    sets: Collection[str] = datasets.DATASETS

    @cached_property
    def portraits(self) -> list[skins.Portrait]:
        """The faces that are fit to be skins."""
        return [
            portrait
            for dataset in skins.SETS
            if dataset in self.sets
            for portrait in skins.portraits(self.root, dataset, held_out=self.held_out)
        ]

    @cached_property
    def backgrounds(self) -> list[Array]:
        """Small pictures in which the teachers found no face; without any, a gray one."""
        paths = []
        for dataset in (name for name in datasets.BACKGROUND_SETS if name in self.sets):
            with np.load(teachers.labels_file(self.root, dataset)) as file:
                with_faces = set(file["name"][file["score"] > _LIKELY_FACE])
            photos = [p for p in datasets.photos(self.root, dataset) if p.name not in with_faces]
            paths += [photo.path for photo in photos if photo.held_out == self.held_out]
        size = (_BACKGROUND_SIDE, _BACKGROUND_SIDE)
        chosen = paths[:: max(len(paths) // _BACKGROUNDS, 1)]
        pictures = [cv2.resize(_read(path), size, interpolation=cv2.INTER_AREA) for path in chosen]
        return pictures or [np.full((*size, 3), 128, np.uint8)]

    def random_skins(self, model: HeadModel, rng: np.random.Generator) -> Iterator[Skin]:
        """Skins without end."""
        weights = np.array([portrait.weight for portrait in self.portraits])
        usable = True
        while usable:
            usable = False
            # Sorting by these keys draws by weight without repeats.
            for index in np.argsort(rng.exponential(1 / weights)):
                portrait = self.portraits[index]
                rgb = _read(portrait.path)
                if _has_true_colors(rgb, portrait.mesh):
                    usable = True
                    yield skins.unroll(model, rgb, portrait.mesh, portrait.lips)
        raise ValueError(f"no large frontal face in color in {self.root} to make a skin of")


def _has_true_colors(rgb: Array, mesh: Array) -> bool:
    """Whether a face is neither gray nor burnt out."""
    x, y = np.clip(mesh, 0, np.subtract(rgb.shape[1::-1], 1)).astype(int).T
    red, green, blue = rgb[y, x].T.astype(int)
    burnt = (red >= 253) | ((green > red) & (green > 150))
    return bool(np.median(red - blue) > _GRAY_PHOTO and burnt.mean() < _BURNT)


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
