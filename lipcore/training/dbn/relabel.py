"""The default method redraws the labels that the DBNs learn from.

MediaPipe's labels do not lie on the edges in the picture, and people's wander. Networks as small as
the DBNs learn more from labels that are all drawn the same way.
"""

import numpy as np

from lipcore import progress
from lipcore.files import Arrays
from lipcore.kernels import LipReader
from lipcore.media import pictures
from lipcore.observe import network
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.windows import as_complex, as_points, mouth_window

# How far a group's labels move toward the teacher's. The studio's are careful, and stay.
_TRUST = {"helen": 0.5, "muct": 0.7, "fairface": 1, "other": 1, "clips": 1}
_SURE = 2  # the teacher's logit that the lips can be seen
_FARTHEST = 0.08  # mouth sizes between the two outer contours; beyond it one of them is wrong


def redrawn(bank: Bank, teacher: LipReader) -> Arrays:
    """The bank's table with better contours. Held-out people keep theirs."""
    table = bank.table | {"lips": bank.table["lips"].copy()}
    chosen = np.isin(table["group"], list(_TRUST)) & ~table["held_out"]
    for row in progress.each(np.flatnonzero(chosen).tolist(), "redrawing"):
        first = table["lips"][row]
        window = mouth_window(as_complex(first[0]))
        seen = network.study(teacher, pictures.from_array(bank.crops[row]), window)
        change = as_points(seen.points).reshape(first.shape) - first
        is_near = np.abs(as_complex(change[0])).mean() < _FARTHEST * abs(window.axis)
        if seen.visible > _SURE and is_near:
            lips = first + _TRUST[table["group"][row]] * change
            table["lips"][row] = mouths.shut(lips) if seen.shut > 0 else lips
    return table
