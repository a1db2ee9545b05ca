"""Whole contours for training, from labels that have only an outer contour or a few points."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from lipcore import segmentation
from lipcore.evaluation import outlines
from lipcore.evaluation.examples import EDGES, Example, Label, Marked
from lipcore.files import StrPath
from lipcore.geometry import contours
from lipcore.geometry.contours import LEFT, LOWER, RIGHT, UPPER, Points
from lipcore.media import photos
from lipcore.windows import as_complex, as_points

Heights = NDArray[np.float64]

_ALONG = (1 - np.cos(np.linspace(0, np.pi, 65))) / 2  # in mouth widths; denser at the corners
_BULGE = np.sin(np.pi * _ALONG) ** 0.8
_USUAL_LIPS = 0.13, 0.2  # the upper and lower lip's thickness, in mouth widths
_THINNEST_LIP = 0.04
_SEAM = 0.4  # how far down a shut mouth its seam lies
_ENOUGH_POINTS = 3  # on an edge, to give its shape without a model


def completed(label: Label, model: StrPath | None) -> Example:
    """A label with both contours. What it leaves open is as the network ``model`` sees it."""
    if isinstance(label, Marked):
        return Example.from_contours(label.path, *_through_points(label, model))
    if label.inner is not None:
        return label
    found = segmentation.segment(label.path, corners=label.outer[[LEFT, RIGHT]], model=model)
    if found and found.inner is not None:
        return label._replace(inner=found.inner)
    inner = label.outer.copy()
    inner[UPPER] = inner[LOWER] = (1 - _SEAM) * label.outer[UPPER] + _SEAM * label.outer[LOWER]
    return label._replace(inner=inner)


def _through_points(marked: Marked, model: StrPath | None) -> tuple[Points, Points]:
    """The model's four edges, as heights over the line of the corners, bent through the points."""
    left, right = as_complex(marked.ends).tolist()

    def local(points: Points) -> NDArray[np.complex128]:
        return (as_complex(points).astype(complex) - left) / (right - left)

    found = segmentation.segment(photos.picture_of(marked.path), corners=marked.ends, model=model)
    edges = np.zeros((len(EDGES), len(_ALONG)))
    if found and found.inner is not None:
        arcs = np.r_[found.outer, found.inner][contours.BY_ARC.T]
        edges = np.array([_heights(local(arc)) for arc in arcs])
    for index in (1, 2, 0, 3):  # the inner edges first, because usual lips are put around them
        if found is None and index in (0, 3):
            thickness = -_USUAL_LIPS[0] if index == 0 else _USUAL_LIPS[1]
            edges[index] = edges[1 if index == 0 else 2] + thickness * _BULGE
        if EDGES[index] in marked.points:
            edges[index] = _bent(edges[index], local(marked.points[EDGES[index]]))

    least = _THINNEST_LIP * _BULGE
    if EDGES[0] not in marked.points:
        edges[0] = np.minimum(edges[0], edges[1] - least)
    if EDGES[3] not in marked.points:
        edges[3] = np.maximum(edges[3], edges[2] + least)
    edges[1:3] = edges[1:3].clip(edges[0] + least / 2, edges[3] - least / 2)
    top, inner_top, inner_bottom, bottom = as_points(left + (_ALONG + 1j * edges) * (right - left))
    return contours.from_lines(top, bottom), outlines.inner_contour(inner_top, inner_bottom)


def _heights(points: NDArray[np.complex128]) -> Heights:
    """A smooth line from corner to corner through some points."""
    between = points[(points.real > _ALONG[1]) & (points.real < _ALONG[-2])]
    places, first = np.unique(np.r_[0, between.real, 1], return_index=True)
    return PchipInterpolator(places, np.r_[0, between.imag, 0][first])(_ALONG)


def _bent(edge: Heights, points: NDArray[np.complex128]) -> Heights:
    if len(points) >= _ENOUGH_POINTS:
        return _heights(points)
    return edge + _heights(points - 1j * np.interp(points.real, _ALONG, edge))
