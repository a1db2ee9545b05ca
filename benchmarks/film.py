"""Film a labelled photo: real motion with exact truth, which no public video has."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.evaluation.examples import Example
from lipcore.evaluation.scores import Truth
from lipcore.media import photos, pictures

SIZE = 640, 480
MOUTH_WIDTH = 90


class Shot(NamedTuple):
    """A frame and its label."""

    rgb: NDArray[np.uint8]
    truth: Truth


def film(
    case: Example, frames: int, seed: int, motion: float = 1, fps: float = 25, tilt: float = 0
) -> Iterator[Shot]:
    """With ``motion=1`` at 25 fps the mouth travels up to 20 px a frame, rolls 15 degrees, zooms
    20%, stretches 20% in height at 3 to 5 Hz, and the light drifts 35%. With 0 it is still.
    Noise of sigma 4 and JPEG at quality 80 are always added."""
    rng = np.random.default_rng(seed)
    photo, (mouth, lips, origin, _) = pictures.to_rgb(photos.picture_of(case.path)), case.truth
    zoom = MOUTH_WIDTH / mouth.shape[1]
    shrink = min(1.0, 1.3 * zoom)
    photo = cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    from_shrunk = (
        np.array([[1, 0, 0.5 - shrink / 2], [0, 1, 0.5 - shrink / 2], [0, 0, shrink]]) / shrink
    )
    from_label = np.array([[1, 0, origin[0]], [0, 1, origin[1]], [0, 0, 1]])
    labels = np.pad(
        np.dstack([mouth, mouth if lips is None else lips]), ((1, 1), (1, 1), (0, 0))
    ).astype(np.float32)
    from_label[:2, 2] -= 1
    hertz = np.array([0.6, 0.5, 0.4, 0.3, rng.uniform(3, 5), 0.35])
    phases = rng.uniform(0, 2 * np.pi, 6)
    noise = rng.normal(0, 4, (2 * SIZE[1], SIZE[0], 3)).astype(np.float32)
    for index in range(frames):
        x, y, roll, scale, jaw, light = motion * np.sin(2 * np.pi * hertz * index / fps + phases)
        linear = cv2.getRotationMatrix2D((0, 0), tilt + 15 * roll, zoom * (1 + 0.2 * scale))[:, :2]
        center = np.array([320 + 125 * x, 310 + 55 * y])
        matrix = np.c_[linear, center - linear @ case.truth.center]

        # The jaw: rows near the mouth are stretched about it, and the rest of the face keeps its
        # size.
        rows = np.arange(SIZE[1], dtype=np.float32) - np.float32(center[1])
        reach, stretch = 0.45 * MOUTH_WIDTH, 1 + 0.2 * jaw
        rows += np.clip(rows, -reach, reach) * np.float32(1 / stretch - 1) + np.float32(center[1])
        maps = np.meshgrid(np.arange(SIZE[0], dtype=np.float32), rows)
        rgb, shares = (
            cv2.remap(
                cv2.warpAffine(source, matrix @ inner, SIZE, borderMode=border),
                *maps,
                cv2.INTER_LINEAR,
                borderMode=border,
            )
            for source, inner, border in (
                (photo, from_shrunk, cv2.BORDER_REPLICATE),
                (labels, from_label, cv2.BORDER_CONSTANT),
            )
        )
        grain = np.roll(noise[rng.integers(SIZE[1]) :][: SIZE[1]], rng.integers(SIZE[0]), axis=1)
        rgb = cv2.addWeighted(rgb, 1 + 0.35 * light, grain, 1, 0, dtype=cv2.CV_8U)
        truth = Truth.from_masks(
            shares[..., 0] > 0.5, None if lips is None else shares[..., 1] > 0.5
        )
        yield Shot(compressed(rgb), truth)


def compressed(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """After JPEG at quality 80."""
    file = cv2.imencode(
        ".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80]
    )[1]
    return cv2.cvtColor(cv2.imdecode(file, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
