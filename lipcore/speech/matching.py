"""Whether a sound is a person's, and how late it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipcore.files import StrPath
from lipcore.results.tracks import Track
from lipcore.speech import features
from lipcore.speech.features import Steps
from lipcore.speech.model import Calibration, Towers, load
from lipcore.speech.sound import RATE, Sound

MARGIN = 1.0
"""The seconds of sound before and after a person's frames that ``match`` makes use of."""
MARGIN_STEPS = round(MARGIN * RATE)
LAGS = np.arange(-35, 36)
"""The offsets that are tried, in steps: half a second, and what a clean file may be off by."""

# Half of all videos are taken to be in sync within about 0.1 s, and the rest anywhere in reach.
_IN_SYNC = np.exp(-0.5 * (LAGS / (0.1 * RATE)) ** 2)
_LAG_PRIOR = (_IN_SYNC / _IN_SYNC.sum() + 1 / len(LAGS)) / 2
# How plainly people show their speech, against the usual: from one who mumbles, is small in the
# picture or talks only part of the time, to one in a studio; and how common each is.
_CLARITY = np.array([0.3, 0.6, 1.0, 1.4, 2.0])
_CLARITY_PRIOR = np.array([0.03, 0.1, 0.29, 0.29, 0.29])
_SHORTEST = RATE // 2  # steps with lips, under which nothing can be told
_PHRASE = 25  # steps over which lips and sound count as busy or at rest
_DRIFT = 101  # steps: a vector's mean over that long is the person's, not the speech's
_FRAME = 2  # steps: an offset is right within a frame at 25 fps
_SURE = 0.5  # the chance of being that right, from which an offset is told


@dataclass(frozen=True)
class Match:
    """How a person's lips go with a sound.

    Attributes
    ----------
    evidence : float
        The log odds that the sound is theirs. It does not saturate, so it ranks faces.
    offset : float
        Seconds by which the sound is late, within 0.7; NaN if it cannot be told.
    """

    evidence: float
    offset: float

    @property
    def speaking(self) -> float:
        """From 0 to 1: that the sound is theirs. Near 0.5 it cannot be told."""
        return float(1 + np.tanh(self.evidence / 2)) / 2


def match(sound: Sound, person: Track, *, model: StrPath | None = None) -> Match:
    """Compare a person's lip movements with a sound.

    Parameters
    ----------
    sound : Sound
        From ``listen``. It may be far longer than the person's rows.
    person : Track
        One person in one shot, at 5 fps or more. Frames without lips are left out. It takes about
        4 s of speech to be sure of a speaker, and 8 s for the offset.
    model : str or path, optional
        A speech model from the training recipe, in place of the shipped one.

    Returns
    -------
    Match

    Examples
    --------
    >>> from lipcore import speech
    >>> found = speech.match(speech.listen([np.zeros(16_000, np.int16)]), track)
    >>> found.speaking < 0.5, found.offset
    (True, nan)
    """
    if len(np.unique(person.frames)) < len(person):
        raise ValueError("a frame of this track has several faces: select one of its ids first")
    if len(person) == 0:
        return Match(0.0, np.nan)
    first = int(np.ceil((person.times[0] - sound.start) * RATE))
    last = int(np.floor((person.times[-1] - sound.start) * RATE))
    steps = np.arange(first, last + 1)
    shapes = features.shapes(person, sound.start + steps / RATE)
    levels = sound.steps(first - MARGIN_STEPS, len(steps) + 2 * MARGIN_STEPS)
    towers, calibration = load(model)
    return judge(*agreement(towers, shapes, levels), calibration)


def agreement(towers: Towers, shapes: Steps, levels: Steps) -> tuple[NDArray[np.float64], int]:
    """How well lips and sound agree at each of ``LAGS``, and over how many steps.

    ``levels`` reach ``MARGIN_STEPS`` further on either side than ``shapes``. The unit is the
    deviation that chance gives for this very pair, as their agreement at all other lags shows it.
    So neither rhythm nor a shared start and end pass for a match.
    """
    seen, heard = np.isfinite(shapes.sum(axis=1)), np.isfinite(levels.sum(axis=1))
    steps = min(int(seen.sum()), int(heard.sum()))
    if steps < _SHORTEST:
        return np.zeros(len(LAGS)), 0
    lips = _centered(towers.lips(features.movement(shapes)), seen)
    sound = _centered(towers.sound(features.voice(levels)), heard)
    agreed, chance = _correlation(lips, sound), _correlation(_busy(lips), _busy(sound))
    tried = MARGIN_STEPS + LAGS
    variance = (agreed**2).sum() * np.maximum(chance[tried], 0) / max(chance.sum(), 1e-9)
    # The floor keeps the rounding errors of a frozen face or a silence from being magnified.
    return agreed[tried] / np.sqrt(variance + 1e-3 * steps), steps


def log_odds(
    scores: NDArray[np.float64], steps: NDArray[np.int_] | int, calibration: Calibration
) -> NDArray[np.float64]:
    """For (..., lags) results of ``agreement``: the log odds of a match at each lag, against none.

    Without a match a score is normal around 0. With one, its mean grows as the root of the time.
    """
    means = calibration.strength * np.sqrt(steps)[..., None, None] * _CLARITY
    each = means * calibration.gain * scores[..., None] - means**2 / 2 + np.log(_CLARITY_PRIOR)
    return np.logaddexp.reduce(each, axis=-1) + np.log(_LAG_PRIOR)


def judge(scores: NDArray[np.float64], steps: int, calibration: Calibration) -> Match:
    """What a result of ``agreement`` says."""
    if steps == 0:
        return Match(0.0, np.nan)
    odds = log_odds(scores, steps, calibration)
    evidence, best = float(np.logaddexp.reduce(odds)), int(scores.argmax())
    if not 0 < best < len(LAGS) - 1:  # the true peak may lie out of reach
        return Match(evidence, np.nan)
    near = np.logaddexp.reduce(odds[max(best - _FRAME, 0) : best + _FRAME + 1])
    if np.exp(near - np.logaddexp(evidence, 0)) < _SURE:
        return Match(evidence, np.nan)
    before, peak, after = scores[best - 1 : best + 2]
    vertex = (before - after) / (2 * (before - 2 * peak + after))
    return Match(evidence, float(LAGS[best] + vertex) / RATE)


def _centered(vectors: Steps, known: NDArray[np.bool_]) -> Steps:
    vectors[~known] = np.nan
    return np.nan_to_num(vectors - features.moving_mean(vectors, _DRIFT))


def _busy(vectors: Steps) -> Steps:
    return features.moving_mean((vectors**2).sum(axis=1, keepdims=True), _PHRASE)


def _correlation(short: Steps, long: Steps) -> NDArray[np.float64]:
    """Entry ``n`` is the sum of ``short[t] @ long[t + n]``; negative ``n`` count from the end."""
    size = 1 << (len(short) + len(long)).bit_length()
    spectrum = np.zeros(size // 2 + 1, complex)
    for one, other in zip(short.T, long.T, strict=True):  # a channel at a time needs little memory
        spectrum += np.fft.rfft(one, size).conj() * np.fft.rfft(other, size)
    return np.fft.irfft(spectrum)
