"""Hair and clothes: crude, but they keep a network from learning that heads are bare."""

from dataclasses import replace

import numpy as np

from lipcore import kernels
from lipcore.training.synthetic.heads.model import Array, HeadModel, Part
from lipcore.training.synthetic.heads.shading import Look

_BALD, _LONG_HAIR, _BARE = 0.12, 0.4, 0.15
_HAIR_COLORS = ((22, 19, 18), (35, 27, 23), (70, 48, 35), (165, 130, 85), (150, 147, 143))
_HAIR_GRAIN, _CLOTH_GRAIN = 0.11, 0.05


def with_hair(
    model: HeadModel, build: Array, look: Look, rng: np.random.Generator
) -> tuple[Array, Look]:
    """The person's vertices with the scalp swollen into hair, and the look with it painted."""
    if rng.random() < _BALD:
        return build, look
    x, y, z = model.neutral.T
    lowest = rng.uniform(-13, -4) if rng.random() < _LONG_HAIR else rng.uniform(2.5, 4.5)
    # The hairline's height, by depth: at the nape, behind the ear, at the temple and the forehead.
    heights = (min(lowest, -3), lowest, lowest, 6, rng.uniform(6.5, 10))
    hairline = np.interp(z, (-4, 0, 3, 5.5, 8), heights) + rng.normal(0, 0.1) * x
    inside = np.where(model.parts == Part.SKIN, y - hairline, 0)
    swelling = np.clip(inside / 3, 0, 1) * rng.uniform(0.3, 2.5)
    outward = (model.neutral - (0, 3, 2)) / 10 + 0.1 * kernels.vertex_normals(
        build, model.triangles
    )
    color = np.multiply(_HAIR_COLORS[rng.integers(len(_HAIR_COLORS))], rng.uniform(0.7, 1.3))
    hairy = (build + swelling[:, None] * outward).astype(np.float32)
    return hairy, _covered(look, np.clip(inside / 0.6, 0, 1), color, _HAIR_GRAIN)


def with_clothes(model: HeadModel, look: Look, rng: np.random.Generator) -> Look:
    """The look with a plain top, up to a random neckline."""
    if rng.random() < _BARE:
        return look
    _, y, z = model.neutral.T
    neckline = rng.uniform(-13, -8.5) - rng.uniform(0.25, 0.5) * np.maximum(z + 2, 0)
    color = np.clip(255 * rng.beta(0.7, 1) * np.exp(rng.normal(0, 0.25, 3)), 8, 245)
    return _covered(look, np.clip((neckline - y) / 0.3, 0, 1), color, _CLOTH_GRAIN)


def _covered(look: Look, cover: Array, color: Array, grain: float) -> Look:
    covered = cover > 0
    paint = look.paint.copy()
    paint[:, covered] = color[:, None]
    return replace(
        look,
        paint=paint,
        painted=np.maximum(look.painted, cover, dtype=np.float32),
        grain=np.where(covered, np.float32(grain), look.grain),
    )
