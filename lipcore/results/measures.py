"""Phonetic measures of lips, and the stage that follows from them."""

from bisect import bisect_right
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP, Points
from lipcore.results.face import FACE_VALUES, Face
from lipcore.results.head_frame import HeadFrame, Relief, Values
from lipcore.windows import as_complex

Stage = Literal["closed", "semi-open", "open"]
STAGES: tuple[Stage, ...] = ("closed", "semi-open", "open")
OPEN_FROM = 0.2
"""The aperture, as a share of the spread, from which a mouth is ``open``."""
# Where each stage after the first begins: any gap at all is more than closed.
_STAGE_STARTS = (float(np.finfo(np.float32).tiny), OPEN_FROM)

Unit = Literal["px", "eyes", "mm"]
POWERS = {
    "aperture": 1,
    "spread": 1,
    "inner_width": 1,
    "outer_height": 1,
    "opening_area": 2,
    "lip_area": 2,
    "upper_thickness": 1,
    "lower_thickness": 1,
    "rounding": 0,
    "upper_protrusion": 1,
    "lower_protrusion": 1,
    "left_corner_x": 1,
    "left_corner_y": 1,
    "right_corner_x": 1,
    "right_corner_y": 1,
    "asymmetry": 1,
}
"""The measures: ratios (0), lengths (1) and areas (2)."""
AREAS = ("teeth_area", "tongue_area")
"""Measures that come from the pixels, not from the points."""

_PARTED = 0.01  # the gap, as a share of the spread, from which the lips count as apart


_WIDTHS = ("spread", "inner_width")
RELIEFS = {
    "spread": Relief(0.07, -0.04, -0.07),
    "inner_width": Relief(0.17, -0.07, -0.20),
    "aperture": Relief(0.58, -0.18, -0.48),
    "outer_height": Relief(0.35, 0.06, -0.01),
    "opening_area": Relief(0.67, -0.16, -0.50),
    "lip_area": Relief(0.30, 0.02, 0.22),
    "upper_thickness": Relief(0.77, 0.24, 0.32),
    "lower_thickness": Relief(-0.09, 0.09, 0.19),
}
"""The shape in depth of each size, fitted on rendered heads and on MUCT's simultaneous views."""

_NO_FACE = Face.from_values(np.full(FACE_VALUES, np.nan))


def measure(outer: Points, inner: Points | None, face: Face | None = None) -> dict[str, Values]:
    """Measure lips, in pixels.

    Parameters
    ----------
    outer, inner : numpy.ndarray
        (..., 32, 2) contours. ``inner`` may be None.
    face : Face, optional
        With the same leading axes.

    Returns
    -------
    dict
        An array for each of ``POWERS``; NaN where it needs a contour, a face or a view that is
        missing.

    Examples
    --------
    >>> measured = measure(lips.outer, lips.inner, lips.face)
    >>> bool(measured["left_corner_x"] < 0 < measured["right_corner_x"])
    True
    """
    seen = _as_seen(outer, inner)
    head = HeadFrame(_NO_FACE if face is None else face)
    upper, lower, spread = (
        seen[name] / foreshortening(name, head)
        for name in ("upper_thickness", "lower_thickness", "spread")
    )
    left, right = head.corners(outer[..., LEFT, :], outer[..., RIGHT, :])
    return seen | {
        "rounding": (upper + lower) / np.where(spread > 0, spread, np.nan),
        "upper_protrusion": head.protrusion(outer[..., contours.UPPER, :]),
        "lower_protrusion": head.protrusion(outer[..., contours.LOWER, :]),
        "left_corner_x": left.real,
        "left_corner_y": left.imag,
        "right_corner_x": right.real,
        "right_corner_y": right.imag,
        "asymmetry": right.imag - left.imag,
    }


def _as_seen(outer: Points, inner: Points | None) -> dict[str, Values]:
    """The lengths and areas of the contours as they lie in the picture."""
    inner = np.full_like(outer, np.nan) if inner is None else inner
    outside, inside = as_complex(outer), as_complex(inner)
    across = outside[..., RIGHT] - outside[..., LEFT]
    spread = np.abs(across)
    with np.errstate(invalid="ignore", divide="ignore"):
        level = across.conj() / spread

    def drop(high: NDArray[Any], low: NDArray[Any]) -> NDArray[Any]:
        return np.maximum(((low - high) * level).imag, 0)

    upper, lower = (inside[..., arc] * level[..., None] for arc in (contours.UPPER, contours.LOWER))
    apart = np.clip((lower - upper).imag / (_PARTED * spread[..., None]), 0, 1)
    steps = np.diff((upper + lower).real / 2)
    aperture = drop(inside[..., TOP], inside[..., BOTTOM])
    opening = np.where(apart.any(axis=-1), np.maximum(contours.enclosed_area(inner), 0), 0)
    return {
        "aperture": aperture,
        "spread": spread,
        "inner_width": (steps * np.maximum(apart[..., 1:], apart[..., :-1])).sum(axis=-1),
        "outer_height": drop(outside[..., TOP], outside[..., BOTTOM]),
        "opening_area": opening,
        "lip_area": contours.enclosed_area(outer) - opening,
        "upper_thickness": drop(outside[..., TOP], inside[..., TOP]),
        "lower_thickness": drop(inside[..., BOTTOM], outside[..., BOTTOM]),
    }


def stage_number(opening: float) -> int:
    """Which of ``STAGES`` a mouth is in, by its aperture as a share of its spread."""
    return bisect_right(_STAGE_STARTS, opening)


def stage_of(opening: float) -> Stage:
    """A mouth's stage, by its aperture as a share of its spread."""
    return STAGES[stage_number(opening)]


def stage_index(measures: dict[str, NDArray[Any]]) -> NDArray[np.intp]:
    """Which of ``STAGES`` each mouth is in."""
    with np.errstate(invalid="ignore", divide="ignore"):
        opening = np.nan_to_num(measures["aperture"] / measures["spread"])
    return np.searchsorted(_STAGE_STARTS, opening, side="right")


def check_unit(unit: Unit, mm_per_pixel: float | None) -> None:
    """Raise ``ValueError`` for an unknown unit, or a scale that is missing, needless or bad."""
    if unit not in get_args(Unit):
        raise ValueError(f"unit must be 'px', 'eyes' or 'mm', not {unit!r}")
    if (unit == "mm") != (mm_per_pixel is not None):
        raise ValueError("unit='mm' and mm_per_pixel go together")
    if mm_per_pixel is not None and not 0 < mm_per_pixel < np.inf:
        raise ValueError(f"mm_per_pixel must be positive, not {mm_per_pixel}")


def converted(
    measures: dict[str, Any], unit: Unit, face: Face | None, mm_per_pixel: float | None
) -> dict[str, Any]:
    """Pixel measures in another unit.

    Parameters
    ----------
    measures : dict
        As from ``measure``, with or without ``AREAS``.
    unit : {"px", "eyes", "mm"}
        In ``"eyes"``, each measure is what it would be if the head faced the camera.
    face : Face or None
    mm_per_pixel : float or None
        For ``"mm"``.

    Returns
    -------
    dict

    Raises
    ------
    InputError
        For ``"eyes"`` without a face.

    Examples
    --------
    >>> converted({"spread": 60.0, "lip_area": 800.0}, "mm", None, 0.5)
    {'spread': 30.0, 'lip_area': 200.0}
    """
    check_unit(unit, mm_per_pixel)
    scale: Any = mm_per_pixel or 1
    if unit == "eyes":
        if face is None:
            raise InputError(
                "the unit 'eyes' needs a face, and this shows only a mouth: "
                "use 'px', or 'mm' with a scale"
            )
        head = HeadFrame(face)
        scale = 1 / head.eye_distance
        measures = {name: value / foreshortening(name, head) for name, value in measures.items()}
    powers = POWERS | dict.fromkeys(AREAS, 2)
    return {name: values * scale ** powers[name] for name, values in measures.items()}


def foreshortening(name: str, head: HeadFrame, reliefs: dict[str, Relief] = RELIEFS) -> Any:
    """A measure as it is seen, over the same from the front."""
    if name in AREAS:  # teeth and tongue are seen through the opening
        name = "opening_area"
    if name in _WIDTHS:
        return head.width_factor(reliefs[name])
    if name not in reliefs:  # it is already in the head's frame
        return 1
    height = head.height_factor(reliefs[name])
    return height * head.width_factor(reliefs["spread"]) if POWERS[name] == 2 else height
