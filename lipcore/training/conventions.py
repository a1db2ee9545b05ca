"""Sources of labels disagree on where lips end, by 1 to 2% of the mouth's width.

Training leans toward HELEN, the largest set, whose labels lie lowest. This moves the finished lip
network to the middle of all the sources, each counting once.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipcore import progress
from lipcore.contours import LOWER, MIRRORED, UPPER
from lipcore.files import Arrays
from lipcore.media import photos
from lipcore.models import lip_layout, networks
from lipcore.observe import network
from lipcore.training import labels
from lipcore.windows import as_complex, as_points, mouth_window

_SOURCES = {
    "helen": "HELEN",
    "muct": "MUCT",
    "london": "studio",
    "canada": "studio",
    "house": "MediaPipe",
    "portraits": "MediaPipe",
}


def centered(arrays: Arrays, root: Path, sets: Sequence[str]) -> Arrays:
    """A lip network's arrays, with the sources' mean offset on held-out people added to its
    bias."""
    lips_network, offsets = networks.network(arrays, standardize=True), defaultdict(list)
    listed = list(labels.faces_by_photo(root, [name for name in sets if name in _SOURCES]))
    for photo, faces in progress.each(listed, "conventions"):
        source = _SOURCES[photo.dataset]
        for face in faces if photo.held_out else ():
            lips = face.model_lips if source == "MediaPipe" else face.people_lips
            if lips is not None:
                picture, labelled = photos.picture_of(photo.path), as_complex(lips)
                window = network.settle(lips_network, picture, mouth_window(labelled[0])).window
                seen = network.observe(lips_network, picture, window, mirror=True)
                offsets[source].append(
                    as_points((labelled - seen.points.reshape(2, -1)) / window.axis)
                )
    if not offsets:
        return arrays
    offset = np.mean([np.median(each, axis=0) for each in offsets.values()], axis=0)
    offset = (offset + offset[:, MIRRORED] * (-1, 1)) / 2
    # The opening keeps its size and shape, on which the sources' own rules differ too much.
    offset[1, UPPER] = offset[1, LOWER] = (offset[1, UPPER] + offset[1, LOWER]) / 2 * (0, 1)
    last = f"bias{len(arrays['wiring']) - 1}"
    bias = arrays[last].copy()
    bias[: lip_layout.COORDINATES] += offset.ravel()
    return arrays | {last: bias}
