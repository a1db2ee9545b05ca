import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import samples
from lipcore.evaluation import labels
from lipcore.export import lips_files

LIPS = samples.elliptic_lips()


def saved(folder, format, name, **options):
    Image.new("RGB", LIPS.shape[::-1]).save(folder / "a.jpg")
    lips_files.save([LIPS], folder / "a.jpg", LIPS.shape, folder / name, format, **options)
    return folder / name


@pytest.mark.parametrize(
    ("scheme", "numbers"),
    [
        ("celebamask", [11, 10, 12]),
        ("face-parsing", [12, 11, 13]),
        ("helen", [7, 8, 9]),
        ("lapa", [7, 8, 9]),
    ],
)
def test_label_maps(tmp_path, scheme, numbers):
    labels = np.asarray(Image.open(saved(tmp_path, "labels", "a.png", scheme=scheme)))
    assert labels[[5, 25, 40, 55], 60].tolist() == [0, *numbers]


def test_pycocotools_reads_the_same_mask(tmp_path):
    coco = COCO(saved(tmp_path, "coco", "a.json"))
    (annotation,) = coco.anns.values()
    assert len(annotation["segmentation"]) == 2
    assert (coco.annToMask(annotation) != LIPS.mask()).sum() < 0.025 * LIPS.mask().sum()
    assert annotation["bbox"] == [20.5, 20.5, 80, 40]


def test_pts_is_one_based(tmp_path):
    lines = saved(tmp_path, "pts", "a.pts").read_text().splitlines()
    assert lines[:3] == ["version: 1", "n_points: 20", "{"]
    points = np.loadtxt(lines[3:-1])
    assert points[[0, 3, 6, 9, 12, 14, 16, 18]].tolist() == [
        [21, 41],
        [61, 21],
        [101, 41],
        [61, 61],
        [31, 41],
        [61, 35],
        [91, 41],
        [61, 47],
    ]


def test_plain_json(tmp_path):
    (entry,) = json.loads(saved(tmp_path, "json", "a.json").read_text())["lips"]
    assert entry["outer"] == pytest.approx(LIPS.outer, abs=0.006)
    assert (entry["stage"], entry["measures"]["aperture"]) == ("open", 12)


@pytest.mark.parametrize(
    ("format", "name", "scheme"),
    [
        ("pts", "a.pts", None),
        ("labelme", "a.json", None),
        ("mask", "a_mask.png", None),
        ("labels", "masks/a.png", "lapa"),
    ],
)
def test_what_is_written_reads_back_as_a_label(tmp_path, format, name, scheme):
    saved(tmp_path, format, name, scheme=scheme or "helen")
    (example,) = labels.read_folder(tmp_path, scheme).labels
    assert samples.distance(example.outer[::8], LIPS.outer[::8]) < 1
    assert samples.distance(example.inner[8::16], LIPS.inner[8::16]) < 1
    assert example.truth.lips.sum() == pytest.approx(LIPS.mask().sum(), rel=0.04)
