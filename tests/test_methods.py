"""The table of methods, and that each stage of the default method has its say."""

import numpy as np
import pytest

import lipcore
import samples
from lipcore import methods, models
from lipcore.geometry import contours
from lipcore.methods import network_follower
from lipcore.models import lip_layout
from lipcore.observe.network import Observation
from lipcore.windows import as_complex, mouth_window


def in_photo(**keywords):
    return lipcore.segment(samples.face(), **keywords)


def in_video(**keywords):
    """A later frame's lips, which are followed and not searched for."""
    tracker = lipcore.Tracker(**keywords)
    found = [tracker.update(samples.face()) for _ in range(8)][-1]
    return found[0] if found else None


each_way = pytest.mark.parametrize("find", [in_photo, in_video])


def edited(path, network, edit):
    """A model file like the shipped one, but for ``edit(weights, bias)`` of one last layer."""
    arrays = models.read("network")
    last = len(arrays[f"{network}/wiring"]) - 1
    edit(arrays[f"{network}/weights{last}"], arrays[f"{network}/bias{last}"])
    models.save("network", path, arrays)
    return path


@each_way
def test_the_edge_network_moves_the_contours(find, tmp_path):
    steps = 1.5

    def outward(_, bias):
        bias[::2] += steps

    plain, grown = find(), find(model=edited(tmp_path / "model.npz", "edges", outward))
    moved = ((grown.outer - plain.outer) * contours.normals(plain.outer)).sum(axis=1).mean()
    step = abs(mouth_window(as_complex(plain.outer)).axis) / lip_layout.STEPS
    assert moved == pytest.approx(steps * step, rel=0.25)


@each_way
def test_min_visibility_decides_on_doubtful_lips(find, tmp_path):
    def doubtful(weights, bias):
        weights[lip_layout.VISIBLE], bias[lip_layout.VISIBLE] = 0, 0

    model = edited(tmp_path / "model.npz", "lips", doubtful)
    lenient, strict = (lipcore.NetworkSettings(min_visibility=chance) for chance in (0.005, 0.6))
    assert find(model=model, settings=lenient).confidence <= 0.5
    assert find(model=model, settings=strict) is None


@pytest.mark.parametrize(("logit", "closed"), [(9, True), (-9, False)])
def test_the_network_says_when_a_photo_is_shut(logit, closed, tmp_path):
    def certain(weights, bias):
        weights[lip_layout.SHUT], bias[lip_layout.SHUT] = 0, logit

    lips = in_photo(model=edited(tmp_path / "model.npz", "lips", certain))
    assert (lips.stage == "closed") == closed


def test_a_mirrored_photo_gives_mirrored_lips():
    plain, mirrored = in_photo().outer, lipcore.segment(samples.face()[:, ::-1]).outer
    back = (mirrored * (-1, 1) + (samples.face().shape[1] - 1, 0))[contours.MIRRORED]
    assert samples.distance(back, plain) < 0.01 * np.ptp(plain[:, 0])


@pytest.mark.parametrize("name", methods.METHODS)
def test_a_row_is_whole(name):
    row = methods.named(name)
    assert row.in_photo or row.in_video
    assert row.load(None) is row.load(None)
    assert row.checked(None) == row.settings()
    with pytest.raises(TypeError, match=row.settings.__name__):
        row.checked({})
    assert row.trainer is None or callable(methods.trainer(name))


def test_an_unknown_method_is_told_the_choices():
    with pytest.raises(ValueError, match="must be 'network' or 'dbn', not 'color'"):
        lipcore.Tracker(method="color")


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("min_visibility", 0, 1),
        ("particles", 0, 100_001),
        ("steadiness", 0, 101),
        ("reach", 0, 0.11),
        ("trust", -0.1, 1.1),
    ],
)
def test_a_setting_out_of_range_is_named(name, low, high):
    for value in (low, high, np.nan):
        with pytest.raises(ValueError, match=f"{name} must be from"):
            lipcore.FusedSettings(**{name: value})


def test_shut_lips_open_only_on_clear_evidence(monkeypatch):
    """The same doubtful logit leaves open lips open and shut lips shut, so neither flickers."""

    def is_closed_at(logit):
        monkeypatch.setattr(
            network_follower, "Observation", lambda *read: Observation(*read)._replace(shut=logit)
        )
        return tracker.update(samples.face())[0].stage == "closed"

    tracker = lipcore.Tracker()
    closed = [is_closed_at(logit) for logit in (-0.3, 0.3, -0.3, -2, -0.3)]
    assert closed == [False, True, True, False, False]


@pytest.mark.parametrize("function", [lipcore.segment, lipcore.segment_all])
def test_options_are_keywords(function):
    with pytest.raises(TypeError, match="positional"):
        function(samples.face(), "network")
