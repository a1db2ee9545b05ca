"""``paste`` changes what was edited, where it was cut from, and nothing else."""

import av
import cv2
import numpy as np
import pytest

import lipcore
import samples
from cropping.scenes import LEFT, RIGHT, film, pixels
from lipcore.media import encoding, video

GREEN = (0, 200, 0)


@pytest.fixture(autouse=True)
def lossless(monkeypatch):
    monkeypatch.setattr(encoding, "FAITHFUL", encoding.LOSSLESS)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    cast = [{0: LEFT}] * 4 + [{0: LEFT, 1: RIGHT}] * 12 + [{0: LEFT}] * 4
    path, track = film(tmp_path_factory.mktemp("scene") / "a.mkv", cast, fps=50, sound=0)
    return path, list(lipcore.clips(path, track=track, min_duration=0))


def dotted(crops, zoom=1):
    """With a green disc on the chin."""
    large = [cv2.resize(each, None, fx=zoom, fy=zoom) for each in crops]
    return [cv2.circle(each, (48 * zoom, 76 * zoom), 8 * zoom, GREEN, -1) for each in large]


def is_green(frames):
    return np.abs(frames - GREEN).max(axis=-1) < 50


@pytest.mark.parametrize("gray", [False, True])
def test_unedited_crops_change_nothing(scene, tmp_path, gray):
    path, (_, clip) = scene
    crops = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in clip.crops] if gray else clip.crops
    lipcore.paste(path, clip, crops, tmp_path / "b.mp4")
    assert (pixels(tmp_path / "b.mp4") == pixels(path)).all()
    times = [frame.time for frame in video.read(tmp_path / "b.mp4")]
    assert times == pytest.approx(np.arange(20) / 50, abs=1e-3)
    with av.open(str(tmp_path / "b.mp4")) as written:
        assert len(written.streams.audio) == 1


@pytest.mark.parametrize("zoom", [1, 3])
def test_an_edit_lands_on_every_frame_of_its_clip(scene, tmp_path, zoom):
    path, (_, clip) = scene
    lipcore.paste(path, clip, dotted(clip.crops, zoom), tmp_path / "b.mkv")
    before, after = pixels(path), pixels(tmp_path / "b.mkv")
    assert is_green(after).any(axis=(1, 2)).tolist() == [False] * 4 + [True] * 12 + [False] * 4
    place = np.argwhere(is_green(after[5])).mean(axis=0)[::-1]
    assert samples.distance(place, clip.matrices[0] @ (48, 76, 1)) < 0.8
    assert (before[:, :, :192] == after[:, :, :192]).all()


def test_what_is_in_front_stays(scene, tmp_path, monkeypatch):
    path, (_, clip) = scene
    x = round((clip.matrices[0] @ (48, 76, 1))[0]) // 2 * 2
    cover = (slice(0, 176), slice(0, 352)), np.tile(np.arange(352) >= x, (176, 1)).astype("f4")
    monkeypatch.setattr(lipcore.Lips, "patch", lambda lips, part: {"front": cover}[part])
    lipcore.paste(path, clip, np.full_like(clip.crops, GREEN), tmp_path / "b.mkv")
    after = pixels(tmp_path / "b.mkv")[8]
    assert is_green(after[:, :x]).any()
    assert (after[:, x + 8 :] == pixels(path)[8, :, x + 8 :]).all()


def test_a_thing_beside_the_mouth_stays_and_the_face_changes(tmp_path):
    left, right = samples.in_face(samples.MOUTH)[[0, 4]]
    width = right[0] - left[0]
    ball = tuple(np.int32(right + np.array([0.35, 0.5]) * width).tolist())
    thing = np.zeros((352, 320), np.uint8)
    cv2.line(cv2.circle(thing, ball, int(0.3 * width), 1, -1), ball, (300, 351), 1, 14)
    rgb = np.where(thing[..., None], np.uint8((40, 90, 200)), samples.face())
    path = samples.write_video(tmp_path / "a.mkv", [rgb] * 2, "ffv1")
    (clip,) = lipcore.clips(path, min_duration=0, span=1.5)
    lipcore.paste(path, clip, np.full_like(clip.crops, GREEN), tmp_path / "b.mkv")
    green = is_green(pixels(tmp_path / "b.mkv")[0])
    assert green[thing > 0].mean() < 0.05
    assert green[lipcore.segment(rgb).mask("mouth")].mean() > 0.95


def test_a_turned_video_comes_out_upright(tmp_path):
    path = samples.write_video(
        tmp_path / "a.mp4",
        [np.rot90(samples.face(), -1)] * 2,
        prepare=lambda stream: stream.set_display_rotation(90),
    )
    (clip,) = lipcore.clips(path, min_duration=0)
    lipcore.paste(path, clip, dotted(clip.crops), tmp_path / "b.mp4")
    after = pixels(tmp_path / "b.mp4")[0]
    assert np.median(np.abs(after - samples.face())) < 4
    place = np.argwhere(is_green(after)).mean(axis=0)[::-1]
    assert samples.distance(place, clip.matrices[0] @ (48, 76, 1)) < 0.8


def test_what_does_not_fit_is_refused_and_nothing_is_written(scene, tmp_path):
    path, (_, clip) = scene
    other, _ = film(tmp_path / "other.mkv", [{0: LEFT}] * 20, fps=50)
    for source, crops, message in [
        (path, clip.crops[1:], "6 crops, but 5"),
        (path, [*clip.crops] * 2, "6 crops, but more"),
        (path, clip.crops[:, :50], "square"),
        (other, clip.crops, "not of this video"),
    ]:
        with pytest.raises(lipcore.InputError, match=message):
            lipcore.paste(source, clip, crops, tmp_path / "b.mp4")
    with pytest.raises(lipcore.InputError, match="overwritten"):
        lipcore.paste(other, clip, clip.crops, other)
    assert list(tmp_path.iterdir()) == [other]


def test_the_command_pastes_several_clips(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    film(tmp_path / "a.mkv", [{0: LEFT, 1: RIGHT}] * 15)
    assert cli("clips", "a.mkv", "-o", "out", "--format", "npy")[0] == 0
    np.save("one.npy", dotted(np.load("out/a/0001.npy")))
    two = dotted(np.load("out/a/0002.npy"))
    encoding.write("two.mp4", zip(two, np.arange(15) / 25, strict=True), 25)
    pairs = "out/a/0001.npz", "one.npy", "out/a/0002.npz", "two.mp4"
    assert cli("paste", "a.mkv", *pairs, "-o", "b.mp4") == (0, "", "")
    green = is_green(pixels("b.mp4"))
    assert green[:, :, :192].any(axis=(1, 2)).all() and green[:, :, 192:].any(axis=(1, 2)).all()
    assert cli("paste", "a.mkv", *pairs[:3], "-o", "b.mp4")[0] == 2
    assert "overwritten" in cli("paste", "a.mkv", *pairs, "-o", "two.mp4")[2]
