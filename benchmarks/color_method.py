"""The color method against its paper (Ozgur et al.) and against OpenCV 4's Viola-Jones detector."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import harness
import lipcore
import peers
import sets
from lipcore.errors import NoColorError
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.locate import corners as corner_finder
from lipcore.locate import outline, viola_jones
from lipcore.media import photos, pictures
from lipcore.methods import color
from lipcore.models import color as color_model
from lipcore.models import spaces
from lipcore.training.data.mouths import read_rgb
from lipcore.windows import Window

PAPER = {
    ("rgb",): (0.6252, 0.9175),
    ("r/(r+g)",): (0.7981, 0.9393),
    ("hue",): (0.7387, 0.9680),
    ("rg",): (0.7503, 0.9736),
    ("r/(r+g)", "hue*"): (0.8810, 0.7398),
    ("r/(r+g)", "hue", "rg"): (0.8125, 0.9135),
}
SETTINGS = lipcore.ColorSettings()


def _sets(data: Path) -> dict[str, list[Example]]:
    muct = sets.listed(sets.HELD_OUT["MUCT, held out"], data)
    imm = [e for e in sets.listed(sets.imm, data) if spaces.has_color(read_rgb(e.path))]
    return {
        "London": list(sets.held_out("london")(data)),
        "MUCT frontal": [
            example for example in muct if example.path.name[5] in "ade"
        ],  # the cameras in line with the nose
        "IMM frontal": [example for example in imm if example.path.name[3] in "125"],
    }


def _cell(precision: float, recall: float) -> str:
    return f"{precision:.3f} / {recall:.3f} / {2 * precision * recall / (precision + recall):.3f}"


def table_1(data: Path) -> None:
    """Precision / recall / F, fully automatic. A miss counts as 0 for both."""
    model, chosen = color_model.load(), _sets(data)
    located = {
        name: [
            (p := photos.picture_of(e.path), list(color.mouths(model, p, SETTINGS)), e.truth)
            for e in examples
        ]
        for name, examples in chosen.items()
    }

    def cell(name: str, settings: lipcore.ColorSettings) -> str:
        results = []
        for picture, mouths, truth in located[name]:
            found = [
                color.segment_mouth(model, picture, at, settings, np.random.default_rng(0))
                for at, _ in mouths
            ]
            results.append(
                scores.score(scores.nearest([lips for lips in found if lips], truth), truth)
            )
        means = scores.summary(results)
        return _cell(means["precision"], means["recall"])

    still = lipcore.ColorSettings(duration=0)
    harness.table(
        ("baseline", *chosen),
        [("the first ellipse, not evolved", *(cell(name, still) for name in chosen))],
    )
    harness.table(
        (
            "color spaces",
            "adapted",
            "paper",
            *(f"{name} ({len(each)})" for name, each in chosen.items()),
        ),
        (
            (
                ", ".join(names),
                "yes" if adapt else "no",
                _cell(*paper) if adapt else "",
                *(cell(name, lipcore.ColorSettings(spaces=names, adapt=adapt)) for name in chosen),
            )
            for names, paper in PAPER.items()
            for adapt in ((True, False) if names == SETTINGS.spaces else (True,))
        ),
    )


def in_the_wild(data: Path) -> None:
    """With the default settings. Confidence is beside the overlap of the lips that were found."""
    rows = []
    for name, examples in sets.MEASURE.items():
        results, found = [], []
        for example in sets.listed(examples, data):
            try:
                everyone = lipcore.segment_all(example.path, method="color")
            except NoColorError:
                continue
            lips = scores.nearest(everyone, example.truth)
            results.append(scores.score(lips, example.truth))
            if lips:
                found.append((lips.confidence, 1 - results[-1].hammoude))
        means = scores.summary(results)
        rows.append(
            (
                f"{name} ({len(results)})",
                means["hammoude"],
                f"{means['failures']:.1%}",
                *np.mean(found, axis=0).tolist(),
                float(np.corrcoef(found, rowvar=False)[0, 1]),
            )
        )
    harness.table(("set", "Hammoude", "failures", "confidence", "overlap", "correlation"), rows)


def _is_on(face: Window, example: Example) -> bool:
    return viola_jones.is_around(face, example.corners.center, 0.25)


def corners(data: Path) -> None:
    """Mean error in pixels of the 300 x 320 face, over the faces that were detected: of the left
    and the right corner as the templates find them, and after the outline's regressors."""
    model = color_model.load()

    def errors(example: Example) -> Iterator[list[float]]:
        picture = photos.picture_of(example.path)
        faces = [f for f in viola_jones.detect(model.cascade, picture) if _is_on(f, example)]
        for face in faces[:1]:
            rough = corner_finder.both(model.corners, picture, face)[0]
            true, *found = (
                np.array(
                    [corner_finder.to_face(face, center + side * axis) for side in (-0.5, 0.5)]
                )
                for center, axis in (
                    example.corners,
                    rough,
                    outline.settled(model.outline, picture, rough),
                )
            )
            yield (2 * np.abs(found - true)).ravel().tolist()

    rows = [
        (name, *(f"{x:.1f}" for x in np.mean([row for e in each for row in errors(e)], axis=0)))
        for name, each in _sets(data).items()
    ]
    header = "set", "left", "right", "left, settled", "right, settled"
    harness.table(header, [("paper", 4.4, 5.2, "", ""), *rows])


class OpenCv:
    """OpenCV 4's default frontal cascade with its default settings, from our smallest face size."""

    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(
            cv2.data.haarcascades + "haarcascade_frontalface_default.xml"
        )

    def call(self, gray: peers.Rgb) -> np.ndarray:
        """OpenCV's own work."""
        return self._cascade.detectMultiScale(
            gray, minSize=(round(SETTINGS.smallest_face * math.sqrt(gray.size)),) * 2
        )

    def __call__(self, rgb: peers.Rgb) -> list[Window]:
        return [
            Window(complex(x + w / 2, y + h / 2), w)
            for x, y, w, h in self.call(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        ]


def detection(data: Path) -> None:
    """The share of faces found, and the pictures without a face that get one."""
    cascade = color_model.load().cascade
    detectors = {
        "ours": lambda rgb: viola_jones.detect(cascade, pictures.from_array(rgb)),
        "OpenCV 4": OpenCv(),
    }
    rows = []
    for name, examples in (
        _sets(data) | {"HELEN test": sets.listed(sets.helen_test, data)}
    ).items():
        hits = [
            [any(_is_on(f, e) for f in find(rgb)) for find in detectors.values()]
            for e in examples
            for rgb in [read_rgb(e.path)]
        ]
        rows.append((name, *(f"{share:.1%}" for share in np.mean(hits, axis=0))))
    alarms = [
        [bool(find(rgb)) for find in detectors.values()]
        for rgb in map(read_rgb, sets.without_faces(data))
    ]
    harness.table(
        ("set", *detectors),
        [*rows, ("false alarms", *(f"{share:.1%}" for share in np.mean(alarms, axis=0)))],
    )


def speed(data: Path) -> None:
    """Processor milliseconds a photo, from arrays."""
    peer, cascade, rows = OpenCv(), color_model.load().cascade, []
    for name, examples in list(_sets(data).items())[:3]:
        rgbs = [read_rgb(example.path) for example in examples[:: len(examples) // 15]]
        grays = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in rgbs]
        times = harness.milliseconds(
            lambda rgbs=rgbs: [
                viola_jones.detect(cascade, pictures.from_array(rgb)) for rgb in rgbs
            ],
            lambda rgbs=rgbs: [lipcore.segment(rgb, method="color") for rgb in rgbs],
            lambda grays=grays: [peer.call(gray) for gray in grays],
            rounds=1,
            clock=time.process_time,
        )
        rows.append(
            (name, *(f"{each / len(rgbs):.1f}" for each in times), f"{times[1] / times[2]:.2f}")
        )
    harness.table(
        ("set", "our detection", "the whole method", "OpenCV 4's detection", "whole / OpenCV"), rows
    )


if __name__ == "__main__":
    harness.main(table_1, in_the_wild, corners, detection, speed)
