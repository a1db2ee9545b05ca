"""What ``paste`` leaves untouched, rightly and wrongly: python benchmarks/pasting.py DATA"""

import json
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import harness
import lipcore
import sets
from lipcore.cropping import blending
from lipcore.kernels import Picture
from lipcore.media import photos, video
from lipcore.windows import as_complex, mouth_window

CLEAR_CLIPS = "LivePortrait/assets/examples/driving/d*.mp4", "spectre/samples/MEAD/[MW]*[0-9].mp4"
CROP_WIDTHS = 2.1  # a lip-reading crop's side, in mouth widths


def _kept(picture: Picture, lips: lipcore.Lips) -> tuple[dict[str, np.ndarray], tuple]:
    """How much of each pixel of the crop is left alone, and where the crop is."""
    mouth = mouth_window(as_complex(lips.outer))
    half = CROP_WIDTHS / 2 * abs(mouth.axis)
    middle = np.array([mouth.center.imag, mouth.center.real])
    (top, left), (bottom, right) = np.clip([middle - half, middle + half], 0, lips.shape).astype(
        int
    )
    region, box = np.s_[top:bottom, left:right], (left, top, right - left, bottom - top)
    both = 1 - blending.uncovered(picture, lips, box)
    return {"part network alone": lips.alpha("front")[region], "paste": both}, region


def kept(data: Path) -> None:
    """The share of real things that is left alone, and of faces with nothing in front."""
    things, clear = [], []
    outlines = json.loads(Path(__file__).with_name("outlines.json").read_text())["front"]
    for name, outline in outlines.items():
        if lips := lipcore.segment(data / name):
            shares, region = _kept(photos.picture_of(data / name), lips)
            truth = cv2.fillPoly(np.zeros(lips.shape, np.uint8), np.reshape(outline, (1, -1, 2)), 1)
            things.append([each[truth[region] > 0].mean() for each in shares.values()])
    for path in [*sets.held_out_clips(data), *(p for g in CLEAR_CLIPS for p in data.glob(g))]:
        for frame in islice(video.read(path), 0, 60, 12):
            if lips := lipcore.segment(frame.picture):
                shares, _ = _kept(frame.picture, lips)
                clear.append([each.mean() for each in shares.values()])
    harness.table(
        ("left alone", "pictures", *shares),
        (
            (name, len(rows), *(f"{share:.1%}" for share in np.mean(rows, axis=0)))
            for name, rows in (("things in front", things), ("clear faces", clear))
        ),
    )
    print("The most of a clear face:", np.max(clear, axis=0).round(2))


if __name__ == "__main__":
    harness.main(kept)
