"""Edited video whose cuts are known, and unbroken video that is easily taken for cut."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]
Shot = Sequence[Rgb]

WIDTH, HEIGHT = 640, 360
FPS = 25


def footage(path: Path, count: int = 250) -> list[Rgb]:
    """A clip's first frames, fitted between black bars."""
    with av.open(str(path)) as container:
        return [_fitted(frame) for frame in islice(container.decode(video=0), count)]


def _fitted(frame: av.VideoFrame) -> Rgb:
    scale = min(WIDTH / frame.width, HEIGHT / frame.height)
    width, height = round(frame.width * scale), round(frame.height * scale)
    left, top = (WIDTH - width) // 2, (HEIGHT - height) // 2
    rgb = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    rgb[top : top + height, left : left + width] = frame.to_ndarray(
        width=width, height=height, format="rgb24"
    )
    return rgb


def excerpt(clip: Shot, rng: Generator) -> Shot:
    """From 0.5 to 1 s of a clip."""
    length = rng.integers(12, 26)
    return clip[rng.integers(len(clip) - length) :][:length]


def jumps(clip: Shot, rng: Generator, count: int) -> Iterator[Shot]:
    """Excerpts of one clip. Each starts at least a second away from the end of the last."""
    end = -FPS
    for _ in range(count):
        length = rng.integers(12, 20)
        starts = np.arange(len(clip) - length)
        start = rng.choice(starts[np.abs(starts - end) >= FPS])
        end = start + length
        yield clip[start:end]


def flashes(clip: Shot, rng: Generator) -> Iterator[Rgb]:
    """About a flash a second: even, from a spot, or over a band as with a rolling shutter. One
    in six is a light that is switched, and stays."""
    y, x = np.mgrid[:HEIGHT, :WIDTH, :1].astype(np.float32)[:2]
    light, strengths = 1.0, []
    for rgb in clip:
        if not strengths and rng.random() < 1 / FPS:
            spot = np.exp(-((x - rng.uniform(200, 440)) ** 2 + (y - 180) ** 2) / 200**2)
            lit = (np.ones_like(x), spot, np.float32(y > rng.uniform(60, 300)))[rng.integers(3)]
            gain, glare = rng.uniform(0.3, 2.5), rng.choice([0, 60, 120, 255])
            strengths = [[1], [1, 1], [1, 1, 1], [1, 0.6, 0.3, 0.1], [0.4, 1, 0.4], []][
                rng.integers(6)
            ]
            light = light if strengths else rng.uniform(0.5, 1.5)
        if strengths:
            flashed = light * rgb + strengths.pop(0) * lit * (np.float32(gain) * rgb + glare)
            yield flashed.clip(0, 255).astype(np.uint8)
        else:
            yield cv2.convertScaleAbs(rgb, alpha=light)


def pans(clip: Shot, rng: Generator, photos: Sequence[Rgb]) -> Iterator[Rgb]:
    """The camera swings over a wall of photos with the clip in its middle, at up to a tenth of
    the frame's width a frame. It starts and stops within one to five frames."""
    tiles = [cv2.resize(photos[i], (WIDTH, HEIGHT)) for i in rng.choice(len(photos), 9)]
    wall = np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
    place, steps = np.zeros(2), []
    for rgb in clip:
        if not steps:
            goal = rng.uniform(-1, 1, 2) * (WIDTH, HEIGHT / 3) * rng.integers(2)
            count = int(np.hypot(*(goal - place)) / rng.uniform(15, WIDTH / 10)) + 3
            paces = np.minimum(np.minimum(np.arange(count), np.arange(count)[::-1]) + 1, 5)
            paces = np.minimum(paces, rng.integers(1, 6))
            steps = [np.zeros(2)] * rng.integers(8, 25)
            steps += list(paces[:, None] / paces.sum() * (goal - place))
            shutter = rng.choice([0, 0.5])
        step = steps.pop(0)
        place += step
        wall[HEIGHT : 2 * HEIGHT, WIDTH : 2 * WIDTH] = rgb
        left, top = np.rint(place + np.array([WIDTH, HEIGHT])).astype(int)
        view = wall[top : top + HEIGHT, left : left + WIDTH]
        yield cv2.blur(view, (np.abs(step) * shutter).astype(int) + 1)


def hands(clip: Shot, rng: Generator) -> Iterator[Rgb]:
    """Drawn hands, up to twice as large as the face, sweep in at 20 to 120 pixels a frame, may
    rest in the middle, and leave."""
    path: list[complex] = []
    for rgb in clip:
        if not path:
            way = np.exp(2j * np.pi * rng.random())
            inward = np.arange(500, 0, -rng.uniform(20, 120))
            distances = [*inward, *[0] * rng.choice([0, 10]), *-inward[::-1], *[900] * 8]
            path = [complex(WIDTH / 2, rng.uniform(170, 175)) + way * each for each in distances]
            size, skin = rng.uniform(40, 110), rng.uniform(0.35, 1) * np.array([235, 180, 150])
        palm, rgb = path.pop(0), rgb.copy()
        for finger in range(-2, 3):
            ends = palm + size * (0.25 * finger + 0.6j), palm + size * (0.45 * finger - 1.5j)
            for shade, width in ((0.7, 0.45), (1, 0.3)):
                start, end = ((round(each.real), round(each.imag)) for each in ends)
                cv2.line(rgb, start, end, (shade * skin).tolist(), round(width * size))
        cv2.circle(rgb, (round(palm.real), round(palm.imag)), round(0.8 * size), skin.tolist(), -1)
        yield rgb


def write(path: Path, shots: Iterator[Shot] | Sequence[Shot]) -> list[int]:
    """Join shots into an H.264 file whose key frames ignore the cuts. Returns the cuts' frames."""
    starts, count = [], 0
    with av.open(str(path), "w") as file:
        options = {"preset": "superfast", "crf": "24", "x264-params": "keyint=50:scenecut=0"}
        stream = file.add_stream("libx264", FPS, options, width=WIDTH, height=HEIGHT)
        for shot in shots:
            starts.append(count)
            count += len(shot)
            for rgb in shot:
                planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
                file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        file.mux(stream.encode(None))
    return starts[1:]
