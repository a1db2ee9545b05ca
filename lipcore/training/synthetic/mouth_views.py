"""Random views of the bank's mouths, as the networks meet them in use."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry.contours import LOWER, MIRRORED, UPPER, Points
from lipcore.models import lip_layout as layout
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.training.data.hands import MOUTH, PALM
from lipcore.training.synthetic.degrade import Degrader, Pixels

_EDGES = UPPER, UPPER, LOWER[1:-1], LOWER[1:-1]


class MouthViews:
    """Draws windows that are ``span`` mouths wide, with their lips in window axes."""

    def __init__(
        self,
        bank: Bank,
        rng: np.random.Generator,
        width: int = layout.WIDTH,
        height: int = layout.HEIGHT,
        span: float = layout.SPAN,
        hands: Bank | None = None,
    ) -> None:
        self._bank, self._rng = bank, rng
        self._hands = []
        if hands:
            usable = ~hands.table["held_out"]
            self._hands = list(zip(hands.crops[usable], hands.table["joints"][usable], strict=True))
        self._degrader = Degrader(width, height, rng)
        self._middle = np.array([width - 1, height - 1]) / 2
        self._pixels_per_axis = width / span
        self._xs, self._ys = (
            ((np.arange(count) - (count - 1) / 2) / self._pixels_per_axis).astype(np.float32)
            for count in (width, height)
        )
        self._textures = np.flatnonzero(
            (bank.table["group"] == "nothing") & ~bank.table["held_out"]
        )

    def view(self, row: int) -> tuple[Pixels, Points, float]:
        """The pixels, the lips (NaN if none) and the share of them that can be seen."""
        rng = self._rng
        rgb, lips = self._warp(self._bank.crops[row], self._bank.table["lips"][row])
        visible = float(np.isfinite(lips[0, 0, 0]))
        if visible and (kind := rng.random()) < 0.3:
            outer, inner = (
                kernels.fill(contour, rgb.shape[1], len(rgb)).astype(np.float32)
                for contour in lips * self._pixels_per_axis + self._middle
            )
            change = self._paint if kind < 0.08 else self._beard if kind < 0.16 else self._infrared
            rgb = change(rgb, (outer - inner).clip(0, 1), inner.clip(0, 1))
        elif not visible and rng.random() < 0.12:
            rgb = self._infrared(rgb, *np.zeros((2, *rgb.shape[:2]), np.float32))
        if visible and rng.random() < 0.2 and len(self._textures):
            at = lips[0] * self._pixels_per_axis + self._middle
            center = at.mean(axis=0) + rng.normal(0, 0.3 * self._pixels_per_axis, 2)
            if self._hands and rng.random() < 0.5:
                rgb, cover = self._hand(rgb, center)
            else:
                radius = self._pixels_per_axis * np.exp(rng.uniform(-2, 0.4))
                texture = self._bank.crops[self._textures[rng.integers(len(self._textures))]]
                rgb, cover = self._degrader.occlude(rgb, texture, center, radius)
            x, y = np.clip(at + 0.5, 0, 2 * self._middle).astype(int).T
            visible = 1 - float(cover[y, x].mean())
        return self._degrader.camera(rgb), lips, visible

    def _hand(self, rgb: Pixels, center: Points) -> tuple[Pixels, Pixels]:
        """Lay one of a hand's joints on ``center``. Also returns the cover, 0 to 1."""
        rng = self._rng
        crop, joints = self._hands[rng.integers(len(self._hands))]
        scale = self._pixels_per_axis / (MOUTH * PALM) * np.exp(rng.normal(0, 0.2))
        warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)
        warp[:, 0] *= rng.choice((-1, 1))
        warp[:, 2] = center - warp[:, :2] @ joints[rng.integers(len(joints))]
        hand = cv2.warpAffine(crop, warp, rgb.shape[1::-1])
        cover = hand[..., 3] / np.float32(255)
        theirs = np.add(cv2.mean(hand, hand[..., 3])[:3], 1)
        gains = np.add(cv2.mean(rgb)[:3], 1) / theirs * np.exp(rng.normal(0.05, 0.15))
        matched = cv2.transform(hand, np.c_[np.diag(gains), np.zeros(3)])
        shadow = 1 - rng.uniform(0, 0.6) * cv2.blur(cover, (9, 9))
        shaded = cv2.multiply(rgb, cv2.merge([shadow] * 3), dtype=cv2.CV_8U)
        return cv2.blendLinear(matched, shaded, cover, 1 - cover), cover

    def _beard(self, rgb: Pixels, on_lips: Pixels, in_opening: Pixels) -> Pixels:
        """Dark or gray hair around the mouth, which may hang over the upper lip."""
        rng, unit = self._rng, self._pixels_per_axis
        height, width = on_lips.shape
        bare = (on_lips + in_opening < 0.5).astype(np.uint8)
        outside, inside = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (bare, 1 - bare))
        away = (outside - inside) / unit
        above = self._ys[:, None] < 0
        margins = np.where(above, rng.uniform(-0.07, 0.06), rng.uniform(0.02, 0.4))
        thick = ((away - margins) / 0.05).clip(0, 1) * ((rng.uniform(0.2, 0.7) - away) / 0.1).clip(
            0, 1
        )
        coarse = rng.standard_normal((height // rng.integers(2, 9), width), np.float32)
        strands = cv2.resize(coarse, (width, height))
        cover = (thick * (rng.uniform(0.3, 1.1) + 0.3 * strands)).clip(0, 1).astype(np.float32)
        level = rgb.mean() * (
            rng.uniform(0.1, 0.6) if rng.random() < 0.7 else rng.uniform(0.8, 1.4)
        )
        tint = 1 + rng.uniform(0, 0.25) * np.array([1, 0, -1])
        hair = (level * tint * (1 + 0.2 * np.roll(strands, 7, 1))[..., None]).clip(0, 255)
        return cv2.blendLinear(hair.astype(np.uint8), rgb, cover, 1 - cover)

    def _paint(self, rgb: Pixels, on_lips: Pixels, _: Pixels) -> Pixels:
        """Tint the lips. Unlike a labeller's guess, the edge that this makes is the label."""
        rng = self._rng
        green = rng.uniform(0.4, 0.95)
        tint = np.diag([rng.uniform(green, 1.15), green, green * rng.uniform(0.9, 1.2)])
        return cv2.blendLinear(cv2.transform(rgb, tint), rgb, on_lips, 1 - on_lips)

    def _infrared(self, rgb: Pixels, on_lips: Pixels, in_opening: Pixels) -> Pixels:
        """As a lab's camera with its own lamp sees it: lips as pale as skin, and no deep shadow."""
        rng = self._rng
        beyond_red = rng.uniform(0, 0.5)
        gray = cv2.transform(
            rgb.astype(np.float32), np.array([[1 + beyond_red, -beyond_red, 0]])
        ).clip(1)
        level = float(gray.mean())
        gray *= 1 + rng.uniform(0, 0.35) * cv2.GaussianBlur(on_lips, (5, 5), 0)
        lit = rng.uniform(0.4, 0.95) * level - gray
        gray += (
            cv2.GaussianBlur(in_opening, (3, 3), 0)
            * rng.uniform(0, 0.8)
            * np.maximum(lit, lit * rng.random())
        )
        gray = 130 * (gray / level) ** rng.uniform(0.4, 1)
        return cv2.cvtColor(gray.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)

    def _warp(self, crop: Pixels, lips: Points) -> tuple[Pixels, NDArray[Any]]:
        rng = self._rng
        chance = rng.random(4).tolist()
        # Most windows come from the last estimate. The rest come from a detection or a jump.
        spread = 1.0 if chance[0] < 0.72 else 3.0
        angle, zoom, x, y = rng.normal(0, spread, 4).clip(-7, 7) * (0.07, 0.055, 0.04, 0.035)
        stretch, shear = rng.normal(0, (0.09, 0.06))
        side = -1 if chance[1] < 0.5 else 1
        cos, sin = np.cos(angle), np.sin(angle)
        linear = np.array([[side * cos, shear - side * sin], [sin, cos * np.exp(stretch)]])
        if np.isnan(lips[0, 0, 0]) and rng.random() < 0.2:
            zoom = rng.uniform(-4, -0.7)  # next to nothing but the noise that is added later
        linear *= mouths.MOUTH_SIZE * np.exp(zoom)
        origin = (np.array(mouths.CROP) - 1) / 2 + np.array([x, y]) * mouths.MOUTH_SIZE
        lips = ((lips[:, MIRRORED] if side < 0 else lips) - origin) @ np.linalg.inv(linear).T

        xs, ys = self._xs, self._ys[:, None]
        if chance[2] < 0.08:  # the frame ends inside the window
            xs = xs.clip(*(rng.uniform(0.5, 0.9, 2) * (-1, 1)).tolist())
            ys = ys.clip(*(rng.uniform(0.25, 0.7, 2) * (-1, 1)).tolist())
        keystone = rng.normal(0, 0.12)  # a near camera, below the mouth or above it
        lips[..., 0] /= 1 + keystone * lips[..., 1].clip(-1, 1)
        if chance[3] < 0.4 and (np.diff(lips[0, UPPER, 0]) > 0).all():
            ys = self._articulate(lips, xs, ys)
        xs = xs * (1 + keystone * ys.clip(-1, 1))
        (a, b), (c, d) = linear.tolist()
        map_x, map_y = (a * xs + float(origin[0])) + b * ys, (c * xs + float(origin[1])) + d * ys
        rgb = cv2.remap(crop, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return rgb, lips.astype(np.float32)

    def _articulate(self, lips: Points, xs: Pixels, ys: Pixels) -> Pixels:
        """Thicken or press each lip, open the jaw and bend the mouth. Moves ``lips`` in place.

        Returns, for each pixel of the changed mouth, the y that it had before.
        """
        rng = self._rng
        arcs = lips[0, UPPER], lips[1, UPPER], lips[1, LOWER], lips[0, LOWER]
        edges = np.maximum.accumulate([np.interp(xs, *arc.T) for arc in arcs])
        heights = np.diff(edges, axis=0)
        stretches = np.exp(rng.normal(0, (0.22, 0.3, 0.22)))
        kind = rng.random()
        if kind < 0.12:
            stretches[::2] *= rng.uniform(0.35, 0.7)
        elif kind < 0.4 and heights[1].max() > 0.15:
            stretches[1] = rng.uniform(0.3, 0.75) / heights[1].max()
        growth = heights * (stretches[:, None] - 1)
        top = rng.normal(0, 0.16) * xs**2 - growth.sum(axis=0) * rng.uniform(0.25, 0.6)
        shifts = np.cumsum([top, *growth], axis=0)
        for contour, indices, shift in zip((0, 1, 1, 0), _EDGES, shifts, strict=True):
            lips[contour, indices, 1] += np.interp(lips[contour, indices, 0], xs, shift)

        starts, spans = (edges + shifts).astype(np.float32), (heights + growth).astype(np.float32)
        before = ys - top.astype(np.float32)
        for start, span, stretch in zip(starts, spans, stretches.tolist(), strict=False):
            before += np.minimum(np.maximum(ys - start, 0), span) * (1 / stretch - 1)
        return before
