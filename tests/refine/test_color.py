"""The stages of the color method, and the fused method, on drawn lips with a known edge."""

import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore import ColorSettings, FusedSettings, Lips
from lipcore.locate import viola_jones
from lipcore.media import pictures
from lipcore.models import color, spaces
from lipcore.models.mixture import Mixture
from lipcore.refine import curve, fusion

SKIN, LIP, TEETH = (205, 160, 135), (180, 95, 100), (235, 230, 215)
TRUTH = Lips(
    samples.ellipse(80, 40, (150, 100)),
    samples.ellipse(60, 12, (150, 100)),
    (200, 300),
    1,
    "semi-open",
)


def drawn(opening=TEETH):
    lips, inside = TRUTH.alpha()[..., None], TRUTH.alpha("opening")[..., None]
    return samples.noisy(
        lips * LIP + inside * opening + (1 - lips - inside) * SKIN, np.random.default_rng(0), 3
    )


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize(
    "names",
    [("rgb",), ("r/(r+g)",), ("hue",), ("rg",), ("r/(r+g)", "hue*"), ("r/(r+g)", "hue", "rg")],
)
def test_each_row_of_table_1_finds_drawn_lips(names):
    lips = lipcore.segment(
        drawn(LIP), method="color", corners=TRUTH.corners, settings=ColorSettings(spaces=names)
    )
    assert overlap(lips.mask("mouth"), TRUTH.mask("mouth")) > 0.88


def test_the_defaults_are_the_papers():
    s = ColorSettings()
    assert (s.lip_samples, s.skin_samples, s.relevance, s.median_size, s.score_limit) == (
        300,
        900,
        50,
        9,
        4,
    )
    assert (s.threshold_weight, s.curvature, s.field_weight, s.stopping_power) == (0.6, 7, 12, 1.6)
    model = color.load()
    assert model.corners[0].basis.shape == (41 * 61, 50)
    assert (len(model.corners[0].corner.weights), len(model.mixtures["rg"][0].weights)) == (3, 5)


def test_hue_does_not_wrap_at_red():
    purplish, red, orange = spaces.hue(np.float32([(200, 50, 60), (200, 50, 50), (200, 60, 50)]))[
        :, 0
    ]
    assert purplish < red == 0 < orange < 0.02
    assert spaces.hue(np.float32([0, 255, 0])) == pytest.approx(1 / 3)


def test_adaptation_moves_a_component_by_its_share_of_the_relevance():
    generic = Mixture(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    adapted = generic.adapted(np.full((150, 1), 2.0), relevance=50)
    assert adapted.means[:, 0] == pytest.approx([1.5, 100])
    assert adapted.variances[:, 0] == pytest.approx([0.75 * 4 + 0.25 * 1 - 1.5**2, 1])
    assert adapted.weights == pytest.approx(np.array([0.875, 0.5]) / 1.375)


def test_the_largest_component_gives_a_sub_pixel_contour():
    y, x = np.mgrid[:60, :90]
    phi = np.minimum(np.abs(np.hypot(x - 50.3, y - 30.4) - 14) - 6.25, np.hypot(x - 9, y - 9) - 5)
    mask = curve.largest_component(phi)
    assert mask[30, 50] and not mask[9, 9]
    radii = np.hypot(*(curve.contour(phi, mask) - (50.3, 30.4)).T)
    assert radii[np.r_[2:15, 18:31]] == pytest.approx(20.25, abs=0.1)


def test_viola_jones_finds_the_one_face():
    (face,) = viola_jones.detect(color.load().cascade, pictures.from_array(samples.astronaut()))
    assert (
        abs(
            face.center
            - complex(*(0.65 * samples.EYES.mean(axis=0) + 0.35 * samples.MOUTH.mean(axis=0)))
        )
        < 8
    )
    assert 80 < abs(face.axis) < 125


def test_gray_pictures():
    gray = cv2.cvtColor(samples.face(), cv2.COLOR_RGB2GRAY)
    for same in (gray, np.dstack([gray] * 3)):
        with pytest.raises(lipcore.InputError, match="needs color"):
            lipcore.segment(same, method="color")
    np.testing.assert_array_equal(
        lipcore.segment(gray, method="fused").outer, lipcore.segment(gray).outer
    )


def refined(pixels, start, **settings):
    generic = color.load().mixtures["opponent"]
    return fusion.refine(
        start,
        pictures.from_array(pixels),
        generic,
        FusedSettings(**settings),
        np.random.default_rng(0),
    )


def test_fusion_moves_both_contours_toward_the_true_edges():
    start = Lips(
        samples.ellipse(80, 43, (150, 100)),
        samples.ellipse(60, 9, (150, 100)),
        TRUTH.shape,
        1,
        "semi-open",
    )
    result = refined(drawn(), start, trust=0.7)
    for name in ("outer", "inner"):
        errors = [
            samples.distance(getattr(each, name)[[8, 24]], getattr(TRUTH, name)[[8, 24]])
            for each in (start, result)
        ]
        assert errors[1] < 0.6 * errors[0]
