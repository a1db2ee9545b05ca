import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import samples
from lipcore import Face, Lips
from lipcore.geometry import contours
from lipcore.windows import box_window, corners_window


def test_measures_of_ellipses():
    expected = {
        "aperture": 12,
        "spread": 80,
        "inner_width": 60,
        "outer_height": 40,
        "opening_area": np.pi * 30 * 6,
        "lip_area": np.pi * (40 * 20 - 30 * 6),
        "upper_thickness": 14,
        "lower_thickness": 14,
    }
    lips = samples.elliptic_lips()
    turn = np.float32([[0.8, 0.6], [-0.6, 0.8]])
    for each in (lips, Lips(lips.outer @ turn, lips.inner @ turn, (1, 1), 1, "open")):
        assert {name: each.measures[name] for name in expected} == pytest.approx(expected, rel=2e-3)


def test_units():
    lips = samples.elliptic_lips()
    with pytest.raises(ValueError, match="needs a face"):
        lips.measures_in("eyes")
    lips.face = Face.from_values([0, 0, 1, 1, 0, 0, 60, 80, 0, 0])
    assert lips.measures_in("eyes")["spread"] == pytest.approx(0.8)
    assert lips.measures_in("mm", mm_per_pixel=0.5)["lip_area"] == pytest.approx(
        lips.measures["lip_area"] / 4
    )
    with pytest.raises(ValueError, match="mm_per_pixel"):
        lips.measures_in("mm")


def test_parts_divide_the_mouth():
    lips = samples.elliptic_lips()
    upper, lower, opening = (lips.mask(part) for part in ("upper", "lower", "opening"))
    np.testing.assert_array_equal(upper.astype(int) + lower + opening, lips.mask("mouth"))
    np.testing.assert_array_equal(upper | lower, lips.mask("lips"))
    assert (upper[25, 60], opening[40, 60], lower[55, 60]) == (True, True, True)
    assert lips.alpha().sum() == pytest.approx(lips.measures["lip_area"], rel=1e-4)
    np.testing.assert_allclose(lips.alpha("upper") + lips.alpha("lower"), lips.alpha(), atol=1e-6)


def test_a_shut_mouth_has_no_aperture_and_no_seam():
    both = np.r_[samples.ellipse(40, 20), samples.ellipse(30, 0.8)]
    lips = Lips.from_points(both.view(np.complex64)[:, 0], True, (80, 120), 1, None)
    assert lips.stage == "closed"
    assert [lips.measures[name] for name in ("aperture", "opening_area", "inner_width")] == [
        0,
        0,
        0,
    ]
    assert not lips.mask("opening").any()
    for feather in (0, 2):
        assert lips.alpha(feather=feather)[30:50, 45:75].min() == pytest.approx(1, abs=1e-5)


def test_feathering_never_leaves_the_lips():
    lips = samples.elliptic_lips()
    hard, soft = lips.alpha(), lips.alpha(feather=3)
    assert (soft <= hard).all()
    assert ((soft > 0.05) & (soft < 0.95)).sum() > 2 * ((hard > 0.05) & (hard < 0.95)).sum()


@pytest.mark.parametrize("shift", [(-50, 0), (0, 30), (500, 500)])
def test_lips_may_leave_the_picture(shift):
    inside = samples.elliptic_lips()
    moved = Lips(
        inside.outer + np.float32(shift), inside.inner + np.float32(shift), inside.shape, 1, "open"
    )
    expected = np.roll(np.pad(inside.alpha(), 500), shift, axis=(1, 0))[500:-500, 500:-500]
    np.testing.assert_allclose(moved.alpha(), expected, atol=1e-4)
    assert moved.alpha(feather=2).shape == inside.shape


def test_the_spline_is_the_natural_cubic():
    arc = np.array([(0, 0), (3, -4), (9, -4), (14, 8)])
    expected = CubicSpline([0, 5, 11, 24], arc, bc_type="natural")(np.linspace(0, 24, 50))
    np.testing.assert_allclose(contours.spline(arc, 50), expected, atol=1e-8)


def test_repr():
    assert (
        repr(samples.elliptic_lips())
        == "Lips(at=(60.0, 40.0), spread=80.0, stage='open', confidence=1.00)"
    )


def test_the_area_of_a_polygon_has_the_sign_of_its_turn():
    box = np.array([(1.0, 1), (5, 1), (5, 4), (1, 4)])
    assert contours.area(np.stack([box, box[::-1]])).tolist() == [12, -12]


def test_a_box_gives_the_window_of_its_middle_and_width():
    assert tuple(box_window((10, 20, 50, 40))) == (30 + 30j, 40)


@pytest.mark.parametrize("corners", [[(0, 0), (9, np.nan)], [(0, 0), (9, 0), (5, 5)], [(1, 1)] * 2])
def test_corners_must_be_two_different_points(corners):
    with pytest.raises(ValueError, match="two different"):
        corners_window(corners)
