"""Label files as people and Windows save them, and the scores."""

import json

import numpy as np
import pytest
from PIL import Image

import samples
from lipcore import InputError, Lips
from lipcore.evaluation import labels, scores
from lipcore.export import lips_files

LIPS = samples.elliptic_lips()
PTS = lips_files.pts([LIPS])
HEAD, BODY = PTS.split("{")
LABELME = json.dumps(
    lips_files.labelme([LIPS], "C:\\photos\\é.JPG", LIPS.shape), ensure_ascii=False
)


def read(folder, name, content):
    Image.new("RGB", LIPS.shape[::-1]).save(folder / "A.JPG")
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return labels.read_folder(folder).labels


@pytest.mark.parametrize(
    "content",
    [
        PTS.replace("\n", "\r\n").encode("utf-8-sig"),
        PTS.replace("\n", " \r\r"),
        PTS.replace(" ", "\t"),
        HEAD + "{" + BODY.replace(".", ","),
        HEAD + "{" + BODY.replace(" ", ","),
        HEAD + "{" + BODY.replace(" ", ", "),
        HEAD + "{" + BODY.replace(".", ",").replace(" ", ";"),
        HEAD.replace("20", "68") + "{" + "\n5 5" * 48 + BODY,
    ],
)
def test_pts(tmp_path, content):
    (clean,), (odd,) = read(tmp_path, "a.PTS", PTS), read(tmp_path, "a.PTS", content)
    np.testing.assert_array_equal(odd.outer, clean.outer)


@pytest.mark.parametrize(
    "content",
    [
        LABELME.encode("utf-8-sig"),
        LABELME.encode("utf-16"),
        LABELME.replace("upper_lip", "Upper Lip "),
    ],
)
def test_labelme(tmp_path, content):
    (clean,), (odd,) = read(tmp_path, "a.json", LABELME), read(tmp_path, "a.json", content)
    np.testing.assert_array_equal(odd.outer, clean.outer)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pts", PTS.encode("utf-16"), "UTF-8"),
        ("a.pts", PTS[:-30], "between"),
        ("a.pts", PTS.replace("21.000 41.000\n", ""), "n_points is 20"),
        ("a.pts", PTS.replace("21.000 41", "nan 41"), "nan 41"),
        ("a.pts", PTS.replace("21.000 41", "21000 41"), "outside"),
        ("b.pts", PTS, "needs one picture"),
        ("a.json", "[1]", "LabelMe"),
        ("a.json", LABELME.replace("_lip", "_eye"), "no shape is called.*lower_eye"),
        ("a.json", LABELME.replace('"imageWidth": 120', '"imageWidth": 80'), "80 x 80"),
        ("a.txt", "", "no picture there"),
    ],
)
def test_bad_labels_name_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, name, content)
    assert str(tmp_path) in str(caught.value)


def test_scores():
    truth = scores.Truth.from_contours(LIPS.outer, LIPS.inner, LIPS.shape)
    half = Lips(samples.ellipse(40, 10), LIPS.inner, LIPS.shape, 1, "open")
    assert scores.score(LIPS, truth) == (0, 1, 1, 1)
    assert scores.score(half, truth) == pytest.approx(
        (0.5, 1, 0.5, 2 * 220 / (220 + 620)), abs=0.02
    )
    assert scores.summary([scores.score(each, truth) for each in (LIPS, None)]) == dict.fromkeys(
        [*scores.Score._fields, "failures"], 0.5
    )
    far = Lips(LIPS.outer + 30, None, LIPS.shape, 1, None)
    assert scores.nearest([far, half], truth) is half
