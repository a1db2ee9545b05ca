"""Profiles, any roll, headsets, yawns and mouths alone; invented lips; and the pose.

To put others beside lipcore, set ``RELEASED`` to a command that runs a Python with lipcore 0.1.0,
and ``MEDIAPIPE`` to one with MediaPipe.
"""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

import hard_sets
import harness
import lipcore
from hard_sets import Case, Rgb
from lipcore import Lips
from lipcore.training.data import datasets, face_labels, formats
from lipcore.training.data.mouths import read_rgb
from lipcore.training.synthetic.heads import expressions
from lipcore.training.teachers import MESH_ARCS

_SURE = 0.8
_TONES = {"light (ITA over 41)": (41, 90), "medium": (10, 41), "dark (ITA under 10)": (-90, 10)}
_OTHERS = {"0.1.0": ("RELEASED", "lipcore"), "MediaPipe": ("MEDIAPIPE", "mediapipe")}


def results(pictures: Sequence[Rgb]) -> dict[str, list[Lips | None]]:
    """What lipcore and each of the others finds in each picture."""
    found = {"lipcore": [lipcore.segment(rgb) for rgb in pictures]}
    for name, (variable, package) in _OTHERS.items():
        if command := os.environ.get(variable):
            found[name] = _elsewhere(shlex.split(command), package, pictures)
    return found


def _elsewhere(python: list[str], package: str, pictures: Sequence[Rgb]) -> list[Lips | None]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "pictures.npz"), Path(folder, "found.npz")
        np.savez(source, **{str(index): rgb for index, rgb in enumerate(pictures)})
        script = Path(__file__).with_name("outlines.py")
        subprocess.run([*python, script, package, source, target], check=True)
        with np.load(target) as file:
            stored = dict(file)

    def lips(index: int, rgb: Rgb) -> Lips | None:
        if (points := stored.get(f"{index} points")) is None:
            return None
        both = points if package == "lipcore" else formats.to_contours(points[MESH_ARCS])
        confidence = float(stored[f"{index} confidence"])
        return Lips(*both.astype(np.float32), rgb.shape[:2], confidence, None)

    return [lips(index, rgb) for index, rgb in enumerate(pictures)]


def report(groups: dict[str, list[Case]]) -> None:
    """The share found / right by case; right by skin tone; and failures among sure results."""
    cases = [case for group in groups.values() for case in group]
    names = np.repeat(list(groups), [len(group) for group in groups.values()])
    confidence, right = {}, {}
    for method, found in results([case.rgb for case in cases]).items():
        confidence[method] = np.array([lips.confidence if lips else np.nan for lips in found])
        pairs = zip(cases, found, strict=True)
        right[method] = np.array([bool(lips and case.is_right(lips)) for case, lips in pairs])

    def cell(method: str, chosen: np.ndarray) -> str:
        found = np.isfinite(confidence[method][chosen]).mean()
        return f"{found:.1%} / {right[method][chosen].mean():.1%}"

    def row(name: str, chosen: np.ndarray) -> tuple[object, ...]:
        return name, chosen.sum(), *(cell(method, chosen) for method in right)

    harness.table(("case", "pictures", *right), (row(name, names == name) for name in groups))
    is_hard, tones = names != "upright", np.array([case.tone for case in cases])
    harness.table(
        ("skin", "pictures", *right),
        (
            row(name, is_hard & (tones > low) & (tones <= high))
            for name, (low, high) in _TONES.items()
        ),
    )
    sure = {
        method: is_hard & (confidence[method] > _SURE) for method in right if method != "MediaPipe"
    }
    harness.table(
        ("method", f"results over {_SURE}", "failures among them"),
        (
            (method, chosen.sum(), f"{1 - right[method][chosen].mean():.1%}")
            for method, chosen in sure.items()
        ),
    )


def found(data: Path) -> None:
    """All the hard cases."""
    groups = hard_sets.of_portraits(hard_sets.portraits(data))
    for cases in (hard_sets.profiles, hard_sets.yawns, hard_sets.rendered, hard_sets.tongues):
        groups |= cases(data)
    report(groups)


def invented(data: Path) -> None:
    """The share of pictures without visible lips that get some."""
    rows = []
    for name, pictures in hard_sets.without_lips(data, hard_sets.portraits(data)).items():
        by_method = results(pictures)
        shares = (np.mean([lips is not None for lips in each]) for each in by_method.values())
        rows.append((name, len(pictures), *(f"{share:.1%}" for share in shares)))
    harness.table(("pictures", "count", *by_method), rows)


def pose(data: Path) -> None:
    """The mean error in degrees on rendered heads, and the yaw of London's held-out people."""
    rng, rows = np.random.default_rng(0), []
    for low, high in ((0, 30), (30, 60), (60, 90)):
        errors, people = [], hard_sets.some_sitters(data) * 2
        for sitter in people:
            true = (
                rng.uniform(low, high) * rng.choice((-1, 1)),
                rng.uniform(-25, 25),
                rng.uniform(-180, 180),
            )
            lips = lipcore.segment(sitter.render(true, expressions.random_expression(rng)).pixels)
            if lips and lips.face:
                errors.append(np.abs((lips.face.pose - true + 180) % 360 - 180))
        means = (f"{error:.1f}" for error in np.mean(errors, axis=0))
        rows.append((f"{low} to {high}", f"{len(errors)} of {len(people)}", *means))
    harness.table(("rendered yaw", "with a pose", "yaw", "pitch", "roll"), rows)

    yaws: dict[float, list[float]] = {}
    for photo in (*datasets.photos(data, "london"), *datasets.photos(data, "london-sides")):
        if photo.held_out:
            lips = lipcore.segment(cv2.pyrDown(read_rgb(photo.path)))
            if lips and lips.face:
                yaws.setdefault(face_labels.known_yaw(photo) or 0, []).append(lips.face.pose[0])
    harness.table(
        ("posed at", "photos", "mean yaw", "standard deviation"),
        (
            (yaw, len(each), f"{np.mean(each):.1f}", f"{np.std(each):.1f}")
            for yaw, each in sorted(yaws.items())
        ),
    )


def turns(data: Path) -> None:
    """Rendered heads that turn from one profile to the other, or roll once around, in 2.4 s."""
    paths = {
        "profile to profile": [(yaw, 0, 0) for yaw in range(-90, 91, 3)],
        "a full roll": [(0, 0, roll) for roll in range(0, 361, 6)],
    }
    rows = []
    for name, poses in paths.items():
        clips = []
        for sitter in hard_sets.some_sitters(data)[:4]:
            tracker = lipcore.Tracker()
            clips.append(
                [
                    lips.track_id
                    for each in poses
                    for lips in tracker.update(sitter.render(each).pixels)
                ]
            )
        share = np.mean([len(ids) / len(poses) for ids in clips])
        rows.append((name, len(clips), f"{share:.1%}", sum(len(set(ids)) == 1 for ids in clips)))
    harness.table(("motion", "clips", "frames with lips", "clips with one id"), rows)


if __name__ == "__main__":
    harness.main(found, invented, pose, turns)
