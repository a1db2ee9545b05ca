"""The recipe's step for the model that matches lips to sound."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import optimize

from lipcore.errors import BrokenVideoError
from lipcore.files import Arrays
from lipcore.speech import matching
from lipcore.speech.model import Calibration, Towers
from lipcore.speech.sound import RATE
from lipcore.training.data import datasets
from lipcore.training.speech import recordings, towers
from lipcore.training.speech.recordings import WINDOW, Recording
from lipcore.training.workshop import Workshop

STEPS = 1200
_STUDIO = ("grid", "grid-s1")  # in sync as they come; they define an offset of 0
SENTENCES = 200  # of speaker 1's 1,000: more of one person adds nothing
_LARGEST_LAG = 10  # steps by which a training clip's sound may be off
_FOLDS = 2
_TRIAL_SECONDS = (1, 2, 4, 8)
_RIVALS = 4  # other people's lips that each trial's sound is tried with

Trial = tuple[np.ndarray, int, bool]
"""A result of ``agreement``, and whether lips and sound go together."""


def train_speech(shop: Workshop, rng: np.random.Generator) -> None:
    """Write speech.npz. It learns from the shipped tracker, so it comes after that one's steps."""
    steps = shop.scaled(STEPS)
    clips = in_sync(gather(shop.data, shop.used, shop.scaled(SENTENCES)), steps, rng)
    people = sorted({(clip.dataset, clip.person) for clip in clips if clip.dataset != "grid-s1"})
    if not people:
        raise ValueError("the speech step needs other people than GRID's speaker 1")
    trials: list[Trial] = []
    for fold in range(_FOLDS):
        out = [clip for clip in clips if (clip.dataset, clip.person) in people[fold::_FOLDS]]
        rest = [clip for clip in clips if clip not in out] or clips
        trials += _trials(Towers.from_arrays(towers.train(rest, steps, rng)), out, clips, rng)
    arrays: Arrays = towers.train(clips, steps, rng) | {"calibration": np.array(_fit(trials))}
    shop.ship("speech", arrays, ["speech"])


def gather(data: Path, used: Collection[str], sentences: int) -> list[Recording]:
    """The clips with sound, but for the people who are held out. Every other track is smoothed."""
    listed = [
        (path, name, person)
        for name in datasets.CLIP_SETS
        if name in used
        for path, person in datasets.clips(data, name)
        if not datasets.is_held_out(name, person)
    ]
    if "grid-s1" in used:  # speaker 1 then counts once, under this name
        paths = sorted(data.glob("LipNet/data/s1/*.mpg"))
        listed = [each for each in listed if each[1:] != ("grid", "s01")]
        spread = islice(paths, 0, None, max(len(paths) // sentences, 1))
        listed += [(path, "grid-s1", "s01") for path in spread]
    clips = []
    for number, each in enumerate(listed):
        with suppress(BrokenVideoError):  # a few of GRID's files are damaged
            clips.append(recordings.record(*each, smooth=number % 2 == 0))
    clips = [clip for clip in clips if np.isfinite(clip.shapes[:, 0]).sum() > WINDOW + 2]
    if not clips:
        raise ValueError(f"{data}: no clip shows lips with sound for over a second")
    return clips


def in_sync(clips: list[Recording], steps: int, rng: np.random.Generator) -> list[Recording]:
    """Take out each clip's own offset, as a first model from the studio's clips finds it."""
    studio = [clip for clip in clips if clip.dataset in _STUDIO] or clips
    first = Towers.from_arrays(towers.train(studio, max(steps // 3, 1), rng))
    near = np.abs(matching.LAGS) <= _LARGEST_LAG

    def synced(clip: Recording) -> Recording:
        scores, _ = matching.agreement(first, *clip.part(0, len(clip)))
        return clip.synced(matching.LAGS[near][scores[near].argmax()])

    return [clip if clip.dataset in _STUDIO else synced(clip) for clip in clips]


def _trials(
    fitted: Towers,
    clips: Sequence[Recording],
    rivals: Sequence[Recording],
    rng: np.random.Generator,
) -> Iterator[Trial]:
    """Stretches of each clip's sound, with its own lips and with others' from the same set."""
    for clip in clips:
        others = [each for each in rivals if each.dataset == clip.dataset and each is not clip]
        for length in {min(seconds * RATE, len(clip)) for seconds in _TRIAL_SECONDS}:
            for first in range(0, len(clip) - length + 1, RATE):
                shapes, levels = clip.part(first, length)
                yield (*matching.agreement(fitted, shapes, levels), True)
                for rival in rng.permutation(len(others))[:_RIVALS]:
                    if len(foreign := others[rival].shapes[first : first + length]) == length:
                        yield (*matching.agreement(fitted, foreign, levels), False)


def _fit(trials: Sequence[Trial]) -> Calibration:
    """By logistic loss, with matches and mismatches given the same weight."""
    scores, steps, matched = map(np.array, zip(*trials, strict=True))
    weights = 1 / np.where(matched, matched.sum(), (~matched).sum())

    def loss(values: np.ndarray) -> float:
        odds = matching.log_odds(scores, steps, Calibration(*values))
        evidence = np.logaddexp.reduce(odds, axis=-1)
        return float(weights @ np.logaddexp(0, np.where(matched, -evidence, evidence)))

    return Calibration(*optimize.minimize(loss, [1, 0.3], bounds=[(0.5, 2), (0.05, 1)]).x)
