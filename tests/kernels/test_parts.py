import numpy as np
import pytest
from scipy import ndimage

from lipcore import kernels
from lipcore.media import pictures
from lipcore.windows import Window


def plain_shares(scores, sides, warp, width, height, least_slope):
    best = ((scores + side).max(axis=-1) for side in sides)
    margins, matrix = np.subtract(*best, dtype=float), np.reshape(warp, (2, 3))

    def at(dx, dy):
        ys, xs = np.indices((height, width))
        u, v = np.einsum("ij,j...", matrix, [xs + dx, ys + dy, np.ones_like(xs)]).transpose(2, 0, 1)
        return ndimage.map_coordinates(margins, [v, u], order=1, cval=np.nan)

    value, step = at(0, 0), 1e-6
    slope = np.hypot(at(step, 0) - value, at(0, step) - value) / step
    return np.nan_to_num(0.5 + value / np.maximum(slope, least_slope)).clip(0, 1)


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize("seed", range(4))
def test_class_shares_match_their_twin(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(-128, 128, (19, 17, 8), np.int8)
    warp = rng.normal((0.6, 0, -1, 0, 0.9, -1), 0.08)
    arguments = scores, rng.integers(-300, 0, (2, 8), np.int16), warp, 31, 23
    shares, mask = plain_shares(*arguments, 20), rng.uniform(-1, 1, (23, 31)).clip(0)
    mask[5] = 0
    for rest, expected in ((False, shares), (True, 1 - shares)):
        kept = mask.astype(np.float32)
        kernels.keep_shares(kept, *arguments[:3], least_slope=20, rest=rest)
        np.testing.assert_allclose(kept, mask * expected, atol=1e-4)
    assert ((shares > 0) & (shares < 1)).any()


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize(("lines", "pixels"), [(1, 1), (4, 2), (3, 5)])
def test_class_scores_match_their_twin(lines, pixels):
    cells = np.random.default_rng(0).integers(-999, 999, (3, 7, lines, pixels, 8)) / 16
    expected = np.floor(4 * cells.swapaxes(1, 2) + 0.5).clip(-128, 127).reshape(3 * lines, -1, 8)
    scores = kernels.class_scores(cells.astype(np.float32).reshape(3, 7, -1), lines, 4)
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.usefixtures("every_isa")
def test_class_shares_take_any_warp_but_no_wrong_scores():
    scores, sides = np.ones((2, 2, 8), np.int8), np.zeros((2, 8), np.int16)
    mask = np.ones((3, 3), np.float32)
    kernels.keep_shares(mask, scores, sides, [np.nan] * 6, least_slope=2)
    assert not mask.any()
    for wrong in (scores[:1], scores[..., :7].copy()):
        with pytest.raises(ValueError, match="scores"):
            kernels.keep_shares(mask, wrong, sides, pictures.IDENTITY, least_slope=2)


@pytest.mark.parametrize("seed", range(12))
def test_an_excerpt_gives_the_same_window_and_owns_its_pixels(seed):
    rng = np.random.default_rng(seed)
    shapes = [(90, 120, 3)] if seed % 2 else [(90, 120), (45, 60), (45, 60)]
    planes = tuple(rng.integers(256, size=shape, dtype=np.uint8) for shape in shapes)
    maps = tuple(np.multiply(pictures.IDENTITY, len(plane) / 90) for plane in planes)
    picture = kernels.Picture(planes, maps, tuple(np.eye(3, 4).ravel()), 120, 90)
    window = Window(complex(*rng.uniform(-20, 130, 2)), complex(*rng.normal(0, 40, 2)))
    warp = window.warp(16, 12, 1)
    expected, copy = picture.sample(warp, 16, 12), kernels.excerpt(picture, warp, 16, 12, 10**6)
    for plane in planes:
        plane[:] = 0
    np.testing.assert_allclose(copy.sample(warp, 16, 12), expected, atol=0.05)
    assert kernels.excerpt(picture, warp, 16, 12, 5) is None
