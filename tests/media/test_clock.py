"""Picture and sound stay together, in every container and through every join."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import lipcore
from lipcore.media import audio, clock, encoding, video
from media.recordings import flashes_and_beeps, read, record, remux

ONE_FRAME = 0.0401
B_FRAMES = {"bf": "2"}
X265 = {"x265-params": "log-level=none", "preset": "ultrafast"}


def assert_together(path, count=1, within=ONE_FRAME, start=0):
    flashes, beeps = flashes_and_beeps(path, start)
    assert len(flashes) == count
    assert beeps == pytest.approx(flashes, abs=within)


@pytest.mark.parametrize(
    ("name", "codec", "options", "sound"),
    [
        ("a.mp4", "libx264", {}, "aac"),
        ("a.mp4", "libx265", X265, "ac3"),
        ("a.mov", "mpeg4", B_FRAMES, "pcm_s16le"),
        ("a.mkv", "libx264", {}, "flac"),
        ("a.mkv", "libx264", {}, "aac"),
        ("a.webm", "libvpx", {"deadline": "realtime"}, "libopus"),
        ("a.avi", "libx264", {}, "pcm_s16le"),
        ("a.avi", "libx264", {"bf": "0"}, "mp2"),
        ("a.avi", "mpeg4", B_FRAMES, "pcm_s16le"),
        ("a.avi", "mpeg2video", B_FRAMES, "mp2"),
        ("a.ts", "libx264", {}, "aac"),
        ("a.m2ts", "mpeg2video", B_FRAMES, "ac3"),
        ("a.mpg", "mpeg1video", B_FRAMES, "mp2"),
        ("a.vob", "mpeg2video", B_FRAMES, "ac3"),
        ("a.flv", "libx264", {}, "aac"),
        ("a.wmv", "wmv2", {}, "wmav2"),
        ("a.mxf", "mpeg2video", B_FRAMES, "pcm_s16le"),
        ("a.nut", "libx264", {}, "mp2"),
    ],
)
def test_flash_and_beep(tmp_path, name, codec, options, sound):
    assert_together(record(tmp_path / name, codec, sound, options=options))


@pytest.mark.parametrize(
    ("codec", "options"), [("libx264", {}), ("mpeg4", B_FRAMES), ("mpeg1video", {})]
)
def test_dropped_frames_in_avi_leave_a_gap(tmp_path, codec, options):
    dropped = range(10, 20)
    path = record(tmp_path / "a.avi", codec, "pcm_s16le", options=options, dropped=dropped)
    times, _, error = read(path)
    assert (len(times), error) == (40, None)
    assert times[[0, -1]] == pytest.approx([0, 1.96], abs=ONE_FRAME)
    assert_together(path)


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.mov", "mjpeg")])
def test_an_avi_that_counts_in_half_frames(tmp_path, name, codec):
    """Copying a stream into AVI makes such files, and laboratory recorders do."""
    source = record(tmp_path / name, codec, None, options={"bf": "0"}, pix_fmt="yuvj420p")
    with av.open(str(source)) as old, av.open(str(tmp_path / "a.avi"), "w") as file:
        stream = file.add_stream_from_template(old.streams.video[0])
        stream.time_base = Fraction(1, 50)
        for index, packet in enumerate(each for each in old.demux() if each.size):
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts = packet.dts = 2 * index
            packet.duration = 2
            file.mux(packet)
    with av.open(str(tmp_path / "a.avi")) as made:
        assert made.streams.video[0].frames >= 99
    times, _, error = read(tmp_path / "a.avi")
    assert error is None
    assert times == pytest.approx(np.arange(50) / 25)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("step", [1.2, 1.213, 1.5], ids=["overlaps", "small steps", "gaps"])
def test_parts_joined_by_copying(tmp_path, name, step):
    part = record(tmp_path / "part.mp4", seconds=1.2, flashes=[0.6], rate=44100)
    joined = remux(tmp_path / name, [part] * 8, shifts=0.1 + step * np.arange(8))
    assert_together(joined, 8, within=0.01)
    copy = tmp_path / "copy.mp4"
    encoding.write(copy, ((f.rgb(), f.time) for f in video.read(joined)), 25, sound=joined)
    assert_together(copy, 8, within=0.01)


@pytest.mark.parametrize(
    ("name", "codec", "sound"), [("a.ts", "libx264", "aac"), ("a.mpg", "mpeg2video", "mp2")]
)
def test_files_laid_end_to_end(tmp_path, name, codec, sound):
    (tmp_path / name).write_bytes(record(tmp_path / name, codec, sound).read_bytes() * 3)
    times, _, _ = read(tmp_path / name)
    assert len(times) == 150
    assert np.diff(times).max() < 0.15
    assert_together(tmp_path / name, 3, within=0.02)


def test_parts_that_differ_in_layout_rate_numbering_and_clock(tmp_path):
    other = {"mpegts_start_pid": "300", "output_ts_offset": "5000"}
    parts = [
        record(tmp_path / "1.ts", sound="ac3"),
        record(tmp_path / "2.ts", sound="ac3", layout="5.1(side)"),
        record(tmp_path / "3.ts", sound="ac3", rate=32000, container_options=other),
    ]
    (joined := tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert read(joined)[0][-1] < 6.3
    assert_together(joined, 3, within=0.02)
    copy = tmp_path / "copy.mkv"
    encoding.write(copy, ((f.rgb(), f.time) for f in video.read(joined)), 25, sound=joined)
    assert_together(copy, 3, within=0.02)


def test_a_jump_of_the_sound_alone_is_no_join(tmp_path):
    def packets():
        for packet in clock.packets(container, errors=[]):
            if packet.stream.type == "audio" and packet.pts > 90_000:
                packet.pts = packet.dts = packet.pts - 27_000
            yield packet

    with av.open(str(record(tmp_path / "a.ts"))) as container:
        spliced = clock.Splicer(container).splice(packets())
        steps = np.diff([each.pts for each in spliced if each.stream.type == "audio"])
    assert steps.min() == 1920 - 27_000


def test_after_an_hour(tmp_path):
    path = record(
        tmp_path / "a.mkv",
        "ffv1",
        "flac",
        seconds=3601.6,
        flashes=[3600],
        fps=1,
        rate=2205,
        layout="mono",
        size=(32, 32),
    )
    assert_together(path, within=0.002, start=3599)


def two_sounds(path, stamps):
    """A silent first stream, and a default one that holds a steady level in blocks of 20 ms."""
    with av.open(str(path), "w") as file:
        streams = [file.add_stream("pcm_s16le", 16000, layout="mono") for _ in range(2)]
        streams[1].disposition = av.stream.Disposition.default.value
        for stamp in stamps:
            for level, stream in enumerate(streams):
                block = av.AudioFrame.from_ndarray(
                    np.full((1, 320), level * 1000, np.int16), "s16", "mono"
                )
                block.sample_rate, block.pts = 16000, stamp
                file.mux(stream.encode(block))
    blocks = audio.read(path, 0, 16000, 1)
    return np.concatenate([next(blocks) for _ in range(2 * len(stamps))])[: 320 * len(stamps)]


def test_the_default_sound_is_taken(tmp_path):
    assert (two_sounds(tmp_path / "a.mkv", range(0, 16000, 320)) == 1000).all()


def test_wobbling_timestamps_do_not_chop_the_sound(tmp_path):
    wobble = np.resize([0, 200, 190, -50, -200, -180], 50)
    assert (two_sounds(tmp_path / "a.mkv", (np.arange(50) * 320 + wobble).tolist()) == 1000).all()


@pytest.mark.parametrize(
    ("names", "places"),
    [
        (["1", "2", "9", "10"], [0, 1, 8, 9]),
        (["cam2_0040", "cam2_0080", "cam2_0120", "cam2_0200"], [0, 1, 2, 4]),
        (["9-59", "10-00", "10-01"], [0, 1, 2]),
        (["a", "b", "c"], [0, 1, 2]),
    ],
)
def test_a_folders_times_follow_its_numbers(tmp_path, names, places):
    for index, name in enumerate(names):
        Image.new("L", (32, 32), index).save(tmp_path / f"{name}.png")
    times, brightness, _ = read(tmp_path)
    assert times == pytest.approx(np.array(places) / 25)
    assert brightness == pytest.approx(np.arange(len(names)))


def test_two_pictures_for_one_frame_are_refused(tmp_path):
    for name in ("1.png", "01.jpg"):
        Image.new("L", (32, 32)).save(tmp_path / name)
    with pytest.raises(lipcore.InputError, match="same frame"):
        read(tmp_path)
