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
from lipcore.filter.mixed import Evidence, MixedMotion
from lipcore.filter.particles import ParticleFilter
from lipcore.locate import rigid
from lipcore.media import photos
from lipcore.models import dbn as dbn_model
from lipcore.models import shapes
from lipcore.models.dbn import DbnModel, Dynamics, Values
from lipcore.models.shapes import POSE
from lipcore.observe import dbn
from lipcore.results import measures
from lipcore.settings import DbnSettings
from lipcore.training.data import datasets, labels, mouths
from lipcore.windows import as_complex

SHARPNESSES = (0.001, 0.003, 0.01, 0.03, 0.1)
"""The values of K_alpha that cross-validation chooses from."""

_FOLDS = 4
_CAMERA = np.array(
    [0.08, 0.08, 0.03, 0.02]
)  # per step: these clips' heads barely move, and others do


class Clip(NamedTuple):
    """A clip's labelled states, their stages, and what the observation model saw in each frame."""

    speaker: str
    states: Values
    stages: Values
    evidence: list[Evidence]


def prior(root: Path, sets: Sequence[str]) -> Arrays:
    """p(theta), from the uncropped pictures."""
    features = []
    for photo, faces in labels.faces_by_photo(
        root, [s for s in sets if s not in ("fairface", *datasets.CLIP_SETS)]
    ):
        for face in faces:
            if face.model_lips is not None and not photo.held_out:
                theta = shapes.theta_of(as_complex(face.model_lips).reshape(1, -1))
                height, width = photos.upright_shape(photo.path)
                features.append(rigid.prior_features(theta, width, height)[0])
    return {"prior": np.array([np.mean(features, axis=0), np.std(features, axis=0)])}


def train(root: Path, sets: Sequence[str], arrays: Arrays, rng: np.random.Generator) -> Arrays:
    """The dynamics for a model that has all else."""
    length = POSE + len(arrays["space/basis"])
    unknown = Dynamics(
        np.zeros((4, length, length + 1)), np.eye(length), np.eye(length), np.zeros(())
    )
    model = dbn_model.build(arrays | models.joined(dynamics=unknown._asdict()))
    clips = _observe(root, [name for name in sets if name in datasets.CLIP_SETS], model, rng)
    speakers = sorted({clip.speaker for clip in clips})
    errors = np.zeros(len(SHARPNESSES))
    for fold in progress.each(range(_FOLDS), "cross-validation"):
        left_out = speakers[fold::_FOLDS]
        dynamics = fit([clip for clip in clips if clip.speaker not in left_out])
        for index, sharpness in enumerate(SHARPNESSES):
            motion = MixedMotion(dynamics._replace(sharpness=np.array(sharpness)))
            errors[index] += sum(
                _error(model, motion, clip) for clip in clips if clip.speaker in left_out
            )
    best = fit(clips)._replace(sharpness=np.array(SHARPNESSES[errors.argmin()]))
    return models.joined(dynamics=best._asdict()) | {
        "cross_validation": np.c_[SHARPNESSES, errors / len(clips)]
    }


def fit(clips: Sequence[Clip]) -> Dynamics:
    """M(K) by ridge regression of the change on the shape, and the two covariances."""
    before = np.concatenate([clip.states[:-1] for clip in clips])
    change = np.concatenate([np.diff(clip.states, axis=0) for clip in clips])
    stages = np.concatenate([clip.stages[:-1] for clip in clips])
    length = before.shape[1]
    maps, residuals = np.tile(np.eye(length, length + 1), (4, 1, 1)), []
    for stage, rows in enumerate([*(stages == stage for stage in range(3)), stages >= 0]):
        ridge = Ridge(alpha=1).fit(before[rows, POSE:], change[rows, POSE:])
        maps[stage, POSE:, POSE:] += np.c_[ridge.coef_, ridge.intercept_]
        residuals.append(
            change[rows] - np.c_[np.zeros((rows.sum(), POSE)), ridge.predict(before[rows, POSE:])]
        )
    # How far a detection is from the label mostly stays from frame to frame. Only the rest is
    # noise.
    misses = [
        np.array([each.states.mean(axis=0) for each in clip.evidence]) - clip.states
        for clip in clips
    ]
    scatter = np.cov(np.concatenate([np.diff(each, axis=0) for each in misses]).T) / 2
    return Dynamics(
        maps, np.cov(np.concatenate(residuals[:3]).T) + 2 * scatter, scatter / 2, np.zeros(())
    )


def _error(model: DbnModel, motion: MixedMotion, clip: Clip) -> float:
    """The mean distance of the filtered points from the labelled ones, in mouth widths."""
    particle_filter = ParticleFilter(motion, DbnSettings.particles, np.random.default_rng(0))
    states = np.array([particle_filter.update(evidence) for evidence in clip.evidence])
    return float(np.abs(model.space.contours(states) - model.space.contours(clip.states)).mean())


def _observe(
    root: Path, sets: Sequence[str], model: DbnModel, rng: np.random.Generator
) -> list[Clip]:
    clips = []
    frames = [
        (photo, faces[0].model_lips if faces else None)
        for photo, faces in labels.faces_by_photo(root, sets)
    ]
    for _, group in groupby(progress.each(frames, "clips"), lambda frame: frame[0].path.parent):
        clip = list(group)
        if clip[0][0].held_out or any(lips is None for _, lips in clip):
            continue
        lips = np.array(
            [
                mouths.shut(each) if mouths.gap(each) < mouths.SHUT_GAP else each
                for _, each in clip
                if each is not None
            ]
        )
        contours = as_complex(lips).reshape(len(lips), -1)
        states = model.space.states(contours)
        width = np.exp(states[:, 3].mean())
        camera = np.zeros_like(states)
        camera[:, :POSE] = rng.normal(
            0, _CAMERA * rng.exponential(0.7), (len(states), POSE)
        ).cumsum(axis=0)

        def in_widths(values: Values, shift: Values, width: float = width) -> Values:
            return (
                np.c_[
                    values[:, :2] / width,
                    values[:, 2:3],
                    values[:, 3:4] - np.log(width),
                    values[:, POSE:],
                ]
                + shift
            )

        evidence, stages = [], np.full(3, 1 / 3)
        for index, (photo, _) in enumerate(clip):
            around = shapes.theta_of(contours[max(index - 1, 0)][None])
            seen = dbn.detect(model, photos.picture_of(photo.path), around, DbnSettings.detections)
            detected = in_widths(model.space.states(seen.contours), camera[index])
            evidence.append(Evidence(detected, seen.probabilities + 1e-9, stages, 1))
            stages = seen.stages
        labelled = measures.stage_index(measures.measure(lips[:, 0], lips[:, 1]))
        clips.append(Clip(clip[0][0].person, in_widths(states, camera), labelled, evidence))
    return clips
