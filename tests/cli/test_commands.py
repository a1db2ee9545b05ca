import json
import os
import pty
import signal
import subprocess
import sys
import time
from importlib import metadata

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lipcore
import samples

LIPCORE = [sys.executable, "-P", "-m", "lipcore"]


def test_demo(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("demo")[0] == 0
    y, x = np.nonzero(
        (np.asarray(Image.open("lipcore-demo.png")) != samples.astronaut()).any(axis=2)
    )
    assert samples.distance((x.mean(), y.mean()), samples.MOUTH.mean(axis=0)) < 3


def test_segment(cli, photo, tmp_path):
    assert cli(
        "segment", photo, "-o", tmp_path / "lips.png", "--overlay", tmp_path / "check.jpg"
    ) == (0, "", "")
    np.testing.assert_array_equal(
        Image.open(tmp_path / "lips.png"), lipcore.segment(photo).mask() * 255
    )
    assert Image.open(tmp_path / "check.jpg").size == (320, 352)
    assert cli("segment", photo, "-o", tmp_path / "lips.json", "--method", "color", "--all")[0] == 0
    assert (
        json.loads((tmp_path / "lips.json").read_text(), parse_constant=pytest.fail)["lips"][0][
            "inner"
        ]
        is None
    )


def test_no_lips_is_said_and_is_no_error(cli, tmp_path):
    Image.fromarray(samples.background()).save(tmp_path / "cup.png")
    status, _, message = cli("segment", tmp_path / "cup.png", "-o", tmp_path / "lips.json")
    assert (status, "no lips found" in message) == (0, True)
    assert json.loads((tmp_path / "lips.json").read_text())["lips"] == []


def test_track_and_crop(cli, tmp_path, carphone_track):
    extras = "--overlay", tmp_path / "check.mp4", "--plot", tmp_path / "plot.png"
    assert cli("track", samples.CARPHONE, "-o", tmp_path / "lips.csv", *extras) == (0, "", "")
    assert pd.read_csv(tmp_path / "lips.csv")["outer_x0"].to_numpy() == pytest.approx(
        carphone_track.outer[:, 0, 0], abs=0.006
    )
    assert np.asarray(Image.open(tmp_path / "plot.png")).std() > 5
    assert cli("crop", samples.CARPHONE, "-o", tmp_path / "mouth.npy", "--gray")[0] == 0
    np.testing.assert_array_equal(
        np.load(tmp_path / "mouth.npy"), lipcore.crop(samples.CARPHONE, gray=True)
    )
    assert cli("crop", samples.CARPHONE, "-o", tmp_path / "mouth.mp4")[0] == 0
    for name, count in (("check.mp4", 120), ("mouth.mp4", 100)):
        with av.open(str(tmp_path / name)) as container:
            assert sum(1 for _ in container.decode(video=0)) == count


def test_track_measures_teeth_and_tongue_on_request(cli, tmp_path):
    video = samples.write_video(tmp_path / "smile.mp4", [samples.face()] * 3)
    assert cli("track", video, "-o", tmp_path / "a.csv", "--areas") == (0, "", "")
    table, areas = pd.read_csv(tmp_path / "a.csv"), lipcore.track(video, areas=True).areas
    assert table["teeth_area"].to_numpy() == pytest.approx(areas["teeth_area"], rel=1e-4)
    assert table["teeth_area"].min() > 10 * table["tongue_area"].max()
    assert cli("track", video, "-o", tmp_path / "b.csv", "--areas", "--method", "dbn")[0] == 2


@pytest.mark.parametrize(
    ("command", "output"), [("segment", "out.png"), ("track", "out.csv"), ("crop", "out.mp4")]
)
@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"words " * 999, "not a")]
)
def test_bad_input_gets_one_line_and_no_file(cli, tmp_path, command, output, content, cause):
    source = tmp_path / "[bold]in\nput.mp4"
    if content is not None:
        source.write_bytes(content)
    status, out, message = cli(command, source, "-o", tmp_path / output)
    assert (status, out, message.count("\n")) == (1, "", 1)
    assert "[bold]in put.mp4" in message
    assert cause in message
    assert set(tmp_path.iterdir()) <= {source}


def test_an_input_is_never_overwritten(cli, photo, tmp_path):
    before = photo.read_bytes()
    (tmp_path / "link.png").symlink_to(photo)
    for outputs in (
        ("-o", photo),
        ("-o", tmp_path / "a.json", "--overlay", tmp_path / "link.png"),
        ("-o", tmp_path),
    ):
        status, _, message = cli("segment", photo, *outputs)
        assert (status, "is an input" in message) == (1, True)
    assert photo.read_bytes() == before


def test_a_broken_video_keeps_its_frames_apart_from_an_earlier_result(cli, tmp_path):
    path = samples.write_video(tmp_path / "a.mkv", samples.carphone_frames())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (tmp_path / "a.csv").write_text("earlier")
    status, _, message = cli("track", path, "-o", tmp_path / "a.csv")
    assert (status, "a.partial.csv" in message, (tmp_path / "a.csv").read_text()) == (
        1,
        True,
        "earlier",
    )
    assert 40 < len(pd.read_csv(tmp_path / "a.partial.csv")) < 80


@pytest.mark.parametrize("output", [("track", "a.csv"), ("track", "a.npz"), ("crop", "a.mp4")])
def test_a_full_disk_leaves_the_earlier_file(tmp_path, output):
    command, name = output
    (tmp_path / name).write_text("earlier")
    code = samples.limited_command("FSIZE", 9000)
    done = subprocess.run(
        [sys.executable, "-BP", "-c", code, command, samples.CARPHONE, "-o", tmp_path / name],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_half_file(tmp_path, stop):
    process = subprocess.Popen(
        [*LIPCORE, "crop", samples.CARPHONE, "-o", tmp_path / "a.mp4", "--size", "2000"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(tmp_path.iterdir()) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait(60) == 128 + stop
    assert not any(tmp_path.iterdir())


def test_progress_shows_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    subprocess.run(
        [*LIPCORE, "track", samples.CARPHONE, "-o", tmp_path / "a.csv"],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert b"%" in os.read(reader, 9999)
    os.close(reader), os.close(terminal)


@pytest.mark.parametrize("command", ["segment", "track", "crop", "evaluate", "train", "demo"])
def test_help_shows_an_example(cli, command):
    assert f"\n  lipcore {command}" in cli(command, "--help")[1]


def test_version(cli):
    assert cli("--version") == (0, f"lipcore {metadata.version('lipcore')}\n", "")
    assert lipcore.__version__ == metadata.version("lipcore")
