"""The cover network's observation: what is in front of the cheeks, the nose and the chin."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.models import cover as layout
from lipcore.windows import Window

WIDEST_YAW = 50
"""Degrees. The network has seen few profiles, and takes the cheek in one for a hand."""

# Logits up to which a pixel is free, and from which it is wholly covered. To paint over a finger
# shows more than to leave a spot of the cheek as it was.
_FREE, _COVERED = -2.0, -0.5


def shares(
    picture: Picture, mouth: Window, origin: tuple[int, int], size: tuple[int, int]
) -> NDArray[np.float32]:
    """How much of each pixel is covered, in a (width, height) region at ``origin``.

    Past the network's window, what reaches its edge goes on.
    """
    window = layout.WIDTH, layout.HEIGHT
    cells = layout.load().run(picture, mouth.warp(*window, layout.SPAN), *window)
    rows, columns = np.multiply(cells.shape[:2], layout.SPLIT).tolist()
    split = cells.reshape(*cells.shape[:2], layout.SPLIT, layout.SPLIT)
    logits = split.swapaxes(1, 2).reshape(rows, columns)
    to_region = np.reshape(mouth.warp(columns, rows, layout.SPAN), (2, 3))
    to_region[:, 2] -= origin
    placed = cv2.warpAffine(logits, to_region, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray((placed - _FREE) / (_COVERED - _FREE), np.float32).clip(0, 1)
