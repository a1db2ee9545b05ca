import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore.locate import detector, pyramid
from lipcore.media import pictures
from lipcore.models import face_layout, networks
from lipcore.observe import search
from lipcore.observe.network import Observation
from lipcore.windows import Window

MOUTH, EYES = samples.in_face(samples.MOUTH), samples.in_face(samples.EYES)
WIDTH = np.ptp(MOUTH[:, 0])


def error(lips, expected=MOUTH):
    """In widths of the mouth. It is large if the points are in another order."""
    assert lips is not None
    return samples.distance(lips.outer[::4], expected) / np.hypot(*(expected[4] - expected[0]))


def masked():
    rgb = cv2.ellipse(samples.face().copy(), (157, 205), (85, 62), 0, 0, 360, (170, 200, 230), -1)
    return cv2.line(rgb, (120, 205), (195, 205), (90, 120, 160), 2, cv2.LINE_AA)


@pytest.mark.parametrize("roll", [45, 90, 135, 180, -60, -90, -150])
def test_lips_keep_their_order_at_any_roll(roll):
    turn = cv2.getRotationMatrix2D((160, 176), -roll, 1)
    lips = lipcore.segment(cv2.warpAffine(samples.face(), turn, (320, 352)))
    assert error(lips, cv2.transform(MOUTH[None], turn)[0]) < 0.06
    assert samples.distance(lips.face.eyes, cv2.transform(EYES[None], turn)[0]) < 0.08 * WIDTH
    change = lips.face.pose - lipcore.segment(samples.face()).face.pose - (0, 0, roll)
    assert np.abs((change + 180) % 360 - 180).max() < 7


def test_corners_find_an_upside_down_face():
    flipped = (319, 351) - MOUTH
    lips = lipcore.segment(samples.face()[::-1, ::-1], corners=flipped[[0, 4]])
    assert error(lips, flipped) < 0.06


@pytest.mark.parametrize("gray", [20, 230])
def test_a_headset_does_not_hide_the_lips(gray):
    rgb = cv2.rectangle(samples.face().copy(), (35, 45), (285, 165), (gray,) * 3, -1)
    assert error(lipcore.segment(rgb)) < 0.06


@pytest.mark.parametrize("top", [140, 160, 180])
def test_a_face_cut_below_the_eyes_has_lips_and_no_face(top):
    lips = lipcore.segment(samples.face()[top:])
    assert error(lips, MOUTH - (0, top)) < 0.06
    assert lips.face is None


@pytest.mark.parametrize("zoom", [0.4, 1, 2.5])
def test_a_mouth_alone_is_found_at_every_size(zoom):
    mouth = cv2.resize(samples.face()[165:255, 95:220], None, fx=zoom, fy=zoom)
    lips = lipcore.segment(samples.pasted(np.full((360, 480, 3), 90, np.uint8), mouth, 70, 50))
    assert error(lips, (MOUTH - (95, 165)) * zoom + (70, 50)) < 0.07
    assert lips.face is None


def test_no_lips_on_a_mask():
    assert lipcore.segment(masked()) is None


def test_a_small_real_face_beats_a_large_masked_one():
    rgb = np.hstack([masked(), np.full((352, 200, 3), 120, np.uint8)])
    rgb = samples.pasted(rgb, samples.face()[::3, ::3], 370, 100)
    assert error(lipcore.segment(rgb), MOUTH / 3 + (370, 100)) < 0.08


@pytest.mark.parametrize("half_width", [25, 35, 45])
def test_no_lips_on_one_eye(half_width):
    for x, y in EYES.round().astype(int):
        eye = samples.face()[y - 28 : y + 28, x - half_width : x + half_width]
        assert lipcore.segment(cv2.resize(eye, None, fx=3, fy=3)) is None


def test_doubtful_lips_wait_for_clear_ones_and_come_best_first(monkeypatch):
    def sighting(x, visible):
        return search.Sighting(Observation(None, Window(x, 40), visible, 0, -4, 0), None)

    poor, fair, clear, same_face = (
        sighting(0, 0.5),
        sighting(300, 2),
        sighting(600, 9),
        sighting(605, 1),
    )
    monkeypatch.setattr(search, "_sightings", lambda *_: [poor, same_face, fair, clear])
    assert list(search.scan(None, None, [], 0)) == [clear, fair, poor]


def test_a_one_sided_smile_does_not_drag_the_eyes():
    ys, xs = np.indices((352, 320), np.float32)
    pull = 12 * np.exp(-((xs - MOUTH[4, 0]) ** 2 + (ys - MOUTH[4, 1]) ** 2) / 35**2)
    smile = cv2.remap(samples.face(), xs - pull.astype(np.float32), ys, cv2.INTER_LINEAR)
    window = detector.confirm(pictures.from_array(smile), Window(158 + 160j, 200)).window
    at_rest, smiling = (
        detector.look(pictures.from_array(rgb), window) for rgb in (samples.face(), smile)
    )
    assert abs(np.subtract(at_rest.points[:2], smiling.points[:2]).mean()) < 12 / 8
    assert np.abs(np.subtract(at_rest.pose, smiling.pose)).max() < 2


@pytest.mark.parametrize("size", [(40, 30), (176, 144), (512, 512), (1280, 720), (4000, 3000)])
def test_the_levels_leave_no_size_of_face_out(size):
    levels = np.array(pyramid.levels(pictures.from_array(np.zeros(size[::-1], np.uint8))))
    assert levels[0] <= face_layout.LARGEST
    assert (levels[1:] / levels[:-1] < face_layout.LARGEST / face_layout.SMALLEST).all()
    side = np.sqrt(np.prod(size))
    assert face_layout.SMALLEST * side / levels[-1] < max(24, side / 50)


def test_the_tiles_of_a_search_find_a_small_face_wherever_it_is():
    face = samples.face()[::4, ::4]
    for x, y in [(0, 0), (130, 60), (175, 140), (280, 95), (560, 272)]:
        picture = pictures.from_array(
            samples.pasted(np.full((360, 640, 3), 110, np.uint8), face, x, y)
        )
        (found,) = search.scan(networks.load(), picture, pyramid.parts(picture), 0)
        assert abs(found.lips.window.center - complex(x + 39, y + 51)) < 4
        elsewhere = [
            part
            for part in pyramid.parts(picture)
            if not samples.holds(part.widened(100), x + y * 1j)
        ]
        assert elsewhere
        assert not list(search.scan(networks.load(), picture, elsewhere, 0))
