"""The deep belief networks' kernels, against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, special

from lipcore import kernels
from reference import twins

pytestmark = pytest.mark.usefixtures("every_isa")
seeds = st.integers(0, 9999)


@given(seed=seeds, rows=st.integers(0, 17), outputs=st.integers(1, 70), logistic=st.booleans())
def test_dense_agrees_with_twin(seed, rows, outputs, logistic):
    rng = np.random.default_rng(seed)
    inputs = rng.standard_normal((rows, rng.integers(1, 40)), np.float32)
    weights = rng.standard_normal((inputs.shape[1], outputs), np.float32)
    bias = rng.standard_normal(outputs, np.float32)
    sums = inputs.astype(float) @ weights + bias
    np.testing.assert_allclose(
        kernels.dense(inputs, weights, bias, logistic=logistic),
        special.expit(sums) if logistic else sums,
        atol=1e-4,
    )


def test_logistic_units_saturate():
    sums, one = np.float32([[-np.inf], [-1e30], [0], [1e30], [np.inf]]), np.ones((1, 1), "f")
    assert kernels.dense(sums, one, 0 * one[0], logistic=True).ravel().tolist() == [0, 0, 0.5, 1, 1]


@given(seed=seeds, height=st.integers(1, 9), width=st.integers(1, 9), count=st.integers(1, 150))
def test_patches_agree_with_twin(seed, height, width, count):
    rng = np.random.default_rng(seed)
    pixels = rng.uniform(0, 255, (height, width, 3)).astype(np.float32)
    points = rng.uniform(-2, 11, (2, count, 2)).astype(np.float32)
    for patch, (x, y) in zip(
        kernels.patches(pixels, points, 2), points.swapaxes(1, 2), strict=True
    ):
        planes = pixels.transpose(2, 0, 1)
        values = [ndimage.map_coordinates(each, (y, x), order=1, mode="nearest") for each in planes]
        np.testing.assert_allclose(
            patch, twins.standardize(2 * np.dstack(values)).ravel(), atol=0.01
        )


def test_wild_points_stay_in_the_pixels():
    pixels = np.arange(60, dtype=np.float32).reshape(4, 5, 3)
    wild = np.float32([[(np.nan, np.inf), (1e30, -np.inf), (1, 1)]])
    tame = np.float32([[(0, 3), (4, 0), (1, 1)]])
    assert (kernels.patches(pixels, wild, 1) == kernels.patches(pixels, tame, 1)).all()


@pytest.mark.parametrize("shapes", [[(2, 3), (4, 5), (5,)], [(2, 4), (4, 5), (6,)]])
def test_dense_refuses_wrong_sizes(shapes):
    with pytest.raises(ValueError, match="do not fit"):
        kernels.dense(*(np.zeros(shape, np.float32) for shape in shapes), logistic=False)


@pytest.mark.parametrize(
    "shapes", [[(0, 4, 3), (1, 2, 2)], [(4, 4, 2), (1, 2, 2)], [(4, 4, 3), (1, 2, 1)]]
)
def test_patches_refuse_wrong_sizes(shapes):
    with pytest.raises(ValueError, match="are"):
        kernels.patches(*(np.zeros(shape, np.float32) for shape in shapes), 1)
