"""The renderer of heads, on a made-up head: rings around a mouth, on a cylinder."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from lipcore.geometry import contours
from lipcore.training.synthetic.heads import (
    Expression,
    Gap,
    Shown,
    close_ups,
    expressions,
    ict,
    shapes,
    skins,
    tongues,
    tracing,
    whole,
)
from lipcore.training.synthetic.heads.camera import Camera
from lipcore.training.synthetic.heads.model import HeadModel, Part

COLUMNS, MOUTH_Y = 48, -3.4
INNER_HEIGHTS = (0.5, 0.4, 0.3, 0.2, 0.14, 0.1, 0.06, 0.04, 0.04)
# Each ring's half width, half height and step forward: from inside the lips out to the face's rim.
RINGS = np.array([
    *[(2.2, h, z) for h, z in zip(INNER_HEIGHTS, np.linspace(-0.7, 0, 9), strict=True)],
    *[(2.2 + 0.06 * i, 0.17 * i, 0.45 * np.sin(i / 3)) for i in range(1, 7)],
    *[(2.6 + 0.3 * i, 1 + 0.5 * i, 0.3) for i in range(1, 21)],
])  # fmt: skip
UNITS = (
    *("jawOpen", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthPucker", "mouthFunnel"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower"),
)
SIDED = ("Smile", "Frown", "Dimple", "Press", "Stretch", "UpperUp", "LowerDown")
SKIN, LIPS = (200, 160, 130), (40, 60, 220)


def quads_of(grid):
    beside = np.roll(grid, -1, axis=1)
    return np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1).reshape(-1, 4)


def landmark_places():
    """x, y of the 68 landmarks."""
    jaw = np.linspace(np.pi, 2 * np.pi, 17)
    eye = np.array([[-1.2, 0], [-0.5, 0.6], [0.5, 0.6], [1.2, 0], [0.5, -0.6], [-0.5, -0.6]])
    loop = np.linspace(np.pi, -np.pi, 24, endpoint=False)
    return np.r_[
        np.c_[7 * np.cos(jaw), 9 * np.sin(jaw)],
        np.c_[np.linspace(-5, 5, 10), np.full(10, 5)],
        [[0, 3], [0, 2], [0, 1], [0, 0]],
        np.c_[np.linspace(-1.6, 1.6, 5), np.full(5, -1.4)],
        eye + np.array([-3, 3]),
        eye + np.array([3, 3]),
        np.c_[2.5 * np.cos(loop[::2]), MOUTH_Y + 0.85 * np.sin(loop[::2])],
        np.c_[2.2 * np.cos(loop[::3]), MOUTH_Y + 0.04 * np.sin(loop[::3])],
    ]


@pytest.fixture(scope="module")
def model():
    angles = np.linspace(np.pi, -np.pi, COLUMNS, endpoint=False)
    rings = np.r_[[(0.01, 0.01, -6), (2.5, 1.5, -3)], RINGS]
    x, y = rings[:, :1] * np.cos(angles), MOUTH_Y + rings[:, 1:2] * np.sin(angles)
    surface = np.stack([x, y, 2 + np.sqrt(81 - x**2) + rings[:, 2:]], axis=-1).reshape(-1, 3)
    grid = np.arange(len(surface)).reshape(-1, COLUMNS)
    tooth = np.array([[-0.4, 0, 0], [0.4, 0, 0], [0.4, 0.8, 0], [-0.4, 0.8, 0]])
    teeth = np.r_[tooth + np.array([0, -3.6, 10.2]), tooth + np.array([0, -4.4, 10.0])]
    neutral = np.r_[surface, teeth, np.zeros((tongues.VERTICES, 3))].astype(np.float32)
    quads = np.r_[quads_of(grid), len(surface) + np.arange(8).reshape(2, 4)]
    parts = np.repeat(
        [Part.CHEEK_LINING, Part.SKIN, Part.TEETH, Part.TONGUE],
        [2 * COLUMNS, len(surface) - 2 * COLUMNS, 8, tongues.VERTICES],
    )
    landmarks, free = [], list(grid[10:].ravel())
    for place in landmark_places():
        landmarks.append(free.pop(np.linalg.norm(neutral[free, :2] - place, axis=1).argmin()))
    names = [*UNITS, *(f"mouth{unit}_{side}" for unit in SIDED for side in "LR")]
    units = {name: np.zeros_like(neutral) for name in [*names, "cheekPuff_L", "cheekPuff_R"]}
    units["jawOpen"][: len(surface), 1] = np.tile(2.5 * np.minimum(np.sin(angles), 0), len(rings))
    units["jawOpen"][len(surface) + 4 : len(surface) + 8, 1] = -2.5
    return HeadModel(
        neutral,
        np.r_[quads[:, :3], quads[:, [0, 2, 3]]].astype(np.int32),
        parts,
        grid[2:17],
        np.array(landmarks),
        0.02 * neutral[None],
        units,
    )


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
    rings = ict.find_rings(quads, model.neutral, model.rings[0, 5], model.rings[8, 0])
    np.testing.assert_array_equal(rings, model.rings)
