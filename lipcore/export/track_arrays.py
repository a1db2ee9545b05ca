"""A track as an ``.npz`` file, and the checks that every loaded track passes."""

import numpy as np

from lipcore import files
from lipcore.errors import InputError
from lipcore.files import Arrays, StrPath
from lipcore.geometry.contours import POINTS
from lipcore.media import pictures
from lipcore.results.face import FACE_VALUES, POSE_NAMES, Face
from lipcore.results.measures import AREAS
from lipcore.results.tracks import Track

VERSION = 2
MAX_BYTES = 16 * 2**30

# The arrays that have a row each: their type, and a row's shape.
_ROWS = {
    "frames": ("int64", ()),
    "times": ("float64", ()),
    "track_ids": ("int64", ()),
    "confidence": ("float32", ()),
    "outer": ("float32", (POINTS, 2)),
    "inner": ("float32", (POINTS, 2)),
    "face": ("float32", (FACE_VALUES,)),
    "pose": ("float32", (len(POSE_NAMES),)),
    "hidden": ("float32", ()),
}


def save(track: Track, path: StrPath) -> None:
    """Write the newest format."""
    files.save_arrays(path, "track", VERSION, track.arrays(), compress=False)


def load(path: StrPath) -> Track:
    """Read any format."""
    version, arrays = files.load_arrays(path, "track", versions=(1, 2), max_bytes=MAX_BYTES)
    return checked(_from_format_1(arrays) if version == 1 else arrays, path)


def checked(arrays: Arrays, path: StrPath) -> Track:
    """The reverse of ``Track.arrays``. Errors name ``path``."""
    rows, areas = _size(arrays, "frames"), [name for name in AREAS if name in arrays]
    forms = {
        **{name: (dtype, (rows, *shape)) for name, (dtype, shape) in _ROWS.items()},
        **dict.fromkeys(areas, ("float32", (rows,))),
        "cuts": ("float64", (_size(arrays, "cuts"),)),
        "shape": ("int64", (2,)),
        "complete": ("bool", ()),
    }
    for name, form in forms.items():
        if name not in arrays or (arrays[name].dtype.name, arrays[name].shape) != form:
            raise InputError(f"{path}: the track's {name!r} is missing or malformed")

    frames, times, cuts = arrays["frames"], arrays["times"], arrays["cuts"]
    if rows == 0:
        raise InputError(f"{path}: the track has no rows")
    frame_steps = np.sign(np.diff(frames))
    if frames[0] < 0 or (frame_steps < 0).any() or not np.isfinite(times).all():
        raise InputError(f"{path}: the track's frames and times are not in order")
    if (disagree := np.sign(np.diff(times)) != frame_steps).any():
        raise InputError(
            f"{path}: the track's frames and times are not in order "
            f"at frame {frames[disagree.argmax() + 1]}"
        )
    if not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
        raise InputError(f"{path}: the track's cuts are not in order")
    height, width = arrays["shape"].tolist()
    if min(height, width) < 1 or height * width > pictures.MAX_PIXELS:
        raise InputError(f"{path}: the track's frames cannot be {width} x {height}")

    return Track(
        frames=frames,
        times=times,
        track_ids=arrays["track_ids"],
        confidence=arrays["confidence"],
        outer=arrays["outer"],
        inner=arrays["inner"],
        face=Face(arrays["face"], arrays["pose"]),
        hidden=arrays["hidden"],
        areas={name: arrays[name] for name in areas},
        cuts=cuts,
        shape=(height, width),
        complete=bool(arrays["complete"]),
    )


def _from_format_1(arrays: Arrays) -> Arrays:
    """Format 1 has no pose, no cover and no cuts."""
    rows = _size(arrays, "frames")
    return arrays | {
        "pose": np.full((rows, len(POSE_NAMES)), np.nan, np.float32),
        "hidden": np.full(rows, np.nan, np.float32),
        "cuts": np.empty(0),
    }


def _size(arrays: Arrays, name: str) -> int:
    return arrays[name].size if name in arrays else 0
