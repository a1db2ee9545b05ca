"""Scores beyond the lips' region: labelled points, the aperture, closures, and parts."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from lipcore.evaluation.examples import EDGES, Example, Label, Marked
from lipcore.evaluation.meanings import Meaning
from lipcore.evaluation.scores import Mask
from lipcore.geometry import contours
from lipcore.results import measures
from lipcore.results.lips import Lips
from lipcore.results.parts import Part

SHUT_BELOW, OPEN_FROM = 0.02, 0.04
"""Labelled apertures, in mouth widths. Between the two, people disagree on whether it is shut."""

_PARTS: dict[Part, Meaning] = {"teeth": Meaning.TEETH, "tongue": Meaning.TONGUE}
_SAMPLES = 400  # along an edge, so that the nearest one is as good as the line


def point_error(lips: Lips, marked: Marked) -> float:
    """The mean distance of the corners from the found ones, and of other points from their edges.

    It is in mouth widths.
    """
    distances = list(np.linalg.norm(lips.corners - marked.ends, axis=1))
    outer = contours.smooth_arcs(lips.outer)
    found = {EDGES[0]: outer[0], EDGES[3]: outer[1]}
    if lips.inner is not None:
        # Where the opening ends, the seam goes on to the corners.
        inner = (
            np.r_[outer[0][:1], arc, outer[0][-1:]] for arc in contours.smooth_arcs(lips.inner)
        )
        found |= dict(zip(EDGES[1:3], inner, strict=True))
    for edge in marked.points.keys() & found.keys():
        line = contours.evenly_spaced(found[edge], _SAMPLES)
        distances += list(np.linalg.norm(marked.points[edge][:, None] - line, axis=2).min(axis=1))
    return float(np.mean(distances) / abs(marked.corners.axis))


def apertures(pairs: Iterable[tuple[Label, Lips]]) -> dict[str, float]:
    """The mean error in mouth widths, and the shares of closures that are missed and invented."""
    values = defaultdict(list)
    for label, lips in pairs:
        width = abs(label.corners.axis)
        true = _aperture(label) / width
        if lips.inner is None or np.isnan(true):
            continue
        values["aperture_error"].append(abs(lips.measures["aperture"] / width - true))
        if true < SHUT_BELOW:
            values["shut_read_as_open"].append(lips.stage != "closed")
        elif true >= OPEN_FROM:
            values["open_read_as_shut"].append(lips.stage == "closed")
    return {name: float(np.mean(values[name])) for name in sorted(values)}


def labelled_parts(labels: Iterable[Label]) -> set[Meaning]:
    """What any of the labels shows. A folder with no teeth at all says nothing of teeth."""
    maps = (label.truth.pixels for label in labels if isinstance(label, Example))
    return {meaning for pixels in maps if pixels for meaning in pixels.shown}


class Parts:
    """Each part's intersection over union, and the share of the lip mask that lies on others.

    Pixels are pooled over the mouths, each of which is scaled to the same width.
    """

    def __init__(self, labelled: set[Meaning]) -> None:
        self._scored = {name: meaning for name, meaning in _PARTS.items() if meaning in labelled}
        self._above: dict[str, float] = defaultdict(float)
        self._below: dict[str, float] = defaultdict(float)

    def add(self, example: Example, lips: Lips | None) -> None:
        """Count one mouth. A miss finds no part."""
        pixels = example.truth.pixels
        if pixels is None or not (self._scored or Meaning.FRONT in pixels.shown):
            return
        meanings, area = pixels.meanings, abs(example.corners.axis) ** 2

        def count(name: str, above: Mask, below: Mask) -> None:
            self._above[name] += np.count_nonzero(above) / area
            self._below[name] += np.count_nonzero(below) / area

        for part, meaning in self._scored.items():
            true = meanings == meaning
            found = np.zeros_like(true)
            if lips and lips.pixels:
                found = lips.mask(part)[pixels.region] & (meanings != Meaning.IGNORE)
            count(f"{part}_iou", found & true, found | true)
        for name, meaning in (("lips_on_tongue", Meaning.TONGUE), ("lips_on_front", Meaning.FRONT)):
            if lips and meaning in pixels.shown:
                painted = lips.mask()[pixels.region]
                count(name, painted & (meanings == meaning), painted)

    def summary(self) -> dict[str, float]:
        """The scores that the labels allow."""
        return {name: self._above[name] / total for name, total in self._below.items() if total}


def _aperture(label: Label) -> float:
    if isinstance(label, Marked):
        return label.aperture
    if label.covered:
        return np.nan
    return float(measures.measure(label.outer, label.inner)["aperture"])
