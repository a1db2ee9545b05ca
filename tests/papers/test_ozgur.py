"""Ozgur et al., Lip Segmentation Using Adaptive Color Space Training: known answers."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore import ColorSettings, Lips
from lipcore.evaluation import scores
from lipcore.locate import corners, outline, viola_jones
from lipcore.locate.outline import Outline
from lipcore.media import pictures
from lipcore.media.region import Region
from lipcore.models import color, spaces
from lipcore.models.mixture import Mixture
from lipcore.refine import curve, fields
from lipcore.refine.ellipses import Ellipses
from lipcore.windows import Window

PAPER = ColorSettings()
ROWS, COLUMNS = np.mgrid[:110, :160]
# The log of their ratio at c is 2 c - 2.
LIPS, SKIN = (Mixture(np.ones(1), np.full((1, 1), mean), np.ones((1, 1))) for mean in (0.0, 2.0))


def region_of(gray):
    region = Region(pictures.from_array(samples.face()), Window(0, 100))
    region.pixels = np.dstack([np.broadcast_to(gray, ROWS.shape)] * 3).astype(np.float32)
    return region


def level_ellipses():
    return Ellipses(region_of(0), Outline(sag=0, height=0.2))


def radius_after(duration, gray, potentials, **changes):
    """Of a circle that starts at 20 pixels."""
    settings = replace(PAPER, start_ellipse=(0.2, 0.2), **changes)
    uniform = [np.full(ROWS.shape, value, np.float32) for value in potentials]
    phi = curve.evolve(region_of(gray), level_ellipses(), uniform, settings, duration)
    return np.sqrt((phi < 0).sum() / np.pi)


@pytest.mark.parametrize("degrees", [0, -28, 28])
def test_section_2_1_and_2_2_find_the_face_and_its_corners(degrees):
    turn = cv2.getRotationMatrix2D((224, 120), degrees, 1)
    picture = pictures.from_array(cv2.warpAffine(samples.astronaut(), turn, (448, 300)))
    model = color.load()
    (face,) = viola_jones.detect(model.cascade, picture)
    assert 80 < abs(face.axis) < 125
    assert np.degrees(np.angle(face.axis)) == pytest.approx(-degrees, abs=14)
    mouth, margin = corners.both(model.corners, picture, face)
    left, right = (samples.MOUTH[[0, 4]] @ turn[:, :2].T + turn[:, 2]) @ (1, 1j)
    assert margin > 0
    assert mouth.mismatch(Window.between(left, right)) < 0.25


def test_eq_1_the_mixture():
    mixture = Mixture(
        np.array([0.25, 0.75]), np.array([[0.0, 0], [1, 2]]), np.array([[1.0, 1], [4, 1]])
    )
    density = (0.25 * np.exp(-0.5) + 0.75 * np.exp(-2) / 2) / (2 * np.pi)
    assert mixture.log_likelihood(np.array([1.0, 0])) == pytest.approx(np.log(density))


def test_section_2_4_a_component_adapts_by_its_share_of_the_relevance():
    generic = Mixture(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    adapted = generic.adapted(np.full((150, 1), 2.0), relevance=50)
    assert adapted.means[:, 0] == pytest.approx([1.5, 100])
    assert adapted.variances[:, 0] == pytest.approx([0.75 * 4 + 0.25 * 1 - 1.5**2, 1])
    assert adapted.weights == pytest.approx(np.array([0.875, 0.5]) / 1.375)


def test_figure_4a_lips_adapt_to_the_inside_and_skin_to_the_outside():
    ellipses = level_ellipses()
    features = np.where(ellipses.field((0.52, 0.2)) < 1, -7.0, 21.0)[..., None]
    lips, skin = fields.adapt((LIPS, SKIN), features, ellipses, PAPER, np.random.default_rng(0))
    assert lips.means.item() == pytest.approx(-7 * 300 / 350)
    assert skin.means.item() == pytest.approx((21 * 900 + 2 * 50) / 950)


@pytest.mark.parametrize(
    ("feature", "expected"), [(1, np.log(7.5)), (-1, np.log(7.5) - 4), (9, 4), (-9, -4)]
)
def test_eq_2_the_score_and_its_limit(feature, expected):
    score = fields.score((LIPS, SKIN), np.full((12, 12, 1), feature, float), PAPER)
    assert score == pytest.approx(expected, abs=0.02)  # it is rounded to 8 bits


@pytest.mark.parametrize(("side", "expected"), [(6, 4), (7, -4)])
def test_the_median_removes_spots_under_half_of_its_81_pixels(side, expected):
    features = np.full((30, 30, 1), 9.0)
    features[10 : 10 + side, 10 : 10 + side] = -9
    assert fields.score((LIPS, SKIN), features, PAPER).min() == pytest.approx(expected, abs=0.02)


def test_eq_3_the_threshold_and_the_mapping():
    ellipses = level_ellipses()
    clipped = np.where(ellipses.field((0.55, 0.25)) < 1, -3, 2).astype(np.float32)
    field = fields.mapped(clipped, ellipses, PAPER)  # t = 0.6 * -3 + 0.4 * 2 = -1, and Z = 3
    assert (field[55, 80], field[0, 0]) == pytest.approx((-2 / 3, 1))


@pytest.mark.parametrize("potential", [-0.5, 0.5])
def test_eq_4_the_front_moves_at_its_speed(potential):
    radius = radius_after(1, 0, [potential], curvature=0)
    assert radius == pytest.approx(20 - 12 * potential, abs=0.4)


def test_eq_5_curvature_shrinks_a_circle():
    assert radius_after(10, 0, [0]) == pytest.approx(np.sqrt(20**2 - 2 * 7 * 10), abs=0.3)


def test_eq_5_the_fields_add_up():
    assert radius_after(1, 0, [-0.5, -0.5, 0.25], curvature=0) == pytest.approx(29, abs=0.4)


def test_eq_5_the_stopping_function_slows_the_front():
    radius = radius_after(2, 2 * COLUMNS, [-1], curvature=0)
    assert radius == pytest.approx(20 + 2 * 12 / (1 + 2**1.6), abs=0.4)


def test_eq_6_the_stopping_function():
    ramp = curve.stopping(region_of(3 * COLUMNS + 4 * ROWS), PAPER)
    assert ramp[55, 80] == pytest.approx(1 / (1 + 5**1.6), rel=1e-3)
    edge = curve.stopping(region_of(100 * (COLUMNS >= 80)), replace(PAPER, smoothing=4))
    steepest = 100 / (4 * np.sqrt(2 * np.pi))
    assert edge.min() == pytest.approx(1 / (1 + steepest**1.6), rel=0.05)


def test_eq_7_precision_and_recall():
    truth = scores.Truth.from_contours(samples.ellipse(40, 20), None, (80, 120))
    score = scores.score(Lips(samples.ellipse(20, 20), None, (80, 120), 1, None), truth)
    assert (score.precision, score.recall) == pytest.approx((1, 0.5), abs=0.01)


def test_section_3_2_the_color_spaces():
    pixel = np.float32([199, 99, 99])  # each channel counts one more, so that black has a ratio
    assert spaces.red_ratio(pixel) == pytest.approx([2 / 3])
    assert spaces.chromaticity(pixel) == pytest.approx([0.5, 0.25])
    hues = spaces.hue(np.float32([(200, 50, 60), (200, 50, 50), (200, 60, 50), (0, 255, 0)]))[:, 0]
    assert hues[0] == -hues[2] < hues[1] == 0
    assert hues[3] == pytest.approx(1 / 3)


def test_section_3_3_the_largest_component_gives_a_sub_pixel_contour():
    ring = np.abs(np.hypot(COLUMNS - 50.3, ROWS - 30.4) - 14) - 6.25
    phi = np.minimum(ring, np.hypot(COLUMNS - 9, ROWS - 9) - 5)
    mask = curve.largest_component(phi)
    assert mask[30, 50] and not mask[9, 9]
    radii = np.hypot(*(curve.contour(phi, mask) - (50.3, 30.4)).T)
    assert radii[np.r_[2:15, 18:31]] == pytest.approx(20.25, abs=0.1)


def test_section_3_the_defaults_are_the_papers():
    assert (PAPER.lip_samples, PAPER.skin_samples, PAPER.relevance) == (300, 900, 50)
    assert (PAPER.lip_ring_samples, PAPER.skin_ring_samples) == (100, 150)
    assert (PAPER.median_size, PAPER.score_limit, PAPER.threshold_weight) == (9, 4, 0.6)
    assert (PAPER.curvature, PAPER.field_weight, PAPER.stopping_power) == (7, 12, 1.6)
    model = color.load()
    assert model.corners[0].basis.shape == (41 * 61, 50)
    assert (len(model.corners[0].corner.weights), len(model.mixtures["rg"][0].weights)) == (3, 5)


def test_an_outline_has_its_contours_height_and_sag():
    contour = samples.ellipse(0.5, 0.15, (0, 0))
    contour[:, 1] += 0.1 * (1 - 4 * contour[:, 0] ** 2)
    assert Outline.of(contour)[:2] == pytest.approx((0.1, 0.15), abs=0.003)


def test_the_ellipses_follow_the_mouths_height():
    picture, regressors = pictures.from_array(samples.face()), color.load().outline
    center, axis = Window.between(*samples.in_face(samples.MOUTH[[0, 4]]) @ (1, 1j))
    region = Region(picture, Window(center, axis))
    plain = outline.estimated(regressors, region)
    assert plain[:2] == pytest.approx((0.17, 0.17), abs=0.05)
    region.pixels = cv2.resize(region.pixels[16:-16], (160, 110))
    assert outline.estimated(regressors, region).height > 1.1 * plain.height


def test_confidence_is_the_overlap_to_expect():
    truth = lipcore.segment(samples.face()).mask("mouth")
    lips = lipcore.segment(samples.face(), method="color")
    overlap = (lips.mask() & truth).sum() / (lips.mask() | truth).sum()
    assert overlap > 0.75
    assert lips.confidence == pytest.approx(overlap, abs=0.15)
    cheek = lipcore.segment(samples.face(), method="color", corners=[(70, 130), (150, 130)])
    assert cheek is None or cheek.confidence < lips.confidence - 0.05
