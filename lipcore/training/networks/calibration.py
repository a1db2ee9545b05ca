"""Set two of the lip network's outputs on held-out people: its error, and whether lips are shut."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipcore import progress
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.files import Arrays
from lipcore.media import photos, pictures
from lipcore.models import lip_layout, networks
from lipcore.observe import network
from lipcore.results.lips import Lips
from lipcore.training.data import formats, labels, mouths
from lipcore.training.data.banks import Bank
from lipcore.windows import Window, as_complex, mouth_window

_SHIFTS = np.linspace(-1.5, 1.5, 151)
_BARELY_OPEN = 0.015, 0.08  # gaps, in mouth sizes


def calibrated(lips: Arrays, edges: Arrays, root: Path, sets: Sequence[str]) -> Arrays:
    """A lip network's arrays, whose mean confidence is the mean overlap with people's labels.

    As trained, it guesses the error of its rough first look, and against noisy labels.
    """
    reader, seen, overlaps = networks.reader(lips, edges), [], []
    labelled = [each for name in sets for each in labels.people_labels(root, name).items()]
    for photo, arcs in progress.each([each for each in labelled if each[0].held_out], "confidence"):
        example = Example.from_contours(photo.path, *formats.to_contours(arcs))
        picture, start = photos.picture_of(photo.path), mouth_window(as_complex(example.outer))
        seen.append(network.study(reader, picture, network.settle(reader, picture, start).window))
        ours = Lips.from_points(seen[-1].points, False, (picture.height, picture.width), 1, None)
        overlaps.append(1 - scores.score(ours, example.truth).hammoude)
    if not seen:
        return lips

    def miss(shift: float) -> float:
        guesses = [each._replace(log_error=each.log_error + shift).confidence for each in seen]
        return abs(float(np.mean(guesses) - np.mean(overlaps)))

    return _shifted(lips, lip_layout.LOG_ERROR, min(_SHIFTS, key=miss))


def balanced(lips: Arrays, banks: Sequence[Bank]) -> Arrays:
    """A lip network's arrays, which open as many of the banks' shut mouths as they shut barely open
    ones. As trained it leans toward shut, which is the more common."""
    reader, cases = networks.reader(lips), []
    for bank in banks:
        for row in np.flatnonzero(bank.table["held_out"] & (bank.table["group"] != "tongue")):
            picture = pictures.from_array(np.ascontiguousarray(bank.crops[row, ..., :3]))
            seen = network.study(reader, picture, Window(mouths.MIDDLE, mouths.MOUTH_SIZE))
            cases.append((mouths.gap(bank.table["lips"][row]), seen.shut))
    gaps, logits = np.reshape(cases, (-1, 2)).T
    shut, open_ = logits[gaps <= 1e-3], logits[(gaps > _BARELY_OPEN[0]) & (gaps < _BARELY_OPEN[1])]
    if not (len(shut) and len(open_)):
        return lips
    shift = min(_SHIFTS, key=lambda by: abs((shut + by <= 0).mean() - (open_ + by > 0).mean()))
    return _shifted(lips, lip_layout.SHUT, shift)


def _shifted(lips: Arrays, output: int, shift: float) -> Arrays:
    last = f"bias{len(lips['wiring']) - 1}"
    bias = lips[last].copy()
    bias[output] += shift
    return lips | {last: bias}
