"""Take the head's pose out of points and lengths in a picture.

A picture has no depth, so depths are those of the mean ICT-FaceKit head, in eye distances.
The part ``fit`` of benchmarks/measures.py gives them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry.contours import Points
from lipcore.results.face import Face
from lipcore.windows import as_complex

Values = NDArray[Any]

SIDE_VIEW = 60
"""The yaw, in degrees, past which a face is seen from the side: its far corner is out of sight."""

_CORNER_AHEAD = 0.10  # the mouth's corners, in front of the eyes
# Corners slide along the teeth: back as the mouth widens, and the higher one the further.
_USUAL_SPREAD, _BACK_WITH_SPREAD, _BACK_WITH_RISE = 0.75, 0.65, 0.4
_MOST_BACK = 0.25  # either way
_DEPTH_ROUNDS = 3  # places and depths follow from each other
_NOSE_BELOW, _NOSE_AHEAD = 0.47, 0.58  # the nose's tip, from between the eyes
_EDGE_ON = 0.25  # the share of a height that must be left to judge it by


class Relief(NamedTuple):
    """How a length on the lips, as the networks see it, differs from one on a flat face."""

    lean: float
    """Of a height, how far its lower end lies behind its upper one, over its length. Of a width,
    its growth by the sine of the pitch: a raised chin brings the mouth nearer than the eyes."""
    with_yaw: float
    """Its growth by the squared sine of the yaw, as the edges roll around the lips."""
    with_pitch: float
    """Likewise for the pitch."""


class HeadFrame:
    """The axes of a face, or of a track's faces, in the picture.

    A face whose pose is unknown is taken to look into the camera.
    """

    def __init__(self, face: Face) -> None:
        pose = np.nan_to_num(face.pose.astype(np.float64))
        yaw, pitch, self._roll = np.moveaxis(np.radians(pose), -1, 0)
        self.from_side = np.abs(pose[..., 0]) > SIDE_VIEW
        self._sin_yaw, self._cos_yaw = np.sin(yaw), np.cos(yaw)
        self._sin_pitch, self._cos_pitch = np.sin(pitch), np.cos(pitch)
        # Where a step to the head's left, and one forward, go in a picture without roll.
        self._across = self._cos_yaw + 1j * self._sin_pitch * self._sin_yaw
        self._forward = self._sin_yaw - 1j * self._sin_pitch * self._cos_yaw

        eyes = as_complex(face.eyes)
        self._between_eyes, self._nose = eyes.mean(axis=-1), as_complex(face.nose)
        eye_line = eyes[..., 1] - eyes[..., 0]
        # The scale and the roll in one number. The eyes give the roll more exactly than the pose.
        self._to_picture = np.where(
            self.from_side | (eye_line == 0), np.nan, eye_line / self._across
        )

    @property
    def eye_distance(self) -> Values:
        """The pixels between the eyes, were the head to face the camera.

        From the side the eyes coincide, so it is judged by their distance from the nose.
        """
        nose = 1j * _NOSE_BELOW * self._cos_pitch + _NOSE_AHEAD * self._forward
        by_nose = np.abs(self._nose - self._between_eyes) / np.maximum(np.abs(nose), 1e-9)
        return np.where(self.from_side, by_nose, np.abs(self._to_picture))

    def width_factor(self, relief: Relief) -> Values:
        """A width on the lips as it is seen, over the same from the front; NaN from the side."""
        factor = np.abs(self._across) * (1 + relief.lean * self._sin_pitch) * self._rolling(relief)
        return np.where(self.from_side, np.nan, factor)

    def height_factor(self, relief: Relief) -> Values:
        """Likewise for a height, taken across the line of the corners."""
        facing = self._cos_yaw * self._cos_pitch + relief.lean * self._sin_pitch
        factor = facing / np.abs(self._across) * self._rolling(relief)
        # A lip that is seen edge on says nothing of its height.
        return np.where(self.from_side | (factor < _EDGE_ON), np.nan, factor)

    def _rolling(self, relief: Relief) -> Values:
        return 1 + relief.with_yaw * self._sin_yaw**2 + relief.with_pitch * self._sin_pitch**2

    def corners(self, left: Points, right: Points) -> tuple[Values, Values]:
        """The mouth's corners as x + iy pixels from between the eyes; NaN from the side.

        x runs along the eyes to the head's left, and y down the face.
        """
        with np.errstate(invalid="ignore"):
            seen = (as_complex(np.stack([left, right])) - self._between_eyes) / self._to_picture
        places = self._placed(seen, _CORNER_AHEAD)
        for _ in range(_DEPTH_ROUNDS):
            widening = (places[1] - places[0]).real - _USUAL_SPREAD
            raised = places[::-1].imag - places.imag
            back = _BACK_WITH_SPREAD * widening + _BACK_WITH_RISE * raised
            places = self._placed(seen, _CORNER_AHEAD - back.clip(-_MOST_BACK, _MOST_BACK))
        in_pixels = places * np.abs(self._to_picture)
        return in_pixels[0], in_pixels[1]

    def _placed(self, seen: Values, ahead: Values | float) -> Values:
        """The x + iy of points that are seen at these places, and lie so far before the eyes."""
        seen = seen - ahead * self._forward
        x = seen.real / self._cos_yaw
        return x + 1j * (seen.imag - x * self._across.imag) / self._cos_pitch

    def protrusion(self, arc: Points) -> Values:
        """The pixels by which a lip's foremost point is ahead of the nose; NaN from the front."""
        upright = (as_complex(arc) - self._nose[..., None]) * np.exp(-1j * self._roll)[..., None]
        return (upright.real / np.where(self.from_side, self._sin_yaw, np.nan)[..., None]).max(-1)
