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
    """As ``kernels.keep_shares`` takes them."""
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
    def from_logits(
        cls, logits: NDArray[np.float32], from_picture: tuple[float, ...], *, lines: int = 1
    ) -> "PartMap":
        """Rounded to bytes, which keeps a ``Lips`` small.

        ``logits`` is (rows, columns, 8), or has cells that each hold pieces of several ``lines``.
        """
        cells = np.ascontiguousarray(logits, np.float32)
        return cls(kernels.class_scores(cells, lines, _STEPS), from_picture)

    def itself(self) -> "PartMap":
        """This method serves as the ``Lips.pixels`` of a finished map."""
        return self

    def logits(self, to_picture: Sequence[float], width: int, height: int) -> NDArray[np.float32]:
        """Interpolated on another grid, which the flat 2x3 matrix ``to_picture`` places."""
        warp = np.reshape(self.from_picture, (2, 3)) @ np.reshape([*to_picture, 0, 0, 1], (3, 3))
        how = (width, height), None, cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        halves = np.split(self.scores / np.float32(_STEPS), 2, axis=-1)  # OpenCV warps 4 channels
        return np.dstack([cv2.warpAffine(half, warp, *how) for half in halves])

    def corners(self) -> Points:
        """The grid's four corners in the picture."""
        rows, columns = self.scores.shape[:2]
        on_grid = (0, 0), (columns, 0), (columns, rows), (0, rows)
        return contours.transformed(on_grid, kernels.inverse(self.from_picture))


class Painter:
    """Gives each part's share of the pixels in a ``region`` of a picture of some ``shape``.

    The region holds the mouth and a ``margin``; with ``beyond_lips`` it holds all of the
    ``PartMap``. Without one the contours decide everything, and nothing is in front.
    """

    def __init__(
        self,
        outer: Points,
        inner: Points | None,
        pixels: PartMap | None,
        shape: tuple[int, int],
        *,
        margin: int = 0,
        beyond_lips: bool = False,
        shut: bool = False,
    ) -> None:
        self._outer, self._inner, self._pixels, self._shut = outer, inner, pixels, shut
        outline = contours.outline(outer)
        reach = pixels.corners() if pixels and beyond_lips else outline
        origin, self.region, (self._height, self._width) = contours.bounds(reach, shape, margin)
        self._origin = origin.tolist()
        self._mouth = self._inside(outline)

    def share(self, part: Part) -> Shares:
        """From 0 to 1 for each pixel."""
        if part == "lips":
            return self._lips()
        if part == "mouth":
            return self._mouth
        if part == "opening":
            return self._opening()
        if part in ("upper", "lower"):
            lips = self._lips()
            upper = self._above_seam(lips, part)
            return upper if part == "upper" else lips - upper
        if part in ("teeth", "tongue", "front"):
            return self._only_in_pixels(part)
        raise ValueError(f"part must be one of {', '.join(get_args(Part))}, not {part!r}")

    def mask(self, part: Part) -> NDArray[np.bool_]:
        """The pixels that mostly show a part. Within the mouth each goes to one part only."""
        if part not in ("lips", "opening", "upper", "lower"):
            return self.share(part) > 0.5
        lips, in_mouth, half = self._lips(), self._mouth > 0.5, self._mouth / 2
        on_lips = in_mouth & (lips > half)
        if part == "lips":
            return on_lips
        if part == "opening":
            return in_mouth & ~on_lips & (self._opening() >= half)
        is_upper = self._above_seam(lips, part) > lips / 2
        return on_lips & (is_upper if part == "upper" else ~is_upper)

    def hidden(self) -> float:
        """The share of the lips between the contours that a thing or the tongue covers."""
        inner = self._inner_for("lips")
        between = self._between(inner)
        covered = np.maximum(self._showing(between, _THINGS), self._tongue_out(between, inner))
        return float(covered.sum() / max(between.sum(), 1e-6))

    def _inner_for(self, part: Part) -> Points:
        if self._inner is None:
            raise ValueError(f"{part!r} needs an inner contour, which the color method lacks")
        return self._inner

    def _lips(self) -> Shares:
        if self._inner is None:
            return self._mouth
        if self._pixels is None:
            return self._between(self._inner)
        # Shut lips get no seam, whatever their shadow looks like.
        return self._showing(self._mouth, _COVERS if self._shut else _NOT_LIPS, rest=True)

    def _between(self, inner: Points) -> Shares:
        return np.maximum(self._mouth - self._inside(contours.outline(inner)), 0)

    def _opening(self) -> Shares:
        inner, mouth = self._inner_for("opening"), self._mouth
        if self._pixels is None or self._shut:
            return np.minimum(self._inside(contours.outline(inner)), mouth)
        return np.maximum(self._showing(mouth, _OPENING) - self._tongue_out(mouth, inner), 0)

    def _only_in_pixels(self, part: Part) -> Shares:
        if self._pixels is None:
            raise ValueError(
                f"{part!r} needs the picture, and the network or fused method. "
                "Lips from a track, or from the color or dbn method, have only contours."
            )
        if part == "teeth":
            return np.zeros_like(self._mouth) if self._shut else self._showing(self._mouth, _TEETH)
        return self._showing(np.ones_like(self._mouth), _TONGUE if part == "tongue" else _FRONT)

    def _tongue_out(self, within: Shares, inner: Points) -> Shares:
        rim = contours.outline(inner + _INNER_RIM * (self._outer - inner))
        return self._showing(within * (1 - self._inside(rim)), _TONGUE)

    def _above_seam(self, lips: Shares, part: Part) -> Shares:
        """By the contours, all above the line between the inner arcs, drawn on past the corners."""
        inner = self._inner_for(part)
        if self._pixels is not None:
            return self._showing(lips, _UPPER)
        left, right = self._outer[[LEFT, RIGHT]]
        wide = right - left
        up = wide[::-1] * (9, -9)
        line = np.mean(contours.smooth_arcs(inner), axis=0)
        around = [left - wide + up, right + wide + up, right + wide, right]
        return lips * self._inside(np.r_[around, line[::-1], [left, left - wide]])

    def _inside(self, polygon: Points) -> Shares:
        return kernels.fill(polygon, self._width, self._height, self._origin)

    def _showing(self, within: Shares, sides: NDArray[np.int16], *, rest: bool = False) -> Shares:
        """What of ``within`` shows a class of the first side, or with ``rest`` what does not."""
        assert self._pixels is not None
        (a, b, c, d, e, f), (x, y) = self._pixels.from_picture, self._origin
        warp = a, b, a * x + b * y + c, d, e, d * x + e * y + f
        kept, scores = within.copy(), self._pixels.scores
        kernels.keep_shares(kept, scores, sides, warp, least_slope=_LEAST_SLOPE, rest=rest)
        return kept
