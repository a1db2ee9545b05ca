"""Where to cut a lip-reading crop: the alignment that auto_avsr and AV-HuBERT models expect."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError
from lipcore.geometry.contours import LEFT, RIGHT, Points
from lipcore.results.face import Face
from lipcore.results.tracks import Track
from lipcore.windows import ComplexPoints, Window, as_complex

CROP_SIDE = 96
"""The crop's side on the mean face's 256 x 256 canvas."""

_MEAN_FACE = np.array([102.07 + 94.27j, 156.36 + 93.58j, 129.00 + 135.90j, 129.31 + 157.82j])
_MEAN_SPREAD = 46.0  # the mouth's width on that canvas
_SMOOTHING = 0.25  # seconds either way: 13 frames at 25 fps


def four_points(outer: Points, inner: Points, face: Face) -> Points:
    """(..., 4, 2): the eye on the picture's left, the other, the nose tip and the mouth's
    center."""
    center = (outer.mean(axis=-2) * 3 + inner.mean(axis=-2) * 2) / 5  # of 12 + 8 points
    return np.concatenate([face.eyes, face.nose[..., None, :], center[..., None, :]], axis=-2)


def windows(track: Track) -> list[Window]:
    """The crop's window in each row of a track that has one row for each frame.

    Its scale comes from the face. Without one, it comes from the mouth's median width over the
    whole clip, which keeps spreading and rounding.
    """
    if not track.found.any():
        raise InputError("no lips were found, so there is nothing to crop")
    points = as_complex(four_points(track.outer, track.inner, track.face))
    if np.isfinite(points).all(axis=1).sum() >= track.found.sum() / 2:
        return aligned(track.times, points)
    across = as_complex(track.outer[:, RIGHT] - track.outer[:, LEFT])
    centers, axes = _smoothed(track.times, _filled(track.times, np.c_[points[:, 3], across])).T
    axes *= np.nanmedian(np.abs(across)) / np.abs(axes) * CROP_SIDE / _MEAN_SPREAD
    return list(map(Window, centers.tolist(), axes.tolist()))


def aligned(times: NDArray[Any], points: ComplexPoints) -> list[Window]:
    """The windows for (frames, 4) points as in ``four_points``, which are NaN in gaps."""
    points = _filled(times, points)
    middles = points.mean(axis=1, keepdims=True)
    shapes = _smoothed(times, points - middles)  # the head's travel is followed, not smoothed
    mean_face = _MEAN_FACE - _MEAN_FACE.mean()
    to_canvas = (shapes.conj() * mean_face).sum(axis=1) / (np.abs(shapes) ** 2).sum(axis=1)
    return list(
        map(Window, (middles[:, 0] + shapes[:, 3]).tolist(), (CROP_SIDE / to_canvas).tolist())
    )


def _filled(times: NDArray[Any], points: ComplexPoints) -> ComplexPoints:
    """Fill gaps linearly, and repeat the first and the last good frame."""
    good = np.isfinite(points).all(axis=1)
    return np.stack([np.interp(times, times[good], each[good]) for each in points.T], axis=1)


def _smoothed(times: NDArray[Any], values: ComplexPoints) -> ComplexPoints:
    """A centered moving mean, which narrows toward the ends."""
    reach = np.minimum(np.minimum(times - times[0], times[-1] - times), _SMOOTHING) + 1e-6
    first, last = (
        np.searchsorted(times, times - reach),
        np.searchsorted(times, times + reach, "right"),
    )
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    return (sums[last] - sums[first]) / (last - first)[:, None]
