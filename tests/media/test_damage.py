"""Damage costs only the damaged frames and is reported, and a whole file is never called broken."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import lipcore
import samples
from lipcore.media import containers
from media.recordings import read, record

GROUPS = {"g": "10"}
VPX = {"deadline": "realtime", "g": "10"}
X265 = {"x265-params": "log-level=none:keyint=10", "preset": "ultrafast"}
STATES_ITS_LENGTH = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mkv": {},
    "a.avi": {"sound": "mp2"},
    "a.flv": {},
    "a.wmv": {"codec": "wmv2", "sound": "wmav2"},
    "a.mxf": {"codec": "mpeg2video", "sound": "pcm_s16le"},
    "a.ogv": {"codec": "libvpx", "sound": None, "container_options": {"page_duration": "100000"}},
    "a.gif": {"codec": "gif", "sound": None, "pix_fmt": "rgb8"},
    "a.apng": {"codec": "apng", "sound": None, "pix_fmt": "rgb24"},
    "a.y4m": {"codec": "rawvideo", "sound": None},
    "a.dv": {"codec": "dvvideo", "sound": None, "size": (720, 576), "seconds": 0.28},
    "live.webm": {"codec": "libvpx", "sound": "libopus", "container_options": {"live": "1"}},
}


@pytest.mark.parametrize("name", STATES_ITS_LENGTH)
def test_a_cut_is_reported(tmp_path, name):
    path = record(tmp_path / name, **STATES_ITS_LENGTH[name])
    (times, _, error), whole = read(path), path.read_bytes()
    assert error is None
    for kept in (0.6, 0.93):
        path.write_bytes(whole[: int(len(whole) * kept)])
        left, _, error = read(path)
        assert f"{len(left)} frames were read" in str(error)
        assert len(left) >= (kept - 0.2) * len(times)


def test_the_track_of_a_cut_video_comes_with_the_error(tmp_path, monkeypatch):
    path = samples.write_video(
        tmp_path / "a.mp4", samples.carphone_frames()[:30], options={"movflags": "faststart"}
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    counts = set()
    for threads in (1, 8):
        monkeypatch.setattr(containers, "threads", lambda threads=threads: threads)
        with pytest.raises(lipcore.BrokenVideoError) as caught:
            lipcore.track(path)
        assert not caught.value.partial.complete
        counts.add(caught.value.partial.found.sum())
    assert len(counts) == 1
    assert 12 < counts.pop() < 30


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", GROUPS),
        ("a.mkv", "libx264", GROUPS),
        ("a.webm", "libvpx", VPX),
        ("a.avi", "mpeg4", GROUPS),
        ("a.ts", "libx264", GROUPS),
        ("a.ts", "libx265", X265),
        ("a.m2ts", "libx264", GROUPS),
        ("a.flv", "libx264", GROUPS),
        ("a.mpg", "mpeg1video", GROUPS),
        ("a.mxf", "mpeg2video", GROUPS),
    ],
)
def test_a_hole_is_reported_and_read_past(tmp_path, name, codec, options):
    path = record(tmp_path / name, codec, None, options=options, seconds=4, size=(96, 64))
    (times, _, _), whole = read(path), path.read_bytes()
    for step in range(4):
        start = len(whole) // 2 + 397 * step
        end = start + max(len(whole) // 12, 2500) + 188 * step
        path.write_bytes(whole[:start] + bytes(end - start) + whole[end:])
        left, _, error = read(path)
        assert error is not None
        assert len(left) > 60
        assert left[-1] == pytest.approx(times[-1], abs=0.4 if name == "a.avi" else 0.05)


@pytest.mark.parametrize(
    ("codec", "options"), [("libx264", {"sc_threshold": "0"}), ("mpeg2video", {"g": "50"})]
)
def test_one_lost_cell_of_a_broadcast_costs_at_most_a_frame(tmp_path, codec, options):
    path = record(tmp_path / "a.ts", codec, options=options)
    cells = np.fromfile(path, np.uint8).reshape(-1, 188)
    pictures = np.flatnonzero((cells[:, 1] & 0x1F == 1) & (cells[:, 2] == 0))
    for lost in pictures[len(pictures) // 4 :][:6]:
        np.delete(cells, lost, axis=0).tofile(path)
        times, _, error = read(path)
        assert len(times) >= 49
        assert "damaged near" in str(error)


def test_a_capture_that_begins_in_mid_stream_is_whole(tmp_path):
    path = record(tmp_path / "a.ts", options=GROUPS)
    path.write_bytes(path.read_bytes()[188 * 25 :])
    times, _, error = read(path)
    assert error is None
    assert 40 <= len(times) < 50


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ts", {}), ("a.ts", {"muxrate": "900000"}), ("a.m2ts", {}), ("a.mkv", {}), ("a.flv", {})],
)
def test_a_pause_is_no_damage(tmp_path, name, options):
    path = record(tmp_path / name, sound=None, dropped=range(10, 30), container_options=options)
    times, _, error = read(path)
    assert error is None
    assert times - times[0] == pytest.approx(np.r_[:10, 30:50] / 25, abs=1e-3)


@pytest.mark.parametrize(
    ("form", "codec"),
    [
        ("avi", "mpeg4"),
        ("flv", "flv"),
        ("asf", "wmv2"),
        ("mxf", "mpeg2video"),
        ("matroska", "ffv1"),
    ],
)
def test_a_file_that_was_written_to_a_pipe_is_whole(tmp_path, form, codec):
    with (tmp_path / "a").open("wb") as file:
        record(SimpleNamespace(write=file.write), codec, None, seconds=0.4, format=form)
    times, _, error = read(tmp_path / "a")
    assert (len(times), error) == (10, None)


def test_a_bad_picture_in_a_folder_costs_only_itself(tmp_path):
    for index in range(4):
        Image.new("L", (32, 32)).save(tmp_path / f"{index}.png")
    (tmp_path / "1.png").write_bytes(b"not a picture")
    times, _, error = read(tmp_path)
    assert times == pytest.approx([0, 0.08, 0.12])
    assert "1.png" in str(error)
