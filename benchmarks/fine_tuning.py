"""Does ``lipcore train`` help on a new camera? The cameras are simulated. Needs the train extra."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import harness
import sets
from lipcore import Lips
from lipcore.export import lips_files
from lipcore.training.data.mouths import read_rgb

HEADER = "method", "before", "after", "seconds"


def _rows(data: Path, banding: float, methods: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
    rng = np.random.default_rng(0)
    names = sets.STUDIO, "HELEN train, held out"
    examples = [example for name in names for example in sets.listed(sets.HELD_OUT[name], data)]
    with tempfile.TemporaryDirectory() as folder:
        for index, example in enumerate(examples):
            rgb, scale = read_rgb(example.path), 70 / abs(example.corners.axis)
            small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            # In near infrared lips are paler than skin: redness becomes brightness.
            seen = cv2.transform(
                small.astype(np.float32),
                np.array([[1.1, -0.9, 0.2], [1, -0.8, 0.2], [0.9, -0.7, 0.3]]),
            )
            seen *= (
                1 + banding * np.sin(np.arange(len(seen)) * 0.7 + rng.uniform(0, 7))[:, None, None]
            )
            seen = cv2.GaussianBlur(seen, (0, 0), 1) + rng.normal(15, 3, seen.shape)
            Image.fromarray(seen.clip(0, 255).astype(np.uint8)).save(
                Path(folder, f"{index}.png"), compress_level=1
            )
            outer, inner = ((each + 0.5) * scale - 0.5 for each in (example.outer, example.inner))
            Path(folder, f"{index}.pts").write_text(
                lips_files.pts([Lips(outer, inner, seen.shape[:2], 1, None)])
            )
        for method in methods:
            start = time.perf_counter()
            command = [sys.executable, "-P", "-m", "lipcore", "train", folder, "--method", method]
            report = json.loads(subprocess.check_output([*command, "-o", f"{folder}/{method}.npz"]))
            scores = (report[when]["hammoude"] for when in ("before", "after"))
            yield method, *scores, f"{time.perf_counter() - start:.0f}"


def infrared(data: Path) -> None:
    """Hammoude distance on the 26 photos that ``train`` holds out of 128. The camera is
    infrared-like, dim and soft. No shipped model was trained on any of these people."""
    harness.table(HEADER, _rows(data, 0, ("network", "color", "dbn")))


def banded(data: Path) -> None:
    """The same camera under a flickering lamp, which its rolling shutter turns into bands."""
    harness.table(HEADER, _rows(data, 0.35, ("network",)))


if __name__ == "__main__":
    harness.main(infrared, banded)
