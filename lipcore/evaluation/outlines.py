"""From labelled masks and polygons to lipcore's contours."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import Points

Mask = NDArray[np.bool_]
Contours = tuple[Points, Points | None]

_FINER = 4  # outlines are traced on a grid this much finer than the pixels
_INSIDE = 110  # of 255: a little under half, so that pixels that touch at a corner stay joined
_SPECK = 0.05  # a piece this much smaller than the largest is a slip of the brush
_LEVEL = 0.6  # the cosine of the steepest roll; a longest axis steeper than that is a yawn
_TOUCHING = 0.008  # edges this close, in mouth widths, are one line that was drawn twice
_SAMPLES = 200


def pieces(mask: Mask) -> list[Mask]:
    """A mask's connected pieces without specks, the largest first."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [numbers == 1 + i for i in np.argsort(-areas) if areas[i] >= _SPECK * areas.max()]


def bridged(mask: Mask) -> Mask:
    """All between a mask's top and bottom, carried straight across columns in which it has none."""
    mask = np.any(pieces(mask), axis=0)
    used, rows = np.flatnonzero(mask.any(axis=0)), np.arange(len(mask))[:, None]
    top, bottom = mask.argmax(axis=0), len(mask) - 1 - mask[::-1].argmax(axis=0)
    top, bottom = (
        np.interp(np.arange(mask.shape[1]), used, edge[used], np.nan, np.nan).round()
        for edge in (top, bottom)
    )
    return (rows >= top) & (rows <= bottom)


def hull(mask: Mask) -> Mask:
    """A mask's convex hull."""
    corners = cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, (1,)) > 0


def outline_of(mask: Mask) -> Points:
    """The clockwise outline along a mask's pixels' outer edges. Pieces are joined."""
    origin, region, _ = contours.bounds(np.argwhere(mask)[:, ::-1], mask.shape[:2], 1)
    mask = np.ascontiguousarray(mask[region])
    if len(pieces(mask)) > 1:
        mask = bridged(mask)
    fine = cv2.resize(mask * np.uint8(255), None, fx=_FINER, fy=_FINER) > _INSIDE
    outlines = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return (max(outlines, key=cv2.contourArea)[::-1, 0] + 0.5) / _FINER - 0.5 + origin


def from_lips(upper: Points, lower: Points) -> Contours:
    """Both contours from a polygon around each lip."""
    across = _across([upper, lower])
    (top, inner_top), (inner_bottom, bottom) = _edges(upper, across), _edges(lower, across)
    outer = _edges(np.r_[top, bottom[::-1]], across)
    left, right = outer[0][:1], outer[0][-1:]
    inner = inner_contour(np.r_[left, inner_top, right], np.r_[left, inner_bottom, right])
    return contours.from_lines(*outer), inner


def from_mouth(mouth: Points, opening: Points | None = None) -> Contours:
    """Contours from a polygon around the mouth, and perhaps one around its opening."""
    across = _across([mouth])
    inner = None if opening is None else contours.from_lines(*_edges(opening, across))
    return contours.from_lines(*_edges(mouth, across)), inner


def inner_contour(top: Points, bottom: Points) -> Points:
    """From the lips' inner edges, corner to corner: the stretch where they part, or the seam."""
    top, bottom = (contours.evenly_spaced(edge, _SAMPLES) for edge in (top, bottom))
    across = top[-1] - top[0]
    down = np.array([-across[1], across[0]]) / max(across @ across, 1e-9)
    ends = []
    for edge, other, sign in ((top, bottom, 1), (bottom, top, -1)):
        along = np.maximum.accumulate(other @ across)
        gaps = sign * (np.interp(edge @ across, along, other @ down) - edge @ down)
        apart = np.flatnonzero(gaps > _TOUCHING)
        if not len(apart):
            return contours.from_lines((top + bottom) / 2, (top + bottom) / 2)
        ends.append(slice(max(apart[0] - 1, 0), apart[-1] + 2))
    top, bottom = top[ends[0]], bottom[ends[1]]
    left, right = (top[:1] + bottom[:1]) / 2, (top[-1:] + bottom[-1:]) / 2
    return contours.from_lines(np.r_[left, top[1:-1], right], np.r_[left, bottom[1:-1], right])


def _across(polygons: Sequence[Points]) -> Points:
    """The direction from the left corner to the right."""
    points = contours.evenly_spaced(np.concatenate(polygons), _SAMPLES)
    longest = np.linalg.eigh(np.cov(points.T))[1][:, 1]
    return longest * np.sign(longest[0]) if abs(longest[0]) > _LEVEL else np.array([1.0, 0.0])


def _edges(polygon: Points, across: Points) -> tuple[Points, Points]:
    """A polygon's upper and lower edge, from its left end to its right."""
    polygon = polygon if contours.area(polygon) >= 0 else polygon[::-1]
    polygon = contours.evenly_spaced(np.r_[polygon, polygon[:1]], 1001)[:-1]
    along = polygon @ across

    def end(reach: Points) -> int:
        """The middle of an end, which pixels make blunt."""
        tip = np.flatnonzero(reach > reach.max() - 0.01 * np.ptp(reach))
        return int(tip[np.linalg.norm(polygon[tip] - polygon[tip].mean(axis=0), axis=1).argmin()])

    left, right = end(-along), end(along)
    polygon, right = np.roll(polygon, -left, axis=0), (right - left) % len(polygon)
    return polygon[: right + 1], np.r_[polygon[right:], polygon[:1]][::-1]
