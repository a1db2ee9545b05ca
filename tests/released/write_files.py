"""Write the format 1 files here, with lipcore 0.1.0: python -P write_files.py PHOTO VIDEO

PHOTO is the tests' ``samples.face()`` and VIDEO 30 frames of carphone. The models are 0.1.0's own,
with the large arrays rounded to a few values so that they compress. ``results.json`` holds what
0.1.0 itself finds with them.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

import lipcore
from lipcore import models

assert version("lipcore") == "0.1.0"
photo, video = sys.argv[1:]
folder = Path(__file__).parent


def rounded(array, step):
    """To multiples of about ``step`` standard deviations."""
    if array.size < 2000 or array.dtype.kind != "f":
        return array
    unit = 2.0 ** np.round(np.log2(step * array.astype(float).std()))
    return (np.round(array / unit) * unit + 0).astype(array.dtype)


results = {}
for method, step in (("network", 0.35), ("color", 0.06), ("dbn", 0.8)):
    arrays = {name: rounded(array, step) for name, array in models.read(method).items()}
    for name in arrays:
        if name.startswith(("middle/", "narrow/")):  # one regressor is enough
            arrays[name] = np.zeros_like(arrays[name])
    path = folder / f"{method}-1.npz"
    models.save(method, path, arrays)
    if method == "dbn":
        pixels = lipcore.media.pictures.to_rgb(lipcore.media.photos.picture_of(photo))
        (lips,) = lipcore.Tracker(method=method, model=path).update(pixels)
    else:
        lips = lipcore.segment(photo, method=method, model=path)
    results[method] = lips.outer[::4].astype(float).round(1).tolist()

track = lipcore.track(video)
track.save(folder / "track-1.npz")
results["closures"] = track.closures().round(4).tolist()
results["aperture"] = track.measures["aperture"].astype(float).round(3).tolist()
(folder / "results.json").write_text(json.dumps(results) + "\n")
