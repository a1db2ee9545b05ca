"""Gaussian mixtures with diagonal covariances, and their adaptation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.files import Arrays


class Mixture(NamedTuple):
    """Weights (K,), means (K, D) and variances (K, D)."""

    weights: NDArray[Any]
    means: NDArray[Any]
    variances: NDArray[Any]

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: int) -> "Mixture":
        """From a model file's arrays, checked."""
        mixture = cls(*(arrays[name].astype(float) for name in cls._fields))
        mixture.log_likelihood(np.zeros(dimensions))
        return mixture

    def log_likelihood(self, features: NDArray[Any]) -> NDArray[np.float64]:
        """log p(c) for (..., D) features (Ozgur et al., eq. 1)."""
        return kernels.gmm_log_likelihood(features, *self)

    def adapted(self, samples: NDArray[Any], relevance: float) -> "Mixture":
        """MAP adaptation to (N, D) samples, as in Reynolds, Quatieri and Dunn (2000).

        A component that explains ``relevance`` samples (rho) moves half way to them.
        """
        if not len(samples):
            return self
        values = samples.T.astype(float)
        distances = ((values - self.means[..., None]) ** 2 / self.variances[..., None]).sum(axis=1)
        priors = np.log(self.weights + 1e-300) - np.log(self.variances).sum(axis=1) / 2
        logs = priors[:, None] - distances / 2
        shares = np.exp(logs - logs.max(axis=0))
        shares /= shares.sum(axis=0)
        counts = shares.sum(axis=1)
        totals = (counts + relevance)[:, None]
        means = (shares @ values.T + relevance * self.means) / totals
        squares = (shares @ values.T**2 + relevance * (self.variances + self.means**2)) / totals
        weights = (counts**2 / len(samples) + relevance * self.weights) / totals[:, 0]
        return Mixture(
            weights / weights.sum(), means, np.maximum(squares - means**2, self.variances / 100)
        )
