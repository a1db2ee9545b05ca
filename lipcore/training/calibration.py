"""Fitting a ``Calibration``."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from lipcore.models.calibration import Calibration

_INVERSE_PENALTY = 100  # next to none: there are few cues and many results


def fit(cues: ArrayLike, overlaps: ArrayLike) -> Calibration:
    """From (N, cues) and each result's true overlap, which counts as that share of a success."""
    cues, overlaps = np.asarray(cues, float), np.asarray(overlaps, float)
    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
        np.r_[cues, cues], np.repeat([1, 0], len(cues)), np.r_[overlaps, 1 - overlaps]
    )
    return Calibration(np.r_[fitted.coef_[0], fitted.intercept_])
