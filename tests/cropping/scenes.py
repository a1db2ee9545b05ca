"""Short videos of people who come and go, each with a track that is known to be right."""

from functools import cache

import cv2
import numpy as np

import lipcore
import samples
from lipcore.media import video
from lipcore.tracking.recorder import Recorder
from lipcore.tracking.stream import Tracked

WIDTH, HEIGHT = 352, 176
# Where each person stands, and how large. The right one is tinted, so that crops tell them apart.
LEFT, RIGHT = (0, 0.4), (192, 0.5)


@cache
def _person(place):
    x, zoom = place
    face = cv2.resize(samples.face(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if place == RIGHT:
        face = (face * (0.75, 0.9, 1)).astype(np.uint8)
    alone = samples.pasted(np.full((HEIGHT, WIDTH, 3), 90, np.uint8), face, x, 0)
    return face, lipcore.segment(alone)


def film(path, cast, *, cuts=(), fps=25, sound=None):
    """``cast`` has a dict of id: place for each frame. Returns the path and the track."""
    frames = []
    for people in cast:
        frame = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
        for place in people.values():
            frame = samples.pasted(frame, _person(place)[0], place[0], 0)
        frames.append(frame)
    times = np.arange(len(cast)) / fps
    samples.write_video(path, frames, "rawvideo", times=times, sound=sound)
    recorder = Recorder()
    for frame, people in zip(video.read(path), cast, strict=True):
        found = [_with_id(_person(place)[1], number) for number, place in people.items()]
        recorder.add(Tracked(frame, found, cut=False))
    track = recorder.finish()
    object.__setattr__(track, "cuts", np.unique(track.times)[list(cuts)])
    return path, track


def _with_id(lips, number):
    return lipcore.Lips(lips.outer, lips.inner, lips.shape, 1, lips.stage, lips.face, number)


def who(crops):
    """A letter for each crop: L, R, or a dot for black."""
    red, _, blue = np.moveaxis(crops.mean(axis=(1, 2)), 1, 0)
    return "".join(np.where(red == 0, ".", np.where(red > 1.1 * blue, "L", "R")))


def pixels(path):
    return np.array([frame.rgb() for frame in video.read(path)]).astype(int)
