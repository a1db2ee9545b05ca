"""Run an installed lipcore as a user would, and write what each variant of its kernels gives.

    python main_job.py RESULTS.json

It needs the ``demo`` extra. ``release.py`` compares the results of one platform with another's.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from skimage.data import astronaut

import lipcore
from lipcore import kernels

FRAMES = 12


def moving_face() -> list[NDArray[np.uint8]]:
    """Frames of a portrait that drifts by a pixel each."""
    photo = astronaut()
    return [photo[:256, 100 + step : 356 + step].copy() for step in range(FRAMES)]


def command(*arguments: object) -> None:
    """Run the command line."""
    subprocess.run([sys.executable, "-P", "-m", "lipcore", *map(str, arguments)], check=True)


def track_files(folder: Path) -> None:
    """From H.264 files to tables with lips in every row: one alone, then two with two workers."""
    clip, table = folder / "talk é.mp4", folder / "lips.csv"
    with av.open(str(clip), "w") as file:
        stream = file.add_stream("libx264", 25, width=256, height=256)
        for rgb in moving_face():
            file.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        file.mux(stream.encode(None))
    command("track", clip, "-o", table)
    check_table(table)
    shutil.copy(clip, folder / "again.mp4")
    command("track", folder, "-o", folder / "tracks", "--format", "csv", "--jobs", 2)
    for name in ("talk é.csv", "again.csv"):
        check_table(folder / "tracks" / name)


def check_table(table: Path) -> None:
    """Exit unless it has the clip's one person in every frame."""
    with table.open(newline="") as rows:
        people = [row["track_id"] for row in csv.DictReader(rows)]
    if people != ["0"] * FRAMES:
        raise SystemExit(f"the clip has one person in {FRAMES} frames, but the ids are {people}")


def answers() -> dict[str, list[float]]:
    """Results that every platform should share. Lengths are in pixels."""
    lips, tracker = lipcore.segment(astronaut()), lipcore.Tracker()
    by_dbn = lipcore.Tracker(method="dbn").update(moving_face()[0])
    circle = np.hypot(*np.mgrid[-24:24, -24:24]) - 15
    ramp = np.linspace(-2, 2, 99).reshape(33, 3)
    arrays = {
        "photo": np.r_[lips.outer, lips.inner],
        "alpha": lips.alpha()[130:160, 195:250],
        "tracked": [tracker.update(frame)[0].outer for frame in moving_face()],
        "dbn": by_dbn[0].outer,
        "level set": kernels.evolve_level_set(circle, speed=0, curvature=1, duration=40)[24, 9:15],
        "mixture": kernels.gmm_log_likelihood(ramp, [0.3, 0.7], ramp[[3, 20]], np.ones((2, 3))),
        "resampling": kernels.resample(ramp.ravel(), "systematic", seed=0),
    }
    return {name: np.ravel(values).tolist() for name, values in arrays.items()}


def main(results: Path) -> None:
    """Exit with a message if anything fails."""
    by_variant = {}
    for name in kernels.instruction_sets():
        kernels.use_instruction_set(name)
        by_variant[name] = answers()
    results.write_text(json.dumps(by_variant))
    with tempfile.TemporaryDirectory() as folder:
        command("demo", "-o", Path(folder, "demo.png"))
        track_files(Path(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
