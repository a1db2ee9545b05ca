"""Whole rendered heads, still and moving, for the face detector and for benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lipcore.results.face import Face
from lipcore.training.synthetic.heads import (
    expressions,
    ict,
    outfits,
    people,
    shading,
    shapes,
    tracing,
)
from lipcore.training.synthetic.heads.camera import Camera
from lipcore.training.synthetic.heads.model import Array, HeadModel
from lipcore.training.synthetic.heads.shapes import Expression, Gap
from lipcore.training.synthetic.heads.skins import Skin

REST = Expression(gap=Gap())
"""A face at rest, with its lips shut."""

_HEAD_CENTER = np.array([0, 0, 4.0])
_FIELD = 32  # centimeters over the picture's shorter side
_EYE_LANDMARKS = np.arange(36, 48).reshape(2, 6)
_NOSE_LANDMARK = 30
_BROW_LANDMARKS, _FOREHEAD_HEIGHT = [19, 24], (0, 3, -0.8)
_PER_SKIN = 4
_SIDE = 160


@dataclass(frozen=True)
class RenderedFace:
    """A whole head.

    Attributes
    ----------
    pixels : (height, width, 3) uint8
        RGB.
    alpha : (height, width) uint8
        255 on the head, 0 on the background.
    face : Face
        With both eyes, also a hidden one.
    lips : (64, 2) float32
        As in ``RenderedMouth``; NaN where a cheek hides the middle of the mouth.
    points : (N, 3) float32
        The head's vertices in its own frame, in centimeters.
    camera : Camera
    """

    pixels: Array
    alpha: Array
    face: Face
    lips: Array
    points: Array
    camera: Camera


@dataclass(frozen=True)
class Sitter:
    """One person, in one light and before one background, to be rendered again and again.

    Examples
    --------
    A turn from one profile to the other::

        sitter = next(sitters(root, rng, size=(480, 480), held_out=True))
        frames = [sitter.render((yaw, 0, 0)) for yaw in range(-90, 91, 3)]
    """

    model: HeadModel
    build: Array
    look: shading.Look
    light: shading.Light
    background: Array
    distance: float

    def render(self, pose: ArrayLike, expression: Expression = REST) -> RenderedFace:
        """The person at a yaw, pitch and roll, as in ``Face.pose``."""
        height, width = self.background.shape[:2]
        camera = Camera(
            np.asarray(pose, float),
            _HEAD_CENTER,
            self.distance,
            scale=min(width, height) / _FIELD,
            center=np.array([width - 1, height - 1]) / 2,
            size=(width, height),
        )
        points = shapes.posed(self.model, self.build, expression)
        pixels, alpha = shading.shade(
            self.model, points, self.look, self.light, camera, self.background
        )
        lips = tracing.lips(self.model, camera.project(points), camera.scale)
        lips = np.full((64, 2), np.nan, np.float32) if lips is None else lips.reshape(-1, 2)
        return RenderedFace(pixels, alpha, _face(self.model, points, camera), lips, points, camera)


def sitters(
    root: Path, rng: np.random.Generator, *, size: tuple[int, int], held_out: bool = False
) -> Iterator[Sitter]:
    """Random people without end, each in another skin, for pictures of a width and height.

    The resting mouth is about 0.15 of the shorter side.
    """
    return _sitters(people.Photos(root, held_out), size, rng)


def _sitters(
    photos: people.Photos, size: tuple[int, int], rng: np.random.Generator
) -> Iterator[Sitter]:
    model = ict.load(photos.root)
    for skin in photos.random_skins(model, rng):
        background = people.random_background(photos.backgrounds, size, rng)
        yield random_sitter(model, skin, background, rng)


def random_sitter(
    model: HeadModel, skin: Skin, background: Array, rng: np.random.Generator
) -> Sitter:
    """A person of random build, hair and clothes, in random light."""
    build = shapes.random_build(model, rng, skin.fullness)
    look = outfits.with_clothes(model, shading.random_look(model, skin, rng), rng)
    build, look = outfits.with_hair(model, build, look, rng)
    distance = float(np.exp(rng.uniform(np.log(50), np.log(300))))
    return Sitter(model, build, look, shading.random_light(rng), background, distance)


def faces(
    root: Path, count: int, rng: np.random.Generator, held_out: bool = False, *, side: int = _SIDE
) -> Iterator[RenderedFace]:
    """Render upright heads of every expression, to 100 degrees of yaw and 40 of pitch.

    Parameters
    ----------
    root : pathlib.Path
        The data folder, with the teachers' labels.
    count : int
    rng : numpy.random.Generator
    held_out : bool
        Take skins and backgrounds from the photos that are held out of training.
    side : int
        Of the square pictures. A face's box is a little over half as high.

    Yields
    ------
    RenderedFace
        Four in a row show one person.
    """
    return islice(stills(people.Photos(root, held_out), rng, side), count)


def stills(
    photos: people.Photos, rng: np.random.Generator, side: int = _SIDE
) -> Iterator[RenderedFace]:
    """A few pictures of each person, with a new pose, expression, light and background in each."""
    for sitter in _sitters(photos, (side, side), rng):
        for _ in range(_PER_SKIN):
            pose = (rng.uniform(-100, 100), np.clip(rng.normal(0, 17), -40, 40), 0)
            kind = None if rng.random() < 0.6 else str(rng.choice(["shut", "speech", "smile"]))
            background = people.random_background(photos.backgrounds, (side, side), rng)
            moved = replace(sitter, light=shading.random_light(rng), background=background)
            rendered = moved.render(pose, expressions.random_expression(rng, kind))
            if np.isfinite(rendered.lips).all():
                yield rendered


def _face(model: HeadModel, points: Array, camera: Camera) -> Face:
    marks = points[model.landmarks]
    seen = camera.project(np.r_[marks, marks[_BROW_LANDMARKS] + _FOREHEAD_HEIGHT])[:, :2]
    eyes = seen[_EYE_LANDMARKS].mean(axis=1)
    # The first and last of the jaw's landmarks are at the ears, which a face's box leaves out.
    outline = np.r_[seen[2:15], seen[17:]]
    values = np.r_[outline.min(axis=0), outline.max(axis=0), eyes.ravel(), seen[_NOSE_LANDMARK]]
    return Face.from_values(values, camera.pose)
