"""What the model sees of lips and of sound: their changes, without the person and the room."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.results.tracks import Track
from lipcore.speech.sound import loudness

Steps = NDArray[np.floating[Any]]
"""(steps, channels), at ``sound.RATE``. NaN where nothing is known."""

LENGTHS = (
    *("aperture", "spread", "inner_width", "outer_height"),
    *("upper_thickness", "lower_thickness"),
)
AREAS = ("opening_area", "lip_area")

_SLOW = 51  # steps: what lasts over a second is the person, the pose or the room
_CONTEXT = 151  # steps over which the size of movements and of the sound's changes is judged
_LONGEST_STEP = 0.21  # seconds between two frames, over which no movement can be made out
# For each measure, in spreads: how far it typically moves in speech.
_TYPICAL = np.array([0.06, 0.03, 0.2, 0.06, 0.015, 0.02, 0.1, 0.02], np.float32)
_STILL = 0.3  # of typical movement: anything smaller is not magnified, since it is mostly noise
_STEADY = 3.0  # dB: the same for the sound
_DEPTH = 40  # dB under the loudness nearby, below which a band holds only the room


def shapes(person: Track, times: NDArray[np.float64]) -> Steps:
    """A person's measures in pixels, as lengths, at some times."""
    measures = person.measures
    columns = [measures[name] for name in LENGTHS]
    columns += [np.sqrt(np.maximum(measures[name], 0)) for name in AREAS]
    values = np.stack(
        [np.interp(times, person.times, each, np.nan, np.nan) for each in columns], axis=1
    )
    steps = np.diff(person.times, prepend=person.times[0], append=person.times[-1])
    values[steps[np.searchsorted(person.times, times)] > _LONGEST_STEP] = np.nan
    return values.astype(np.float32)


def movement(shapes: Steps) -> Steps:
    """The lips' quick changes, in units of their usual size. 0 where the lips are unknown."""
    spread = moving_mean(shapes[:, [LENGTHS.index("spread")]], _SLOW)
    with np.errstate(invalid="ignore", divide="ignore"):
        changes = (shapes - moving_mean(shapes, _SLOW)) / (spread * _TYPICAL)
    return _leveled(changes, _STILL)


def voice(levels: Steps) -> Steps:
    """The bands' quick changes, in units of their usual size. 0 where there is no sound."""
    power = 10 ** (loudness(levels)[:, None] / 10)
    floor = moving_mean(power, _CONTEXT) * 10 ** (-_DEPTH / 10)
    audible = 10 * np.log10(10 ** (levels / 10) + floor)
    return _leveled(audible - moving_mean(audible, _SLOW), _STEADY)


def _leveled(changes: Steps, floor: float) -> Steps:
    size = moving_mean(np.mean(changes**2, axis=1, keepdims=True), _CONTEXT)
    return np.nan_to_num(changes / np.sqrt(size + floor**2), posinf=0, neginf=0)


def moving_mean(values: Steps, length: int) -> Steps:
    """Over an odd number of steps, leaving out those that are not known."""
    known = np.isfinite(values).all(axis=1, keepdims=True)
    sums = np.zeros((len(values) + 1, values.shape[1] + 1))
    np.cumsum(np.where(known, np.hstack([values, known]), 0), axis=0, dtype=float, out=sums[1:])
    steps, half = np.arange(len(values)), length // 2
    totals = sums[np.minimum(steps + half + 1, len(values))] - sums[np.maximum(steps - half, 0)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return (totals[:, :-1] / totals[:, -1:]).astype(np.float32)
