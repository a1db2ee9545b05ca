"""The log-likelihood field of a Gaussian mixture."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.kernels import _native


def gmm_log_likelihood(
    features: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike
) -> NDArray[np.float64]:
    """log p(c) of each feature vector under a diagonal Gaussian mixture (Ozgur et al., eq. 1).

    Parameters
    ----------
    features : (..., D) array_like
        The vectors c, such as a picture's colors.
    weights : (K,) array_like
        Each component's share.
    means, variances : (K, D) array_like
        Each component's mean and the diagonal of its covariance.

    Returns
    -------
    (...) float64 array
        It is NaN where a feature is, and stays finite far from every component.

    Examples
    --------
    The density of a standard normal distribution at 0 and at 1:

    >>> field = lipcore.kernels.gmm_log_likelihood([[0], [1]], [1], [[0]], [[1]])
    >>> np.exp(field).round(3).tolist()
    [0.399, 0.242]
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
