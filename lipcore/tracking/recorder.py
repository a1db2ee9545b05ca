"""Collects a tracker's results into a ``Track``, with no Python object kept for a frame."""

import math
from array import array
from typing import Any

import numpy as np

from lipcore.geometry.contours import POINTS
from lipcore.results.face import FACE_VALUES, Face
from lipcore.results.lips import Lips
from lipcore.results.parts import Part
from lipcore.results.tracks import NO_ID, Track
from lipcore.tracking.stream import Tracked

_CLEAR = 0.04  # lips whose share hidden is guessed under this are spared the part network
_MEASURED_PARTS: tuple[Part, ...] = ("teeth", "tongue")
_NO_CONTOUR = np.full((POINTS, 2), np.nan, np.float32)
_NO_FACE = Face.from_values(np.full(FACE_VALUES, np.nan))
_NOTHING = Lips(_NO_CONTOUR, _NO_CONTOUR, (0, 0), 0.0, None, None, NO_ID)


class Recorder:
    """Call ``add`` for each frame, and then ``finish`` once.

    With ``areas``, those of the teeth and the tongue are measured too.
    """

    def __init__(self, *, areas: bool = False) -> None:
        self._areas = {part: array("f") for part in _MEASURED_PARTS if areas}
        self._rows, self._cuts = array("d"), array("d")
        self._lips, self._faces, self._poses = bytearray(), bytearray(), bytearray()
        self._frame, self._shape = 0, (0, 0)

    def add(self, tracked: Tracked[Any]) -> None:
        """Note a frame's lips."""
        picture, time = tracked.frame.picture, tracked.frame.time
        if tracked.cut and self._frame > 0:
            self._cuts.append(time)
        for lips in tracked.lips or [_NOTHING]:
            assert lips.track_id is not None and lips.inner is not None
            hidden = 0 if lips.pixels and lips.hidden_estimate <= _CLEAR else lips.hidden
            self._rows.extend((self._frame, time, lips.track_id, lips.confidence, hidden))
            for part, values in self._areas.items():
                values.append(lips.patch(part)[1].sum() if lips.pixels else math.nan)
            self._lips += lips.outer.tobytes() + lips.inner.tobytes()
            face = lips.face or _NO_FACE
            self._faces += face.values.tobytes()
            self._poses += face.pose.tobytes()
        self._frame, self._shape = self._frame + 1, (picture.height, picture.width)

    def finish(self, *, complete: bool = True) -> Track:
        """The track of all that was added."""
        frames, times, ids, confidence, hidden = np.frombuffer(self._rows).reshape(-1, 5).T
        lips = np.frombuffer(self._lips, np.float32).reshape(-1, 2, POINTS, 2)
        faces = np.frombuffer(self._faces, np.float32).reshape(-1, FACE_VALUES)
        return Track(
            frames=frames.astype(np.int64),
            times=times.copy(),
            track_ids=ids.astype(np.int64),
            confidence=confidence.astype(np.float32),
            outer=lips[:, 0],
            inner=lips[:, 1],
            face=Face.from_values(faces, np.frombuffer(self._poses, np.float32).reshape(-1, 3)),
            hidden=hidden.astype(np.float32),
            areas={f"{part}_area": np.array(values) for part, values in self._areas.items()},
            cuts=np.array(self._cuts),
            shape=self._shape,
            complete=complete,
        )
