"""The geometry of windows."""

import numpy as np
import pytest

import samples
from lipcore.geometry import contours
from lipcore.windows import Window, as_complex, mouth_window

TURN = np.exp(0.4j)


@pytest.mark.parametrize(("half_height", "size"), [(10, 80), (50, 130)], ids=["usual", "yawn"])
def test_a_mouth_window_holds_the_lips(half_height, size):
    center, axis = mouth_window(as_complex(samples.ellipse(40, half_height)) * TURN)
    assert (center, axis) == pytest.approx(((60 + 40j) * TURN, size * TURN), abs=1e-4)


def test_a_profile_stays_upright_whatever_its_corners_do():
    outer = as_complex(samples.ellipse(1, 20)).copy()
    outer[16] += 3j
    assert mouth_window(outer).axis == pytest.approx(52, abs=4)


def test_a_mouth_of_one_point_has_an_axis():
    assert 0 < abs(mouth_window(np.zeros(32, complex)).axis) < 0.001


def test_a_warp_centers_the_grid_on_the_window():
    window = Window.between(10 + 20j, 50 + 50j)
    matrix = np.reshape(window.warp(8, 6, 2), (2, 3))
    np.testing.assert_allclose(matrix @ (3.5, 2.5, 1), (30, 35))
    np.testing.assert_allclose(matrix @ (5.5, 2.5, 1), (50, 50))
    np.testing.assert_allclose(matrix @ (3.5, 4.5, 1), (15, 55))


def test_mismatch_is_in_axes():
    assert Window(0, 10).mismatch(Window(3 + 4j, 10 + 2j)) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("center", "axis", "same"),
    [(4.9, 10, True), (5.1j, 10, False), (0, 29j, True), (0, 31, False), (0, 3, False)],
)
def test_windows_overlap_when_near_and_of_like_size(center, axis, same):
    assert Window(0, 10).overlaps(Window(center, axis)) is same


def test_an_area_is_positive_when_clockwise_on_the_screen():
    triangle = np.array([(1.0, 1), (5, 2), (2, 4)])
    assert (contours.area(triangle), contours.area(triangle[::-1])) == (5.5, -5.5)
