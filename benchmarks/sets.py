"""The labelled data that accuracy is measured on. No weights are trained on any of it."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from lipcore import contours
from lipcore.evaluation import examples
from lipcore.evaluation.examples import Example
from lipcore.training import datasets, formats, labels


def celeba(root: Path) -> Iterator[Example]:
    """CelebAMask-HQ: the first 500 names in string order."""
    folder = root / "face_parsing/Data_preprocessing"
    for path in sorted((folder / "train_img_all").glob("*.jpg"), key=lambda p: p.name)[:500]:
        yield from examples.read_label(
            folder / "train_label_all" / f"{path.stem}.png", path, "celebamask"
        )


def helen_test(root: Path) -> Iterator[Example]:
    """HELEN's 330 test pictures."""
    arcs = formats.read_helen(root / "helen-face-space/data/annotations")
    for path in sorted(root.glob("Face-alignement/helen/testset/*.jpg")):
        yield Example.from_contours(path, *formats.to_contours(arcs[path.stem]))


def imm(root: Path) -> Iterator[Example]:
    """IMM: 240 pictures with eight outer points."""
    for path in sorted(root.glob("AAMToolbox/data/IMM/*.jpg")):
        loop = np.loadtxt(path.with_suffix(".dat"))[39:47, 1:]
        step = 1 if loop[0, 0] < loop[4, 0] else -1
        arcs = loop[:5][::step], loop[[0, 7, 6, 5, 4]][::step]
        yield Example.from_contours(
            path, contours.from_arcs(*sorted(arcs, key=lambda arc: arc[:, 1].mean()))
        )


def held_out(*sets: str) -> Callable[[Path], Iterator[Example]]:
    """The people of some training sets who are kept out of training."""

    def cases(root: Path) -> Iterator[Example]:
        for dataset in sets:
            for photo, arcs in labels.people_labels(root, dataset).items():
                if photo.held_out:
                    outer, inner = formats.to_contours(arcs)
                    yield Example.from_contours(
                        photo.path, outer, None if dataset == "muct" else inner
                    )

    return cases


def tal(root: Path) -> Iterator[tuple[Path, float, float]]:
    """TaL's close-ups, each with its labelled width and aperture."""
    folder = root / "DeepLabCut-for-Speech-Production/Lips/labeled-data/LipTest_COMBINED_TEST"
    with (folder / "CollectedData_AW.csv").open(newline="") as file:
        for name, *values in list(csv.reader(file))[3:]:
            points = np.array([float(value or "nan") for value in values]).view(complex)
            across = points[1] - points[0]
            aperture = max(((points[5] - points[4]) / across).imag, 0) * abs(across)
            yield folder / PureWindowsPath(name).name, abs(across), aperture


def held_out_clips(root: Path) -> list[Path]:
    """One clip of each speaker who is kept out of training."""
    clips = {
        (dataset, person): path
        for dataset in datasets.CLIP_SETS
        for path, person in datasets.clips(root, dataset)
        if datasets.is_held_out(dataset, person)
    }
    return list(clips.values())


def without_faces(root: Path) -> list[Path]:
    """The backgrounds that are kept out of training, and in which YuNet sees no face."""
    return [
        photo.path
        for photo, faces in labels.faces_by_photo(root, datasets.BACKGROUND_SETS)
        if photo.held_out and not faces
    ]


MEASURE = {"CelebAMask-HQ": celeba, "HELEN test": helen_test, "IMM": imm}
"""Only reported on. Choices are made on ``HELD_OUT``."""

STUDIO = "London and Canada, held out"
HELD_OUT = {
    STUDIO: held_out("london", "canada"),
    "HELEN train, held out": held_out("helen"),
    "MUCT, held out": held_out("muct"),
}
