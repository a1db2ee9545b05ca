"""Which person a shot's crops show."""

import math
from collections import defaultdict

import numpy as np

from lipcore import speech
from lipcore.cropping.cutting import Stretch
from lipcore.cropping.spools import Tape

# The log odds of speaking weigh against the logarithm of prominence, which is the mouth's width
# times the time in sight. Below this floor they only say "silent", and prominence decides.
_SILENT = -3.0
_PROMINENCE_WEIGHT = 2.0
_LONGEST_MATCH = 300.0  # seconds


def heard(stretch: Stretch, tape: Tape) -> speech.Sound:
    """The sound around a stretch, as the speech model takes it."""
    start, seconds = stretch.start - speech.MARGIN, stretch.end - stretch.start + 2 * speech.MARGIN
    return speech.listen(tape.blocks(start, seconds), start)


def matched(stretch: Stretch, sound: speech.Sound) -> speech.Match:
    """How well the sound fits a stretch. A long one is judged by its middle, to bound memory."""
    rows, middle = stretch.track, (stretch.start + stretch.end) / 2
    if stretch.end - stretch.start > _LONGEST_MATCH:
        rows = rows.between(middle - _LONGEST_MATCH / 2, middle + _LONGEST_MATCH / 2)
    return speech.match(sound, rows)


def shown(stretches: list[Stretch], tape: Tape | None) -> list[Stretch]:
    """Of a shot's stretches, in order, those of the speaker, or else of the most prominent.

    Someone who was out of sight for long returns under a new id. So an id that is never seen with
    the chosen one also counts as that person, unless it is nearer to where another person was.
    """
    people: dict[int, list[Stretch]] = defaultdict(list)
    for stretch in stretches:
        people[stretch.track_id].append(stretch)
    in_order = sorted(stretches, key=lambda each: each.start)
    if not any(map(_overlap, in_order, in_order[1:])):
        return in_order
    chosen: list[Stretch] = []
    others: list[Stretch] = []
    ranked = sorted(people.values(), key=lambda own: -_claim(own, tape))
    for own in ranked:
        if not chosen or not (
            _meet(own, chosen) or _distance(own, others) < _distance(own, chosen)
        ):
            chosen += own
            others = [each for rival in ranked if _meet(rival, chosen) for each in rival]
    return sorted(chosen, key=lambda each: each.start)


def _claim(own: list[Stretch], tape: Tape | None) -> float:
    prominence = sum(each.size * len(each.places) for each in own)
    evidence = [matched(each, heard(each, tape)).evidence for each in own] if tape else []
    return max([_SILENT, *evidence]) + _PROMINENCE_WEIGHT * math.log(prominence)


def _overlap(one: Stretch, other: Stretch) -> bool:
    return bool(one.times[0] <= other.times[-1] and other.times[0] <= one.times[-1])


def _meet(own: list[Stretch], others: list[Stretch]) -> bool:
    return any(one is not other and _overlap(one, other) for one in own for other in others)


def _distance(own: list[Stretch], others: list[Stretch]) -> float:
    """From where a person first appears to the nearest place where one of the others was."""
    place = own[0].matrices[0, :, 2]
    return min(
        (np.hypot(*(each.matrices[:, :, 2] - place).T).min() for each in others), default=math.inf
    )
