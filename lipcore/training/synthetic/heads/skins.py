"""Unroll a photo's face into a skin for the head, with its lips exactly on the head's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from lipcore.geometry import contours
from lipcore.training import teachers
from lipcore.training.data import datasets, formats, labels
from lipcore.training.synthetic.heads.model import Array, HeadModel

SETS = {"london": 2.0, "canada": 2.0, "helen": 1.5, "muct": 0.5, "portraits": 1.5, "house": 1.0}
"""The sets that give skins, and how likely each of their faces is to be chosen."""

DENSITY = 16
"""A skin's pixels in a centimeter of ``HeadModel.flat``."""
SIZE = (512, 448)
_ORIGIN = np.array([256, 192])
_GRID = 4  # the warp is computed at every so many pixels

_LEAST_MOUTH = 56  # pixels; smaller faces are too soft
_MOST_TURN = 0.22  # the sine of the yaw; past it one cheek is stretched
_MOST_APERTURE = 0.22  # of the mouth's width
_SHUT = 0.025  # likewise
_SHORT_OF_OPENING = 0.72  # of a parted lip; its inner label is not exact, and teeth would smear it
_USUAL_THICKNESS = (0.093, 0.115)  # of the mean head's lips, over the span of the eyes

# Face Mesh points for the Multi-PIE landmarks of the jaw, the brows, the nose and the eyes.
_JAW = (127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356)
_BROWS = (70, 63, 105, 66, 107, 336, 296, 334, 293, 300)
_NOSE = (168, 197, 5, 4, 98, 97, 2, 326, 327)
_EYES = (33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380)
MESH_LANDMARKS = np.array(_JAW + _BROWS + _NOSE + _EYES)
_FOREHEAD = (162, 54, 67, 10, 297, 284, 389)


@dataclass(frozen=True)
class Portrait:
    """A nearly frontal face in a photo: its Face Mesh points and its (2, 32, 2) lips."""

    path: Path
    mesh: Array
    lips: Array
    weight: float = 1.0


@dataclass(frozen=True)
class Skin:
    """A face, unrolled. Colors are RGB from 0 to 255.

    Attributes
    ----------
    pixels : (height, width, 3) float32
    tone, lip_color : (3,)
    fullness : (2,)
        The upper and lower lip's thickness, over the mean head's.
    shut : bool
        Whether the photo shows the seam of shut lips.
    """

    pixels: Array
    tone: Array
    lip_color: Array
    fullness: Array
    shut: bool


def to_pixels(flat: Array) -> Array:
    """Where points of ``HeadModel.flat`` lie in a skin."""
    return (flat * (DENSITY, -DENSITY) + _ORIGIN).astype(np.float32)


def portraits(root: Path, dataset: str, *, held_out: bool) -> Iterator[Portrait]:
    """The large, nearly frontal faces of one of ``SETS`` whose lips are surely labelled."""
    with np.load(teachers.labels_file(root, dataset)) as file:
        names, meshes, all_arcs = file["name"], file["mesh"], file["arcs"]
    photos = {photo.name: photo for photo in datasets.photos(root, dataset)}
    # MUCT's own labels are coarser than the teacher's.
    by_people = {} if dataset == "muct" else labels.people_labels(root, dataset)
    for name, mesh, arcs in zip(names, meshes, all_arcs, strict=True):
        photo = photos.get(name)
        if photo is None or photo.held_out != held_out or np.isnan(arcs).any():
            continue
        width = np.linalg.norm(arcs[0, 0, 0] - arcs[0, 0, -1])
        across = mesh[_JAW[-2]] - mesh[_JAW[1]]
        if (
            width < _LEAST_MOUTH
            or abs(across[2]) > _MOST_TURN * np.linalg.norm(across)
            or np.linalg.norm(arcs[0, 2, 5] - arcs[0, 3, 5]) > _MOST_APERTURE * width
            or np.linalg.norm(arcs[0] - arcs[1], axis=-1).mean() > 0.025 * width
        ):
            continue
        lips = formats.to_contours(arcs.mean(axis=0))
        if photo in by_people:
            theirs = formats.to_contours(by_people[photo])
            if np.linalg.norm(theirs[0] - lips[0], axis=-1).mean() > 0.06 * width:
                continue
            lips = theirs
        yield Portrait(photo.path, mesh[:, :2], lips, SETS[dataset])


def unroll(model: HeadModel, rgb: Array, mesh: Array, lips: Array) -> Skin:
    """Make a skin of the face with the (468, 2) mesh and the (2, 32, 2) lips in a picture."""
    thickness = np.linalg.norm((lips[0] - lips[1])[[contours.TOP, contours.BOTTOM]], axis=1)
    eye_span = np.linalg.norm(mesh[33] - mesh[263])
    shrink = min(1.0, 11 * DENSITY / eye_span)  # the outer corners are 9 cm apart
    rgb = cv2.resize(rgb, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    mesh, lips = ((points + 0.5) * shrink - 0.5 for points in (mesh, lips))

    source = _warp(model, mesh, lips)
    pixels = cv2.remap(rgb, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    oval = mesh[[*_JAW, *_FOREHEAD[::-1]]]
    oval = oval.mean(axis=0) + 0.94 * (oval - oval.mean(axis=0))
    face = cv2.fillPoly(np.zeros(rgb.shape[:2], np.uint8), [oval.round().astype(np.int32)], (255,))
    known = cv2.remap(face, source, None, cv2.INTER_NEAREST) & _front(model)
    skin = _complete(pixels.astype(np.float32), known)

    inside = np.zeros(SIZE[::-1], np.uint8)
    cv2.fillPoly(inside, [to_pixels(model.flat_border).round().astype(np.int32)], (1,))
    return Skin(
        skin,
        tone=np.median(skin[::4, ::4][known[::4, ::4] > 0], axis=0),
        lip_color=np.percentile(skin[inside > 0], 60, axis=0).astype(np.float32),
        fullness=np.clip(thickness / eye_span / _USUAL_THICKNESS, 0.5, 1.5),
        shut=_is_shut(lips),
    )


def _is_shut(lips: Array) -> bool:
    width = np.linalg.norm(lips[0, contours.LEFT] - lips[0, contours.RIGHT])
    return bool(np.linalg.norm(lips[1, contours.TOP] - lips[1, contours.BOTTOM]) < _SHUT * width)


def with_lipstick(model: HeadModel, skin: Skin, color: Array, strength: float) -> Array:
    """A skin's pixels with the lips painted; their creases and shading stay."""
    cover = contours.coverage(contours.outline(to_pixels(model.flat_border)), SIZE[::-1])
    lips = cover > 0
    pixels = skin.pixels.copy()
    painted = color * pixels[lips].mean(axis=1, keepdims=True) / skin.lip_color.mean()
    pixels[lips] += strength * cover[lips, None] * (painted - pixels[lips])
    return pixels


@cache
def _front(model: HeadModel) -> Array:
    """The part of a skin that a frontal photo shows without much stretching."""
    front = np.zeros(SIZE[::-1], np.uint8)
    x, y = to_pixels(np.array([0, 0.5])).astype(int).tolist()
    return cv2.ellipse(front, (x, y), (8 * DENSITY, 9 * DENSITY), 0, 0, 360, (255,), -1)


@cache
def _spline_weights(model: HeadModel) -> Array:
    """The linear map from a photo's landmarks and lip border to where a coarse grid lies in it."""
    marks = model.flat[model.landmarks[: len(MESH_LANDMARKS)]]
    knots = to_pixels(np.r_[marks, model.flat_border])
    # The jaw's landmarks are vague, so the spline only passes near them.
    slack = np.r_[np.full(len(_JAW), 300.0), np.zeros(len(knots) - len(_JAW))]
    x, y = np.meshgrid(*((np.arange(side // _GRID) + 0.5) * _GRID - 0.5 for side in SIZE))
    spline = RBFInterpolator(knots, np.eye(len(knots)), smoothing=slack)
    return spline(np.c_[x.ravel(), y.ravel()]).reshape(*x.shape, -1).astype(np.float32)


@cache
def _lip_pixels(model: HeadModel) -> list[tuple[Array, Array, Array, Array]]:
    """For each lip: its pixels' rows and columns in a skin, and how far each is along the arc
    (0 to 16) and from the border to the seam (0 to 1)."""
    lips = []
    for arc in contours.smooth_arcs(to_pixels(model.flat_border)):
        y, x = np.mgrid[: SIZE[1], int(arc[0, 0]) + 1 : int(arc[-1, 0]) + 1]
        seam = _ORIGIN[1] - DENSITY * model.flat_seam((x - _ORIGIN[0]) / DENSITY)
        border = np.interp(x, *arc.T)
        inward = (y - border) / (seam - border + 1e-6)
        along = np.interp(x, arc[:, 0], np.linspace(0, contours.RIGHT, len(arc)))
        on = (inward > 0) & (inward <= 1)
        lips.append((y[on], x[on], along[on], inward[on]))
    return lips


def _warp(model: HeadModel, mesh: Array, lips: Array) -> Array:
    """(height, width, 2): where each pixel of a skin lies in the photo."""
    coarse = _spline_weights(model) @ np.r_[mesh[MESH_LANDMARKS], lips[0]].astype(np.float32)
    source = cv2.resize(coarse, SIZE, interpolation=cv2.INTER_LINEAR)
    for (y, x, along, inward), arc in zip(
        _lip_pixels(model), (contours.UPPER, contours.LOWER), strict=True
    ):
        outer, inner = (
            np.stack([np.interp(along, np.arange(contours.ARC), axis) for axis in line.T], axis=1)
            for line in lips[:, arc]
        )
        source[y, x] = outer + (inner - outer) * inward[:, None] * (
            1 if _is_shut(lips) else _SHORT_OF_OPENING
        )
    return source


def _complete(pixels: Array, known: Array) -> Array:
    """Even out the photo's light, and continue the skin past the known pixels."""
    coarse = (SIZE[0] // 8, SIZE[1] // 8)
    weight = cv2.resize(known, coarse, interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    small = cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA)

    def spread(*sigmas: float) -> Array:
        weighted = np.dstack([small * weight, weight])
        total = sum(cv2.GaussianBlur(weighted, (0, 0), s) * 0.05**i for i, s in enumerate(sigmas))
        return (total[..., :3] + 1e-6 * small.mean((0, 1))) / (total[..., 3:] + 1e-6)  # type: ignore[index]

    light = spread(4, 12).mean(axis=2, keepdims=True) + 4
    gain = np.clip(np.average(light, weights=weight + 1e-9) / light, 0.6, 1.7) ** 0.7
    gain = gain.astype(np.float32)
    pixels = pixels * cv2.resize(gain, SIZE)[..., None]
    small *= gain
    # Outside, the pores and stubble of a patch of cheek go on, mirrored.
    (left, top), (right, bottom) = to_pixels(np.array([[3.6, -0.8], [5.6, -4.5]])).astype(int)
    patch = pixels[top:bottom, left:right]
    grain = patch - cv2.GaussianBlur(patch, (0, 0), 2.5)
    margins = (top, SIZE[1] - bottom, left, SIZE[0] - right)
    outside = cv2.resize(spread(1.5, 4, 12).astype(np.float32), SIZE)
    outside += cv2.copyMakeBorder(grain, *margins, cv2.BORDER_REFLECT)
    share = np.clip(2 * cv2.resize(cv2.GaussianBlur(weight, (0, 0), 0.8), SIZE) - 1, 0, 1)
    return cv2.blendLinear(pixels, outside, share, 1 - share)
