"""Random views of the bank's mouths, as the networks meet them in use."""

from bisect import bisect
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np

from lipcore.geometry.contours import LOWER, MIRRORED, POINTS, UPPER, Points
from lipcore.models import lip_layout as layout
from lipcore.training.data import classes, mouths
from lipcore.training.data.banks import Bank
from lipcore.training.data.classes import Allowed
from lipcore.training.synthetic import looks
from lipcore.training.synthetic.degrade import Degrader, Pixels
from lipcore.training.synthetic.things import SHARES, SKIN

_EDGES = UPPER, UPPER, LOWER[1:-1], LOWER[1:-1]
_THICKNESSES = np.abs(np.sin(np.arange(POINTS) * 2 * np.pi / POINTS)) ** 0.5
_AREAS = _THICKNESSES / _THICKNESSES.sum()  # roughly the share of the lips beside each point
_LOOKS = looks.painted, looks.bearded, looks.lit_from_above, looks.infrared, None
_LOOKS_UP_TO = np.cumsum([0.07, 0.07, 0.08, 0.14]).tolist()
_PROFILES = "turned", "side"
_SOFT_PROFILES = 0.4  # a mouth is half as wide from the side, so it is enlarged twice as much
_SOFT = "fairface", "clips", "turned"


class View(NamedTuple):
    """A window, and the truth about it."""

    pixels: Pixels
    lips: Points
    """Both contours in mouth sizes from the mouth's place in the window; NaN if there are none."""
    visible: float
    """The share of the lips that no thing covers."""
    hidden: float
    """The share that a thing or the tongue covers."""
    allowed: Allowed | None
    """The pixels' labels, if the bank has them."""
    soft: bool = False
    """Whether it was labelled in a picture too soft to tell shut lips from barely open ones."""

    def mirrored(self) -> "View":
        """The same view, left for right."""
        allowed = None if self.allowed is None else self.allowed[:, ::-1]
        lips = self.lips[:, MIRRORED] * np.array([-1, 1], np.float32)
        return self._replace(pixels=cv2.flip(self.pixels, 1), lips=lips, allowed=allowed)


class _Placing(NamedTuple):
    """A window's turn, the logarithm of its size, and its center in mouth sizes."""

    angle: float
    zoom: float
    x: float
    y: float
    on_half: bool = False
    """It has taken the part of a mouth that is beside a thing for the whole."""


class MouthViews:
    """Draws windows that are ``span`` mouths wide, and centered ``drop`` mouths below one.

    A share of them, ``covered``, gets one of the ``things`` in front. Most windows are placed as
    a tracker's last estimate would place them, and a share, ``astray``, as a detection would.
    """

    def __init__(
        self,
        bank: Bank,
        rng: np.random.Generator,
        width: int = layout.WIDTH,
        height: int = layout.HEIGHT,
        span: float = layout.SPAN,
        things: Bank | None = None,
        *,
        drop: float = 0,
        covered: float = 0.21,
        astray: float = 0.24,
    ) -> None:
        self._bank, self._rng, self._things = bank, rng, things
        self._covered, self._astray = covered, astray
        self._next_things = cycle(things.draw(SHARES, 50_000, rng).tolist() if things else ())
        self._degrader = Degrader(width, height, rng)
        self._pixels_per_axis = width / span
        self._last_pixel = np.array([width - 1, height - 1])
        self._middle = self._last_pixel / 2 - (0, drop * self._pixels_per_axis)
        self._xs, self._ys = (
            ((np.arange(count) - middle) / self._pixels_per_axis).astype(np.float32)
            for count, middle in zip((width, height), self._middle, strict=True)
        )

    def view(self, row: int) -> View:
        """A new view of one row of the bank."""
        rng, table = self._rng, self._bank.table
        group, lips = table["group"][row], table["lips"][row]
        placing = self._placing(group) if np.isfinite(lips[0, 0, 0]) else self._anywhere()
        rgb, allowed, lips = self._warp(self._bank.crops[row], lips, placing)
        look = _LOOKS[bisect(_LOOKS_UP_TO, rng.random())]
        gray = 0.9 if look is looks.infrared else 0.1  # the chance that the camera adds no tint
        if np.isnan(lips[0, 0, 0]):
            if look is looks.infrared:
                rgb = looks.infrared(rgb, None, rng)
            return View(self._degrader.camera(rgb, gray), lips, 0, 1, allowed)

        in_pixels = lips * self._pixels_per_axis + self._middle
        if look:
            regions = looks.Regions.of(in_pixels, allowed, rgb.shape, self._pixels_per_axis)
            rgb = look(rgb, regions, rng)
        x, y = np.clip(in_pixels.mean(axis=0) + 0.5, 0, self._last_pixel).astype(int).T
        behind_thing = np.zeros(len(x), bool)
        if self._things and (placing.on_half or rng.random() < self._covered):
            center = in_pixels[0].mean(axis=0) + rng.normal(0, (0.27, 0.2)) * self._pixels_per_axis
            if placing.on_half:
                aside = np.sign(lips[0, :, 0].mean()) * rng.uniform(0.35, 0.8)
                center[0] = self._middle[0] + aside * self._pixels_per_axis
            rgb, cover = self._with_thing(rgb, center, self._things)
            behind_thing = cover[y, x] > 0.5
            if allowed is not None:
                allowed[cover > 0.5] = classes.FRONT
        behind = (
            behind_thing if allowed is None else behind_thing | (allowed[y, x] == classes.TONGUE)
        )
        visible, hidden = 1 - behind_thing @ _AREAS, behind @ _AREAS
        soft = group in _SOFT
        if group == "side" and rng.random() < _SOFT_PROFILES:
            rgb = self._degrader.softened(rgb, rng.uniform(0.14, 0.45))
        return View(self._degrader.camera(rgb, gray), lips, visible, hidden, allowed, soft)

    def _with_thing(self, rgb: Pixels, center: Points, things: Bank) -> tuple[Pixels, Pixels]:
        """Lay one of a thing's joints on ``center``. Also returns the cover, 0 to 1."""
        rng, row = self._rng, next(self._next_things)
        joints, group = things.table["joints"][row], things.table["group"][row]
        scale = self._pixels_per_axis / mouths.MOUTH_SIZE * np.exp(rng.normal(0, 0.15))
        upright = group == "mask" or rng.random() < 0.5
        angle = rng.normal(0, 8 if group == "mask" else 45) if upright else rng.uniform(0, 360)
        warp = cv2.getRotationMatrix2D((0, 0), angle, scale)
        warp[:, 0] *= 1 if rng.random() < 0.5 else -1
        warp[:, 2] = center - warp[:, :2] @ joints[rng.integers(len(joints))]
        thing = cv2.warpAffine(things.crops[row], warp, rgb.shape[1::-1])
        cover: Pixels = thing[..., 3] / np.float32(255)
        if rng.random() < 0.25:  # nearer than the face, so out of focus, or moving
            cover, thing = cv2.blur(cover, (3, 3)), cv2.blur(thing, (3, 3))
        if group in SKIN:
            face = np.add(cv2.mean(rgb[:: len(rgb) - 1])[:3], 1)
            gains = face / np.add(cv2.mean(thing, thing[..., 3])[:3], 1)
            gains *= np.exp(rng.normal(0.03, 0.17) + rng.normal(0, 0.03, 3))
        else:
            gains = np.full(3, (cv2.mean(rgb)[0] / 160) ** 0.5)
        matched = cv2.transform(thing, np.c_[np.diag(gains), np.zeros(3)])
        fall = np.roll(cv2.blur(cover, (7, 7)), rng.integers(-2, 4, 2), (0, 1))
        shadow = 1 - rng.uniform(0, 0.6) * fall
        shaded = cv2.multiply(rgb, cv2.merge([shadow] * 3), dtype=cv2.CV_8U)
        return cv2.blendLinear(matched, shaded, cover, 1 - cover), cover

    def _placing(self, group: str) -> _Placing:
        """Where a window lies on a mouth."""
        rng = self._rng
        kind = rng.random() / self._astray
        # A face says little about the size and the place of its mouth's profile.
        if kind < (1 if group in _PROFILES else 0.15):
            zoom = rng.uniform(0, 0.7)
            x, y = rng.normal(0, (0.2, 0.17)).clip(-0.45, 0.45) * np.exp(zoom)
            return _Placing(rng.normal(0, 0.3), zoom, x, y)
        if kind < 0.35 and self._things:
            zoom = rng.uniform(-0.55, -0.1)
            x = rng.choice((-0.5, 0.5)) * (1 - np.exp(zoom))
            return _Placing(rng.normal(0, 0.1), zoom, x, rng.normal(0, 0.04), on_half=True)
        return self._near()

    def _near(self) -> _Placing:
        spread = 3.0 if self._rng.random() < 0.8 * self._astray else 1.0
        return _Placing(*self._rng.normal(0, spread, 4).clip(-7, 7) * (0.07, 0.055, 0.04, 0.035))

    def _anywhere(self) -> _Placing:
        """For a crop without a mouth. Some show next to nothing but the noise that comes later."""
        near = self._near()
        return near._replace(zoom=self._rng.uniform(-4, -0.7)) if self._rng.random() < 0.2 else near

    def _warp(
        self, crop: Pixels, lips: Points, placing: _Placing
    ) -> tuple[Pixels, Allowed | None, Points]:
        rng, (angle, zoom, x, y, _) = self._rng, placing
        chance = rng.random(3).tolist()
        stretch, shear = rng.normal(0, (0.09, 0.06))
        side = -1 if chance[0] < 0.5 else 1
        cos, sin = np.cos(angle), np.sin(angle)
        linear = np.array([[side * cos, shear - side * sin], [sin, cos * np.exp(stretch)]])
        linear *= mouths.MOUTH_SIZE * np.exp(zoom)
        origin = (np.array(mouths.CROP) - 1) / 2 + np.array([x, y]) * mouths.MOUTH_SIZE
        lips = ((lips[:, MIRRORED] if side < 0 else lips) - origin) @ np.linalg.inv(linear).T

        xs, ys = self._xs, self._ys[:, None]
        if chance[1] < 0.08:  # the frame ends inside the window
            xs = xs.clip(*(rng.uniform(0.5, 0.9, 2) * (-1, 1)).tolist())
            ys = ys.clip(*(rng.uniform(0.25, 0.7, 2) * (-1, 1)).tolist())
        beyond_frame = (xs != self._xs) | (ys != self._ys[:, None])
        keystone = rng.normal(0, 0.12)  # a near camera, below the mouth or above it
        lips[..., 0] /= 1 + keystone * lips[..., 1].clip(-1, 1)
        if chance[2] < 0.4 and (np.diff(lips[0, UPPER, 0]) > 0).all():
            ys = self._articulate(lips, xs, ys)
        xs = xs * (1 + keystone * ys.clip(-1, 1))
        (a, b), (c, d) = linear.tolist()
        map_x, map_y = (a * xs + float(origin[0])) + b * ys, (c * xs + float(origin[1])) + d * ys
        rgb = cv2.remap(crop, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if crop.shape[2] == 3:
            return rgb, None, lips.astype(np.float32)
        nearest = cv2.remap(crop, map_x, map_y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        allowed = np.asarray(cv2.extractChannel(nearest, 3), np.uint8)
        allowed[beyond_frame] = classes.ANYTHING
        return cv2.cvtColor(rgb, cv2.COLOR_RGBA2RGB), allowed, lips.astype(np.float32)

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
        elif kind < 0.2:
            stretches[::2] *= rng.uniform(1.2, 1.6)
        elif kind < 0.45 and heights[1].max() > 0.15:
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
