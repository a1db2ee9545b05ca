"""Recipes for the detector: a proposal network, and two that check and refine what it proposes."""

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
from lipcore.training.networks.batches import Source, mixed
from lipcore.training.networks.convnet import Conv, ConvNet
from lipcore.training.synthetic.degrade import Pixels
from lipcore.training.synthetic.disguises import Disguiser
from lipcore.training.synthetic.mouth_views import MouthViews, View
from lipcore.training.synthetic.scene_views import Change, Edges, SceneViews, Subject
from lipcore.windows import Window, as_complex, as_points, mouth_window

PROPOSAL_LAYERS = (
    Conv(32, 4, stride=4),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(48, skip=1),
    Conv(32, 1, rectify=False),
    Conv(32, source=5, skip=1),
    Conv(48, 1),
    Conv(2 * layout.WINDOW_OUTPUTS, 1),
)
MOUTH_LAYERS = (
    Conv(16, 4, stride=2, pad=(1, 1)),
    Conv(32, stride=2),
    Conv(48, stride=2),
    Conv(48, skip=1),
    Conv(64, stride=2),
    Conv(96, (3, 3)),
    Conv(layout.WINDOW_OUTPUTS, 1),
)
FACE_LAYERS = (
    Conv(16, 4, stride=2, pad=(1, 1)),
    Conv(32, stride=2),
    Conv(64, stride=2),
    Conv(64, skip=1),
    Conv(64, stride=2),
    Conv(128, (3, 3)),
    Conv(layout.FACE_OUTPUTS, 1),
)

Values = NDArray[np.float32]
Twins = tuple[NDArray[np.int64], Pixels]
"""Rows of a batch, and their views with a change that must not show in the rigid outputs."""

_FRESH = 48  # examples drawn for a batch. The rest are earlier ones, mirrored: drawing is dear
_RENDERED_SHARE = 0.3
_CLOSE_UP_SHARE = 0.55
_MOSTLY_HIDDEN = 0.3  # the share of the lips in view
_FAR_FROM_UPRIGHT = 1.1  # radians
_RIGID = [5, 6, 7, *range(10, 16)]  # the face network's pose, eyes and nose
_DRAG_WEIGHT = 1.5
_VIEW = 64
_STEPS = np.arange(0, _VIEW, layout.CELL) + (layout.CELL - 1) / 2
_CELLS = _STEPS + 1j * _STEPS[:, None]
_IGNORED = -1
_TEMPTING = -3.5  # a logit, from which a false proposal is worth learning from
_WINDOW_MIRROR = np.array([1, -1, 1, 1, 1, -1], np.float32)
_FACE_MIRROR = np.array([1, 1, 1, 1, 1, -1, 1, -1, *[-1, 1] * 6, 1, -1], np.float32)
_FACE_MIRROR_ORDER = [*range(10), 12, 13, 10, 11, 14, 15, 18, 19, 16, 17, 20, 21]

_PROPOSAL_CHANGES = {
    Change.NONE: 0.64,
    Change.YAWN: 0.09,
    Change.TONGUE: 0.07,
    Change.HEADSET: 0.08,
    Change.MASK: 0.03,
    Change.OBSTACLE: 0.09,
}
_MOUTH_CHANGES = {
    Change.NONE: 0.53,
    Change.YAWN: 0.15,
    Change.TONGUE: 0.14,
    Change.MASK: 0.07,
    Change.OBSTACLE: 0.11,
}
_FACE_CHANGES = {
    Change.NONE: 0.47,
    Change.SMIRK: 0.18,
    Change.YAWN: 0.09,
    Change.TONGUE: 0.04,
    Change.HEADSET: 0.07,
    Change.MASK: 0.06,
    Change.OBSTACLE: 0.09,
}


class Example(NamedTuple):
    """A view, what a network should give for it, and each output's weight in the loss."""

    pixels: Pixels
    target: Values
    weights: Values


def train_proposals(
    network: ConvNet,
    bank: Bank,
    steps: int,
    schedule: int,
    rate: float,
    rng: np.random.Generator,
    heads: Bank | None = None,
) -> None:
    """Fit the network that finds faces and mouths, at any roll.

    It takes the first ``steps`` of a ``schedule`` of so many, at whose end the rate is 0.
    """
    shares = {"fairface": 0.2, "photos": 0.2, "turned": 0.13, "close": 0.24, "elsewhere": 0.23}
    draws = _with_heads(bank, heads, _VIEW, shares, _PROPOSAL_CHANGES, rng)
    weights = torch.tensor([0.5, 0.5, 2, 0.7, 0.7])

    def losses() -> Iterator[torch.Tensor]:
        before = None
        for step in range(steps):
            examples = [_scene(*next(draws), rng) for _ in range(_FRESH)]
            fresh = tuple(map(np.stack, zip(*examples, strict=True)))
            old_pixels, old_targets = before or fresh
            pixels = np.concatenate([fresh[0], old_pixels[:, :, ::-1]])
            targets = np.concatenate([fresh[1], old_targets[:, :, ::-1] * _WINDOW_MIRROR])
            before = fresh
            if step % 2:  # or else every cell would have the border in sight
                pixels, targets = _tiled(pixels), _tiled(targets)
            target = torch.from_numpy(targets)
            output = network(torch.from_numpy(pixels).float()).reshape(target.shape)
            positive, known = target[..., 0] == 1, target[..., 0] != _IGNORED
            error = functional.binary_cross_entropy_with_logits(
                output[..., 0], positive.float(), known.float(), reduction="sum"
            )
            misplacement = ((output - target)[positive][:, 1:].abs() * weights).sum()
            yield (error + misplacement) / positive.sum().clamp(min=1)

    convnet.fit(network, losses(), schedule, rate)


def train_mouths(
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
    draws = _draws(bank, {"close": 0.8, "photos": 0.05, "turned": 0.15}, _MOUTH_CHANGES, rng)
    mistakes = _Mistakes(bank, proposals, layout.MOUTH, 8 * steps, rng)

    def viewer(bank: Bank) -> MouthViews:
        side = layout.MOUTH_SIDE
        return MouthViews(bank, rng, side, side, layout.MOUTH_SPAN, covers, astray=0.5)

    close_views = mixed(close_ups, steps * _FRESH, viewer, rng) if close_ups else None

    def subject() -> Example:
        if close_views and rng.random() < _CLOSE_UP_SHARE:
            return _close_up(next(close_views))
        return _mouth(views, *next(draws), rng)

    def mirrored(batch: Example) -> Example:
        return Example(batch.pixels[:, :, ::-1], batch.target * _WINDOW_MIRROR, batch.weights)

    losses = _losses(
        network,
        subject,
        lambda row, window: _nothing(
            views, row, window, layout.MOUTH_SPAN, [1, 0, 0, 0, 0, 0], rng
        ),
        mistakes,
        mirrored,
        logits=1,
    )
    convnet.fit(network, losses, steps, rate)


def train_faces(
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
    draws = _with_heads(bank, heads, layout.FACE_SIDE, shares, _FACE_CHANGES, rng)
    mistakes = _Mistakes(bank, proposals, layout.FACE, 2 * steps, rng)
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

    losses = _losses(
        network,
        lambda: _face(*next(draws), rng),
        lambda row, window: _nothing(views, row, window, layout.FACE_SPAN, only_logits, rng),
        mistakes,
        mirrored,
        logits=3,
        twins_of=smirking if twins else None,
    )
    convnet.fit(network, losses, steps, rate)


def _draws(
    bank: Bank, shares: dict[str, float], changes: dict[Change, float], rng: np.random.Generator
) -> Iterator[tuple[int, Change]]:
    """Rows and changes without end."""
    kinds, count = list(changes), 50_000
    while True:
        rows = bank.draw(shares, count, rng).tolist()
        chosen = rng.choice(len(kinds), count, p=list(changes.values())).tolist()
        yield from ((row, kinds[index]) for row, index in zip(rows, chosen, strict=True))


def _with_heads(
    bank: Bank,
    heads: Bank | None,
    side: int,
    shares: dict[str, float],
    changes: dict[Change, float],
    rng: np.random.Generator,
) -> Iterator[tuple[SceneViews, int, Change]]:
    """``_draws`` with the views to draw them by. Some are of rendered heads, if there are any."""
    real = SceneViews(bank, side, rng), _draws(bank, shares, changes, rng)
    rendered = real
    if heads:
        views = SceneViews(heads, side, rng, backgrounds=bank)
        rendered = views, _draws(heads, {"rendered": 1}, changes, rng)
    while True:
        views, draws = rendered if rng.random() < _RENDERED_SHARE else real
        yield views, *next(draws)


def _scatter(rng: np.random.Generator, sigma: float) -> complex:
    return complex(*rng.normal(0, sigma, 2))


def _roll(rng: np.random.Generator, upright: float) -> complex:
    """A small turn with the chance ``upright``, or else any."""
    return cmath.rect(1, rng.normal(0, 0.2) if rng.random() < upright else rng.uniform(0, math.tau))


def _around(mouth: Window, rng: np.random.Generator) -> Edges:
    """The edges of a picture that shows little but a mouth."""
    left, up, right, down = abs(mouth.axis) * (0.52 + rng.exponential(0.3, 4)) * (1, 0.8, 1, 0.9)
    x, y = mouth.center.real, mouth.center.imag
    return round(x - left), round(y - up), round(x + right), round(y + down)


def _tiled(views: NDArray[np.generic]) -> NDArray[np.generic]:
    """Each four views as one."""
    count, side, _, *rest = views.shape
    return (
        views.reshape(count // 4, 2, 2, side, side, *rest)
        .swapaxes(2, 3)
        .reshape(count // 4, 2 * side, 2 * side, *rest)
    )


def _scene(
    views: SceneViews, row: int, change: Change, rng: np.random.Generator
) -> tuple[Pixels, Values]:
    """A view for the proposal network, and its (rows, columns, 2, WINDOW_OUTPUTS) target."""
    group, edges = views.bank.table["group"][row], None
    size = 0.92 * layout.SMALLEST * (1.15 * layout.LARGEST / layout.SMALLEST) ** rng.random()
    if group == "elsewhere":
        at = Window(scenes.MIDDLE + _scatter(rng, 12), rng.uniform(50, 190) * _roll(rng, 0.5))
        edges = _around(Window(at.center, 40), rng) if rng.random() < 0.25 else None
    else:
        face = views.subjects(row)[0]
        subject = face.mouth if group == "close" else face.window
        if group == "close" and rng.random() < 0.45:
            edges = _around(subject, rng)
        upright = 0.75 if size < 16 or group == "close" else 0.45
        width = _VIEW * abs(subject.axis) / size * _roll(rng, upright)
        shift = complex(*rng.uniform(-0.5, 0.5, 2)) * max(1 - 0.6 * size / _VIEW, 0.3)
        at = Window(subject.center + shift * width, width)
    pixels, subjects = views.view(row, at, change, edges, gray=0.35 if group == "close" else 0.15)
    target = np.zeros((*_CELLS.shape, 2, layout.WINDOW_OUTPUTS), np.float32)
    for index, face in enumerate(subjects):
        _mark(target[:, :, layout.FACE], face.window, sure=face.sure and edges is None)
        if face.change is not Change.MASK:
            in_sight = face.sure and (edges is None or index == 0)
            _mark(target[:, :, layout.MOUTH], face.mouth, sure=in_sight)
    return pixels, target


def _mark(target: Values, window: Window, *, sure: bool) -> None:
    """Write one face or mouth into a (rows, columns, WINDOW_OUTPUTS) target."""
    way, size = window.center - _CELLS, abs(window.axis)
    if not 0.5 * layout.SMALLEST < size < 1.7 * layout.LARGEST:
        return
    distance = np.abs(way)
    target[(distance < 0.35 * size + 4) & (target[..., 0] == 0), 0] = _IGNORED
    if sure and 0.9 * layout.SMALLEST < size < 1.15 * layout.LARGEST:
        near, direction = distance < max(0.2 * size, 6), window.axis / size
        target[near] = 1, 0, 0, math.log(size / layout.TYPICAL_SIZE), direction.real, direction.imag
        target[near, layout.WAY] = as_points(way[near] / layout.CELL)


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
    turn = _roll(rng, 0.8) * (-1 if rng.random() < 0.06 else 1)
    center = subject.center + subject.axis * _scatter(rng, spread)
    at = Window(center, subject.axis * math.exp(rng.normal(0, 1.5 * spread)) * turn * span)
    edges = _around(subject, rng) if rng.random() < 0.4 else None
    pixels, (face, *_) = views.view(row, at, change, edges, gray=0.35)
    in_sight = on_mouth and face.change is not Change.MASK
    mouth = _in_axes(face.mouth, side, span) if in_sight else None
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
    at = Window(center + axis * _scatter(rng, spread), axis * cmath.rect(zoom * span, turn))
    pixels, (face, *_) = views.view(row, at, change, edges)
    target, weights = np.zeros((2, layout.FACE_OUTPUTS), np.float32)
    weights[layout.LOGIT] = 0 if is_rolled and abs(turn) < _FAR_FROM_UPRIGHT else 0.2
    place, axis = _in_axes(face.window, side, span)
    if is_rolled or is_upright:
        target[layout.ANY_ROLL], weights[layout.ANY_ROLL] = 1, 0.15 if is_rolled else 0.02
        target[layout.FACE_DIRECTION] = axis.real / abs(axis), axis.imag / abs(axis)
        weights[layout.FACE_DIRECTION] = 0.12 if is_rolled else 0.02
    if is_upright:
        mouth, across = _in_axes(face.mouth, side, span)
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


def _in_axes(window: Window, side: int, span: float) -> Window:
    """A window in a view's pixels, in the axes of the view."""
    middle = complex(side - 1, side - 1) / 2
    return Window((window.center - middle) * span / side, window.axis * span / side)


def _nothing(
    views: SceneViews,
    row: int,
    window: Window,
    span: float,
    weights: Sequence[float],
    rng: np.random.Generator,
) -> Example:
    """A view near a false proposal. There are few backgrounds, so some get other colors."""
    center = window.center + window.axis * _scatter(rng, 0.05)
    at = Window(center, window.axis * cmath.exp(_scatter(rng, 0.1)) * span)
    edges = _around(window, rng) if rng.random() < 0.2 else None
    pixels, _ = views.view(row, at, edges=edges, gray=0.3)
    if rng.random() < 0.2:
        pixels = pixels[..., rng.permutation(3)]
    return Example(pixels, np.zeros(len(weights), np.float32), np.array(weights, np.float32))


class _Mistakes:
    """False proposals. Those that the learner still falls for are drawn more often."""

    def __init__(
        self, bank: Bank, proposals: ConvNet, kind: int, tries: int, rng: np.random.Generator
    ) -> None:
        self._rng, self._kind = rng, kind
        views = SceneViews(bank, _VIEW, rng)
        shares = {"elsewhere": 0.8, "close": 0.12, "photos": 0.05, "turned": 0.03}
        chunks = np.array_split(bank.draw(shares, tries, rng), tries // 256 + 1)
        self.places = [place for rows in chunks for place in self._mined(views, proposals, rows)]
        # Some places at random too, which is all that an untrained proposal network leaves.
        for row in np.unique(bank.draw({"elsewhere": 1}, tries // 20 + 1, rng)).tolist():
            window = Window(scenes.MIDDLE + _scatter(rng, 20), rng.uniform(8, 70) * _roll(rng, 0.5))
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
            Window(scenes.MIDDLE + _scatter(rng, 12), rng.uniform(70, 190) * _roll(rng, 0.4))
            for _ in rows
        ]
        pixels = [views.view(row, at)[0] for row, at in zip(rows, windows, strict=True)]
        with torch.no_grad():
            outputs = proposals(torch.from_numpy(np.stack(pixels)).float()).numpy()
        cells = outputs.reshape(len(rows), -1, 2, layout.WINDOW_OUTPUTS)[:, :, self._kind]
        for row, at, values in zip(rows.tolist(), windows, cells, strict=True):
            best = values[:, layout.LOGIT].argmax()
            logit, dx, dy, log_size, cos, sin = values[best].tolist()
            center = _CELLS.item(best) + complex(dx, dy) * layout.CELL - _CELLS.mean()
            axis = cmath.rect(layout.TYPICAL_SIZE * math.exp(log_size), math.atan2(sin, cos))
            window = Window(at.center + center * at.axis / _VIEW, axis * at.axis / _VIEW)
            is_true = any(
                abs(window.center - true.center) < 0.35 * (abs(window.axis) + abs(true.axis))
                and abs(window.axis) > 0.4 * abs(true.axis)
                for true in self._true(views.subjects(row))
            )
            if logit > _TEMPTING and not is_true:
                yield row, window


def _losses(
    network: ConvNet,
    subject: Callable[[], Example],
    nothing: Callable[[int, Window], Example],
    mistakes: _Mistakes,
    mirrored: Callable[[Example], Example],
    logits: int,
    twins_of: Callable[[Example], Twins] | None = None,
) -> Iterator[torch.Tensor]:
    """A checking network's losses. Its first outputs are ``logits``, and the rest are measures."""
    before = None
    while True:
        false = mistakes.draw(_FRESH // 4)
        examples = [nothing(*mistakes.places[index]) for index in false]
        examples += [subject() for _ in range(_FRESH - len(false))]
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
