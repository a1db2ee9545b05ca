"""Fixed-lag Rauch-Tung-Striebel smoothing: each frame's lips are revised by the next few."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.filter.switching import FACE, LIPS, POSE
from lipcore.results.face import Face
from lipcore.results.lips import Lips

LAG = 8
"""How many later frames revise a frame."""


class Revision(NamedTuple):
    """What a frame says of the same person's frame before it.

    Each array has a value for every coordinate of both contours, and then for the face's values
    and pose if both frames have a face.
    """

    surprise: NDArray[np.float32]
    """The filter's estimate minus its prediction."""
    gains: NDArray[np.float32]
    """The share of an error of the prediction that was already in the frame before."""


class Smoother:
    """A queue of frames' lips. Those that are released have been revised by those still in it."""

    def __init__(self) -> None:
        self._lips: deque[list[Lips]] = deque()
        self._revisions: deque[dict[int, Revision]] = deque()

    def add(self, lips: list[Lips], revisions: dict[int, Revision]) -> None:
        """Queue a frame's lips, with the revisions by id of the frame before."""
        self._lips.append(lips)
        self._revisions.append(revisions)

    def release(self) -> list[Lips]:
        """Take out the oldest frame's lips."""
        self._revisions.popleft()
        return [self._revised(lips) for lips in self._lips.popleft()]

    def _revised(self, lips: Lips) -> Lips:
        assert lips.inner is not None and lips.track_id is not None
        face = [] if lips.face is None else [lips.face.values, lips.face.pose]
        state = np.concatenate([lips.outer, lips.inner, *face], axis=None, dtype=np.float32)
        weights = np.ones_like(state)
        for revisions in self._revisions:
            if lips.track_id not in revisions:
                break
            surprise, gains = revisions[lips.track_id]
            length = min(len(weights), len(gains))
            weights = weights[:length] * gains[:length]
            state[:length] += weights * surprise[:length]
        if face:
            state[-1] = (state[-1] + 180) % 360 - 180  # the roll
        revised = Lips.from_points(
            state[LIPS].view(np.complex64),
            lips.stage == "closed",
            lips.shape,
            lips.confidence,
            Face(state[FACE], state[POSE]) if face else None,
            lips.track_id,
        )
        revised.pixels, revised.hidden_estimate = lips.pixels, lips.hidden_estimate
        return revised
