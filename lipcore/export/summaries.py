"""A track's measures, summed up for each word, phone or other interval."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.errors import InputError
from lipcore.export import sheets, text_grids
from lipcore.export.tiers import Interval, Tiers
from lipcore.files import Arrays, StrPath
from lipcore.results.face import POSE_NAMES
from lipcore.results.measures import Unit
from lipcore.results.tracks import NO_ID, Track

_ABOUT = {
    **{"tier": str, "interval": int, "label": str, "start": float, "end": float},
    **{"track_id": int, "frames": int, "found": float},
}
_TEXTS = ("source", "tier", "label")
_STATISTICS = ("mean", "min", "min_time", "max", "max_time", "peak_velocity", "peak_velocity_time")
_MEANS_ONLY = (*POSE_NAMES[:2], "hidden")  # how far a row can be trusted; roll changes nothing
_TOLERANCE = 1e-6  # seconds: times pass through text with six decimals


def summarize(
    track: Track,
    intervals: StrPath | Iterable[Interval],
    *,
    tier: str | None = None,
    measures: Sequence[str] | None = None,
    unit: Unit = "px",
    mm_per_pixel: float | None = None,
) -> Arrays:
    """Each measure's mean, extremes and peak velocity, in each interval of a TextGrid.

    Parameters
    ----------
    track : Track
        From the recording that the intervals describe.
    intervals : str, path or iterable
        A TextGrid, or ``(start, end, label)`` for each interval, in seconds. An interval holds the
        frames from its start up to its end; if it falls between two frames, the nearer one.
    tier : str, optional
        The name of one of the TextGrid's interval tiers. By default, all of them.
    measures : sequence of str, optional
        Which of ``track.measures``. By default, all.
    unit : {"px", "eyes", "mm"}
        Of the measures. Velocities are in that unit a second.
    mm_per_pixel : float, optional
        The scale at the mouth, for ``"mm"``.

    Returns
    -------
    dict
        Columns for ``pandas.DataFrame``, with a row for each interval and each person in it:
        ``tier``, ``interval`` (its number, from 1), ``label``, ``start``, ``end``, ``track_id``,
        ``frames`` and the share of them ``found``. Then, for ``aperture`` and each other measure,
        ``aperture_mean``, ``_min``, ``_min_time``, ``_max``, ``_max_time``, ``_peak_velocity`` (the
        fastest, with its sign) and ``_peak_velocity_time``. Last, ``yaw_mean``, ``pitch_mean`` and
        ``hidden_mean``. An interval without lips has id -1 and NaN values.

    Examples
    --------
    >>> table = lipcore.summarize(track, [(0.0, 0.2, "hi"), (0.2, 0.6, "there")])
    >>> table["label"].tolist(), table["frames"].tolist(), table["aperture_max"].shape
    (['hi', 'there'], [5, 10], (2,))
    """
    measured = track.measures_in(unit, mm_per_pixel=mm_per_pixel)
    names = list(measured if measures is None else dict.fromkeys(measures))
    if not names or not set(names) <= set(measured):
        raise ValueError(f"measures must be some of {', '.join(measured)}, not {measures!r}")
    moving = track.velocities_in(unit, mm_per_pixel=mm_per_pixel)
    values, velocities = (np.stack([each[n] for n in names], axis=1) for each in (measured, moving))
    conditions = np.c_[track.face.pose[:, :2], track.hidden]

    about, numbers = [], []
    for described, rows in _groups(track, _tiers(intervals, tier)):
        about.append(described)
        statistics = _statistics(values[rows], velocities[rows], track.times[rows])
        numbers.append(np.r_[statistics.T.ravel(), _mean(conditions[rows])])
    columns = [f"{name}_{statistic}" for name in names for statistic in _STATISTICS]
    columns += [f"{name}_mean" for name in _MEANS_ONLY]
    table: Arrays = {
        name: np.array([row[place] for row in about], kind)
        for place, (name, kind) in enumerate(_ABOUT.items())
    }
    return table | dict(zip(columns, np.reshape(numbers, (-1, len(columns))).T, strict=True))


def save(tables: Sequence[Mapping[str, NDArray[Any]]], path: StrPath) -> None:
    """Write summaries, or data frames made of them, one under another as one CSV file."""
    names = list(dict.fromkeys(name for table in tables for name in table))
    texts = (str(text) for table in tables for name in _TEXTS for text in table.get(name, ()))
    # Excel needs the mark at the start to show phonetic symbols, and old readers stumble over it.
    encoding = "utf-8" if all(text.isascii() for text in texts) else "utf-8-sig"
    with files.replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, names, lineterminator="\n")
        writer.writeheader()
        for table in tables:
            for row in zip(*(table[name].tolist() for name in table), strict=True):
                writer.writerow(dict(zip(table, map(_cell, row), strict=True)))


def _cell(value: object) -> str | float:
    return sheets.cell(float(f"{value:.9g}") if isinstance(value, float) else value)


def _tiers(intervals: StrPath | Iterable[Interval], tier: str | None) -> Tiers:
    if not isinstance(intervals, str | os.PathLike):
        listed = [(float(start), float(end), str(label)) for start, end, label in intervals]
        for start, end, label in listed:
            if not start <= end:
                raise ValueError(f"the interval {label!r} goes from {start} to {end}")
        return {tier or "": listed}
    tiers = text_grids.read(intervals)
    if not tiers:
        raise InputError(f"{intervals}: the TextGrid has no interval tier")
    if tier is not None and tier not in tiers:
        raise InputError(
            f"{intervals}: no interval tier is named {tier!r}; there are {list(tiers)}"
        )
    return tiers if tier is None else {tier: tiers[tier]}


def _groups(track: Track, tiers: Tiers) -> Iterator[tuple[tuple[Any, ...], NDArray[np.intp]]]:
    """For each interval and person: the values of ``_ABOUT``, and their rows of the track."""
    times, starts = np.unique(track.times, return_index=True)
    starts, edges = np.r_[starts, len(track)], track.frame_edges()
    owners = track.arrays()["track_ids"]
    for name, intervals in tiers.items():
        for number, (start, end, label) in enumerate(intervals, 1):
            first, last = np.searchsorted(times, (start - _TOLERANCE, end - _TOLERANCE)).tolist()
            if first == last and edges[0] <= (middle := (start + end) / 2) < edges[-1]:
                last = int(np.searchsorted(edges, middle, side="right"))
                first = last - 1
            rows = np.arange(starts[first], starts[last])
            rows = rows[owners[rows] != NO_ID]
            for person in np.unique(owners[rows]).tolist() or [NO_ID]:
                own, frames = rows[owners[rows] == person], last - first
                yield (
                    (name, number, label, start, end, person, frames, len(own) / max(frames, 1)),
                    own,
                )


def _statistics(
    values: NDArray[np.float64], velocities: NDArray[np.float64], times: NDArray[np.float64]
) -> NDArray[np.float64]:
    """``_STATISTICS`` by measures, of (rows, measures) values, leaving out those that are NaN."""
    if len(times) == 0:
        return np.full((len(_STATISTICS), values.shape[1]), np.nan)
    results = [_mean(values)]
    for series, rank in ((values, -values), (values, values), (velocities, np.abs(velocities))):
        rows = np.nan_to_num(rank, nan=-np.inf).argmax(axis=0)
        best = series[rows, np.arange(len(rows))]
        results += [best, np.where(np.isnan(best), np.nan, times[rows])]
    return np.array(results)


def _mean(values: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)
