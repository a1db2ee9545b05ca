"""The shipped networks on a real mouth, with things drawn whose place is known."""

import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore.geometry import contours


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def in_a_photo(rgb):
    return lipcore.segment(rgb)


def in_video(rgb):
    return lipcore.Tracker().update(rgb)[0]


each_way = pytest.mark.parametrize("find", [in_a_photo, in_video])


@each_way
@pytest.mark.parametrize("degrees", [0, 35])
def test_the_teeth_fill_a_smile_at_any_roll(find, degrees):
    warp = cv2.getRotationMatrix2D((160, 176), degrees, 1)
    rgb = cv2.warpAffine(samples.face(), warp, (320, 352), borderMode=cv2.BORDER_REPLICATE)
    lips = find(rgb)
    inside = contours.coverage(contours.outline(lips.inner), lips.shape) > 0.5
    assert iou(lips.mask("opening"), inside) > 0.8
    assert iou(lips.mask("teeth"), inside) > 0.7
    assert rgb[lips.mask("teeth"), 1].mean() > 1.15 * rgb[lips.mask("lips"), 1].mean()
    assert lips.hidden < 0.02
    assert lips.mask("tongue").sum() < 0.02 * inside.sum()


@each_way
@pytest.mark.parametrize("color", [(205, 150, 120), (20, 20, 20), (60, 90, 200)])
def test_a_rod_in_front_is_left_out_and_counted(find, color):
    clear, rgb = lipcore.segment(samples.face()), samples.face().copy()
    across = (np.arange(320) - clear.outer[:, 0].mean() - 14) / 10
    rod = abs(across) < 1
    rgb[:, rod] = np.outer(0.55 + 0.45 * np.sqrt(1 - across[rod] ** 2), color)
    lips, before = find(rgb), clear.alpha()
    assert lips.alpha()[:, abs(across) < 0.8].sum() < 0.02 * before[:, rod].sum()
    assert lips.alpha()[:, across < -1.3].sum() > 0.75 * before[:, across < -1.3].sum()
    assert 0.4 < lips.hidden / (before[:, rod].sum() / before.sum()) < 1.4


@pytest.mark.parametrize("large_on_the_left", [False, True])
def test_the_larger_of_two_faces_comes_first(large_on_the_left):
    small = cv2.resize(samples.face(), None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    large_x, small_x = (0, 380) if large_on_the_left else (320, 20)
    rgb = samples.pasted(samples.background(640, 640), samples.face(), large_x, 0)
    rgb = samples.pasted(rgb, small, small_x, 370)
    first, second = lipcore.segment_all(rgb)
    assert first.measures["spread"] > 1.2 * second.measures["spread"]
    np.testing.assert_allclose(lipcore.segment(rgb).outer, first.outer, atol=1)
