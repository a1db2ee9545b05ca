"""The color method from end to end: Ozgur et al."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import NoColorError
from lipcore.kernels import Picture
from lipcore.locate import corners, outline, viola_jones
from lipcore.media.region import Region
from lipcore.methods.method import Method
from lipcore.models import spaces
from lipcore.models.color import ColorModel, load
from lipcore.refine import curve, fields
from lipcore.refine.ellipses import USUAL_HEIGHT, Ellipses
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.settings import ColorSettings
from lipcore.windows import Window

_SMALLEST_AREA = 0.04  # in squared mouth widths
_LEAST_CONTRAST = 0.1  # of the potential, between the lips and the rest
_OUTLINE = 0.5, USUAL_HEIGHT


class Evolved(NamedTuple):
    """A curve that has come to lips, and the signs of how well it fits them."""

    outer: NDArray[np.float32]
    cues: list[float]
    """The first is the contrast."""


def find(
    model: ColorModel, picture: Picture, hint: Window | None, settings: ColorSettings, seed: int
) -> Iterator[Lips]:
    """The lips between the corners that the user gave, or else of each face, the largest first."""
    whole = Window(
        complex(picture.width - 1, picture.height - 1) / 2, min(picture.width, picture.height)
    )
    if not spaces.has_color(picture.sample(whole.warp(64, 64, 1), 64, 64)):
        raise NoColorError(
            "the color method needs color, and this picture is gray; use method='network'"
        )
    for mouth, face in [(hint, None)] if hint else mouths(model, picture, settings):
        rng = np.random.default_rng(seed)
        if lips := segment_mouth(model, picture, mouth, settings, rng, on_face=face is not None):
            lips.face = face
            yield lips


def mouths(
    model: ColorModel, picture: Picture, settings: ColorSettings
) -> Iterator[tuple[Window, Face]]:
    """The window on the lip corners of each face that has them (sections 2.1 and 2.2)."""
    for face in viola_jones.detect(
        model.cascade, picture, settings.smallest_face, settings.face_votes
    ):
        mouth, margin = corners.both(model.corners, picture, face)
        if margin > 0:
            half = abs(face.axis) / 2 * (1 + 1j)
            low, high = face.center - half, face.center + half
            mouth = outline.settled(model.outline, picture, mouth)
            yield mouth, Face.from_values([low.real, low.imag, high.real, high.imag, *[np.nan] * 6])


def segment_mouth(
    model: ColorModel,
    picture: Picture,
    mouth: Window,
    settings: ColorSettings,
    rng: np.random.Generator,
    *,
    on_face: bool = True,
) -> Lips | None:
    """The lips between two corners. Unless a face vouches for them, color must set them apart."""
    found = evolved(model, picture, mouth, settings, rng)
    if found is None or (not on_face and found.cues[0] < _LEAST_CONTRAST):
        return None
    confidence = model.calibration.overlap(found.cues)
    return Lips(found.outer, None, (picture.height, picture.width), confidence, None)


def evolved(
    model: ColorModel,
    picture: Picture,
    mouth: Window,
    settings: ColorSettings,
    rng: np.random.Generator,
) -> Evolved | None:
    """Sections 2.4, 2.5 and 3.3, between two corners."""
    region = Region(picture, mouth)
    ellipses = Ellipses(region, outline.estimated(model.outline, region))
    potentials = [
        fields.potential(space, model.mixtures, region, ellipses, settings, rng)
        for space in settings.spaces
    ]
    phi = curve.evolve(region, ellipses, potentials, settings, settings.duration)
    mask = curve.largest_component(phi)
    if not _SMALLEST_AREA * region.size**2 < mask.sum() < mask.size / 2:
        return None
    field = np.mean(potentials, axis=0)
    contrast = float(field[~mask].mean() - field[mask].mean())
    expected = ellipses.field(_OUTLINE) < 1
    agreement = np.count_nonzero(mask & expected) / np.count_nonzero(mask | expected)
    cues = [contrast, agreement, ellipses.outline.doubt, math.log(ellipses.outline.height)]
    return Evolved(region.to_picture(curve.contour(phi, mask)), cues)


METHOD = Method(
    name="color",
    settings=ColorSettings,
    load=load,
    in_photo=find,
    trainer="lipcore.training.custom:fit_color",
)
