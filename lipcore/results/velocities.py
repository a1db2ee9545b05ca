"""How fast values change along a track."""

import numpy as np
from numpy.typing import NDArray

# A quartic is fitted to the frames within this many seconds, and at least two on either side. It
# keeps the speed of speech, where a plain difference loses a sixth at 4 Hz and 25 fps, and at high
# frame rates it does not magnify jitter.
_REACH, _LEAST_FRAMES = 0.025, 2
_DEGREE = 4
_CHUNK = 4096  # rows fitted at once, which bounds the temporary arrays


def slopes(
    values: NDArray[np.float64], times: NDArray[np.float64], goes_on: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The change a second of (rows, columns) values, centered on each row.

    ``goes_on`` says of each row but the last whether the next is of the same unbroken run. No slope
    reaches out of a run. At its ends the slope is that toward the neighbor; a lone row has NaN.
    """
    result = np.full(values.shape, np.nan)
    if not goes_on.any():
        return result
    rows = np.arange(len(times))
    starts = np.flatnonzero(np.r_[True, ~goes_on])
    run = np.searchsorted(starts, rows, side="right") - 1
    before, after = rows - starts[run], np.r_[starts[1:], len(rows)][run] - 1 - rows

    step = np.median(np.diff(times)[goes_on])
    widest = max(_LEAST_FRAMES, int(_REACH / step + 0.01))
    room = np.minimum(np.minimum(before, after), widest)
    stencils = [((before == 0) & (after > 0), [0, 1]), ((after == 0) & (before > 0), [-1, 0])]
    stencils += [(room == n, list(range(-n, n + 1))) for n in np.unique(room[room > 0])]
    for chosen, offsets in stencils:
        for part in np.array_split(rows[chosen], np.count_nonzero(chosen) // _CHUNK + 1):
            near = part[:, None] + offsets
            weights = _slope_weights(times[near] - times[part, None])
            result[part] = np.einsum("rn,rnc->rc", weights, values[near] - values[part, None])
    return result


def _slope_weights(delays: NDArray[np.float64]) -> NDArray[np.float64]:
    """For (rows, n) times: what to weigh their values with, for the fitted slope at time 0."""
    span = delays[:, -1:] - delays[:, :1]
    powers = np.ones((*delays.shape, min(_DEGREE + 1, delays.shape[1])))
    powers[..., 1:] = (delays / span)[..., None]
    powers = powers.cumprod(axis=-1)
    transposed = powers.swapaxes(1, 2)
    return np.linalg.solve(transposed @ powers, transposed)[:, 1] / span
