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

    Every scheme is unbiased; ``systematic`` adds the least noise and ``multinomial`` the most.
    NaN counts as no weight, and when no particle has weight all count the same.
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
    """1 / sum(w^2) of the normalized weights: N when they are equal, 1 when one has it all."""
    return _native.effective_sample_size(np.ascontiguousarray(log_weights, float))
