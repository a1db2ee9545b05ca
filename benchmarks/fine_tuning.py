"""Does ``lipcore train`` help on a new camera? The camera is simulated: infrared-like, dim and
soft."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import harness
import sets
from lipcore import Lips
from lipcore.export import lips_files
from lipcore.training.mouths import read_rgb


def new_camera(data: Path) -> None:
    """Hammoude distance on the fifth that ``train`` holds out. No shipped model saw any of
    these people."""
    rng, rows = np.random.default_rng(0), []
    examples = [
        e
        for name in (sets.STUDIO, "HELEN train, held out")
        for e in sets.listed(sets.HELD_OUT[name], data)
    ]
    with tempfile.TemporaryDirectory() as folder:
        for index, example in enumerate(examples):
            rgb, scale = read_rgb(example.path), 70 / abs(example.corners.axis)
            small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            # In near infrared lips are paler than skin: redness becomes brightness.
            seen = cv2.transform(
                small.astype(np.float32),
                np.array([[1.1, -0.9, 0.2], [1, -0.8, 0.2], [0.9, -0.7, 0.3]]),
            )
            seen = cv2.GaussianBlur(seen, (0, 0), 1) + rng.normal(15, 3, seen.shape)
            Image.fromarray(seen.clip(0, 255).astype(np.uint8)).save(
                Path(folder, f"{index}.png"), compress_level=1
            )
            outer, inner = ((each + 0.5) * scale - 0.5 for each in (example.outer, example.inner))
            Path(folder, f"{index}.pts").write_text(
                lips_files.pts([Lips(outer, inner, seen.shape[:2], 1, None)])
            )
        for method in ("network", "color", "dbn"):
            start = time.perf_counter()
            command = [
                sys.executable,
                "-P",
                "-m",
                "lipcore",
                "train",
                folder,
                "--method",
                method,
                "-o",
                f"{folder}/{method}.npz",
            ]
            report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            scores = (report[when]["hammoude"] for when in ("before", "after"))
            rows.append(
                (
                    method,
                    report["trained_on"],
                    report["after"]["mouths"],
                    *scores,
                    f"{time.perf_counter() - start:.0f}",
                )
            )
    harness.table(("method", "trained on", "held out", "before", "after", "seconds"), rows)


if __name__ == "__main__":
    harness.main(new_camera)
