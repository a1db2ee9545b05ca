"""Landmark files for the cropping code of auto_avsr and AV-HuBERT: a list with an entry a frame."""

import pickle
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.cropping import alignment
from lipcore.export import lips_files
from lipcore.geometry.contours import POINTS, Points
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track

Layout = Literal[4, 68]

# On their mean face, in eye distances and in the way from the nose's tip to the upper lip.
_HALF_EYE = 0.19
_NOSE_BASE = 0.43
_BRIDGE = {27: 0.0, 28: 0.37, 29: 0.69}  # of the way from between the eyes to the nose's tip
_CHUNK = 1024  # rows at a time


def points_of(track: Track, layout: Layout) -> Iterator[Points]:
    """The points in each row of a track that has one row a frame; NaN without lips or a face."""
    if layout not in (4, 68):
        raise ValueError(f"a landmark file has 4 or 68 points, not {layout}")
    for start in range(0, len(track), _CHUNK):
        rows = track.take(slice(start, start + _CHUNK))
        four = alignment.four_points(rows.outer, rows.inner, rows.face)
        yield from four if layout == 4 else _sixty_eight(four, rows)


def in_crops(
    track: Track, times: NDArray[np.float64], matrices: NDArray[np.float64], layout: Layout
) -> Iterator[Points]:
    """The points in each crop, from the row at its time, in the crop's own pixels."""
    for start in range(0, len(times), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        rows = track.take(np.searchsorted(track.times, times[chunk]))
        points = np.array(list(points_of(rows, layout))) - matrices[chunk, None, :, 2]
        yield from points @ np.linalg.inv(matrices[chunk, :, :2]).transpose(0, 2, 1)


def save(path: files.StrPath, entries: Iterable[Points | None]) -> None:
    """Pickle a list of arrays, with None for each entry that is unknown."""
    with files.replacing(path) as partial, partial.open("wb") as file:
        pickler = pickle.Pickler(file, protocol=4)
        pickler.fast = True  # no memo, which would keep every entry in memory
        pickler.dump(_Call(list, items=map(_portable, entries)))


def save_track(track: Track, path: files.StrPath, layout: Layout = 4) -> None:
    """Write the first face of each frame."""
    save(path, points_of(track.select(), layout))


class _Call:
    """Pickles as a call, whose result gets the ``items`` appended."""

    def __init__(self, function: Any, *arguments: Any, items: Iterator[Any] | None = None) -> None:
        self._recipe = function, arguments, None, items

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


def _portable(points: Points | None) -> _Call | None:
    """A call to ``numpy.array``, which NumPy 1 reads as well as NumPy 2."""
    if points is None or not np.isfinite(points).all():
        return None
    return _Call(np.array, points.tolist())


def _sixty_eight(four: Points, rows: Track) -> Points:
    """The lips, with the points of the eyes and the nose that their alignment reads.

    Their code averages all 68, so the points that lipcore does not know repeat the nose's tip.
    """
    left, right, tip = four[:, 0], four[:, 1], four[:, 2]
    points = np.repeat(tip[:, None], 68, axis=1)
    for index, share in _BRIDGE.items():
        points[:, index] = (left + right) / 2 * (1 - share) + tip * share
    points[:, 31:36] = (tip + _NOSE_BASE * (rows.outer[:, POINTS // 4] - tip))[:, None]
    for first, eye in (36, left), (42, right):
        points[:, first : first + 6] = eye[:, None]
        points[:, first] -= _HALF_EYE * (right - left)
        points[:, first + 3] += _HALF_EYE * (right - left)
    points[:, 48:] = _to_lip_points() @ np.concatenate([rows.outer, rows.inner], axis=1)
    return points


@cache
def _to_lip_points() -> Points:
    """``lips_files.points_68`` as a (20, 64) matrix over both contours: it is linear in them."""
    units = np.eye(2 * POINTS, dtype=np.float32).reshape(-1, 2, POINTS, 1).repeat(2, axis=3)
    columns = [
        lips_files.points_68(Lips(outer, inner, (1, 1), 1, None))[:, 0] for outer, inner in units
    ]
    return np.transpose(columns).astype(np.float32)
