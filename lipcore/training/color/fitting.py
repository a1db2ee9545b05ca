"""The recipe for the color method's corner templates, generic color models and confidence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from lipcore import models, progress
from lipcore.errors import InputError
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.kernels import Cascade, Picture
from lipcore.locate import corners, outline, viola_jones
from lipcore.media import photos
from lipcore.media.region import Region
from lipcore.methods.color import evolved
from lipcore.models import color, spaces
from lipcore.models.mixture import Mixture
from lipcore.refine import fields
from lipcore.results.lips import Lips
from lipcore.settings import ColorSettings
from lipcore.training import calibration
from lipcore.training.color import outlines
from lipcore.windows import Window

PCA_COMPONENTS = 50
CORNER_COMPONENTS = 3
COLOR_COMPONENTS = 5

_TAPER = 7.5  # pixels of the halved face
_PIXELS = 30_000  # for each color model
_PATCHES = 6000  # for each corner, at least
_VIEWS = 600  # for the outlines
_LEAST_FACES = 10
_WELL_PLACED = 0.13  # face sizes by which a mouth may be out of place, to learn its corners
_SAME_FACE = 0.25  # and to be that face's
_REFUSED = 0.004  # the share of true faces whose corners stay under the floor


def train(examples: Sequence[Example], start: Arrays, seed: int, views: int = _VIEWS) -> Arrays:
    """A color model's arrays, with the cascade and the calibration of ``start``.

    Corners are learned in the boxes that this cascade finds. The outlines are learned from that
    many ``views``, and stay near those of ``start`` if it has any.
    """
    cascade = models.part(start, "cascade")
    rng, detector = np.random.default_rng(seed), Cascade(**cascade)
    pixels: dict[str, list[NDArray[Any]]] = defaultdict(list)
    patches: dict[tuple[str, str], list[NDArray[Any]]] = defaultdict(list)
    mouths = []
    copies = -(-_PATCHES // len(examples))
    for example in progress.each(examples, "color"):
        picture = photos.picture_of(example.path)
        mouths.append(outlines.Mouth.cut(picture, example.corners, example.outer))
        region = Region(picture, example.corners)
        if spaces.has_color(region.pixels):
            outer = region.from_picture(example.outer)
            inside = contours.coverage(outer, region.pixels.shape[:2]) > 0.5
            for name, mask in zip(color.REGIONS, (inside, ~inside), strict=True):
                pixels[name].append(
                    fields.draw(region.pixels, mask, _PIXELS // len(examples) + 1, rng)
                )
        center, axis = example.corners
        for face in viola_jones.detect(detector, picture):
            if viola_jones.is_around(face, center, _WELL_PLACED):
                for side, point in {"left": center - axis / 2, "right": center + axis / 2}.items():
                    for _ in range(copies):
                        at, around = _patches(picture, face, point, rng)
                        patches[side, "corner"].append(at)
                        patches[side, "elsewhere"] += around
    if min(len(pixels["lips"]), len(patches["left", "corner"]) // copies) < _LEAST_FACES:
        raise InputError(f"the color method needs at least {_LEAST_FACES} frontal faces in color")

    parts = {"cascade": cascade}
    for side in ("left", "right"):
        parts[side] = _template(
            np.array(patches[side, "corner"]), np.array(patches[side, "elsewhere"]), seed
        )
    for space, features in spaces.SPACES.items():
        for name in color.REGIONS:
            mixture = fit_mixture(features(np.concatenate(pixels[name])), COLOR_COMPONENTS, seed)
            parts[color.mixture_name(space, name)] = mixture._asdict()
    return models.joined(**parts) | {
        "outline": outlines.train(mouths, views, start.get("outline"), rng),
        "calibration": start.get("calibration", np.zeros(color.CUES + 1)),
    }


def calibrated(arrays: Arrays, examples: Sequence[Example]) -> Arrays:
    """A model with its confidence and its corners' floors fitted on people that it has not seen."""
    model, settings = color.build(arrays), ColorSettings()
    margins, cues, overlaps = [], [], []
    for example in progress.each(examples, "calibration"):
        picture = photos.picture_of(example.path)
        for face in viola_jones.detect(model.cascade, picture):
            if viola_jones.is_around(face, example.corners.center, _SAME_FACE):
                mouth, margin = corners.both(model.corners, picture, face)
                margins.append(margin)
                mouth = outline.settled(model.outline, picture, mouth)
                if found := evolved(model, picture, mouth, settings, np.random.default_rng(0)):
                    lips = Lips(found.outer, None, (picture.height, picture.width), 1, None)
                    cues.append(found.cues)
                    overlaps.append(1 - scores.score(lips, example.truth).hammoude)
    if not cues:
        return arrays
    raised = np.quantile(margins, _REFUSED)
    floors = {name: arrays[name] + raised for name in ("left/floor", "right/floor")}
    return arrays | floors | {"calibration": calibration.fit(cues, overlaps).weights}


def fit_mixture(features: NDArray[Any], components: int, seed: int) -> Mixture:
    """k-means, then EM."""
    fitted = GaussianMixture(
        components, covariance_type="diag", init_params="kmeans", random_state=seed
    )
    fitted.fit(features.astype(float))
    return Mixture(fitted.weights_, fitted.means_, fitted.covariances_)


def _patches(
    picture: Picture, face: Window, corner: complex, rng: np.random.Generator
) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """The patch on a corner and two off it, each flat and followed by its place."""
    face = Window(
        face.center + face.axis * complex(*rng.normal(0, 0.005, 2)), face.axis * rng.normal(1, 0.02)
    )

    def patch(place: complex) -> NDArray[Any]:
        gray = corners.surroundings(picture, face, place, 1, 1).ravel()
        return np.r_[gray - gray.mean(), place.real, place.imag].astype(np.float32)

    place = corners.to_face(face, corner)
    return patch(place + complex(*rng.normal(0, 0.4, 2))), [
        patch(place + complex(*rng.normal(0, 4, 2))) for _ in range(2)
    ]


def _template(at: NDArray[Any], around: NDArray[Any], seed: int) -> Arrays:
    # A patch holds the whole mouth and the nose. Tapering it lets the components describe the
    # corner.
    y, x = (np.arange(side) - side // 2 for side in color.PATCH)
    taper = np.exp(-(x**2 / 1.5 + y[:, None] ** 2) / (2 * _TAPER**2)).ravel().astype(np.float32)
    shares = taper**2 / (taper**2).sum()
    tapered = (at[:, :-2] - (at[:, :-2] @ shares)[:, None]) * taper
    components = (
        PCA(PCA_COMPONENTS, random_state=seed).fit(corners.unit_length(tapered)).components_.T
        * taper[:, None]
    )
    basis = (components - shares[:, None] * components.sum(axis=0)).astype(np.float32)

    near, far = (corners.unit_length(each[:, :-2] @ basis) for each in (at, around))
    axes = linalg.eigh(np.cov(near.T), np.cov(far.T) + 1e-8 * np.eye(PCA_COMPONENTS))[1]
    at, around = np.c_[near @ axes, at[:, -2:]], np.c_[far @ axes, around[:, -2:]]
    corner, elsewhere = (fit_mixture(each, CORNER_COMPONENTS, seed) for each in (at, around))
    low, high = np.quantile(at[:, -2:], (0.005, 0.995), axis=0)
    return {
        "basis": basis,
        "axes": axes,
        "region": np.r_[low, high + 2].astype(int),
        "floor": np.quantile(corners.score(corner, elsewhere, at), 0.01),
        **models.joined(corner=corner._asdict(), elsewhere=elsewhere._asdict()),
    }
