"""The kernels that only lipcore calls."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from lipcore import kernels, models
from lipcore.geometry import contours
from lipcore.media import pictures
from reference import twins

pytestmark = pytest.mark.usefixtures("every_isa")
seeds = st.integers(0, 9999)


@given(seed=seeds, gray=st.booleans(), step=st.sampled_from([0.3, 1, 2.5, 9]))
def test_sample_agrees_with_twin(seed, gray, step):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 256, (*rng.integers(1, 60, 2), 3)[: 3 - gray], np.uint8)
    warp = np.c_[rng.normal(0, step, (2, 2)), rng.uniform(-5, 50, 2)].ravel().tolist()
    width, height = rng.integers(1, 80), rng.integers(1, 9)
    expected, picture = twins.sample(pixels, warp, width, height), pictures.from_array(pixels)
    np.testing.assert_allclose(picture.sample(warp, width, height), expected, atol=0.05)
    np.testing.assert_allclose(picture.sample_bytes(warp, width, height), expected, atol=0.55)
    np.testing.assert_allclose(
        picture.sample(warp, width, height, standardize=True),
        twins.standardize(expected),
        atol=0.01,
    )


@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("step", [1.1, 2.3, 7.1])
def test_a_network_that_does_not_standardize_sees_the_window_in_whole_levels(step, rough):
    pixels = np.random.default_rng(0).integers(0, 256, (50, 170, 3), np.uint8)
    layer = np.eye(3).reshape(3, 1, 1, 3), np.zeros(3), 0, -1, 1, 1, 1, 1, False
    network = kernels.Network([layer], standardize=False)
    warp = step, 0.21, -2.043, -0.21, step, 1.017  # no tap lies on a sample
    seen = network.run(pictures.from_array(pixels), warp, 27, 9, rough=rough)
    expected = np.pad(twins.sample(pixels, warp, 27, 9, rough), ((1, 1), (1, 1), (0, 0)))
    np.testing.assert_allclose(seen, expected, atol=0.6)


@pytest.mark.parametrize("flip", [np.s_[:], np.s_[::-1]], ids=["down", "up"])
def test_a_picture_wider_than_the_fixed_point_keeps_its_pixels(flip):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 70_000, 3), np.uint8)[flip]
    end = pictures.from_array(pixels).sample_bytes((1, 0, 69_900, 0, 1, 0), 100, 3)
    np.testing.assert_array_equal(end, pixels[:, -100:])


VIEWS = {
    "of four channels": lambda rgba: rgba[..., 1:],
    "mirrored": lambda rgba: rgba[:, ::-1, :3],
    "turned": lambda rgba: np.rot90(rgba[..., :3]),
    "planar": lambda rgba: rgba.transpose(2, 0, 1)[:3].copy().transpose(1, 2, 0),
    "one channel": lambda rgba: rgba[::-1, ::2, 3],
    "one color": lambda rgba: np.broadcast_to(rgba[0, 0, :3], (50, 60, 3)),
}


@pytest.mark.parametrize("name", VIEWS)
def test_any_strides_give_the_same_bits_as_packed_pixels(name):
    def seen(array):
        color, size = tuple(np.eye(3, 4).ravel()), array.shape[1::-1]
        picture = kernels.Picture((array,), (pictures.IDENTITY,), color, *size)
        copy = kernels.excerpt(picture, warp, 30, 20, 10**6)
        windows = [each.sample(warp, 30, 20).tobytes() for each in (picture, copy)]
        return windows, kernels.Glance(picture).gray.tobytes()

    view = VIEWS[name](np.random.default_rng(0).integers(0, 256, (90, 400, 4), np.uint8))
    warp = 2.5, -0.4, 12, 0.4, 2.5, 35
    assert seen(view) == seen(view.copy())


def test_a_view_that_spans_gigabytes_is_read():
    pixels = np.zeros((2, 2**30), np.uint8)[:, :4]  # only two of its pages are ever touched
    pixels[:] = np.arange(8).reshape(2, 4)
    read = pictures.from_array(pixels).sample_bytes(pictures.IDENTITY, 4, 2)
    np.testing.assert_array_equal(read[..., 0], pixels)


def test_parted_lips_whose_arcs_have_crossed_get_a_slit():
    lips = np.stack([samples.ellipse(40, 20), samples.ellipse(30, -1)])
    assert kernels.join_arcs(lips, False, parted=True) == pytest.approx(0.008)
    assert lips[1, 24, 1] - lips[1, 8, 1] == pytest.approx(0.008 * 80, abs=1e-4)


def test_a_warp_and_its_inverse_cancel():
    warp, points = (2, 1, 5, -0.5, 3, 7), np.array([(1.0, 2), (-3, 4), (9, 0)])
    moved = contours.transformed(points, warp)
    assert kernels.extent(moved) == (3, 2.5, 23, 20.5)
    np.testing.assert_allclose(
        contours.transformed(moved, kernels.inverse(warp)), points, atol=1e-6
    )


@given(seed=seeds, count=st.integers(0, 3), pixels=st.integers(1, 99))
def test_standardize_agrees_with_twin(seed, count, pixels):
    patches = np.random.default_rng(seed).normal(0, 50, (count, pixels, 3)).astype(np.float32)
    expected = [twins.standardize(patch[None])[0] for patch in patches]
    kernels.standardize(patches)
    np.testing.assert_allclose(patches, np.reshape(expected, patches.shape), atol=0.01)


@given(st.lists(st.floats(), min_size=6, max_size=6))
def test_any_warp_is_safe(warp):
    window = pictures.from_array(np.full((3, 2, 3), 77, np.uint8)).sample(warp, 19, 3)
    np.testing.assert_allclose(window, 77, atol=1e-3)


@given(seed=seeds)
def test_ribbon_agrees_with_twin(seed):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 256, (50, 70, 3), np.uint8)
    lips = np.stack([samples.ellipse(32, 15), samples.ellipse(28, rng.choice([0, 6]))])
    lips += (35, 25) - lips.mean(axis=1, keepdims=True) + rng.normal(0, 0.3, lips.shape)
    ribbon, normals = kernels.ribbon(pictures.from_array(pixels), lips)
    np.testing.assert_allclose(normals, twins.lip_normals(lips), atol=1e-4)
    np.testing.assert_allclose(ribbon, twins.ribbon(pixels, lips), atol=0.1)


def test_normals_agree_with_twin():
    contours = samples.ellipse(32, 15) + np.random.default_rng(0).normal(size=(3, 2, 32, 2))
    np.testing.assert_allclose(kernels.normals(contours), twins.normals(contours), atol=1e-4)
    with pytest.raises(ValueError, match="last axes"):
        kernels.normals(np.zeros((31, 2)))


@given(seed=seeds)
def test_fill_agrees_with_twin(seed):
    polygon = np.random.default_rng(seed).uniform(-4, 12, (5, 2))
    np.testing.assert_allclose(
        kernels.fill(polygon, 9, 7), twins.fill(polygon, 9, 7).clip(0, 1), atol=0.04
    )


def test_fill_is_exact():
    shares = kernels.fill([(0, -0.5), (1.75, -0.5), (1.75, 1), (0, 1)], 4, 2)
    np.testing.assert_allclose(shares, [[0.5, 1, 0.25, 0], [0.25, 0.5, 0.125, 0]], atol=1e-7)


@given(seed=seeds, shut=st.booleans(), parted=st.booleans())
def test_join_arcs_agrees_with_twin(seed, shut, parted):
    lips = np.stack([samples.ellipse(40, 20), samples.ellipse(30, 1)])
    lips += np.random.default_rng(seed).normal(0, 1, lips.shape)
    inner, aperture = twins.join_arcs(lips, shut, parted)
    assert kernels.join_arcs(lips, shut, parted=parted) == pytest.approx(aperture, abs=1e-6)
    np.testing.assert_allclose(lips[1], inner, atol=1e-4)


@pytest.mark.parametrize("stages", [1, 3, 16])
def test_cascade_agrees_with_twin(stages):
    arrays = models.part(models.read("color"), "cascade")
    stumps = arrays["stage_ends"][stages - 1]
    arrays = {
        name: array[: stages if name.startswith("stage") else stumps]
        for name, array in arrays.items()
    }
    gray = cv2.resize(
        cv2.cvtColor(samples.face(), cv2.COLOR_RGB2GRAY), (37, 40), interpolation=cv2.INTER_AREA
    )
    passed, expected = (
        kernels.Cascade(**arrays).scan(gray),
        twins.stages_passed(gray, **arrays) == stages,
    )
    assert expected[::2].any()
    np.testing.assert_array_equal(passed[::2], expected[::2])
    assert not (passed & ~expected).any()


@given(seed=seeds, count=st.integers(1, 300))
def test_expectation_is_the_weighted_mean(seed, count):
    rng = np.random.default_rng(seed)
    log_weights, particles = (
        rng.normal(0, 3, count),
        rng.normal(500, 1, (count, 37)).astype(np.float32),
    )
    mean, _ = kernels.expectation(log_weights, particles)
    np.testing.assert_allclose(
        mean, np.average(particles, axis=0, weights=np.exp(log_weights)), atol=1e-4
    )
