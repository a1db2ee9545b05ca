"""From potential fields to a contour (Ozgur et al., sections 2.5 and 3.3)."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry import contours
from lipcore.media.region import Region
from lipcore.refine.ellipses import Ellipses
from lipcore.refine.fields import Field
from lipcore.settings import ColorSettings


def stopping(region: Region, settings: ColorSettings) -> Field:
    """g(x) of eq. 6: near 0 on edges."""
    gray: Field = cv2.cvtColor(region.pixels, cv2.COLOR_RGB2GRAY) / settings.gradient_unit
    smooth = cv2.GaussianBlur(gray, (0, 0), settings.smoothing)
    slopes = (cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1))
    return 1 / (1 + cv2.magnitude(*slopes) ** settings.stopping_power)


def evolve(
    region: Region,
    ellipses: Ellipses,
    potentials: Sequence[Field],
    settings: ColorSettings,
    duration: float | None,
) -> Field:
    """phi after eq. 4-5 have run for ``duration``, from an ellipse through the corners."""
    start = ellipses.field(settings.start_ellipse) - 1
    speed = -settings.field_weight * np.sum(potentials, axis=0)
    return kernels.evolve_level_set(
        start, speed, stopping(region, settings), settings.curvature, duration
    )


def largest_component(phi: Field) -> NDArray[np.bool_]:
    """The largest piece of the inside, with its holes filled."""
    outlines = cv2.findContours(
        (phi < 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    mask = np.zeros(phi.shape, np.uint8)
    if outlines:
        cv2.drawContours(mask, [max(outlines, key=cv2.contourArea)], 0, (1,), cv2.FILLED)
    return mask.view(bool)


def contour(phi: Field, mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The 32 points along where phi crosses zero above and below a component, column by column."""
    columns = np.flatnonzero(mask.any(axis=0))
    padded = np.pad(phi, 1, constant_values=1)
    last = len(mask) - 1
    arcs = []
    for rows, step in ((mask.argmax(axis=0), -1), (last - mask[::-1].argmax(axis=0), 1)):
        inside, outside = (padded[rows[columns] + 1 + each, columns + 1] for each in (0, step))
        arcs.append(
            np.c_[columns, rows[columns] + step * inside / (inside - np.maximum(outside, 0))]
        )
    left, right = (
        (arcs[0][end] + arcs[1][end]) / 2 + (side, 0) for end, side in ((0, -0.5), (-1, 0.5))
    )
    return contours.from_lines(*(np.r_[[left], arc, [right]] for arc in arcs))
