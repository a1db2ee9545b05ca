"""Accuracy on photos, detection included and misses counted, beside MediaPipe and dlib."""

import csv
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

import harness
import lipcore
import peers
import sets
from lipcore.evaluation import scores
from lipcore.evaluation.report import Result
from lipcore.media.region import values_at
from lipcore.training.data import datasets, hands, labels
from lipcore.training.data.mouths import MOUTH_SIZE, read_rgb
from lipcore.training.synthetic import things
from lipcore.windows import as_complex

SETS = sets.MEASURE | sets.HELD_OUT


@cache
def method(name: str) -> Callable[[peers.Rgb], list[lipcore.Lips]]:
    """A photo's lips by one of lipcore's methods or by a peer."""
    if name in ("network", "fused"):
        return partial(lipcore.segment_all, method=name)
    return peers.Dlib() if name == "dlib" else peers.MediaPipe(video=False, faces=5)


@cache
def results(data: Path, dataset: str, name: str) -> list[Result]:
    """One method on one set."""
    found = []
    for example in sets.listed(SETS[dataset], data):
        lips = scores.nearest(method(name)(read_rgb(example.path)), example.truth)
        found.append(Result(example, lips, scores.score(lips, example.truth)))
    return found


def _cell(chosen: list[Result]) -> str:
    means = scores.summary([result.score for result in chosen])
    return f"{means['hammoude']:.3f} / {means['lip_f1']:.3f} / {means['failures']:.1%}".replace(
        "nan", "-"
    )


def accuracy(data: Path) -> None:
    """Hammoude distance / lip F1 / failures."""
    names = ("network", "fused", "MediaPipe", "dlib")
    harness.table(
        ("set", "photos", *names),
        (
            (s, len(results(data, s, "network")), *(_cell(results(data, s, n)) for n in names))
            for s in SETS
        ),
    )


def wide_mouths(data: Path) -> None:
    """The same, for mouths over 150 pixels wide."""
    rows = []
    for dataset in SETS:
        both = [
            [r for r in results(data, dataset, n) if abs(r.example.corners.axis) > 150]
            for n in ("network", "fused")
        ]
        if len(both[0]) >= 10:
            rows.append((dataset, len(both[0]), *map(_cell, both)))
    harness.table(("set", "photos", "network", "fused"), rows)


def confidence(data: Path) -> None:
    """The error in each tenth of the results by confidence, and what a cover does to it."""
    found = [r for s in sets.MEASURE for r in results(data, s, "network") if r.lips]
    pairs = np.array(sorted((r.lips.confidence, r.score.hammoude) for r in found))
    tenths = np.array_split(pairs, 10)
    harness.table(
        ("confidence", "Hammoude distance"), (each.mean(axis=0).tolist() for each in tenths)
    )

    examples = sets.listed(SETS["HELEN test"], data)[::3]
    pictures = [read_rgb(path) for path in sets.without_faces(data)[: len(examples)]]
    rows = []
    for share in (0, 0.3, 0.6, 1.2):
        values = []
        for example, cover in zip(examples, pictures, strict=True):
            rgb, (center, axis) = read_rgb(example.path), example.corners
            y, x = np.indices(rgb.shape[:2])
            along = (x + 1j * y - center) / axis
            hidden = (along.real > 0.6 - 1.2 * share) & (np.abs(along) < 0.85) & (share > 0)
            rgb[hidden] = cv2.resize(cover, rgb.shape[1::-1])[hidden]
            lips = scores.nearest(lipcore.segment_all(rgb), example.truth)
            values.append(
                lips.confidence
                if lips and abs(as_complex(lips.outer).mean() - center) < abs(axis)
                else 0
            )
        rows.append(
            (f"{min(share, 1):.0%}", f"{np.mean(np.array(values) > 0):.0%}", float(np.mean(values)))
        )
    harness.table(("mouth covered", "found", "mean confidence, 0 if not found"), rows)


def hands_in_front(data: Path) -> None:
    """Held-out hands laid over held-out faces, by how much of the mouth they hide."""
    cut_out = [crop for crop, row in hands.rows(data, datasets.DATASETS) if row["held_out"]]
    examples = [e for s in list(sets.HELD_OUT.values())[:2] for e in sets.listed(s, data)]
    rng, cases = np.random.default_rng(0), []
    for example in examples * 3:
        rgb, (center, axis) = read_rgb(example.path), example.corners
        scale = abs(axis) / MOUTH_SIZE
        warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)
        middle = rng.normal(things.SIDE / 2, 0.45 * MOUTH_SIZE, 2)
        warp[:, 2] = (center.real, center.imag) - warp[:, :2] @ middle
        hand = cv2.warpAffine(cut_out[rng.integers(len(cut_out))], warp, rgb.shape[1::-1])
        cover = hand[..., 3] / np.float32(255)
        covered = cv2.blendLinear(hand[..., :3].copy(), rgb, cover, 1 - cover)
        lips = scores.nearest(lipcore.segment_all(covered), example.truth)
        is_there = bool(lips and abs(as_complex(lips.outer).mean() - center) < abs(axis))
        hidden = values_at(cover, example.outer).mean()
        cases.append((hidden, is_there, lips.confidence if is_there else 0))
    table = np.array(cases)
    rows = []
    for low, high in ((0, 0.4), (0.4, 0.8), (0.8, 1.01)):
        chosen = table[(table[:, 0] >= low) & (table[:, 0] < high)]
        found, mean = chosen[:, 1:].mean(axis=0)
        rows.append((f"{low:.0%} to {min(high, 1):.0%}", len(chosen), f"{found:.0%}", float(mean)))
    harness.table(("outer contour hidden", "photos", "found", "mean confidence"), rows)


def no_face(data: Path) -> None:
    """How often lips are invented."""
    pictures = [read_rgb(path) for path in sets.without_faces(data)]

    def by_color(rgb: peers.Rgb) -> object:
        try:
            return lipcore.segment(rgb, method="color")
        except lipcore.InputError:
            return None

    finders = {
        "network": method("network"),
        "color": by_color,
        "dbn": lambda rgb: lipcore.Tracker(method="dbn").update(rgb),
        "MediaPipe": method("MediaPipe"),
    }
    counts = {name: sum(bool(find(rgb)) for rgb in pictures) for name, find in finders.items()}
    harness.table(("method", f"of {len(pictures)} pictures"), counts.items())


def slices(data: Path) -> None:
    """The Measure sets by skin tone, facial hair, pose and mouth size. Each is estimated from
    pixels."""
    ours, theirs = (
        [r for s in sets.MEASURE for r in results(data, s, n)] for n in ("network", "MediaPipe")
    )
    traits = np.array([sets.traits(result.example) for result in ours])
    tone, hair, yaw, width = traits.T
    groups = sets.skin_tones(tone) | {
        "no facial hair": hair <= sets.HAIRY,
        "facial hair": hair > sets.HAIRY,
        "level mouth": yaw < 0.12,
        "lopsided mouth (head turned)": (yaw >= 0.12) & (yaw < 0.3),
        "very lopsided mouth": yaw >= 0.3,
        "mouth under 80 px": width < 80,
        "mouth 80 to 150 px": (width >= 80) & (width <= 150),
        "mouth over 150 px": width > 150,
    }
    harness.table(
        ("slice", "photos", "network", "MediaPipe"),
        (
            (
                name,
                chosen.sum(),
                *(
                    _cell([r for r, c in zip(each, chosen, strict=True) if c])
                    for each in (ours, theirs)
                ),
            )
            for name, chosen in groups.items()
        ),
    )


def fairface(data: Path) -> None:
    """The share of held-out FairFace faces that get lips, by the set's own groups and by pose."""
    race = {}
    for path in (data / "EthnicityDetection").glob("fairface_label_*.csv"):
        with path.open(newline="") as file:
            race |= {row["file"]: row["race"] for row in csv.DictReader(file)}
    groups: dict[str, list[list[bool]]] = {}
    for photo, faces in labels.faces_by_photo(data, ["fairface"]):
        if photo.held_out and faces:
            rgb, yaw = read_rgb(photo.path), sets.yaw_degrees(faces[0].points)
            found = [bool(method(name)(rgb)) for name in ("network", "MediaPipe")]
            pose = "yaw under 30" if yaw < 30 else "yaw 30 to 60" if yaw < 60 else "yaw over 60"
            for group in (race[photo.person], pose):
                groups.setdefault(group, []).append(found)
    harness.table(
        ("group", "faces", "network", "MediaPipe"),
        (
            (name, len(found), *(f"{share:.1%}" for share in np.mean(found, axis=0)))
            for name, found in sorted(groups.items())
        ),
    )


if __name__ == "__main__":
    harness.main(accuracy, wide_mouths, confidence, hands_in_front, no_face, slices, fairface)
