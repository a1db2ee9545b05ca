"""The labelled photos that accuracy is measured on. No weights are trained or chosen on them."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from PIL import Image

from lipcore import contours
from lipcore.contours import Points
from lipcore.scores import Truth
from lipcore.training import formats, labels


class Case(NamedTuple):
    """A photo and its label. ``lips`` is (2, 32, 2) where the label has both contours."""

    path: Path
    truth: Truth
    lips: Points | None = None


def _from_contours(path: Path, outer: Points, inner: Points | None) -> Case:
    with Image.open(path) as image:
        truth = Truth.from_contours(outer, inner, (image.height, image.width))
    return Case(path, truth, None if inner is None else np.stack([outer, inner]))


def celeba(root: Path) -> Iterator[Case]:
    """CelebAMask-HQ: the first 500 names in string order."""
    folder = root / "face_parsing/Data_preprocessing"
    for path in sorted((folder / "train_img_all").glob("*.jpg"), key=lambda p: p.name)[:500]:
        label = np.asarray(Image.open(folder / "train_label_all" / f"{path.stem}.png"))
        mouth, lips = np.isin(label, (10, 11, 12)), np.isin(label, (11, 12))
        if mouth.any():
            yield Case(path, Truth.from_masks(mouth, lips))


def helen_test(root: Path) -> Iterator[Case]:
    """HELEN's 330 test pictures."""
    arcs = formats.read_helen(root / "helen-face-space/data/annotations")
    for path in sorted(root.glob("Face-alignement/helen/testset/*.jpg")):
        yield _from_contours(path, *formats.to_contours(arcs[path.stem]))


def imm(root: Path) -> Iterator[Case]:
    """IMM: 240 pictures with eight outer points."""
    for path in sorted(root.glob("AAMToolbox/data/IMM/*.jpg")):
        loop = np.loadtxt(path.with_suffix(".dat"))[39:47, 1:]
        arcs = loop[:5], loop[[0, 7, 6, 5, 4]]
        if loop[0, 0] > loop[4, 0]:
            arcs = arcs[0][::-1], arcs[1][::-1]
        yield _from_contours(
            path, contours.from_arcs(*sorted(arcs, key=lambda a: a[:, 1].mean())), None
        )


def held_out(*sets: str) -> Callable[[Path], Iterator[Case]]:
    """The people of some training sets who are kept out of training."""

    def cases(root: Path) -> Iterator[Case]:
        for dataset in sets:
            for photo, arcs in labels.people_labels(root, dataset).items():
                if photo.held_out:
                    outer, inner = formats.to_contours(arcs)
                    yield _from_contours(photo.path, outer, None if dataset == "muct" else inner)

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


MEASURE = {"CelebAMask-HQ": celeba, "HELEN test": helen_test, "IMM": imm}
HELD_OUT = {
    "London and Canada, held out": held_out("london", "canada"),
    "HELEN train, held out": held_out("helen"),
    "MUCT, held out": held_out("muct"),
}
