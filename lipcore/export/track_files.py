"""A track as CSV, NumPy, Praat, ELAN and auto_avsr files."""

from pathlib import Path

from lipcore import files
from lipcore.errors import InputError
from lipcore.export import elan, landmarks, praat, track_arrays, track_csv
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
    if suffix == ".pkl":
        return landmarks.save_track(track, path)
    with files.replacing(path) as partial:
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
