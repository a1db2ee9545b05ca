"""Open real shut mouths by known amounts: slits, round holes and wider gaps. Or keep them shut,
with the shadows and gloss that make them look open."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import ARC, LEFT, LOWER, RIGHT, UPPER, Points
from lipcore.training.data import classes, mouths
from lipcore.training.data.classes import Allowed
from lipcore.training.data.mouths import MOUTH_SIZE
from lipcore.training.synthetic import shading
from lipcore.training.synthetic.shading import Field

_WIDTH, _HEIGHT = mouths.CROP
_SHAPE = _HEIGHT, _WIDTH
_XS, _YS = np.arange(_WIDTH, dtype=np.float32), np.arange(_HEIGHT, dtype=np.float32)[:, None]


class Mouth(NamedTuple):
    """A crop of the mouths' bank, as floats, with its pixel labels and contours."""

    rgb: Field
    allowed: Allowed
    lips: Points

    @property
    def lip_color(self) -> Field:
        return np.median(self.rgb[(self.allowed == classes.LOWER_LIP)], axis=0)


def on_seam(rgb: NDArray[np.uint8], lips: Points) -> Points:
    """Shut lips, with their inner contour moved onto the dark line between them."""
    seam = classes.seam(lips, _WIDTH)
    offsets = np.linspace(-2.5, 2.5, 11)[:, None]
    across = cv2.remap(
        rgb[..., 0].astype(np.float32),
        np.tile(_XS, (len(offsets), 1)),
        (seam + offsets).astype(np.float32),
        cv2.INTER_CUBIC,
    )
    across = cv2.blur(across, (5, 1))
    darkness = np.exp((across.min(axis=0) - across) / (0.12 * np.ptp(across, axis=0) + 1))
    seam += (darkness * offsets).sum(axis=0) / darkness.sum(axis=0)
    result = lips.copy()
    result[1, :, 1] = np.interp(lips[1, :, 0], _XS, seam)
    return result


def shut_mouth(rgb: NDArray[np.uint8], lips: Points) -> Mouth:
    """A mouth that is known to be shut."""
    lips = on_seam(rgb, lips)
    return Mouth(rgb.astype(np.float32), classes.from_contours(lips, _SHAPE), lips)


def puckered(mouth: Mouth, rng: np.random.Generator) -> Mouth:
    """Shut lips made thick for their width, with the creases that pursing gives them."""
    center, stretch = mouth.lips[1].mean(axis=0), rng.uniform(1.25, 2.1)
    warp = np.array([[1, 0, 0], [0, stretch, center[1] * (1 - stretch)]])
    rgb = cv2.warpAffine(mouth.rgb, warp, mouths.CROP, flags=cv2.INTER_CUBIC)
    lips = (mouth.lips @ warp[:, :2].T + warp[:, 2]).astype(np.float32)
    allowed = classes.from_contours(lips, _SHAPE)
    angles = np.arctan2(np.abs(_YS - center[1]) + 6, _XS - center[0])
    creases = np.interp(angles, np.linspace(0, np.pi, 45), rng.exponential(1, 45) - 1)
    on_lips = shading.blurred(allowed != classes.OTHER, 2)
    rgb *= 1 - (rng.uniform(0, 0.1) * creases * on_lips)[..., None]
    return Mouth(rgb, allowed, lips)


def shadowed(mouth: Mouth, rng: np.random.Generator) -> Mouth:
    """Shut lips with a darker seam, and the upper lip's shadow on the lower."""
    below = _YS - classes.seam(mouth.lips, _WIDTH)
    line = np.exp(-((below / rng.uniform(0.4, 0.9)) ** 2)) * rng.uniform(0, 0.8)
    reach = np.where(below > 0, rng.uniform(0.5, 4), rng.uniform(0.5, 5))
    shadow = np.exp(-np.abs(below) / reach) * rng.uniform(0, 0.55)
    within = shading.blurred(mouth.allowed != classes.OTHER, 1.5)
    shade = (1 - line * within) * (1 - shadow * within)
    return mouth._replace(rgb=(mouth.rgb * shade[..., None]).astype(np.float32))


def glossy(mouth: Mouth, rng: np.random.Generator) -> Mouth:
    """Highlights on the lower lip, as white as teeth."""
    lower = shading.blurred(mouth.allowed == classes.LOWER_LIP, 1)
    inner, outer = (classes.along(contour[LOWER], _WIDTH) for contour in mouth.lips[::-1])
    ridge = inner + rng.uniform(0.25, 0.6) * (outer - inner)
    sideways = (_XS - rng.normal(mouths.MIDDLE.real, 8)) / rng.uniform(3, 18)
    spot = np.exp(-(((_YS - ridge) / rng.uniform(0.8, 2.6)) ** 2) - sideways**2)
    sparkle = 1 + rng.uniform(0.1, 0.9) * shading.noise(_SHAPE, rng.uniform(1, 3), rng)
    shine = (spot * sparkle * rng.uniform(0.4, 1.3)).clip(0, 1) * lower**2
    white = np.full(3, min(2 * mouth.lip_color[0], 255))
    return mouth._replace(rgb=shading.over(white, mouth.rgb, shine))


def parted(mouth: Mouth, width: float, gap: float, donor: Mouth, rng: np.random.Generator) -> Mouth:
    """Pull shut lips apart. ``width`` and ``gap`` are the opening's, in mouth sizes.

    The inside is drawn, or is that of ``donor``, a wide-open mouth.
    """
    left, right = mouth.lips[1, [LEFT, RIGHT], 0]
    half, spare = width * (right - left) / 2, (1 - width) * (right - left) / 2
    center = (left + right) / 2 + np.clip(rng.normal(0, 1.5), -spare, spare)
    pointed = rng.uniform(0.5, 1) if width < 0.4 else rng.uniform(0.5, 1.5)
    bumps = np.exp(0.1 * shading.noise((1, _WIDTH), 9, rng)[0])
    gaps = gap * MOUTH_SIZE * (1 - ((_XS - center) / half) ** 2).clip(0) ** pointed * bumps
    seam = classes.seam(mouth.lips, _WIDTH)
    rise = rng.uniform(0.2, 0.6)
    top, bottom = seam - rise * gaps, seam + (1 - rise) * gaps

    # At the seam, flesh moves as the opening's edge does; a lip's height away, far more evenly.
    oval = np.sqrt((1 - ((_XS - center) / max(half, 0.45 * MOUTH_SIZE)) ** 2).clip(0))
    even = shading.blurred(oval[None], 3)[0] * gaps.max() * rng.uniform(0.3 + width / 2, 1)
    away = np.maximum(top - _YS, _YS - bottom).clip(0)
    moved = even + (gaps - even) * np.exp(-away / max(5, 0.8 * gaps.max()))
    middle = (top + bottom) / 2
    source = np.where(
        middle > _YS,
        np.minimum(_YS + rise * moved, seam),
        np.maximum(_YS - (1 - rise) * moved, seam),
    )
    # Parted lips show wet red where shut ones have a line of shadow.
    skipped = rng.uniform(0.3, 1.8) * np.minimum(gaps / 2, 1) * np.exp(-away / 3)
    maps = np.tile(_XS, (_HEIGHT, 1)), (source + np.sign(_YS - middle) * skipped).astype("f")
    rgb = cv2.remap(mouth.rgb, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    lips = mouth.lips.copy()
    for point in lips[0]:
        point[1] = np.interp(point[1], source[:, round(point[0])], _YS[:, 0])
    xs = np.linspace(center - half, center + half, 4 * ARC)
    lips[1] = contours.from_lines(*(np.c_[xs, np.interp(xs, _XS, ys)] for ys in (top, bottom)))

    cover = (np.minimum(_YS + 0.5, bottom) - np.maximum(_YS - 0.5, top)).clip(0, 1)
    rim = shading.blurred(cover, rng.uniform(0.8, 2.5)) * rng.uniform(0, 1.1)
    rgb *= (1 - rim[..., None] * np.array([0.8, 1, 1], np.float32)).clip(0.15)
    if gap > 0.05 and rng.random() < 0.4:
        inside, inside_allowed = _borrowed(donor, mouth, top, center, rng)
    else:
        inside, inside_allowed = _drawn_inside(mouth, top, bottom, center, rng)
    rgb = shading.over(inside, rgb, shading.blurred(cover, rng.uniform(0.3, 0.9)))

    on_mouth = contours.coverage(contours.outline(lips[0]), _SHAPE) > 0.5
    allowed = np.select(
        [cover > 0.5, ~on_mouth, middle > _YS],
        [inside_allowed, classes.OTHER, classes.UPPER_LIP],
        classes.LOWER_LIP,
    )
    return Mouth(rgb, allowed, lips)


def _borrowed(
    donor: Mouth, mouth: Mouth, top: Field, center: float, rng: np.random.Generator
) -> tuple[Field, Allowed]:
    """Another mouth's inside, in this one's light."""
    their_top, their_bottom = (classes.along(donor.lips[1, arc], _WIDTH) for arc in (UPPER, LOWER))
    xs = (_XS - center) * rng.uniform(0.6, 0.9) + donor.lips[1, :, 0].mean()
    first, last = np.interp(xs, _XS, their_top) + 1.5, np.interp(xs, _XS, their_bottom) - 1.5
    start = first.min() + rng.uniform(0, 0.6) * (last - first).max()
    ys = np.minimum(np.maximum(_YS - top.min() + start, first), last)
    maps = np.tile(xs, (_HEIGHT, 1)).astype("f"), ys.astype("f")
    gain = rng.uniform(0.45, 1) * (mouth.lip_color[0] + 10) / (donor.lip_color[0] + 10)
    allowed = cv2.remap(donor.allowed, *maps, cv2.INTER_NEAREST).astype("B") & classes.INSIDE
    rgb = gain * cv2.remap(donor.rgb, *maps, cv2.INTER_LINEAR)
    return rgb, np.where(allowed, allowed, classes.INSIDE)


def _drawn_inside(
    mouth: Mouth, top: Field, bottom: Field, center: float, rng: np.random.Generator
) -> tuple[Field, Allowed]:
    """Darkness, and in it perhaps a tongue and either row of teeth."""
    lip, gap = mouth.lip_color, float((bottom - top).max())
    dark = lip * rng.uniform(0.03, 0.42) * np.array([1, *[rng.uniform(0.6, 1.15)] * 2])
    rgb = dark * (1 + 0.15 * shading.noise(_SHAPE, 5, rng))[..., None]
    allowed = np.full(_SHAPE, classes.HOLLOW)
    sideways = np.abs(_XS - center - rng.normal(0, 1.5)) / MOUTH_SIZE
    highest, lowest = top[round(center)], bottom[round(center)]

    if gap > 4 and rng.random() < 0.3:
        edge = lowest - gap * rng.uniform(0.3, 0.9) + rng.uniform(10, 80) * sideways**2
        cover = ((_YS - edge) / rng.uniform(1, 2.5) + 0.5).clip(0, 1)
        flesh = lip * rng.uniform(0.55, 1) * (1 + 0.05 * shading.noise(_SHAPE, 2, rng))[..., None]
        rgb, allowed[cover > 0.5] = shading.over(flesh, rgb, cover), classes.TONGUE
    # Little light gets through a small hole.
    light = lip[0] * rng.uniform(0.6, 1.35) * min(1, 0.65 + gap / 20)
    enamel = light * (1 - rng.uniform(0, 1) * np.array([0, 0.13, 0.3]))
    for side, start, chance in ((-1, lowest, 0.25), (1, highest, 0.45)):
        if gap > 1.5 and rng.random() < chance:
            phase = (
                np.arcsin((sideways / 0.5).clip(0, 1)) * rng.uniform(3, 4.2) * (1.2 - 0.2 * side)
            )
            between = np.abs(np.cos(np.pi * phase)) ** rng.uniform(8, 40)
            length = min(gap * rng.uniform(0.3, 1.4), 9) - between * rng.uniform(0, 1.3)
            cover = (length - side * (_YS - start) - rng.uniform(0, 25) * sideways**2).clip(0, 1)
            shade = (1 - rng.uniform(0.05, 0.45) * between) * (1 - rng.uniform(0, 3) * sideways**2)
            shade = shade.clip(0.4) * (1 - rng.uniform(0, 0.5) * np.exp(-(_YS - top).clip(0) / 2))
            rgb = shading.over(enamel * shade[..., None], rgb, cover)
            allowed[cover > 0.5] = classes.TEETH
    return shading.blurred(rgb, 0.5), allowed
