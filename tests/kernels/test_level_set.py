import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import find_contours

from lipcore.kernels import evolve_level_set
from reference import twins

pytestmark = pytest.mark.usefixtures("every_isa")
Y, X = np.mgrid[:101, :123] - np.array([50.2, 60.3])[:, None, None]
RADIUS = np.hypot(X, Y)


def radii(phi):
    (front,) = find_contours(phi, 0)
    return np.hypot(*(front - (50.2, 60.3)).T)


@pytest.mark.parametrize("duration", [0, 50, 200, 300])
def test_a_circle_shrinks_at_the_analytic_rate(duration):
    phi = evolve_level_set(RADIUS - 40, 0, curvature=2, duration=duration)
    assert radii(phi) == pytest.approx(np.sqrt(40**2 - 2 * 2 * duration), rel=0.01)


@pytest.mark.parametrize(
    ("speed", "stopping", "expected"), [(1, None, 37), (-1, None, 13), (4, 0.25, 37)]
)
def test_constant_speed(speed, stopping, expected):
    phi = evolve_level_set(RADIUS - 25, speed, stopping, duration=12)
    assert radii(phi) == pytest.approx(expected, abs=0.35)


@pytest.mark.parametrize("start", [8, 45])
def test_rests_between_pixels_where_the_speed_is_zero(start):
    phi = evolve_level_set(RADIUS - start, np.clip(30.4 - RADIUS, -1, 1))
    assert radii(phi) == pytest.approx(30.4, abs=0.1)
    near = np.abs(RADIUS - 30.4) < 2.5
    assert phi[near] == pytest.approx(RADIUS[near] - 30.4, abs=0.2)


def test_rests_where_curvature_balances_speed():
    phi = evolve_level_set(RADIUS - 20, (30 - RADIUS) / 10, curvature=12.5)
    assert radii(phi) == pytest.approx(25, abs=0.3)


def test_a_wall_stops_the_front():
    phi = evolve_level_set(RADIUS - 10, 1, np.clip(np.abs(RADIUS - 33) - 2, 0, 1))
    assert radii(phi) == pytest.approx(31, abs=1)


@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1e30])
def test_phi_need_not_be_a_distance(scale):
    assert radii(evolve_level_set((RADIUS**2 - 400) * scale, 1, duration=5)) == pytest.approx(
        25, abs=0.25
    )


@given(seed=st.integers(0, 999), curvature=st.sampled_from([0, 0.5, 3]))
def test_agrees_with_twin(seed, curvature):
    a, b, c, d = np.random.default_rng(seed).uniform(-1, 1, 4)
    start = np.minimum(np.hypot(X - 15, Y) - 20, np.hypot(X + 18, Y + 9 * a) - 19)
    speed, stopping = b + np.sin(X / 25 + c), 0.75 + 0.25 * np.cos(Y / 15 + d)
    ours = evolve_level_set(start, speed, stopping, curvature, 3)
    theirs = twins.evolve_level_set(start, speed, stopping, curvature, 3)
    assert np.abs(ours[(ours < 0) != (theirs < 0)]).max(initial=0) < 0.6
    assert ((ours < 0) != (theirs < 0)).mean() < 0.003


def test_only_the_band_is_read():
    speed = np.where(np.abs(X) < 55, 1.0, np.nan)
    assert radii(evolve_level_set(RADIUS - 5, speed, duration=5)) == pytest.approx(10, abs=0.4)
    with pytest.raises(ValueError, match="finite"):
        evolve_level_set(RADIUS - 5, speed)


def test_the_front_may_vanish_or_fill_the_grid():
    assert (evolve_level_set(RADIUS - 20, 0, curvature=1) > 0).all()
    assert (evolve_level_set(RADIUS - 20, 1) < 0).all()
    assert (evolve_level_set(RADIUS - 20, 1, duration=1e30) < 0).all()


@given(st.data())
def test_any_values_give_a_result_or_an_error(data):
    shape = data.draw(array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=21))
    values = st.floats(width=32) if data.draw(st.booleans()) else st.floats(0, 9, width=32)
    phi, speed, stopping = (
        data.draw(arrays(np.float32, shape, elements=values)) - shift for shift in (4, 4, 0)
    )
    before = phi.copy()
    try:
        result = evolve_level_set(
            phi, speed, stopping, data.draw(values), data.draw(st.none() | values)
        )
    except ValueError:
        return
    assert result.shape == shape
    assert (np.abs(result) <= 4).all()
    np.testing.assert_array_equal(phi, before)


@pytest.mark.parametrize(
    "arguments",
    [
        (RADIUS[0], 1),
        (RADIUS, RADIUS.T),
        (RADIUS * np.nan, 1),
        (RADIUS - 9, 1, -1),
        (RADIUS, 1, 1, -1),
        (RADIUS, 1, 1, 0, np.nan),
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match=r"phi|negative"):
        evolve_level_set(*arguments)
