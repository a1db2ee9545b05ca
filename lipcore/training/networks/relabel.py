"""Distillation: teacher networks correct the mouth bank's labels, and fill in missing ones."""

import cmath

import numpy as np

from lipcore import progress
from lipcore.geometry.contours import Points
from lipcore.kernels import LipReader, Picture
from lipcore.media import pictures
from lipcore.models import color
from lipcore.observe import network
from lipcore.refine import fusion
from lipcore.results.lips import Lips
from lipcore.settings import FusedSettings
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.windows import Window, as_complex, as_points

_CHANGES = [cmath.exp(change) for change in (0.06 + 0.05j, -0.06 - 0.05j)]
_CONSISTENT = 0.012  # the teacher's two views differ by less, in mouth sizes, where it is sure
_HARD = 0.02  # from this far from the teacher, in mouth sizes, a first label marks a hard case
_SHARP = 1.0  # a weight; see mouths.cut


def relabelled(bank: Bank, teacher: LipReader, rng: np.random.Generator, fuse: bool) -> Bank:
    """The same crops with better labels, which with ``fuse`` are also snapped to the color edges.

    HELEN's, the studios' and those held out stay as they are.
    """
    table = {name: column.copy() for name, column in bank.table.items()}
    chosen = (
        np.isin(table["group"], ("fairface", "other", "clips", "muct", "unlabelled"))
        & ~table["held_out"]
    )
    start = Window(mouths.MIDDLE, mouths.MOUTH_SIZE)
    for row in progress.each(np.flatnonzero(chosen).tolist(), "relabelling"):
        picture, first = pictures.from_array(bank.crops[row]), table["lips"][row]
        center, axis = network.settle(teacher, picture, start).window
        one, other = (
            network.study(teacher, picture, Window(center, axis * change)) for change in _CHANGES
        )
        if min(one.visible, other.visible) < 1 or start.mismatch(one.window) > 0.5:
            table["weight"][row] = 0
            continue
        lips, shut = (
            as_points((one.points + other.points) / 2).reshape(first.shape),
            one.shut + other.shut,
        )
        is_sure = np.abs(one.points - other.points).mean() < _CONSISTENT * abs(axis)
        if np.isfinite(first).all():
            difference = np.abs(as_complex(lips - first).imag).mean() / abs(axis)
            table["weight"][row] *= 1.6 if difference > _HARD and is_sure else 1
            lips += (0.3 if difference < 2 * _HARD else 0) * (first - lips)
            shut += 2 if mouths.gap(first) == 0 else -2
        elif is_sure:
            table["group"][row] = "fairface"
        if fuse and bank.table["weight"][row] > _SHARP:
            lips = snapped(lips, picture, rng)
        table["lips"][row] = mouths.shut(lips) if shut > 0 or mouths.gap(lips) <= 0 else lips
    return Bank(bank.crops, table)


def snapped(lips: Points, picture: Picture, rng: np.random.Generator) -> Points:
    """(2, 32, 2) lips after the fused method."""
    before = Lips(lips[0], lips[1], (picture.height, picture.width), 1, None)
    after = fusion.refine(
        before, picture, color.load().mixtures["opponent"], FusedSettings(trust=0.6), rng
    )
    return np.array([after.outer, after.inner])
