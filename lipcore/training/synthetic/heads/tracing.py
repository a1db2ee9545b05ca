"""Exact labels of a projected head: what each pixel shows, and the lips' contours."""

from enum import IntEnum

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from lipcore import kernels
from lipcore.geometry import contours
from lipcore.training.synthetic.heads.camera import magnified
from lipcore.training.synthetic.heads.model import Array, HeadModel, Part

_FINE = 3  # contours are traced in a picture this many times as fine as a 64-pixel mouth's
_USUAL_SCALE = 13  # that mouth's pixels in a centimeter
_LEAST_OPENING = 2.5  # pixels of area; a smaller one cannot be seen, and the lips count as shut
_LEAST_GAP = 2.5  # fine pixels of height, likewise
_LEAST_TRACED = 0.96  # of the visible mouth; less, and a cheek has cut it in two


class Shown(IntEnum):
    """What a pixel shows."""

    OTHER = 0
    UPPER_LIP = 1
    LOWER_LIP = 2
    TEETH = 3
    TONGUE = 4
    OPENING = 5


def classes(model: HeadModel, projected: Array, size: tuple[int, int]) -> Array:
    """(height, width) uint8: the ``Shown`` at each pixel's center."""
    return _classes(model, projected, model.with_tongue, size)


def _classes(model: HeadModel, projected: Array, triangles: Array, size: tuple[int, int]) -> Array:
    values = np.stack([model.edge, model.side, model.lining])
    _, nearest, (edge, side, lining) = kernels.rasterize(projected, triangles, values, *size)
    shown = np.zeros(size[::-1], np.uint8)
    mouth = edge > 0
    part = model.parts[triangles[nearest[mouth], 0]]
    shown[mouth] = np.select(
        [part == Part.TEETH, part == Part.TONGUE, lining[mouth] > 0, side[mouth] > 0],
        [Shown.TEETH, Shown.TONGUE, Shown.OPENING, Shown.UPPER_LIP],
        Shown.LOWER_LIP,
    )
    return shown


def lips(model: HeadModel, projected: Array, scale: float) -> Array | None:
    """(2, 32, 2) the contours of the visible lips, as if the tongue were not there.

    ``scale`` is the camera's. The result is None where the lips are not seen in one piece.
    """
    near = projected[model.rings, :2].reshape(-1, 2)
    margin = 0.4 * scale
    origin = np.floor(near.min(axis=0) - margin)
    factor = max(round(_FINE * _USUAL_SCALE / scale), 1)
    width, height = ((near.max(axis=0) + margin - origin) * factor).astype(int).tolist()
    fine = magnified(projected, factor, origin)
    shown = _classes(model, fine, model.triangles, (width, height))
    border = _boundary(shown > 0)
    if border is None or not (
        (shown == Shown.UPPER_LIP).any() and (shown == Shown.LOWER_LIP).any()
    ):
        return None
    if cv2.contourArea(border.astype(np.float32)) < _LEAST_TRACED * np.count_nonzero(shown):
        return None
    upper, lower = _split(border, shown, fine[model.corners, :2])
    seam = _seam(shown, upper[0], upper[-1])
    inner = _opening(shown, seam) or (seam, seam)
    traced = [contours.from_lines(_smooth(a), _smooth(b)) for a, b in ((upper, lower), inner)]
    return ((np.stack(traced) + 0.5) / factor - 0.5 + origin).astype(np.float32)


def _boundary(mask: Array) -> Array | None:
    """The clockwise outline of a mask's largest piece, along its pixels' sides."""
    lattice = cv2.dilate(np.pad(mask, 1).astype(np.uint8), np.ones((2, 2), np.uint8))
    pieces = cv2.findContours(lattice, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(pieces, key=cv2.contourArea)[::-1, 0] - 1.5 if pieces else None


def _arcs(border: Array, left: int, right: int) -> tuple[Array, Array]:
    loop = np.roll(border, -left, axis=0)
    end = (right - left) % len(border)
    return loop[: end + 1], np.r_[loop[end:], loop[:1]][::-1]


def _split(border: Array, shown: Array, corners: Array) -> tuple[Array, Array]:
    """Cut the outline where it passes from one lip to the other.

    A corner that is out of sight thus lands where the lips' silhouettes meet.
    """
    x, y = (border + 0.5).astype(int).T
    padded = np.pad(shown, 1)
    around = np.stack([padded[y + dy, x + dx] for dy in (0, 1) for dx in (0, 1)])
    by_upper, by_lower = ((around == lip).any(axis=0) for lip in (Shown.UPPER_LIP, Shown.LOWER_LIP))
    vote = np.select([by_upper == by_lower, by_upper], [0, 1], -1)
    # Starting at the lower lip's bottom, the upper arc is the stretch with the most votes.
    # Ties go to the true corners.
    order = np.roll(np.arange(len(border)), -np.argmax(np.where(vote < 0, border[:, 1], -1)))
    left_miss, right_miss = (0.2 * np.linalg.norm(border[order] - at, axis=1) for at in corners)
    total = np.cumsum(vote[order])
    start_cost = total + left_miss
    right = 1 + np.argmax((total - right_miss)[1:] - np.minimum.accumulate(start_cost)[:-1])
    return _arcs(border, order[np.argmin(start_cost[:right])], order[right])


def _seam(shown: Array, left: Array, right: Array) -> Array:
    """The line from corner to corner halfway between the lips."""
    upper, lower = shown == Shown.UPPER_LIP, shown == Shown.LOWER_LIP
    x = np.flatnonzero(upper.any(axis=0) & lower.any(axis=0))
    x = x[(x > left[0] + 1) & (x < right[0] - 1)]
    y = (len(shown) - 1 - upper[::-1, x].argmax(axis=0) + lower[:, x].argmax(axis=0)) / 2
    return np.r_[[left], np.c_[x, y], [right]]


def _opening(shown: Array, seam: Array) -> tuple[Array, Array] | None:
    """The arcs of the opening, joined along the seam where it is in several pieces."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((shown >= Shown.TEETH).astype(np.uint8))
    area, width = stats[:, cv2.CC_STAT_AREA], stats[:, cv2.CC_STAT_WIDTH]
    seen = (area >= _LEAST_OPENING * _FINE**2) & (area >= 0.6 * _LEAST_GAP * width)
    seen &= area >= 0.1 * area[1:].max(initial=0)
    seen[0] = False
    if not seen.any():
        return None
    mask = seen[pieces.astype(np.intp)].astype(np.uint8)
    if seen.sum() > 1:
        x = np.flatnonzero(mask.any(axis=0))
        between = seam[(seam[:, 0] >= x[0]) & (seam[:, 0] <= x[-1])]
        cv2.polylines(mask, [between.round().astype(np.int32)], isClosed=False, color=(1,))
    border = _boundary(mask)
    assert border is not None
    left, right = (int(np.linalg.norm(border - end, axis=1).argmin()) for end in seam[[0, -1]])
    if np.linalg.norm(border[left] - border[right]) < 0.3 * np.ptp(border[:, 0]):
        left, right = int(border[:, 0].argmin()), int(border[:, 0].argmax())
    return _arcs(border, left, right)


def _smooth(arc: Array) -> Array:
    """Take the pixels' steps out of a line, and keep its ends."""
    smooth = gaussian_filter1d(arc.astype(np.float64), 1.7, axis=0, mode="nearest")
    smooth[[0, -1]] = arc[[0, -1]]
    return smooth
