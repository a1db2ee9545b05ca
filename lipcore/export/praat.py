"""Praat's text files in their long form, one value a line, which other programs read too."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lipcore.export import tiers
from lipcore.results.face import POSE_NAMES
from lipcore.results.measures import Unit, converted
from lipcore.results.tracks import Track

_HEADER = 'File type = "ooTextFile"\nObject class = "{}"\n\n'
_EDGE = 1e-5  # seconds from the last value before a gap to the point that ends it


def text_grid(track: Track) -> Iterator[str]:
    """The lines of a TextGrid with ``tiers.of`` the track."""
    yield _HEADER.format("TextGrid")
    yield from _grid(track)


def collection(track: Track, unit: Unit, mm_per_pixel: float | None) -> Iterator[str]:
    """The lines of one file with that TextGrid, and a tier for each person and measure."""
    track.measures_in(unit, mm_per_pixel=mm_per_pixel)  # refuses eyes only if nobody has a face
    series = []
    for suffix, person in tiers.people(track).items():
        named = converted(person.measures, unit, person.face, mm_per_pixel)
        named |= dict(zip(POSE_NAMES, person.face.pose.T, strict=True))
        series += [(f"{name}{suffix}", person.times, values) for name, values in named.items()]
        series.append((f"hidden{suffix}", person.times, person.hidden.astype(float)))
    domain = _domain(*track.frame_edges()[[0, -1]], indent=0)

    yield _HEADER.format("Collection")
    yield f'size = {1 + len(series)}\nitem []:\nitem [1]:\nclass = "TextGrid"\nname = "lips"\n'
    yield from _grid(track)
    for number, (name, times, values) in enumerate(series, 2):
        # Of Praat's tiers this is the one that every version opens and that takes any value.
        yield f'item [{number}]:\nclass = "IntensityTier"\nname = "{name}"\n{domain}'
        yield from _points(times, values)


def _points(times: NDArray[np.float64], values: NDArray[np.float64]) -> Iterator[str]:
    """Praat draws a line through a tier's points, so a gap needs points that are undefined.

    A value holds half way to the first frame without one. Were that frame the next point, Praat
    would give nothing at the value's own time.
    """
    known = np.isfinite(values)
    change = np.flatnonzero(known[1:] != known[:-1])
    edges = (times[change] + times[change + 1]) / 2
    held = values[np.where(known[change], change, change + 1)]
    into_gap = np.where(known[change], _EDGE, -_EDGE)
    times = np.r_[times[known], edges, edges + into_gap]
    values = np.r_[values[known], held, np.full(len(edges), np.nan)]
    order = times.argsort()
    yield f"points: size = {len(order)}\n"
    points = zip(times[order].tolist(), values[order].tolist(), strict=True)
    for number, (time, value) in enumerate(points, 1):
        text = f"{value:.6g}".replace("nan", "--undefined--")
        yield f"points [{number}]:\n    number = {time:.6f}\n    value = {text}\n"


def _grid(track: Track) -> Iterator[str]:
    named, (first, last) = tiers.of(track), tiers.domain(track)
    yield f"{_domain(first, last, indent=0)}tiers? <exists> \nsize = {len(named)} \nitem []: \n"
    for number, (name, intervals) in enumerate(named.items(), 1):
        yield (
            f"    item [{number}]:\n"
            '        class = "IntervalTier" \n'
            f'        name = "{name}" \n'
            f"{_domain(first, last, indent=8)}"
            f"        intervals: size = {len(intervals)} \n"
        )
        for place, (start, end, label) in enumerate(intervals, 1):
            yield (
                f"        intervals [{place}]:\n"
                f"{_domain(start, end, indent=12)}"
                f'            text = "{label}" \n'
            )


def _domain(start: float, end: float, *, indent: int) -> str:
    return f"{'':{indent}}xmin = {start:.6f} \n{'':{indent}}xmax = {end:.6f} \n"
