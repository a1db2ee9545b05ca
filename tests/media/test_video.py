"""A video as people save it gives upright coordinates and true times."""

import socket
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import lipcore
import samples
from lipcore.media import frames, hdr, pictures, video
from samples import distance, write_video

COUNT = 12
FRAMES = [np.roll(samples.face(), 2 * index, axis=1) for index in range(COUNT)]
TIMES = np.arange(COUNT) / 25


def assert_clean(path, times=TIMES, shape=(352, 320)):
    track, tracker = lipcore.track(path), lipcore.Tracker()
    assert (track.shape, track.complete) == (shape, True)
    assert track.times == pytest.approx(times, abs=1e-3)
    assert distance(track.outer, [tracker.update(frame)[0].outer for frame in FRAMES]) < 0.8


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("é 1%d.MP4", "libx264", "yuv420p"),
        ("http:a.mkv", "libx264", "yuv444p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.mov", "libx265", "yuv420p"),
        ("a.mp4", "libx265", "yuv420p10le"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.mkv", "ffv1", "bgr0"),
        ("a.mxf", "mpeg2video", "yuv420p"),
    ],
)
def test_codecs(tmp_path, monkeypatch, name, codec, pix_fmt):
    monkeypatch.chdir(tmp_path)
    write_video(
        tmp_path / f"plain{name[name.index('.') :].lower()}", FRAMES, codec, pix_fmt
    ).rename(name)
    assert_clean(name)


def test_mpeg_1(tmp_path):
    path = write_video(tmp_path / "a.mpg", FRAMES, "mpeg1video")
    with av.open(str(path)) as container:
        assert_clean(path, TIMES + next(container.decode(video=0)).time)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotations(tmp_path, turns, mirror):
    stored = [np.rot90(frame[:, ::-1] if mirror else frame, -turns) for frame in FRAMES]
    assert_clean(
        write_video(
            tmp_path / "a.mp4",
            stored,
            prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirror),
        )
    )


def test_variable_frame_rate_and_start_offset(tmp_path):
    times = 3 + np.cumsum([0.02, 0.05, 0.1] * 4)
    assert_clean(write_video(tmp_path / "a.mkv", FRAMES, times=times), times)


@pytest.mark.parametrize(("picture", "sound"), [(0.3, 0), (5, 5), (0, 0.2)])
def test_times_are_on_the_audio_clock(tmp_path, picture, sound):
    assert_clean(
        write_video(tmp_path / "a.mkv", FRAMES, times=TIMES + picture, sound=sound),
        TIMES + picture - sound,
    )


def test_non_square_pixels(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    squeezed = [cv2.resize(frame, (240, 352), interpolation=cv2.INTER_AREA) for frame in FRAMES]
    assert_clean(write_video(tmp_path / "a.mp4", squeezed, prepare=widen))


def test_a_title_in_a_legacy_encoding(tmp_path):
    path = write_video(
        tmp_path / "a.mkv", FRAMES, prepare=lambda s: s.metadata.update(title="Jos?")
    )
    path.write_bytes(path.read_bytes().replace(b"Jos?", b"Jos\xe9", 1))
    assert_clean(path)


def test_interlaced(tmp_path):
    def interlace(stream):
        stream.codec_context.options = {"x264-params": "tff=1"}

    assert_clean(write_video(tmp_path / "a.mp4", FRAMES, prepare=interlace))


def test_odd_sizes(tmp_path):
    odd = [frame[:351, :319] for frame in FRAMES]
    assert_clean(write_video(tmp_path / "a.webm", odd, "libvpx-vp9"), shape=(351, 319))


def test_a_size_change_keeps_the_first_frames_coordinates(tmp_path):
    halves = FRAMES[:6], [cv2.resize(frame, (480, 528)) for frame in FRAMES[6:]]
    joined = b"".join(write_video(tmp_path / "part.h264", half).read_bytes() for half in halves)
    (tmp_path / "a.h264").write_bytes(joined)
    assert_clean(tmp_path / "a.h264")


def test_cover_art_is_passed_over(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", FRAMES)
    with av.open(str(plain)) as source, av.open(str(tmp_path / "a.mp4"), "w") as file:
        cover = file.add_stream("mjpeg")
        encoder = cover.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 64, 64, "yuvj420p"
        cover.disposition = av.stream.Disposition.attached_pic.value
        stream = file.add_stream_from_template(source.streams.video[0])
        file.mux(cover.encode(av.VideoFrame(64, 64, "yuvj420p")) + cover.encode(None))
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                file.mux(packet)
    assert_clean(tmp_path / "a.mp4")


def test_a_folder_of_numbered_frames(tmp_path):
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f"frame{index}.png")
    (tmp_path / "._frame0.png").write_bytes(b"resource fork")
    assert_clean(tmp_path)


@pytest.mark.parametrize("color_range", ["MPEG", "JPEG"])
@pytest.mark.parametrize("color_space", ["ITU601", "ITU709"])
def test_planes_give_the_true_colors(color_range, color_space):
    rgb = av.VideoFrame.from_ndarray(samples.face(), "rgb24")
    frame = rgb.reformat(format="yuv444p", dst_colorspace=color_space, dst_color_range=color_range)
    ours = pictures.to_rgb(frames.from_frame(frame, pictures.UPRIGHT))
    assert np.abs(ours.astype(int) - samples.face()).mean() < 1


def test_a_frame_of_another_shape_is_fitted_not_stretched(tmp_path):
    halves = FRAMES[:6], [np.pad(frame, ((0, 0), (80, 80), (0, 0))) for frame in FRAMES[6:]]
    joined = b"".join(write_video(tmp_path / "part.h264", half).read_bytes() for half in halves)
    (tmp_path / "a.h264").write_bytes(joined)
    last, truth = lipcore.track(tmp_path / "a.h264").outer[-1], lipcore.segment(FRAMES[-1]).outer
    middle = np.array([159.5, 175.5])
    assert distance(last, (truth - middle) * 2 / 3 + middle) < 1.5


def test_a_change_of_pixel_aspect(tmp_path):
    def part(width):
        def set_aspect(stream):
            stream.codec_context.sample_aspect_ratio = Fraction(width, 320)

        shown = [np.pad(f, ((0, 0), ((width - 320) // 2,) * 2, (0, 0))) for f in FRAMES]
        stored = [cv2.resize(frame, (320, 352), interpolation=cv2.INTER_AREA) for frame in shown]
        return write_video(tmp_path / "part.ts", stored, prepare=set_aspect).read_bytes()

    (tmp_path / "a.ts").write_bytes(part(320) + part(480))
    measures = lipcore.track(tmp_path / "a.ts").measures
    shapes = measures["outer_height"] / measures["spread"]
    assert shapes[-1] == pytest.approx(shapes[COUNT - 1], rel=0.1)


@pytest.mark.parametrize("form", ["gray16le", "rgb48le"])
def test_ten_bits_in_sixteen(tmp_path, form):
    rgb = [*FRAMES[:2], FRAMES[2] // 8]
    pixels = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) if "gray" in form else each for each in rgb]
    wide = [av.VideoFrame.from_ndarray(each.astype(np.uint16) * 4, form) for each in pixels]
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 25, width=320, height=352, pix_fmt=form)
        for frame in [*wide, None]:
            file.mux(stream.encode(frame))
    for frame, truth in zip(video.read(path), pixels, strict=True):
        assert (frame.rgb() == np.atleast_3d(truth)).all()


@pytest.mark.parametrize(
    ("transfer", "gray", "white"), [("hlg", 0.38, 0.75), ("pq", 0.38, 0.58)], ids=["hlg", "pq"]
)
def test_hdr_levels(transfer, gray, white):
    """ITU-R BT.2408 gives the signals for an 18% gray card, at 26 nits, and for paper white."""
    shown = hdr.to_sdr(np.outer([gray, white, 1], [255] * 3), transfer)[:, 0]
    assert shown[0] == pytest.approx(255 * (26 / 203) ** (1 / 2.4), abs=2)
    assert 225 < shown[1] < shown[2] <= 255
    face = samples.face()[::8, ::8].clip(0, 250).astype(np.float32)
    assert hdr.to_sdr(hdr.from_sdr(face, transfer), transfer) == pytest.approx(face, abs=1.5)


def test_a_playlist_opens_nothing(tmp_path):
    write_video(tmp_path / "secret.ts", FRAMES)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("secret.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            playlists = {
                "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n",
                "a.mp4": f"ffconcat version 1.0\nfile '{target}'\n",
            }
            for name, text in playlists.items():
                (tmp_path / name).write_text(text)
                with pytest.raises(lipcore.InputError, match="not a video"):
                    lipcore.track(tmp_path / name)
        with pytest.raises(FileNotFoundError):
            lipcore.track(target)
        with pytest.raises(BlockingIOError):
            server.accept()
