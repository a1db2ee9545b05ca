"""A track as CSV, NumPy, Praat and auto_avsr files."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lipcore import files
from lipcore.cropping import alignment
from lipcore.errors import InputError
from lipcore.export import praat, track_arrays
from lipcore.results.measures import Unit
from lipcore.results.tracks import Track

SUFFIXES = (".csv", ".npz", ".TextGrid", ".Collection", ".pkl")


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
        with partial.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".csv":
                file.writelines(_csv(track, unit, mm_per_pixel))
            elif suffix == ".textgrid":
                file.writelines(praat.text_grid(track))
            else:
                file.writelines(praat.collection(track, unit, mm_per_pixel))


def load(path: files.StrPath) -> Track:
    """Read an ``.npz`` file that ``save`` wrote."""
    return track_arrays.load(path)


def _csv(track: Track, unit: Unit, mm_per_pixel: float | None) -> Iterator[str]:
    columns = track.columns(unit=unit, mm_per_pixel=mm_per_pixel)
    # In eye distances an aperture is a few hundredths.
    formats = ["%d", "%.6f", "%d", "%d", "%.3f", "%s"] + ["%.6g"] * len(track.measures)
    line = ",".join(formats + ["%.2f"] * (len(columns) - len(formats))) + "\n"
    yield ",".join(columns) + "\n"
    for start in range(0, len(track), 1024):
        rows = zip(
            *(column[start : start + 1024].tolist() for column in columns.values()), strict=True
        )
        yield "".join(line % row for row in rows).replace("nan", "")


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
