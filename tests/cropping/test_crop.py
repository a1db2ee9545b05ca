"""``crop`` gives a crop for every 1/25 s, of one person in each shot."""

import pickle
import pickletools
import wave
from dataclasses import replace
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

import lipcore
import samples
from cropping.scenes import LEFT, RIGHT, film, who
from lipcore import speech
from lipcore.cropping import alignment
from lipcore.media import hdr, video
from lipcore.windows import as_complex

BOTH = {0: RIGHT, 1: LEFT}


def posed(degrees, zoom):
    matrix = cv2.getRotationMatrix2D((160, 190), degrees, zoom)
    return cv2.warpAffine(samples.face(), matrix, (320, 352), borderMode=cv2.BORDER_REPLICATE)


def test_crops_are_aligned_whatever_the_head_does(tmp_path):
    level, turned = (
        lipcore.crop(samples.write_video(tmp_path / "a.mp4", [posed(*pose)] * 5))
        for pose in ((0, 1), (25, 0.7))
    )
    assert (level.shape, level.dtype) == ((5, 96, 96, 3), np.uint8)
    assert np.abs(level.astype(int) - turned).mean() < 9
    lips = lipcore.segment(level[0], box=(10, 30, 86, 70))
    assert samples.distance(lips.outer.mean(axis=0), (47.5, 47.5)) < 2
    assert 48 < lips.measures["spread"] < 68


def test_streaming_gives_the_windows_of_the_whole_track(carphone_track):
    track = carphone_track.take(slice(None))
    for values in track.outer, track.inner, track.face.values:
        values[40:50] = np.nan
    (clip,) = lipcore.clips(samples.CARPHONE, track=track)
    points = as_complex(alignment.four_points(track.outer, track.inner, track.face))
    whole = np.array([each.warp(96, 96, 1) for each in alignment.aligned(track.times, points)])
    rows = np.searchsorted(track.times, clip.times)
    assert clip.matrices.reshape(-1, 6) == pytest.approx(whole[rows], abs=1e-3)
    assert (clip.found == track.found[rows]).all()


def test_a_mouth_without_a_face_keeps_its_spreading(carphone_track):
    track = carphone_track.take(slice(None))
    track.face.values[:] = np.nan
    (clip,) = lipcore.clips(samples.CARPHONE, track=track)
    scales = np.hypot(*clip.matrices[:, :, 0].T)
    assert scales == pytest.approx(np.median(track.measures["spread"][:60]) / 46, rel=0.03)
    assert np.ptp(scales) < 1e-5


def test_crops_follow_true_time_and_match_their_sound(tmp_path, cli):
    times = 0.2 + np.r_[np.arange(30) / 50, 0.6 + np.arange(6) / 10]
    frames = [samples.face() // (1 + bool(time > 0.49)) for time in times]  # dim from the click on
    path = samples.write_video(tmp_path / "a.mkv", frames, "rawvideo", times=times, sound=0)
    options = "--gray", "--size", 32, "--audio", tmp_path / "a.wav"
    assert cli("crop", path, "-o", tmp_path / "a.npy", *options) == (0, "", "")
    brightness = np.load(tmp_path / "a.npy").mean(axis=(1, 2))
    assert len(brightness) == 28
    assert np.argmax(brightness < 0.75 * brightness[0]) == 8
    with wave.open(str(tmp_path / "a.wav")) as wav:
        assert wav.getparams()[:4] == (1, 2, 16000, 28 * 640)
        assert np.argmax(np.frombuffer(wav.readframes(10**6), np.int16) > 0) == 0.3 * 16000


def test_short_gaps_are_filled_and_long_ones_are_black_and_counted(tmp_path, cli):
    seen = "..LLL" + "." * 12 + "LLL" + "." * 13 + "LL..."
    path, track = film(tmp_path / "a.mkv", [{0: LEFT} if each == "L" else {} for each in seen])
    track.save(tmp_path / "a.npz")
    options = "--track", tmp_path / "a.npz", "--landmarks", tmp_path / "a.pkl"
    status, _, message = cli("crop", path, "-o", tmp_path / "a.npy", *options)
    assert (status, "13 black" in message) == (0, True)
    is_shown = np.load(tmp_path / "a.npy").any(axis=(1, 2, 3))
    assert is_shown.tolist() == [True] * 20 + [False] * 13 + [True] * 5
    entries = pickle.loads((tmp_path / "a.pkl").read_bytes())
    assert "".join("." if each is None else "L" for each in entries) == seen


def test_a_hole_in_the_video_is_a_gap_but_a_slow_rate_is_none(tmp_path):
    frames, path = [samples.face()] * 6, tmp_path / "a.mkv"
    samples.write_video(path, frames, "rawvideo", times=np.r_[:3, 30:33] / 25)
    assert lipcore.crop(path, gray=True).any(axis=(1, 2)).nonzero()[0].tolist() == [
        0,
        1,
        2,
        30,
        31,
        32,
    ]
    assert [len(each.crops) for each in lipcore.clips(path, min_duration=0)] == [3, 3]
    samples.write_video(path, frames[:3], "rawvideo", times=np.arange(3))
    assert lipcore.crop(path, gray=True).any(axis=(1, 2)).tolist() == [True] * 75


def test_a_cut_is_a_clean_step(tmp_path):
    cast = [{0: LEFT}] * 8 + [{}] * 2 + [{1: RIGHT}] * 10
    path, track = film(tmp_path / "a.mkv", cast, cuts=[10])
    crops = lipcore.crop(path, track=track)
    assert who(crops) == "L" * 8 + who(crops[8:10]) + "R" * 10
    assert (crops[8:10] == crops[9]).all() and crops[9].any()
    assert (crops[:8] == crops[0]).all() and (crops[10:] == crops[-1]).all()


def test_the_tracker_finds_that_cut_itself(tmp_path):
    frames = [samples.face()] * 10 + [cv2.resize(samples.carphone_frames()[0], (320, 352))] * 10
    crops = lipcore.crop(samples.write_video(tmp_path / "a.mkv", frames, "rawvideo")).astype(int)
    assert np.abs(crops[9] - crops[0]).mean() < 3 > np.abs(crops[10] - crops[19]).mean()


def test_one_who_leaves_is_not_replaced_and_is_shown_again(tmp_path):
    cast = [BOTH] * 30 + [{1: LEFT}] * 2 + [{}] * 14 + [{2: RIGHT, 3: LEFT}] * 4 + [{3: LEFT}] * 15
    path, track = film(tmp_path / "a.mkv", cast)
    assert who(lipcore.crop(path, track=track)) == "R" * 30 + "." * 16 + "R" * 4 + "." * 15
    assert who(lipcore.crop(path, track=track, track_id=1)) == "L" * 32 + "." * 33
    with pytest.raises(lipcore.InputError, match="no id 7"):
        lipcore.crop(path, track=track, track_id=7)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [({0: -4, 1: 3, 2: 3, 3: -4}, "LR"), ({0: -9, 1: -5, 2: -9, 3: -5}, "RR")],
    ids=["speakers", "a voice-over"],
)
def test_each_shot_shows_its_speaker(tmp_path, monkeypatch, evidence, expected):
    cast = [BOTH] * 5 + [{2: RIGHT, 3: LEFT}] * 5
    path, track = film(tmp_path / "a.mkv", cast, cuts=[5], sound=0)
    monkeypatch.setattr(
        speech, "match", lambda sound, rows: SimpleNamespace(evidence=evidence[rows.ids[0]])
    )
    assert who(lipcore.crop(path, track=track)) == expected[0] * 5 + expected[1] * 5


def test_another_videos_track_is_refused(tmp_path):
    path, track = film(tmp_path / "a.mkv", [{0: LEFT}] * 6)
    others = {
        "not where": film(tmp_path / "b.mkv", [{0: RIGHT}] * 6)[1],
        "more frames": film(tmp_path / "b.mkv", [{0: LEFT}] * 7)[1],
        "fewer frames": film(tmp_path / "b.mkv", [{0: LEFT}] * 5)[1],
        "other times": film(tmp_path / "b.mkv", [{0: LEFT}] * 6, fps=30)[1],
        "another size": replace(track, shape=(100, 100)),
    }
    for reason, other in others.items():
        with pytest.raises(lipcore.InputError, match=f"not of this video.*{reason}"):
            lipcore.crop(path, track=other)


def test_a_damaged_video_is_cropped_through_its_partial_track(tmp_path, cli):
    path, _ = film(tmp_path / "a.mkv", [{0: LEFT}] * 10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(lipcore.BrokenVideoError) as caught:
        lipcore.crop(path)
    assert who(lipcore.crop(path, track=caught.value.partial)) == "L" * 7
    assert cli("crop", path, "-o", tmp_path / "b.npy")[0] == 1
    assert [each.name for each in tmp_path.glob("b*")] == ["b.partial.npy"]


@pytest.mark.parametrize("gray", [[], ["--gray"]])
def test_an_odd_size_is_kept_in_h264(tmp_path, cli, gray):
    path, _ = film(tmp_path / "a.mkv", [{0: LEFT}] * 3)
    assert cli("crop", path, "-o", tmp_path / "b.mp4", "--size", 97, *gray)[0] == 0
    truth = lipcore.crop(path, size=97, gray=bool(gray))[0]
    assert (
        np.abs(next(video.read(tmp_path / "b.mp4")).rgb() - np.atleast_3d(truth * 1.0)).mean() < 2
    )


@pytest.mark.parametrize(("number", "transfer"), hdr.TRANSFERS.items())
def test_hdr(tmp_path, cli, number, transfer):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": number}
    signal = (hdr.from_sdr(samples.face().clip(0, 240), transfer) * 257).astype(np.uint16)
    frame = av.VideoFrame.from_ndarray(signal, "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 25, width=320, height=352, pix_fmt="yuv420p10le")
        for tag, value in tags.items():
            setattr(stream.codec_context, tag, value)
            setattr(frame, tag, value)
        file.mux(stream.encode(frame) + stream.encode(None))
    truth = lipcore.crop(samples.write_video(tmp_path / "b.mkv", [samples.face()], "rawvideo"))
    colors = lipcore.crop(path).mean(axis=(0, 1, 2))
    assert colors == pytest.approx(truth.mean(axis=(0, 1, 2)), abs=4)

    assert cli("track", path, "-o", tmp_path / "a.csv", "--overlay", tmp_path / "c.mp4")[0] == 0
    shown = next(video.read(tmp_path / "c.mp4"))
    assert {tag: getattr(shown.decoded, tag) for tag in tags} == tags
    assert np.median(np.abs(shown.rgb().astype(int) - samples.face())) < 5


def test_landmarks_in_both_layouts_load_under_any_numpy(tmp_path, cli):
    path, track = film(tmp_path / "a.mkv", [{0: RIGHT}, {}, {0: RIGHT}], fps=10)
    track.save(tmp_path / "a.npz")
    entries, options = {}, ("--track", tmp_path / "a.npz", "--landmarks", tmp_path / "a.pkl")
    for count in 4, 68:
        assert cli("crop", path, "-o", tmp_path / "a.npy", "--points", count, *options)[0] == 0
        stored = (tmp_path / "a.pkl").read_bytes()
        names = {text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)}
        assert names == {"builtins", "list", "numpy", "array"}
        entries[count], missing, _ = pickle.loads(stored)
        assert (entries[count].shape, missing) == ((count, 2), None)
    full = entries[68]
    centers = [full[36:42].mean(0), full[42:48].mean(0), full[30], full[48:].mean(0)]
    assert entries[4] == pytest.approx(np.array(centers), abs=0.5)
    assert full[[48, 54]] == pytest.approx(track.outer[0, [0, 16]], abs=1e-3)
    assert (np.diff(full[[36, 39, 42, 45], 0]) > 0).all()
    assert (np.diff(full[[28, 30, 33, 51], 1]) > 0).all()
