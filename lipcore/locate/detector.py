"""The detector: faces and mouths are proposed on a pyramid, and then looked at closely."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from lipcore.kernels import Picture
from lipcore.locate.pyramid import Part
from lipcore.models import face_layout as layout
from lipcore.models import finder
from lipcore.results.face import Face
from lipcore.windows import Window

# Logits. The proposals' are low, as the closer look is the real test.
_PROPOSED = -1.3, -1.0  # for a face and for a mouth
_HOPELESS = -3.0
_ROLLED = -1.5
_WORTH_TURNING = 1.5  # a proposal this likely, but refused, may only have had the wrong roll

_UPRIGHT = 0.75  # radians; the face network measures a face that is rolled by less
_SAME_SIZE = 1.5  # a ratio; proposals in one place that differ by more both get a look
_MOST_PROPOSALS = 400
_MOST_LOOKS = 4
_LOG_SIZE_LIMIT = 2
# A usual face, in widths of its mouth: its size, and how far its center is above the mouth.
_FACE_SIZE, _MOUTH_DROP = 2.9, 0.75
# A face's lips, in its sizes: how far from where they are expected, and their least and most size.
_LIPS_REACH, _SMALLEST_LIPS, _LARGEST_LIPS = 0.22, 0.08, 0.8


class Candidate(NamedTuple):
    """A place that may hold a face or a mouth."""

    logit: float
    window: Window


class SeenFace(NamedTuple):
    """One pass of the face network."""

    logit: float
    bare: float
    """The logit that no mask covers the mouth."""
    turn: complex | None
    """If there seems to be a face at quite another roll: what turns the window upright."""
    window: Window
    width: float
    height: float
    pose: tuple[float, float, float]
    """As in ``Face``."""
    points: list[complex]
    """The eyes, the nose tip, and the ends of the mouth's axis."""

    def values(self) -> list[float]:
        """The box, the eyes and the nose tip, as ``Face.from_values`` takes them."""
        (center, axis), (left, right, nose, *_) = self.window, self.points
        sideways = (axis.imag / abs(axis)) ** 2 * (self.height - self.width)
        half = complex(self.width + sideways, self.height - sideways) / 2
        points = (center - half, center + half, left, right, nose)
        return [value for point in points for value in (point.real, point.imag)]

    def result(self) -> Face:
        """The face as users get it."""
        return Face.from_values(self.values(), self.pose)

    def mouth(self) -> Window:
        """Where to start looking for the lips."""
        left, right = self.points[3:]
        return Window((left + right) / 2, right - left or _SMALLEST_LIPS * self.window.axis)

    def has_mouth_at(self, mouth: Window) -> bool:
        """Whether lips there would be this face's."""
        center, axis = (self.points[3] + self.points[4]) / 2, mouth.axis / self.window.axis
        is_near = abs(mouth.center - center) < _LIPS_REACH * abs(self.window.axis)
        return is_near and _SMALLEST_LIPS < abs(axis) < _LARGEST_LIPS and axis.real > 0


def proposals(picture: Picture, part: Part) -> tuple[list[Candidate], list[Candidate]]:
    """Likely faces and likely mouths, the likeliest first, none on top of another of its kind."""
    step, (middle, *sides) = part.step(picture), part.extent(picture)
    columns, rows = (math.ceil(side / layout.CELL) * layout.CELL for side in sides)
    warp = Window(middle, step * columns).warp(columns, rows, 1)
    output = finder.load().proposals.run(picture, warp, columns, rows)
    origin = complex(warp[2], warp[5]) + step * (layout.CELL - 1) / 2 * (1 + 1j)

    values = output.reshape(-1, 2, layout.WINDOW_OUTPUTS)
    cells, kinds = np.nonzero(values[..., layout.LOGIT] > _PROPOSED)
    likely = zip(values[cells, kinds].tolist(), cells.tolist(), kinds.tolist(), strict=True)
    found: tuple[list[Candidate], list[Candidate]] = [], []
    for outputs, cell, kind in sorted(likely, reverse=True):
        row, column = divmod(cell, output.shape[1])
        way, axis = _window(outputs)
        center = origin + (complex(column, row) + way) * layout.CELL * step
        window, kept = Window(center, layout.TYPICAL_SIZE * step * axis), found[kind]
        if (
            len(kept) < _MOST_PROPOSALS
            and part.holds(center, slack=step * layout.CELL / 2)
            and not any(_is_same(window, other.window) for other in kept)
        ):
            kept.append(Candidate(outputs[layout.LOGIT], window))
    return found


def look(picture: Picture, window: Window) -> SeenFace:
    """Run the face network once."""
    side, (middle, axis) = layout.FACE_SIDE, window
    warp = window.warp(side, side, layout.FACE_SPAN)
    outputs = finder.load().face.run(picture, warp, side, side)[0, 0].tolist()
    places = outputs[layout.PLACES]
    center, *points = (
        middle + axis * complex(x, y) for x, y in zip(places[::2], places[1::2], strict=True)
    )
    width, height = (abs(axis) * _size(log_size) for log_size in outputs[layout.LOG_BOX])
    yaw, pitch, turn = outputs[layout.POSE]
    roll = math.remainder(cmath.phase(axis) + turn, math.tau)
    rough_roll = cmath.phase(complex(*outputs[layout.FACE_DIRECTION]))
    is_rolled = outputs[layout.ANY_ROLL] > _ROLLED and abs(rough_roll) > _UPRIGHT
    return SeenFace(
        outputs[layout.LOGIT],
        outputs[layout.BARE],
        cmath.rect(1, rough_roll) if is_rolled else None,
        Window(center, cmath.rect(math.sqrt(width * height), roll)),
        width,
        height,
        (math.degrees(yaw), math.degrees(pitch), math.degrees(roll)),
        points,
    )


def confirm(picture: Picture, window: Window, tolerance: float = 0.1) -> SeenFace | None:
    """The face at or near a window, at any roll, if there is one."""
    for _ in range(_MOST_LOOKS):
        face = look(picture, window)
        if face.turn and face.logit < _ROLLED:
            window = Window(window.center, window.axis * face.turn)
        elif face.logit < _HOPELESS or window.mismatch(face.window) < tolerance:
            break
        else:
            window = face.window
    return face if face.logit > 0 and not face.turn else None


def confirm_proposal(picture: Picture, proposal: Candidate) -> SeenFace | None:
    """The face of a proposal, whose roll may be wrong."""
    center, axis = proposal.window
    turns = (1, -1, 1j, -1j) if proposal.logit > _WORTH_TURNING else (1,)
    return next(filter(None, (confirm(picture, Window(center, axis * t)) for t in turns)), None)


def check_mouth(picture: Picture, window: Window) -> Candidate:
    """The mouth network's opinion of a place, and its upright window on the mouth there."""
    side = layout.MOUTH_SIDE
    for _ in range(2):
        warp = window.warp(side, side, layout.MOUTH_SPAN)
        outputs = finder.load().mouth.run(picture, warp, side, side)[0, 0].tolist()
        way, axis = _window(outputs)
        window = Window(window.center + window.axis * way, window.axis * axis)
        if outputs[layout.LOGIT] < _HOPELESS:
            break
    return Candidate(outputs[layout.LOGIT], window)


def face_around(mouth: Window) -> Window:
    """Where the face would be."""
    return Window(mouth.center - _MOUTH_DROP * 1j * mouth.axis, _FACE_SIZE * mouth.axis)


def mouth_within(face: Window) -> Window:
    """The reverse of ``face_around``."""
    axis = face.axis / _FACE_SIZE
    return Window(face.center + _MOUTH_DROP * 1j * axis, axis)


def _is_same(one: Window, other: Window) -> bool:
    return one.overlaps(other) and 1 / _SAME_SIZE < abs(one.axis / other.axis) < _SAME_SIZE


def _window(outputs: list[float]) -> tuple[complex, complex]:
    """The way to the center and the axis, from a network's ``WINDOW_OUTPUTS``."""
    angle = cmath.phase(complex(*outputs[layout.DIRECTION]))
    return complex(*outputs[layout.WAY]), cmath.rect(_size(outputs[layout.LOG_SIZE]), angle)


def _size(log_size: float) -> float:
    return math.exp(min(max(log_size, -_LOG_SIZE_LIMIT), _LOG_SIZE_LIMIT))
