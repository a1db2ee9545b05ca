import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from lipcore.kernels import gmm_log_likelihood
from reference import twins

pytestmark = pytest.mark.usefixtures("every_isa")
STANDARD = [1.0], [[0.0]], [[1.0]]


def test_standard_normal():
    result = gmm_log_likelihood([[0.0], [2.0], [1e4]], *STANDARD)
    assert result == pytest.approx(-0.5 * np.log(2 * np.pi) - np.array([0, 2, 5e7]), rel=1e-12)


def test_agrees_with_scikit_learn():
    features = np.random.default_rng(0).random((30, 40, 3))
    fitted = GaussianMixture(5, covariance_type="diag", random_state=0).fit(features[0])
    result = gmm_log_likelihood(features, fitted.weights_, fitted.means_, fitted.covariances_)
    assert result.ravel() == pytest.approx(fitted.score_samples(features.reshape(-1, 3)), abs=1e-8)


@given(
    shape=st.lists(st.integers(0, 70), max_size=2),
    components=st.integers(1, 9),
    dimensions=st.integers(1, 6),
    dtype=st.sampled_from([np.uint8, np.int64, np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_agrees_with_twin(shape, components, dimensions, dtype, seed):
    rng = np.random.default_rng(seed)
    features = (rng.random((*shape, 2 * dimensions)) * 255).astype(dtype)[..., ::2]
    features.flags.writeable = False
    mixture = (
        rng.dirichlet(np.ones(components)),
        *(rng.uniform(1, 255, (2, components, dimensions))),
    )
    result = gmm_log_likelihood(features, *mixture)
    assert result.shape == tuple(shape)
    if result.size:
        np.testing.assert_allclose(result, twins.gmm_log_likelihood(features, *mixture), rtol=1e-10)


def test_odd_values_stay_in_their_pixel():
    result = gmm_log_likelihood(
        [[np.nan], [np.inf], [0.0]], [0.0, 1.0], [[5.0], [0.0]], [[1.0], [1.0]]
    )
    np.testing.assert_allclose(result, [np.nan, -np.inf, -0.5 * np.log(2 * np.pi)])


@pytest.mark.parametrize(
    "mixture",
    [
        ([1.0], [[0.0, 0.0]], [[1.0, 1.0]]),
        ([1.0, 1.0], [[0.0]], [[1.0]]),
        ([1.0], [[0.0]], [[0.0]]),
        ([-1.0], [[0.0]], [[1.0]]),
        ([0.0], [[0.0]], [[1.0]]),
        ([1.0], [[np.nan]], [[1.0]]),
        ([1.0], [0.0], [1.0]),
        ([], np.zeros((0, 1)), np.zeros((0, 1))),
    ],
)
def test_bad_mixtures_are_refused(mixture):
    with pytest.raises(ValueError, match="weights"):
        gmm_log_likelihood([[0.0]], *mixture)
