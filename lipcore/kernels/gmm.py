"""The log-likelihood field of a Gaussian mixture."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.kernels import _native


def gmm_log_likelihood(
    features: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike
) -> NDArray[np.float64]:
    """log p(c) of each feature vector under a diagonal Gaussian mixture (Ozgur et al., eq. 1).

    ``features`` is (..., D), ``weights`` (K,), and ``means`` and ``variances`` (K, D). The result
    has shape (...). It is NaN where a feature is, and stays finite far from every component.
    """
    features = np.atleast_1d(features)
    dtype = np.float32 if np.can_cast(features.dtype, np.float32) else np.float64
    rows = features.reshape(math.prod(features.shape[:-1]), features.shape[-1])
    weights, means, variances = (
        np.ascontiguousarray(x, float) for x in (weights, means, variances)
    )
    if (weights.ndim, means.ndim, variances.ndim) != (1, 2, 2):
        raise ValueError("expected weights (K,), and means and variances (K, D)")
    field = _native.gmm(np.ascontiguousarray(rows, dtype), weights, means, variances)
    return field.reshape(features.shape[:-1])
