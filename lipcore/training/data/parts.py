"""The bank of mouths with pixel labels: real ones, real ones drawn into, and rendered ones.

Its crops are cut like those of the mouths' bank, and have ``classes.Allowed`` as a fourth channel.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.geometry import contours
from lipcore.geometry.contours import LEFT, RIGHT, TOP, Points
from lipcore.training.data import banks, classes, mouths
from lipcore.training.data.banks import Bank, Row
from lipcore.training.synthetic import openings, shading, tongues
from lipcore.training.synthetic.openings import Mouth
from lipcore.windows import Window, as_complex, mouth_window

_SHARP = 0.5  # a weight; see mouths.cut
_FAIRFACE_KEPT = 0.4  # it is the largest set by far, and the softest
_WIDE_OPEN = 0.17
_FRONTAL = 0.12  # how far off center the top of the lips may lie, in mouth sizes
_DRAWN_SHARES = {"helen": 2, "studio": 1.5, "muct": 2, "other": 2, "clips": 1, "fairface": 2.5}
_HELD_OUT_ONE_IN = 20
_SIDE = 45  # degrees of yaw


def real(bank: Bank, rng: np.random.Generator) -> Iterator[Row]:
    """The bank's own mouths, with what is known of their pixels."""
    table = bank.table
    chosen = np.isfinite(table["lips"]).all(axis=(1, 2, 3)) & (table["weight"] > 0)
    chosen &= (table["group"] != "fairface") | (rng.random(len(chosen)) < _FAIRFACE_KEPT)
    for row in progress.each(np.flatnonzero(chosen).tolist(), "real parts"):
        crop, lips = bank.crops[row], table["lips"][row]
        shut = table["group"][row] == "studio"
        allowed = classes.from_photo(crop, lips, surely_shut=shut)
        group = "fairface" if table["group"][row] == "fairface" else "real"
        weight = table["weight"][row] * {"studio": 4, "helen": 2}.get(table["group"][row], 1)
        yield _row(crop, allowed, lips, group, table["held_out"][row], weight)


def drawn(bank: Bank, count: int, rng: np.random.Generator) -> Iterator[Row]:
    """Real mouths with drawn openings, shadows and tongues. Held-out people give a few, too."""
    for held_out, share in ((False, count), (True, count // _HELD_OUT_ONE_IN)):
        shut, wide = _shut_and_wide(bank, held_out)
        if not (len(shut.crops) and len(wide.crops)):
            continue
        picks = np.c_[tuple(each.draw(_DRAWN_SHARES, share, rng) for each in (shut, wide))]
        for one, other in progress.each(picks.tolist(), "drawn parts"):
            start = openings.shut_mouth(shut.crops[one], shut.table["lips"][one])
            rgb, lips = wide.crops[other], wide.table["lips"][other]
            donor = Mouth(rgb.astype(np.float32), classes.from_photo(rgb, lips), lips)
            if (start.allowed == classes.LOWER_LIP).any() and classes.LOWER_LIP in donor.allowed:
                group, mouth = _changed(start, donor, rng)
                yield cut(shading.as_bytes(mouth.rgb), mouth.allowed, mouth.lips, group, held_out)


def rendered(folder: Path) -> Iterator[Row]:
    """The mouths of the rendered heads in a folder, as ``front`` or as ``side`` views."""
    for path in progress.each(sorted(folder.glob("*.npz")), "rendered parts"):
        with np.load(path) as shard:
            columns = [shard[name] for name in ("pixels", "classes", "lips", "pose")]
        for rgb, shown, lips, (yaw, _, _) in zip(*columns, strict=True):
            group, held_out = "side" if abs(yaw) > _SIDE else "front", "held-out" in path.stem
            yield cut(rgb, classes.exact(shown), lips.reshape(2, -1, 2), group, held_out)


def cut(
    rgb: NDArray[np.uint8], allowed: classes.Allowed, lips: Points, group: str, held_out: bool
) -> Row:
    """A row for a mouth anywhere in a picture."""
    window = mouth_window(as_complex(lips[0]))
    in_place = window.mismatch(Window(mouths.MIDDLE, mouths.MOUTH_SIZE)) < 0.03
    if in_place and rgb.shape[1::-1] == mouths.CROP:  # spare it a resampling
        return _row(rgb, allowed, lips, group, held_out, 1)
    crop, to_crop = banks.cut(rgb, window.center, window.axis / mouths.MOUTH_SIZE, mouths.CROP)
    allowed = np.asarray(
        cv2.warpAffine(
            allowed, to_crop, mouths.CROP, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        ),
        np.uint8,
    )
    return _row(crop, allowed, contours.transformed(lips, to_crop), group, held_out, 1)


def _changed(shut: Mouth, wide: Mouth, rng: np.random.Generator) -> tuple[str, Mouth]:
    group = rng.choice(("shut", "slit", "hole", "tongue"), p=(0.2, 0.27, 0.25, 0.28))
    mouth = shut
    if rng.random() < {"hole": 0.75, "shut": 0.35}.get(group, 0.1):
        mouth = openings.puckered(mouth, rng)
    if group == "shut" or rng.random() < 0.2:
        mouth = openings.shadowed(mouth, rng)
    if group == "slit":
        gap = 0.018 * 8 ** rng.random()
        mouth = openings.parted(mouth, rng.uniform(0.35, 0.9), gap, wide, rng)
    elif group == "hole":
        width = rng.uniform(0.08, 0.5)
        mouth = openings.parted(mouth, width, width * rng.uniform(0.25, 0.9), wide, rng)
    elif group == "tongue" and rng.random() < 0.5:
        mouth = openings.parted(mouth, rng.uniform(0.6, 0.95), rng.uniform(0.04, 0.25), wide, rng)
    elif group == "tongue":
        mouth = wide
    if rng.random() < 0.2:
        mouth = openings.glossy(mouth, rng)
    return group, tongues.stuck_out(mouth, rng) if group == "tongue" else mouth


def _shut_and_wide(bank: Bank, held_out: bool) -> tuple[Bank, Bank]:
    """The sharp frontal mouths that are surely shut, and those that are wide open."""
    table = bank.table
    lips = table["lips"]
    askew = lips[:, 0, TOP, 0] - lips[:, 0, [LEFT, RIGHT], 0].mean(axis=1)
    usable = (np.abs(askew) < _FRONTAL * mouths.MOUTH_SIZE) & (table["held_out"] == held_out)
    rows = np.flatnonzero(usable & (table["weight"] > _SHARP))
    gaps = np.array([mouths.gap(lips[row]) for row in rows])
    shut = [
        row
        for row in rows[gaps <= 0]
        if table["group"][row] == "studio"
        or not (classes.from_photo(bank.crops[row], lips[row]) & classes.INSIDE).any()
    ]
    return bank.part(np.array(shut, int)), bank.part(rows[gaps > _WIDE_OPEN])


def _row(
    crop: NDArray[np.uint8],
    allowed: classes.Allowed,
    lips: Points,
    group: str,
    held_out: bool,
    weight: float,
) -> Row:
    row: dict[str, Any] = {"lips": lips, "group": group, "weight": weight, "held_out": held_out}
    return np.dstack([crop, allowed]), row
