"""The recipe for the mouth network, which checks a proposed mouth."""

import math
from collections.abc import Sequence

import numpy as np

from lipcore.models import face_layout as layout
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.batches import Source, mixed
from lipcore.training.networks.checking import (
    Example,
    Mistakes,
    check_losses,
    false_example,
    in_axes,
)
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.networks.scene_draws import (
    FRESH,
    WINDOW_MIRROR,
    edges_around,
    endless_draws,
    random_roll,
    scatter,
)
from lipcore.training.synthetic.degrade import Pixels
from lipcore.training.synthetic.mouth_views import MouthViews, View
from lipcore.training.synthetic.scene_views import Change, SceneViews
from lipcore.windows import Window, as_complex, mouth_window

LAYERS = (
    Conv(16, 4, stride=2, pad=(1, 1)),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(64, stride=2),
    Conv(96, (3, 3)),
    Conv(layout.WINDOW_OUTPUTS, 1),
)
_CLOSE_UP_SHARE = 0.55
_MOSTLY_HIDDEN = 0.3  # the share of the lips in view
_MOUTH_CHANGES = {
    Change.NONE: 0.53,
    Change.YAWN: 0.15,
    Change.TONGUE: 0.14,
    Change.MASK: 0.07,
    Change.OBSTACLE: 0.11,
}


def train(
    network: ConvNet,
    bank: Bank,
    proposals: ConvNet,
    steps: int,
    rate: float,
    rng: np.random.Generator,
    close_ups: Sequence[Source] = (),
    covers: Bank | None = None,
) -> None:
    """Fit the network that tells a mouth from eyes, masks and the like, and finds its roll.

    ``close_ups`` are the lip network's banks, whose tongues and looks are truer than a scene's.
    """
    views = SceneViews(bank, layout.MOUTH_SIDE, rng)
    draws = endless_draws(bank, {"close": 0.8, "photos": 0.05, "turned": 0.15}, _MOUTH_CHANGES, rng)
    mistakes = Mistakes(bank, proposals, layout.MOUTH, 8 * steps, rng)

    def viewer(bank: Bank) -> MouthViews:
        side = layout.MOUTH_SIDE
        return MouthViews(bank, rng, side, side, layout.MOUTH_SPAN, covers, astray=0.5)

    close_views = mixed(close_ups, steps * FRESH, viewer, rng) if close_ups else None

    def subject() -> Example:
        if close_views and rng.random() < _CLOSE_UP_SHARE:
            return _close_up(next(close_views))
        return _mouth(views, *next(draws), rng)

    def mirrored(batch: Example) -> Example:
        return Example(batch.pixels[:, :, ::-1], batch.target * WINDOW_MIRROR, batch.weights)

    losses = check_losses(
        network,
        subject,
        lambda row, window: false_example(
            views, row, window, layout.MOUTH_SPAN, [1, 0, 0, 0, 0, 0], rng
        ),
        mistakes,
        mirrored,
        logits=1,
    )
    convnet.fit(network, losses, steps, rate)


def _mouth(views: SceneViews, row: int, change: Change, rng: np.random.Generator) -> Example:
    """A mouth for the mouth network; or a mask, an eye or another part of a face."""
    face, side, span = views.subjects(row)[0], layout.MOUTH_SIDE, layout.MOUTH_SPAN
    subject, on_mouth = face.mouth, rng.random() < 0.88
    if not on_mouth:
        eye = face.points.item(rng.integers(2))
        size = abs(face.window.axis) * rng.uniform(0.17, 0.45)
        subject = Window(eye, size * face.window.axis / abs(face.window.axis))
    elif change in (Change.YAWN, Change.TONGUE):
        subject = Window(subject.center + 0.1j * subject.axis, 1.1 * subject.axis)
    spread = 0.06 if rng.random() < 0.5 else 0.16
    turn = random_roll(rng, 0.8) * (-1 if rng.random() < 0.06 else 1)
    center = subject.center + subject.axis * scatter(rng, spread)
    at = Window(center, subject.axis * math.exp(rng.normal(0, 1.5 * spread)) * turn * span)
    edges = edges_around(subject, rng) if rng.random() < 0.4 else None
    pixels, (face, *_) = views.view(row, at, change, edges, gray=0.35)
    in_sight = on_mouth and face.change is not Change.MASK
    mouth = in_axes(face.mouth, side, span) if in_sight else None
    return _mouth_example(pixels, mouth, face.trust[0])


def _close_up(view: View) -> Example:
    """One of the lip network's views, for the mouth network."""
    in_sight = view.visible > _MOSTLY_HIDDEN
    mouth = mouth_window(as_complex(view.lips[0])) if in_sight else None
    return _mouth_example(view.pixels, mouth, 1)


def _mouth_example(pixels: Pixels, mouth: Window | None, trust: float) -> Example:
    """``mouth`` is in the view's axes."""
    target, weights = np.zeros((2, layout.WINDOW_OUTPUTS), np.float32)
    weights[layout.LOGIT] = 1
    if mouth:
        place, axis = mouth
        direction = axis / abs(axis)
        target[:] = 1, place.real, place.imag, math.log(abs(axis)), direction.real, direction.imag
        weights[1:] = trust * np.array([1, 1, 1, 0.4, 0.7])
    return Example(pixels, target, weights)
