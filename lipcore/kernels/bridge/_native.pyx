# cython: language_level=3, boundscheck=False, wraparound=False
"""The bridge to csrc/: check sizes, allocate, release the GIL."""

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t

import numpy as np

include "dispatch.pxi"
include "fill.pxi"
include "picture.pxi"
include "network.pxi"
