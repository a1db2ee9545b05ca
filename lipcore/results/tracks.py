"""A video's lips as a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError
from lipcore.files import Arrays, StrPath
from lipcore.geometry.contours import POINTS
from lipcore.media import pictures
from lipcore.results import measures
from lipcore.results.face import FACE_VALUES, Face
from lipcore.results.lips import Lips
from lipcore.results.measures import Unit

NO_ID = -1
VERSION = 1
MAX_BYTES = 16 * 2**30

# The arrays of a track file that have a row each: their type, and a row's shape.
_ROWS = {
    "frames": ("int64", ()),
    "times": ("float64", ()),
    "track_ids": ("int64", ()),
    "confidence": ("float32", ()),
    "outer": ("float32", (POINTS, 2)),
    "inner": ("float32", (POINTS, 2)),
    "face": ("float32", (FACE_VALUES,)),
}
_FACE_COLUMNS = (
    *("face_x0", "face_y0", "face_x1", "face_y1"),
    *(f"{point}_{axis}" for point in ("left_eye", "right_eye", "nose") for axis in "xy"),
)


class Storage(Protocol):
    """Writes and reads a track's files. The formats build on ``Track``, so they are plugged in."""

    def save(
        self, track: "Track", path: StrPath, unit: Unit, mm_per_pixel: float | None
    ) -> None: ...

    def load(self, path: StrPath) -> "Track": ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Track:
    """A row for each frame and face. A frame without lips has one row: id -1 and NaN points."""

    frames: NDArray[np.int64]
    times: NDArray[np.float64]
    """Seconds. With audio, 0 is its first sample."""
    track_ids: NDArray[np.int64]
    confidence: NDArray[np.float32]
    outer: NDArray[np.float32]
    """(rows, 32, 2), as in ``Lips``."""
    inner: NDArray[np.float32]
    face: Face
    """NaN where only the mouth was seen."""
    shape: tuple[int, int]
    """The upright frames' height and width."""
    complete: bool = True
    """False if the video broke after these frames."""

    storage: ClassVar[Storage]
    """``lipcore.export.track_files``, set when lipcore is imported."""

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def found(self) -> NDArray[np.bool_]:
        """Whether each row has lips."""
        return self.track_ids != NO_ID

    @property
    def share_found(self) -> float:
        """The share of the frames that have lips."""
        return len(np.unique(self.frames[self.found])) / max(len(np.unique(self.frames)), 1)

    @cached_property
    def measures(self) -> dict[str, NDArray[np.float64]]:
        """Each measure of ``Lips.measures`` for every row, in pixels; NaN without lips."""
        columns = {name: np.full(len(self), np.nan) for name in measures.POWERS}
        rows = np.flatnonzero(self.found)
        for chunk in np.array_split(rows, len(rows) // 4096 + 1):
            for name, values in measures.measure(self.outer[chunk], self.inner[chunk]).items():
                columns[name][chunk] = values
        return columns

    def measures_in(
        self, unit: Unit, *, mm_per_pixel: float | None = None
    ) -> dict[str, NDArray[np.float64]]:
        """The measures in ``"px"``, in ``"eyes"`` (each row's eye distance) or in ``"mm"``."""
        return measures.converted(self.measures, unit, self.face.eyes, mm_per_pixel)

    @cached_property
    def stage(self) -> NDArray[np.str_]:
        """Each row's stage; empty without lips."""
        return np.where(
            self.found, np.array(measures.STAGES)[measures.stage_index(self.measures)], ""
        )

    def lips(self, row: int) -> Lips | None:
        """One row as ``Lips``, for its masks."""
        if self.track_ids[row] == NO_ID:
            return None
        face = Face(self.face.values[row])
        return Lips(
            self.outer[row],
            self.inner[row],
            self.shape,
            float(self.confidence[row]),
            self.stage[row].item(),
            face if np.isfinite(face.nose[0]) else None,
            int(self.track_ids[row]),
        )

    def select(self, track_id: int | None = None) -> "Track":
        """Exactly one row for each frame: that id's, or with no id each frame's first."""
        wanted = self.found if track_id is None else self.track_ids == track_id
        if track_id is not None and not wanted.any():
            raise ValueError(f"the track has no id {track_id}; its ids are {self.ids}")
        order = np.lexsort((~wanted, self.frames))
        rows = order[np.unique(self.frames[order], return_index=True)[1]]
        table = {name: array[rows] for name, array in self._table().items()}
        for name, blank in zip(list(_ROWS)[2:], (NO_ID, 0, np.nan, np.nan, np.nan), strict=True):
            table[name][~wanted[rows]] = blank
        return replace(self, **self._fields(table))

    @property
    def ids(self) -> list[int]:
        """The ids of the people in the track."""
        return np.unique(self.track_ids[self.found]).tolist()

    def people(self) -> dict[str, "Track"]:
        """A ``select``ion for each id, keyed ``"_0"``, ``"_1"`` and so on; or the whole track,
        keyed ``""``, if no frame has two faces."""
        if len(np.unique(self.frames)) == len(self):
            return {"": self}
        return {f"_{track_id}": self.select(track_id) for track_id in self.ids}

    @property
    def fps(self) -> float:
        """The usual frame rate."""
        steps = np.diff(np.unique(self.times))
        return float(1 / np.median(steps)) if len(steps) else 25.0

    def frame_edges(self) -> NDArray[np.float64]:
        """The first frame's time, the times half way between frames, and the last frame's end."""
        times = np.unique(self.times)
        return np.r_[times[0], (times[:-1] + times[1:]) / 2, times[-1] + 1 / self.fps]

    def intervals(self, labels: NDArray[Any]) -> list[tuple[float, float, Any]]:
        """Start, end and label of each run of equal ``labels``, of which each frame has one."""
        edges = self.frame_edges().tolist()
        cuts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1), len(labels)]
        return [(edges[start], edges[end], labels[start].item()) for start, end in pairwise(cuts)]

    def closures(self, track_id: int | None = None) -> NDArray[np.float64]:
        """(N, 2): the start and end in seconds of each stretch with the mouth shut."""
        person = self.select(track_id)
        spans = [span for *span, shut in person.intervals(person.stage == "closed") if shut]
        return np.array(spans).reshape(-1, 2)

    def columns(self, *, unit: Unit = "px", mm_per_pixel: float | None = None) -> Arrays:
        """The CSV's columns by name. ``pandas.DataFrame(track.columns())`` makes a data frame."""
        columns: Arrays = {"frame": self.frames, "time": self.times, "track_id": self.track_ids}
        columns |= {"found": self.found, "confidence": self.confidence, "stage": self.stage}
        columns |= self.measures_in(unit, mm_per_pixel=mm_per_pixel)
        for name, points in {"outer": self.outer, "inner": self.inner}.items():
            columns |= {
                f"{name}_{'xy'[axis]}{i}": points[:, i, axis]
                for i in range(POINTS)
                for axis in (0, 1)
            }
        return columns | dict(zip(_FACE_COLUMNS, self.face.values.T, strict=True))

    def save(self, path: StrPath, *, unit: Unit = "px", mm_per_pixel: float | None = None) -> None:
        """Write the format that the suffix names; see docs/formats.md. Only ``.npz`` loads again.

        ``unit`` and ``mm_per_pixel`` are those of the measures. Points are always in pixels.
        """
        self.storage.save(self, path, unit, mm_per_pixel)

    def arrays(self) -> Arrays:
        """All that a track file holds."""
        return {**self._table(), "shape": np.array(self.shape), "complete": np.array(self.complete)}

    @classmethod
    def load(cls, path: StrPath) -> "Track":
        """Read an ``.npz`` file that ``save`` wrote."""
        return cls.storage.load(path)

    @classmethod
    def from_arrays(cls, arrays: Arrays, path: StrPath) -> "Track":
        """The reverse of ``arrays``, with checks. Errors name ``path``."""
        rows = arrays["frames"].size if "frames" in arrays else 0
        expected = {name: (dtype, (rows, *shape)) for name, (dtype, shape) in _ROWS.items()}
        for name, form in {**expected, "shape": ("int64", (2,)), "complete": ("bool", ())}.items():
            if name not in arrays or (arrays[name].dtype.name, arrays[name].shape) != form:
                raise InputError(f"{path}: the track's {name!r} is missing or malformed")
        height, width = arrays["shape"].tolist()
        frames, times = arrays["frames"], arrays["times"]
        in_order = rows and frames[0] == 0 and np.isin(np.diff(frames), (0, 1)).all()
        if not (
            in_order
            and np.isfinite(times).all()
            and (np.sign(np.diff(times)) == np.diff(frames)).all()
        ):
            raise InputError(f"{path}: the track's frames and times are not in order")
        if min(height, width) < 1 or height * width > pictures.MAX_PIXELS:
            raise InputError(f"{path}: the track's frames cannot be {width} x {height}")
        return cls(**cls._fields(arrays), shape=(height, width), complete=bool(arrays["complete"]))

    def _table(self) -> Arrays:
        return {name: getattr(self, name) for name in _ROWS} | {"face": self.face.values}

    @staticmethod
    def _fields(table: Arrays) -> dict[str, Any]:
        return {name: table[name] for name in _ROWS} | {"face": Face.from_values(table["face"])}

    def __repr__(self) -> str:
        frames = len(np.unique(self.frames))
        span = f"{self.times[0]:.2f} to {self.times[-1]:.2f} s, " if frames else ""
        broken = "" if self.complete else ", incomplete"
        return (
            f"Track({frames} frames, {span}lips in {self.share_found:.0%}, ids={self.ids}{broken})"
        )
