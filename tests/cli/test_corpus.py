import csv
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import samples

GOOD = ["=cmd().mp4", "a/1.mp4", "a/b/é 2.MOV"]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip = samples.write_video(tmp_path / "clip.mp4", samples.carphone_frames()[:10])
    (tmp_path / "in/a/b").mkdir(parents=True)
    for name in GOOD:
        shutil.copy(clip, tmp_path / "in" / name)
    (tmp_path / "in/notes.txt").write_text("not a video")
    return tmp_path


def manifest(corpus):
    with (corpus / "out/manifest.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    return {
        os.path.relpath(row["input"], corpus / "in"): (row["status"], row["found"]) for row in rows
    }


def test_the_tree_is_mirrored_and_a_rerun_does_only_what_is_due(cli, corpus):
    (corpus / "in/a/bad.mp4").write_text("damaged")
    status, _, message = cli("track", "in", "-o", "out", "--jobs", 2)
    assert (status, "bad.mp4" in message, "3 done, 0 up to date, 1 failed" in message) == (
        1,
        True,
        True,
    )
    assert manifest(corpus) == dict.fromkeys(GOOD, ("ok", "1.0")) | {"a/bad.mp4": ("failed", "")}
    assert len((corpus / "out/a/b/é 2.csv").read_text().splitlines()) == 11

    (corpus / "in/a/bad.mp4").unlink()
    assert cli("track", "in/**/*", "-o", "out")[::2] == (
        0,
        "lipcore: 1 passed over: 1 .txt\n"
        f"0 done, 3 up to date, 0 failed; see {corpus}/out/manifest.csv\n",
    )
    (corpus / "out/a/1.csv").unlink()
    samples.write_video(corpus / "in" / GOOD[0], samples.carphone_frames()[:5])
    assert "2 done, 1 up to date" in cli("track", "in", "-o", "out")[2]
    assert "3 done, 0 up to date" in cli("track", "in", "-o", "out", "--smooth")[2]


def test_colliding_names_are_caught_before_any_work(cli, corpus):
    shutil.copy(corpus / "clip.mp4", corpus / "in/a/1.avi")
    status, _, message = cli("track", "in", "-o", "out")
    assert (status, "would both be written" in message, (corpus / "out").exists()) == (
        1,
        True,
        False,
    )


def test_outputs_among_the_inputs_are_not_taken_for_inputs(cli, corpus):
    for expected in ("3 done", "0 done, 3 up to date"):
        assert expected in cli("crop", "in", "-o", "in/crops")[2]


def test_a_killed_run_resumes(cli, corpus):
    for index in range(20):
        shutil.copy(corpus / "clip.mp4", corpus / f"in/a/b/{index}.mp4")
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "lipcore", "track", "in", "-o", "out"], start_new_session=True
    )
    while len(list(corpus.glob("out/**/[!.]*.csv"))) < 5 and process.poll() is None:
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    status, _, message = cli("track", "in", "-o", "out")
    assert status == 0
    assert 3 <= int(message.splitlines()[-1].split()[2]) < 23
    assert not list(corpus.glob("out/**/.lipcore-*.csv"))
    assert [len(path.read_text().splitlines()) for path in corpus.glob("out/a/**/*.csv")] == [
        11
    ] * 22


@pytest.mark.parametrize("inputs", [["in"], ["in/**/*.mp4"], ["clip.mp4", "in/a/1.mp4"]])
def test_many_inputs_do_not_fit_in_one_file(cli, corpus, inputs):
    status, _, message = cli("track", *inputs, "-o", "lips.csv")
    assert (status, "folder" in message, (corpus / "lips.csv").exists()) == (1, True, False)
