"""ibug's ``.pts``: the 68 points of a face, or the 20 of its lips."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lipcore.evaluation.examples import Example
from lipcore.geometry import contours

_FACE_POINTS, _LIP_POINTS = 68, 20
_ARCS = (range(7), (0, 11, 10, 9, 8, 7, 6), range(12, 17), (12, 19, 18, 17, 16))
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


def read(text: str, picture: Path) -> Iterator[Example]:
    """The mouths in a file's text."""
    head, brace, rest = text.partition("{")
    body, closed, after = rest.partition("}")
    if not (brace and closed) or "{" in after:
        raise ValueError("a .pts file has one list of points between { and }")
    points = [_point(line) for line in body.splitlines() if line.strip()]
    declared = re.search(r"n_points\W*(\d{1,9})", head, re.IGNORECASE)
    if declared and int(declared[1]) != len(points):
        raise ValueError(f"n_points is {declared[1]}, but there are {len(points)} points")
    if len(points) == _FACE_POINTS:
        points = points[-_LIP_POINTS:]
    if len(points) % _LIP_POINTS:
        raise ValueError(
            f"expected the 68 points of a face or the 20 of its lips, not {len(points)}"
        )
    for lips in np.reshape(points, (-1, _LIP_POINTS, 2)) - 1:  # the format counts from 1
        arcs = [lips[list(arc)] for arc in _ARCS]
        outer, inner = contours.from_arcs(*arcs[:2]), contours.from_arcs(*arcs[2:])
        yield Example.from_contours(picture, outer, inner)


def _point(line: str) -> list[float]:
    """A comma separates x from y only where nothing else does; otherwise it is a decimal comma."""
    words = re.split(r"\s*[,;]?\s+[,;]?\s*|;", line.strip(" \t,;"))
    words = words[0].split(",") if len(words) == 1 else [word.replace(",", ".") for word in words]
    if len(words) != 2 or not all(map(_NUMBER.fullmatch, words)):
        raise ValueError(f"expected x and y, but a line reads {line.strip()[:60]!r}")
    return [float(word) for word in words]
