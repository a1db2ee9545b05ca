import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.kernels import effective_sample_size, resample
from reference import twins

pytestmark = pytest.mark.usefixtures("every_isa")
each_scheme = pytest.mark.parametrize(
    "scheme", ["systematic", "stratified", "multinomial", "residual"]
)


@each_scheme
@given(
    count=st.integers(1, 300), spread=st.sampled_from([0.1, 3, 200]), seed=st.integers(0, 2**64 - 1)
)
def test_agrees_with_twin(scheme, count, spread, seed):
    log_weights = np.random.default_rng(seed).normal(-1000, spread, count)
    np.testing.assert_array_equal(
        resample(log_weights, scheme, seed), twins.resample(log_weights, scheme, seed)
    )


@each_scheme
def test_is_unbiased(scheme):
    weights, rng = np.array([0.05, 0.4, 0.13, 0.3, 0.12]), np.random.default_rng(0)
    drawn = np.concatenate([resample(np.log(weights), scheme, rng) for _ in range(4000)])
    assert np.bincount(drawn) / len(drawn) == pytest.approx(weights, abs=0.01)


@pytest.mark.parametrize("scheme", ["systematic", "stratified", "residual"])
def test_whole_shares_are_exact(scheme):
    assert resample([np.log(0.5), -np.inf, np.log(0.25), np.log(0.25)], scheme).tolist() == [
        0,
        0,
        2,
        3,
    ]
    for nothing in (-np.inf, np.nan):
        assert resample(np.full(49, nothing), scheme).tolist() == list(range(49))


@each_scheme
@given(st.lists(st.floats(), min_size=1, max_size=40))
def test_never_draws_a_particle_without_weight(scheme, values):
    values = np.array(values)
    indices = resample(values, scheme, 1)
    assert len(indices) == len(values)
    assert indices.min() >= 0
    assert (values[indices] > -np.inf).all() or not (values > -np.inf).any()
    assert 1 <= effective_sample_size(values) <= len(values) * (1 + 1e-9)


def test_effective_sample_size():
    assert effective_sample_size(np.zeros(37)) == pytest.approx(37)
    assert effective_sample_size(np.log([1, 3]) + 5000) == pytest.approx(1.6)
    assert effective_sample_size([np.inf, 0, np.inf, np.nan]) == 2


def test_seeds():
    weights = np.zeros(100)
    assert (
        resample(weights, "multinomial", 5) == resample(weights, "multinomial", np.int64(5))
    ).all()
    assert (resample(weights, "multinomial") != resample(weights, "multinomial")).any()


@pytest.mark.parametrize("arguments", [([],), (np.zeros((2, 2)),), ([0], "other")])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match=r"log weights|dimensions|scheme"):
        resample(*arguments)
