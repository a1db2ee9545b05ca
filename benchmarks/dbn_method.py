"""The DBN tracker against its paper's Table 1 (Carneiro and Nascimento), and its ablations.

``ablation`` needs ``dbn-unpretrained.npz`` in DATA: see docs/training.md.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import film
import harness
import lipcore
import peers
import sets
import video
from lipcore import DbnSettings
from lipcore.evaluation import outlines
from lipcore.evaluation.examples import Example
from lipcore.evaluation.scores import Truth
from mmda import Mmda

Shots = list[tuple[peers.Rgb, Truth]]


def _filmed(chosen: list[Example], frames: int) -> Iterator[tuple[str, Shots]]:
    for seed, example in enumerate(chosen):
        yield example.path.stem, [shot[:2] for shot in film.film(example, frames, seed)]


def _studio(data: Path) -> list[Example]:
    """Twelve held-out people: the four darkest around the mouth, and an even pick of the rest."""
    people = sorted(
        sets.listed(sets.HELD_OUT[sets.STUDIO], data), key=lambda example: -sets.traits(example)[1]
    )
    return people[:4] + people[4::4]


def _real(data: Path) -> Iterator[tuple[str, Shots]]:
    for path in sets.held_out_clips(data):
        teacher = peers.MediaPipe(video=True)
        labelled = [(rgb, teacher(rgb)[0]) for rgb in video.frames_of(path, 100)]
        yield (
            path.stem,
            [
                (rgb, Truth.from_contours(lips.outer, lips.inner, lips.shape))
                for rgb, lips in labelled
            ],
        )


def _mmda(shots: Shots) -> video.Follow:
    rgb, truth = shots[0]
    outer, _ = outlines.from_mouth(outlines.outline_of(truth.mouth) + truth.origin)
    return Mmda(rgb, outer)


TRACKERS: dict[str, Callable[[Shots], video.Follow]] = {
    "DBN": lambda shots: lipcore.Tracker(method="dbn").update,
    "MMDA (ours)": _mmda,
    "default": lambda shots: lipcore.Tracker().update,
    "MediaPipe": lambda shots: peers.MediaPipe(video=True),
}


def _errors(
    sequences: Iterator[tuple[str, Shots]], trackers: dict[str, Callable[[Shots], video.Follow]]
) -> dict[str, list[float]]:
    return {
        name: [float(np.mean(video.distances(make(shots), shots))) for make in trackers.values()]
        for name, shots in sequences
    }


def table_1(data: Path) -> None:
    """Mean Hammoude distance in sequences of 100 frames, or of a whole clip if it is shorter."""
    studio = _errors(_filmed(_studio(data), 100), TRACKERS)
    celeba = _errors(_filmed(sets.listed(sets.celeba, data)[7::16], 100), TRACKERS)
    real = _errors(
        _real(data), {name: make for name, make in TRACKERS.items() if name != "MediaPipe"}
    )
    means = {
        "studio": studio,
        "CelebAMask-HQ": celeba,
        "real clips, against MediaPipe's labels": real,
    }
    rows = [(name, *errors) for name, errors in studio.items()]
    rows += [
        (f"mean of {len(each)}: {name}", *np.mean(list(each.values()), axis=0).tolist())
        for name, each in means.items()
    ]
    harness.table(("sequence", *TRACKERS), rows)


def ablation(data: Path) -> None:
    """The same, without one part at a time."""
    variants = {
        "whole": {},
        "no RBM pretraining": {"model": data / "dbn-unpretrained.npz"},
        "one transition for all stages": {"settings": DbnSettings(stage_transition=False)},
        "proposal from the transition alone": {"settings": DbnSettings(alpha=0)},
        "proposal from the detections alone": {"settings": DbnSettings(alpha=1)},
    }
    trackers = {
        name: lambda shots, options=options: lipcore.Tracker(method="dbn", **options).update
        for name, options in variants.items()
    }
    sequences = {
        "studio": _filmed(_studio(data), 50),
        "CelebAMask-HQ": _filmed(sets.listed(sets.celeba, data)[7::16], 50),
        "real clips": _real(data),
    }
    means = [
        np.mean(list(_errors(each, trackers).values()), axis=0).tolist()
        for each in sequences.values()
    ]
    harness.table(("variant", *sequences), zip(variants, *means, strict=True))


def speed(data: Path) -> None:
    """Milliseconds a frame on Table 1's studio sequences, the first search included."""
    harness.require_cores(1)
    times = []
    for _, shots in _filmed(_studio(data)[::2], 100):
        frames = [rgb for rgb, _ in shots]
        makers = lambda: lipcore.Tracker(method="dbn").update, lambda: peers.MediaPipe(True).call
        times.append(harness.milliseconds(*(harness.passes(m, frames) for m in makers), rounds=1))
    harness.table(("DBN", "MediaPipe"), [(np.mean(times, axis=0) / 100).tolist()])


if __name__ == "__main__":
    harness.main(table_1, ablation, speed)
