"""Resampling for particle filters."""

import operator
import os
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.kernels import _native

Scheme = Literal["systematic", "stratified", "multinomial", "residual"]
_SCHEMES = get_args(Scheme)  # in the order of lc_scheme


def resample(
    log_weights: ArrayLike,
    scheme: Scheme = "systematic",
    seed: "int | np.random.Generator | None" = None,
) -> NDArray[np.int64]:
    """Draw N sorted indices from N unnormalized log weights.

    Parameters
    ----------
    log_weights : (N,) array_like
        NaN counts as no weight. When no particle has weight, all count the same.
    scheme : {"systematic", "stratified", "multinomial", "residual"}
        Every scheme is unbiased. ``"systematic"`` adds the least noise, ``"multinomial"`` the most.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same indices. By default they differ from call to call.

    Returns
    -------
    (N,) int64 array
        The particles that live on, each as often as it was drawn.

    Examples
    --------
    >>> lipcore.kernels.resample([np.log(3), -np.inf, 0, -np.inf], seed=0).tolist()
    [0, 0, 0, 2]
    """
    if scheme not in _SCHEMES:
        raise ValueError(f"scheme must be one of {_SCHEMES}, not {scheme!r}")
    if seed is None:
        bits = int.from_bytes(os.urandom(8))
    elif isinstance(seed, int | np.integer):
        bits = operator.index(seed) % 2**64
    else:
        bits = seed.bit_generator.random_raw()
    return _native.resample(np.ascontiguousarray(log_weights, float), _SCHEMES.index(scheme), bits)


def effective_sample_size(log_weights: ArrayLike) -> float:
    """How many equal particles some weighted ones are worth: 1 / sum(w^2), with sum(w) = 1.

    Parameters
    ----------
    log_weights : (N,) array_like
        Unnormalized, as for :func:`resample`.

    Returns
    -------
    float
        N when the weights are equal, and 1 when one particle has it all.

    Examples
    --------
    >>> round(lipcore.kernels.effective_sample_size([0, 0, -np.inf]), 3)
    2.0
    """
    return _native.effective_sample_size(np.ascontiguousarray(log_weights, float))
