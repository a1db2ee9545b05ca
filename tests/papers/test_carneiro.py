"""Carneiro and Nascimento, The Fusion of Deep Learning Architectures and Particle Filtering
Applied to Lip Tracking: known answers."""

from types import SimpleNamespace

import numpy as np
import pytest

import lipcore
import samples
from lipcore import Lips
from lipcore.evaluation import scores
from lipcore.filter.contour import STEP, ContourFilter
from lipcore.filter.mixed import Evidence, MixedMotion, Step
from lipcore.filter.particles import ParticleFilter
from lipcore.locate import rigid
from lipcore.media import pictures
from lipcore.models import dbn as dbn_model
from lipcore.models import patches, shapes
from lipcore.models.dbn import BeliefNetwork, Dynamics, softmax
from lipcore.models.shapes import POSE, ShapeSpace
from lipcore.observe import dbn
from lipcore.training import belief, calibration, motion
from lipcore.windows import Window, as_complex, as_points

MANY = 20_000
EVERY_SHAPE = ShapeSpace(np.zeros(128, np.float32), np.eye(128, dtype=np.float32))
CIRCLES = np.r_[as_complex(samples.ellipse(20, 20)), as_complex(samples.ellipse(10, 10))][None]
RADII = np.dstack([np.hypot(*np.mgrid[-40:40, -60:60])] * 3).astype(np.float32)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def on_a_line(alpha=None, by_stage=True):
    """States are numbers. The stages map x to x - 2, x / 2 and x + 2, and all together to x."""
    maps = np.array([[[1.0, -2]], [[0.5, 0]], [[1, 2]], [[1, 0]]])
    dynamics = Dynamics(maps, np.eye(1) * 0.25, np.eye(1) * 0.04, np.array(0.1), np.zeros(2))
    return MixedMotion(dynamics, alpha, by_stage=by_stage)


def evidence(detections, probabilities, stages, count=MANY):
    step = Step(np.broadcast_to(stages, (count, 3)), 1, np.zeros(1))
    return Evidence(np.reshape(detections, (-1, 1)), np.array(probabilities), 1, step)


def moved(model, start, seen, rng):
    return model.move(np.zeros((MANY, 1)) + start, np.zeros(MANY), seen, rng)[:, 0]


def constant(inputs, outputs):
    return BeliefNetwork([(np.zeros((inputs, len(outputs)), np.float32), np.float32(outputs))])


def detected_in_face():
    picture, model = pictures.from_array(samples.face()), dbn_model.load()
    return model, dbn.detect(model, picture, rigid.upright(model, np.array([159 + 210j]), 85), 2)


def test_eq_1_the_estimate_is_the_weighted_mean(rng):
    def move(particles, log_weights, seen, rng):
        log_weights += np.log([0.5, 0.3, 0.2])
        return particles

    fixed = SimpleNamespace(draw=lambda *_: np.array([[0.0], [10], [20]]), move=move)
    particles = ParticleFilter(fixed, 3, rng)
    assert [particles.update(None).item() for _ in range(2)] == pytest.approx([10, 7])


def test_eq_1_the_tracker_reports_that_estimate(monkeypatch):
    def second_result():
        tracker = lipcore.Tracker(method="dbn")
        tracker.update(samples.face())
        return tracker.update(samples.face())[0].outer

    plain, update = second_result(), ParticleFilter.update
    sideways = 0.1 * np.eye(POSE + len(dbn_model.load().space.basis))[0]
    monkeypatch.setattr(ParticleFilter, "update", lambda *given: update(*given) + sideways)
    assert (second_result() - plain).mean(axis=0) == pytest.approx((8.7, 0), abs=1.5)


@pytest.mark.parametrize("alpha", [None, 0, 0.5, 1])
def test_eq_2_and_3_every_proposal_gives_the_kalman_filter(alpha, rng):
    """On a linear Gaussian model, right importance weights make the proposal irrelevant."""
    transition, offset = np.array([[0.9, 0.2], [-0.1, 0.8]]), np.array([0.3, -0.1])
    process, noise = np.array([[0.5, 0.2], [0.2, 0.4]]), np.array([[0.6, -0.1], [-0.1, 0.9]])
    maps = np.tile(np.c_[transition, offset], (4, 1, 1))
    dynamics = Dynamics(maps, process, noise / 2, np.array(0.2), np.zeros(2))
    particles = ParticleFilter(MixedMotion(dynamics, alpha), MANY, rng)
    step = Step(np.tile([0.2, 0.3, 0.5], (MANY, 1)), 1, np.array([0.2, 0]))
    state, mean, covariance = np.zeros(2), None, noise
    for _ in range(6):
        state = rng.multivariate_normal(transition @ state + offset + step.drift, process)
        seen = rng.multivariate_normal(state, noise)
        if mean is None:
            mean = seen
        else:
            mean = transition @ mean + offset + step.drift
            covariance = transition @ covariance @ transition.T + process
            gain = covariance @ np.linalg.inv(covariance + noise)
            mean, covariance = mean + gain @ (seen - mean), covariance - gain @ covariance
        estimate = particles.update(Evidence(seen[None], np.ones(1), 2, step))
        assert estimate == pytest.approx(mean, abs=0.06)


def test_eq_3_the_prediction():
    step = Step(np.array([[1, 0, 0], [0, 0.5, 0.5]]), 1, np.zeros(1))
    mean = on_a_line().predicted(np.array([[0.0], [8]]), np.array([0.25, 0.75]), step)
    assert mean == pytest.approx([0.25 * -2 + 0.75 * (4 + 10) / 2])


def test_eq_3_the_prediction_steers_the_search(monkeypatch):
    tracker = lipcore.Tracker(method="dbn")
    (lips,) = tracker.update(samples.face())
    predicted, detect, searched = MixedMotion.predicted, dbn.detect, []
    down = 0.15 * np.eye(POSE + len(dbn_model.load().space.basis))[1]
    monkeypatch.setattr(MixedMotion, "predicted", lambda *given: predicted(*given) + down)
    monkeypatch.setattr(dbn, "detect", lambda *given: searched.append(given[2]) or detect(*given))
    tracker.update(samples.face())
    assert searched[0][0, :2] - lips.outer[::8].mean(axis=0) == pytest.approx((0, 13), abs=1.5)


def test_eq_4_each_particle_mixes_the_stages_by_its_own_odds(rng):
    stages = np.repeat([[1, 0, 0], [0.25, 0, 0.75]], MANY // 2, axis=0)
    seen = evidence([], [], stages)
    by_stage = moved(on_a_line(), 0, seen, rng).reshape(2, -1)
    assert by_stage.mean(axis=1) == pytest.approx([-2, 1], abs=0.06)
    assert moved(on_a_line(by_stage=False), 0, seen, rng).mean() == pytest.approx(0, abs=0.02)


def test_eq_4_the_odds_are_the_observation_models_at_that_particle(rng, monkeypatch):
    model, seen = detected_in_face()
    given, move = [], MixedMotion.move

    def spy(self, particles, log_weights, evidence, rng):
        given.append((particles.copy(), evidence.step.stages))
        return move(self, particles, log_weights, evidence, rng)

    monkeypatch.setattr(MixedMotion, "move", spy)
    tracked = ContourFilter(seen, model, MixedMotion(model.dynamics), 32, rng)
    for _ in range(2):
        tracked.update(seen, STEP)
    for particles, stages in given:
        particles[:, :2] *= abs(seen.contours[0, 16] - seen.contours[0, 0])
        logits = seen.sight.logits(model, model.space.contours(particles))
        assert stages == pytest.approx(softmax(logits[:, 1:]), abs=1e-3)
        assert np.ptp(stages, axis=0).max() > 1e-3


def test_eq_5_the_transition(rng):
    states = moved(on_a_line(), 6, evidence([], [], [0, 1, 0]), rng)
    assert (states.mean(), states.std()) == pytest.approx((3, 0.5), abs=0.02)


def test_eq_5_is_learned_from_clips(rng):
    stages, states = rng.integers(3, size=6000), np.zeros((6000, POSE + 1))
    for index, stage in enumerate(stages[:-1]):
        slope, offset = [(0.2, -1), (0.5, 0), (0.8, 1)][stage]
        states[index + 1, POSE] = slope * states[index, POSE] + offset + rng.normal(0, 0.3)
    maps, covariance = motion.transitions([states], [stages])
    assert maps[:3, POSE, POSE:].ravel() == pytest.approx([0.2, -1, 0.5, 0, 0.8, 1], abs=0.03)
    assert covariance[POSE, POSE] == pytest.approx(0.09, abs=0.01)


def test_eq_6_and_7_the_likelihood_sums_the_detections_by_their_probabilities(rng):
    log_weights, seen = np.zeros(50), evidence([0, 0.5], [0.9, 0.3], [0, 1, 0], 50)
    states = on_a_line(alpha=0).move(np.zeros((50, 1)), log_weights, seen, rng)[:, 0]
    density = 0.75 * np.exp(-(states**2) / 0.08) + 0.25 * np.exp(-((states - 0.5) ** 2) / 0.08)
    assert log_weights == pytest.approx(np.log(density / 0.2))


def test_eq_7_the_top_detections_are_lips():
    _, seen = detected_in_face()
    assert seen.probabilities[0] >= seen.probabilities[1] > 0.5
    for contour in seen.contours:
        assert samples.distance(as_points(contour[:32:4]), samples.in_face(samples.MOUTH)) < 4


def test_eq_8_each_point_sees_the_line_along_its_own_normal():
    inputs, normals = patches.around_points(RADII, CIRCLES)
    outward = np.tile(CIRCLES[0, :32] - (60 + 40j), 2) / 20
    assert normals[0] == pytest.approx(outward * 40 * patches.POINT_REACH, abs=1e-3)
    middle_lines = inputs[0, :, : 3 * 13 * 3].reshape(64, 3, 13, 3)[:, 1, :, 0]
    radii = np.repeat([20, 10], 32)[:, None] + np.linspace(-4.8, 4.8, 13)
    assert np.corrcoef(middle_lines.ravel(), radii.ravel())[0, 1] > 0.9999


def test_eq_8_and_10_each_point_goes_where_its_own_regression_says():
    weights = np.zeros((patches.POINT_INPUTS, 1), np.float32)
    weights[-64 + 5] = 0.5 / 3  # only the sixth point's identity counts
    regressor = BeliefNetwork([(weights, np.zeros(1, np.float32))])
    moves = (dbn.snap(regressor, EVERY_SHAPE, RADII, CIRCLES) - CIRCLES)[0]
    outward = (CIRCLES[0, 5] - (60 + 40j)) / 20
    assert moves == pytest.approx(np.eye(64)[5] * outward * 0.5 * 4.8, abs=1e-3)


def test_eq_10_ends_with_the_projection_on_the_principal_components():
    thetas = shapes.theta_of(CIRCLES)
    one_shape = ShapeSpace(shapes.normalized(CIRCLES, thetas)[0], np.zeros((1, 128), np.float32))
    dented = CIRCLES + 3 * np.eye(64, dtype=np.complex64)[5]
    joint = constant(patches.NORMAL_INPUTS, np.zeros(128))
    assert dbn.regress([joint], one_shape, RADII, RADII, dented) == pytest.approx(CIRCLES, abs=1e-3)
    pointwise = constant(patches.POINT_INPUTS, [0])
    assert dbn.snap(pointwise, one_shape, RADII, dented) == pytest.approx(CIRCLES, abs=1e-3)


@pytest.mark.parametrize(
    ("loss", "targets", "expected"),
    [
        (belief.smooth_error, [[0.2], [0.4], [0.3], [0.3], [-9], [9]], [0.3]),
        (belief.cross_entropy, [[1, 0], [1, 0], [1, 0], [0, 1]], [0.75, 0.25]),
    ],
    ids=["eq_9", "eq_12"],
)
def test_eq_9_and_12_training_finds_the_likeliest_parameters(loss, targets, expected, rng):
    network = belief.random_network((1, 3, len(expected)), rng)
    data = np.ones((len(targets), 1), np.float32)
    belief.fine_tune(network, data, np.float32(targets), loss, 400, 0.02, rng)
    output = network(data)[0]
    assert (softmax(output) if len(expected) > 1 else output) == pytest.approx(expected, abs=0.02)


def test_eq_11_the_classifier_and_the_prior():
    assert dbn.lips_logit(np.log([[0.2, 0.1, 0.3, 0.4]])) == pytest.approx(np.log(4))
    model = dbn_model.load()._replace(prior=np.array([[0.5, 0.5, 0, -1, 0], [0.1] * 5]))
    thetas = np.array([[x, 50, 0, np.log(100) - 1, np.log(100) - 1] for x in (50, 80)])
    picture = pictures.from_array(np.zeros((100, 100), np.uint8))
    # Three deviations from the middle, Student's t with 3 degrees is 1/16 of its peak.
    assert rigid.log_prior(model, thetas, picture) == pytest.approx([0, np.log(1 / 16)])


def test_eq_11_the_prior_decides_where_the_classifiers_cannot():
    model = dbn_model.load()._replace(
        prior=np.array([[0.7, 0.6, 0, -1.5, -0.3], [0.1] * 5]),
        coarse=constant(patches.COARSE_INPUTS, [0, 3, 0, 0, 0, 0]),
        rigid=constant(patches.RIGID_INPUTS, [0, 0, 0, 0]),
    )
    picture = pictures.from_array(np.zeros((200, 200), np.uint8))
    assert abs(next(rigid.candidates(model, picture, 0.15, 0.3)).center - (140 + 120j)) < 14
    sight = dbn.Sight(picture, np.array([[100, 100, 0, 4, 4]]))
    best = dbn.search(model, sight, 1, dbn.THOROUGH).thetas[0]
    assert best[4] - best[3] == pytest.approx(-0.3, abs=0.03)


def test_the_coarse_classifier_corrects_a_mouths_window():
    model, picture = dbn_model.load(), pictures.from_array(samples.face())
    turning = model._replace(coarse=constant(patches.COARSE_INPUTS, [1, 3, 0.1, -0.2, 0.3, 0.5]))
    logit, (center, axis) = rigid.face_at(turning, picture, Window(100 + 100j, 50j))
    assert (logit, center, axis) == pytest.approx((2, 110 + 105j, 50j * np.exp(0.3 + 0.5j)))
    true = Window.between(*as_complex(samples.in_face(samples.MOUTH))[[0, 4]].tolist())
    for side in (-1, 1):
        off = Window(true.center + side * (15 + 15j), true.axis * np.exp(side * 0.3j))
        assert true.mismatch(rigid.face_at(model, picture, off).mouth) < 0.6 * true.mismatch(off)


def test_eq_13_alpha_is_the_share_drawn_at_the_detections(rng):
    states = moved(on_a_line(alpha=0.3), 0, evidence([9], [1], [0, 1, 0]), rng)
    assert np.mean(states > 5) == pytest.approx(0.3, abs=0.01)


def test_eq_14_a_gaussian_on_each_detection(rng):
    states = on_a_line().draw(evidence([-5, 5], [0.2, 0.6], [0, 1, 0]), MANY, rng)
    right = states[states > 0]
    assert (len(right) / MANY, right.mean(), right.std()) == pytest.approx((0.75, 5, 0.2), abs=0.01)


def test_eq_15_alpha_falls_with_the_distance_to_the_nearest_detection(rng):
    seen = evidence([1, 9], [0.1, 0.9], [0, 1, 0])
    alphas = on_a_line().alphas(np.array([[1.0], [2], [7]]), seen)
    assert alphas == pytest.approx(np.exp(-0.1 * np.array([0, 1, 4]) / 0.25))
    states = moved(on_a_line(), 7, evidence([9], [1], [0, 1, 0]), rng)
    assert np.mean(states > 7) == pytest.approx(np.exp(-1.6), abs=0.01)


def test_eq_16_the_hammoude_distance():
    truth = scores.Truth.from_contours(samples.ellipse(40, 20), None, (80, 120))
    found = Lips(samples.ellipse(30, 20), None, (80, 120), 1, None)
    assert scores.score(found, truth).hammoude == pytest.approx(0.25, abs=0.01)


def test_the_filter_waits_for_covered_lips_and_reports_none():
    covered = samples.face().copy()
    covered[185:245, 105:215] = covered[160, 110]
    tracker = lipcore.Tracker(method="dbn")
    found = [tracker.update(frame) for frame in (samples.face(), covered, covered, samples.face())]
    assert [[lips.track_id for lips in each] for each in found] == [[0], [], [], [0]]


def test_confidence_is_the_overlap_to_expect(rng):
    cues = rng.standard_normal((500, 1))
    fitted = calibration.fit(cues, 1 / (1 + np.exp(-1 - 2 * cues[:, 0])))
    assert fitted.overlap([-0.5]) == pytest.approx(0.5, abs=0.01)
    model, seen = detected_in_face()
    (lips,) = lipcore.Tracker(method="dbn").update(samples.face())
    mask, truth = lips.mask("mouth"), lipcore.segment(samples.face()).mask("mouth")
    assert lips.confidence == pytest.approx((mask & truth).sum() / (mask | truth).sum(), abs=0.08)
    around = shapes.theta_of(seen.contours[:1] - 60 - 50j)
    cheek = dbn.detect(model, pictures.from_array(samples.face()), around, 2)
    assert model.calibration.overlap(cheek.cues) < 0.6
