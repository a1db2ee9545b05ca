"""The recipe for the DBN tracker's prior, transition model and K_alpha, from model-labelled
clips."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from lipcore import models, progress
from lipcore.files import Arrays
from lipcore.filter.contour import STEP, ContourFilter
from lipcore.filter.mixed import Gaussians, MixedMotion
from lipcore.locate import rigid
from lipcore.media import photos, pictures
from lipcore.media.region import Region
from lipcore.models import shapes
from lipcore.models.dbn import DbnModel, Dynamics, Values
from lipcore.models.shapes import POSE
from lipcore.observe import dbn
from lipcore.observe.dbn import Detections
from lipcore.settings import DbnSettings
from lipcore.training.data import datasets, labels, mouths
from lipcore.training.dbn.sheets import stages_of
from lipcore.training.synthetic.degrade import Degrader
from lipcore.windows import ComplexPoints, as_complex, mouth_window

SHARPNESSES = (0.001, 0.003, 0.01, 0.03)
"""The values of K_alpha that cross-validation chooses from."""

_FOLDS = 4
_FRAMES = slice(20, 44)  # of each clip; GRID's first are silent
_SHORTEST = 3  # frames
_CROP = 60, (2.6, 2.2)  # a mouth's width in pixels, and the crop's size in mouth widths
_SPOILED = 0.3  # the share of frames seen through a bad camera, to learn what doubt means
_NOISE = 3  # gray levels, in the others
_ORDINARY = 0.8  # the share of errors that are no failures
_CAMERA = 0.08, 0.08, 0.04, 0.03  # the pose's deviation in a step: these heads barely move
_INFLATION = 2  # times the detections' errors are added to Sigma_S: the labels move too smoothly
_FLOOR = 1e-8  # a variance that keeps the covariances regular


class Clip(NamedTuple):
    """A clip's labelled contours, their stages, and the detections in each frame."""

    speaker: str
    contours: ComplexPoints
    stages: Values
    seen: list[Detections]
    """In a noisy or spoiled copy of the frame."""
    clean: ComplexPoints
    """The best detection in the frame as it is."""


def prior(root: Path, sets: Sequence[str]) -> Arrays:
    """p(theta) of eq. 11, from the uncropped pictures."""
    features = []
    uncropped = [name for name in sets if name not in ("fairface", *datasets.CLIP_SETS)]
    for photo, faces in labels.faces_by_photo(root, uncropped):
        for face in faces:
            if face.model_lips is not None and not photo.held_out:
                theta = shapes.theta_of(as_complex(face.model_lips).reshape(1, -1))
                height, width = photos.upright_shape(photo.path)
                features.append(rigid.prior_features(theta, width, height)[0])
    return {"prior": np.array([np.mean(features, axis=0), np.std(features, axis=0) + 0.01])}


def unknown(components: int) -> Arrays:
    """Dynamics that stand in while the rest of a model is tried."""
    length = POSE + components
    maps = np.tile(np.eye(length, length + 1), (4, 1, 1))
    still = Dynamics(maps, np.eye(length), np.eye(length), np.zeros(()), np.zeros(2))
    return models.joined(dynamics=still._asdict())


def train(root: Path, sets: Sequence[str], model: DbnModel, rng: np.random.Generator) -> Arrays:
    """The dynamics for a model that has all else."""
    clips = _observe(root, [name for name in sets if name in datasets.CLIP_SETS], model, rng)
    speakers = sorted({clip.speaker for clip in clips})
    errors = np.zeros(len(SHARPNESSES))
    for fold in progress.each(range(_FOLDS), "cross-validation"):
        left_out = speakers[fold::_FOLDS]
        dynamics = fit(model, [clip for clip in clips if clip.speaker not in left_out] or clips)
        for index, sharpness in enumerate(SHARPNESSES):
            tried = model._replace(dynamics=dynamics._replace(sharpness=np.array(sharpness)))
            errors[index] += sum(_error(tried, clip) for clip in clips if clip.speaker in left_out)
    best = fit(model, clips)._replace(sharpness=np.array(SHARPNESSES[errors.argmin()]))
    return models.joined(dynamics=best._asdict()) | {
        "cross_validation": np.c_[SHARPNESSES, errors / len(clips)]
    }


def fit(model: DbnModel, clips: Sequence[Clip]) -> Dynamics:
    """M(K) and Sigma_S of eq. 5, and how detections scatter."""
    states = [_states(model, clip.contours) for clip in clips]
    maps, covariance = transitions(states, [clip.stages for clip in clips])
    noises, misses = [], []
    for clip, labelled in zip(clips, states, strict=True):
        found = _states(model, np.array([seen.contours[0] for seen in clip.seen]))
        noises.append(found - _states(model, clip.clean))
        misses.append(found - labelled - np.median(found - labelled, axis=0))
    confidences = [model.calibration.overlap(seen.cues) for clip in clips for seen in clip.seen]
    scatter, doubt = _scatter(np.concatenate(noises), np.array(confidences))
    covariance += _INFLATION * _ordinary_covariance(np.concatenate(misses))
    covariance[:POSE, :POSE] += np.diag(np.square(_CAMERA))
    return Dynamics(maps, covariance, scatter, np.zeros(()), doubt)


def transitions(states: Sequence[Values], stages: Sequence[Values]) -> tuple[Values, Values]:
    """``Dynamics.maps`` by ridge regression of the change on the shape, and what they leave."""
    before = np.concatenate([each[:-1] for each in states])
    change = np.concatenate([np.diff(each, axis=0) for each in states])
    stage = np.concatenate([each[:-1] for each in stages])
    length = before.shape[1]
    maps, residuals = np.tile(np.eye(length, length + 1), (4, 1, 1)), change.copy()
    for index, rows in enumerate([stage == 0, stage == 1, stage == 2, stage >= 0]):
        if rows.any():
            ridge = Ridge(alpha=1).fit(before[rows, POSE:], change[rows, POSE:])
            slopes = ridge.coef_.reshape(length - POSE, -1)
            maps[index, POSE:, POSE:] += np.c_[slopes, ridge.intercept_]
            own = stage == index
            residuals[own, POSE:] -= before[own, POSE:] @ slopes.T + ridge.intercept_
    return maps, np.cov(residuals.T)


def _scatter(noises: Values, confidences: Values) -> tuple[Values, Values]:
    """The covariance of a detection of the usual confidence, and ``Dynamics.doubt``."""
    doubts = np.log(1.001 - confidences)
    usual = np.median(doubts)
    slope = Ridge(alpha=1).fit(doubts[:, None], np.log(_sizes(noises) + _FLOOR)).coef_[0]
    power = max(slope, 0)
    scaled = noises / np.exp(power * (doubts[:, None] - usual) / 2)
    return _ordinary_covariance(scaled), np.array([-power * usual, power])


def _ordinary_covariance(errors: Values) -> Values:
    """Without the largest errors, which are failures and no noise."""
    sizes = _sizes(errors)
    ordinary = errors[sizes <= np.quantile(sizes, _ORDINARY)]
    return np.cov(ordinary.T) + _FLOOR * np.eye(errors.shape[1])


def _sizes(errors: Values) -> Values:
    spread = Gaussians(np.cov(errors.T) + _FLOOR * np.eye(errors.shape[1]))
    return spread.distances(errors, np.zeros((1, 1, 1)))[0]


def _states(model: DbnModel, contours: ComplexPoints) -> Values:
    return model.space.states(contours / _CROP[0])


def _error(model: DbnModel, clip: Clip) -> float:
    """The mean distance of the filtered points from the labelled ones, in mouth widths."""
    motion, rng = MixedMotion(model.dynamics), np.random.default_rng(0)
    tracked = ContourFilter(clip.seen[0], model, motion, DbnSettings.particles, rng)
    errors = []
    for seen, truth in zip(clip.seen[1:], clip.contours[1:], strict=True):
        tracked.update(seen, STEP)
        errors.append(np.abs(tracked.contour - truth).mean())
    return float(np.mean(errors)) / _CROP[0]


def _observe(
    root: Path, sets: Sequence[str], model: DbnModel, rng: np.random.Generator
) -> list[Clip]:
    size, extent = _CROP
    degrader = Degrader(round(size * extent[0]), round(size * extent[1]), rng)
    clips = []
    frames = list(labels.faces_by_photo(root, sets))
    for _, group in groupby(progress.each(frames, "clips"), lambda frame: frame[0].path.parent):
        whole = list(group)
        clip = whole[_FRAMES] if len(whole) >= _FRAMES.start + _SHORTEST else whole
        labelled = [faces[0].model_lips for _, faces in clip if faces]
        lips = [each for each in labelled if each is not None]
        if clip[0][0].held_out or len(lips) < max(len(clip), _SHORTEST):
            continue
        lips = [mouths.shut(each) if mouths.gap(each) < mouths.SHUT_GAP else each for each in lips]
        window = mouth_window(as_complex(np.mean(lips, axis=0)[0]))
        contours, seen, clean = [], [], []
        for (photo, _), points in zip(clip, lips, strict=True):
            region = Region(photos.picture_of(photo.path), window, size, extent)
            contours.append(as_complex(region.from_picture(points)).ravel())
            around = shapes.theta_of(contours[-2:][0][None])
            rgb = region.pixels.round().astype(np.uint8)
            if rng.random() < _SPOILED:
                filmed = degrader.camera(rgb)
            else:
                filmed = (rgb + rng.normal(0, _NOISE, rgb.shape)).clip(0, 255).astype(np.uint8)
            plain, noisy = (
                dbn.detect(model, pictures.from_array(each), around, DbnSettings.detections)
                for each in (rgb, filmed)
            )
            clean.append(plain.contours[0])
            seen.append(noisy)
        stages = stages_of(np.array(lips))
        clips.append(Clip(clip[0][0].person, np.array(contours), stages, seen, np.array(clean)))
    return clips
