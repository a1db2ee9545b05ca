"""A clip is one person in one unbroken stretch of one shot."""

import csv
import math
import pickle
import wave
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster

import lipcore
import samples
from cropping.scenes import LEFT, RIGHT, film, who
from lipcore import speech
from lipcore.cropping import spools
from lipcore.media import video

CAST = (
    [{0: LEFT}] * 5
    + [{0: LEFT, 1: RIGHT}] * 16
    + [{0: LEFT}] * 16
    + [{0: LEFT, 1: RIGHT}] * 17
    + [{2: RIGHT}] * 18
    + [{3: LEFT}] * 3
)


@pytest.fixture(scope="module")
def interview(tmp_path_factory):
    path = tmp_path_factory.mktemp("interview") / "a.mkv"
    return film(path, CAST, cuts=[54, 72], fps=30, sound=0)


def test_each_person_and_stretch_in_order(interview):
    path, track = interview
    clips = list(lipcore.clips(path, track=track))
    assert [(each.track_id, who(each.crops)) for each in clips] == [
        (0, "L" * 45),
        (1, "R" * 13),
        (1, "R" * 14),
        (2, "R" * 15),
    ]
    assert [each.start for each in clips] == pytest.approx(np.array([0, 5, 37, 54]) / 30, abs=1e-3)
    assert [each.track.frames[0] for each in clips] == [0, 5, 37, 54]
    for clip in clips:
        count = len(clip.crops)
        assert not ((clip.start < track.cuts) & (track.cuts < clip.end)).any()
        assert clip.end - clip.start == pytest.approx(count / 25, abs=0.003)
        assert clip.times == pytest.approx(clip.start + np.arange(count) / 25, abs=0.018)
        assert (clip.audio.shape, clip.found.all()) == ((640 * count,), True)
        center = clip.matrices[0] @ (47.5, 47.5, 1)
        assert samples.distance(center, clip.track.outer[0].mean(axis=0)) < 1
    assert np.argmax(clips[1].audio > 0) == round((0.5 - clips[1].start) * 16000)
    assert (pickle.loads(pickle.dumps(clips[1])).crops == clips[1].crops).all()


def test_options_filter_and_join(interview, monkeypatch):
    def ids(**keywords):
        return [each.track_id for each in lipcore.clips(path, track=track, size=8, **keywords)]

    def match(sound, rows):
        speaks = rows.ids == [0]
        return SimpleNamespace(speaking=0.9 if speaks else 0.1, offset=0.2 if speaks else math.nan)

    path, track = interview
    monkeypatch.setattr(speech, "match", match)
    assert ids(min_duration=0) == [0, 1, 1, 2, 3]
    assert ids(max_gap=1) == [0, 1, 2]
    assert ids(max_gap=1, min_found=0.9) == [0, 2]
    assert ids(min_size=np.nanmean(track.measures["spread"])) == [1, 1, 2]
    assert ids(min_speaking=0.5) == ids(max_offset=0.3) == [0]
    assert ids(max_offset=0.1) == []
    track = track.take(slice(None))
    track.hidden[:] = np.where(track.track_ids == 1, 0.4, 0)
    track.face.pose[:] = np.where(track.track_ids == 2, 40, 0)[:, None]
    assert (ids(max_hidden=0.2), ids(max_turn=30)) == ([0, 2], [0, 1, 1])
    synced = next(lipcore.clips(path, track=track, sync=True))
    assert np.argmax(synced.audio > 0) == 0.3 * 16000


@pytest.mark.parametrize(
    "keywords", [{"max_gap": 9}, {"span": 0}, {"min_speaking": 80}, {"max_duration": 0.1}]
)
def test_bad_options_are_refused_at_once(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        lipcore.clips(samples.CARPHONE, **keywords)


def test_long_clips_are_split_at_pauses(interview, monkeypatch):
    path, track = interview
    monkeypatch.setattr(speech, "pauses", lambda *_: np.array([[0.62, 0.98]]))
    clips = list(lipcore.clips(path, track=track, size=8, max_duration=1.2))
    assert [each.track_id for each in clips] == [0, 1, 0, 1, 2]
    assert (clips[0].end, clips[2].start, clips[2].end) == pytest.approx((0.8, 0.8, 1.8))
    assert np.isin(clips[2].times, clips[2].track.times).all()


def test_without_sound_the_split_is_where_the_mouth_rests(carphone_track):
    clips = list(lipcore.clips(samples.CARPHONE, track=carphone_track, size=8, max_duration=2.5))
    assert sum(len(each.crops) for each in clips) == 100
    assert (clips[0].audio, math.isnan(clips[0].speaking)) == (None, True)
    aperture = carphone_track.measures["aperture"]
    assert np.interp(clips[0].end, carphone_track.times, aperture) < np.median(aperture)


def test_frames_are_let_go_and_long_clips_wait_on_disk(monkeypatch, carphone_track):
    def counted(*arguments):
        for frame in read(*arguments):
            frame = frame._replace(placement=(mark := Mark()))
            alive.add(mark)
            held.append(len(alive))
            yield frame

    class Mark:
        pass

    truth = next(lipcore.clips(samples.CARPHONE, track=carphone_track)).crops
    read, alive, held = video.read, weakref.WeakSet(), []
    monkeypatch.setattr(video, "read", counted)
    monkeypatch.setattr(spools, "_MEMORY_BYTES", 1)
    monkeypatch.setattr(spools, "_LARGEST_IN_MEMORY", 1)
    (clip,) = lipcore.clips(samples.CARPHONE, track=carphone_track)
    assert isinstance(clip.crops.base, np.memmap)
    assert (clip.crops == truth).all()
    assert len(held) == 120 and max(held) < 40


def test_the_command_writes_clips_and_their_table(interview, tmp_path, cli):
    path, track = interview
    track.save(tmp_path / "a.npz")
    command = "clips", path, "-o", tmp_path / "out", "--track", tmp_path / "a.npz", "--span", 2.5
    assert cli(*command)[0] == 0
    assert "1 up to date" in cli(*command)[2]
    with (tmp_path / "out/clips.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["file"], row["track_id"]) for row in rows] == [
        (f"a/000{number}.mp4", track_id) for number, track_id in enumerate("0112", 1)
    ]
    assert (float(rows[3]["start"]), float(rows[3]["end"]), rows[3]["found"]) == (1.8, 2.4, "1.0")
    clip = tmp_path / "out" / rows[3]["file"]
    frames, points = list(video.read(clip)), pickle.loads(clip.with_suffix(".pkl").read_bytes())
    with wave.open(str(clip.with_suffix(".wav"))) as wav:
        assert (len(frames), len(points), wav.getnframes()) == (15, 15, 15 * 640)
    assert samples.distance(points[0][[48, 54]], lipcore.segment(frames[0].rgb()).corners) < 2
    assert lipcore.Track.load(clip.with_suffix(".npz")).ids == [2]


def test_a_corpus_on_dask(tmp_path, cli):
    (tmp_path / "in").mkdir()
    film(tmp_path / "in/both.mkv", [{0: LEFT, 1: RIGHT}] * 15, sound=0)
    film(tmp_path / "in/nobody.mkv", [{}] * 3)
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, scheduler_port=0, **options) as cluster:
        where = "--scheduler", cluster.scheduler_address
        assert (
            cli("clips", tmp_path / "in", "-o", tmp_path / "out", "--format", "npy", *where)[0] == 0
        )
    assert sorted(who(np.load(each)) for each in tmp_path.glob("out/*/*.npy")) == [
        "L" * 15,
        "R" * 15,
    ]
