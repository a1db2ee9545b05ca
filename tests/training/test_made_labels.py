"""What is drawn into a real mouth agrees with the labels that come with it."""

import numpy as np
import pytest

import lipcore
import samples
from lipcore.geometry import contours
from lipcore.training.data import classes, mouths
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic import looks, openings, things, tongues
from lipcore.training.synthetic.mouth_views import MouthViews

SHAPE = mouths.CROP[::-1]
SKIN, LIP = (210, 160, 130), (170, 80, 85)


def ellipses(gap):
    middle = mouths.MIDDLE.real, mouths.MIDDLE.imag
    return np.stack([samples.ellipse(30, 12, middle), samples.ellipse(28, gap, middle)])


def shut_mouth():
    allowed = classes.from_contours(ellipses(0), SHAPE)
    rgb = np.where((allowed & classes.LIPS)[..., None], LIP, SKIN)
    return openings.Mouth(rgb.astype(np.float32), allowed, ellipses(0))


def real_mouth():
    lips = lipcore.segment(samples.face())
    both = np.stack([lips.outer, lips.inner])
    window = lipcore.windows.mouth_window(lipcore.windows.as_complex(lips.outer))
    crop, row = mouths.cut(samples.face(), window, both, "other")
    return openings.Mouth(crop.astype("f"), classes.from_photo(crop, row["lips"]), row["lips"])


@pytest.mark.parametrize(("width", "gap"), [(0.2, 0.12), (0.5, 0.04), (0.8, 0.15)])
def test_parted_lips_have_the_opening_that_was_asked_for(width, gap):
    rgb, allowed, lips = openings.parted(
        shut_mouth(), width, gap, real_mouth(), np.random.default_rng(1)
    )
    inside = (allowed & classes.INSIDE) > 0
    assert np.ptp(lips[1, :, 0]) == pytest.approx(56 * width, abs=0.1)
    assert mouths.gap(lips) == pytest.approx(gap, rel=0.3)
    assert inside.sum() == pytest.approx(contours.enclosed_area(lips[1]), rel=0.15, abs=4)
    like_skin = np.abs(rgb - SKIN).sum(axis=-1) < np.abs(rgb - LIP).sum(axis=-1)
    assert (like_skin != (allowed == classes.OTHER))[~inside].mean() < 0.002


def test_a_tongue_is_labelled_where_it_is_drawn():
    before = real_mouth()
    after = tongues.stuck_out(before, np.random.default_rng(0))
    tongue = after.allowed == classes.TONGUE
    change = np.abs(after.rgb - before.rgb).sum(axis=-1)
    assert (tongue & np.isin(before.allowed, (classes.UPPER_LIP, classes.LOWER_LIP))).sum() > 50
    assert np.median(change[tongue]) > 20 > np.percentile(change[~tongue], 95)


def test_a_real_smile_has_known_teeth_and_a_doubtful_rim():
    rgb, allowed, _ = real_mouth()
    teeth, lips = (rgb[allowed == known][:, 1] for known in (classes.TEETH, classes.LOWER_LIP))
    assert len(teeth) > 100
    assert teeth.mean() > 1.2 * lips.mean()
    assert (allowed == classes.LIPS | classes.INSIDE).any()


def test_views_keep_pixels_labels_and_contours_together():
    rng, (rgb, allowed, lips) = np.random.default_rng(0), shut_mouth()
    entry = {"lips": lips, "group": "nothing", "weight": 1.0, "held_out": False}
    covers = Bank.of(things.drawn(Bank.of([(rgb.astype("B"), entry)]), 2, rng))
    bank = Bank.of([(np.dstack([rgb.astype("B"), allowed]), entry)])
    views = MouthViews(bank, rng, 80, 80, 80 / 40, covers, covered=0.5)
    covered = []
    for view in (each for _ in range(20) for each in (views.view(0).mirrored(), views.view(0))):
        drawn = classes.from_contours(view.lips * 40 + 39.5, (80, 80))
        front, on_lips = view.allowed == classes.FRONT, drawn != classes.OTHER
        in_view = ~front & (view.allowed != classes.ANYTHING)
        assert ((view.allowed != classes.OTHER) != on_lips)[in_view].sum() < 0.2 * on_lips.sum()
        assert view.hidden == pytest.approx(front[on_lips].mean(), abs=0.2)
        covered.append(view.hidden)
    assert min(covered) == 0 < 0.3 < max(covered)


def test_a_lamp_above_shades_the_lower_lip_most_at_the_opening():
    rng, (rgb, _, lips) = np.random.default_rng(0), shut_mouth()
    regions = looks.Regions.of(lips, None, rgb.shape, 60)
    lit = np.mean([looks.lit_from_above(rgb.astype("B"), regions, rng) for _ in range(30)], axis=0)
    gains, x = (lit / rgb)[..., 0], round(lips[0, :, 0].mean())
    _, _, inner, outer = regions.arcs[:, x].round().astype(int)
    assert gains[inner + 2, x] < 0.85 < 0.95 < gains[outer - 2, x]
    assert gains[:20] == pytest.approx(1, abs=0.01)
