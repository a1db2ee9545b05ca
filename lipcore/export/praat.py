"""Praat's short text files: a TextGrid of stages and closures, and a tier for each measure."""

from collections.abc import Iterator

import numpy as np

from lipcore.results.measures import Unit
from lipcore.results.tracks import Track

_HEADER = 'File type = "ooTextFile"\nObject class = "{}"\n\n'


def text_grid(track: Track) -> Iterator[str]:
    """The lines of a TextGrid with a ``stage`` and a ``closure`` tier for each person."""
    yield _HEADER.format("TextGrid")
    yield from _grid(track)


def collection(track: Track, unit: Unit, mm_per_pixel: float | None) -> Iterator[str]:
    """The lines of one file with that TextGrid and a tier for each person and measure."""
    people = track.people()
    yield _HEADER.format("Collection")
    yield f'{1 + len(people) * len(track.measures)}\n"TextGrid"\n"lips"\n'
    yield from _grid(track)
    for suffix, person in people.items():
        for name, values in person.measures_in(unit, mm_per_pixel=mm_per_pixel).items():
            known = np.isfinite(values)
            # Of Praat's tiers this is the one that every version opens and that takes any value.
            yield f'"IntensityTier"\n"{name}{suffix}"\n{_domain(track)}{known.sum()}\n'
            yield from (
                f"{t:.6f} {value:.6g}\n"
                for t, value in zip(person.times[known], values[known], strict=True)
            )


def _domain(track: Track) -> str:
    edges = track.frame_edges()
    return f"{edges[0]:.6f} {edges[-1]:.6f}\n"


def _grid(track: Track) -> Iterator[str]:
    people, domain = track.people(), _domain(track)
    yield f"{domain}<exists>\n{2 * len(people)}\n"
    for suffix, person in people.items():
        closure = np.where(person.stage == "closed", "closed", "")
        for name, labels in {"stage": person.stage, "closure": closure}.items():
            intervals = person.intervals(labels)
            yield f'"IntervalTier"\n"{name}{suffix}"\n{domain}{len(intervals)}\n'
            yield from (f'{start:.6f} {end:.6f} "{label}"\n' for start, end, label in intervals)
