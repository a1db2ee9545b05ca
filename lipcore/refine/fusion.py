"""The fused method: the paper's color fields and level set, started from the network's contours
and held near them."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry import contours
from lipcore.geometry.contours import POINTS, Points
from lipcore.kernels import Picture
from lipcore.media.region import Region, values_at
from lipcore.models import spaces
from lipcore.models.mixture import Mixture
from lipcore.refine import fields
from lipcore.refine.fields import Field
from lipcore.results.lips import Lips
from lipcore.settings import FusedSettings
from lipcore.windows import as_complex, mouth_window

_SIZE = 128  # the mouth's size in the region; lengths below are in these pixels
_EXTENT = 1.3, 1.05
_SMALLEST_MOUTH = 48  # below it the network has seen every pixel there is
_MARGIN = 2.5  # samples keep this far from the network's edge
_RING = 12.0  # and those of the skin this near
_SAMPLES = 600
_RELEVANCE = 2.0
_SCORE_LIMIT = 3.0
_CURVATURE = 2.0
_DURATION = 8.0
_ALONG_NORMAL = np.linspace(-7, 7, 15, dtype=np.float32)


def refine(
    lips: Lips,
    picture: Picture,
    generic: tuple[Mixture, Mixture],
    settings: FusedSettings,
    rng: np.random.Generator,
) -> Lips:
    """The network's lips, moved onto the color edges. Without color they come back unchanged."""
    assert lips.inner is not None
    window = mouth_window(as_complex(lips.outer))
    region = Region(picture, window, _SIZE, _EXTENT)
    if abs(window.axis) < _SMALLEST_MOUTH or not spaces.has_color(region.pixels):
        return lips
    outer, inner = region.from_picture(lips.outer), region.from_picture(lips.inner)
    features = spaces.opponent(cv2.GaussianBlur(region.pixels, (0, 0), 0.8))
    to_outer, to_inner = (_distance(contour, features.shape[:2]) for contour in (outer, inner))
    on_lips = (to_outer < -_MARGIN) & (to_inner > _MARGIN)
    if on_lips.sum() < 50:
        return lips

    def adapted(mixture: Mixture, mask: NDArray[np.bool_]) -> Mixture:
        samples = fields.draw(features, mask, _SAMPLES, rng)
        if len(samples):  # a change of light shifts these features, so first shift the model
            mixture = mixture._replace(
                means=mixture.means + samples.mean(axis=0) - mixture.weights @ mixture.means
            )
        for _ in range(3):
            mixture = mixture.adapted(samples, _RELEVANCE)
        return mixture

    # Light comes from above, so each lip and the skin beside it get models of their own.
    middle = (inner[contours.UPPER] + inner[contours.LOWER]) / 2
    seam = np.interp(
        np.arange(features.shape[1]), np.maximum.accumulate(middle[:, 0]), middle[:, 1]
    )
    above = np.arange(len(features))[:, None] < seam
    as_lip, as_skin = np.zeros((2, *above.shape), np.float32)
    for half in (above, ~above):
        near = half & (to_outer < _RING)
        as_lip[near] = adapted(generic[0], half & on_lips).log_likelihood(features[near])
        as_skin[near] = adapted(generic[1], near & (to_outer > _MARGIN)).log_likelihood(
            features[near]
        )
    outer = _follow(outer, to_outer, as_lip - as_skin, settings)

    if (in_opening := to_inner < -_MARGIN).sum() > 50:
        as_opening = adapted(generic[1], in_opening).log_likelihood(features).astype(np.float32)
        inner = _follow(inner, to_inner, as_opening - as_lip, settings)
    points = as_complex(region.to_picture(np.r_[outer, inner]))
    shut = lips.stage == "closed"
    result = Lips.from_points(points, shut, lips.shape, lips.confidence, lips.face)
    return replace(lips, outer=result.outer, inner=result.inner, stage=result.stage)


def _distance(contour: Points, shape: tuple[int, ...]) -> Field:
    """The signed distance to a contour, negative inside."""
    share = contours.coverage(contours.outline(contour), (shape[0], shape[1]))
    inside, outside = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
        for mask in (share > 0.5, share <= 0.5)
    )
    whole = np.where(share > 0.5, 0.5 - inside, outside - 0.5).clip(-99, 99)
    return np.where((share > 0) & (share < 1), 0.5 - share, whole)


def _follow(
    contour: Points, distance: Field, inside_score: Field, settings: FusedSettings
) -> Points:
    """Let the level set settle between color's push and a spring to the contour, and move the
    contour's points along their normals to where it did."""
    push = cv2.GaussianBlur(
        inside_score.clip(-_SCORE_LIMIT, _SCORE_LIMIT) / _SCORE_LIMIT, (0, 0), 1
    )
    speed = (push - distance / (settings.reach * _SIZE)).clip(-1, 1)
    phi = kernels.evolve_level_set(distance, speed, curvature=_CURVATURE, duration=_DURATION)
    normals = contours.normals(contour)
    inside = (
        0.5 - values_at(phi, contour[:, None] + normals[:, None] * _ALONG_NORMAL[:, None])
    ).clip(0, 1)
    before = (
        0.5 - values_at(distance, contour[:, None] + normals[:, None] * _ALONG_NORMAL[:, None])
    ).clip(0, 1)
    shifts = (inside - before).sum(axis=1)
    shifts = (np.roll(shifts, 1) + 2 * shifts + np.roll(shifts, -1)) / 4
    # At the corners shadow, not color, makes the edge.
    trust = np.minimum(np.abs(np.sin(np.arange(POINTS) * 2 * np.pi / POINTS)) * 1.5, 1)
    return contour + normals * (shifts * trust * settings.trust)[:, None]
