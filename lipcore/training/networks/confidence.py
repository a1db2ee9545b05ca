"""The lip network learns the error of its rough first look, against noisy labels. This scales that
guess so that ``confidence`` is the overlap that finished contours have with people's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipcore import progress
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.files import Arrays
from lipcore.media import photos
from lipcore.models import lip_layout, networks
from lipcore.observe import network
from lipcore.results.lips import Lips
from lipcore.training.data import formats, labels
from lipcore.windows import as_complex, mouth_window

_SHIFTS = np.linspace(-1.5, 1.5, 151)


def calibrated(lips: Arrays, edges: Arrays, root: Path, sets: Sequence[str]) -> Arrays:
    """A lip network's arrays, whose mean confidence on held-out people is their mean overlap."""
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

    last = f"bias{len(lips['wiring']) - 1}"
    bias = lips[last].copy()
    bias[lip_layout.LOG_ERROR] += min(_SHIFTS, key=miss)
    return lips | {last: bias}
