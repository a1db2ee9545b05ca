"""Programs written from the manual of 0.1.0 still run, and its files still open.

Change a call here only together with an upgrade step in the changelog.
"""

import csv
import importlib.util
import json
import pickle
import pkgutil
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import lipcore
import samples

HERE = Path(__file__).parent
RESULTS = json.loads((HERE / "results.json").read_text())
MEASURES = {"aperture", "spread", "inner_width", "outer_height", "opening_area", "lip_area"}
MEASURES |= {"upper_thickness", "lower_thickness"}
FRAMES = 8

# What the page on the methods names, below lipcore.
NAMED = """
filter.switching filter.particles:ParticleFilter filter.mixed:MixedMotion.move refine.fusion
locate.viola_jones:detect locate.corners:find locate.rigid refine.ellipses:Ellipses
models.mixture:Mixture.adapted refine.fields:adapt refine.fields:score refine.fields:mapped
refine.curve:evolve refine.curve:stopping refine.curve:largest_component refine.curve:contour
models.spaces models.shapes models.patches:along_normals observe.dbn:regress observe.dbn:detect
training.motion training.belief
""".split()  # noqa: SIM905

SETTINGS = {
    "NetworkSettings": {"min_visibility": 0.5, "particles": 32, "steadiness": 1.0},
    "FusedSettings": {"reach": 0.03, "trust": 0.3},
    "ColorSettings": {"spaces": ("rg", "hue*"), "adapt": False, "relevance": 50, "duration": 3},
    "DbnSettings": {"particles": 64, "detections": 2, "alpha": 1, "stage_transition": False},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(samples.face()).save("face.jpg")
    samples.write_video(Path("talk.mp4"), samples.carphone_frames()[:FRAMES], sound=0, format="mov")


@pytest.mark.parametrize("name", NAMED)
def test_the_names_are_where_they_were(name):
    value = pkgutil.resolve_name(f"lipcore.{name}")
    home = value.__module__ if ":" in name else value.__name__
    assert home == f"lipcore.{name.split(':')[0]}"


def test_the_recipe_is_where_it_was():
    for module in ("teachers", "recipe"):
        assert importlib.util.find_spec(f"lipcore.training.{module}")


def test_photos():
    lips = lipcore.segment("face.jpg")
    assert lips.outer.shape == lips.inner.shape == (32, 2)
    assert np.array_equal(lips.corners, lips.outer[[0, 16]])
    assert lips.stage in ("closed", "semi-open", "open")
    assert 0.5 < lips.confidence <= 1
    assert set(lips.measures) >= MEASURES
    assert 0.5 < lips.measures_in("eyes")["spread"] < 1.5
    assert lips.measures_in("mm", mm_per_pixel=1)["spread"] == lips.measures["spread"]
    for part in ("lips", "mouth", "upper", "lower", "opening"):
        assert lips.mask(part).shape == lips.alpha(part, feather=2).shape == lips.shape
    assert lips.mask().any()
    assert (len(lips.face.box), lips.face.eyes.shape, len(lips.face.nose)) == (4, (2, 2), 2)
    assert lips.track_id is None
    assert np.array_equal(pickle.loads(pickle.dumps(lips)).outer, lips.outer)

    box = (*lips.outer.min(axis=0), *lips.outer.max(axis=0))
    others = [
        lipcore.segment(samples.face()[..., ::-1], channels="bgr"),
        lipcore.segment(Image.open("face.jpg"), box=box),
        lipcore.segment("face.jpg", corners=lips.corners, method="color", seed=1),
        *lipcore.segment_all("face.jpg", method="fused"),
    ]
    assert [samples.distance(each.outer, lips.outer) < 6 for each in others] == [True] * 4
    assert others[2].inner is others[2].stage is None


@pytest.mark.parametrize("name", SETTINGS)
def test_settings(name):
    settings, method = getattr(lipcore, name)(**SETTINGS[name]), name[:-8].lower()
    if method == "dbn":
        assert lipcore.Tracker(method=method, settings=settings).update(samples.face())
    else:
        assert lipcore.segment("face.jpg", method=method, settings=settings)


def test_video():
    tracker = lipcore.Tracker(max_faces=2, channels="rgb", fps=25, seed=0)
    with av.open("talk.mp4") as container:
        found = [tracker.update(frame) for frame in container.decode(video=0)]
    assert [[lips.track_id for lips in each] for each in found] == [[0]] * FRAMES
    assert tracker.update(samples.carphone_frames()[FRAMES], time=FRAMES / 25)

    shares = []
    track = lipcore.track("talk.mp4", smooth=True, progress=shares.append)
    assert shares and track.complete and list(track.ids) == [0]
    for name in ("frames", "times", "track_ids", "found", "confidence", "stage", "outer", "inner"):
        assert len(getattr(track.select(0), name)) == FRAMES
    assert track.face.eyes.shape == (FRAMES, 2, 2)
    assert track.measures_in("eyes")["aperture"].shape == track.measures["aperture"].shape
    assert np.array_equal(track.lips(1).outer, track.outer[1])
    assert track.closures(0).shape[1] == 2
    assert set(track.columns(unit="eyes")) >= MEASURES | {"stage", "outer_x0", "inner_y31"}
    for suffix in ("csv", "npz", "TextGrid", "pkl"):
        track.save(f"talk.{suffix}")
    track.save("talk.Collection", unit="eyes")
    assert np.array_equal(lipcore.Track.load("talk.npz").outer, track.outer)
    assert Path("talk.csv").read_text().startswith("frame,time,track_id,found,confidence,stage,")
    assert lipcore.crop("talk.mp4", track=track, gray=True).shape == (FRAMES, 96, 96)


def test_errors():
    with pytest.raises(FileNotFoundError):
        lipcore.segment("missing.jpg")
    with pytest.raises(lipcore.InputError):
        lipcore.segment(__file__)
    assert issubclass(lipcore.BrokenVideoError, lipcore.InputError)
    assert issubclass(lipcore.InputError, ValueError)


def test_kernels():
    from lipcore import kernels

    field = kernels.gmm_log_likelihood(np.zeros((4, 6, 3)), [1.0], [[0, 0, 0]], [[1, 1, 1]])
    assert field == pytest.approx(np.full((4, 6), -1.5 * np.log(2 * np.pi)))
    circle = np.hypot(*np.mgrid[-50:50, -50:50]) - 30
    phi = kernels.evolve_level_set(circle, speed=0, curvature=1, duration=250)
    assert (phi < 0).sum() == pytest.approx(np.pi * 20**2, rel=0.05)
    assert list(kernels.resample(np.log([1e-99, 1]), "systematic", seed=0)) == [1, 1]
    assert kernels.effective_sample_size(np.zeros(10)) == pytest.approx(10)
    assert kernels.instruction_set() in ("baseline", "avx2", "avx512")


def test_what_the_examples_write_with():
    from lipcore.export import lips_files, overlay
    from lipcore.media import photos, pictures

    photo = Path("face.jpg")
    assert photo.suffix in photos.SUFFIXES
    everyone, shape = lipcore.segment_all(photo), photos.upright_shape(photo)
    for format in ("labels", "coco", "labelme", "pts"):
        path = Path(format + lips_files.SUFFIXES[format])
        lips_files.save(everyone, photo, shape, path, format, scheme="lapa")
        assert path.stat().st_size > 200
    overlay.save_picture(pictures.to_rgb(photos.picture_of("face.jpg")), "copy.png")
    assert Image.open("copy.png").size == shape[::-1]

    painted = []
    track = lipcore.track("talk.mp4")
    overlay.save_video(
        "talk.mp4", track, "red.mp4", paint=lambda rgb, lips: painted.append((rgb.ndim, len(lips)))
    )
    assert painted == [(3, 1)] * FRAMES


def test_the_stages_of_the_color_method():
    from lipcore.locate import corners, viola_jones
    from lipcore.media import photos
    from lipcore.media.region import Region
    from lipcore.models import color
    from lipcore.refine import curve, fields
    from lipcore.refine.ellipses import Ellipses
    from lipcore.windows import Window

    model, settings, picture = color.load(), lipcore.ColorSettings(), photos.picture_of("face.jpg")
    (face, *_) = viola_jones.detect(model.cascade, picture)
    (left, _), (right, _) = [corners.find(each, picture, face) for each in model.corners]
    assert abs(face.center - (left + right) / 2) < abs(face.axis) / 2
    assert corners.scores(model.corners[0], picture, face, model.corners[0].region)[0].ndim == 2

    region = Region(picture, Window((left + right) / 2, right - left))
    ellipses, rng = Ellipses(region), np.random.default_rng(0)
    for name in ("lip_ellipse", "skin_ellipse", "lip_ring", "skin_ring"):
        assert ellipses.field(getattr(settings, name)).min() < 1
    potential = fields.potential("r/(r+g)", model.mixtures, region, ellipses, settings, rng)
    phi = curve.evolve(region, ellipses, [potential], settings, settings.duration)
    assert phi.shape == curve.stopping(region, settings).shape == region.pixels.shape[:2]
    assert 1000 < (phi < 0).sum() < 5000


def test_the_features_of_the_dbn():
    from lipcore.models import dbn
    from lipcore.models.patches import RIGID_SHAPE

    assert len(dbn.load().rigid.layers[0][0].T.reshape(-1, *RIGID_SHAPE, 3)) >= 40


@pytest.mark.parametrize(
    "line",
    [
        "segment face.jpg -o lips.png --overlay check.jpg",
        "segment face.jpg -o lips.json --all --method fused",
        "segment face.jpg -o labels.png --format labels --scheme lapa",
        "segment face.jpg -o upper.png --format alpha --part upper",
        "track talk.mp4 -o lips.csv --overlay check.mp4 --plot plot.png",
        "track talk.mp4 -o lips.Collection --smooth --mm-per-pixel 0.4",
        "crop talk.mp4 -o mouth.mp4 --gray --audio mouth.wav --landmarks talk.pkl",
        "track talk.mp4 -o lips.csv --method dbn --model dbn-1.npz",
    ],
)
def test_commands(line, cli):
    shutil.copy(HERE / "dbn-1.npz", ".")
    assert cli(*line.split())[0] == 0
    assert all(Path(word).exists() for word in line.split() if word[-1] != "4" and "." in word)


def test_a_corpus(cli):
    Path("corpus").mkdir()
    shutil.copy("talk.mp4", "corpus")
    assert cli(*["track", "corpus/", "-o", "tracks/", "--format", "npz", "--jobs", "1"])[0] == 0
    assert cli("crop", "corpus/**/*.mp4", "-o", "crops/", "--audio", "crops/")[0] == 0
    (row,) = csv.DictReader(Path("tracks/manifest.csv").read_text().splitlines())
    assert set(row) >= {"input", "output", "status", "found", "message"}
    assert row["status"] == "ok"
    assert Path("tracks/talk.npz").exists() and Path("crops/talk.wav").exists()


def test_a_format_1_track_opens_whole():
    track, stored = lipcore.Track.load(HERE / "track-1.npz"), np.load(HERE / "track-1.npz")
    assert stored["version"] == 1
    for name in ("frames", "times", "track_ids", "confidence", "outer", "inner", "shape"):
        np.testing.assert_array_equal(getattr(track, name), stored[name])
    face = np.c_[track.face.box, track.face.eyes.reshape(-1, 4), track.face.nose]
    np.testing.assert_array_equal(face, stored["face"])
    assert track.complete and not track.found.all()
    np.testing.assert_allclose(track.measures["aperture"], RESULTS["aperture"], atol=0.01)
    np.testing.assert_allclose(track.closures().ravel(), np.ravel(RESULTS["closures"]), atol=1e-3)
    track.save("again.npz")
    np.testing.assert_array_equal(lipcore.Track.load("again.npz").outer, track.outer)


@pytest.mark.parametrize("method", ["network", "fused", "color", "dbn"])
def test_a_format_1_model_finds_what_it_found(method):
    kind = "network" if method == "fused" else method
    path = HERE / f"{kind}-1.npz"
    assert np.load(path)["version"] == 1

    def found(model):
        if method == "dbn":
            return lipcore.Tracker(method=method, model=model).update(samples.face())[0].outer
        return lipcore.segment(samples.face(), method=method, model=model).outer

    # In pixels, of a mouth 87 wide. Only the networks' pipeline is the same as it was.
    assert samples.distance(found(path)[::4], RESULTS[kind]) < (1 if method == "network" else 4)
    assert not np.allclose(found(path), found(None), atol=0.05)
