"""Give a head a person's build and an expression."""

from dataclasses import dataclass, field

import numpy as np

from lipcore.training.synthetic.heads import tongues
from lipcore.training.synthetic.heads.model import CONTACT_RINGS, SEAM_RING, Array, HeadModel, Part
from lipcore.training.synthetic.heads.tongues import Tongue

_PRESS = 0.025  # lips in contact overlap by this much, so that no crack shows between them
_MISSING_TOOTH = 0.008
_MODES = 50  # the later ones cost time and change little


@dataclass(frozen=True)
class Gap:
    """An opening that the lips are made to have, with contact on both sides of it.

    Attributes
    ----------
    height : float
        In centimeters; 0 shuts the lips.
    width, center : float
        As shares of the distance between the corners; the center counts from their middle.
    point : float
        0.5 makes an ellipse, and more makes pointed ends.
    """

    height: float = 0.0
    width: float = 1.0
    center: float = 0.0
    point: float = 0.5


@dataclass(frozen=True)
class Expression:
    """What a face does.

    Attributes
    ----------
    units : dict
        Strengths from 0 to 1 of ``HeadModel.expressions``. A name without ``_L`` or ``_R`` moves
        both sides. ``_L`` is the person's left, which is the picture's right.
    gap : Gap or None
        None leaves the opening as the units make it.
    purse : float
        The share by which the lips are drawn toward their middle.
    tongue : Tongue
    thinning : float
        The share of their thickness that the lips lose by being stretched.
    """

    units: dict[str, float] = field(default_factory=dict)
    gap: Gap | None = None
    purse: float = 0.0
    tongue: Tongue = field(default_factory=Tongue)
    thinning: float = 0.0


def random_build(model: HeadModel, rng: np.random.Generator, fullness: Array) -> Array:
    """(N, 3) a random person at rest, whose two lips are ``fullness`` times as thick as usual."""
    modes = model.identities[:_MODES]
    weights = rng.normal(0, 0.9, len(modes)).astype(np.float32)
    points = model.neutral + np.tensordot(weights, modes, 1)
    _reshape_lips(model, points, fullness, rng)
    _set_teeth(model, points, rng)
    _part_lips(model, points, Gap())
    return points


def posed(model: HeadModel, build: Array, expression: Expression) -> Array:
    """(N, 3) the person with the expression, tongue included."""
    points = build.copy()
    for unit, strength in expression.units.items():
        for name in (unit,) if unit in model.expressions else (f"{unit}_L", f"{unit}_R"):
            points += np.float32(strength) * model.expressions[name]
    if expression.thinning:
        _thicken(model, points, -expression.thinning)
    if expression.purse:
        near, weights = model.pull
        x = points[model.rings[SEAM_RING], 0]
        points[near, 0] -= weights @ (expression.purse * (x - x.mean()))
    _part_lips(model, points, expression.gap)
    lower_lip = _lip_edges(model, points)[1]
    middle = lower_lip[len(lower_lip) // 2]
    points[-tongues.VERTICES :] = tongues.shape(
        expression.tongue, *_incisors(model, points), middle
    )
    return points


def opening(model: HeadModel, points: Array, x: Array) -> tuple[Array, Array]:
    """The (len(x), 2) y and z of the upper lip's edge, and of the lower's."""
    upper, lower = (
        np.stack([np.interp(x, np.maximum.accumulate(arc[:, 0]), arc[:, i]) for i in (1, 2)], 1)
        for arc in _lip_edges(model, points)
    )
    return upper, lower


def _lip_edges(model: HeadModel, points: Array) -> tuple[Array, Array]:
    """The lowest point in each column of the upper lip, and the highest in the lower's."""
    upper, lower = (points[model.rings[CONTACT_RINGS, arc]] for arc in (model.upper, model.lower))
    for lip in (upper, lower):
        lip[..., 0] = lip[SEAM_RING - CONTACT_RINGS.start, :, 0]
    return (
        upper[upper[..., 1].argmin(axis=0), np.arange(upper.shape[1])],
        lower[lower[..., 1].argmax(axis=0), np.arange(lower.shape[1])],
    )


def _part_lips(model: HeadModel, points: Array, gap: Gap | None) -> None:
    """Move the lips' edges to leave the gap; with None, only out of each other."""
    seam = model.rings[SEAM_RING]
    x = points[seam, 0]
    upper, lower = opening(model, points, x)
    now = upper[:, 0] - lower[:, 0]
    if gap is None:
        wanted = np.maximum(now, -_PRESS)
    elif gap.height == 0:
        wanted = np.full_like(now, -2 * _PRESS)
    else:
        across = 2 * ((x - x.min()) / np.ptp(x) - 0.5 - gap.center) / gap.width
        wanted = (gap.height + _PRESS) * np.maximum(1 - across**2, 0) ** gap.point - _PRESS
    upper_share = 0.4
    shift = (wanted - now) * np.where(model.side[seam] > 0, upper_share, upper_share - 1)
    near, weights = model.pull
    points[near, 1] += weights @ (shift * np.abs(model.side[seam])).astype(np.float32)


def _reshape_lips(
    model: HeadModel, points: Array, fullness: Array, rng: np.random.Generator
) -> None:
    """Thicken or thin each lip, and vary the Cupid's bow and how far each lip stands out."""
    near, weights = model.pull
    follow, upper = weights.sum(axis=1), model.side[near] > 0
    across = model.flat[near, 0] / model.flat_border[0, 0]
    bow = np.exp(-((across / 0.14) ** 2)) * rng.normal(-0.04, 0.07)
    wings = rng.normal(0, 0.13, 2)[:, None] * np.minimum(across**2, 1) * 2
    growth = np.where(upper, fullness[0] - 1 + bow + wings[0], fullness[1] - 1 + wings[1])
    _thicken(model, points, np.clip(growth, -0.55, 0.6))
    forward = np.where(upper, *(0.3 * (fullness - 1) + rng.normal(0, 0.07, 2)))
    outside = np.clip(model.ring[near] / SEAM_RING, 0, 1) ** 2
    points[near, 2] += np.maximum(forward, -0.12) * follow * outside * np.maximum(1 - across**2, 0)


def _thicken(model: HeadModel, points: Array, growth: Array | float) -> None:
    """Move the vertices near the lips away from the seam, by a share of their distance from it."""
    near, weights = model.pull
    x, y = model.flat[near].T
    fading = np.clip(1.4 - (x / model.flat_border[0, 0]) ** 2, 0, 1)
    fading *= np.sqrt(np.maximum(weights.sum(axis=1), 0))
    points[near, 1] += growth * fading * np.tanh(y - model.flat_seam(x))


def _set_teeth(model: HeadModel, points: Array, rng: np.random.Generator) -> None:
    """Shift each row of teeth with its gums, and each tooth by itself."""
    rows = (model.parts == Part.GUMS) | (model.parts == Part.TEETH)
    points[rows & ~model.on_jaw] += (0, rng.normal(0, 0.15), -0.12)
    points[rows & model.on_jaw] += (0, rng.normal(0.04, 0.13), rng.uniform(-0.25, -0.1))
    vertices, tooth = model.teeth
    count = tooth.max() + 1
    sums = np.stack([np.bincount(tooth, axis) for axis in points[vertices].T], axis=1)
    centers = (sums / np.bincount(tooth)[:, None])[tooth]
    crooked = rng.exponential(0.02)
    sizes = rng.normal((rng.uniform(0.95, 1.1), 1, 1), (crooked, crooked / 2, 0), (count, 3))
    sizes[rng.random(count) < _MISSING_TOOTH] = 0.1
    moved = centers + rng.normal(0, (crooked / 2, crooked, crooked), (count, 3))[tooth]
    points[vertices] = moved + (points[vertices] - centers) * sizes[tooth]


def _incisors(model: HeadModel, points: Array) -> tuple[Array, Array]:
    """The middle of the upper teeth's biting edge, and of the lower's."""
    vertices = model.teeth[0]
    front = vertices[np.abs(model.neutral[vertices, 0]) < 0.5]
    upper, lower = points[front[~model.on_jaw[front]]], points[front[model.on_jaw[front]]]
    return (
        np.r_[upper[:, 0].mean(), upper[upper[:, 1].argmin(), 1:]],
        np.r_[lower[:, 0].mean(), lower[lower[:, 1].argmax(), 1:]],
    )
