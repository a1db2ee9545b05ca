"""A photo's mouth moved by a sine of known size: what a tracker must keep."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import lipcore
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP, coverage, outline
from lipcore.windows import ComplexPoints, as_complex, as_points

Rgb = NDArray[np.uint8]

MOUTH_WIDTH = 90
SIDE = 352
CENTER = complex(SIDE / 2, 0.68 * SIDE)


class Movement(NamedTuple):
    """Places are in mouth widths from the middle of the opening."""

    field: Callable[[ComplexPoints], ComplexPoints]
    """How far each place moves."""
    measure: Callable[[ComplexPoints], NDArray[np.floating]]
    """What is read from (..., 2, 32) contours."""
    leaves_teeth: bool = False
    """Whether the lips slide over what is between them, which stays in place."""


def _fading(places: ComplexPoints) -> NDArray[np.floating]:
    """1 on the mouth, and 0 from 1.2 widths away."""
    return 0.5 + 0.5 * np.cos(np.pi * np.clip(np.abs(places) / 0.6 - 1, 0, 1))


def _lowered(places: ComplexPoints) -> ComplexPoints:
    return 1j * np.clip(places.imag / 0.08 + 0.5, 0, 1) * _fading(places)


def _aperture(contours: ComplexPoints) -> NDArray[np.floating]:
    return (contours[..., 1, BOTTOM] - contours[..., 1, TOP]).imag


MOVEMENTS = {
    "spreading": Movement(
        lambda z: z.real * _fading(z) + 0j, lambda c: np.abs(c[..., 0, RIGHT] - c[..., 0, LEFT])
    ),
    "opening": Movement(_lowered, lambda c: (c[..., 0, BOTTOM] - c[..., 0, TOP]).imag),
    "aperture": Movement(_lowered, _aperture),
    "aperture, over still teeth": Movement(_lowered, _aperture, leaves_teeth=True),
    "one corner": Movement(
        lambda z: (0.8 - 0.6j) * np.exp(-0.5 * (np.abs(z - 0.5) / 0.3) ** 2),
        lambda c: (c[..., 0, RIGHT] / (0.8 - 0.6j)).real,
    ),
}


def portrait(rgb: Rgb, lips: lipcore.Lips) -> tuple[Rgb, ComplexPoints]:
    """A photo with its mouth level, at ``CENTER`` and ``MOUTH_WIDTH`` wide, and both contours."""
    contours = as_complex(np.array([lips.outer, lips.inner]))
    middle = contours[1, [TOP, BOTTOM]].mean()
    turn = MOUTH_WIDTH / (contours[0, RIGHT] - contours[0, LEFT])
    shift = CENTER - turn * middle
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    if abs(turn) < 0.8:
        rgb = cv2.GaussianBlur(rgb, (0, 0), 0.4 / abs(turn))
    placed = cv2.warpAffine(
        rgb, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return placed, contours * turn + shift


def frames(
    rgb: Rgb,
    contours: ComplexPoints,
    movement: Movement,
    sizes: NDArray[np.floating],
    rng: np.random.Generator,
) -> Iterator[Rgb]:
    """A portrait moved by each of ``sizes``, in mouth widths, with noise of sigma 2."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    field = MOUTH_WIDTH * movement.field((x + 1j * y - CENTER) / MOUTH_WIDTH).astype(np.complex64)
    noise = rng.normal(0, 2, (2 * SIDE, 2 * SIDE, 3)).astype(np.float32)
    layer = rgb
    if movement.leaves_teeth:
        opening = coverage(outline(as_points(contours[1]).astype(np.float32)), (SIDE, SIDE))
        opaque = 1 - cv2.erode(opening, np.ones((3, 1)))[..., None]  # the lips keep their edges
        layer = np.dstack([rgb * opaque, opaque])
        sizes = sizes - sizes.max()  # what lies behind the lips is not known, so they only close
    for size in sizes.tolist():
        # Not INTER_CUBIC, whose kernel makes small shifts a tenth larger than they are.
        moved = cv2.remap(layer, x - size * field.real, y - size * field.imag, cv2.INTER_LINEAR)
        if movement.leaves_teeth:
            moved = moved[..., :3] + (1 - moved[..., 3:]) * rgb
        top, left = rng.integers(SIDE, size=2)
        yield cv2.add(moved, noise[top : top + SIDE, left : left + SIDE], dtype=cv2.CV_8U)


def true_size(movement: Movement, contours: ComplexPoints) -> float:
    """How far the measure moves, in pixels, for a size of 1."""
    nudge = 0.01 * MOUTH_WIDTH * movement.field((contours - CENTER) / MOUTH_WIDTH)
    return 50 * float(movement.measure(contours + nudge) - movement.measure(contours - nudge))


def response(values: NDArray[np.floating], times: NDArray[np.floating], hertz: float) -> complex:
    """The amplitude and phase of ``values`` against a sine."""
    phases = 2 * np.pi * hertz * times
    basis = np.c_[np.sin(phases), np.cos(phases), np.ones_like(times), times]
    along, ahead, *_ = np.linalg.lstsq(basis, values, rcond=None)[0]
    return complex(along, ahead)
