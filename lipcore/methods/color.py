"""The color method from end to end: Ozgur et al."""

from collections.abc import Iterator

import numpy as np

from lipcore.errors import NoColorError
from lipcore.kernels import Picture
from lipcore.locate import corners, viola_jones
from lipcore.media.region import Region
from lipcore.methods.method import Method
from lipcore.models import spaces
from lipcore.models.color import ColorModel, load
from lipcore.refine import curve, fields
from lipcore.refine.ellipses import Ellipses
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.settings import ColorSettings
from lipcore.windows import Window

_SMALLEST_AREA = 0.04  # in squared mouth widths
_LEAST_CONTRAST = 0.15  # of the potential, between the lips and the rest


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
        if lips := segment_mouth(model, picture, mouth, settings, np.random.default_rng(seed)):
            lips.face = face
            yield lips


def mouths(
    model: ColorModel, picture: Picture, settings: ColorSettings
) -> Iterator[tuple[Window, Face]]:
    """The window on the lip corners of each face that has them."""
    for face in viola_jones.detect(
        model.cascade, picture, settings.smallest_face, settings.face_votes
    ):
        (left, left_margin), (right, right_margin) = (
            corners.find(each, picture, face) for each in model.corners
        )
        if left_margin + right_margin > 0:
            half = abs(face.axis) / 2 * (1 + 1j)
            low, high = face.center - half, face.center + half
            values = [low.real, low.imag, high.real, high.imag, *[np.nan] * 6]
            yield Window((left + right) / 2, right - left), Face.from_values(values)


def segment_mouth(
    model: ColorModel,
    picture: Picture,
    mouth: Window,
    settings: ColorSettings,
    rng: np.random.Generator,
) -> Lips | None:
    """The lips between two corners, if color sets anything apart there."""
    region = Region(picture, mouth)
    ellipses = Ellipses(region)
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
    if contrast < _LEAST_CONTRAST:
        return None
    outer = region.to_picture(curve.contour(phi, mask))
    return Lips(outer, None, (picture.height, picture.width), min(contrast, 1), None)


METHOD = Method(
    name="color",
    settings=ColorSettings,
    load=load,
    in_photo=find,
    trainer="lipcore.training.custom:fit_color",
)
