"""Potential fields from adapted color models (Ozgur et al., sections 2.3 and 2.4)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.media.region import Region
from lipcore.models import spaces
from lipcore.models.mixture import Mixture
from lipcore.refine.ellipses import Ellipses
from lipcore.settings import ColorSettings

Field = NDArray[Any]


def draw(features: Field, mask: NDArray[np.bool_], count: int, rng: np.random.Generator) -> Field:
    """(count, D) random pixels from under a mask; none if it is empty."""
    places = np.flatnonzero(mask)
    return features.reshape(mask.size, -1)[
        places[rng.integers(max(len(places), 1), size=count * bool(len(places)))]
    ]


def adapt(
    generic: tuple[Mixture, Mixture],
    features: Field,
    ellipses: Ellipses,
    settings: ColorSettings,
    rng: np.random.Generator,
) -> tuple[Mixture, Mixture]:
    """Fit the lip model to the inside of one ellipse, and the non-lip model to the outside of
    another."""
    inside = ellipses.field(settings.lip_ellipse) < 1
    outside = ellipses.field(settings.skin_ellipse) > 1
    return (
        generic[0].adapted(draw(features, inside, settings.lip_samples, rng), settings.relevance),
        generic[1].adapted(draw(features, outside, settings.skin_samples, rng), settings.relevance),
    )


def score(mixtures: tuple[Mixture, Mixture], features: Field, settings: ColorSettings) -> Field:
    """The log likelihood ratio of non-lip to lip (eq. 2), median filtered and clipped."""
    lips, skin = (mixture.log_likelihood(features) for mixture in mixtures)
    return _filtered(skin - lips + np.log(settings.prior_ratio), settings)


def mapped(clipped: Field, ellipses: Ellipses, settings: ColorSettings) -> Field:
    """A clipped score shifted by its threshold and scaled into -1 to 1 (eq. 3): negative on
    lips."""
    lips = ellipses.values_on(settings.lip_ring, clipped, settings.lip_ring_samples).mean()
    skin = ellipses.values_on(settings.skin_ring, clipped, settings.skin_ring_samples).mean()
    shifted = clipped - (settings.threshold_weight * lips + (1 - settings.threshold_weight) * skin)
    return shifted / max(np.abs(shifted).max(), 1e-6)


def potential(
    space: str,
    mixtures: dict[str, tuple[Mixture, Mixture]],
    region: Region,
    ellipses: Ellipses,
    settings: ColorSettings,
    rng: np.random.Generator,
) -> Field:
    """S(x) for one color space, by the three steps above. ``"hue*"`` is the hue itself, mapped."""
    if space == "hue*":
        hue = spaces.hue(region.pixels)[..., 0]
        standard = (hue - hue.mean()) / (hue.std() + 1e-6) * settings.score_limit / 2
        return mapped(_filtered(standard, settings), ellipses, settings)
    features = spaces.SPACES[space](region.pixels)
    models = (
        adapt(mixtures[space], features, ellipses, settings, rng)
        if settings.adapt
        else mixtures[space]
    )
    return mapped(score(models, features, settings), ellipses, settings)


def _filtered(field: Field, settings: ColorSettings) -> Field:
    """Clipping commutes with the median, and after it 8 bits do: OpenCV's wide median takes no
    more."""
    scale = 127.5 / settings.score_limit
    levels = (field * scale + 128).clip(0, 255).astype(np.uint8)
    return (cv2.medianBlur(levels, settings.median_size).astype(np.float32) - 127.5) / scale
