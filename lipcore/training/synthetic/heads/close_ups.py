"""Rendered mouths with exact labels, for the lip, edge and per-pixel networks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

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
from lipcore.training.synthetic.heads.model import SEAM_RING, Array, HeadModel
from lipcore.training.synthetic.heads.skins import Skin

SIZE = (192, 176)
MOUTH_WIDTH = 64
"""The pixels between the corners of the same face's resting mouth, seen from the front."""

_PER_SKIN = 6  # unrolling a skin costs as much as two pictures
_DARK_SKIN = 90  # darker skins are rare in the photos, so they are used twice as often
_TOO_DARK = 0.13  # of the skin's brightness; dimmer teeth and tongue cannot be seen
_INFRARED = 0.15
_LOW_CAMERA = 0.15


@dataclass(frozen=True)
class RenderedMouth:
    """A centered, upright mouth.

    Attributes
    ----------
    pixels : (176, 192, 3) uint8
        RGB.
    classes : (176, 192) uint8
        What each pixel shows, as ``Shown``.
    lips : (64, 2) float32
        The outer, then the inner contour. They follow the visible lips, also behind the tongue.
        The inner one ends where the opening ends; on shut lips both its arcs lie on the seam.
    pose : (3,) float32
        As ``Face.pose``.
    infrared : bool
    """

    pixels: Array
    classes: Array
    lips: Array
    pose: Array
    infrared: bool


def mouths(
    root: Path, count: int, rng: np.random.Generator, held_out: bool = False
) -> Iterator[RenderedMouth]:
    """Render mouths of every expression and yaw; half are turned by more than 40 degrees.

    Parameters
    ----------
    root : pathlib.Path
        The data folder, with the teachers' labels.
    count : int
    rng : numpy.random.Generator
    held_out : bool
        Take skins and backgrounds from the photos that are held out of training.

    Yields
    ------
    RenderedMouth
        Several in a row share a skin.
    """
    model = ict.load(root)
    photos = people.Photos(root, held_out)
    return islice(render(model, photos.random_skins(model, rng), photos.backgrounds, rng), count)


def render(
    model: HeadModel, skins: Iterable[Skin], backgrounds: list[Array], rng: np.random.Generator
) -> Iterator[RenderedMouth]:
    """A few mouths in each of the skins."""
    for skin in skins:
        for index in range(2 * _PER_SKIN if skin.tone.mean() < _DARK_SKIN else _PER_SKIN):
            if index % 3 == 0:
                build = shapes.random_build(model, rng, skin.fullness * rng.normal(1, 0.08, 2))
            infrared = rng.random() < _INFRARED
            points = shapes.posed(model, build, expressions.random_expression(rng))
            camera = _random_camera(model, build, points, rng, close=infrared)
            projected = camera.project(points)
            if (lips := tracing.lips(model, projected, camera.scale)) is None:
                continue
            background = people.random_background(backgrounds, SIZE, rng)
            look = shading.random_look(model, skin, rng, infrared=infrared)
            if not infrared:
                look = outfits.with_clothes(model, look, rng)
            light = shading.random_light(rng, infrared=infrared)
            pixels, _ = shading.shade(
                model, points, look, light, camera, background // 4 if infrared else background
            )
            if infrared:
                pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
            classes = tracing.classes(model, projected, SIZE)
            dim = cv2.blur(pixels[..., 0], (3, 3)) < _TOO_DARK * skin.tone[0] + 6
            classes[dim & (classes >= tracing.Shown.TEETH)] = tracing.Shown.OPENING
            pose = camera.pose.astype(np.float32)
            yield RenderedMouth(pixels, classes, lips.reshape(-1, 2), pose, infrared)


def random_pose(rng: np.random.Generator, *, low: bool = False) -> Array:
    """Yaw and pitch, with no roll. ``low`` looks up from a camera below the face."""
    turned = rng.random() < 0.5
    yaw = min(rng.uniform(40, 98), rng.uniform(86, 93)) if turned else 40 * rng.random() ** 1.5
    pitch = rng.uniform(5, 35) if low else np.clip(rng.normal(0, 11), -30, 30)
    return np.array([yaw * rng.choice([-1, 1]), pitch * (1 - yaw / 200), 0])


def _random_camera(
    model: HeadModel, build: Array, points: Array, rng: np.random.Generator, *, close: bool
) -> Camera:
    pose = random_pose(rng, low=rng.random() < (0.5 if close else _LOW_CAMERA))
    lips = points[(model.edge > 0) & (model.lining < 0)]
    corners = build[model.corners]
    distance = rng.uniform(14, 40) if close else np.exp(rng.uniform(np.log(30), np.log(250)))
    target = lips.mean(axis=0)
    scale = MOUTH_WIDTH / np.linalg.norm(corners[1] - corners[0])
    scale *= 1 + (build[model.rings[SEAM_RING], 2].mean() - corners[0, 2]) / distance
    middle = (np.array(SIZE) - 1) / 2
    camera = Camera(pose, target, distance, scale, middle, SIZE)
    # Level the corners. In profile they coincide, and the head is kept upright instead.
    dx, dy = np.diff(camera.project(points[model.corners])[:, :2], axis=0)[0]
    trust = np.clip((75 - abs(pose[0])) / 30, 0, 1)
    roll = -trust * np.degrees(np.arctan2(dy, abs(dx)))
    camera = replace(camera, pose=np.array([*pose[:2], roll]))
    seen = camera.project(lips)[:, :2]
    return replace(camera, center=2 * middle - (seen.min(axis=0) + seen.max(axis=0)) / 2)
