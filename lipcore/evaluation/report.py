"""Score a method on labelled pictures."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipcore import methods, progress, segmentation
from lipcore.errors import NoColorError
from lipcore.evaluation import details, scores
from lipcore.evaluation.examples import Example, Label, Marked
from lipcore.files import StrPath
from lipcore.methods import AnyMethod
from lipcore.results.lips import Lips
from lipcore.tracking.tracker import Tracker

Summary = dict[str, float | None]

_MOST_FACES = 8  # for a method that only tracks
_FAILED_POINTS = 0.2  # a point error, in mouth widths, at which lips overlap by about a half


class Result(NamedTuple):
    """What was found for one example, and its score."""

    example: Example
    lips: Lips | None
    score: scores.Score


class Case(NamedTuple):
    """What was found for a label of any kind."""

    label: Label
    lips: Lips | None
    error: float
    """The Hammoude distance, or for a few points their error; 1 for a miss."""


def run(
    labels: Sequence[Label], method: AnyMethod = "network", model: StrPath | None = None
) -> tuple[Summary, list[Case]]:
    """Run a method on whole pictures, detection included. The result nearest each label counts."""
    cases, regions, point_errors, failed = [], [], [], []
    parts = details.Parts(details.labelled_parts(labels))
    for label, lips in _matched(labels, method, model):
        if isinstance(label, Marked):
            error = details.point_error(lips, label) if lips else 1.0
            point_errors += [error] if lips else []
            failed.append(error > _FAILED_POINTS)
        else:
            regions.append(scores.score(lips, label.truth))
            error = regions[-1].hammoude
            failed.append(error > scores.FAILURE)
            parts.add(label, lips)
        cases.append(Case(label, lips, error))
    found = [(case.label, case.lips) for case in cases if case.lips]
    means = scores.summary(regions) if regions else {}
    means |= {"failures": np.mean(failed), "found": len(found) / len(cases)}
    if any(isinstance(label, Marked) for label in labels):
        means["point_error"] = np.mean(point_errors) if point_errors else math.nan
    means |= details.apertures(found) | parts.summary()
    rounded = {name: None if math.isnan(x) else round(float(x), 4) for name, x in means.items()}
    return {"mouths": len(cases), **rounded}, cases


def _matched(
    labels: Sequence[Label], method: AnyMethod, model: StrPath | None
) -> Iterator[tuple[Label, Lips | None]]:
    by_picture = [(path, list(group)) for path, group in groupby(labels, lambda label: label.path)]
    for path, group in progress.each(by_picture, "scoring"):
        found = _everyone(path, method, model)
        yield from ((label, scores.nearest_to(found, label.center)) for label in group)


def _everyone(path: Path, method: AnyMethod, model: StrPath | None) -> list[Lips]:
    try:
        if methods.named(method).in_photo is None:
            return Tracker(method=method, model=model, max_faces=_MOST_FACES).update(path)
        return segmentation.segment_all(path, method=method, model=model)
    except NoColorError:
        return []
