"""Sources of labels disagree on where lips end, by 1 to 2% of the mouth's width.

Training leans toward HELEN, the largest set, whose labels lie lowest. This moves the finished edge
network to the middle of all the sources, each counting once.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipcore import progress
from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.kernels import LipReader
from lipcore.media import photos
from lipcore.models import lip_layout, networks
from lipcore.observe import network
from lipcore.training.data import labels
from lipcore.windows import as_complex, as_points, mouth_window

_SOURCES = {
    "helen": "HELEN",
    "muct": "MUCT",
    "london": "studio",
    "canada": "studio",
    "house": "MediaPipe",
    "portraits": "MediaPipe",
}


def centered(lips: Arrays, edges: Arrays, root: Path, sets: Sequence[str]) -> Arrays:
    """An edge network's arrays, with the sources' mean offset added to its bias."""
    found = offsets(networks.reader(lips, edges), root, sets)
    if not found:
        return edges
    offset = np.mean(list(found.values()), axis=0)
    # The opening keeps its size, on which the sources' own rules differ too much.
    offset[1:3] = (offset[1] - offset[2]) / 2 * np.array([1, -1])
    last = f"bias{len(edges['wiring']) - 1}"
    bias = edges[last].copy()
    bias[::2] += offset * lip_layout.STEPS
    return edges | {last: bias}


def offsets(reader: LipReader, root: Path, sets: Sequence[str]) -> dict[str, Points]:
    """How far out of each of the four arcs a source labels held-out people, in mouth sizes."""
    found = defaultdict(list)
    listed = list(labels.faces_by_photo(root, [name for name in sets if name in _SOURCES]))
    for photo, faces in progress.each(listed, "conventions"):
        source = _SOURCES[photo.dataset]
        for face in faces if photo.held_out else ():
            lips = face.model_lips if source == "MediaPipe" else face.people_lips
            if lips is not None:
                picture = photos.picture_of(photo.path)
                window = network.settle(reader, picture, mouth_window(as_complex(lips[0]))).window
                ours = as_points(network.study(reader, picture, window).points).reshape(lips.shape)
                outward = ((lips - ours) * contours.normals(ours[:1])).sum(axis=-1).ravel()
                found[source].append(outward[contours.BY_ARC[1:-1]].mean(axis=0) / abs(window.axis))
    return {source: np.median(each, axis=0) for source, each in found.items()}
