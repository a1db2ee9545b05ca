"""A clip's ``.npz``: a track file of the person's rows, which also says where the crops belong."""

import numpy as np

from lipcore import files
from lipcore.cropping.pasting import Site
from lipcore.errors import InputError
from lipcore.export import track_arrays


def save(site: Site, path: files.StrPath) -> None:
    """Write a file that ``Track.load`` reads too."""
    arrays = site.track.arrays() | {
        "crop_times": site.times,
        "crop_matrices": site.matrices,
        "crop_shape": np.array(site.shape),
        "clip_span": np.array([site.start, site.end]),
    }
    files.save_arrays(path, "track", track_arrays.VERSION, arrays, compress=False)


def load(path: files.StrPath) -> Site:
    """Read what ``save`` wrote."""
    _, arrays = files.load_arrays(
        path, "track", versions=[track_arrays.VERSION], max_bytes=track_arrays.MAX_BYTES
    )
    names = ("crop_times", "crop_matrices", "crop_shape", "clip_span")
    if not arrays.keys() >= set(names):
        raise InputError(f"{path}: a track, but not one that `lipcore clips` wrote beside a clip")
    times, matrices, shape, span = parts = [arrays[name] for name in names]
    if not (
        all(each.dtype.kind in "fi" and np.isfinite(each).all() and each.size for each in parts)
        and (times.ndim, matrices.shape, span.shape) == (1, (times.size, 2, 3), (2,))
        and shape.shape in ((2,), (3,))
    ):
        raise InputError(f"{path}: the places of the clip's crops are malformed")
    start, end = span.tolist()
    return Site(track_arrays.checked(arrays, path), start, end, times, matrices, tuple(shape))
