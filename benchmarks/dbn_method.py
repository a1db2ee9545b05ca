"""The DBN tracker against its paper's Table 1 (Carneiro and Nascimento), and its ablations.

``pretraining`` compares two models in the current folder: docs/benchmarks/dbn.md says how to make
them.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import film
import harness
import lipcore
import peers
import sets
import video
from lipcore import DbnSettings
from lipcore.evaluation import outlines, scores
from lipcore.evaluation.examples import Example
from lipcore.evaluation.scores import Truth
from lipcore.training.data.mouths import read_rgb
from mmda import Mmda
from speed import CLIPS

Shots = list[tuple[peers.Rgb, Truth]]

_DBN = partial(lipcore.Tracker, method="dbn")
_FRAMES = 40
_SPOILED = np.arange(8) >= 5


def _filmed(chosen: list[Example], frames: int) -> Iterator[tuple[str, Shots]]:
    for seed, example in enumerate(chosen):
        yield example.path.stem, [shot[:2] for shot in film.film(example, frames, seed)]


def _studio(data: Path) -> list[Example]:
    """Twelve held-out people: the four darkest around the mouth, and an even pick of the rest."""
    people = sorted(
        sets.listed(sets.HELD_OUT[sets.STUDIO], data), key=lambda example: -sets.traits(example)[1]
    )
    return people[:4] + people[4::4]


def spoiled(shots: Shots, kind: str, seed: int) -> Shots:
    """Three frames in every eight are blurred, drowned in noise, or crossed by a bar."""
    rng, result = np.random.default_rng(seed), []
    for index, (rgb, truth) in enumerate(shots):
        if _SPOILED[index % len(_SPOILED)]:
            rgb = rgb.copy()
            x, y = truth.center.astype(int).tolist()
            near = rgb[max(y - 150, 0) : y + 150, max(x - 150, 0) : x + 150]
            if kind == "blur":
                near[:] = cv2.blur(near, (25, 13))
            elif kind == "noise":
                grain = cv2.resize(rng.normal(0, 35, (100, 100, 3)), near.shape[1::-1])
                near[:] = (near + grain).clip(0, 255)
            else:  # of the cheek's color, and two fifths of the mouth wide
                x += 30 * (index % 8 - 6)
                cv2.line(rgb, (x - 10, y - 35), (x + 30, y + 150), near[90, 90].tolist(), 36)
        result.append((rgb, truth))
    return result


def _mmda(shots: Shots) -> video.Follow:
    rgb, truth = shots[0]
    outer, _ = outlines.from_mouth(outlines.outline_of(truth.mouth) + truth.origin)
    return Mmda(rgb, outer)


TRACKERS: dict[str, Callable[[Shots], video.Follow]] = {
    "DBN": lambda shots: _DBN().update,
    "MMDA (ours)": _mmda,
    "MediaPipe": lambda shots: peers.MediaPipe(video=True),
}


def _errors(
    sequences: Iterator[tuple[str, Shots]], trackers: dict[str, Callable[[Shots], video.Follow]]
) -> dict[str, list[float]]:
    return {
        name: [float(np.mean(video.distances(make(shots), shots))) for make in trackers.values()]
        for name, shots in sequences
    }


def _celeba(data: Path) -> list[Example]:
    return sets.listed(sets.celeba, data)[7::16]


def table_1(data: Path) -> None:
    """Mean Hammoude distance in sequences of 40 frames."""
    rows = []
    for name, chosen in {"studio": _studio(data), "CelebAMask-HQ": _celeba(data)}.items():
        errors = _errors(_filmed(chosen, _FRAMES), TRACKERS)
        rows.append((name, len(errors), *np.mean(list(errors.values()), axis=0).tolist()))
    harness.table(("photos", "sequences", *TRACKERS), rows)


def more_faces(data: Path) -> None:
    """``table_1`` on four times as much of CelebAMask-HQ: a few lost faces decide its mean."""
    trackers = {name: TRACKERS[name] for name in ("DBN", "MediaPipe")}
    sequences = _filmed(sets.listed(sets.celeba, data)[3::4], _FRAMES)
    errors = np.array(list(_errors(sequences, trackers).values()))
    rows = (
        (name, len(each), float(each.mean()), float(np.median(each)))
        for name, each in zip(trackers, errors.T, strict=True)
    )
    harness.table(("tracker", "sequences", "mean", "median"), rows)


def ablation(data: Path) -> None:
    """Mean Hammoude distance without one part at a time."""
    variants = {
        "whole": DbnSettings(),
        "no filter": DbnSettings(filtered=False),
        "one transition for all stages": DbnSettings(stage_transition=False),
        "proposal from the transition alone": DbnSettings(alpha=0),
        "proposal from the detections alone": DbnSettings(alpha=1),
    }
    _compare(data, {name: partial(_DBN, settings=each) for name, each in variants.items()})


def pretraining(data: Path) -> None:
    """The same for two models that differ only in whether their networks started from RBMs."""
    models = {"with RBMs": "dbn.npz", "without RBMs": "dbn-unpretrained.npz"}
    _compare(data, {name: partial(_DBN, model=path) for name, path in models.items()})


def _compare(data: Path, variants: dict[str, Callable[[], lipcore.Tracker]]) -> None:
    """On the studio sequences, cut to 24 frames. Of a spoiled one, only spoiled frames count."""
    kinds = "clean", "blur", "noise", "occlusion"
    errors = []
    for seed, (_, clean) in enumerate(_filmed(_studio(data), 3 * len(_SPOILED))):
        for kind in kinds:
            shots = clean if kind == "clean" else spoiled(clean, kind, seed)
            counted = np.tile(_SPOILED, 3) | (kind == "clean")
            for make in variants.values():
                errors.append(np.array(video.distances(make().update, shots))[counted].mean())
    means = np.reshape(errors, (-1, len(kinds), len(variants))).mean(axis=0)
    harness.table(("variant", *kinds), zip(variants, *means.tolist(), strict=True))


def confidence(data: Path) -> None:
    """Single photos of CelebAMask-HQ in which lips are found, in quarters by confidence."""
    pairs = []
    for example in sets.listed(sets.celeba, data)[::2]:
        found = _DBN().update(read_rgb(example.path))
        if lips := scores.nearest(found, example.truth):
            pairs.append((lips.confidence, 1 - scores.score(lips, example.truth).hammoude))
    quarters = np.array_split(np.array(sorted(pairs)), 4)
    harness.table(
        ("photos", "confidence", "overlap"),
        [(len(each), *each.mean(axis=0).tolist()) for each in quarters],
    )


def frame_times(data: Path) -> None:
    """Processor milliseconds a decoded frame on the hard clips, searches included."""
    rows = []
    for name, path in CLIPS.items():
        frames = video.frames_of(data / path, 280 if "360p" in name else 100)
        makers = lambda: _DBN().update, lambda: peers.MediaPipe(True).call
        passes = [harness.passes(make, frames) for make in makers]
        times = harness.milliseconds(*passes, rounds=3, clock=time.process_time)
        rows.append((name, *(f"{each / len(frames):.2f}" for each in times)))
    harness.table(("clip", "DBN", "MediaPipe"), rows)


if __name__ == "__main__":
    harness.main(table_1, more_faces, ablation, pretraining, confidence, frame_times)
