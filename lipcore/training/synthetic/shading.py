"""Texture and light for drawn things. Pictures are float32 RGB, from 0 to 255."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[Any]


class Lamp(NamedTuple):
    """A unit vector toward the light (x right, y down, z toward the camera), and the share of
    light that comes from everywhere."""

    direction: NDArray[np.float32]
    ambient: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Lamp":
        direction = rng.normal((0, -0.4, 1), (0.5, 0.4, 0))
        return cls((direction / np.linalg.norm(direction)).astype("f"), rng.uniform(0.25, 0.8))


def noise(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> Field:
    """Smooth noise of about unit deviation, with blobs ``grain`` pixels across."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape[:2]], np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blurred(field: Field, sigma: float) -> Field:
    """A Gaussian blur."""
    return cv2.GaussianBlur(field.astype(np.float32), (0, 0), sigma)


def dome(cover: Field, radius: float) -> Field:
    """The height of a shape whose edge is rounded with ``radius``."""
    inward = cv2.distanceTransform((cover > 0.3).view(np.uint8), cv2.DIST_L2, 5)
    inward = np.minimum(blurred(inward, 0.8), radius)
    return blurred(np.sqrt(inward * (2 * radius - inward)), 1.2)


def lit(color: Field, height: Field, lamp: Lamp, gloss: float) -> Field:
    """A surface in the lamp's light, with white highlights as bright as ``gloss``."""
    down, across = np.gradient(height.astype(np.float32))
    length = np.sqrt(1 + down**2 + across**2)

    def facing(x: float, y: float, z: float) -> Field:
        return np.maximum((z - x * across - y * down) / length, 0)

    halfway = lamp.direction + np.array([0, 0, 1], np.float32)
    diffuse = lamp.ambient + (1 - lamp.ambient) * facing(*lamp.direction) / lamp.direction[2]
    highlight = gloss * facing(*halfway / np.linalg.norm(halfway)) ** 40
    return (color * diffuse[..., None] + highlight[..., None]).astype(np.float32)


def over(top: Field, bottom: Field, cover: Field) -> Field:
    """``top`` laid on ``bottom``."""
    return (bottom + (top - bottom) * cover[..., None]).astype(np.float32)


def as_bytes(picture: Field) -> NDArray[np.uint8]:
    """Rounded and clipped."""
    return (picture + 0.5).clip(0, 255).astype(np.uint8)
