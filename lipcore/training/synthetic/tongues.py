"""Draw a tongue that sticks out of a real open mouth."""

import numpy as np

from lipcore.geometry.contours import LOWER, UPPER
from lipcore.training.data import classes
from lipcore.training.data.mouths import MOUTH_SIZE
from lipcore.training.synthetic import shading
from lipcore.training.synthetic.openings import Mouth
from lipcore.training.synthetic.shading import Field, Lamp


def stuck_out(mouth: Mouth, rng: np.random.Generator) -> Mouth:
    """The same mouth with its tongue over a lip: mostly the lower, at times askew or the upper."""
    shape = mouth.allowed.shape
    ys, xs = np.indices(shape, np.float32)
    top, bottom = (classes.along(mouth.lips[1, arc], shape[1]) for arc in (UPPER, LOWER))
    width, center = float(np.ptp(mouth.lips[1, :, 0])), mouth.lips[1, :, 0].mean()
    gap = float((bottom - top).max())
    half = min(max(width / 2 * rng.uniform(0.6, 1), 9), 0.42 * MOUTH_SIZE)
    center += rng.normal(0, 0.25) * max(width / 2 - half, 0)
    upward = rng.random() < 0.08
    side, root_edge = (-1, bottom) if upward else (1, top)
    root = root_edge + side * gap * rng.choice((0, rng.uniform(0, 0.6)))
    reach = rng.uniform(0.05, 0.3) if upward else rng.triangular(0.03, 0.3, 0.8)
    length = gap + reach * MOUTH_SIZE
    lean = rng.normal(0, rng.choice((0.07, 0.07, 0.45)))

    dx, dy = xs - center, side * (ys - root_edge[round(center)])
    across = (dx * np.cos(lean) - dy * np.sin(lean)) / half
    along = (dx * np.sin(lean) + dy * np.cos(lean)) / length
    widest = rng.uniform(0.1, 0.5)
    forward = np.where(along > widest, (along - widest) / (1 - widest), 0.8 * (along - widest))
    power = rng.uniform(1.7, 3)
    away = (np.abs(across) ** power + np.abs(forward) ** power) ** (1 / power)
    whole = ((1 - away) * half + 0.5 + 0.4 * shading.noise(shape, 12, rng)).clip(0, 1)
    from_root = side * (ys - root)
    cover = whole * (from_root + 0.5).clip(0, 1)

    flesh = _flesh(mouth, whole, across, along, half, rng)
    in_shadow = np.exp(-from_root.clip(0) / rng.uniform(1, 3 + gap / 2)) * rng.uniform(0.2, 0.9)
    flesh *= 1 - in_shadow[..., None]
    fall = np.roll(
        shading.blurred(cover, rng.uniform(1, 3.5)), rng.integers((0, -2), (5, 3)), (0, 1)
    )
    rgb = mouth.rgb * (1 - rng.uniform(0.1, 0.75) * fall * (from_root > 0))[..., None]
    rgb = shading.over(flesh, rgb, shading.blurred(cover, rng.uniform(0.4, 0.9)))
    return Mouth(rgb, np.where(cover > 0.5, classes.TONGUE, mouth.allowed), mouth.lips)


def _flesh(
    mouth: Mouth, cover: Field, across: Field, along: Field, half: float, rng: np.random.Generator
) -> Field:
    """Near the lips' color or a plain pink, with a groove, a pale coating and wet papillae."""
    lip = mouth.lip_color
    pink = max(lip[0], 60) * np.array([1, *rng.uniform(0.48, 0.74) * np.array([1, 1.04])])
    color = (lip + rng.uniform(0, 1) ** 1.5 * (pink - lip)) * rng.normal(1, 0.03, 3)
    color = color * rng.uniform(0.9, 1.35)
    shape = cover.shape
    coating = (
        np.exp(-((across / 0.6) ** 2) - ((along - 0.2) / 0.55) ** 2) * rng.uniform(0, 0.8) ** 2
    )
    coating *= 1 + 0.3 * shading.noise(shape, 4, rng)
    surface = shading.over(color[0] * np.array([1.02, 0.92, 0.88]), color, coating.clip(0, 1))
    mottle = shading.noise(shape, 1.3, rng) * rng.uniform(0, 0.06)
    surface *= (1 + mottle + 0.025 * shading.noise(shape, 7, rng))[..., None]
    midline = across * half + shading.noise(shape, 14, rng) * 0.6
    groove = np.exp(-np.abs(midline) / rng.uniform(1, 6)) * (1 - along).clip(0, 1)
    height = shading.dome(cover, half * rng.uniform(0.3, 1)) * rng.uniform(0.4, 1)
    height += shading.noise(shape, 2, rng) * rng.uniform(0, 0.15) - groove * rng.uniform(0, 3.5)
    surface *= 1 - groove[..., None] * rng.uniform(0, 0.2)
    return shading.lit(surface, height, Lamp.random(rng), rng.uniform(0, 0.22) * lip[0])
