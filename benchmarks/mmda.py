"""Our reimplementation of MMDA, the baseline of Carneiro and Nascimento, from their outline of it.

A given first contour trains a Fisher lip/skin classifier. In each frame, lines along the predicted
contour's normals give candidate edges, and a Kalman filter for each motion model takes them in by
probabilistic data association. The models are mixed by their likelihoods.
"""

import cv2
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import peers
from lipcore import Lips
from lipcore.geometry import contours
from lipcore.geometry.contours import POINTS, Points
from lipcore.media.region import values_at

_STEPS = np.linspace(-1, 1, 41)
_GATE = 0.25  # a line's reach, in mouth widths
_CANDIDATES = 3
_EDGE_NOISE = 0.02
_CLUTTER = 0.3
_STAY = 0.8
# The state is a shift, a linear map's four entries and two bends, in first widths. Each model's
# steps:
_MODELS = np.array(
    [
        [0.02, 0.02, 0.01, 0.01, 0.01, 0.01, 0.004, 0.004],  # at rest
        [0.08, 0.08, 0.03, 0.03, 0.03, 0.02, 0.004, 0.004],  # the head moves
        [0.02, 0.03, 0.03, 0.01, 0.01, 0.2, 0.03, 0.03],  # the mouth opens or shuts
    ]
)


class Mmda:
    """Tracks the outer contour from the first frame's."""

    def __init__(self, rgb: peers.Rgb, outer: Points) -> None:
        self._width = float(np.ptp(outer[:, 0]))
        x, y = ((outer - outer.mean(axis=0)) / self._width).T
        one, zero, bulge = np.ones(POINTS), np.zeros(POINTS), (1 - 4 * x**2).clip(0)
        upper = np.arange(POINTS) < contours.RIGHT
        modes = [
            (one, zero),
            (zero, one),
            (x, zero),
            (y, zero),
            (zero, x),
            (zero, y),
            (zero, bulge * upper),
            (zero, bulge * ~upper),
        ]
        self._first, self._basis = outer, np.transpose(modes, (2, 1, 0)) * self._width
        self._state, self._covariance = np.zeros(8), np.eye(8) * 1e-4
        self._velocity, self._odds = np.zeros(8), np.ones(len(_MODELS)) / len(_MODELS)

        colors = self._profiles(rgb, outer)
        inside, outside = colors[:, 14:19].reshape(-1, 3), colors[:, 22:32].reshape(-1, 3)
        labels = np.r_[np.ones(len(inside)), np.zeros(len(outside))]
        self._fisher = LinearDiscriminantAnalysis(priors=(0.5, 0.5)).fit(
            np.r_[inside, outside], labels
        )

    def _profiles(self, rgb: peers.Rgb, contour: Points) -> Points:
        """Colors along each normal, relative to the brightness around the mouth."""
        lines = (
            contour[:, None]
            + contours.normals(contour)[:, None] * (_STEPS * _GATE * self._width)[:, None]
        )
        colors = np.log(values_at(cv2.blur(rgb, (3, 3)), lines) + 8.0)
        return colors - colors.mean()

    def __call__(self, rgb: peers.Rgb) -> list[Lips]:
        predicted = self._state + self._velocity
        contour = self._first + self._basis @ predicted
        lipness = np.tanh(
            (self._profiles(rgb, contour) @ self._fisher.coef_[0] + self._fisher.intercept_) / 2
        )
        drops = cv2.filter2D(
            lipness,
            -1,
            np.array([[1, 1, 1, 1, 0, -1, -1, -1, -1]]) / 8,
            borderType=cv2.BORDER_REPLICATE,
        )
        peaks = np.where(drops == cv2.dilate(drops, np.ones((1, 5))), drops, 0).clip(0)
        best = np.argsort(-peaks, axis=1)[:, :_CANDIDATES]
        offsets, strengths = _STEPS[best] * _GATE, np.take_along_axis(peaks, best, axis=1) ** 2
        rows = np.einsum("pa,pas->ps", contours.normals(contour), self._basis) / self._width

        updates = [
            self._associate(rows, offsets, strengths, self._covariance + np.diag(steps**2))
            for steps in _MODELS
        ]
        changes, covariances, evidence = map(np.array, zip(*updates, strict=True))
        odds = (_STAY * self._odds + (1 - _STAY) / len(_MODELS)) * np.exp(evidence - evidence.max())
        self._odds = odds / odds.sum()
        change = self._odds @ changes
        self._covariance = np.tensordot(self._odds, covariances, 1) + (
            changes - change
        ).T * self._odds @ (changes - change)
        state = np.r_[(predicted + change)[:2], 0.98 * (predicted + change)[2:]]
        self._velocity[:2], self._state = 0.8 * (state - self._state)[:2], state
        return [
            Lips(
                (self._first + self._basis @ state).astype(np.float32), None, rgb.shape[:2], 1, None
            )
        ]

    @staticmethod
    def _associate(
        rows: Points, offsets: Points, strengths: Points, prior: Points
    ) -> tuple[Points, Points, float]:
        """Weigh each line's candidates, update, and repeat as the estimate sharpens."""
        change, covariance = np.zeros(len(prior)), prior
        for _ in range(4):
            spread = np.einsum("ps,st,pt->p", rows, covariance, rows)[:, None] + _EDGE_NOISE**2
            odds = (
                strengths
                * np.exp(-((offsets - (rows @ change)[:, None]) ** 2) / (2 * spread))
                / np.sqrt(spread)
            )
            total = odds.sum(axis=1) + _CLUTTER
            shares = odds / total[:, None]
            found = shares.sum(axis=1) + 1e-9
            mean = (shares * offsets).sum(axis=1) / found
            scatter = (shares * (offsets - mean[:, None]) ** 2).sum(axis=1) / found
            precision = found / (_EDGE_NOISE**2 + scatter)
            covariance = np.linalg.inv(np.linalg.inv(prior) + rows.T * precision @ rows)
            change = covariance @ rows.T @ (precision * mean)
        complexity = (
            change @ np.linalg.solve(prior, change)
            + np.linalg.slogdet(prior)[1]
            - np.linalg.slogdet(covariance)[1]
        )
        return change, covariance, float(np.log(total).sum() - complexity / 2)
