"""Yawns, tongues, headsets and masks, drawn onto the small faces that the detector sees.

At a few dozen pixels a face, rough shapes are enough. ``lips`` are the outer contour's left, top,
right and bottom.
"""

import cv2
import numpy as np

from lipcore.training.synthetic.degrade import Pixels
from lipcore.windows import ComplexPoints, Window, as_points

_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_FRACTION_BITS = 4


class Disguiser:
    """Draws on square views of ``side`` pixels."""

    def __init__(self, side: int, rng: np.random.Generator) -> None:
        self._rng, self._side = rng, side
        steps = np.arange(side)
        self._grid = (steps + 1j * steps[:, None]).astype(np.complex64)

    def smirk(self, rgb: Pixels, lips: ComplexPoints) -> tuple[Pixels, ComplexPoints]:
        """Pull the corners and the cheeks about, while the eyes and the nose stay."""
        rng, across = self._rng, complex(lips[2] - lips[0])
        source, moved = self._grid.copy(), lips.copy()
        for corner in lips[::2].tolist():
            if rng.random() < 0.7:
                pull = across * complex(*rng.normal(0, (0.11, 0.08)).clip(-0.2, 0.2))
                reach = 0.42 * abs(across)
                source -= pull * np.exp(-((np.abs(self._grid - corner - pull) / reach) ** 2))
                moved += pull * np.exp(-((np.abs(lips - corner) / reach) ** 2))
        return self._resampled(rgb, source), moved

    def yawn(self, rgb: Pixels, lips: ComplexPoints, gap: float) -> tuple[Pixels, ComplexPoints]:
        """Part the lips by ``gap`` more of their width, and fill the hole."""
        rng, (left, top, right, bottom) = self._rng, lips.tolist()
        seam, across = 0.55 * top + 0.45 * bottom, right - left
        narrowing, raised = 1 - 0.35 * rng.random() * min(2 * gap, 1), rng.uniform(0.2, 0.45)
        local = (self._grid - seam) / across
        x, y = local.real, local.imag
        x = x * (1 + (1 / narrowing - 1) * np.exp(-((np.abs(local) / (0.8 + gap)) ** 4)))
        arch = np.maximum(1 - (x / 0.46) ** 2, 0) ** rng.uniform(0.4, 0.8)
        # The hole is an oval. Further down the whole jaw drops, and further up nothing moves.
        jaw = np.exp(-(x**2)) * gap * (1 - raised)
        drop = arch * (gap * (1 - raised))
        drop += (jaw - drop) * ((y - drop) / 0.5).clip(0, 1)
        lift = arch * (gap * raised) * (1 + (y + gap * raised) / 0.6).clip(0, 1)
        before = np.maximum(y - drop, 0) + np.minimum(y + lift, 0)
        rgb = self._resampled(rgb, seam + across * (x + 1j * before))

        hole = (np.minimum(drop - y, y + lift) * abs(across)).clip(0, 1)
        light = self._light(rgb, seam)
        inside = np.empty_like(rgb)
        inside[:] = (light * rng.uniform(0.05, 0.55) * np.array([1, 0.4, 0.4])).astype(np.uint8)
        ceiling, floor = seam - 1j * across * gap * raised, seam + 1j * across * gap * (1 - raised)
        if rng.random() < 0.75:
            tongue = Window(floor, across * rng.uniform(0.2, 0.35))
            height = rng.uniform(0.8, 2.5) * gap
            _fill(inside, _rounded(tongue, height, 1), self._flesh(light * rng.uniform(0.5, 1)))
        for edge, chance in ((ceiling, 0.7), (floor, 0.4)):
            if rng.random() < chance:
                teeth = _rounded(Window(edge, 0.33 * across), rng.uniform(0.2, 0.55), 0.6)
                _fill(inside, teeth, light * rng.uniform(0.7, 1.3) * np.array([1, 0.93, 0.82]))
        sideways = across * (1 - narrowing) / 2
        moved = lips + np.array([sideways, ceiling - seam, -sideways, floor - seam])
        return cv2.blendLinear(inside, rgb, hole, 1 - hole), moved

    def tongue(self, rgb: Pixels, lips: ComplexPoints) -> Pixels:
        """Hang a tongue from the opening over the lower lip."""
        rng, (left, top, right, bottom) = self._rng, lips.tolist()
        across = (right - left) * complex(1, rng.normal(0, 0.12))
        root = top + (bottom - top) * rng.uniform(0.2, 0.45)
        half_width = rng.uniform(0.25, 0.48)
        half_length = (abs(bottom - root) / abs(across) + rng.uniform(0, 0.7)) / 2
        body = Window(root + 1j * across * half_length, across * half_width)
        outline = _rounded(body, half_length / half_width, rng.uniform(0.6, 1))
        color = self._flesh(self._light(rgb, root) * rng.uniform(0.8, 1.25))
        paint = np.empty_like(rgb)
        paint[:] = (color * rng.uniform(0.7, 0.95)).clip(0, 255).astype(np.uint8)
        coat = color + (color[0] - color) * rng.uniform(0, 0.8)
        _fill(paint, body.center + 0.7 * (outline - body.center), coat)
        groove = _rounded(Window(body.center, 0.03 * across), 22 * half_length, 1)
        _fill(paint, groove, coat * rng.uniform(0.7, 1))
        _fill(paint, _rounded(Window(root, body.axis), 0.3, 1), color * rng.uniform(0.3, 0.9))
        return self._laid_on(rgb, cv2.blur(paint, (3, 3)), outline)

    def headset(self, rgb: Pixels, face: Window, eyes: complex, texture: Pixels) -> Pixels:
        """Hide the eyes behind a box or a band."""
        rng = self._rng
        half_width, half_height = rng.uniform(0.42, 0.75), rng.uniform(0.1, 0.36)
        lower_edge = rng.uniform(0.08, 0.27)
        center = (eyes + face.center - 0.13j * face.axis) / 2
        center += 1j * face.axis * (lower_edge - half_height)
        box = Window(center, face.axis * half_width)
        outline = _rounded(box, half_height / half_width, rng.uniform(0.05, 0.7))
        return self._laid_on(rgb, self._material(texture), outline)

    def mask(self, rgb: Pixels, face: Window, mouth: complex, texture: Pixels) -> Pixels:
        """Hide the mouth behind a cloth, with folds that could pass for one."""
        rng = self._rng
        center = 0.75 * mouth + 0.25 * (face.center + 0.25j * face.axis)
        cloth = Window(center, face.axis * rng.uniform(0.33, 0.5))
        paint = self._material(texture)
        shade = paint[0, 0] * rng.uniform(0.3, 0.9)
        for drop in rng.normal(0, 0.08, rng.integers(4)).tolist():
            fold = Window(mouth + 1j * face.axis * drop, face.axis * rng.uniform(0.12, 0.4))
            _fill(paint, _rounded(fold, rng.uniform(0.01, 0.07), 1), shade)
        return self._laid_on(
            rgb, paint, _rounded(cloth, rng.uniform(0.6, 0.9), rng.uniform(0.6, 1.1))
        )

    def _material(self, texture: Pixels) -> Pixels:
        """A plain color, mostly a dull one, with more or less of a photo's texture."""
        rng = self._rng
        color = rng.uniform(0, 255) + rng.normal(0, rng.choice((3, 15, 45)), 3)
        contrast = rng.random() ** 3
        matrix = np.c_[np.eye(3) * contrast, color * (1 - contrast)]
        return cv2.transform(cv2.resize(texture, (self._side, self._side)), matrix)

    def _flesh(self, light: float) -> Pixels:
        green = self._rng.uniform(0.48, 0.78)
        return light * np.array([1, green, green * self._rng.uniform(0.95, 1.15)])

    def _light(self, rgb: Pixels, at: complex) -> float:
        """The red of the skin around a point, but never that of very dark or bright skin."""
        x, y = (min(max(round(value), 0), self._side - 1) for value in (at.real, at.imag))
        return 60 + 0.7 * cv2.mean(rgb[max(y - 8, 0) : y + 8, max(x - 8, 0) : x + 8])[0]

    def _laid_on(self, rgb: Pixels, paint: Pixels, outline: ComplexPoints) -> Pixels:
        cover = np.zeros(rgb.shape[:2], np.uint8)
        _fill(cover, outline, np.array([255]))
        alpha = cover / np.float32(255)
        shadow = cv2.blur(alpha, (5, 5)) * self._rng.uniform(0, 0.6)
        shaded = cv2.blendLinear(np.zeros_like(rgb), rgb, shadow, 1 - shadow)
        return cv2.blendLinear(paint, shaded, alpha, 1 - alpha)

    @staticmethod
    def _resampled(rgb: Pixels, source: ComplexPoints) -> Pixels:
        return cv2.remap(rgb, as_points(source), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _rounded(window: Window, aspect: float, roundness: float) -> ComplexPoints:
    """An outline with the axis as half its width: a box at roundness 0, an ellipse at 1."""
    x, y = (np.copysign(np.abs(part) ** roundness, part) for part in (_CIRCLE.real, _CIRCLE.imag))
    return window.center + window.axis * (x + 1j * aspect * y)


def _fill(pixels: Pixels, outline: ComplexPoints, color: Pixels) -> None:
    corners = (as_points(outline) * 2**_FRACTION_BITS).astype(np.int32)
    cv2.fillConvexPoly(pixels, corners, color.tolist(), cv2.LINE_AA, _FRACTION_BITS)
