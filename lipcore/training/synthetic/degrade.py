"""What cameras, light and things in the way do to a small picture."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

_LUMA = np.array([0.299, 0.587, 0.114])
_LEVELS = np.linspace(0, 1, 256)


class Degrader:
    """Random changes to uint8 RGB pictures of one size. Random fields are drawn once, for speed."""

    def __init__(self, width: int, height: int, rng: np.random.Generator) -> None:
        self._size, self._rng = (width, height), rng
        self._noise = rng.standard_normal((64 * height, width, 3), np.float32)
        self._noise[: 32 * height] = self._noise[: 32 * height, :, :1]
        self._shades = [self._shade() for _ in range(512)]

    def _shade(self) -> Pixels:
        """A smooth field of gains, with a shadow's edge or a flickering lamp's bands in some."""
        rng = self._rng
        coarse = rng.standard_normal(rng.integers(2, 5, 2), np.float32)
        field = cv2.resize(coarse, self._size, interpolation=cv2.INTER_CUBIC)
        if (kind := rng.random()) < 0.3:
            field = np.tanh(field * np.float32(rng.uniform(2, 20)))
        elif kind < 0.36:
            phases = np.linspace(0, rng.uniform(6, 40), len(field)) + rng.uniform(0, 7)
            field = 0.3 * field + 1.3 * np.sin(phases, dtype=np.float32)[:, None]
        tint = rng.normal(1, 0.1, 3) * rng.uniform(0.05, 0.3)
        return np.exp(field[..., None] * tint).astype(np.float32)

    def softened(self, rgb: Pixels, scale: float) -> Pixels:
        """As if enlarged from a picture of ``scale`` times the size."""
        small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.resize(small, self._size, interpolation=cv2.INTER_CUBIC)

    def camera(self, rgb: Pixels, gray: float = 0.14, coarsest: float = 0.25) -> Pixels:
        """Change color and light, lose detail down to ``coarsest`` of the size, add noise."""
        rng = self._rng
        chance = rng.random(8).tolist()
        if chance[0] < 0.5:
            rgb = cv2.multiply(rgb, self._shades[rng.integers(512)], dtype=cv2.CV_8U)
        saturation = 0 if chance[1] < gray else np.exp(rng.normal(-0.05, 0.3))
        luma = rng.dirichlet(_LUMA * 4) if chance[1] < gray else _LUMA
        mix = saturation * (np.eye(3) + rng.normal(0, 0.03, (3, 3))) + (1 - saturation) * luma
        mix *= np.exp(rng.normal(0, 0.07 * bool(saturation), (3, 1)) + rng.normal(-0.1, 0.2))
        dimming = rng.uniform(0.15, 0.7) if chance[2] < 0.1 else 1
        curve = 255 * dimming * _LEVELS ** np.exp(rng.normal(0, 0.25)) + 0.5
        rgb = cv2.LUT(cv2.transform(rgb, mix), curve.astype(np.uint8))

        if chance[3] < 0.08:
            streak = np.zeros((7, 7), np.float32)
            dx, dy = rng.integers(-3, 4, 2).tolist()
            cv2.line(streak, (3 - dx, 3 - dy), (3 + dx, 3 + dy), (1,))
            rgb = cv2.filter2D(rgb, -1, streak / streak.sum())
        elif chance[3] < 0.3:  # as cameras do; the crops have also lost some detail
            amount = rng.uniform(0.2, 1.2)
            rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (3, 3), 0), -amount, 0)
        if chance[4] < 0.2:
            scale = coarsest ** rng.uniform(0.2, 1)
            small = round(self._size[0] * scale), round(self._size[1] * scale)
            rgb = cv2.resize(rgb, small, interpolation=cv2.INTER_AREA)
        if chance[5] < 0.4:
            top = rng.integers(len(self._noise) - len(rgb))
            noise = self._noise[top : top + len(rgb), : rgb.shape[1]]
            sigma = rng.exponential(3 * dimming**0.5)
            rgb = cv2.addWeighted(rgb, 1, noise, sigma, 0, dtype=cv2.CV_8U)
        if chance[6] < 0.15:
            file = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])
            rgb = np.asarray(cv2.imdecode(file[1], cv2.IMREAD_COLOR))
        return cv2.resize(rgb, self._size)

    def occlude(
        self, rgb: Pixels, texture: Pixels, center: Pixels, radius: float
    ) -> tuple[Pixels, Pixels]:
        """Put a blob, a bar or some fingers near ``center``. Also returns the cover, 0 to 1."""
        rng = self._rng
        cover = np.zeros(rgb.shape[:2], np.uint8)
        kind, angle = rng.random(), rng.uniform(0, np.pi)
        along = np.array([np.cos(angle), np.sin(angle)])
        if kind < 0.55:
            axes = radius * rng.uniform(0.6, 1.4, 2)
            cv2.ellipse(
                cover, (center.tolist(), (2 * axes).tolist(), np.degrees(angle)), (255,), -1
            )
        else:
            count = 1 if kind < 0.75 else int(rng.integers(2, 5))
            thickness = max(1, int(radius * rng.uniform(0.15, 0.7)))
            overshoot = radius * rng.random() if rng.random() < 0.6 else 200
            for finger in np.arange(count) - (count - 1) / 2:
                tip = center + along[::-1] * (1, -1) * finger * (thickness + 1)
                ends = np.array([tip - along * overshoot, tip + along * 200], int)
                cv2.line(cover, ends[0].tolist(), ends[1].tolist(), (255,), thickness)
        alpha = cv2.blur(cover, (3, 3)).astype(np.float32) / 255

        if rng.random() < 0.45:  # a hand has the color of the face
            texture = rgb[:: len(rgb) // 2, :: rgb.shape[1] - 1][:, rng.integers(2), None]
        else:
            side = int(len(texture) * rng.uniform(0.02, 0.6)) + 1
            top, left = rng.integers(0, len(texture) - side, 2)
            texture = texture[top : top + side, left : left + side]
        roundness = 0.5 + 0.55 * cv2.blur(alpha, (7, 7))
        shade = self._shades[rng.integers(512)] * roundness[..., None]
        texture = cv2.multiply(cv2.resize(texture, self._size), shade, dtype=cv2.CV_8U)
        return cv2.blendLinear(texture, rgb, alpha, 1 - alpha), alpha
