"""Small recordings with a flash and a beep at the same moments, and what lipcore reads of them."""

from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np

from lipcore import BrokenVideoError
from lipcore.media import audio, video

FPS = 25
FLASH = 0.2  # seconds


def record(
    path,
    codec="libx264",
    sound="aac",
    *,
    seconds=2,
    flashes=(1,),
    options=None,
    dropped=(),
    rate=48000,
    layout="stereo",
    size=(64, 48),
    pix_fmt="yuv420p",
    fps=FPS,
    **container,
):
    """Noise that flashes, over silence that beeps. ``dropped`` frames are left out."""
    rng = np.random.default_rng(0)
    with av.open(str(path) if isinstance(path, Path) else path, "w", **container) as file:
        stream = file.add_stream(codec, fps, options=options or {})
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = size, pix_fmt
        encoder.thread_count = 1
        if codec == "libx264":
            encoder.options = {"preset": "superfast", **(options or {})}
        voice = sound and file.add_stream(sound, rate, layout=layout)
        if voice:
            voice.codec_context.bit_rate = 128_000
        for index in range(round(seconds * fps)):
            if index not in dropped:
                pixels = rng.integers(0, 80, (size[1], size[0], 3), np.uint8)
                if any(0 <= index / fps - each < FLASH for each in flashes):
                    pixels += 170
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = index, Fraction(1, fps)
                file.mux(stream.encode(frame))
            if voice:
                file.mux(voice.encode(_beeps(index * rate // fps, rate // fps, rate, flashes)))
        file.mux(stream.encode(None))
        if voice:
            file.mux(voice.encode(None))
    return path


def _beeps(first, count, rate, flashes):
    samples = np.zeros((1, count), np.int16)
    for each in flashes:
        if first - rate < each * rate < first + count:
            times = (first + np.arange(count)) / rate - each
            samples[0] += (20000 * np.sin(3000 * times) * ((times >= 0) & (times < FLASH))).astype(
                np.int16
            )
    block = av.AudioFrame.from_ndarray(samples, "s16", "mono")
    block.sample_rate, block.pts, block.time_base = rate, first, Fraction(1, rate)
    return block


def remux(path, parts, *, shifts=(0,), **container):
    """Copy the parts' packets into one file, each part later by its shift in seconds."""
    with av.open(str(path), "w", **container) as file:
        streams, latest = None, {}
        for part, shift in zip(parts, shifts, strict=True):
            with av.open(str(part)) as source:
                streams = streams or [file.add_stream_from_template(s) for s in source.streams]
                for packet in source.demux():
                    if packet.size:
                        index, ticks = packet.stream_index, round(shift / packet.time_base)
                        packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                        if packet.dts > latest.get(index, -np.inf):
                            latest[index], packet.stream = packet.dts, streams[index]
                            file.mux(packet)
    return path


def read(path):
    """The frames' times and brightness, and the error that came after them."""
    rows, error = [], None
    try:
        for frame in video.read(path):
            rows.append((frame.time, frame.picture.sample((2, 0, 8, 0, 2, 8), 8, 8).mean()))
    except BrokenVideoError as caught:
        error = caught
    times, brightness = np.transpose(rows)
    return times, brightness, error


def flashes_and_beeps(path, start=0):
    """When each flash and each beep begins, in a file that is whole."""
    times, brightness, error = read(path)
    assert error is None
    assert (np.diff(times) > 0).all()
    blocks, missing = [], (times[-1] - start) * 16000
    source = audio.read(path, start, 16000, 1)
    while missing > 0:
        blocks += islice(source, 1)
        missing -= len(blocks[-1])
    return times[1:][np.diff(brightness) > 80], start + beeps(np.concatenate(blocks))


def beeps(samples):
    """When each beep begins in 16 kHz sound."""
    loud = np.flatnonzero(np.abs(samples) > 5000)
    return loud[np.diff(loud, prepend=-16000) > 4000] / 16000
