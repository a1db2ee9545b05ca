"""Readers for the lip labels that people made for the public sets."""

import csv
from pathlib import Path

import numpy as np

from lipcore.geometry import contours
from lipcore.geometry.contours import Points

Arcs = tuple[Points, Points, Points, Points]
"""Outer upper, outer lower, inner upper and inner lower, each from the left corner to the right."""


def to_contours(arcs: Arcs) -> Points:
    """The outer and the inner contour, (2, 32, 2)."""
    return np.stack([contours.from_arcs(*arcs[:2]), contours.from_arcs(*arcs[2:])])


def read_tem(path: Path) -> Arcs:
    """A 189-point template of the London and Canada sets."""
    points = np.loadtxt(path, skiprows=1, max_rows=189)
    between = (range(88, 93), range(104, 109), range(94, 99), range(99, 104))
    upper, lower, inner_upper, inner_lower = (points[[87, *arc, 93]] for arc in between)
    return upper, lower, inner_upper, inner_lower


def read_helen(folder: Path) -> dict[str, Arcs]:
    """HELEN's 194-point annotations, by the picture's name without its suffix."""
    found = {}
    for path in folder.glob("*.txt"):
        name, *lines = path.read_text().splitlines()
        points = np.loadtxt(lines, delimiter=",")
        across = points[114:134].mean(0) - points[134:154].mean(0)
        found[name.strip()] = (*_split(points[58:86], across), *_split(points[86:114], across))
    return found


def _split(loop: Points, across: Points) -> tuple[Points, Points]:
    """Cut a loop that starts on the left corner at its other corner, which has no fixed index."""
    chords = loop - loop[0]
    right = int(np.argmax(np.abs(chords @ across) + np.hypot(*chords.T) * np.hypot(*across)))
    return loop[: right + 1], np.r_[loop[:1], loop[: right - 1 : -1]]


def read_muct(table: Path) -> dict[str, Arcs]:
    """MUCT's 76 points, by name. Faces with a hidden lip point, written as 0, 0, are left out."""
    indices = (range(48, 55), [48, *range(59, 53, -1)], [48, 65, 64, 63, 54], [48, 60, 61, 62, 54])
    found = {}
    with table.open(newline="") as file:
        for name, _, *values in list(csv.reader(file))[1:]:
            points = np.array(values, float).reshape(-1, 2)
            if points[48:66].all():
                upper, lower, inner_upper, inner_lower = (points[list(arc)] for arc in indices)
                found[name] = upper, lower, inner_upper, inner_lower
    return found
