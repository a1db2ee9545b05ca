"""Random views of mouths, stacked into tall pictures so that patches are cut from many at once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import progress
from lipcore.geometry.contours import MIRRORED, POINTS
from lipcore.models import patches
from lipcore.models.dbn import Values
from lipcore.observe.dbn import EXTENT
from lipcore.results import measures
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.training.dbn.schooling import Lesson
from lipcore.training.synthetic.mouth_views import MouthViews
from lipcore.windows import ComplexPoints, as_complex

_VIEWS = 128  # on a sheet
_COVERED = 0.15  # the share of views with something in front


class Sheet(NamedTuple):
    """Views one above the other, and for each its labels."""

    rgb: NDArray[np.uint8]
    contours: ComplexPoints
    """(N, 64), on the sheet. A view of something else has some other view's lips."""
    stages: NDArray[np.intp]
    visible: Values
    """The share of the lips that can be seen; 0 where there are none."""

    def pixels(self) -> Values:
        """As ``patches`` takes them."""
        return patches.opponent(self.rgb.astype(np.float32))

    def shrunk(self, scale: float) -> "Sheet":
        """The same views, smaller."""
        rgb = cv2.resize(self.rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        half = 0.5 + 0.5j
        return self._replace(
            rgb=np.asarray(rgb, np.uint8), contours=(self.contours + half) * scale - half
        )

    def mirrored(self) -> "Sheet":
        """The same views, left for right."""
        swapped = self.contours[:, np.r_[MIRRORED, POINTS + MIRRORED]]
        return self._replace(
            rgb=np.asarray(cv2.flip(self.rgb, 1), np.uint8),
            contours=self.rgb.shape[1] - 1 - swapped.conj(),
        )


def both_ways(lesson: Callable[[Sheet], Lesson]) -> Callable[[Sheet], Lesson]:
    """Take a lesson from a sheet's mirror image too, which is cheaper than drawing another."""

    def doubled(sheet: Sheet) -> Lesson:
        inputs, targets = zip(lesson(sheet), lesson(sheet.mirrored()), strict=True)
        return np.concatenate(inputs), np.concatenate(targets)

    return doubled


def sheets(
    bank: Bank,
    things: Bank | None,
    shares: dict[str, float],
    count: int,
    rng: np.random.Generator,
    size: int = patches.MOUTH_SIZE,
) -> Iterator[Sheet]:
    """``count`` views of mouths that are ``size`` pixels wide, from groups by their ``shares``."""
    width, height = (round(size * side) for side in EXTENT)
    views = MouthViews(bank, rng, width, height, EXTENT[0], things, covered=_COVERED, astray=0.1)
    labelled = bank.table["lips"][np.isfinite(bank.table["lips"][:, 0, 0, 0])]
    spare = (as_complex(labelled) - mouths.MIDDLE) / mouths.MOUTH_SIZE
    rows = np.sort(bank.draw(shares, count, rng))  # in order, the bank is read in one pass
    for first in progress.each(range(0, count, _VIEWS), "views"):
        drawn = [views.view(row) for row in rows[first : first + _VIEWS]]
        lips = as_complex(np.array([view.lips for view in drawn]))
        missing = np.isnan(lips[:, 0, 0])
        lips[missing] = spare[rng.integers(len(spare), size=missing.sum())]
        middles = complex(width - 1, height - 1) / 2 + 1j * height * np.arange(len(drawn))
        yield Sheet(
            np.concatenate([view.pixels for view in drawn]),
            (lips.reshape(len(lips), -1) * size + middles[:, None]).astype(np.complex64),
            stages_of(lips[..., None].view(np.float32)),
            np.array([view.visible for view in drawn]),
        )


def stages_of(lips: Values) -> NDArray[np.intp]:
    """The stages of (N, 2, 32, 2) labels: 0 closed, 1 semi-open, 2 open."""
    return np.array([measures.stage_number(max(mouths.gap(each), 0)) for each in lips], np.intp)
