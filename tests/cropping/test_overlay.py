"""Overlays and mattes come from the one decoding that tracks."""

import av
import numpy as np
import pytest

import lipcore
import samples
from cropping.scenes import LEFT, RIGHT, film, pixels
from lipcore.export import overlay
from lipcore.media import video


@pytest.mark.parametrize(("codec", "form"), [("ffv1", "bgr0"), ("ffv1", "yuv422p")])
def test_an_overlay_keeps_the_size_the_timing_and_the_sound(tmp_path, codec, form):
    times, face = 0.1 + np.cumsum([0.02, 0.05, 0.1] * 3), samples.face()[:351, :319]
    path = samples.write_video(tmp_path / "a.mkv", [face] * 9, codec, form, times, sound=0)
    track = lipcore.track(path)
    overlay.save_video(path, track, tmp_path / "b.mp4")
    with av.open(str(tmp_path / "b.mp4")) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        loudest = max(container.decode(audio=0), key=lambda each: each.to_ndarray().max())
    click = loudest.time + loudest.to_ndarray()[0].argmax() / loudest.rate
    assert click == pytest.approx(0.5, abs=0.003)
    frames = list(video.read(tmp_path / "b.mp4"))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)
    shown = frames[0].rgb().astype(int)
    assert np.median(np.abs(shown - face)) < 4
    x, y = track.outer[0, 24].round().astype(int)
    assert shown[y, x, 1] > shown[y, x, 0]


@pytest.mark.parametrize(("name", "part"), [("m.mkv", "lips"), ("m.mp4", "teeth")])
def test_masks_are_everyones_alpha_without_loss(tmp_path, cli, monkeypatch, name, part):
    path, _ = film(tmp_path / "a.mkv", [{0: LEFT, 1: RIGHT}] * 3 + [{}])
    tracker, truth = lipcore.Tracker(max_faces=2), np.zeros((4, 176, 352))
    for matte, frame in zip(truth, video.read(path), strict=True):
        for lips in tracker.update(frame.picture):
            matte += np.rint(lips.alpha(part) * 255)
    read, decodings = video.read, []
    monkeypatch.setattr(video, "read", lambda *given: decodings.append(given) or read(*given))
    options = "--masks", tmp_path / name, "--part", part, "--overlay", tmp_path / "b.mp4"
    assert cli("track", path, "-o", tmp_path / "a.csv", "--max-faces", 2, *options)[0] == 0
    assert len(decodings) == 1
    assert (pixels(tmp_path / name)[..., 0] == truth).all()
    assert truth[2, :, 192:].any() or part == "teeth"
