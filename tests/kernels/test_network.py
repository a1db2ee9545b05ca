"""The networks' forward pass, and the reader that strings two of them together."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samples
from lipcore import kernels, models
from lipcore.geometry import contours
from lipcore.kernels import Network, Window
from lipcore.kernels.network import rounded
from lipcore.media import pictures
from lipcore.media.pictures import IDENTITY
from lipcore.models import lip_layout, networks
from lipcore.windows import as_points
from reference import twins

each_isa = pytest.mark.usefixtures("every_isa")
seeds = st.integers(0, 9999)
MOUTH = Window(159 + 203j, 84 + 4j)


def random_case(seed):
    """Layers with every kind of wiring, and a picture, width and height that suit them."""
    rng = np.random.default_rng(seed)
    width, height, a, b, c = rng.integers(1, (24, 24, 90, 90, 140)).tolist()

    def layer(outputs, kernel, inputs, *wiring):
        weights = rng.normal(0, (np.prod(kernel) * inputs) ** -0.5, (outputs, *kernel, inputs))
        return weights, rng.normal(size=outputs), *wiring

    layers = [
        layer(a, (3, 3), 3, 0, -1, 1, 1, 1, 1, True),
        layer(b, (3, 3), a, 1, -1, 2, 2, 1, 1, True),
        layer(b, (3, 1), b, 2, 2, 1, 1, 1, 0, False),
        layer(b, (1, 1), a, 1, 3, 1, 1, 0, 0, False),
        layer(c, (height, width), b, 4, -1, 1, 1, 0, 0, False),
        layer(a, (2, 3), b, 4, -1, 1, 5, 1, 1, True),
    ]
    return layers, pictures.from_array(rng.integers(0, 256, (24, 24, 3), np.uint8)), width, height


def with_rounded_weights(layer):
    weights, bias, source, *wiring = layer
    inputs = weights.shape[3]
    levels, units = rounded(weights, inputs + -inputs % (16 if source else 4))
    return levels[..., :inputs] * units[:, None, None, None], bias, source, *wiring


def shipped_layers(name):
    arrays = models.part(models.read("network"), name)
    return [
        (arrays[f"weights{i}"].astype(float), arrays[f"bias{i}"], *wiring)
        for i, wiring in enumerate(arrays["wiring"].tolist())
    ]


def one_layer(weights, pad=0):
    return [(weights, np.zeros(len(weights)), 0, -1, 1, 1, pad, pad, False)]


@settings(max_examples=25)
@given(seed=seeds, depth=st.integers(1, 6))
def test_network_agrees_with_twin(seed, depth):
    layers, picture, width, height = random_case(seed)
    layers = layers[:depth]
    result = Network(layers, standardize=True, fine_outputs=False).run(
        picture, IDENTITY, width, height
    )
    window = picture.sample(IDENTITY, width, height, standardize=True)
    expected = twins.network(window, [*map(with_rounded_weights, layers)], twins.in_bytes)
    # A value at the edge of a level may round either way, and later layers carry that on.
    largest = np.abs(expected).max() + 0.1
    assert np.abs(result - expected).mean() < 0.002 * largest
    np.testing.assert_allclose(result, twins.network(window, layers), atol=0.08 * largest)


@settings(max_examples=25)
@given(seed=seeds, standardize=st.booleans())
def test_every_variant_gives_the_same_bits(seed, standardize):
    layers, picture, width, height = random_case(seed)
    network = Network(layers[: 4 + seed % 3], standardize=standardize)
    warp = Window(12 + 12j, complex(seed % 50 + 5, 3)).warp(width, height, 1)
    results, before = set(), kernels.instruction_set()
    try:
        for name in kernels.instruction_sets():
            kernels.use_instruction_set(name)
            results.add(network.run(picture, warp, width, height).tobytes())
    finally:
        kernels.use_instruction_set(before)
    assert len(results) == 1


def test_fine_outputs_keep_the_last_weights_precise():
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (8, 8, 3), np.uint8)
    layers = one_layer(rng.normal(size=(20, 8, 8, 3)))
    expected = twins.network(pixels.astype(float), layers)

    def error(fine):
        network = Network(layers, standardize=False, fine_outputs=fine)
        return np.abs(network.run(pictures.from_array(pixels), IDENTITY, 8, 8) - expected).mean()

    assert error(fine=True) < error(fine=False) / 30 < 0.001 * np.abs(expected).mean()


@each_isa
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("used", [np.s_[...], np.s_[:, :, ::4, 0]], ids=["all", "alone"])
def test_the_largest_sums_do_not_overflow(sign, used):
    weights = np.zeros((1, 40, 40, 3))
    weights[used] = sign
    dense = Network(one_layer(weights), standardize=False)
    white = pictures.from_array(np.full((40, 40), 255, np.uint8))
    assert dense.run(white, IDENTITY, 40, 40).item() == pytest.approx(weights.sum() * 255, 1e-3)


@each_isa
def test_a_box_filter_sees_zeros_past_the_edge():
    box = Network(one_layer(np.ones((1, 3, 3, 3)), pad=1), standardize=False)
    result = box.run(pictures.from_array(np.ones((3, 3), np.uint8)), IDENTITY, 3, 3)
    np.testing.assert_allclose(result[..., 0], [[12, 18, 12], [18, 27, 18], [12, 18, 12]], 1e-4)


@each_isa
def test_a_map_that_overflows_gives_nan():
    huge = np.full((3, 1, 1, 3), 1e29)
    layers = [(huge, np.zeros(3), source, -1, 1, 1, 0, 0, True) for source in range(3)]
    picture = pictures.from_array(samples.face())
    assert np.isnan(Network(layers, standardize=False).run(picture, IDENTITY, 4, 4)).all()


@pytest.mark.parametrize(
    ("column", "value"), [(0, 1), (1, 0), (1, 5), (2, 0), (3, 0), (3, 99), (4, 2), (5, -1)]
)
def test_bad_wiring_is_refused(column, value):
    wiring = [0, -1, 1, 1, 1, 1]
    wiring[column] = value
    with pytest.raises(ValueError, match="layer 0"):
        Network([(np.ones((3, 3, 3, 3)), np.zeros(3), *wiring, False)], standardize=False)


def test_sizes_that_do_not_fit_are_refused():
    picture, ones = pictures.from_array(samples.face()), (np.ones((3, 3, 3, 3)), np.zeros(3))
    shrinking = [(*ones, 0, -1, 1, 1, 0, 0, True), (*ones, 1, 1, 1, 1, 0, 0, True)]
    for width, message in ((2, "does not suit"), (40_000, "does not suit"), (20, "another size")):
        with pytest.raises(ValueError, match=message):
            Network(shrinking, standardize=False).run(picture, IDENTITY, width, 20)


@pytest.mark.parametrize("mirror", [False, True])
def test_the_reader_agrees_with_twins_in_floating_point(mirror):
    def twin(name, window):
        return twins.network(twins.standardize(window), shipped_layers(name)).ravel()

    def read(snap):
        points, *rest = networks.load().lips.read(picture, MOUTH, mirror=mirror, snap=snap)
        return as_points(points).reshape(2, 32, 2), *rest

    picture, size = pictures.from_array(samples.face()), (lip_layout.WIDTH, lip_layout.HEIGHT)
    window = twins.sample(samples.face(), MOUTH.warp(*size, lip_layout.SPAN), *size)
    outputs = twin("lips", window)
    if mirror:
        other = twin("lips", window[:, ::-1])
        other[:128] = (other[:128].reshape(2, 32, 2)[:, contours.MIRRORED] * (-1, 1)).ravel()
        outputs = (outputs + other) / 2
    expected = as_points(MOUTH.center + MOUTH.axis * outputs[:128].view(complex))
    first, found, *further = read(snap=False)
    assert samples.distance(first.reshape(64, 2), expected) < 0.003 * abs(MOUTH.axis)
    np.testing.assert_allclose(further, outputs[128:], atol=0.25)

    step = abs(found.axis) / lip_layout.STEPS
    seen = twins.ribbon(samples.face(), first, step)
    shifts = twin("edges", seen).reshape(17, 4, 2)
    if mirror:
        shifts = (shifts + twin("edges", seen[::-1]).reshape(17, 4, 2)[::-1] * (1, -1)) / 2
    expected = twins.shifted(first, shifts * step)
    assert samples.distance(read(snap=True)[0], expected) < samples.distance(first, expected) / 8


def test_the_reader_hands_back_further_outputs():
    def reader(outputs):
        weights = np.zeros((outputs, 8, 8, 3))
        layer = weights, np.arange(outputs, dtype=float), 0, -1, 1, 1, 0, 0, False
        network = Network([layer], standardize=True)
        return kernels.LipReader(network, None, 8, 8, 1.5, 64, least_outputs=131)

    picture = pictures.from_array(samples.face())
    assert reader(133).read(picture, MOUTH, mirror=True)[2:] == (128, 129, 130, 131, 132)
    for outputs in (130, 200):
        with pytest.raises(ValueError, match="wrong outputs"):
            reader(outputs)


def test_the_window_moves_onto_the_lips():
    picture, reader = pictures.from_array(samples.face()), networks.load().lips
    off = Window(MOUTH.center + 22 + 14j, MOUTH.axis * 1.2)
    once, twice = (reader.read(picture, off, looks=looks)[1] for looks in (1, 2))
    assert tuple(twice) == tuple(reader.read(picture, once)[1]) != tuple(once)
    assert tuple(reader.read(picture, off, looks=4, tolerance=9)[1]) == tuple(once)


def test_readers_and_windows_pickle():
    picture, reader = pictures.from_array(samples.face()), networks.load().lips
    copy, window = pickle.loads(pickle.dumps((reader, MOUTH)))
    np.testing.assert_array_equal(
        copy.read(picture, window, snap=True)[0], reader.read(picture, MOUTH, snap=True)[0]
    )


@each_isa
@given(st.complex_numbers(), st.complex_numbers())
def test_any_window_is_safe_to_read(center, axis):
    picture, window = pictures.from_array(samples.face()), Window(center, axis)
    points, *_ = networks.load().lips.read(picture, window, looks=2, mirror=True, snap=True)
    assert points.size == 64
