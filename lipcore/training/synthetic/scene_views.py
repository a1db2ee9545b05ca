"""Random views of a bank of scenes, as the detector's networks meet them in use."""

import cmath
import math
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from lipcore.training.data import labels, scenes
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic.degrade import Degrader, Pixels
from lipcore.training.synthetic.disguises import Disguiser
from lipcore.windows import ComplexPoints, Window, as_complex, mouth_window

Edges = tuple[int, int, int, int]
"""x0, y0, x1, y1 of a crop's part."""

_FRONTAL_YAW = 40  # degrees; drawn mouths fit no face that is turned further
_SMALLEST_DRAWN = 5  # pixels across a mouth
_COARSEST_STEP = 1.7  # crop pixels in a view's pixel, past which the crop is halved first


class Change(Enum):
    """What is drawn onto the first face of a view."""

    NONE = auto()
    SMIRK = auto()
    YAWN = auto()
    TONGUE = auto()
    HEADSET = auto()
    MASK = auto()
    OBSTACLE = auto()


@dataclass
class Subject:
    """A face in a crop's or a view's pixels."""

    window: Window
    aspect: float
    """The box's height over its width."""
    points: ComplexPoints
    """The eyes and the nose tip."""
    lips: ComplexPoints
    """The outer contour's left, top, right and bottom."""
    yaw: float
    pitch: float
    trust: tuple[float, float]
    """As in ``FaceLabel``."""
    sure: bool
    change: Change = Change.NONE

    @property
    def mouth(self) -> Window:
        """The window on the lips."""
        return mouth_window(self.lips.repeat(8))


class SceneViews:
    """Draws square views of ``side`` pixels.

    What lies around a crop comes from the rows without a face: the bank's, or ``backgrounds``'.
    """

    def __init__(
        self, bank: Bank, side: int, rng: np.random.Generator, backgrounds: Bank | None = None
    ) -> None:
        self.bank, self._side, self._rng = bank, side, rng
        self._degrader, self._disguiser = Degrader(side, side, rng), Disguiser(side, rng)
        table, others = bank.table, backgrounds or bank
        is_empty = (others.table["scores"][:, 0] == 0) & ~others.table["held_out"]
        self._backgrounds = [others.crops[row] for row in np.flatnonzero(is_empty)]
        self._points, self._lips = as_complex(table["points"]), as_complex(table["lips"])
        ramp = np.minimum(np.arange(16), np.arange(16)[::-1]).clip(0, 1).astype(np.float32)
        self._feather = np.outer(ramp, ramp)

    def subjects(self, row: int) -> list[Subject]:
        """The faces of a row, in its crop."""
        table, found = self.bank.table, []
        for i, score in enumerate(table["scores"][row].tolist()):
            if score > 0:
                width, height = map(abs, table["sizes"][row, i].tolist())
                yaw, pitch, roll = table["poses"][row, i].tolist()
                axis = cmath.rect(math.sqrt(width * height), math.radians(roll))
                window = Window(self._points.item(row, i, 0), axis)
                points, lips = self._points[row, i, 1:4], self._lips[row, i]
                trust, sure = tuple(table["trust"][row, i].tolist()), score > labels.SURE_FACE
                found.append(Subject(window, height / width, points, lips, yaw, pitch, trust, sure))
        return found

    def view(
        self,
        row: int,
        at: Window,
        change: Change = Change.NONE,
        edges: Edges | None = None,
        gray: float = 0.14,
    ) -> tuple[Pixels, list[Subject]]:
        """The view whose width is ``at.axis`` in the crop, and its faces.

        With ``edges`` the picture ends there. ``gray`` is the chance that it has no color.
        """
        rng, side = self._rng, self._side
        scale = side / at.axis
        shift = complex(side - 1, side - 1) / 2 - scale * at.center
        rgb = self._warped(row, scale, shift, edges)
        subjects = self.subjects(row)
        for each in subjects:
            each.window = Window(each.window.center * scale + shift, each.window.axis * scale)
            each.points, each.lips = each.points * scale + shift, each.lips * scale + shift
        if subjects and change is not Change.NONE:
            rgb = self._changed(rgb, subjects[0], change)
        if rng.random() < gray / 3:
            rgb = self._infrared(rgb)
        return self._degrader.camera(rgb, gray=gray, coarsest=0.4), subjects

    def _warped(self, row: int, scale: complex, shift: complex, edges: Edges | None) -> Pixels:
        """The crop's part within its edges, on a background or with its border repeated."""
        rng, size = self._rng, (self._side, self._side)
        x0, y0, x1, y1 = self.bank.table["filled"][row].ravel().round().astype(int).tolist()
        if edges:
            x0, y0 = min(max(x0, edges[0]), x1 - 8), min(max(y0, edges[1]), y1 - 8)
            x1, y1 = max(min(x1, edges[2]), x0 + 8), max(min(y1, edges[3]), y0 + 8)
        part = self.bank.crops[row, max(y0, 0) : y1 + 1, max(x0, 0) : x1 + 1]
        shift += scale * complex(max(x0, 0), max(y0, 0))
        while abs(scale) * _COARSEST_STEP < 1 and min(part.shape[:2]) >= 4:
            even = part[: len(part) // 2 * 2, : part.shape[1] // 2 * 2]
            halved = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            part = np.asarray(halved, np.uint8)
            scale, shift = 2 * scale, shift + scale * (0.5 + 0.5j)
        matrix = np.array(
            [[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]]
        )
        rgb = cv2.warpAffine(part, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        if rng.random() < (0.6 if edges else 0.3):  # as the border repeats at a picture's edge
            return rgb
        # A soft edge, so that the square of a tight photo does not give its face away.
        matrix[:, :2] *= np.array(part.shape[1::-1]) / (len(self._feather) - 1)
        alpha = cv2.warpAffine(self._feather, matrix, size)
        if rng.random() < 0.3:
            alpha = np.ceil(alpha)
        behind = cv2.resize(self._texture(), size)
        if rng.random() < 0.2:
            behind[:] = rng.choice((0, 255, int(rng.integers(256))))
        return cv2.blendLinear(rgb, behind, alpha, 1 - alpha)

    def _texture(self) -> Pixels:
        crop = self._backgrounds[self._rng.integers(len(self._backgrounds))]
        x, y = self._rng.integers(scenes.CROP - 80, size=2).tolist()
        return crop[y : y + 80, x : x + 80]

    def _changed(self, rgb: Pixels, face: Subject, change: Change) -> Pixels:
        """Draw the change where it fits, and note it in ``face``."""
        rng, draw, mouth = self._rng, self._disguiser, face.mouth
        is_frontal = abs(face.yaw) < _FRONTAL_YAW and face.trust[0] == 1
        if change is Change.HEADSET:
            rgb = draw.headset(rgb, face.window, complex(face.points[:2].mean()), self._texture())
        elif change is Change.MASK:
            rgb = draw.mask(rgb, face.window, mouth.center, self._texture())
        elif change is Change.OBSTACLE:
            center = mouth.center + mouth.axis * cmath.rect(
                rng.uniform(0.35, 1.3), rng.uniform(0, 7)
            )
            radius = abs(mouth.axis) * rng.uniform(0.2, 0.7)
            place = np.array([center.real, center.imag])
            rgb, _ = self._degrader.occlude(rgb, self._texture(), place, radius)
        elif not is_frontal or abs(mouth.axis) < _SMALLEST_DRAWN:
            return rgb
        elif change is Change.SMIRK:
            rgb, face.lips = draw.smirk(rgb, face.lips)
        elif change is Change.YAWN:
            rgb, face.lips = draw.yawn(rgb, face.lips, rng.uniform(0.15, 0.9))
        else:
            rgb, face.lips = draw.yawn(rgb, face.lips, rng.uniform(0.08, 0.5))
            rgb = draw.tongue(rgb, face.lips)
        face.change = change
        return rgb

    def _infrared(self, rgb: Pixels) -> Pixels:
        """As a lab's camera with its own lamp sees a face: flat, and the lips as pale as skin."""
        beyond_red, contrast = self._rng.uniform(0, 0.5), self._rng.uniform(0.5, 1)
        mix = [contrast * (1 + beyond_red), -contrast * beyond_red, 0, 120 * (1 - contrast)]
        return cv2.transform(rgb, np.array([mix] * 3))
