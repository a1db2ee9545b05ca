"""What the default tracker keeps of a movement that is known, and what it keeps out."""

import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP
from lipcore.methods import network_follower
from lipcore.observe.network import Observation
from lipcore.windows import as_complex
from tracking.test_shots import followed

Y, X = np.mgrid[:352, :320].astype(np.float32)
MOUTH = as_complex(samples.in_face(samples.MOUTH))
WIDTH, MIDDLE = abs(MOUTH[4] - MOUTH[0]), MOUTH[[2, 6]].mean()

# How far a place moves, both in mouth widths, and what is read from the outer contour.
MOVEMENTS = {
    "spreading": (lambda z: z.real.clip(-0.7, 0.7) + 0j, lambda c: (c[RIGHT] - c[LEFT]).real),
    "opening": (lambda z: 1j * (5 * z.imag + 0.5).clip(0, 1), lambda c: (c[BOTTOM] - c[TOP]).imag),
    "corner": (lambda z: -1j * np.exp(-6 * abs(z - 0.5) ** 2), lambda c: c[RIGHT].imag),
}


def moved(name, sizes):
    field = WIDTH * MOVEMENTS[name][0]((X + 1j * Y - MIDDLE) / WIDTH)
    noise = np.random.default_rng(0).normal(0, 2, (500, 320, 3)).astype(np.float32)
    for index, size in enumerate(sizes):
        x, y = np.float32([X - size * field.real, Y - size * field.imag])
        rgb = cv2.remap(samples.face(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield cv2.add(rgb, noise[index:][:352], dtype=cv2.CV_8U)


@pytest.mark.parametrize("name", MOVEMENTS)
@pytest.mark.parametrize(("fps", "hertz"), [(25, 2), (25, 8), (200, 8)])
def test_a_movement_of_one_percent_keeps_its_size_and_its_time(name, fps, hertz):
    (field, measure), times = MOVEMENTS[name], np.arange(38) / fps
    phases = 2 * np.pi * hertz * times
    frames = list(moved(name, 0.01 * np.sin(phases)))
    for smooth in (False, True):
        outer = as_complex([each.lips[0].outer for each in followed(frames, times, smooth)])
        true = measure(0.01 * WIDTH * field((outer[0] - MIDDLE) / WIDTH))
        basis = np.c_[np.sin(phases), np.cos(phases), np.ones_like(times)]
        kept = complex(*np.linalg.lstsq(basis, measure(outer.T), rcond=None)[0][:2]) / true
        assert 0.9 < abs(kept) < 1.1
        assert abs(np.angle(kept)) / (2 * np.pi * hertz) < 0.005


@pytest.mark.parametrize("smooth", [False, True])
def test_the_aperture_follows_a_lip_that_slides_over_still_teeth(smooth):
    rgb, inner = samples.face(), lipcore.segment(samples.face()).inner
    opening = contours.coverage(contours.outline(inner), X.shape)
    opaque = 1 - cv2.erode(opening, np.ones((3, 1)))[..., None]
    layer, is_lower = np.dstack([rgb * opaque, opaque]), inner[[TOP, BOTTOM], 1].mean() < Y
    phases, frames = np.arange(25) * np.pi / 3, []
    for rise in 0.01 * WIDTH * (1 + np.sin(phases)):
        lips = cv2.remap(layer, X, np.float32(Y + rise * is_lower), cv2.INTER_LINEAR)
        frames.append(cv2.convertScaleAbs(lips[..., :3] + (1 - lips[..., 3:]) * rgb))
    apertures = [each.lips[0].measures["aperture"] for each in followed(frames, None, smooth)]
    assert 0.9 < -np.polyfit(np.sin(phases), apertures, 1)[0] / (0.01 * WIDTH) < 1.1


def test_a_one_sided_smile_does_not_drag_the_eyes():
    sizes = 0.1 * np.sin(np.linspace(0, np.pi, 30)) ** 2
    found = [each.lips[0] for each in followed(list(moved("corner", sizes)))]
    travel = np.ptp([lips.outer[RIGHT, 1] for lips in found])
    assert np.ptp([lips.face.eyes for lips in found], axis=0).max() < 0.1 * travel


def test_the_eyes_and_the_roll_follow_between_looks_at_the_face():
    tracker, first = lipcore.Tracker(), None
    for step in range(7):
        matrix = cv2.getRotationMatrix2D((160, 130), -0.3 * step, 1) + np.eye(2, 3, 2) * 0.4 * step
        face = tracker.update(cv2.warpAffine(samples.face(), matrix, (320, 352)))[0].face
        first = first or face
        assert samples.distance(face.eyes, cv2.transform(first.eyes[None], matrix)[0]) < 0.5
        assert face.pose[2] == pytest.approx(first.pose[2] + 0.3 * step, abs=0.5)


def test_a_head_is_held_through_a_whole_roll():
    tracker, stage = lipcore.Tracker(), np.pad(samples.face(), ((24,), (40,), (0,)), "edge")
    errors = []
    for roll in range(0, 390, 6):
        matrix = cv2.getRotationMatrix2D((200, 200), -roll, 1)
        (lips,) = tracker.update(cv2.warpAffine(stage, matrix, (400, 400), borderMode=1))
        true = cv2.transform(samples.in_face(samples.MOUTH)[None] + (40, 24), matrix)[0]
        assert lips.track_id == 0 and samples.distance(lips.outer[::4], true) < 3.5
        assert abs(lips.face.pose[2]) <= 180
        errors.append((lips.face.pose[2] - roll + 180) % 360 - 180)
    assert np.ptp(errors) < 6


@pytest.mark.parametrize(
    ("logits", "expected"), [([1, -0.3, -0.3, -1], "sss "), ([-1, -0.3, 0.1, -0.3], "  ss")]
)
def test_shut_lips_stay_shut_while_the_network_wavers(monkeypatch, logits, expected):
    script = iter(logits)
    monkeypatch.setattr(
        network_follower,
        "Observation",
        lambda *seen: Observation(*seen)._replace(shut=next(script)),
    )
    stages = [each.lips[0].stage for each in followed([samples.face()] * 4)]
    assert "".join("s" if stage == "closed" else " " for stage in stages) == expected
