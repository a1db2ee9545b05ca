"""Where to cut a lip-reading crop: the alignment that auto_avsr and AV-HuBERT models expect."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.geometry.contours import Points
from lipcore.results.face import Face
from lipcore.windows import ComplexPoints, Window

CROP_SIDE = 96
"""The crop's side on the mean face's 256 x 256 canvas."""
MEAN_SPREAD = 46.0
"""The mouth's width on that canvas."""
SMOOTHING = 0.25
"""Seconds either way: 13 frames at 25 fps."""

_MEAN_FACE = np.array([102.07 + 94.27j, 156.36 + 93.58j, 129.00 + 135.90j, 129.31 + 157.82j])
_MOUTH = 3  # its place among the four points


def four_points(outer: Points, inner: Points, face: Face) -> Points:
    """(..., 4, 2): the eye on the picture's left, the other, the nose tip and the mouth's
    center."""
    center = (outer.mean(axis=-2) * 3 + inner.mean(axis=-2) * 2) / 5  # of 12 + 8 points
    return np.concatenate([face.eyes, face.nose[..., None, :], center[..., None, :]], axis=-2)


def aligned(times: NDArray[Any], points: ComplexPoints) -> list[Window]:
    """The windows for (frames, 4) points as in ``four_points``, which are NaN in gaps."""
    points = filled_face(times, points)
    middles = points.mean(axis=1, keepdims=True)
    shapes = _smoothed(times, points - middles)  # the head's travel is followed, not smoothed
    mean_face = _MEAN_FACE - _MEAN_FACE.mean()
    to_canvas = (shapes.conj() * mean_face).sum(axis=1) / (np.abs(shapes) ** 2).sum(axis=1)
    centers = middles[:, 0] + shapes[:, _MOUTH]
    return list(map(Window, centers.tolist(), (CROP_SIDE / to_canvas).tolist()))


def by_mouth(times: NDArray[Any], corners: ComplexPoints, width: float) -> list[Window]:
    """The windows where there is no face, for (frames, 2) centers and corner-to-corner vectors.

    The scale comes from the mouth's usual ``width``, which keeps spreading and rounding.
    """
    centers, axes = _smoothed(times, filled(times, corners)).T
    axes *= width / np.abs(axes) * CROP_SIDE / MEAN_SPREAD
    return list(map(Window, centers.tolist(), axes.tolist()))


def filled(times: NDArray[Any], points: ComplexPoints) -> ComplexPoints:
    """Fill gaps linearly, and repeat the first and the last good frame."""
    good = np.isfinite(points).all(axis=1)
    if good.all():
        return points
    return np.stack([np.interp(times, times[good], each[good]) for each in points.T], axis=1)


def filled_face(times: NDArray[Any], points: ComplexPoints) -> ComplexPoints:
    """As ``filled``, but where only the mouth was seen, the face moves with it."""
    if np.isfinite(points).all():
        return points
    mouth = points[:, _MOUTH, None]
    return filled(times, mouth) + filled(times, points - mouth)


def _smoothed(times: NDArray[Any], values: ComplexPoints) -> ComplexPoints:
    """A centered moving mean, which narrows toward the ends."""
    reach = np.minimum(np.minimum(times - times[0], times[-1] - times), SMOOTHING) + 1e-6
    first = np.searchsorted(times, times - reach)
    last = np.searchsorted(times, times + reach, "right")
    sums = np.zeros((len(values) + 1, values.shape[1]), np.complex128)
    np.cumsum(values, axis=0, out=sums[1:])
    return (sums[last] - sums[first]) / (last - first)[:, None]
