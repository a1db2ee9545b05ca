"""Other looks for a real mouth: lipstick, a beard, a lamp overhead, an infrared camera."""

from typing import NamedTuple

import cv2
import numpy as np

from lipcore import kernels
from lipcore.geometry.contours import LOWER, UPPER, Points
from lipcore.training.data import classes
from lipcore.training.data.classes import Allowed
from lipcore.training.synthetic.degrade import Pixels


class Regions(NamedTuple):
    """Where a window shows what, from 0 to 1."""

    lips: Pixels
    opening: Pixels
    arcs: Pixels
    """(4, width): the y of the upper lip's two edges and the lower lip's, in each column."""
    unit: float
    """A mouth's size, in pixels."""

    @classmethod
    def of(
        cls, lips: Points, allowed: Allowed | None, shape: tuple[int, ...], unit: float
    ) -> "Regions":
        """From both contours, in pixels, and from the pixels' labels if there are any."""
        height, width = shape[:2]
        outer, inner = (kernels.fill(each, width, height).astype(np.float32) for each in lips)
        on_lips = (outer - inner).clip(0, 1)
        if allowed is not None:
            on_lips *= (allowed & classes.LIPS) > 0
        arcs = lips[0, UPPER], lips[1, UPPER], lips[1, LOWER], lips[0, LOWER]
        heights = np.array([classes.along(arc, width) for arc in arcs], np.float32)
        return cls(on_lips, inner.clip(0, 1), heights, unit)

    @property
    def rows(self) -> Pixels:
        """(height, 1): each row's y."""
        return np.arange(len(self.lips), dtype=np.float32)[:, None]


def painted(rgb: Pixels, regions: Regions, rng: np.random.Generator) -> Pixels:
    """Tint the lips. Unlike a labeller's guess, the edge that this makes is the label."""
    green = rng.uniform(0.4, 0.95)
    tint = np.diag([rng.uniform(green, 1.15), green, green * rng.uniform(0.9, 1.2)])
    return cv2.blendLinear(cv2.transform(rgb, tint), rgb, regions.lips, 1 - regions.lips)


def bearded(rgb: Pixels, regions: Regions, rng: np.random.Generator) -> Pixels:
    """Dark or gray hair around the mouth, which may hang over the upper lip."""
    height, width = regions.lips.shape
    bare = (regions.lips + regions.opening < 0.5).astype(np.uint8)
    outside, inside = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (bare, 1 - bare))
    away = (outside - inside) / regions.unit
    above = regions.rows < regions.arcs[1]
    margins = np.where(above, rng.uniform(-0.07, 0.06), rng.uniform(0.02, 0.4))
    thick = ((away - margins) / 0.05).clip(0, 1) * ((rng.uniform(0.2, 0.7) - away) / 0.1).clip(0, 1)
    coarse = rng.standard_normal((height // rng.integers(2, 9), width), np.float32)
    strands = cv2.resize(coarse, (width, height))
    cover = (thick * (rng.uniform(0.3, 1.1) + 0.3 * strands)).clip(0, 1).astype(np.float32)
    level = rgb.mean() * (rng.uniform(0.1, 0.6) if rng.random() < 0.7 else rng.uniform(0.8, 1.4))
    tint = 1 + rng.uniform(0, 0.25) * np.array([1, 0, -1])
    hair = (level * tint * (1 + 0.2 * np.roll(strands, 7, 1))[..., None]).clip(0, 255)
    return cv2.blendLinear(hair.astype(np.uint8), rgb, cover, 1 - cover)


def lit_from_above(rgb: Pixels, regions: Regions, rng: np.random.Generator) -> Pixels:
    """The upper lip faces away from the lamp and casts its shadow on the lower, where it looks
    much like more of the opening."""
    return cv2.multiply(rgb, cv2.merge([_light_from_above(regions, rng)] * 3), dtype=cv2.CV_8U)


def infrared(rgb: Pixels, regions: Regions | None, rng: np.random.Generator) -> Pixels:
    """As a lab's camera with its own lamp sees it: lips as pale as skin, and no deep shadow."""
    beyond_red = rng.uniform(0, 0.5)
    mix = np.array([[1 + beyond_red, -beyond_red, 0]])
    gray = cv2.transform(rgb.astype(np.float32), mix).clip(1)
    level = float(gray.mean())
    if regions is not None:
        # Dark skin and stubble stay darker than lips.
        paler = rng.uniform(-0.1, 0.3) if rng.random() < 0.75 else rng.uniform(0.3, 1)
        gray *= 1 + paler * cv2.GaussianBlur(regions.lips, (5, 5), 0)
        # Teeth get hardly brighter than skin, and the hollow is lit.
        inside = cv2.GaussianBlur(regions.opening, (3, 3), 0)
        flatter = level * rng.uniform(0.65, 1) * (gray / level) ** rng.uniform(0.35, 1)
        gray += inside * (flatter - gray)
        if rng.random() < 0.7:
            gray *= _light_from_above(regions, rng)
    gray = 130 * (gray / level) ** rng.uniform(0.55, 1.1)
    return cv2.cvtColor(gray.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def _light_from_above(regions: Regions, rng: np.random.Generator) -> Pixels:
    """Each pixel's gain."""
    (_, top, bottom, chin), rows = regions.arcs, regions.rows
    middle = int((chin - top).argmax())
    sideways = np.arange(len(top), dtype=np.float32) - middle
    edge = bottom[middle] + rng.uniform(0.1, 0.9) * float(chin[middle] - bottom[middle])
    edge += rng.uniform(0.3, 1) * (top - top[middle]) + rng.normal(0, 0.15) * sideways
    cast = ((edge - rows) / (regions.unit * rng.uniform(0.02, 0.12)) + 0.5).clip(0, 1)
    lower = rng.uniform(0.95, 1.3) * (1 - rng.uniform(0.1, 0.6) * cast)
    on_lips = np.where(rows < (top + bottom) / 2, np.float32(rng.uniform(0.6, 1.15)), lower)
    gain = 1 + (on_lips - 1) * regions.lips + (rng.uniform(0.6, 1) - 1) * regions.opening
    drop = max(round(regions.unit * rng.uniform(0.03, 0.2)), 1)
    under_lip = (np.roll(regions.lips, drop, axis=0) - regions.lips).clip(0) * (rows > chin)
    gain -= rng.uniform(0, 0.4) * cv2.blur(under_lip, (5, 3))
    return cv2.GaussianBlur(gain.astype(np.float32), (3, 3), 0.6)
