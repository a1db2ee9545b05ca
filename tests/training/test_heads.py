"""The renderer of heads, on a made-up head."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

import toy_head
from lipcore.geometry import contours
from lipcore.training.synthetic.heads import (
    Expression,
    Gap,
    Shown,
    close_ups,
    expressions,
    meshes,
    shapes,
    skins,
    tongues,
    tracing,
    whole,
)
from lipcore.training.synthetic.heads.camera import Camera
from toy_head import COLUMNS, MOUTH_Y, quads_of

SKIN, LIPS = (200, 160, 130), (40, 60, 220)


@pytest.fixture(scope="module")
def model():
    return toy_head.model()


@pytest.fixture(scope="module")
def skin(model):
    """From a drawn photo, whose blue lips have another shape than the head's."""
    marks = model.neutral[model.landmarks[:48], :2] * (16, -16) + (150, 130)
    mesh = np.full((468, 2), (150.0, 20.0))
    mesh[skins.MESH_LANDMARKS] = marks
    upper = [(105, 186), (135, 175), (150, 178), (165, 175), (195, 186)]
    seam = [(105, 186), (150, 187), (195, 186)]
    outer = contours.from_arcs(upper, [(105, 186), (150, 208), (195, 186)])
    cover = contours.coverage(contours.outline(outer), (300, 300))[..., None]
    photo = (cover * LIPS + (1 - cover) * SKIN).astype(np.uint8)
    return skins.unroll(model, photo, mesh, np.stack([outer, contours.from_arcs(seam, seam)]))


def labels(model, expression, yaw=0):
    points = shapes.posed(model, model.neutral, expression)
    target, middle = np.array([0, MOUTH_Y, 11]), np.array([95.5, 87.5])
    projected = Camera(np.array([yaw, 0, 0]), target, 1e4, 13, middle, (192, 176)).project(points)
    return tracing.classes(model, projected, (192, 176)), tracing.lips(model, projected, 13)


def inside(contour):
    return contours.coverage(contours.outline(contour), (176, 192)) > 0.5


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_a_gap_has_the_size_that_was_asked_for(model):
    classes, lips = labels(model, Expression({"jawOpen": 0.3}, Gap(0.8, 0.4)))
    width, height = np.ptp(lips[1], axis=0) / 13
    assert height == pytest.approx(0.8, rel=0.1)
    assert 0.4 * 4.4 <= width <= 0.4 * 4.4 + 0.6  # it ends at the next column on each side
    assert overlap(inside(lips[1]), classes >= Shown.TEETH) > 0.9
    assert classes[round(lips[0, contours.TOP, 1]) + 3, 96] == Shown.UPPER_LIP
    assert classes[round(lips[0, contours.BOTTOM, 1]) - 3, 96] == Shown.LOWER_LIP


def test_shut_lips_have_one_seam_from_corner_to_corner(model):
    classes, lips = labels(model, Expression({"jawOpen": 0.2}, Gap()))
    assert classes.max() == Shown.LOWER_LIP
    np.testing.assert_array_equal(lips[1, contours.UPPER], lips[1, contours.LOWER])
    np.testing.assert_array_equal(lips[1, [0, 16]], lips[0, [0, 16]])


@pytest.mark.parametrize("yaw", [0, 40, -70, 88])
def test_contours_enclose_what_is_seen_of_the_mouth(model, yaw):
    classes, lips = labels(model, Expression({"jawOpen": 0.3}), yaw)
    mouth = inside(lips[0])
    # The made-up head has no back, so the tongue's root shows behind it.
    assert overlap(mouth, (classes > 0) & (mouth | (classes != Shown.TONGUE))) > 0.85
    assert lips[0, contours.TOP, 1] < lips[0, contours.BOTTOM, 1]


def test_contours_go_on_behind_the_tongue(model):
    mouth = Expression({"jawOpen": 0.7})
    classes, lips = labels(model, replace(mouth, tongue=tongues.Tongue(out=4, bend=80)))
    np.testing.assert_array_equal(lips, labels(model, mouth)[1])
    assert classes[round(lips[0, contours.BOTTOM, 1]) + 5, 96] == Shown.TONGUE


def test_the_photos_lips_land_on_the_labelled_ones(model, skin):
    gray = [np.full((32, 32, 3), 90, np.uint8)]
    mouths = list(islice(close_ups.render(model, [skin] * 3, gray, np.random.default_rng(1)), 12))
    agreements = []
    for mouth in (mouth for mouth in mouths if not mouth.infrared):
        assert mouth.pixels.shape == (176, 192, 3)
        red, _, blue = cv2.split(mouth.pixels.astype(np.float32))
        lips = np.isin(mouth.classes, (Shown.UPPER_LIP, Shown.LOWER_LIP))
        agreements.append(overlap((blue > 1.4 * red) & (mouth.classes < Shown.TEETH), lips))
        assert np.abs((mouth.lips.min(0) + mouth.lips.max(0)) / 2 - (95.5, 87.5)).max() < 5
    assert np.median(agreements) > 0.85


def test_a_whole_head_turns_as_its_pose_says(model, skin):
    background = np.zeros((96, 96, 3), np.uint8)
    sitter = whole.random_sitter(model, skin, background, np.random.default_rng(0))
    front, right, up, rolled = map(sitter.render, ((0, 0, 0), (30, 0, 0), (0, 20, 0), (0, 0, 20)))
    assert right.face.nose[0] > front.face.nose[0] + 5
    assert up.face.nose[1] < front.face.nose[1] - 3
    assert rolled.face.eyes[1, 1] > rolled.face.eyes[0, 1] + 3
    assert (front.alpha[48, 48], front.alpha[0, 0]) == (255, 0)


@pytest.mark.parametrize("kind", expressions.KINDS)
def test_every_kind_of_expression_can_be_posed(model, kind):
    expression = expressions.random_expression(np.random.default_rng(0), kind)
    classes, _ = labels(model, expression)
    assert (classes >= Shown.TEETH).any() != (kind in ("shut", "pressed", "kiss"))


def test_rings_are_found_from_the_mesh(model):
    quads = quads_of(np.arange(2 * COLUMNS, 20 * COLUMNS).reshape(-1, COLUMNS)).tolist()
    rings = meshes.find_rings(quads, model.neutral, model.rings[0, 5], 15, model.rings[8, 0])
    np.testing.assert_array_equal(rings, model.rings)


CUBE = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def test_a_subdivided_cube_has_catmull_and_clarks_points():
    corners = 2.0 * np.argwhere(np.ones((2, 2, 2))) - 1
    finer, quads = meshes.subdivided(CUBE)
    points = finer @ corners
    np.testing.assert_allclose(points[:8], corners * 5 / 9)
    np.testing.assert_allclose(np.sort(np.abs(points[8:20])), [[0, 0.75, 0.75]] * 12)
    np.testing.assert_allclose(points[20:], corners[CUBE].mean(axis=1))
    assert np.bincount(quads.ravel()).tolist() == [3] * 8 + [4] * 18


def test_a_loop_of_edges_cuts_a_tube_in_two():
    grid = np.arange(7 * COLUMNS).reshape(7, COLUMNS)
    cut_off = meshes.enclosed(quads_of(grid), grid[3, 0], grid[3, 1], grid[0, 5])
    assert np.flatnonzero(cut_off).tolist() == grid[:3].ravel().tolist()
