"""The detector: faces and mouths are proposed on a pyramid, and then looked at closely."""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

from lipcore import kernels
from lipcore.kernels import Picture, size_from_log
from lipcore.locate.pyramid import Box, Part, Size
from lipcore.models import face_layout as layout
from lipcore.models import finder
from lipcore.results.face import Face
from lipcore.windows import Window

# Logits. The proposals' are low, as the closer look is the real test.
_PROPOSED_FACE, _PROPOSED_MOUTH = -1.3, -1.0
_HOPELESS = -3.0  # no further look makes a face or a mouth of this
_ROLLED = -1.5  # a face at any roll that is likelier than this is turned upright for another look
_WORTH_TURNING = 1.5  # a proposal this likely, but refused, may only have had the wrong roll

_UPRIGHT = 0.75  # radians; the face network measures a face that is rolled by less
_SAME_SIZE = 1.5  # a ratio; proposals in one place that differ by more both get a look
_MOST_LOOKS = 4
_MOUTH_LOOKS = 2  # the second sees the mouth upright and at its size
_NEAR_ENOUGH = 0.1  # a mismatch between a window and the face seen in it that needs no other look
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
    any_roll: float
    """The logit of a face at any roll."""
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
        center, axis, (left, right, nose, _, _) = self.window.center, self.window.axis, self.points
        sideways = (axis.imag / abs(axis)) ** 2 * (self.height - self.width)
        across, down = (self.width + sideways) / 2, (self.height - sideways) / 2
        x, y = center.real, center.imag
        box = x - across, y - down, x + across, y + down
        return [*box, left.real, left.imag, right.real, right.imag, nose.real, nose.imag]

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
    warp, columns, rows, first, box = _scanned(part, Size(picture.width, picture.height))
    cells = finder.load().proposals.run(picture, warp, columns, rows, rough=True)
    size = layout.TYPICAL_SIZE * warp[0]
    faces = kernels.propose(cells, layout.FACE, first, size, _PROPOSED_FACE, box, _SAME_SIZE)
    mouths = kernels.propose(cells, layout.MOUTH, first, size, _PROPOSED_MOUTH, box, _SAME_SIZE)
    return [*map(Candidate._make, faces)], [*map(Candidate._make, mouths)]


@lru_cache(maxsize=256)
def _scanned(part: Part, size: Size) -> tuple[tuple[float, ...], int, int, Window, Box]:
    """The network's warp, columns and rows for a part; its first cell; where centers may lie."""
    step, (middle, *sides) = part.step(size), part.extent(size)
    columns, rows = (math.ceil(side / layout.CELL) * layout.CELL for side in sides)
    warp, cell = Window(middle, step * columns).warp(columns, rows, 1), step * layout.CELL
    first = Window(complex(warp[2], warp[5]) + (cell - step) / 2 * (1 + 1j), cell)
    return warp, columns, rows, first, part.widened(cell / 2)


def look(picture: Picture, window: Window) -> SeenFace:
    """Run the face network once."""
    outputs = finder.load().face.look(picture, window, layout.FACE_SIDE, layout.FACE_SPAN)
    center, *points = window.points(outputs[layout.PLACES])
    size, (log_width, log_height) = window.size, outputs[layout.LOG_BOX]
    width, height = size * size_from_log(log_width), size * size_from_log(log_height)
    yaw, pitch, turn = outputs[layout.POSE]
    roll = math.remainder(cmath.phase(window.axis) + turn, math.tau)
    along, across = outputs[layout.FACE_DIRECTION]
    rough_roll = math.atan2(across, along)
    is_rolled = outputs[layout.ANY_ROLL] > _ROLLED and abs(rough_roll) > _UPRIGHT
    return SeenFace(
        outputs[layout.LOGIT],
        outputs[layout.BARE],
        outputs[layout.ANY_ROLL],
        cmath.rect(1, rough_roll) if is_rolled else None,
        Window(center, cmath.rect(math.sqrt(width * height), roll)),
        width,
        height,
        (math.degrees(yaw), math.degrees(pitch), math.degrees(roll)),
        points,
    )


def confirm(picture: Picture, window: Window, tolerance: float = _NEAR_ENOUGH) -> SeenFace | None:
    """The face at or near a window, at any roll, if there is one."""
    return _settled(picture, window, look(picture, window), tolerance)


def confirm_proposal(picture: Picture, proposal: Candidate) -> SeenFace | None:
    """The face of a proposal, whose roll may be wrong."""
    first = look(picture, proposal.window)
    face = _settled(picture, proposal.window, first, _NEAR_ENOUGH)
    if face is None and proposal.logit > _WORTH_TURNING and first.any_roll > _HOPELESS:
        center, axis = proposal.window
        turned = (confirm(picture, Window(center, axis * turn)) for turn in (-1, 1j, -1j))
        return next(filter(None, turned), None)
    return face


def _settled(picture: Picture, window: Window, face: SeenFace, tolerance: float) -> SeenFace | None:
    """Go on from a first look at a window."""
    for _ in range(_MOST_LOOKS - 1):
        if face.turn and face.logit < _ROLLED:
            window = Window(window.center, window.axis * face.turn)
        elif face.logit < _HOPELESS or window.mismatch(face.window) < tolerance:
            break
        else:
            window = face.window
        face = look(picture, window)
    return face if face.logit > 0 and not face.turn else None


def check_mouth(picture: Picture, window: Window) -> Candidate:
    """The mouth network's opinion of a place, and its upright window on the mouth there."""
    for _ in range(_MOUTH_LOOKS):
        outputs = finder.load().mouth.look(picture, window, layout.MOUTH_SIDE, layout.MOUTH_SPAN)
        window = kernels.decoded_window(outputs, window)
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
