"""The backward pass over a finished track."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP
from lipcore.windows import as_complex


def backward(
    ids: NDArray[Any],
    lips: NDArray[np.float32],
    faces: NDArray[np.float32],
    gains: NDArray[np.float32],
) -> None:
    """Rauch-Tung-Striebel smoothing of (N, 2, 32, 2) lips and (N, 10) faces, in place.

    ``gains`` has the filter's gain from each row back to the same id's row before it, for the
    center, the shape and the face. It is near 0 wherever the lips moved, so they keep their timing.
    """
    points = as_complex(lips)
    shut = (points[:, 1, TOP] == points[:, 1, BOTTOM]).tolist()
    later: dict[float, int] = {}
    for row in range(len(ids) - 1, -1, -1):
        after, later[ids[row]] = later.get(ids[row]), row
        if after is None or not gains[after].any():
            continue
        center, shape, face = gains[after].tolist()
        change = points[after] - points[row]
        moved = sum(change.item(index) for index in (LEFT, TOP, RIGHT, BOTTOM)) / 4
        # Joined arcs say nothing of the gap that the filter saw, so shapes mix only within a stage.
        points[row] += (shape * (shut[row] == shut[after])) * (change - moved) + center * moved
        kernels.join_arcs(lips[row], shut[row])
        if faces[after, 0] == faces[after, 0]:
            faces[row] += face * (faces[after] - faces[row])
