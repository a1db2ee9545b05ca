"""Sound as the levels of a few frequency bands."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipcore.errors import InputError
from lipcore.files import StrPath

SAMPLE_RATE = 16_000
RATE = 50
"""Steps a second, of the sound's levels and of everything that is compared with them."""
BANDS = 24
SILENCE = -100.0
"""The level of digital silence, in dB below full scale."""

_HOP, _WINDOW = SAMPLE_RATE // RATE, 512
_LOWEST, _HIGHEST = 100, 7000  # Hz: above hum, and below where codecs cut off
_BATCH = 4 * SAMPLE_RATE  # samples transformed at once
_SHORTEST_PAUSE = 0.2  # seconds; the closure of a stop is shorter
_PAUSE_LEVEL = 0.3  # of the way, in dB, from a stretch's background up to its speech
_LEAST_CONTRAST = 10  # dB from background to speech, below which nothing stands out


@dataclass(frozen=True, eq=False)
class Sound:
    """What ``listen`` keeps of a sound: 9 MB an hour.

    Attributes
    ----------
    levels : ndarray
        (steps, 24) in dB below full scale, in mel bands, 50 steps a second.
    start : float
        The time of the first step, in seconds.
    """

    levels: NDArray[np.float16]
    start: float

    def steps(self, first: int, count: int) -> NDArray[np.float32]:
        """The levels of ``count`` steps from the ``first``; NaN outside the sound."""
        levels = np.full((count, BANDS), np.nan, np.float32)
        inside = self.levels[max(first, 0) : max(first + count, 0)]
        levels[max(-first, 0) :][: len(inside)] = inside
        return levels


def listen(blocks: Iterable[NDArray[np.int16]], start: float = 0.0) -> Sound:
    """Reduce a stream of samples to what ``match`` and ``pauses`` need.

    Parameters
    ----------
    blocks : iterable of ndarray
        16 kHz mono ``int16`` samples, in pieces of any size.
    start : float
        The time of the first sample, on the clock of the track that it will be matched with.

    Returns
    -------
    Sound

    Examples
    --------
    >>> from lipcore import speech
    >>> speech.listen([np.zeros(16_000, np.int16)]).levels.shape
    (50, 24)
    """
    lead = np.zeros(_WINDOW // 2, np.int16)  # so that a window is centered on its step
    waiting, count, levels = [lead], len(lead), []
    for block in blocks:
        if block.dtype != np.int16 or block.shape not in ((block.size,), (block.size, 1)):
            raise ValueError(f"a block must be mono int16, not {block.dtype} {block.shape}")
        for at in range(0, len(block), _BATCH):
            waiting.append(block[at : at + _BATCH].flatten())
            count += len(waiting[-1])
            if count >= _BATCH:
                samples = np.concatenate(waiting)
                levels.append(_levels(samples))
                waiting = [samples[len(levels[-1]) * _HOP :]]
                count = len(waiting[0])
    levels.append(_levels(np.concatenate([*waiting, lead[1:]])))
    return Sound(np.concatenate(levels), start)


def read(video: StrPath, start: float, end: float) -> Sound:
    """``listen`` to a stretch of a video's sound.

    Parameters
    ----------
    video : str or path
        A file with a sound track.
    start, end : float
        Seconds, as in ``Track.times``. Outside the sound track it is silent.

    Returns
    -------
    Sound

    Examples
    --------
    >>> from lipcore import speech
    >>> speech.read("talk.mp4", 0, 0.5).levels.shape
    (25, 24)
    """
    from lipcore.media import audio  # PyAV is slow to import

    if not -np.inf < start <= end < np.inf:
        raise ValueError(f"there is no stretch from {start} to {end} s")
    if not audio.has_audio(path := Path(video)):
        raise InputError(f"{path}: the video has no sound")

    def blocks() -> Iterator[NDArray[np.int16]]:
        left = round((end - start) * SAMPLE_RATE)
        with closing(audio.read(path, start, SAMPLE_RATE, 1)) as endless:
            for block in endless:
                yield block[:left]
                if (left := left - len(block)) <= 0:
                    return

    return listen(blocks(), start)


def pauses(sound: Sound, start: float, end: float) -> NDArray[np.float64]:
    """The quiet stretches of 0.2 s or more between two times.

    Parameters
    ----------
    sound : Sound
        From ``listen``.
    start, end : float
        Seconds. Quiet is judged against the speech and the background between them.

    Returns
    -------
    ndarray
        (N, 2) start and end times. None where the sound is steady throughout.

    Examples
    --------
    >>> from lipcore import speech
    >>> noise = np.random.default_rng(0).integers(-999, 999, 16_000, np.int16)
    >>> sound = speech.listen([noise, np.zeros(8000, np.int16), noise])
    >>> speech.pauses(sound, 0, 2.5).round(1).tolist()
    [[1.0, 1.5]]
    """
    first, last = (max(round((time - sound.start) * RATE), 0) for time in (start, end))
    levels = loudness(sound.levels[first:last].astype(np.float32))
    if len(levels) == 0:
        return np.empty((0, 2))
    background, speech = np.percentile(levels, (2, 90))
    if speech - background < _LEAST_CONTRAST:
        return np.empty((0, 2))
    background = max(background, speech - 50)  # digital silence says nothing of the room
    quiet = levels < background + _PAUSE_LEVEL * (speech - background)
    runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_PAUSE * RATE]
    return sound.start + (first + runs) / RATE


def loudness(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The level of all bands together, in dB."""
    return 10 * np.log10((10 ** (levels / 10)).sum(axis=-1))


def _levels(samples: NDArray[np.int16]) -> NDArray[np.float16]:
    """Of each whole window."""
    if len(samples) < _WINDOW:
        return np.empty((0, BANDS), np.float16)
    taper, bands = _filters()
    windows = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP]
    spectrum = np.fft.rfft(windows * taper)
    power = (spectrum.real**2 + spectrum.imag**2) @ bands
    return (10 * np.log10(power + 10 ** (SILENCE / 10))).astype(np.float16)


@cache
def _filters() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The window's taper, scaled to full scale, and triangular bands on the mel scale."""
    taper = np.hanning(_WINDOW)
    pitch = _pitch(np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE))
    edges, width = np.linspace(_pitch(_LOWEST), _pitch(_HIGHEST), BANDS + 2, retstep=True)
    bands = np.maximum(1 - np.abs(pitch[:, None] - edges[1:-1]) / width, 0)
    return (taper / (taper.sum() * 2**14)).astype(np.float32), bands.astype(np.float32)


def _pitch(hertz: ArrayLike) -> NDArray[np.float64]:
    """The mel scale, but for a factor."""
    return np.log1p(np.divide(hertz, 700))
