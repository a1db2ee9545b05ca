"""The recipe of the shipped weights, at toy length on made-up data; and the pins of its sources."""

import subprocess
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import typer

import lipcore
import samples
import toy_data
import toy_head
from lipcore import models
from lipcore.models import finder
from lipcore.speech import model as speech
from lipcore.training.color import fitting
from lipcore.training.data import sources
from lipcore.training.synthetic.heads import ict

KINDS = ("finder", "network", "cover", "color", "dbn", "speech")
LEFT_OUT = sorted(set(sources.NAMES) - {*toy_data.USED, *sources.TEACHERS})


@pytest.fixture(scope="module")
def recipe():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from lipcore.training import recipe

    threads = cv2.getNumThreads()
    blind = SimpleNamespace(detect=lambda picture: (0, None))
    with pytest.MonkeyPatch.context() as patch:
        # These two read files of many megabytes.
        patch.setattr(ict, "load", lambda root: toy_head.model())
        patch.setattr(cv2, "FaceDetectorYN", SimpleNamespace(create=lambda *_: blind))
        patch.setattr(fitting, "_PATCHES", 100)  # it does not shrink with the length
        yield recipe
    cv2.setNumThreads(threads)
    torch.set_flush_denormal(False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    toy_data.write(root := tmp_path_factory.mktemp("data"))
    return root


@pytest.fixture(scope="module")
def made(recipe, data, tmp_path_factory):
    """The output of every step."""
    output = tmp_path_factory.mktemp("made")
    recipe.main(data, output, leave_out=LEFT_OUT, length=0.0001, commit="abc123")
    return output


@pytest.mark.parametrize("kind", KINDS)
def test_each_model_is_stamped(recipe, made, kind):
    stamp = models.stamp(kind, made / f"{kind}.npz")
    assert {step["commit"] for step in stamp["steps"].values()} == {"abc123"}
    assert set(stamp["steps"]) <= set(recipe.STEPS)
    assert stamp["sources"] == sources.pins([*toy_data.USED, *sources.TEACHERS])


def test_the_finder_loads(made):
    assert models.load("finder", made / "finder.npz", finder.build)


def test_the_models_run(made):
    assert speech.load(made / "speech.npz")
    box = np.r_[samples.in_face(samples.MOUTH).min(0), samples.in_face(samples.MOUTH).max(0)]
    for method in ("network", "color"):
        lips = lipcore.segment(samples.face(), method=method, model=made / f"{method}.npz", box=box)
        assert lips is None or np.isfinite(lips.alpha()).all()
    tracker = lipcore.Tracker(method="dbn", model=made / "dbn.npz", box=box)
    assert all(np.isfinite(lips.outer).all() for lips in tracker.update(samples.face()))


def test_a_set_can_be_left_out(recipe, data, made, tmp_path):
    from lipcore.training.data.banks import Bank

    steps = ["banks", "things", "heads", "head-faces", "rendered"]
    fewer = [*LEFT_OUT, "grid", "masks", "hands", "ict"]
    recipe.main(data, tmp_path, steps, leave_out=fewer, length=0.0001)
    for bank, column, gone in (
        ("mouths", "source", {"grid"}),
        ("things", "group", {"mask", "hand"}),
    ):
        with_all, without = (set(Bank.open(each / bank).table[column]) for each in (made, tmp_path))
        assert (gone <= with_all, gone & without) == (True, set())
    assert not (tmp_path / "rendered").exists()
    with pytest.raises(typer.BadParameter, match="mediapipe"):
        recipe.main(data, tmp_path, leave_out=["mediapipe"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_shipped_model_says_how_it_was_made(kind):
    stamp = models.stamp(kind)
    assert all(step["commit"] and step["length"] > 0 for step in stamp["steps"].values())
    assert stamp["sources"] == sources.pins(stamp["sources"]) != {}


def test_a_source_is_checked_out_at_its_pin(tmp_path):
    origin = tmp_path / "host/someone/faces"

    def git(*arguments):
        who = "-c", "user.name=test", "-c", "user.email=test@example.com"
        return subprocess.check_output(["git", "-C", origin, *who, *arguments], text=True).strip()

    def commit(text):
        for name in ("wanted/a.txt", "other/b.txt", "table.csv"):
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            (origin / name).write_text(text)
        git("init"), git("add", "."), git("commit", "--no-gpg-sign", "-m", text)
        return git("rev-parse", "HEAD")

    pinned, _ = commit("pinned"), commit("later")
    repository = sources.Repository("someone/faces", pinned, ("wanted",))
    for _ in range(2):  # a second time changes nothing
        sources.check_out(repository, tmp_path / "data", (tmp_path / "host").as_uri())
    folder = tmp_path / "data/faces"
    found = {
        path.name: path.read_text() for path in [*folder.glob("[!.]*/*"), *folder.glob("*.csv")]
    }
    assert found == {"a.txt": "pinned", "table.csv": "pinned"}
