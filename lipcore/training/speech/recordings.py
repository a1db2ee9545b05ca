"""Clips of people talking, reduced to lip measures and band levels, and varied copies of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import lipcore
from lipcore.speech import features, sound
from lipcore.speech.features import Steps
from lipcore.speech.matching import MARGIN_STEPS

WINDOW = 56
"""Steps in a training example: about the shortest of GRID's sentences."""

_SPEECH_RANGE = 22  # dB under the loudest step, down to which a step counts as speech
_LONGEST_REST = 25  # steps of the silence before and after the speech that an example may hold


@dataclass(frozen=True, eq=False)
class Recording:
    """One person's lips and voice, step for step."""

    dataset: str
    person: str
    shapes: Steps
    levels: Steps

    def __len__(self) -> int:
        return len(self.shapes)

    def part(self, first: int, count: int) -> tuple[Steps, Steps]:
        """Some steps' shapes, and their levels with the margins that ``agreement`` takes."""
        padded = np.pad(self.levels, ((MARGIN_STEPS,) * 2, (0, 0)), constant_values=np.nan)
        shapes = self.shapes[first : first + count]
        return shapes, padded[first : first + len(shapes) + 2 * MARGIN_STEPS]

    def synced(self, lag: float) -> "Recording":
        """With the lips delayed by ``lag`` steps, which is how late the sound was."""
        return replace(self, shapes=_at(self.shapes, np.arange(len(self)) - lag))


def record(path: Path, dataset: str, person: str, *, smooth: bool) -> Recording:
    """Track a clip of one person, and listen to it."""
    track = lipcore.track(path, smooth=smooth)
    levels = sound.read(path, 0, track.times[-1]).levels.astype(np.float32)
    shapes = features.shapes(track, np.arange(len(levels)) / sound.RATE)
    return Recording(dataset, person, shapes, levels)


def example(
    recording: Recording, others: Sequence[Recording], rng: np.random.Generator
) -> tuple[Steps, Steps]:
    """``WINDOW`` steps of movement and of voice, at another pace, in another voice and room."""
    pace = min(np.exp(rng.uniform(-0.25, 0.35)), (len(recording) - 2) / WINDOW)
    steps = np.arange(rng.random(), len(recording) - 1, pace)
    shapes, levels = _at(recording.shapes, steps), _at(recording.levels, steps)

    # Long silences around a sentence would teach only that lips rest when nothing is heard.
    loudness = sound.loudness(levels)
    spoken = np.flatnonzero(loudness > loudness.max() - _SPEECH_RANGE)
    first = np.clip(spoken[0] - rng.integers(_LONGEST_REST), 0, len(steps) - WINDOW)
    kept = slice(first, max(spoken[-1] + rng.integers(_LONGEST_REST), first + WINDOW))

    neighbor = others[int(rng.integers(len(others)))]
    levels = _in_a_room(_other_voice(levels, rng), neighbor.levels, rng)
    movement, voice = features.movement(shapes[kept]), features.voice(levels[kept])
    start = rng.integers(len(movement) - WINDOW + 1)
    return movement[start : start + WINDOW], voice[start : start + WINDOW]


def _other_voice(levels: Steps, rng: np.random.Generator) -> Steps:
    """With the formants of a longer or shorter throat, and another microphone's tone."""
    bands = np.arange(sound.BANDS)
    warped = _at(levels.T, bands * rng.uniform(0.9, 1.1) + rng.uniform(-1.5, 1.5)).T
    return warped + np.interp(bands, np.linspace(0, bands[-1], 5), rng.normal(0, 6, 5))


def _in_a_room(levels: Steps, neighbor: Steps, rng: np.random.Generator) -> Steps:
    """With an echo, noise and someone else's talk, each by chance."""
    dry = 10 ** (levels / 10)
    power, mean = dry.copy(), dry.mean(axis=0)
    if rng.random() < 0.5:
        echo, decay = rng.uniform(0, 0.3), rng.uniform(0.3, 0.8)
        for delay in range(1, 13):
            power[delay:] += echo * decay ** (delay - 1) * dry[:-delay]
    if rng.random() < 0.6:
        flatter = mean**0.6 * mean.mean() ** 0.4
        power += flatter * 10 ** rng.uniform(-3, -0.5) * rng.gamma(3, 1 / 3, power.shape)
    if rng.random() < 0.2:
        talk = np.roll(10 ** (neighbor / 10), rng.integers(len(neighbor)), axis=0)
        talk *= mean.sum() / talk.mean(axis=0).sum() * 10 ** rng.uniform(-2, -0.7)
        power += np.resize(talk, power.shape)
    return (10 * np.log10(power)).astype(np.float32)


def _at(values: Steps, places: NDArray[np.floating]) -> Steps:
    """Rows between rows. The first and the last repeat."""
    places = np.clip(places, 0, len(values) - 1.001)
    before = places.astype(int)
    share = (places - before)[:, None].astype(np.float32)
    return values[before] * (1 - share) + values[before + 1] * share
