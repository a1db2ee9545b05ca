"""Masks from contours and a part map, where both are drawn and the answer is known."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import samples
from lipcore import FusedSettings
from lipcore.geometry import contours
from lipcore.media import pictures
from lipcore.models import networks, part_layout
from lipcore.models.part_layout import Class
from lipcore.observe import parts
from lipcore.refine import sharpening
from lipcore.results.parts import PartMap
from lipcore.windows import Window

YS, XS = np.indices((80, 120))
HOLE = ((XS - 60) / 8) ** 2 + ((YS - 40) / 5) ** 2 < 1
FINGER = abs(XS - 40) < 5
TONGUE = (abs(XS - 60) < 7) & (YS > 40) & (YS < 72)


def lips_showing(*areas, **changes):
    """Elliptic lips, whose pixels show lip everywhere but in some (class, mask) areas."""
    classes = np.where(YS < 40, Class.UPPER, Class.LOWER)
    for shown, mask in areas:
        classes[mask] = shown
    scores = 8 * np.eye(8, dtype=np.float32)[classes]
    return replace(
        samples.elliptic_lips(),
        pixels=PartMap.from_logits(scores, pictures.IDENTITY).itself,
        **changes,
    )


def test_pixels_decide_the_opening():
    lips = lips_showing((Class.HOLLOW, HOLE), (Class.TEETH, HOLE & (YS < 39)))
    np.testing.assert_array_equal(lips.mask("opening"), HOLE)
    np.testing.assert_array_equal(lips.mask("teeth"), HOLE & (YS < 39))
    np.testing.assert_array_equal(lips.mask("lips"), lips.mask("mouth") & ~HOLE)
    np.testing.assert_array_equal(lips.mask("upper"), lips.mask("lips") & (YS < 40))
    np.testing.assert_allclose(lips.alpha("upper") + lips.alpha("lower"), lips.alpha(), atol=1e-6)
    assert (lips.alpha(feather=2)[HOLE].max(), lips.hidden) == (0, 0)


@pytest.mark.parametrize(("shown", "cover"), [(Class.FRONT, FINGER), (Class.TONGUE, TONGUE)])
def test_what_covers_the_lips_is_left_out_and_counted(shown, cover):
    lips, bare = lips_showing((shown, cover)), samples.elliptic_lips()
    for part in ("lips", "upper", "lower", "teeth"):
        assert lips.alpha(part)[cover].max() == 0
    assert not lips.mask("opening")[cover & (YS > 53)].any()
    np.testing.assert_array_equal(lips.mask("mouth"), bare.mask("mouth"))
    np.testing.assert_array_equal(lips.mask(shown.name.lower())[:-1], cover[:-1])
    share = bare.alpha()[cover].sum() / bare.alpha().sum()
    assert 0.7 * share <= lips.hidden <= 1.001 * share


def test_the_background_within_the_contour_is_left_out():
    assert lips_showing((Class.OTHER, XS > 90)).alpha()[:, 91:].max() == 0


def test_a_shut_mouth_gets_no_seam_from_its_pixels():
    lips = lips_showing((Class.TEETH, YS == 40), stage="closed")
    np.testing.assert_array_equal(lips.alpha(), lips.alpha("mouth"))
    assert not lips.mask("teeth").any()


def test_lips_without_pixels_say_which_parts_they_lack():
    lips = samples.elliptic_lips()
    assert np.isnan(lips.hidden)
    with pytest.raises(ValueError, match="only contours"):
        lips.mask("teeth")
    with pytest.raises(ValueError, match="teeth, tongue"):
        lips.alpha("gums")


def test_the_level_set_moves_a_coarse_edge_onto_the_true_one():
    zoom, ys, xs = 3, *np.indices((240, 360))
    finger = abs(xs - 123) < 14  # three pixels right of where the coarse map has it
    rgb = np.where(finger[..., None], (210, 160, 130), (170, 70, 80)).astype(np.uint8)
    small = lips_showing((Class.FRONT, FINGER))
    coarse = replace(
        small,
        outer=small.outer * zoom,
        inner=small.inner * zoom,
        shape=finger.shape,
        pixels=small.pixels()._replace(from_picture=(1 / zoom, 0, 0, 0, 1 / zoom, 0)).itself,
    )
    sharp = sharpening.sharpened(coarse, pictures.from_array(rgb), FusedSettings())
    rows = abs(ys - 120) < 40
    wrong = [(each.mask("front") != finger)[rows].mean() for each in (coarse, sharp)]
    assert wrong[1] < wrong[0] / 5
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sharp)).alpha(), sharp.alpha())


@pytest.mark.parametrize("size", [60, 400])  # the second is too large to copy
def test_the_scores_lie_where_their_window_was_cut(size):
    picture = pictures.from_array(np.zeros((900, 900, 3), np.uint8))
    mouth = Window(450 + 400j, size * (0.8 + 0.6j))
    pixels = parts.Deferred(networks.load().parts, picture, mouth, mirror=False)()
    middle = mouth.center + 1j * part_layout.DROP * mouth.axis
    places = middle + np.array([0, 2, 1j]) * mouth.axis / part_layout.MOUTH
    on_grid = contours.transformed(np.c_[places.real, places.imag], pixels.from_picture)
    np.testing.assert_allclose(on_grid, [(19.5, 39.5), (20.5, 39.5), (19.5, 40.5)], atol=1e-3)


def test_a_large_mouth_that_is_kept_shrinks_and_gives_the_same_parts():
    picture = pictures.from_array(samples.face().repeat(2, axis=0).repeat(2, axis=1))
    mouth, network = Window(318 + 406j, 168 + 8j), networks.load().parts
    at_once = parts.Deferred(network, picture, mouth, mirror=False)()
    kept = [parts.Deferred(network, picture, mouth, mirror=False) for _ in range(40)]
    assert kept[0]._pixels[0].width == 80 and kept[-1]._pixels[0].owned_bytes > 100_000
    np.testing.assert_array_equal(kept[0]().scores, at_once.scores)
