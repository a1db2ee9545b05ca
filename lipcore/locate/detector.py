"""The convolutional detector: proposals on a pyramid, checked and refined by the face network."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lipcore.kernels import Picture
from lipcore.locate.pyramid import Box, Part
from lipcore.models import finder
from lipcore.models import first_layout as layout
from lipcore.results.face import Face
from lipcore.windows import Window, face_window

LEVELS = (64, 208, 676)
"""The pyramid: each level's side, as the square root of its area. Its cost is bounded by these."""

CLOSE_UP_LEVELS = (64, 40)
FACE, MOUTH = 0, 1

_FINEST_SCALE = 0.6  # faces under 24 pixels have no lips to speak of
_PROPOSED = -2.0  # a logit; the face network is the real test
_MOST_PROPOSALS = 400
_NOSE_DROP, _NOSE_DEPTH = 0.55, 0.45  # the tip's place, in distances from the eyes to the mouth


class SeenFace(NamedTuple):
    """One pass of the face network."""

    logit: float
    window: Window
    width: float
    height: float
    points: list[complex]
    """The eyes, the nose tip and the mouth corners."""

    def values(self) -> list[float]:
        """The box, the eyes and the nose tip, as ``Face.from_values`` takes them."""
        (center, axis), (left, right, nose, *_) = self.window, self.points
        sideways = (axis.imag / abs(axis)) ** 2 * (self.height - self.width)
        half = complex(self.width + sideways, self.height - sideways) / 2
        points = (center - half, center + half, left, right, nose)
        return [value for point in points for value in (point.real, point.imag)]

    @property
    def pose(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in degrees, from how far the nose stands off the other points."""
        left_eye, right_eye, nose, left, right = self.points
        eyes = (left_eye + right_eye) / 2
        down = (left + right) / 2 - eyes or 1j
        offset = (nose - eyes) / (down / 1j) - _NOSE_DROP * 1j
        yaw, pitch = (
            math.degrees(math.asin(min(max(share / _NOSE_DEPTH, -1), 1)))
            for share in (offset.real, -offset.imag)
        )
        return yaw, pitch, math.degrees(cmath.phase(self.window.axis))

    def result(self) -> Face:
        """The face as users get it."""
        return Face.from_values(self.values(), self.pose)

    def mouth(self) -> Window:
        """Where to start looking for the lips."""
        left, right = self.points[3:]
        size = max(abs(right - left), 0.22 * abs(self.window.axis))
        across = right - left + 0.1 * self.window.axis
        return Window((left + right) / 2 + 0.05j * across, across * size / abs(across))

    def has_mouth_at(self, mouth: Window) -> bool:
        """Whether lips there would be this face's."""
        size, center = abs(self.window.axis), (self.points[3] + self.points[4]) / 2
        return abs(mouth.center - center) < 0.22 * size and 0.08 < abs(mouth.axis) / size < 0.8


def levels(picture: Picture) -> list[float]:
    """The levels worth searching in a picture, coarsest first."""
    finest = max(_FINEST_SCALE * math.sqrt(picture.width * picture.height), LEVELS[0])
    return [
        min(side, finest)
        for side, before in zip(LEVELS, (0, *LEVELS), strict=False)
        if finest > 1.2 * before
    ]


def proposals(
    picture: Picture, level: float, kind: int, box: Box | None = None
) -> Iterator[Window]:
    """Likely faces or mouths at one level, the likeliest first, none on top of another."""
    part = Part(level, box)
    step, (middle, *sides) = part.step(picture), part.extent(picture)
    columns, rows = (math.ceil(side / layout.CELL) * layout.CELL for side in sides)
    warp = Window(middle, step * columns).warp(columns, rows, 1)
    output = finder.load().proposals.run(picture, warp, columns, rows)
    cells = output.reshape(-1, 2, layout.PROPOSAL)[:, kind]
    likely = np.flatnonzero(cells[:, 0] > _PROPOSED)
    origin = complex(warp[2], warp[5]) + step * (layout.CELL - 1) / 2 * (1 + 1j)
    kept: list[Window] = []
    for values, cell in sorted(
        zip(cells[likely].tolist(), likely.tolist(), strict=True), reverse=True
    ):
        row, column = divmod(cell, output.shape[1])
        center = origin + complex(column + values[1], row + values[2]) * layout.CELL * step
        window = Window(center, layout.TYPICAL_SIZE * step * _exp(values[3], values[4]))
        if part.holds(center, step * layout.CELL / 2) and not any(map(window.overlaps, kept)):
            kept.append(window)
            yield window
            if len(kept) == _MOST_PROPOSALS:
                return


def look(picture: Picture, window: Window) -> SeenFace:
    """Run the face network once."""
    side = layout.FACE_SIDE
    output = finder.load().face.run(picture, window.warp(side, side, layout.FACE_SPAN), side, side)
    logit, log_width, log_height, *places = output[0, 0].tolist()
    center, *points = (
        window.center + window.axis * complex(x, y)
        for x, y in zip(places[::2], places[1::2], strict=True)
    )
    width, height = abs(window.axis * _exp(log_width)), abs(window.axis * _exp(log_height))
    return SeenFace(
        logit, face_window(center, math.sqrt(width * height), points), width, height, points
    )


def confirm(picture: Picture, window: Window, tolerance: float = 0.1) -> SeenFace | None:
    """The face at or near a window, if there is one."""
    for _ in range(4):
        face = look(picture, window)
        if face.logit < -3 or window.mismatch(face.window) < tolerance:
            break
        window = face.window
    return face if face.logit > 0 else None


def face_around(mouth: Window) -> Window:
    """Where the face would be."""
    return Window(mouth.center - 0.75j * mouth.axis, 2.9 * mouth.axis)


def mouth_within(face: Window) -> Window:
    """The reverse of ``face_around``."""
    return Window(face.center + 0.75j * face.axis / 2.9, face.axis / 2.9)


def _exp(log_size: float, angle: float = 0) -> complex:
    return cmath.exp(complex(min(max(log_size, -2), 2), angle))
