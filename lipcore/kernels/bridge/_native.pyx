# cython: language_level=3, boundscheck=False, wraparound=False
"""The bridge to csrc/: check sizes, allocate, release the GIL."""

cimport cython
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc

import math

import numpy as np

include "dispatch.pxi"
include "numbers.pxi"
include "cascade.pxi"
include "contours.pxi"
include "gmm.pxi"
include "level_set.pxi"
include "particles.pxi"
include "picture.pxi"
include "window.pxi"
include "network.pxi"
include "proposals.pxi"
include "lips.pxi"
include "parts.pxi"
include "raster.pxi"
include "belief.pxi"
include "flow.pxi"
include "glance.pxi"
include "jump.pxi"
include "pursuit.pxi"
