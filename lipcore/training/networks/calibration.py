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
_TAKEN_FOR_SHUT = 0.09  # of those; with fewer, a light /b/ or /p/ in small video is missed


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


def sure_of_closures(lips: Arrays, banks: Sequence[Bank]) -> Arrays:
    """A lip network's arrays, which take few of the banks' barely open mouths for shut.

    A false closure is a sound that was never made. A missed one still has next to no aperture.
    """
    reader, logits = networks.reader(lips), []
    for bank in banks:
        for row in np.flatnonzero(bank.table["held_out"] & (bank.table["group"] != "tongue")):
            if _BARELY_OPEN[0] < mouths.gap(bank.table["lips"][row]) < _BARELY_OPEN[1]:
                picture = pictures.from_array(np.ascontiguousarray(bank.crops[row, ..., :3]))
                window = Window(mouths.MIDDLE, mouths.MOUTH_SIZE)
                logits.append(network.study(reader, picture, window).shut)
    if not logits:
        return lips
    return _shifted(lips, lip_layout.SHUT, -float(np.quantile(logits, 1 - _TAKEN_FOR_SHUT)))


def _shifted(lips: Arrays, output: int, shift: float) -> Arrays:
    last = f"bias{len(lips['wiring']) - 1}"
    bias = lips[last].copy()
    bias[output] += shift
    return lips | {last: bias}
