import numpy as np
import pytest

from lipcore.filter.mixed import Evidence, MixedMotion
from lipcore.filter.particles import ParticleFilter
from lipcore.models.dbn import Dynamics


@pytest.mark.parametrize("alpha", [None, 0, 0.5, 1])
def test_every_proposal_gives_the_kalman_filter(alpha):
    """On a linear Gaussian model, right importance weights make the proposal irrelevant."""
    rng = np.random.default_rng(0)
    transition, offset = np.array([[0.9, 0.2], [-0.1, 0.8]]), np.array([0.3, -0.1])
    process, noise = np.array([[0.5, 0.2], [0.2, 0.4]]), np.array([[0.6, -0.1], [-0.1, 0.9]])
    dynamics = Dynamics(
        np.tile(np.c_[transition, offset], (4, 1, 1)), process, noise, np.array(0.2)
    )
    particles = ParticleFilter(MixedMotion(dynamics, alpha), 40_000, rng)
    state = np.zeros(2)
    for step in range(15):
        state = rng.multivariate_normal(transition @ state + offset, process)
        seen = rng.multivariate_normal(state, noise)
        if step == 0:
            mean, covariance = seen, noise
        else:
            mean, covariance = (
                transition @ mean + offset,
                transition @ covariance @ transition.T + process,
            )
            gain = covariance @ np.linalg.inv(covariance + noise)
            mean, covariance = mean + gain @ (seen - mean), covariance - gain @ covariance
        estimate = particles.update(Evidence(seen[None], np.ones(1), np.array([0.2, 0.3, 0.5]), 1))
        assert estimate == pytest.approx(mean, abs=0.05)


def test_the_stage_chooses_the_transition():
    maps = np.array([[[1.0, shift]] for shift in (-2, 0, 2, 0)])
    dynamics = Dynamics(maps, np.eye(1) * 1e-4, np.eye(1) * 1e-4, np.array(0.0))

    def moved(motion):
        evidence = Evidence(np.zeros((1, 1)), np.ones(1), np.array([0.25, 0, 0.75]), 1)
        return motion.move(
            np.zeros((4000, 1)), np.zeros(4000), evidence, np.random.default_rng(0)
        ).mean()

    assert moved(MixedMotion(dynamics, alpha=0)) == pytest.approx(1, abs=0.1)
    assert moved(MixedMotion(dynamics, alpha=0, by_stage=False)) == pytest.approx(0, abs=0.1)
