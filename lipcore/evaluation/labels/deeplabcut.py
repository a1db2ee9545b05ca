"""DeepLabCut's ``CollectedData_*.csv``: named points, with pixel centers at integers."""

import csv
import io
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipcore.evaluation.examples import EDGES, Edge, Marked, check_near
from lipcore.evaluation.meanings import Names, plain
from lipcore.media import photos

_LOG = logging.getLogger(__name__)
_HEADINGS = ("scorer", "individuals", "bodyparts", "coords")
_WORDS = {
    **dict.fromkeys(("upper", "top"), "upper"),
    **dict.fromkeys(("lower", "bottom"), "lower"),
    **dict.fromkeys(("inner", "inside"), "inner"),
    **dict.fromkeys(("outer", "outside"), "outer"),
    **dict.fromkeys(("left", "right"), "side"),
    **dict.fromkeys(("corner", "commissure"), "corner"),
    **dict.fromkeys(("middle", "mid", "center", "centre"), "middle"),
    **dict.fromkeys(("lips", "lip", "mouth", "of"), "lip"),
}
_WORD = re.compile("|".join(_WORDS))
_SMALLEST_MOUTH = 4  # pixels


class _Place(NamedTuple):
    """Where on the lips a named point lies. A corner has no ``edge``."""

    edge: Edge | None
    is_middle: bool = False


def read(text: str, find: Callable[[str], Path], names: Names) -> Iterator[Marked]:
    """The mouths in a file's text. ``find`` gives the picture for a path in it."""
    start = re.search(r'^"?scorer"? *([,;\t])', text, re.MULTILINE | re.IGNORECASE)
    if not start:
        raise ValueError("a DeepLabCut table starts with the rows scorer, bodyparts and coords")
    lines = csv.reader(io.StringIO(text[start.start() :], newline=None), delimiter=start[1])
    rows = [row for line in lines if any(row := [cell.strip() for cell in line])]
    header = {row[0].lower(): row for row in rows[: len(_HEADINGS)] if row[0].lower() in _HEADINGS}
    people = _columns(header)
    places = _places({name for columns in people.values() for name in columns}, names)
    first = min(
        column for columns in people.values() for pair in columns.values() for column in pair
    )
    without_corners = 0
    for row in rows[len(header) :]:
        name = "/".join(filter(None, row[:first]))
        if len(row) < len(header["coords"]) and not text.endswith(("\n", "\r")) and row is rows[-1]:
            raise ValueError(f"it is cut off in the row of {name}")
        for columns in people.values():
            points = {
                part: complex(*(_number(row, column, name) for column in pair))
                for part, pair in columns.items()
                if part in places
            }
            points = {part: point for part, point in points.items() if not np.isnan(point)}
            if sum(places[part].edge is None for part in points) == 2:
                yield _marked(find(name), points, places)
            elif points:
                without_corners += 1
    if without_corners:
        _LOG.info("%d mouths lack a corner, and are left out", without_corners)


def _columns(header: Mapping[str, list[str]]) -> dict[str, dict[str, tuple[int, int]]]:
    """For each individual and body part, the columns of x and y."""
    if not {"bodyparts", "coords"} <= set(header):
        raise ValueError("a DeepLabCut table starts with the rows scorer, bodyparts and coords")
    parts, individuals = header["bodyparts"], header.get("individuals")
    axes: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for column, axis in enumerate(map(str.lower, header["coords"])):
        if axis in ("x", "y"):
            found = axes[individuals[column] if individuals else "", parts[column]]
            if found.setdefault(axis, column) != column:
                raise ValueError(f"{parts[column]!r} has two columns {axis}")
    people: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for (individual, part), found in axes.items():
        if len(found) != 2:
            raise ValueError(f"{part!r} needs the columns x and y")
        people[individual][part] = found["x"], found["y"]
    return people


def _places(parts: set[str], names: Names) -> dict[str, _Place]:
    places = {part: place for part in sorted(parts) if (place := _place(part, names))}
    if sum(place.edge is None for place in places.values()) != 2:
        raise ValueError(
            f"exactly two of its body parts ({', '.join(sorted(parts))}) must be the mouth's "
            "corners; name them with --names, as in LC=left_corner,RC=right_corner"
        )
    if unused := parts - set(places):
        _LOG.info("not used, as no points of the lips: %s", ", ".join(sorted(unused)))
    return places


def _place(part: str, names: Names) -> _Place | None:
    """From a name such as ``topLeftInner``, all of whose words are about lips."""
    name = plain(names.translated(part))
    if _WORD.sub("", name).strip("0123456789"):
        if plain(part) in names.given and name not in ("ignore", "other"):
            raise ValueError(
                f"--names: {names.translated(part)!r} is none of left_corner, right_corner, "
                f"{', '.join(EDGES)}, ignore"
            )
        return None
    words = {_WORDS[word] for word in _WORD.findall(name)}
    for edge in EDGES:
        if set(edge.split("_")) <= words:
            return _Place(edge, is_middle="side" not in words)
    if words & {"upper", "lower"}:
        lip = "upper" if "upper" in words else "lower"
        raise ValueError(
            f"{part!r} could be on the lip's inner or outer edge; "
            f"say which with --names, as in {part}={lip}_outer"
        )
    return _Place(None) if words & {"side", "corner"} and "inner" not in words else None


def _number(row: list[str], column: int, name: str) -> float:
    cell = row[column] if column < len(row) else ""
    if cell.upper() in ("", "NA", "N/A", "#N/A"):
        return math.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell!r} in the row of {name} is no number") from None


def _marked(picture: Path, points: Mapping[str, complex], places: Mapping[str, _Place]) -> Marked:
    check_near(_as_pairs(list(points.values())), photos.upright_shape(picture))
    # Some labs mean the speaker's left, so only the picture tells which corner is which.
    left, right = sorted((points[p] for p in points if not places[p].edge), key=lambda at: at.real)
    if abs(right - left) < _SMALLEST_MOUTH:
        raise ValueError(f"the corners in {picture.name} are at one place")

    def local(point: complex) -> complex:
        return (point - left) / (right - left)

    on_edges, middles = {}, {}
    for edge in EDGES:
        parts = [part for part in points if places[part].edge == edge]
        if parts:
            on_edges[edge] = _as_pairs(
                sorted((points[p] for p in parts), key=lambda p: local(p).real)
            )
        if central := [local(points[part]) for part in parts if places[part].is_middle]:
            middles[edge] = min(central, key=lambda point: abs(point.real - 0.5))
    aperture = math.nan
    if "upper_inner" in middles and "lower_inner" in middles:
        gap = (middles["lower_inner"] - middles["upper_inner"]).imag
        aperture = max(gap, 0) * abs(right - left)
    return Marked(picture, _as_pairs([left, right]), on_edges, aperture)


def _as_pairs(points: list[complex]) -> np.ndarray:
    return np.c_[np.real(points), np.imag(points)]
