"""One face's lips in one picture."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry import contours
from lipcore.geometry.contours import LEFT, POINTS, RIGHT, Points
from lipcore.results import measures
from lipcore.results.face import Face
from lipcore.results.measures import Stage, Unit
from lipcore.windows import ComplexPoints

Part = Literal["lips", "mouth", "upper", "lower", "opening"]


@dataclass(slots=True, eq=False)
class Matte:
    """How much of each pixel around the mouth shows lip, from 0 to 255."""

    values: NDArray[np.uint8]
    from_picture: Points
    """The 2x3 matrix from the picture's x, y to those of ``values``."""


@dataclass(slots=True, eq=False, repr=False)
class Lips:
    """Contours in the upright picture, with pixel centers at integers.

    A contour is (32, 2) x, y. It starts at the corner on the picture's left (point 0), runs along
    the upper edge to the other corner (point 16) and returns along the lower edge.
    """

    outer: NDArray[np.float32]
    inner: NDArray[np.float32] | None
    """On a shut mouth its two arcs coincide. ``None`` only from the color method."""
    shape: tuple[int, int]
    """The picture's height and width."""
    confidence: float
    """From 0 to 1: the overlap to expect with the true lips."""
    stage: Stage | None
    face: Face | None = None
    track_id: int | None = None
    matte: Matte | None = None
    """From the fused method: cuts what is not lip out of the masks."""

    @classmethod
    def from_points(
        cls,
        points: ComplexPoints,
        shut: bool,
        shape: tuple[int, int],
        confidence: float,
        face: Face | None,
        track_id: int | None = None,
    ) -> "Lips":
        """From both contours as 64 complex numbers, which it keeps, with crossed arcs joined."""
        both = points.view(np.float32).reshape(2, POINTS, 2)
        opening = kernels.join_arcs(both, shut)
        stage = measures.stage_of(opening)
        return cls(both[0], both[1], shape, confidence, stage, face, track_id)

    @property
    def corners(self) -> NDArray[np.float32]:
        """(2, 2): the left and the right corner."""
        return self.outer[[LEFT, RIGHT]]

    @property
    def measures(self) -> dict[str, float]:
        """Aperture, spread, widths, heights, areas and thicknesses, in pixels."""
        return self.measures_in("px")

    def measures_in(self, unit: Unit, *, mm_per_pixel: float | None = None) -> dict[str, float]:
        """The measures in ``"px"``, in ``"eyes"`` (eye distances) or in ``"mm"``."""
        eyes = None if self.face is None else self.face.eyes
        values = measures.converted(
            measures.measure(self.outer, self.inner), unit, eyes, mm_per_pixel
        )
        return {name: float(value) for name, value in values.items()}

    def mask(self, part: Part = "lips") -> NDArray[np.bool_]:
        """(H, W): the pixels that are more than half inside a part.

        ``"mouth"`` is everything inside the outer contour: ``"lips"`` and ``"opening"``.
        ``"upper"`` and ``"lower"`` divide the lips between them.
        """
        region, shares = self._shares(part, 0)
        result = np.zeros(self.shape, bool)
        mouth = shares["mouth"] > 0.5
        lips = mouth & (shares["lips"] > 0.5)
        if part in ("upper", "lower"):
            result[region] = lips & ((shares["upper"] > shares["lower"]) == (part == "upper"))
        else:
            opening = mouth & ~lips & (shares["opening"] > 0)
            result[region] = {"mouth": mouth, "lips": lips, "opening": opening}[part]
        return result

    def alpha(self, part: Part = "lips", *, feather: float = 0) -> NDArray[np.float32]:
        """(H, W): the share of each pixel that is inside a part.

        ``feather`` softens the edge over about that many pixels. It only ever lowers the alpha, so
        nothing bleeds onto teeth or skin, and shut lips keep no seam.
        """
        if not 0 <= feather <= max(self.shape):
            raise ValueError(f"feather must be from 0 to the picture's size, not {feather}")
        region, shares = self._shares(part, int(np.ceil(2 * feather)))
        result, share = np.zeros(self.shape, np.float32), shares[part]
        if feather and share.size:
            whole = shares["lips"] if part in ("upper", "lower") else share
            share = share * (2 * cv2.GaussianBlur(whole, (0, 0), feather / 2) - 1).clip(0, 1)
        result[region] = share
        return result

    def _shares(self, part: Part, margin: int) -> tuple[tuple[slice, slice], dict[str, Points]]:
        """Each part's coverage of the pixels around the mouth."""
        origin, region, size = contours.bounds(contours.outline(self.outer), self.shape, margin)
        mouth = contours.coverage(contours.outline(self.outer) - origin, size)
        shares = {"mouth": mouth, "lips": mouth, "opening": np.zeros_like(mouth)}
        if self.inner is not None:
            opening = np.minimum(
                contours.coverage(contours.outline(self.inner) - origin, size), mouth
            )
            lips = mouth - opening
            if self.matte is not None and lips.size:
                warp = self.matte.from_picture.copy()
                warp[:, 2] += warp[:, :2] @ origin
                flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
                matte = cv2.warpAffine(self.matte.values, warp, size[::-1], flags=flags)
                lips *= matte.astype(np.float32) / 255
            # The upper lip is all that lies above the line between the inner arcs.
            left, right = self.corners
            wide, up = right - left, (right - left)[::-1] * (9, -9)
            line = np.mean(contours.smooth_arcs(self.inner), axis=0)
            above = np.r_[
                [left - wide + up, right + wide + up, right + wide, right],
                line[::-1],
                [left, left - wide],
            ]
            upper = lips * contours.coverage(above - origin, size)
            shares |= {"lips": lips, "opening": opening, "upper": upper, "lower": lips - upper}
        elif part in ("upper", "lower", "opening"):
            raise ValueError(f"{part!r} needs an inner contour, which the color method lacks")
        if part not in shares:
            raise ValueError(f"part must be lips, mouth, upper, lower or opening, not {part!r}")
        return region, shares

    def __repr__(self) -> str:
        (x, y), spread = self.corners.mean(axis=0), np.hypot(*np.subtract(*self.corners))
        tracked = "" if self.track_id is None else f", track_id={self.track_id}"
        return (
            f"Lips(at=({x:.1f}, {y:.1f}), spread={spread:.1f}, stage={self.stage!r}, "
            f"confidence={self.confidence:.2f}{tracked})"
        )
