"""What the detector's recipes share: which scenes they draw, and how they frame them."""

import cmath
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lipcore.models import face_layout as layout
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic.scene_views import Change, Edges, SceneViews
from lipcore.windows import Window

Values = NDArray[np.float32]
FRESH = 48  # examples drawn for a batch. The rest are earlier ones, mirrored: drawing is dear
_RENDERED_SHARE = 0.3
VIEW = 64
_STEPS = np.arange(0, VIEW, layout.CELL) + (layout.CELL - 1) / 2
CELLS = _STEPS + 1j * _STEPS[:, None]
WINDOW_MIRROR = np.array([1, -1, 1, 1, 1, -1], np.float32)


def endless_draws(
    bank: Bank, shares: dict[str, float], changes: dict[Change, float], rng: np.random.Generator
) -> Iterator[tuple[int, Change]]:
    """Rows and changes without end."""
    kinds, count = list(changes), 50_000
    while True:
        rows = bank.draw(shares, count, rng).tolist()
        chosen = rng.choice(len(kinds), count, p=list(changes.values())).tolist()
        yield from ((row, kinds[index]) for row, index in zip(rows, chosen, strict=True))


def with_heads(
    bank: Bank,
    heads: Bank | None,
    side: int,
    shares: dict[str, float],
    changes: dict[Change, float],
    rng: np.random.Generator,
) -> Iterator[tuple[SceneViews, int, Change]]:
    """``endless_draws`` with the views to draw them by. Some are of rendered heads."""
    real = SceneViews(bank, side, rng), endless_draws(bank, shares, changes, rng)
    rendered = real
    if heads:
        views = SceneViews(heads, side, rng, backgrounds=bank)
        rendered = views, endless_draws(heads, {"rendered": 1}, changes, rng)
    while True:
        views, draws = rendered if rng.random() < _RENDERED_SHARE else real
        yield views, *next(draws)


def scatter(rng: np.random.Generator, sigma: float) -> complex:
    """A random offset."""
    return complex(*rng.normal(0, sigma, 2))


def random_roll(rng: np.random.Generator, upright: float) -> complex:
    """A small turn with the chance ``upright``, or else any."""
    return cmath.rect(1, rng.normal(0, 0.2) if rng.random() < upright else rng.uniform(0, math.tau))


def edges_around(mouth: Window, rng: np.random.Generator) -> Edges:
    """The edges of a picture that shows little but a mouth."""
    left, up, right, down = abs(mouth.axis) * (0.52 + rng.exponential(0.3, 4)) * (1, 0.8, 1, 0.9)
    x, y = mouth.center.real, mouth.center.imag
    return round(x - left), round(y - up), round(x + right), round(y + down)
