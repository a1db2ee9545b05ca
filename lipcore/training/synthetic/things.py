"""The bank of things that get in front of mouths: RGBA crops at the scale of the mouths' bank.

Each has ``joints``, any of which may be laid on a mouth. Those of the groups in ``SKIN`` take
the color of the face that they cover.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.training.data.banks import Bank, Row
from lipcore.training.data.mouths import MOUTH_SIZE
from lipcore.training.synthetic import shading
from lipcore.training.synthetic.shading import Field, Lamp

SIDE = 224
JOINTS = 21
SKIN = "hand", "fingers"
SHARES = {
    "hand": 0.36,
    "object": 0.18,
    "fingers": 0.12,
    "stick": 0.12,
    "microphone": 0.08,
    "lump": 0.04,
    "hair": 0.04,
    "mask": 0.06,
}
"""How often each group is used."""

_MIDDLE = SIDE // 2
_SHAPE = SIDE, SIDE
_YS, _XS = np.indices(_SHAPE, np.float32) - _MIDDLE
_HELD_OUT_ONE_IN = 8
_SKIN_COLOR = np.array([200, 155, 130], np.float32)


class _Sketch:
    """A thing, drawn piece by piece. It points up, with its tip near the middle."""

    def __init__(self, rng: np.random.Generator, texture: NDArray[np.uint8]) -> None:
        self.rng, self._texture, self._lamp = rng, texture, Lamp.random(rng)
        self.rgb: Field = np.zeros((*_SHAPE, 3), np.float32)
        self.cover: Field = np.zeros(_SHAPE, np.float32)

    def add(self, cover: Field, color: Field, radius: float, gloss: float) -> None:
        piece = shading.lit(color, shading.dome(cover, radius), self._lamp, gloss)
        self.rgb *= 1 - self.rng.uniform(0, 0.5) * shading.blurred(cover, 2)[..., None]
        self.rgb = shading.over(piece, self.rgb, np.maximum(cover, self.cover < 0.01))
        self.cover = np.maximum(self.cover, cover)

    def paint(self) -> Field:
        """White, black, red, any color, or a part of a photo."""
        rng = self.rng
        if (kind := rng.random()) < 0.35:
            side = int(rng.integers(12, min(self._texture.shape[:2])))
            top, left = (rng.integers(size - side + 1) for size in self._texture.shape[:2])
            patch = self._texture[top : top + side, left : left + side]
            return cv2.resize(patch, _SHAPE, interpolation=cv2.INTER_CUBIC).astype(np.float32)
        if kind < 0.62:
            color = rng.choice((25, 130, 220)) * rng.normal(1, 0.05, 3) * rng.uniform(0.7, 1.15)
        elif kind < 0.74:
            color = rng.uniform((140, 10, 10), (240, 120, 110))
        else:
            color = rng.uniform(10, 240, 3)
        return color * self.grain(rng.uniform(0, 0.12))

    def grain(self, amount: float) -> Field:
        rough = shading.noise(_SHAPE, self.rng.uniform(1, 6), self.rng)
        return 1 + amount * (rough + shading.noise(_SHAPE, 25, self.rng))[..., None]


def _capsule(x: float, y: float, lean: float, radius: float) -> tuple[Field, Field, Field]:
    """The cover of a rod that hangs from x, y, and each pixel's place across and along it."""
    across = (_XS - x) * np.cos(lean) - (_YS - y) * np.sin(lean)
    along = (_XS - x) * np.sin(lean) + (_YS - y) * np.cos(lean)
    return (radius + 0.5 - np.hypot(across, np.minimum(along, 0))).clip(0, 1), across, along


def _ellipse(x: Field, y: Field, half_width: float, half_height: float) -> Field:
    away = np.hypot(x / half_width, y / half_height)
    return ((1 - away) * min(half_width, half_height) + 0.5).clip(0, 1)


def _fingers(sketch: _Sketch) -> None:
    rng = sketch.rng
    count, radius = rng.choice((1, 1, 1, 2, 3, 4)), MOUTH_SIZE * rng.uniform(0.12, 0.22)
    polish = sketch.paint() if rng.random() < 0.3 else _SKIN_COLOR * (1.05, 1, 1.1)
    nails, spacing = rng.random() < 0.65, radius * rng.uniform(1.8, 2.5)
    for place in rng.permutation(count) - (count - 1) / 2:
        tip = rng.normal(-20 + 8 * abs(place), 8)
        cover, across, along = _capsule(place * spacing, tip, rng.normal(0, 0.05), radius)
        wrinkled = along + 1.5 * shading.noise(_SHAPE, 9, rng) + across**2 / (6 * radius)
        joint = np.exp(-(((wrinkled % (3.2 * radius) - 2 * radius) / (0.4 * radius)) ** 2))
        creases = joint * np.sin(wrinkled * rng.uniform(0.7, 2)) ** 4 * rng.uniform(0.05, 0.3)
        flush = np.exp(-np.abs(along) / (2 * radius)) * rng.uniform(0, 0.14)
        color = _SKIN_COLOR * sketch.grain(0.02) * (1 - creases[..., None])
        color *= 1 - flush[..., None] * np.array([0, 1, 0.8], np.float32)
        sketch.add(cover, color, radius, rng.uniform(0, 25))
        if nails:
            nail = _ellipse(across, along, 0.62 * radius, radius * rng.uniform(0.75, 1.2))
            sketch.add(nail, polish, 2, rng.uniform(0, 80))


def _stick(sketch: _Sketch) -> None:
    """A straw, a cigarette, a pen or a brush; with a head, a lollipop or a spoon."""
    rng = sketch.rng
    radius = MOUTH_SIZE * np.exp(rng.uniform(np.log(0.03), np.log(0.2)))
    cover, across, along = _capsule(0, -15, 0, radius)
    color = sketch.paint()
    if (kind := rng.random()) < 0.2:
        color = np.where(np.sin((along + across) / radius)[..., None] > 0, color, sketch.paint())
    elif kind < 0.5:
        color = np.where(along[..., None] < rng.uniform(5, 50), color, sketch.paint())
    sketch.add(cover * (along > -radius * rng.random()), color, radius, rng.uniform(0, 90))
    if rng.random() < 0.3:
        size = MOUTH_SIZE * rng.uniform(0.15, 0.45)
        head = _ellipse(across, along, size, size * rng.uniform(1, 1.4))
        sketch.add(head, sketch.paint(), size * rng.uniform(0.2, 1), rng.uniform(0, 200))


def _microphone(sketch: _Sketch) -> None:
    rng = sketch.rng
    size = MOUTH_SIZE * rng.uniform(0.2, 0.7)
    handle, across, along = _capsule(0, size / 2, 0, size * rng.uniform(0.15, 0.65))
    sketch.add(handle, np.full(3, rng.uniform(10, 70)) * sketch.grain(0.05), size / 2, 50)
    color = sketch.paint()
    if rng.random() < 0.75:
        color = rng.choice((20, 45, 110, 170)) * rng.normal(1, 0.04, 3) * sketch.grain(0.08)
    if rng.random() < 0.6:
        pitch = rng.uniform(0.7, 2)
        mesh = np.sin((_XS + _YS) * pitch) * np.sin((_XS - _YS) * pitch)
        color = color * (1 + rng.uniform(0.1, 0.6) * mesh[..., None])
    head = _ellipse(across, along, size, size * rng.uniform(0.95, 1.4))
    sketch.add(head, color, size, rng.uniform(0, 90))


def _lump(sketch: _Sketch) -> None:
    """Food, a cup, a collar or the edge of anything large."""
    rng = sketch.rng
    size = MOUTH_SIZE * np.exp(rng.uniform(np.log(0.15), np.log(1.5)))
    power, aspect = rng.choice((2, 2, 3, 8)), np.exp(rng.normal(0, 0.3))
    down = (_YS - 0.6 * size) / size
    away = (np.abs(_XS * aspect / size) ** power + np.abs(down) ** power) ** (1 / power)
    ragged = shading.noise(_SHAPE, rng.uniform(6, 40), rng) * rng.exponential(1.5)
    cover = ((1 - away) * size + ragged).clip(0, 1)
    sketch.add(cover, sketch.paint(), size * rng.uniform(0.1, 1), rng.uniform(0, 60))


def _hair(sketch: _Sketch) -> None:
    rng = sketch.rng
    cover = np.zeros(_SHAPE, np.uint8)
    ys, width, bend = np.linspace(-_MIDDLE, _MIDDLE, 16), rng.uniform(1, 12), rng.normal(0, 0.003)
    for x, lean in rng.normal(0, (width, 0.06), (int(width * rng.uniform(3, 9)), 2)):
        strand = np.c_[x + lean * ys + bend * ys**2, ys] + _MIDDLE
        cv2.polylines(cover, [(strand * 16).astype(np.int32)], False, (255,), 1, cv2.LINE_AA, 4)
    color = rng.uniform(15, 190) * (1 + rng.uniform(0.05, 0.3) * np.array([1, 0, -1], np.float32))
    streaks = cv2.resize(rng.standard_normal((8, SIDE), np.float32), _SHAPE)
    sketch.rgb = color * (1 + 0.22 * streaks[..., None])
    sketch.cover = shading.blurred(cover / 255, 0.5)


_DRAWN: dict[str, Callable[[_Sketch], None]] = {
    "fingers": _fingers,
    "stick": _stick,
    "microphone": _microphone,
    "lump": _lump,
    "hair": _hair,
}


def drawn(mouths: Bank, count: int, rng: np.random.Generator) -> Iterator[Row]:
    """``count`` things of each drawn kind, with textures from the bank's backgrounds."""
    for index in progress.each(range(count), "things"):
        textures = mouths.crops[mouths.draw({"nothing": 1}, len(_DRAWN), rng)]
        for (group, draw), texture in zip(_DRAWN.items(), textures, strict=True):
            draw(sketch := _Sketch(rng, texture))
            joints = _MIDDLE + rng.normal(0, (3, 14), (JOINTS, 2))
            yield _row(np.dstack([sketch.rgb, 255 * sketch.cover]), joints, group, index)


def few(mouths: Bank, rng: np.random.Generator) -> Bank:
    """A small bank of drawn things, for training without the public sets."""
    return Bank.of(drawn(mouths, 64, rng))


def masks(root: Path, mouths: Bank, count: int, rng: np.random.Generator) -> Iterator[Row]:
    """Face masks from photos, each ``count`` times, most of them dyed or printed."""
    for index, path in enumerate(sorted(root.glob("MaskTheFace/masks/templates/*.png"))):
        bgra = np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        small = cv2.resize(bgra, (SIDE, SIDE * 3 // 4), interpolation=cv2.INTER_AREA)
        rgba = cv2.copyMakeBorder(small[..., [2, 1, 0, 3]], SIDE // 8, SIDE // 8, 0, 0, 0)
        folds = rgba[..., 1:2] / np.median(rgba[rgba[..., 3] > 128, 1])
        for texture in mouths.crops[mouths.draw({"nothing": 1}, count, rng)]:
            rgb = rgba[..., :3] if rng.random() < 0.3 else _Sketch(rng, texture).paint() * folds
            joints = _MIDDLE + rng.normal(0, 10, (JOINTS, 2))
            yield _row(np.dstack([rgb, rgba[..., 3]]), joints, "mask", index)


def _row(rgba: Field, joints: Field, group: str, index: int) -> Row:
    held_out = index % _HELD_OUT_ONE_IN == _HELD_OUT_ONE_IN - 1
    row: dict[str, Any] = {"joints": joints, "group": group, "weight": 1.0, "held_out": held_out}
    return shading.as_bytes(rgba), row
