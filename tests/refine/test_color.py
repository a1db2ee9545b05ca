"""The stages of the color method, and the fused method, on drawn lips with a known edge."""

import cv2
import numpy as np
import pytest

import lipcore
import samples
from lipcore import ColorSettings, FusedSettings, Lips
from lipcore.media import pictures
from lipcore.models import color
from lipcore.refine import fusion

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
