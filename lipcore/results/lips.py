"""One face's lips in one picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry.contours import LEFT, POINTS, RIGHT
from lipcore.results import measures
from lipcore.results.face import Face
from lipcore.results.measures import Stage, Unit
from lipcore.results.parts import BEYOND_LIPS, Painter, Part, PartMap, Shares
from lipcore.windows import ComplexPoints

Patch = tuple[tuple[slice, slice], Shares]


@dataclass(slots=True, eq=False, repr=False)
class Lips:
    """One face's lips in one picture.

    Coordinates are x, y in the upright picture, with pixel centers at integers. A contour is
    (32, 2). It starts at the corner on the picture's left (point 0), runs along the upper edge to
    the other corner (point 16) and returns along the lower edge. Contours run on behind whatever
    covers the lips.

    Attributes
    ----------
    outer : (32, 2) float32 array
    inner : (32, 2) float32 array or None
        It ends where the opening ends. On a shut mouth its two arcs coincide. ``None`` only from
        the color method.
    shape : (int, int)
        The picture's height and width.
    confidence : float
        From 0 to 1: the overlap to expect with the true lips.
    stage : {"closed", "semi-open", "open"} or None
    face : Face or None
        ``None`` when only the mouth is seen.
    track_id : int or None
        The person's id, in video.
    pixels : callable or None
        Gives what each pixel around the mouth shows. The masks call it when they first need it.
        Without it they follow the contours alone.
    hidden_estimate : float
        What ``hidden`` is without ``pixels``: a track's row, the lip network's guess, or NaN.

    Examples
    --------
    >>> lips = lipcore.segment("face.jpg")
    >>> lips.outer.shape, lips.stage == "closed"
    ((32, 2), False)
    """

    outer: NDArray[np.float32]
    inner: NDArray[np.float32] | None
    shape: tuple[int, int]
    confidence: float
    stage: Stage | None
    face: Face | None = None
    track_id: int | None = None
    pixels: Callable[[], PartMap] | None = None
    hidden_estimate: float = math.nan

    @classmethod
    def from_points(
        cls,
        points: ComplexPoints,
        shut: bool,
        shape: tuple[int, int],
        confidence: float,
        face: Face | None,
        track_id: int | None = None,
        *,
        parted: bool = False,
    ) -> "Lips":
        """Lips from both contours, with crossed inner arcs joined.

        Parameters
        ----------
        points : (64,) complex64 array
            The outer and then the inner contour. The result keeps this array, and may change it.
        shut : bool
            Whether to join the inner arcs all along.
        shape, confidence, face, track_id
            As the attributes.
        parted : bool
            Whether lips that are not ``shut`` are known to be apart. Inner arcs that touch then get
            a slit, 0.8% of the mouth's width high.

        Returns
        -------
        Lips

        Examples
        --------
        >>> points = np.r_[lips.outer, lips.inner].view(np.complex64)[:, 0]
        >>> lipcore.Lips.from_points(points, True, lips.shape, 1.0, None).stage
        'closed'
        """
        both = points.view(np.float32).reshape(2, POINTS, 2)
        opening = kernels.join_arcs(both, shut=shut, parted=parted)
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
        """The measures in another unit.

        Parameters
        ----------
        unit : {"px", "eyes", "mm"}
            ``"eyes"`` are eye distances, with the head's turn taken out. They need a ``face``.
        mm_per_pixel : float, optional
            The scale, for ``"mm"`` only.

        Returns
        -------
        dict of str to float

        Examples
        --------
        >>> lips.measures_in("mm", mm_per_pixel=0.5)["spread"] == lips.measures["spread"] / 2
        True
        """
        values = measures.converted(
            measures.measure(self.outer, self.inner, self.face), unit, self.face, mm_per_pixel
        )
        return {name: float(value) for name, value in values.items()}

    @property
    def hidden(self) -> float:
        """From 0 to 1: the share of the lips that something covers, the tongue included.

        It is NaN from the color and dbn methods.
        """
        if self.pixels is None:
            return self.hidden_estimate
        return self._painter("lips").hidden()

    def mask(self, part: Part = "lips") -> NDArray[np.bool_]:
        """The pixels that are more than half inside a part.

        Parameters
        ----------
        part : str
            ``"mouth"`` is everything inside the outer contour. ``"lips"``, which ``"upper"`` and
            ``"lower"`` divide between them, and ``"opening"`` are what can be seen of it.
            ``"teeth"`` lie in the opening, without the gums; the ``"tongue"`` may stick out.
            ``"front"`` is whatever else is in front of the mouth, up to a sixth of the mouth's
            width beside it. Every part but ``"mouth"`` leaves out what covers it.

        Returns
        -------
        (H, W) bool array

        Raises
        ------
        ValueError
            If these lips do not have that part. Teeth, tongue and front need ``pixels``.

        Examples
        --------
        >>> teeth = lips.mask("teeth")
        >>> bool(teeth.any()), bool((teeth & lips.mask("lips")).any())
        (True, False)
        """
        painter = self._painter(part)
        result = np.zeros(self.shape, bool)
        result[painter.region] = painter.mask(part)
        return result

    def alpha(self, part: Part = "lips", *, feather: float = 0) -> NDArray[np.float32]:
        """The share of each pixel that is inside a part.

        Parameters
        ----------
        part : str
            As for ``mask``.
        feather : float
            Softens the edge over about that many pixels. It only ever lowers the alpha, so nothing
            bleeds onto teeth or skin, and shut lips keep no seam.

        Returns
        -------
        (H, W) float32 array

        Examples
        --------
        >>> alpha = lips.alpha("upper", feather=1)
        >>> alpha.shape == lips.shape, float(alpha.min()), bool(alpha.max() <= 1)
        (True, 0.0, True)
        """
        region, share = self.patch(part, feather=feather)
        result = np.zeros(self.shape, np.float32)
        result[region] = share
        return result

    def patch(self, part: Part = "lips", *, feather: float = 0) -> Patch:
        """The piece of ``alpha`` around the mouth, which in a large picture is far less work.

        Parameters
        ----------
        part, feather
            As for ``alpha``.

        Returns
        -------
        region : (slice, slice)
            Its rows and columns in the picture. Outside them the alpha is 0.
        alpha : float32 array

        Examples
        --------
        >>> region, alpha = lips.patch("lips")
        >>> bool((lips.alpha("lips")[region] == alpha).all())
        True
        """
        if not 0 <= feather <= max(self.shape):
            raise ValueError(f"feather must be from 0 to the picture's size, not {feather}")
        painter = self._painter(part, margin=math.ceil(2 * feather))
        share = painter.share(part)
        if feather and share.size:
            whole = painter.share("lips") if part in ("upper", "lower") else share
            share = share * (2 * cv2.GaussianBlur(whole, (0, 0), feather / 2) - 1).clip(0, 1)
        return painter.region, share

    def _painter(self, part: Part, *, margin: int = 0) -> Painter:
        return Painter(
            self.outer,
            self.inner,
            None if self.pixels is None or part == "mouth" else self.pixels(),
            self.shape,
            margin=margin,
            beyond_lips=part in BEYOND_LIPS,
            shut=self.stage == "closed",
        )

    def __repr__(self) -> str:
        (x, y), spread = self.corners.mean(axis=0), np.hypot(*np.subtract(*self.corners))
        tracked = "" if self.track_id is None else f", track_id={self.track_id}"
        return (
            f"Lips(at=({x:.1f}, {y:.1f}), spread={spread:.1f}, stage={self.stage!r}, "
            f"confidence={self.confidence:.2f}{tracked})"
        )
