"""The parts of a mouth as soft masks. The outer contour bounds them; pixels decide the rest."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry import contours
from lipcore.geometry.contours import LEFT, RIGHT, Points
from lipcore.models.part_layout import CHANNELS, Class

Part = Literal["lips", "mouth", "upper", "lower", "opening", "teeth", "tongue", "front"]
Shares = NDArray[np.float32]

BEYOND_LIPS = "tongue", "front"
"""The parts that may reach past the outer contour."""

_STEPS = 4  # scores in a logit
_CLEAR_LEAD = 3 * _STEPS
_LEAST_SLOPE = 2.0 * _STEPS  # a pixel; see csrc/parts.h
_INNER_RIM = 0.3  # a tongue counts as over a lip only beyond this share of the lip's thickness
_BARRED = -1000


def _sides(*ours: Class, rivals: Sequence[Class] = tuple(Class)) -> NDArray[np.int16]:
    """As ``class_shares`` takes them."""
    sides = np.full((2, CHANNELS), _BARRED, np.int16)
    sides[0, list(ours)] = sides[1, [each for each in rivals if each not in ours]] = 0
    # The outer contour knows better where lips end. It is overruled only by a clear lead, as on the
    # background beside a profile.
    sides[0, Class.OTHER] -= _CLEAR_LEAD
    return sides


_INSIDE = Class.TEETH, Class.TONGUE, Class.HOLLOW
_UPPER = _sides(Class.UPPER, rivals=[Class.LOWER])
_TEETH, _TONGUE, _FRONT = map(_sides, (Class.TEETH, Class.TONGUE, Class.FRONT))
_OPENING = _sides(*_INSIDE)
_THINGS = _sides(Class.OTHER, Class.FRONT)
_COVERS = _sides(Class.OTHER, Class.FRONT, Class.TONGUE)
_NOT_LIPS = _sides(Class.OTHER, Class.FRONT, *_INSIDE)


class PartMap(NamedTuple):
    """Scores (rows, columns, 8) for each ``Class``, on a grid around a mouth."""

    scores: NDArray[np.int8]
    from_picture: tuple[float, ...]
    """The flat 2x3 matrix from the picture's x, y to the grid's."""

    @classmethod
    def from_logits(cls, logits: NDArray[np.float32], from_picture: tuple[float, ...]) -> "PartMap":
        """Rounded to bytes, which keeps a ``Lips`` small."""
        scores = cv2.multiply(logits.reshape(len(logits), -1), (_STEPS,), dtype=cv2.CV_8S)
        return cls(np.asarray(scores, np.int8).reshape(logits.shape), from_picture)

    def itself(self) -> "PartMap":
        """This method serves as the ``Lips.pixels`` of a finished map."""
        return self

    def logits(self, to_picture: Sequence[float], width: int, height: int) -> NDArray[np.float32]:
        """Interpolated on another grid, which the flat 2x3 matrix ``to_picture`` places."""
        warp = np.reshape(self.from_picture, (2, 3)) @ np.reshape([*to_picture, 0, 0, 1], (3, 3))
        how = (width, height), None, cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        halves = np.split(self.scores / np.float32(_STEPS), 2, axis=-1)  # OpenCV warps 4 channels
        return np.dstack([cv2.warpAffine(half, warp, *how) for half in halves])

    def on_grid(self, points: Points) -> Points:
        """(..., 2) points of the picture, as columns and rows of the grid."""
        matrix = np.reshape(self.from_picture, (2, 3))
        return points @ matrix[:, :2].T + matrix[:, 2]

    def corners(self) -> Points:
        """The grid's four corners in the picture."""
        matrix, (rows, columns) = np.reshape(self.from_picture, (2, 3)), self.scores.shape[:2]
        on_grid = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)]) - matrix[:, 2]
        return on_grid @ np.linalg.inv(matrix[:, :2]).T


class Painter:
    """Gives each part's share of the pixels in a (height, width) region at ``origin``.

    Without a ``PartMap`` the contours decide everything, and nothing is in front.
    """

    def __init__(
        self,
        outer: Points,
        inner: Points | None,
        pixels: PartMap | None,
        origin: Points,
        size: tuple[int, int],
        *,
        shut: bool,
    ) -> None:
        self._outer, self._inner, self._pixels = outer, inner, pixels
        self._origin, self._size, self._shut = origin, size, shut

    def share(self, part: Part) -> Shares:
        """From 0 to 1 for each pixel."""
        if part in ("teeth", "tongue", "front"):
            return self._only_in_pixels(part)
        mouth = self._within(self._outer)
        if part == "mouth" or (part == "lips" and self._inner is None):
            return mouth
        if part not in ("lips", "opening", "upper", "lower"):
            raise ValueError(f"part must be one of {', '.join(get_args(Part))}, not {part!r}")
        if self._inner is None:
            raise ValueError(f"{part!r} needs an inner contour, which the color method lacks")
        if part == "opening":
            return self._opening(mouth, self._inner)
        lips = self._lips(mouth, self._inner)
        if part == "lips":
            return lips
        upper = lips * self._above_seam(self._inner)
        return upper if part == "upper" else lips - upper

    def mask(self, part: Part) -> NDArray[np.bool_]:
        """The pixels that mostly show a part. Within the mouth each goes to one part only."""
        if part not in ("lips", "opening", "upper", "lower"):
            return self.share(part) > 0.5
        mouth, lips = self.share("mouth"), self.share("lips")
        on_lips = (mouth > 0.5) & (lips > mouth / 2)
        if part == "opening":
            return (mouth > 0.5) & ~on_lips & (self.share(part) >= mouth / 2)
        return (
            on_lips
            if part == "lips"
            else on_lips & ((self.share("upper") > lips / 2) == (part == "upper"))
        )

    def hidden(self) -> float:
        """The share of the lips between the contours that a thing or the tongue covers."""
        assert self._inner is not None
        between = (self._within(self._outer) - self._within(self._inner)).clip(0)
        cover = np.maximum(self._showing(_THINGS), self._tongue_out(self._inner))
        return float((between * cover).sum() / max(between.sum(), 1e-6))

    def _lips(self, mouth: Shares, inner: Points) -> Shares:
        if self._pixels is None:
            return (mouth - self._within(inner)).clip(0)
        # Shut lips get no seam, whatever their shadow looks like.
        return mouth * (1 - self._showing(_COVERS if self._shut else _NOT_LIPS))

    def _opening(self, mouth: Shares, inner: Points) -> Shares:
        if self._pixels is None or self._shut:
            return np.minimum(self._within(inner), mouth)
        return mouth * (self._showing(_OPENING) - self._tongue_out(inner)).clip(0)

    def _only_in_pixels(self, part: Part) -> Shares:
        if self._pixels is None:
            raise ValueError(
                f"{part!r} needs the picture, and the network or fused method. "
                "Lips from a track, or from the color or dbn method, have only contours."
            )
        if part == "teeth":
            mouth = self._within(self._outer)
            return np.zeros_like(mouth) if self._shut else mouth * self._showing(_TEETH)
        return self._showing(_TONGUE if part == "tongue" else _FRONT)

    def _tongue_out(self, inner: Points) -> Shares:
        rim = inner + _INNER_RIM * (self._outer - inner)
        return self._showing(_TONGUE) * (1 - self._within(rim))

    def _above_seam(self, inner: Points) -> Shares:
        """By the contours, all above the line between the inner arcs, drawn on past the corners."""
        if self._pixels is not None:
            return self._showing(_UPPER)
        left, right = self._outer[[LEFT, RIGHT]]
        wide = right - left
        up = wide[::-1] * (9, -9)
        line = np.mean(contours.smooth_arcs(inner), axis=0)
        around = [left - wide + up, right + wide + up, right + wide, right]
        return contours.coverage(
            np.r_[around, line[::-1], [left, left - wide]] - self._origin, self._size
        )

    def _within(self, contour: Points) -> Shares:
        return contours.filled(contours.outline(contour) - self._origin, self._size)

    def _showing(self, sides: NDArray[np.int16]) -> Shares:
        assert self._pixels is not None
        (a, b, c, d, e, f), (x, y) = self._pixels.from_picture, self._origin.tolist()
        warp = a, b, a * x + b * y + c, d, e, d * x + e * y + f
        height, width = self._size
        return kernels.class_shares(
            self._pixels.scores,
            sides,
            warp,
            width,
            height,
            least_slope=_LEAST_SLOPE,
        )
