"""Cuts, and what only looks like one."""

import pickle
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from skimage import data

import lipcore
import samples
from lipcore.kernels import Picture
from lipcore.media import pictures
from lipcore.tracking import stream

CAR = samples.carphone_frames


class Frame(NamedTuple):
    picture: Picture
    time: float


def followed(frames, times=None, smooth=False):
    times = np.arange(len(frames)) / 25 if times is None else times
    timed = map(Frame, (pictures.from_array(np.ascontiguousarray(rgb)) for rgb in frames), times)
    return list(stream.follow(timed, lipcore.Tracker(), smooth=smooth))


def cuts(frames, times=None):
    return [index for index, each in enumerate(followed(frames, times)) if each.cut]


def ids(tracked):
    return [lips.track_id for each in tracked for lips in each.lips]


def her(count):
    return [cv2.resize(samples.astronaut()[40:220, 120:340], (176, 144))] * count


def test_a_track_has_its_cuts_and_an_id_for_each_shot(tmp_path):
    path = samples.write_video(tmp_path / "a.mp4", CAR()[:12] + her(7) + CAR()[12:20])
    track = lipcore.track(path)
    assert track.cuts == pytest.approx([12 / 25, 19 / 25])
    assert track.track_ids.tolist() == [0] * 12 + [1] * 7 + [2] * 8


@pytest.mark.parametrize("start", [45, 65, 100])
def test_a_jump_cut_ends_the_id(start):
    tracked = followed(CAR()[:15] + CAR()[start : start + 10])
    assert [each.cut for each in tracked] == [index == 15 for index in range(25)]
    assert ids(tracked) == [0] * 15 + [1] * 10


@pytest.mark.parametrize("smooth", [False, True])
def test_nothing_is_carried_across_a_jump_cut(smooth):
    first = CAR()[:15]
    one, other = (followed(first + CAR()[at : at + 8], smooth=smooth) for at in (45, 100))
    for a, b in zip(one[:15], other, strict=False):
        np.testing.assert_array_equal(a.lips[0].outer, b.lips[0].outer)
    alone = followed(CAR()[45:53], smooth=smooth)
    assert samples.distance(one[15].lips[0].outer, alone[0].lips[0].outer) < 0.3


def test_a_live_tracker_ends_ids_at_once_or_four_frames_late():
    tracker = lipcore.Tracker()
    found = [tracker.update(rgb) for rgb in her(5) + CAR()[:15] + CAR()[65:75]]
    numbers = [lips.track_id for (lips,) in found]
    assert tracker.cuts == pytest.approx([5 / 25, 20 / 25])
    assert numbers[:20] == [0] * 5 + [1] * 15 and numbers[24:] == [2] * 6


@pytest.mark.parametrize("gains", [[3], [255], [2, 255, 2], [4, 2.5, 1.5], [0] * 8, [0.5] * 12])
def test_a_flash_or_a_change_of_light_is_no_cut(gains):
    frames = CAR()[:24]
    for index, gain in enumerate(gains, 12):
        frames[index] = cv2.convertScaleAbs(frames[index], alpha=gain, beta=gain)
    tracked = followed(frames)
    assert not any(each.cut for each in tracked) and set(ids(tracked)) == {0}


def test_a_cut_through_black_is_a_cut():
    assert cuts(CAR()[:10] + [0 * CAR()[0]] * 6 + her(5)) == [16]


@pytest.mark.parametrize("speed", [4, 16, 40])
def test_a_sudden_pan_is_no_cut(speed):
    lefts = [0] * 10 + [speed * step for step in range(1, 9)] + [speed * 8] * 6
    assert cuts([data.coffee()[100:244, left : left + 176] for left in lefts]) == []


def test_the_key_frames_of_a_starved_encoder_are_no_cuts(tmp_path):
    def starve(stream):
        stream.codec_context.options = {"qmin": "18", "qmax": "18", "g": "12"}

    rng, small = np.random.default_rng(0), samples.face()[::2, ::2]
    frames = [samples.noisy(small * (0.6 + index / 1000), rng) for index in range(42)]
    track = lipcore.track(samples.write_video(tmp_path / "a.mp4", frames, "mpeg4", prepare=starve))
    assert track.ids == [0] and not len(track.cuts)


def test_a_jump_cut_is_found_in_a_video_that_repeats_frames():
    shown = np.r_[0:24, 100:112] // 2 * 2
    assert cuts([CAR()[index] for index in shown]) == [24]


def test_a_jump_cut_is_found_though_the_exposure_changes():
    darker = [cv2.convertScaleAbs(rgb, alpha=0.8) for rgb in CAR()[45:46] * 8]
    assert cuts(CAR()[14:15] * 12 + darker) == [12]


def test_a_change_around_lips_that_stay_is_no_jump_cut():
    after = CAR()[0].copy()
    after[:62] = CAR()[100][:62]
    assert cuts([CAR()[0]] * 12 + [after] * 6) == []


def test_a_caption_is_no_cut():
    captioned = [samples.pasted(rgb, data.coffee()[:45, :176], 0, 99) for rgb in CAR()[12:24]]
    assert cuts(CAR()[:12] + captioned) == []


def test_repeated_and_missing_frames_are_no_cuts():
    assert cuts([rgb for rgb in CAR()[:40:5] for _ in range(6)]) == []
    stutter = np.tile([1, 0, 1, 1, 0, 3, 0], 10).cumsum()
    assert cuts([CAR()[index] for index in stutter]) == []
    kept = np.r_[:15, 30:40]
    assert cuts([CAR()[index] for index in kept], kept / 25) == []


@pytest.mark.parametrize("smooth", [False, True])
def test_the_frames_before_an_error_come_out_first(smooth):
    def breaking():
        yield from (Frame(pictures.from_array(rgb), i / 25) for i, rgb in enumerate(CAR()[:15]))
        raise OSError

    times = []
    with pytest.raises(OSError):
        for frame, (_,), _ in stream.follow(breaking(), lipcore.Tracker(), smooth=smooth):
            times.append(frame.time)
    assert times == [index / 25 for index in range(15)]


@pytest.mark.parametrize("method", ["network", "dbn"])
def test_a_used_tracker_pickles_and_goes_on_alike(method):
    tracker = lipcore.Tracker(method=method)
    for rgb in CAR()[:5]:
        tracker.update(rgb)
    copy = pickle.loads(pickle.dumps(tracker))
    for rgb in CAR()[5:9] + her(2):
        found = [
            [(lips.track_id, lips.outer.tolist()) for lips in t.update(rgb)]
            for t in (tracker, copy)
        ]
        assert found[0] == found[1] != []
