import json

import numpy as np
import pytest
from PIL import Image

import lipcore
import samples
from lipcore import kernels, models
from lipcore.media import pictures
from lipcore.models import networks
from lipcore.models.calibration import logistic
from lipcore.training import belief
from lipcore.training.color import cascade


@pytest.mark.parametrize("method", ["network", "dbn"])
def test_fine_tuning_learns_a_labs_convention(cli, labelled, tmp_path, method):
    if method == "network":
        pytest.importorskip("torch", reason="needs the train extra")
    status, out, _ = cli(
        "train", labelled, "-o", tmp_path / "mine.npz", "--method", method, "--steps", 300
    )
    report = json.loads(out)
    assert (status, report["trained_on"], report["after"]["mouths"]) == (0, 16, 4)
    assert report["after"]["hammoude"] < 0.6 * report["before"]["hammoude"]
    ours, shipped = (
        lipcore.Tracker(method=method, model=model).update(samples.face())[0]
        for model in (tmp_path / "mine.npz", None)
    )
    assert ours.measures["outer_height"] > 1.15 * shipped.measures["outer_height"]


def test_the_color_method_trains_the_same_from_the_same_seed(cli, labelled, tmp_path):
    for name in ("a.npz", "b.npz"):
        status, out, _ = cli("train", labelled, "-o", tmp_path / name, "--method", "color")
        assert status == 0
    assert json.loads(out)["after"]["recall"] > 0.5
    np.testing.assert_equal(
        models.read("color", tmp_path / "a.npz"), models.read("color", tmp_path / "b.npz")
    )
    with pytest.raises(lipcore.InputError, match="expected a lipcore network model"):
        lipcore.segment(samples.face(), model=tmp_path / "a.npz")


@pytest.mark.parametrize("method", ["network", "fused", "color", "dbn"])
def test_evaluate(cli, labelled, tmp_path, method):
    status, out, _ = cli(
        "evaluate", labelled, "--method", method, "--sheet", tmp_path / "worst.jpg"
    )
    report = json.loads(out)
    assert (status, report["mouths"]) == (0, 20)
    assert report["hammoude"] == pytest.approx(1 - 1 / 1.3, abs=0.2 if method == "color" else 0.06)
    assert Image.open(tmp_path / "worst.jpg").size == (6 * 240, 4 * 180)


@pytest.mark.parametrize("method", ["network", "color", "dbn"])
def test_a_model_with_a_wrong_array_is_refused(tmp_path, method):
    arrays = models.read(method)
    use = (
        lipcore.Tracker
        if method == "dbn"
        else lambda **keywords: lipcore.segment(samples.face(), **keywords)
    )
    for index, name in enumerate(sorted(set(arrays) - {"cross_validation", "stamp"})[::5]):
        wrong = arrays[name][..., :-1] if arrays[name].ndim else np.array(np.nan)
        np.savez(
            path := tmp_path / f"{index}.npz",
            kind=f"{method} model",
            version=1,
            **arrays | {name: wrong},
        )
        with pytest.raises(lipcore.InputError):
            use(method=method, model=path)


def test_contrastive_divergence_learns_patterns():
    rng = np.random.default_rng(0)
    patterns = (rng.random((4, 24)) < 0.5).astype(np.float32)
    weights, hidden, visible = belief.train_rbm(
        patterns.repeat(50, axis=0), 8, 400, rng, gaussian=False
    )
    damaged = patterns.copy()
    damaged[:, :2] = 1 - damaged[:, :2]
    assert (
        np.abs(
            logistic(logistic(damaged @ weights + hidden) @ weights.T + visible) - patterns
        ).max()
        < 0.3
    )


def test_a_pretrained_network_learns_xor():
    rng = np.random.default_rng(0)
    data = rng.standard_normal((2000, 2), np.float32)
    labels = np.eye(2, dtype=np.float32)[(data.prod(axis=1) > 0).astype(int)]
    data = data @ rng.standard_normal((2, 24), np.float32)
    network = belief.random_network((24, 16, 8, 2), rng)
    belief.pretrain(network, data, 300, rng)
    belief.fine_tune(network, data, labels, belief.cross_entropy, 600, 0.01, rng)
    assert (network(data).argmax(axis=1) == labels.argmax(axis=1)).mean() > 0.95


def test_a_boosted_stage_works_in_the_c_cascade():
    rng = np.random.default_rng(0)
    windows = rng.integers(0, 200, (600, 20, 20), np.uint8)
    windows[:300, 6:12] += 50
    model = {"taps": [], "stumps": [], "stage_ends": [], "stage_floors": []}
    cascade.add_stage(model, cascade.integrals(windows), 300, rng)
    passed = np.array([kernels.Cascade(**model).scan(window)[0, 0] for window in windows])
    assert passed[:300].mean() > 0.99
    assert passed[300:].mean() < 0.1


def test_the_trained_network_is_the_one_that_c_runs():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from lipcore.training.networks import convnet, proposal_network

    torch.manual_seed(0)
    network, pixels = (
        convnet.ConvNet(proposal_network.LAYERS),
        samples.face()[None, 150:214, 100:172].copy(),
    )
    network(convnet.standardized(pixels))  # moves the norms' statistics
    expected = network.eval()(convnet.standardized(pixels))[0].detach().numpy()
    ours = networks.network(network.arrays(), standardize=True).run(
        pictures.from_array(pixels[0]), pictures.IDENTITY, 72, 64
    )
    np.testing.assert_allclose(ours, expected, atol=0.003 * np.abs(expected).max())
