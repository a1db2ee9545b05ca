"""A track as CSV, and back from it, also after someone has corrected it in a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.errors import InputError
from lipcore.export import sheets, track_arrays
from lipcore.files import Arrays, StrPath
from lipcore.geometry.contours import POINTS
from lipcore.results.face import POSE_NAMES
from lipcore.results.measures import Unit
from lipcore.results.tracks import FACE_COLUMNS, NO_ID, PIXEL_COLUMNS, POINT_COLUMNS, Track

MAX_BYTES = 2**31

_CHUNK = 1024  # rows held as text at once
_WHOLE = ("frame", "track_id", "found", "shot", "frame_width", "frame_height", "complete")
_FORMATS = {
    **dict.fromkeys(_WHOLE, "%d"),
    **dict.fromkeys((*POINT_COLUMNS, *FACE_COLUMNS, *POSE_NAMES), "%.2f"),
    "time": "%.6f",  # ELAN takes a time without a point for milliseconds
    "confidence": "%.3f",
    "hidden": "%.3f",
    "stage": "%s",
}
_MEASURE_FORMAT = "%.6g"  # in eye distances an aperture is a few hundredths

_REQUIRED = ("frame", "time", *POINT_COLUMNS)
_OPTIONAL = (
    *_WHOLE[1:],
    *("confidence", "hidden"),
    *(*FACE_COLUMNS, *POSE_NAMES, *PIXEL_COLUMNS.values()),
)
_LARGEST = 2**31  # no count, time or coordinate of a track comes near it
_LONGEST_STEP = 1000  # seconds between frames: more is a time whose decimal point was lost
_FURTHEST = 2  # frame sizes outside the frame: further is a point whose decimal point was lost
_MOST_DELETED = 10**6  # frames whose rows are made again


def lines(track: Track, unit: Unit, mm_per_pixel: float | None) -> Iterator[str]:
    """The text of ``Track.columns``. What is unknown is empty.

    The last column is never empty, because ELAN reads empty cells at a line's end as 0.
    """
    columns = track.columns(unit=unit, mm_per_pixel=mm_per_pixel)
    line = ",".join(_FORMATS.get(name, _MEASURE_FORMAT) for name in columns) + "\n"
    yield ",".join(columns) + "\n"
    for start in range(0, len(track), _CHUNK):
        chunk = (column[start : start + _CHUNK].tolist() for column in columns.values())
        yield "".join(line % row for row in zip(*chunk, strict=True)).replace("nan", "")


def load(path: StrPath) -> Track:
    """Read a track from its points. The cells of measures and stages are not read."""
    path = files.existing(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a track's CSV may have {MAX_BYTES // 2**30} GiB; use .npz")
    table = _Table(path)
    points = table.stacked(POINT_COLUMNS)
    ids, found = _owners(table, points)
    shape = _shape(table, points[found])
    contours = points.reshape(-1, 2, POINTS, 2)
    per_face = {
        "outer": contours[:, 0],
        "inner": contours[:, 1],
        "face": table.stacked(FACE_COLUMNS),
        "pose": table.stacked(POSE_NAMES),
        "hidden": table["hidden"].astype(np.float32),
    }
    for area, column in PIXEL_COLUMNS.items():
        if column in table.names:
            per_face[area] = table[column].astype(np.float32)
    for values in per_face.values():
        values[~found] = np.nan
    rows: Arrays = {
        "frames": table["frame"].astype(np.int64),
        "times": table["time"],
        "track_ids": ids,
        "confidence": np.where(found, np.nan_to_num(table["confidence"]), 0).astype(np.float32),
        **per_face,
    }
    order = _order(table, ids, found)
    whole = {
        "cuts": _cuts(table["time"][order], table["shot"][order]),
        "shape": np.array(shape),
        "complete": np.array(not (table["complete"] == 0).any()),
    }
    rows = _with_every_frame({name: values[order] for name, values in rows.items()}, path)
    track = track_arrays.checked(rows | whole, path)
    track.track_ids[:] = track.arrays()["track_ids"]  # for lips that were typed in without an id
    return track


class _Table:
    """A file's numbers by column, each of them within what a track can hold."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._columns, self._lines = sheets.read_numbers(path, _REQUIRED, _OPTIONAL, _WHOLE)
        self.names = set(self._columns)
        if len(self._lines) == 0:
            raise InputError(f"{path}: the track has no rows")
        for name, values in self._columns.items():
            self.refuse(np.abs(values) > _LARGEST, f"{name} is too large")
            if name in _WHOLE:
                self.refuse(values % 1 > 0, f"{name} is not a whole number")
        for name in ("frame", "time"):
            self.refuse(np.isnan(self[name]), f"{name} is empty")
        steps = np.diff(np.unique(self["time"]))
        if len(steps) and np.median(steps) > _LONGEST_STEP:
            raise InputError(
                f"{path}: the times have lost their decimal points; import the original into the "
                "spreadsheet with a point as the decimal mark"
            )

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        """A column; NaN if the file lacks it."""
        return self._columns[name] if name in self.names else np.full(len(self._lines), np.nan)

    def stacked(self, names: tuple[str, ...]) -> NDArray[np.float32]:
        return np.stack([self[name] for name in names], axis=1, dtype=np.float32)

    def refuse(self, wrong: NDArray[np.bool_], problem: str) -> None:
        """Name the first line that is wrong, if any is."""
        if wrong.any():
            raise InputError(f"{self.path}, line {self._lines[wrong.argmax()]}: {problem}")


def _owners(
    table: _Table, points: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each row's id, and whether it has lips.

    Clearing the points takes a row's lips away, and so does a 0 in ``found``. But a row that never
    had lips, and so has no id and no confidence, gets them by its points alone.
    """
    ids = np.nan_to_num(table["track_id"], nan=NO_ID).astype(np.int64)
    table.refuse(ids < NO_ID, "track_id is negative")
    never_had_lips = (ids == NO_ID) & ~(table["confidence"] > 0)
    empty = np.isnan(points)
    found = ~empty.all(axis=1) & ((table["found"] != 0) | never_had_lips)
    if (partly := found & empty.any(axis=1)).any():
        column = POINT_COLUMNS[empty[partly.argmax()].argmax()]
        table.refuse(partly, f"{column} is empty; give all the points of a row, or none")
    return np.where(found, ids, NO_ID), found


def _shape(table: _Table, points: NDArray[np.float32]) -> tuple[int, int]:
    """The frames' height and width; where the file does not say, the least that holds the lips."""
    shape = []
    for name, axis in (("frame_height", 1), ("frame_width", 0)):
        stated = table[name][np.isfinite(table[name])]
        if len(stated) == 0:
            shape.append(int(points[:, axis::2].max(initial=0)) + 2)
            continue
        table.refuse(np.abs(table[name] - stated[0]) > 0, f"{name} differs from the rows above")
        shape.append(size := int(stated[0]))
        for column in POINT_COLUMNS[axis::2]:
            outside = np.abs(table[column] - size / 2) > (_FURTHEST + 0.5) * size
            table.refuse(outside, f"{column} lies far outside the frame: is its decimal mark lost?")
    return shape[0], shape[1]


def _order(table: _Table, ids: NDArray[np.int64], found: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The rows by frame and id, however they were sorted, with no empty row beside another."""
    order = np.lexsort((ids, ~found, table["frame"]))
    frames, times = table["frame"][order], table["time"][order]
    same_frame = np.r_[False, np.diff(frames) == 0]
    again, astray = np.zeros((2, len(order)), bool)
    again[order] = same_frame & np.r_[False, np.diff(ids[order]) == 0] & found[order]
    table.refuse(again, "another row has the same frame and track_id")
    astray[order[1:]] = np.sign(np.diff(times)) != np.sign(np.diff(frames))
    table.refuse(astray, "the time does not rise with the frame: was it rounded, or mistyped?")
    return order[found[order] | ~same_frame]


def _cuts(times: NDArray[np.float64], shots: NDArray[np.float64]) -> NDArray[np.float64]:
    known = np.isfinite(shots)
    return np.unique(times[known][1:][np.diff(shots[known]) != 0])


def _with_every_frame(rows: Arrays, path: Path) -> Arrays:
    """A frame whose row was deleted gets one without lips, so later frames keep their places."""
    frames = rows["frames"]
    if frames[-1] - frames[0] - len(frames) > _MOST_DELETED:
        raise InputError(
            f"{path}: over {_MOST_DELETED} frames up to frame {frames[-1]} are missing"
        )
    deleted = np.setdiff1d(np.arange(frames[0], frames[-1]), frames)
    blank = {
        "frames": deleted,
        "times": np.interp(deleted, frames, rows["times"]),
        "track_ids": NO_ID,
        "confidence": 0,
    }
    places = np.searchsorted(frames, deleted)
    return {
        name: np.insert(values, places, blank.get(name, np.nan), axis=0)
        for name, values in rows.items()
    }
