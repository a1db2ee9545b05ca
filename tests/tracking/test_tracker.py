"""One contract over both trackers, and then what the default one does besides."""

import av
import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore.geometry import contours
from samples import MOUTH, background, distance, in_face, pasted

each_method = pytest.mark.parametrize("method", ["network", "dbn"])
TOLERANCE = {"network": 2.8, "dbn": 3.5}
CARPHONE_MOUTH = {
    0: (100.4, 79.7),
    20: (99.7, 76.8),
    40: (85.5, 84.9),
    60: (89.0, 76.5),
    80: (80.7, 68.2),
    100: (79.8, 78.1),
}
"""The middle between the corners in some frames, model-labelled by MediaPipe."""


def covered():
    return pasted(samples.face(), background()[100:190, 100:240], 90, 175)


def other_person():
    return cv2.resize(
        samples.carphone_frames()[0][20:120, 50:135],
        None,
        fx=2.6,
        fy=2.6,
        interpolation=cv2.INTER_CUBIC,
    )


@each_method
def test_follows_a_moving_face(method):
    tracker = lipcore.Tracker(method=method)
    for index in range(40):
        phase = np.sin(index / 5)
        matrix = cv2.getRotationMatrix2D((160, 210), 15 * phase, 1 + 0.15 * phase) + np.array(
            [[0, 0, 150 + 90 * phase], [0, 0, 20]]
        )
        frame = cv2.warpAffine(samples.face(), matrix, (640, 400), borderMode=cv2.BORDER_REPLICATE)
        (lips,) = tracker.update(frame)
        assert (
            distance(lips.outer[::4], cv2.transform(in_face(MOUTH)[None], matrix)[0])
            < 1.2 * TOLERANCE[method]
        )
        assert lips.track_id == 0
        if method == "network":
            assert (
                distance(lips.face.eyes, cv2.transform(in_face(samples.EYES)[None], matrix)[0]) < 7
            )


@each_method
def test_tracks_a_real_clip(method):
    track = lipcore.track(samples.CARPHONE, method=method)
    assert track.frames.tolist() == list(range(120))
    assert track.times == pytest.approx(np.arange(120) * 1001 / 30000)
    assert track.found.mean() > (0.99 if method == "network" else 0.9)
    for frame, center in CARPHONE_MOUTH.items():
        assert distance(track.lips(frame).corners.mean(axis=0), center) < 2


@each_method
@pytest.mark.parametrize("gap", ["cover", "black"])
def test_a_gap_is_not_found_and_the_id_outlasts_it(method, gap):
    tracker, hidden = (
        lipcore.Tracker(method=method),
        covered() if gap == "cover" else np.zeros_like(samples.face()),
    )
    found = [
        tracker.update(frame)
        for frame in [samples.face()] * 4 + [hidden] * 6 + [samples.face()] * 3
    ]
    assert [len(each) for each in found[:10]] == [1] * 4 + [0] * 6
    for (lips,) in found[11:]:
        assert distance(lips.outer[::4], in_face(MOUTH)) < TOLERANCE[method]
        assert lips.track_id == 0


@each_method
def test_nothing_lingers_after_a_cut_to_another_place(method):
    tracker = lipcore.Tracker(method=method)
    for left in [0] * 5 + [310] * 2:
        found = tracker.update(pasted(background(), samples.face(), left, 0))
        assert all(
            distance(lips.outer[::4], in_face(MOUTH) + np.array([left, 0])) < TOLERANCE[method]
            for lips in found
        )
    assert found


@each_method
def test_the_seed_fixes_the_result_and_a_file_is_the_live_loop(method, tmp_path):
    tracker, path = (
        lipcore.Tracker(method=method, seed=3),
        samples.write_video(tmp_path / "a.mp4", samples.carphone_frames()[:30]),
    )
    with av.open(str(path)) as container:
        live = [lips.outer for frame in container.decode(video=0) for lips in tracker.update(frame)]
    np.testing.assert_array_equal(live, lipcore.track(path, method=method, seed=3).outer)


@each_method
def test_a_box_needs_no_face(method):
    tracker = lipcore.Tracker(method=method, box=(25, 20, 125, 75))
    for _ in range(3):
        (lips,) = tracker.update(samples.face()[165:260, 85:235])
    assert distance(lips.outer[::4], in_face(MOUTH) - (85, 165)) < TOLERANCE[method]
    assert lips.face is None


@pytest.mark.parametrize("top", range(150, 185, 5))
def test_no_face_is_made_up_above_a_close_up(top):
    tracker = lipcore.Tracker(box=(25, 185 - top, 125, 240 - top))
    found = [tracker.update(samples.face()[top:260, 85:235]) for _ in range(8)]
    assert [lips.face for (lips,) in found] == [None] * 8


def test_a_still_face_does_not_shake():
    tracker, rng = lipcore.Tracker(), np.random.default_rng(0)
    points = np.array(
        [tracker.update(samples.noisy(samples.face(), rng))[0].outer for _ in range(50)]
    )
    assert distance(points[1:], points[:-1]) < 0.001 * 85


def test_a_one_frame_closure_survives_both_passes(tmp_path):
    lips = lipcore.segment(samples.face())
    y, x = np.mgrid[:352, :320].astype(np.float32)
    top, bottom = (np.interp(x[0], *lips.inner[arc].T) for arc in (contours.UPPER, contours.LOWER))
    shut = cv2.remap(
        samples.face(),
        x,
        np.where(y > top - 1, y + bottom - top + 2, y).astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    # Shut lips have a dark seam. Without it her lower lip's gloss looks like teeth.
    seam = np.exp(-(((y - top + 1) / 1.2) ** 2)) * (abs(x - lips.inner[:, 0].mean()) < 38)
    shut = (shut * (1 - 0.5 * seam[..., None])).astype(np.uint8)
    path = samples.write_video(
        tmp_path / "b.mp4", [samples.face()] * 8 + [shut] + [samples.face()] * 8
    )
    for smooth in (False, True):
        track = lipcore.track(path, smooth=smooth)
        assert np.flatnonzero(track.measures["aperture"] == 0).tolist() == [8]
        assert track.closures() == pytest.approx(np.array([[0.30, 0.34]]))
        assert track.measures["aperture"][[7, 9]] == pytest.approx(
            lips.measures["aperture"], rel=0.15
        )
        assert np.ptp(track.face.eyes, axis=0).max() < 0.03 * 86  # of the eye distance


def test_smoothing_steadies_a_noisy_clip(tmp_path):
    rng = np.random.default_rng(0)
    path = samples.write_video(
        tmp_path / "a.mp4", [samples.noisy(samples.face(), rng, 10) for _ in range(40)]
    )
    forward, both = (lipcore.track(path, smooth=smooth).outer for smooth in (False, True))
    assert distance(both[1:], both[:-1]) < 0.95 * distance(forward[1:], forward[:-1])
    assert both.std(axis=0).mean() < 0.95 * forward.std(axis=0).mean()


def crossing():
    """Two people swap sides, and she passes in front."""
    stage = background(900, 360)
    for step in range(50):
        yield (
            pasted(
                pasted(stage, other_person(), 660 - 13 * step, 40),
                samples.face()[:, 50:270],
                10 + 13 * step,
                0,
            ),
            120 + 13 * step,
        )


def test_ids_last_through_a_crossing():
    tracker, ids = lipcore.Tracker(max_faces=2), {True: set(), False: set()}
    for frame, her_x in crossing():
        found = tracker.update(frame)
        for lips in found:
            ids[bool(abs(lips.outer[:, 0].mean() - her_x) < 10)].add(lips.track_id)
    assert len(found) == 2
    assert sorted(map(sorted, ids.values())) == [[0], [1]]


def test_a_newcomer_is_picked_up_and_one_face_means_one_person():
    one, two = lipcore.Tracker(), lipcore.Tracker(max_faces=2)
    alone, hidden = (
        pasted(background(), each, 0, 0) for each in (samples.face(), background(320, 352))
    )
    both, only_him = (pasted(each, other_person(), 380, 40) for each in (alone, hidden))
    frames = [alone] * 3 + [both] * 20 + [only_him] * 10 + [both] * 3
    assert [[lips.track_id for lips in one.update(frame)] for frame in frames] == [[0]] * 23 + [
        []
    ] * 10 + [[0]] * 3
    assert [[lips.track_id for lips in two.update(frame)] for frame in frames][14::10] == [
        [0, 1],
        [1],
        [0, 1],
    ]


def test_time_must_not_go_back():
    tracker = lipcore.Tracker()
    assert tracker.update(samples.face(), time=1) and tracker.update(samples.face(), time=1)
    for time in (0.5, np.nan):
        with pytest.raises(ValueError, match="time"):
            tracker.update(samples.face(), time=time)
    assert tracker.update(samples.face(), time=1e9)


@pytest.mark.parametrize(
    "keywords", [{"method": "color"}, {"max_faces": 0}, {"fps": 0}, {"channels": "x"}]
)
def test_bad_options_are_named(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        lipcore.Tracker(**keywords)


def test_too_many_particles_are_refused():
    with pytest.raises(ValueError, match="particles"):
        lipcore.DbnSettings(particles=10**9)


@pytest.mark.parametrize("speed", [7, 13])
def test_one_face_means_one_person_even_when_another_passes_in_front(speed):
    tracker, him = lipcore.Tracker(), pasted(background(900, 360), other_person(), 340, 40)
    (first,) = tracker.update(him)
    for left in range(0, 680, speed):
        found = tracker.update(pasted(him, samples.face()[:, 50:270], left, 0))
        assert all(distance(lips.outer, first.outer) < 25 for lips in found)
    assert [lips.track_id for lips in found] == [0]


@pytest.mark.parametrize("speed", [28, 45, 60])
def test_someone_who_darts_past_does_not_carry_the_tracker_off(speed):
    tracker, him = lipcore.Tracker(), pasted(background(900, 360), other_person(), 340, 40)
    (first,) = tracker.update(him)
    for left in range(0, 680, speed):
        found = tracker.update(pasted(him, samples.face()[:, 50:270], left, 0))
    assert [(lips.track_id, distance(lips.outer, first.outer) < 3) for lips in found] == [(0, True)]
