"""What the mouth and the face network share: both learn from the proposal network's mistakes."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from lipcore.models import face_layout as layout
from lipcore.training.data import scenes
from lipcore.training.data.banks import Bank
from lipcore.training.networks import convnet
from lipcore.training.networks.convnet import ConvNet
from lipcore.training.networks.scene_draws import (
    CELLS,
    FRESH,
    VIEW,
    Values,
    edges_around,
    random_roll,
    scatter,
)
from lipcore.training.synthetic.degrade import Pixels
from lipcore.training.synthetic.scene_views import SceneViews, Subject
from lipcore.windows import Window

Twins = tuple[NDArray[np.int64], Pixels]
"""Rows of a batch, and their views with a change that must not show in the rigid outputs."""
_RIGID = [5, 6, 7, *range(10, 16)]  # the face network's pose, eyes and nose
_DRAG_WEIGHT = 1.5
_TEMPTING = -3.5  # a logit, from which a false proposal is worth learning from


class Example(NamedTuple):
    """A view, what a network should give for it, and each output's weight in the loss."""

    pixels: Pixels
    target: Values
    weights: Values


def in_axes(window: Window, side: int, span: float) -> Window:
    """A window in a view's pixels, in the axes of the view."""
    middle = complex(side - 1, side - 1) / 2
    return Window((window.center - middle) * span / side, window.axis * span / side)


def false_example(
    views: SceneViews,
    row: int,
    window: Window,
    span: float,
    weights: Sequence[float],
    rng: np.random.Generator,
) -> Example:
    """A view near a false proposal. There are few backgrounds, so some get other colors."""
    center = window.center + window.axis * scatter(rng, 0.05)
    at = Window(center, window.axis * cmath.exp(scatter(rng, 0.1)) * span)
    edges = edges_around(window, rng) if rng.random() < 0.2 else None
    pixels, _ = views.view(row, at, edges=edges, gray=0.3)
    if rng.random() < 0.2:
        pixels = pixels[..., rng.permutation(3)]
    return Example(pixels, np.zeros(len(weights), np.float32), np.array(weights, np.float32))


class Mistakes:
    """False proposals. Those that the learner still falls for are drawn more often."""

    def __init__(
        self, bank: Bank, proposals: ConvNet, kind: int, tries: int, rng: np.random.Generator
    ) -> None:
        self._rng, self._kind = rng, kind
        views = SceneViews(bank, VIEW, rng)
        shares = {"elsewhere": 0.8, "close": 0.12, "photos": 0.05, "turned": 0.03}
        chunks = np.array_split(bank.draw(shares, tries, rng), tries // 256 + 1)
        self.places = [place for rows in chunks for place in self._mined(views, proposals, rows)]
        # Some places at random too, which is all that an untrained proposal network leaves.
        for row in np.unique(bank.draw({"elsewhere": 1}, tries // 20 + 1, rng)).tolist():
            window = Window(
                scenes.MIDDLE + scatter(rng, 20), rng.uniform(8, 70) * random_roll(rng, 0.5)
            )
            if not any(map(window.overlaps, self._true(views.subjects(row)))):
                self.places.append((row, window))
        self._odds = np.full(len(self.places), 0.3)

    def draw(self, count: int) -> list[int]:
        """Indices into ``places``."""
        if not self.places:
            return []
        some = self._rng.integers(len(self.places), size=40 * count)
        odds = self._odds[some]
        return self._rng.choice(some, count, replace=False, p=odds / odds.sum()).tolist()

    def note(self, indices: Sequence[int], chances: Values) -> None:
        """Take what the learner made of those places. The cap is for faces that have no label."""
        self._odds[indices] = 0.6 * self._odds[indices] + 0.4 * chances.clip(0.01, 0.5)

    def _true(self, subjects: Sequence[Subject]) -> list[Window]:
        return [face.window if self._kind == layout.FACE else face.mouth for face in subjects]

    def _mined(
        self, views: SceneViews, proposals: ConvNet, rows: NDArray[np.int64]
    ) -> Iterator[tuple[int, Window]]:
        """The most tempting false place in a view of each row, in its crop."""
        rng = self._rng
        windows = [
            Window(scenes.MIDDLE + scatter(rng, 12), rng.uniform(70, 190) * random_roll(rng, 0.4))
            for _ in rows
        ]
        pixels = [views.view(row, at)[0] for row, at in zip(rows, windows, strict=True)]
        with torch.no_grad():
            outputs = proposals(torch.from_numpy(np.stack(pixels)).float()).numpy()
        cells = outputs.reshape(len(rows), -1, 2, layout.WINDOW_OUTPUTS)[:, :, self._kind]
        for row, at, values in zip(rows.tolist(), windows, cells, strict=True):
            best = values[:, layout.LOGIT].argmax()
            logit, dx, dy, log_size, cos, sin = values[best].tolist()
            center = CELLS.item(best) + complex(dx, dy) * layout.CELL - CELLS.mean()
            axis = cmath.rect(layout.TYPICAL_SIZE * math.exp(log_size), math.atan2(sin, cos))
            window = Window(at.center + center * at.axis / VIEW, axis * at.axis / VIEW)
            is_true = any(
                abs(window.center - true.center) < 0.35 * (abs(window.axis) + abs(true.axis))
                and abs(window.axis) > 0.4 * abs(true.axis)
                for true in self._true(views.subjects(row))
            )
            if logit > _TEMPTING and not is_true:
                yield row, window


def check_losses(
    network: ConvNet,
    subject: Callable[[], Example],
    nothing: Callable[[int, Window], Example],
    mistakes: Mistakes,
    mirrored: Callable[[Example], Example],
    logits: int,
    twins_of: Callable[[Example], Twins] | None = None,
) -> Iterator[torch.Tensor]:
    """A checking network's losses. Its first outputs are ``logits``, and the rest are measures."""
    before = None
    while True:
        false = mistakes.draw(FRESH // 4)
        examples = [nothing(*mistakes.places[index]) for index in false]
        examples += [subject() for _ in range(FRESH - len(false))]
        fresh = Example(*map(np.stack, zip(*examples, strict=True)))
        pixels, *labels = map(np.concatenate, zip(fresh, mirrored(before or fresh), strict=True))
        before = fresh
        target, weights = map(torch.from_numpy, labels)
        rows, twins = twins_of(fresh) if twins_of else (np.zeros(0, int), pixels[:0])
        outputs = network(convnet.standardized(np.concatenate([pixels, twins])))[:, 0, 0]
        output, twin_output = outputs[: len(pixels)], outputs[len(pixels) :]
        drag = (twin_output - output[rows])[:, _RIGID].abs().sum() if len(rows) else 0
        mistakes.note(false, output[: len(false), layout.LOGIT].detach().sigmoid().numpy())
        wrong = functional.binary_cross_entropy_with_logits(
            output[:, :logits], target[:, :logits], reduction="none"
        )
        errors = torch.cat([wrong, (output - target)[:, logits:].abs()], dim=1)
        yield ((errors * weights).sum() + _DRAG_WEIGHT * drag) / len(pixels)
