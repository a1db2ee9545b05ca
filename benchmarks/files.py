"""Whole jobs on video files: python benchmarks/files.py DATA [PART ...]"""

import contextlib
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import typer

import harness
import lipcore
from lipcore import cli
from lipcore.batch.jobs import Clips
from lipcore.cropping.crops import MAX_FACES
from lipcore.cropping.cutting import Framing
from lipcore.cropping.selection import Selection
from lipcore.media import encoding

INTERVIEW = "VisualVoice/test_videos/interview.mp4"
CLIPS = {
    "360p, cuts": "face_recognition/examples/short_hamilton_clip.mp4",
    "720p, two people": INTERVIEW,
    "1080p, one person": "spectre/samples/MEAD/W040_level_3_happy_029.mp4",
}
SMALL_AND_LARGE = "360p, cuts", "1080p, one person"
Call = Callable[[], object]


def _command(*arguments: object) -> Call:
    """The command line in this process, which leaves out Python's start and the parser's making."""
    command = typer.main.get_command(cli.app)

    def call() -> None:
        with contextlib.redirect_stderr(io.StringIO()):
            status = command(list(map(str, arguments)), standalone_mode=False)
        assert not status, arguments

    return call


def _decode(path: Path) -> int:
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def _transcode(path: Path, output: Path) -> None:
    """What the ffmpeg program does with the same libraries and preset, copying the sound."""
    with av.open(str(path)) as source, av.open(str(output), "w") as file:
        picture = source.streams.video[0]
        options = {"preset": encoding.VIEWING.preset, "crf": str(encoding.VIEWING.crf)}
        stream = file.add_stream("libx264", picture.guessed_rate, options)
        encoder, decoder = stream.codec_context, picture.codec_context
        encoder.width, encoder.height = decoder.width, decoder.height
        encoder.thread_type = decoder.thread_type = "AUTO"
        voice = file.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(picture, source.streams.audio[0]):
            if packet.stream is picture:
                for frame in packet.decode():
                    frame.pict_type = 0
                    file.mux(stream.encode(frame))
            elif packet.size:
                packet.stream = voice
                file.mux(packet)
        file.mux(stream.encode(None))


def _seconds(calls: dict[str, Call], clock: Callable[[], float], rounds: int) -> dict[str, float]:
    """Each call's median time, after one round to warm up. They take turns."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds + 1):
        for name, call in calls.items():
            start = clock()
            call()
            times[name].append(clock() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def _clips(path: Path, out: Path, suffix: str) -> Call:
    """The command's work, which it would hand to another process."""
    work = Clips({"max_faces": MAX_FACES}, Framing(), Selection(), suffix=suffix)
    return lambda: work(path, {"output": out / "clips"}, lambda done: None)


def jobs(data: Path) -> None:
    """Processor time on one core, over bare decoding's."""
    harness.require_cores(1)
    rows = []
    for name in ("720p, two people", "1080p, one person"):
        path = data / CLIPS[name]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder)
            calls = {
                "decoding": lambda path=path: _decode(path),
                "track": _command("track", path, "-o", out / "a.csv"),
                "crop, .npy": _command("crop", path, "-o", out / "a.npy"),
                "crop, .mp4 and WAV": _command(
                    "crop", path, "-o", out / "a.mp4", "--audio", out / "a.wav"
                ),
                "clips, .npy": _clips(path, out, ".npy"),
                "clips, .mp4": _clips(path, out, ".mp4"),
                "masks": _command("track", path, "-o", out / "a.npz", "--masks", out / "a.mkv"),
                "transcode": lambda path=path, out=out: _transcode(path, out / "b.mp4"),
                "overlay": _command("track", path, "-o", out / "a.npz", "--overlay", out / "c.mp4"),
            }
            seconds = _seconds(calls, time.process_time, rounds=3)
        decoding, transcode = seconds.pop("decoding"), seconds.pop("transcode")
        bases = dict.fromkeys(seconds, decoding) | {"overlay": transcode}
        ratios = [f"{seconds[job] / bases[job]:.2f}" for job in seconds]
        rows.append((name, f"{1000 * decoding / _decode(path):.2f}", *ratios))
    harness.table(("H.264", "decoding, ms a frame", *seconds), rows)


def two_cores(data: Path) -> None:
    """Wall-clock time on two cores, over bare decoding's on two."""
    harness.require_cores(2)
    with tempfile.TemporaryDirectory() as folder:
        path = harness.looped(data / INTERVIEW, Path(folder, "long.mp4"), 4000)
        calls = {
            "decoding": lambda: _decode(path),
            "track": _command("track", path, "-o", Path(folder, "a.csv")),
        }
        decoding, track = _seconds(calls, time.perf_counter, rounds=3).values()
    harness.table(("decoding, s", "track, s", "ratio"), [(decoding, track, track / decoding)])


def features(data: Path) -> None:
    """Milliseconds of processor time a frame, decoding included."""
    harness.require_cores(1)
    columns = []
    for path in (data / CLIPS[name] for name in SMALL_AND_LARGE):
        with tempfile.TemporaryDirectory() as folder:
            seconds = _seconds(_features(path, Path(folder)), time.process_time, rounds=1)
        frames = _decode(path)
        columns.append([f"{1000 * each / frames:.2f}" for each in seconds.values()])
    harness.table(("", *SMALL_AND_LARGE), zip(seconds, *columns, strict=True))


def _features(path: Path, out: Path) -> dict[str, Call]:
    track, clips = lipcore.track(path), list(lipcore.clips(path))
    darker = [each.crops // 2 for each in clips]
    track.save(saved := out / "track.npz")
    track.save(grid := out / "track.TextGrid")
    _clips(path, out, ".npy")()
    pairs = []
    for site, crops in zip(sorted(out.glob("clips/*.npz")), darker, strict=True):
        np.save(site.with_suffix(".npy"), crops)
        pairs += [site, site.with_suffix(".npy")]
    return {
        "decoding": lambda: _decode(path),
        "`lipcore.track`, with pose and `hidden`": lambda: lipcore.track(path),
        "`lipcore track --unit eyes`": _command(
            "track", path, "-o", out / "a.csv", "--unit", "eyes"
        ),
        "`lipcore track --areas`": _command("track", path, "-o", out / "a.npz", "--areas"),
        "`lipcore track --masks`": _command(
            "track", path, "-o", out / "a.npz", "--masks", out / "a.mkv"
        ),
        "`lipcore.clips`, with `speaking`": lambda: list(lipcore.clips(path)),
        "`lipcore.paste`": lambda: lipcore.paste(path, clips, darker, out / "a.mp4"),
        "`lipcore paste`": _command("paste", path, *pairs, "-o", out / "a.mp4"),
        "`lipcore.summarize`, of a track": lambda: lipcore.summarize(track, grid),
        "`lipcore summarize`, of a saved track": _command(
            "summarize", saved, grid, "-o", out / "b.csv"
        ),
    }


def memory(data: Path) -> None:
    """Peak megabytes for an hour of one person, with sound."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        path = _an_hour(data / "hdtf/RD_Radio1_000_5.mp4", out)
        for command in (
            ("clips", path, "-o", out / "clips", "--format", "npy"),
            ("crop", path, "-o", out / "a.npy", "--audio", out / "a.wav"),
        ):
            peak = harness.run(sys.executable, "-P", "-m", "lipcore", *command)[1]
            rows.append((command[0], f"{peak:.0f}"))
    harness.table(("command", "peak, MB"), rows)


def _an_hour(source: Path, out: Path) -> Path:
    """A clip played forward and backward, again and again."""
    with av.open(str(source)) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    there_and_back = [(rgb, index / 25) for index, rgb in enumerate(frames + frames[::-1])]
    encoding.write(out / "turn.mp4", there_and_back, 25, sound=source)
    length = Fraction(len(there_and_back), 25)
    with av.open(str(out / "turn.mp4")) as turn, av.open(str(out / "hour.mkv"), "w") as file:
        streams = [file.add_stream_from_template(each) for each in turn.streams]
        for count in range(round(3600 / length)):
            turn.seek(-1)
            for packet in turn.demux():
                if packet.size and 0 <= packet.pts * packet.time_base < length:
                    shift = round(count * length / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream_index]
                    file.mux(packet)
    return out / "hour.mkv"


if __name__ == "__main__":
    harness.main(jobs, two_cores, features, memory)
