"""The tracker's kernels, against their twins and against movements that are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samples
from lipcore import kernels
from lipcore.media import pictures
from reference import motion_twins as twins

pytestmark = pytest.mark.usefixtures("every_isa")
seeds = st.integers(0, 2**32)
few = settings(max_examples=6)
EVEN = np.array([np.ones((24, 16)), np.zeros((24, 16))])


@few
@given(seed=seeds, count=st.integers(1, 40), spread=st.sampled_from([0.1, 3]))
def test_switching_agrees_with_twin(seed, count, spread):
    rng = np.random.default_rng(seed)
    walk = {"length": 37, "freedom": 5, "noise": 0.7, "switching": 0.2}
    walk["steps"] = rng.uniform(0.1, 2, 4).tolist()
    particles = (rng.normal(0, 1, (count, 39)) * rng.uniform(0, spread, (count, 1))).astype("f4")
    particles[:, :2] = np.c_[rng.uniform(0.5, 2, count), rng.integers(4, size=count)]
    arguments = walk, *rng.normal(0, 0.5, (2, 37)).astype(np.float32), seed
    moved, evidence, mean, backward = twins.switching(*arguments, particles)
    log_weights = np.zeros(count)
    result, belief = kernels.switching(*arguments, particles, log_weights)
    np.testing.assert_allclose(result, mean, atol=1e-4)
    assert belief["backward"] == pytest.approx(backward, abs=1e-4)
    if kernels.effective_sample_size(evidence) < count / 2:
        copies = np.isclose(particles[:, None], moved, atol=1e-4).all(axis=2).sum(axis=0)
        assert copies == pytest.approx(count * np.exp(evidence) / np.exp(evidence).sum(), abs=1)
        assert not log_weights.any()
    else:
        np.testing.assert_allclose(particles, moved, atol=1e-4)
        np.testing.assert_allclose(log_weights, evidence, atol=1e-4)


def waves(x, y):
    ripples = np.sin(0.7 * x + 0.3 * y) + np.sin(0.2 * x - 0.8 * y) + np.sin(0.31 * x + 0.23 * y)
    return (120 + 30 * ripples).astype(np.float32)


def probes(rng, width, height):
    x, y = rng.uniform(0.25, 0.75, (2, 16)) * [[width], [height]]
    places = {"x": x, "y": y, "side": rng.integers(-1, 2, 16)}
    outputs = {name: [0] * 16 for name in ("dx", "dy", "variance")}
    return places | outputs | {"reach_x": 12, "reach_y": 6, "first_row": 0, "end_row": height // 2}


@few
@given(seed=seeds, size=st.sampled_from([(64, 48), (32, 16)]), is_guessed=st.booleans())
def test_flow_agrees_with_twin(seed, size, is_guessed):
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[: size[1], : size[0]]
    before, now = waves(x, y), waves(x - 0.3, y + 0.2) + rng.normal(2, 1, x.shape).astype("f4")
    back = (np.eye(2, 3) + rng.normal(0, (0.01, 0.01, 1), (2, 3))).astype(np.float32).ravel()
    weights = rng.uniform([[[0.1]], [[-1]]], 1, (2, 24, 16))
    arguments = before, now, back if is_guessed else None, weights, probes(rng, *size)
    found = kernels.flow(*arguments)
    np.testing.assert_allclose(np.c_[found["dx"], found["dy"]], twins.flow(*arguments), atol=5e-3)


@pytest.mark.parametrize("light", [1, 1.1])
def test_flow_measures_a_stretch_in_changing_light(light):
    (y, x), points = np.mgrid[:48, :64], probes(np.random.default_rng(0), 64, 48)
    now = light * waves(32 + (x - 32) / 1.02, y - 0.3)
    found = kernels.flow(waves(x, y), now, None, EVEN, points)
    assert found["dx"] == pytest.approx(0.02 * (points["x"] - 32), abs=0.02)
    assert found["dy"] == pytest.approx([0.3] * 16, abs=0.02)


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e30, -1e30])
def test_flow_stays_inside_its_windows_with_any_guess(value):
    flat, points = np.zeros((48, 64), np.float32), probes(np.random.default_rng(0), 64, 48)
    found = kernels.flow(flat, flat, np.full(6, value, np.float32), EVEN, points)
    assert not np.any([found["dx"], found["dy"]])


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("turn", [pictures.UPRIGHT, (0, 1, -1, 0)])
def test_a_glance_is_the_upright_picture_in_cells(channels, turn):
    cells = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    stored = np.tile(np.kron(cells, np.ones((20, 20), np.uint8)).T, (*channels, 1, 1)).T
    picture = pictures.placed(np.ascontiguousarray(stored), pictures.Placement(turn, (640, 640)))
    expected = picture.sample((20, 0, 9.5, 0, 20, 9.5), 32, 32)[..., 0]
    assert np.abs(kernels.Glance(picture).gray - expected).mean() < 8  # a run may cross a border


@pytest.mark.parametrize("shape", [(2, 2), (3, 7), (5000, 2), (2, 5000, 3)])
def test_a_glance_at_a_sliver(shape):
    glance = kernels.Glance(pictures.from_array(np.full(shape, 9, np.uint8)))
    assert (glance.gray == 9).all() and glance.contrast == 0


@pytest.mark.parametrize("reach", [0, 3])
def test_glances_agree_with_twins(reach):
    wide = np.random.default_rng(0).integers(0, 256, (50, 50), np.uint8).repeat(8, 0).repeat(8, 1)
    glances = [
        kernels.Glance(pictures.from_array(wide[top : top + 256, left : left + 256]))
        for top, left in ((0, 0), (0, 1), (16, 24), (16, 26))
    ]
    one, other = glances[1:3]
    expected = twins.unlikeness(one.gray, other.gray, reach)
    assert one.unlikeness(other, reach) == pytest.approx(expected, abs=1e-4)
    assert (expected < 0.1) == (reach == 3)
    assert one.contrast == pytest.approx((abs(twins.edges(one.gray)) ** 2).sum() / 1024, abs=1e-4)
    cells = np.s_[3:20, 5:]
    before, step, after = np.abs(np.diff([each.gray[cells] for each in glances], axis=0))
    share = (step > 3 * np.maximum(before, after) + 0.3).mean()
    share *= min(step.sum() / np.abs(glances[3].gray - glances[0].gray)[cells].sum(), 1) ** 2
    face, extent = kernels.Window(128 + 64j, 100j), (-0.85, -0.35, 9, 0.9)
    assert other.startled(*glances[:2], glances[3], face, extent) == pytest.approx(share, abs=1e-4)


@pytest.mark.parametrize(("before", "after", "scale"), [(2, 1, 1), (12, 5, 0.7)])
def test_jump_signs_agree_with_twin(before, after, scale):
    rgbs = samples.carphone_frames()[:before] + samples.carphone_frames()[70 : 70 + after]
    glances, cells = [kernels.Glance(pictures.from_array(rgb)) for rgb in rgbs], np.s_[3:24, 7:26]
    expected = twins.jump_signs(np.array([each.gray[cells] for each in glances]), before - 1, scale)
    assert kernels.jump_signs(glances, before - 1, cells, scale) == pytest.approx(expected, 1e-3)


@pytest.mark.usefixtures("every_isa")
def test_changes_are_counted_in_a_box_but_not_around_faces():
    pixels = np.random.default_rng(0).integers(0, 256, (2, 64, 96), np.uint8)
    one, other = (kernels.Glance(pictures.from_array(each)) for each in pixels)
    faces, extent = [kernels.Window(30 + 20j, 10j), kernels.Window(99 + 50j, 20)], (-1, -0.5, 1, 1)
    assert one.cells_of(faces[0], extent) == (slice(7, 16), slice(6, 14))
    changed = np.abs(one.gray - other.gray) > 15
    for face in faces:
        changed[one.cells_of(face, extent)] = False
    expected = changed[5:, 3:].sum()
    assert one.changes(other, 15, (10, 10, 200, 200), faces, extent) == expected > 100
