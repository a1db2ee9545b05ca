"""A video's lips as a table."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.files import Arrays, StrPath
from lipcore.geometry.contours import POINTS
from lipcore.results import measures, velocities
from lipcore.results.face import POSE_NAMES, Face
from lipcore.results.lips import Lips
from lipcore.results.measures import Stage, Unit

NO_ID = -1
Series = dict[str, NDArray[np.float64]]
"""Values by name, each with a row for each of a track's."""

POINT_COLUMNS = tuple(
    f"{contour}_{axis}{point}"
    for contour in ("outer", "inner")
    for point in range(POINTS)
    for axis in "xy"
)
FACE_COLUMNS = (
    *("face_x0", "face_y0", "face_x1", "face_y1"),
    *(f"{point}_{axis}" for point in ("left_eye", "right_eye", "nose") for axis in "xy"),
)
PIXEL_COLUMNS = {name: name.replace("_area", "_pixels") for name in measures.AREAS}
"""The columns that hold ``Track.areas`` in any unit, since the points cannot give them again."""

# Programs read these by position, so every other measure comes after the face's columns.
_FIRST_MEASURES = (
    *("aperture", "spread", "inner_width", "outer_height"),
    *("opening_area", "lip_area", "upper_thickness", "lower_thickness"),
)
_CHUNK = 4096  # rows measured at once, which bounds the temporary arrays
_UNKNOWN = np.empty(0, np.float32)


class Storage(Protocol):
    """Writes and reads a track's files. The formats build on ``Track``, so they are plugged in."""

    def save(
        self, track: "Track", path: StrPath, unit: Unit, mm_per_pixel: float | None
    ) -> None: ...

    def load(self, path: StrPath) -> "Track": ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Track:
    """A row for each frame and face. A frame without lips has one row: id -1 and NaN points.

    The points may be corrected in place. ``found``, ``stage``, the measures and every file follow
    them, at the cost of a pass over the points on each access: read them once, outside a loop.

    Attributes
    ----------
    frames, track_ids, confidence : ndarray
        (rows,). Rows are in the order of their frames, and within a frame of their ids.
    times : ndarray
        (rows,) seconds. With audio, 0 is its first sample.
    outer, inner : ndarray
        (rows, 32, 2), as in ``Lips``.
    face : Face
        With a first axis of rows. NaN where only the mouth was seen.
    shape : tuple of int
        The upright frames' height and width.
    complete : bool
        False if the video broke after these frames.
    hidden : ndarray
        (rows,) from 0 to 1: the share of the lips that something covers. NaN where it is not known.
    cuts : ndarray
        (N,): the times of the first frames of new shots.
    areas : dict
        ``teeth_area`` and ``tongue_area`` as (rows,) square pixels, if they were asked for.

    Examples
    --------
    >>> track = lipcore.track("talk.mp4")
    >>> len(track), track.ids, track.outer.shape
    (15, [0], (15, 32, 2))
    """

    frames: NDArray[np.int64]
    times: NDArray[np.float64]
    track_ids: NDArray[np.int64]
    confidence: NDArray[np.float32]
    outer: NDArray[np.float32]
    inner: NDArray[np.float32]
    face: Face
    shape: tuple[int, int]
    complete: bool = True
    hidden: NDArray[np.float32] = field(default_factory=lambda: _UNKNOWN)
    cuts: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    areas: dict[str, NDArray[np.float32]] = field(default_factory=dict)

    storage: ClassVar[Storage]
    """``lipcore.export.track_files``, set when lipcore is imported."""

    _measured: dict[int, Series] = field(default_factory=dict, init=False)
    """The measures last taken, under the checksum of what they were taken from."""

    def __post_init__(self) -> None:
        if self.hidden is _UNKNOWN:
            object.__setattr__(self, "hidden", np.full(len(self), np.nan, np.float32))

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def found(self) -> NDArray[np.bool_]:
        """Whether each row has lips."""
        return np.isfinite(self.outer[:, 0, 0])

    @property
    def share_found(self) -> float:
        """The share of the frames that have lips."""
        return len(np.unique(self.frames[self.found])) / max(len(np.unique(self.frames)), 1)

    @property
    def shots(self) -> NDArray[np.intp]:
        """Each row's shot, counted from 0."""
        return np.searchsorted(self.cuts, self.times, side="right")

    @property
    def measures(self) -> Series:
        """Each measure of ``Lips.measures`` for every row, in pixels; NaN without lips."""
        return {name: values.copy() for name, values in self._current_measures().items()}

    def measures_in(self, unit: Unit, *, mm_per_pixel: float | None = None) -> Series:
        """The measures in another unit.

        Parameters
        ----------
        unit : {"px", "eyes", "mm"}
            Pixels, the distance between the eyes, or millimeters.
        mm_per_pixel : float, optional
            The scale at the mouth, for ``"mm"``.

        Returns
        -------
        dict
            A (rows,) array for each measure. In ``"eyes"``, a row without a face is NaN.

        Raises
        ------
        InputError
            For ``"eyes"``, if there are lips but no row has a face.

        Examples
        --------
        >>> track.measures_in("mm", mm_per_pixel=0.8)["aperture"].shape
        (15,)
        """
        found = self.found
        only_a_mouth = found.any() and np.isnan(self.face.eyes[found]).all()
        face = None if only_a_mouth else self.face
        return measures.converted(self._current_measures(), unit, face, mm_per_pixel)

    @property
    def velocities(self) -> Series:
        """How fast each measure changes, in pixels a second; see ``velocities_in``."""
        return self.velocities_in("px")

    def velocities_in(self, unit: Unit, *, mm_per_pixel: float | None = None) -> Series:
        """How fast each measure changes, in a unit a second.

        A velocity is the slope of a quartic through the frames within 25 ms, and at least two on
        either side, so it does not lag. None reaches over a gap or a cut, or to another person.

        Parameters
        ----------
        unit, mm_per_pixel
            As in ``measures_in``.

        Returns
        -------
        dict
            A (rows,) array for each measure. NaN without lips, and for a frame on its own.

        Examples
        --------
        >>> track.velocities_in("eyes")["aperture"].shape
        (15,)
        """
        measured, owners = self.measures_in(unit, mm_per_pixel=mm_per_pixel), self._owners()
        order = np.argsort(owners, kind="stable")
        values = np.stack(list(measured.values()), axis=1)[order]
        goes_on = np.diff(self.frames[order]) == 1
        # In eyes, a row without a face has no spread, and is a gap too.
        for same in (owners[order], self.shots[order], np.isnan(measured["spread"][order])):
            goes_on &= same[1:] == same[:-1]
        result = np.empty_like(values)
        result[order] = velocities.slopes(values, self.times[order], goes_on)
        return dict(zip(measured, result.T, strict=True))

    @property
    def stage(self) -> NDArray[np.str_]:
        """Each row's stage; empty without lips."""
        return _stages(self._current_measures())

    def lips(self, row: int) -> Lips | None:
        """One row as ``Lips``, for its masks.

        Parameters
        ----------
        row : int
            The row's index, which is the frame's only where no frame has two faces.

        Returns
        -------
        Lips or None
            It shares the track's points. ``None`` if the row has no lips.

        Examples
        --------
        >>> track.lips(0).mask("upper").shape == track.shape
        True
        """
        outer, inner = self.outer[row], self.inner[row]
        face = Face(self.face.values[row], self.face.pose[row])
        if np.isnan(outer[0, 0]):
            return None
        track_id = self.track_ids[row] if self.track_ids[row] != NO_ID else self._owners()[row]
        return Lips(
            outer=outer,
            inner=inner,
            shape=self.shape,
            confidence=float(self.confidence[row]),
            stage=cast(Stage | None, _stages(measures.measure(outer, inner)).item() or None),
            face=face if np.isfinite(face.nose[0]) else None,
            track_id=int(track_id),
            hidden_estimate=float(self.hidden[row]),
        )

    def take(self, rows: ArrayLike | slice) -> "Track":
        """A copy of some rows, with their frame numbers and the cuts that lie between them.

        Parameters
        ----------
        rows : array_like or slice
            Rising indices, a mask or a slice.

        Returns
        -------
        Track

        Examples
        --------
        >>> track.take(slice(None, None, 5)).frames.tolist()
        [0, 5, 10]
        """
        index = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        times = self.times[index]
        inside = (self.cuts > times.min(initial=np.inf)) & (self.cuts <= times.max(initial=-np.inf))
        return replace(
            self,
            frames=self.frames[index],
            times=times,
            track_ids=self.track_ids[index],
            confidence=self.confidence[index],
            outer=self.outer[index],
            inner=self.inner[index],
            face=Face(self.face.values[index], self.face.pose[index]),
            hidden=self.hidden[index],
            cuts=self.cuts[inside],
            areas={name: values[index] for name, values in self.areas.items()},
        )

    def between(self, start: float, end: float) -> "Track":
        """A copy of the rows from one time up to, but not including, another.

        Parameters
        ----------
        start, end : float
            Seconds.

        Returns
        -------
        Track

        Examples
        --------
        >>> track.between(0.1, 0.19).frames.tolist()
        [3, 4]
        """
        return self.take(slice(*np.searchsorted(self.times, (start, end))))

    def select(self, track_id: int | None = None) -> "Track":
        """Exactly one row for each frame.

        Parameters
        ----------
        track_id : int, optional
            Whose rows. By default each frame's first face.

        Returns
        -------
        Track
            A copy, in which the frames without that person have no lips.

        Examples
        --------
        >>> track.select(0).ids
        [0]
        """
        owners = self._owners()
        wanted = self.found if track_id is None else owners == track_id
        if track_id is not None and (track_id == NO_ID or not wanted.any()):
            raise ValueError(f"the track has no id {track_id}; its ids are {self.ids}")
        order = np.lexsort((~wanted, self.frames))
        rows = order[np.unique(self.frames[order], return_index=True)[1]]
        person, absent = self.take(rows), ~wanted[rows]
        person.track_ids[:] = np.where(absent, NO_ID, owners[rows])
        person.confidence[absent] = 0
        for values in (person.outer, person.inner, person.face.values, person.hidden):
            values[absent] = np.nan
        for values in (person.face.pose, *person.areas.values()):
            values[absent] = np.nan
        return person

    @property
    def ids(self) -> list[int]:
        """The ids of the people in the track."""
        return np.unique(self._owners()[self.found]).tolist()

    def people(self) -> dict[str, "Track"]:
        """The track in parts that have one row a frame.

        Returns
        -------
        dict
            A ``select``ion for each id, keyed ``"_0"``, ``"_1"`` and so on; or the whole track,
            keyed ``""``, if no frame has two faces.

        Examples
        --------
        >>> list(track.people())
        ['']
        """
        if len(np.unique(self.frames)) == len(self):
            return {"": self}
        return {f"_{track_id}": self.select(track_id) for track_id in self.ids}

    @property
    def fps(self) -> float:
        """The usual frame rate."""
        steps = np.diff(np.unique(self.times))
        return float(1 / np.median(steps)) if len(steps) else 25.0

    def frame_edges(self) -> NDArray[np.float64]:
        """The first frame's time, the times half way between frames, and the last frame's end.

        Returns
        -------
        ndarray
            (frames + 1,) seconds.

        Examples
        --------
        >>> track.frame_edges()[:3].round(2).tolist()
        [0.0, 0.02, 0.06]
        """
        times = np.unique(self.times)
        return np.r_[times[0], (times[:-1] + times[1:]) / 2, times[-1] + 1 / self.fps]

    def intervals(self, labels: NDArray[Any]) -> list[tuple[float, float, Any]]:
        """The runs of equal labels. A cut ends a run too.

        Parameters
        ----------
        labels : ndarray
            One for each frame.

        Returns
        -------
        list
            The start and end in seconds, and the label, of each run.

        Examples
        --------
        >>> [label for start, end, label in track.intervals(track.times > 0.3)]
        [False, True]
        """
        edges = self.frame_edges().tolist()
        shots = self.shots[np.unique(self.frames, return_index=True)[1]]
        changes = (labels[1:] != labels[:-1]) | (shots[1:] != shots[:-1])
        starts = [0, *(np.flatnonzero(changes) + 1), len(labels)]
        return [(edges[start], edges[end], labels[start].item()) for start, end in pairwise(starts)]

    def closures(self, track_id: int | None = None) -> NDArray[np.float64]:
        """The stretches with the mouth shut.

        Parameters
        ----------
        track_id : int, optional
            Whose mouth. By default each frame's first.

        Returns
        -------
        ndarray
            (N, 2) start and end in seconds. Each reaches half way to the frames on either side.

        Examples
        --------
        >>> track.inner[5:7] = track.inner[5:7].mean(axis=1, keepdims=True)
        >>> any(start < 0.2 < end for start, end in track.closures())
        True
        """
        person = self.select(track_id)
        spans = [span for *span, shut in person.intervals(person.stage == "closed") if shut]
        return np.array(spans).reshape(-1, 2)

    def columns(self, *, unit: Unit = "px", mm_per_pixel: float | None = None) -> Arrays:
        """The CSV's columns. ``pandas.DataFrame(track.columns())`` makes a data frame.

        Parameters
        ----------
        unit, mm_per_pixel
            As in ``measures_in``. Points are always in pixels.

        Returns
        -------
        dict
            A (rows,) array for each name.

        Examples
        --------
        >>> list(track.columns())[:7]
        ['frame', 'time', 'track_id', 'found', 'confidence', 'stage', 'aperture']
        """
        measured = self.measures_in(unit, mm_per_pixel=mm_per_pixel)
        moving = self.velocities_in(unit, mm_per_pixel=mm_per_pixel)
        height, width = self.shape
        points = [
            contour[:, point, axis]
            for contour in (self.outer, self.inner)
            for point in range(POINTS)
            for axis in (0, 1)
        ]
        return {
            "frame": self.frames,
            "time": self.times,
            "track_id": self._owners(),
            "found": self.found,
            "confidence": self.confidence,
            "stage": self.stage,
            **{name: measured.pop(name) for name in _FIRST_MEASURES},
            **dict(zip(POINT_COLUMNS, points, strict=True)),
            **dict(zip(FACE_COLUMNS, self.face.values.T, strict=True)),
            **dict(zip(POSE_NAMES, self.face.pose.T, strict=True)),
            **measured,
            "hidden": self.hidden,
            **{PIXEL_COLUMNS[name]: values for name, values in self.areas.items()},
            **{f"{name}_velocity": values for name, values in moving.items()},
            "shot": self.shots,
            "frame_width": np.full(len(self), width),
            "frame_height": np.full(len(self), height),
            "complete": np.full(len(self), self.complete),
        }

    def save(self, path: StrPath, *, unit: Unit = "px", mm_per_pixel: float | None = None) -> None:
        """Write the track.

        Parameters
        ----------
        path : str or path
            Its suffix names the format: ``.csv``, ``.npz``, ``.TextGrid``, ``.Collection``,
            ``.eaf`` or ``.pkl``. The first two load again.
        unit, mm_per_pixel
            As in ``measures_in``. Points are always in pixels.

        Examples
        --------
        >>> track.save("lips.csv", unit="eyes")
        >>> track.save("lips.TextGrid")
        """
        self.storage.save(self, path, unit, mm_per_pixel)

    def arrays(self) -> Arrays:
        """All that an ``.npz`` file holds.

        Returns
        -------
        dict
            The arrays by name. They are the track's own, but for ``track_ids``, which follow the
            points.

        Examples
        --------
        >>> track.arrays()["pose"].shape
        (15, 3)
        """
        return {
            "frames": self.frames,
            "times": self.times,
            "track_ids": self._owners(),
            "confidence": self.confidence,
            "outer": self.outer,
            "inner": self.inner,
            "face": self.face.values,
            "pose": self.face.pose,
            "hidden": self.hidden,
            **self.areas,
            "cuts": self.cuts,
            "shape": np.array(self.shape),
            "complete": np.array(self.complete),
        }

    @classmethod
    def load(cls, path: StrPath) -> "Track":
        """Read a track.

        Parameters
        ----------
        path : str or path
            An ``.npz`` or a ``.csv`` that ``save`` wrote. A spreadsheet may have saved the CSV
            since. Measures and stages are taken from the points again.

        Returns
        -------
        Track

        Examples
        --------
        >>> track.save("lips.csv")
        >>> len(lipcore.Track.load("lips.csv"))
        15
        """
        return cls.storage.load(path)

    def _owners(self) -> NDArray[np.int64]:
        """The ids as the points have them: none where they were blanked, and where they were
        filled in, that of the nearest row of the shot that has one."""
        found = self.found
        owners = np.where(found, self.track_ids, NO_ID)
        filled, known = np.flatnonzero(found & (owners == NO_ID)), np.flatnonzero(owners != NO_ID)
        if len(filled):
            shots = self.shots
            owners[filled] = owners.max() + 1 + np.unique(shots[filled], return_inverse=True)[1]
            after = np.searchsorted(known, filled)
            for row, place in zip(filled, after, strict=True):
                near = [
                    at for at in known[max(place - 1, 0) : place + 1] if shots[at] == shots[row]
                ]
                if near:
                    owners[row] = owners[near[np.argmin(np.abs(np.subtract(near, row)))]]
        return owners

    def _chunks(self) -> Iterator[slice]:
        return (slice(start, start + _CHUNK) for start in range(0, max(len(self), 1), _CHUNK))

    def _current_measures(self) -> Series:
        checksum = 0
        for rows in self._chunks():
            for values in (self.outer, self.inner, self.face.values, self.face.pose):
                checksum = zlib.crc32(values[rows].tobytes(), checksum)
        measured = self._measured.get(checksum)
        if measured is None:
            parts = [
                measures.measure(
                    self.outer[rows],
                    self.inner[rows],
                    Face(self.face.values[rows], self.face.pose[rows]),
                )
                for rows in self._chunks()
            ]
            measured = {
                name: np.concatenate([part[name] for part in parts], dtype=np.float64)
                for name in parts[0]
            }
            missing = ~self.found
            for column in measured.values():
                column[missing] = np.nan
            self._measured.clear()
            self._measured[checksum] = measured
        return measured | {name: values.astype(np.float64) for name, values in self.areas.items()}

    def __repr__(self) -> str:
        frames = len(np.unique(self.frames))
        span = f"{self.times[0]:.2f} to {self.times[-1]:.2f} s, " if frames else ""
        broken = "" if self.complete else ", incomplete"
        return (
            f"Track({frames} frames, {span}lips in {self.share_found:.0%}, ids={self.ids}{broken})"
        )


def _stages(measured: Series) -> NDArray[np.str_]:
    names = np.array(measures.STAGES)[measures.stage_index(measured)]
    return np.where(np.isnan(measured["aperture"]), "", names)
