"""One contract over all three photo methods, and then what is particular to each."""

import pickle

import cv2
import numpy as np
import pytest
from skimage import data

import lipcore
import samples
from samples import MOUTH, distance, in_face

each_method = pytest.mark.parametrize("method", ["network", "color", "fused"])
TOLERANCE = {"network": 2.8, "fused": 2.8, "color": 6}  # pixels, on a mouth of about 85


@each_method
def test_finds_the_lips(method):
    lips = lipcore.segment(samples.face(), method=method)
    assert (lips.outer.shape, lips.outer.dtype) == ((32, 2), np.float32)
    assert distance(lips.outer[::4], in_face(MOUTH)) < TOLERANCE[method]
    assert (lips.inner is None) == (method == "color")
    assert 0.3 < lips.confidence <= 1
    assert lips.mask().shape == lips.alpha().shape == samples.face().shape[:2]
    x0, y0, x1, y1 = lips.face.box
    assert ((lips.outer > (x0, y0)) & (lips.outer < (x1, y1))).all()


@each_method
def test_the_same_input_gives_the_same_lips(method, photo):
    expected = lipcore.segment(samples.face(), method=method).outer
    for same in (
        lipcore.segment(photo, method=method),
        lipcore.segment(samples.face()[..., ::-1].copy(), method=method, channels="bgr"),
        lipcore.segment_all(samples.face(), method=method)[0],
    ):
        np.testing.assert_allclose(same.outer, expected, atol=1e-3)


@each_method
@pytest.mark.parametrize("name", ["coffee", "rocket", "immunohistochemistry", "colorwheel"])
def test_no_face_gives_no_lips(method, name):
    assert lipcore.segment(getattr(data, name)(), method=method) is None


@each_method
def test_everyone_comes_largest_first(method):
    small = cv2.resize(samples.face(), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    both = samples.pasted(
        samples.pasted(samples.background(), small, 10, 50), samples.face(), 300, 0
    )
    large_lips, small_lips = lipcore.segment_all(both, method=method)
    assert distance(large_lips.outer[::4], in_face(MOUTH) + np.array([300, 0])) < TOLERANCE[method]
    assert distance(small_lips.outer[::4], in_face(MOUTH) * 0.6 + (10, 50)) < TOLERANCE[method]
    np.testing.assert_array_equal(lipcore.segment(both, method=method).outer, large_lips.outer)


@each_method
def test_corners_need_no_face(method):
    mouth, truth = samples.face()[165:260, 85:235], in_face(MOUTH) - (85, 165)
    lips = lipcore.segment(mouth, method=method, corners=truth[[4, 0]])
    assert distance(lips.outer[::4], truth) < TOLERANCE[method]
    assert lips.face is None


@each_method
def test_a_hint_on_nothing_invents_nothing(method):
    flat = samples.noisy(np.full((100, 160, 3), (200, 150, 130)), np.random.default_rng(0))
    assert lipcore.segment(flat, method=method, box=(30, 25, 130, 75)) is None


@each_method
def test_lips_are_small_and_outlive_the_pixels(method):
    pixels = samples.face().copy()
    lips = lipcore.segment(pixels, method=method)
    mask, stored = lips.mask(), pickle.dumps(lips)
    pixels[:] = 0
    assert len(stored) < 30_000
    np.testing.assert_array_equal(pickle.loads(stored).mask(), mask)
    np.testing.assert_array_equal(lips.mask(), mask)


def test_the_face_and_the_stage():
    lips = lipcore.segment(samples.astronaut())
    assert distance(lips.face.eyes, samples.EYES) < 2
    assert lips.stage != "closed"
    assert 0.1 < lips.measures["aperture"] / lips.measures["spread"] < 0.25


@pytest.mark.parametrize("degrees", [-45, 20, 45])
def test_roll(degrees):
    matrix = cv2.getRotationMatrix2D((160, 170), degrees, 1)
    lips = lipcore.segment(
        cv2.warpAffine(samples.face(), matrix, (320, 352), borderMode=cv2.BORDER_REPLICATE)
    )
    assert distance(lips.outer[::4], cv2.transform(in_face(MOUTH)[None], matrix)[0]) < 3


@pytest.mark.parametrize("box", [None, (0, 0, 150, 95), (30, 25, 120, 70)])
def test_a_gray_close_up(box):
    lips = lipcore.segment(
        cv2.cvtColor(samples.face()[165:260, 85:235], cv2.COLOR_RGB2GRAY), box=box
    )
    assert distance(lips.outer[::4], in_face(MOUTH) - (85, 165)) < 3
    assert lips.face is None


def test_a_mouth_of_twelve_pixels():
    small = cv2.resize(samples.astronaut(), None, fx=0.28, fy=0.28, interpolation=cv2.INTER_AREA)
    lips = lipcore.segment(samples.pasted(samples.background(), small, 400, 100))
    assert distance(lips.outer[::4], (MOUTH + 0.5) * 0.28 + (399.5, 99.5)) < 1


def test_confidence_falls_as_the_mouth_is_covered():
    def covered(right):
        pixels = samples.face().copy()
        pixels[180:260, 95:right] = samples.background()[100:180, 95:right]
        return lipcore.segment(pixels)

    assert covered(95).confidence > covered(150).confidence + 0.03
    assert covered(225) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (7, 3, 3), (2, 40_000)])
def test_odd_sizes_have_no_lips(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert lipcore.segment(pixels) is None
    assert lipcore.Tracker(method="dbn").update(pixels) == []


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"method": "dbn"}, "method"),
        ({"channels": "gbr"}, "channels"),
        ({"box": (5, 5, 1, 9)}, "box"),
        ({"corners": [(1, 1), (1, 1)]}, "corners"),
        ({"box": (0, 0, 9, 9), "corners": [(1, 1), (5, 1)]}, "not both"),
        ({"settings": lipcore.ColorSettings()}, "NetworkSettings"),
    ],
)
def test_bad_options_are_named(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lipcore.segment(samples.face(), **keywords)
