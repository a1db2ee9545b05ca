"""The recipe for the face network, which checks a proposed face and gives its points and pose."""

import cmath
import math

import numpy as np

from lipcore.models import face_layout as layout
from lipcore.training.data import scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.checking import (
    Example,
    Mistakes,
    Twins,
    check_losses,
    false_example,
    in_axes,
)
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.networks.scene_draws import (
    scatter,
    with_heads,
)
from lipcore.training.synthetic.disguises import Disguiser
from lipcore.training.synthetic.scene_views import Change, Edges, SceneViews, Subject
from lipcore.windows import Window, as_complex, as_points

LAYERS = (
    Conv(16, 4, stride=2, pad=(1, 1)),
    Conv(32, stride=2),
    Conv(64, stride=2),
    Conv(64, skip=1),
    Conv(64, stride=2),
    Conv(128, (3, 3)),
    Conv(layout.FACE_OUTPUTS, 1),
)
_FAR_FROM_UPRIGHT = 1.1  # radians
_FACE_MIRROR = np.array([1, 1, 1, 1, 1, -1, 1, -1, *[-1, 1] * 6, 1, -1], np.float32)
_FACE_MIRROR_ORDER = [*range(10), 12, 13, 10, 11, 14, 15, 18, 19, 16, 17, 20, 21]
_FACE_CHANGES = {
    Change.NONE: 0.47,
    Change.SMIRK: 0.18,
    Change.YAWN: 0.09,
    Change.TONGUE: 0.04,
    Change.HEADSET: 0.07,
    Change.MASK: 0.06,
    Change.OBSTACLE: 0.09,
}


def train(
    network: ConvNet,
    bank: Bank,
    heads: Bank | None,
    proposals: ConvNet,
    steps: int,
    rate: float,
    rng: np.random.Generator,
    twins: int = 0,
) -> None:
    """Fit the network that tells a face from the proposals' mistakes and gives its points and pose.

    ``heads`` is a bank of rendered heads, whose labels are exact. So many ``twins`` in each batch
    repeat a face with its mouth pulled about, and must get the same eyes, nose and pose.
    """
    views = SceneViews(bank, layout.FACE_SIDE, rng)
    shares = {"fairface": 0.42, "photos": 0.38, "turned": 0.2}
    draws = with_heads(bank, heads, layout.FACE_SIDE, shares, _FACE_CHANGES, rng)
    mistakes = Mistakes(bank, proposals, layout.FACE, 2 * steps, rng)
    only_logits = [0.2, 0, 0.05] + [0.0] * (layout.FACE_OUTPUTS - 3)

    def mirrored(batch: Example) -> Example:
        target = batch.target[:, _FACE_MIRROR_ORDER] * _FACE_MIRROR
        return Example(batch.pixels[:, :, ::-1], target, batch.weights)

    disguiser = Disguiser(layout.FACE_SIDE, rng)

    def smirking(batch: Example) -> Twins:
        rows = np.flatnonzero(batch.weights[:, layout.PLACES.start] > 0)[:twins]
        ends = as_complex(batch.target[:, layout.PLACES].reshape(-1, 6, 2))[:, 4:]
        ends = ends * layout.FACE_SIDE / layout.FACE_SPAN + (layout.FACE_SIDE - 1) / 2 * (1 + 1j)
        pixels = batch.pixels[rows]
        for rgb, row in zip(pixels, rows, strict=True):
            rgb[:] = disguiser.smirk(rgb, ends[row].repeat(2))[0]
        return rows, pixels

    losses = check_losses(
        network,
        lambda: _face(*next(draws), rng),
        lambda row, window: false_example(views, row, window, layout.FACE_SPAN, only_logits, rng),
        mistakes,
        mirrored,
        logits=3,
        twins_of=smirking if twins else None,
    )
    convnet.fit(network, losses, steps, rate)


def _face(views: SceneViews, row: int, change: Change, rng: np.random.Generator) -> Example:
    """A face for the face network; or one that is far from upright, or cut below its eyes."""
    face, side, span = views.subjects(row)[0], layout.FACE_SIDE, layout.FACE_SPAN
    (center, axis), kind = face.window, rng.random()
    spread = 0.035 if rng.random() < 0.6 else 0.11
    turn = rng.normal(0, 3 * spread)
    edges, is_rolled, is_upright = None, kind < 0.11, kind > 0.135
    if is_rolled:
        turn, spread = rng.uniform(0.7, math.pi) * rng.choice((-1, 1)), 0.07
    elif not is_upright:
        below_eyes = face.points[:2].imag.max() + abs(axis) * rng.uniform(0.06, 0.3)
        edges = 0, round(below_eyes), scenes.CROP, scenes.CROP
    elif kind < 0.24:
        edges = _cut_close(face, rng)
    zoom = math.exp(rng.normal(0, 1.5 * spread))
    at = Window(center + axis * scatter(rng, spread), axis * cmath.rect(zoom * span, turn))
    pixels, (face, *_) = views.view(row, at, change, edges)
    target, weights = np.zeros((2, layout.FACE_OUTPUTS), np.float32)
    weights[layout.LOGIT] = 0 if is_rolled and abs(turn) < _FAR_FROM_UPRIGHT else 0.2
    place, axis = in_axes(face.window, side, span)
    if is_rolled or is_upright:
        target[layout.ANY_ROLL], weights[layout.ANY_ROLL] = 1, 0.15 if is_rolled else 0.02
        target[layout.FACE_DIRECTION] = axis.real / abs(axis), axis.imag / abs(axis)
        weights[layout.FACE_DIRECTION] = 0.12 if is_rolled else 0.02
    if is_upright:
        mouth, across = in_axes(face.mouth, side, span)
        points = (face.points - complex(side - 1, side - 1) / 2) * span / side
        target[layout.LOGIT], target[layout.BARE] = 1, face.change is not Change.MASK
        target[layout.LOG_BOX] = math.log(abs(axis)) + math.log(face.aspect) * np.array([-0.5, 0.5])
        target[layout.POSE] = math.radians(face.yaw), math.radians(face.pitch), cmath.phase(axis)
        places = np.array([place, *points, mouth - across / 2, mouth + across / 2])
        target[layout.PLACES] = as_points(places).ravel()
        weights[layout.BARE] = 0 if face.change is Change.OBSTACLE else 0.05
        weights[layout.LOG_BOX] = 0.05
        weights[layout.POSE] = 0.22 * face.trust[1]
        weights[layout.PLACES] = face.trust[0] * np.repeat([0.1, 0.35, 0.35, 0.2, 0.15, 0.15], 2)
    return Example(pixels, target, weights)


def _cut_close(face: Subject, rng: np.random.Generator) -> Edges:
    """The edges of a picture that may end just beyond the eyes, the nose or the lips."""
    points = as_points(np.r_[face.points, face.lips])
    margins = abs(face.window.axis) * (0.04 + rng.exponential(0.25, (2, 2)))
    x0, y0, x1, y1 = np.r_[points.min(axis=0) - margins[0], points.max(axis=0) + margins[1]]
    return round(x0), round(y0), round(x1), round(y1)
