"""Phonetic measures of lips, and the stage that follows from them."""

from bisect import bisect_right
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP, Points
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
}
"""The measures: lengths (1) and areas (2)."""
AREAS = ("teeth_area", "tongue_area")
"""Measures that come from the pixels, not from the points."""

_PARTED = 0.01  # the gap, as a share of the spread, from which the lips count as apart


def measure(outer: Points, inner: Points | None) -> dict[str, NDArray[Any]]:
    """The measures of (..., 32, 2) contours in pixels; NaN where they need a missing contour."""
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


def converted(
    measures: dict[str, Any], unit: Unit, eyes: Points | None, mm_per_pixel: float | None
) -> dict[str, Any]:
    """Pixel measures in another unit. Without (..., 2, 2) ``eyes``, eye distances are NaN."""
    if (unit == "mm") != (mm_per_pixel is not None):
        raise ValueError("unit='mm' and mm_per_pixel go together")
    scale: Any = 1
    if unit == "eyes":
        scale = np.nan if eyes is None else 1 / np.abs(np.diff(as_complex(eyes))[..., 0])
    elif mm_per_pixel is not None:
        if not 0 < mm_per_pixel < np.inf:
            raise ValueError(f"mm_per_pixel must be positive, not {mm_per_pixel}")
        scale = mm_per_pixel
    elif unit != "px":
        raise ValueError(f"unit must be 'px', 'eyes' or 'mm', not {unit!r}")
    powers = POWERS | dict.fromkeys(AREAS, 2)
    return {name: values * scale ** powers[name] for name, values in measures.items()}
