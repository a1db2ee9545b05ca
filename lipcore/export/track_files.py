"""A track as CSV, NumPy, Praat, ELAN and auto_avsr files."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from lipcore import files
from lipcore.cropping import alignment
from lipcore.errors import InputError
from lipcore.export import elan, praat, track_arrays, track_csv
from lipcore.results.measures import Unit
from lipcore.results.tracks import Track

SUFFIXES = (".csv", ".npz", ".TextGrid", ".Collection", ".eaf", ".pkl")


def save(track: Track, path: files.StrPath, unit: Unit, mm_per_pixel: float | None) -> None:
    """Write the format that the suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in map(str.lower, SUFFIXES):
        raise InputError(f"{path}: a track is written as {', '.join(SUFFIXES)}")
    if suffix == ".npz":
        return track_arrays.save(track, path)
    with files.replacing(path) as partial:
        if suffix == ".pkl":
            partial.write_bytes(_landmarks(track))
            return
        if suffix == ".eaf":
            elan.write(track, partial)
            return
        with partial.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".csv":
                file.writelines(track_csv.lines(track, unit, mm_per_pixel))
            elif suffix == ".textgrid":
                file.writelines(praat.text_grid(track))
            else:
                file.writelines(praat.collection(track, unit, mm_per_pixel))


def load(path: files.StrPath) -> Track:
    """Read a CSV, which a spreadsheet may have saved as text, or else an ``.npz`` file."""
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return track_csv.load(path)
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: save the spreadsheet as CSV, and load that")
    if suffix != ".npz" and suffix in map(str.lower, SUFFIXES):
        raise InputError(f"{path}: this format lacks the contours; load the track's .npz or .csv")
    return track_arrays.load(path)


class _PortableArray:
    """Pickles as a call to ``numpy.array``, which NumPy 1 reads as well as NumPy 2."""

    def __init__(self, values: Any) -> None:
        self._values = values

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self._values,)


def _landmarks(track: Track) -> bytes:
    """auto_avsr's list: for each frame the eyes, the nose tip and the mouth's center, or None."""
    track = track.select()
    points = alignment.four_points(track.outer, track.inner, track.face)
    entries = [
        _PortableArray(each.tolist()) if np.isfinite(each).all() else None for each in points
    ]
    return pickle.dumps(entries, protocol=4)
