"""The examples and the code in the docs run, and do what they say."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lipcore
import samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run(name, *arguments):
    program = "sh" if name.endswith(".sh") else sys.executable
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"MPLBACKEND": "agg", "PATH": path}
    return subprocess.check_output(
        [program, ROOT / "examples" / name, *arguments], env=environment, text=True
    )


@pytest.fixture
def talk(tmp_path):
    return samples.write_video(tmp_path / "talk.mkv", samples.carphone_frames()[:15], sound=0)


def test_lip_reading(talk, tmp_path):
    run("lip_reading.py", talk, tmp_path)
    assert np.load(tmp_path / "crops.npy").shape == (15, 96, 96)


def test_phonetics(talk, tmp_path):
    assert "aperture" in run("phonetics.py", talk, tmp_path)
    assert '"lip_area"' in (tmp_path / "lips.Collection").read_text()


def test_lipstick(photo, talk, tmp_path):
    run("lipstick.py", photo, tmp_path / "red.png")
    changed = (np.asarray(Image.open(tmp_path / "red.png")) != samples.face()).any(axis=2)
    alpha = lipcore.segment(photo).alpha()
    assert changed[alpha == 1].mean() > 0.95
    assert not changed[alpha == 0].any()
    run("lipstick.py", talk, tmp_path / "red.mp4")
    red, plain = (
        lipcore.crop(path)[:, 40:56, 30:66].mean(axis=(0, 1, 2))
        for path in (tmp_path / "red.mp4", talk)
    )
    assert red[0] - red[1] > plain[0] - plain[1] + 10


def test_whitening(photo, tmp_path):
    run("whitening.py", photo, tmp_path / "white.png")
    gain = np.asarray(Image.open(tmp_path / "white.png"))[..., 2] - samples.face()[..., 2].astype(
        int
    )
    alpha = lipcore.segment(photo).alpha("teeth")
    assert gain[alpha == 1].mean() > 10
    assert not gain[alpha == 0].any()


def test_webcam(talk):
    assert run("webcam.py", talk) == "lips in 15 of 15 frames\n"


def test_annotation(photo, tmp_path):
    assert all(
        Path(line).stat().st_size > 200
        for line in run("annotation.py", photo, tmp_path).splitlines()
    )
    assert set(np.unique(Image.open(tmp_path / "face.labels.png"))) == {0, 7, 8, 9}


def test_corpus(talk, tmp_path):
    run("corpus.sh", tmp_path, tmp_path / "crops")
    assert {path.name for path in (tmp_path / "crops").glob("[!.]*")} == {
        "manifest.csv",
        "talk.mp4",
        "talk.pkl",
    }


def test_own_data(labelled, tmp_path):
    assert '"after"' in run("own_data.sh", labelled, tmp_path, "color")
    assert (tmp_path / "worst.jpg").exists()


def test_figures(photo, tmp_path):
    run("color_stages.py", photo, tmp_path / "a.png")
    run("dbn_features.py", tmp_path / "b.png")
    assert all(
        np.asarray(Image.open(tmp_path / name).convert("L")).std() > 30
        for name in ("a.png", "b.png")
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs(page, cli, labelled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    Image.fromarray(samples.face()).save("face.jpg")
    samples.write_video(
        tmp_path / "talk.mp4", samples.carphone_frames()[:15], sound=0, format="mov"
    )
    shutil.copytree(labelled, "labelled")
    Path("corpus").mkdir()
    shutil.copy("talk.mp4", "corpus")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    to_run = re.sub(r"```text\n.*?```", "", text, flags=re.DOTALL)
    for line in re.findall(
        r"^lipcore (?:segment|track|crop|clips|evaluate|train) .*", to_run, re.MULTILINE
    ):
        assert cli(*shlex.split(line, comments=True)[1:])[0] == 0, line
