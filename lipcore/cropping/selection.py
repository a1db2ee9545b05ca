"""Which stretches become clips, and where a long one is split."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore import speech
from lipcore.cropping import speakers
from lipcore.cropping.cutting import Stretch
from lipcore.geometry.contours import POINTS
from lipcore.results.face import POSE_NAMES

_ROUNDING = 0.003  # seconds
_STILL_SECONDS = 0.2  # the mouth's opening is averaged over this, to find where it rests


@dataclass(frozen=True)
class Selection:
    """The fields are keywords of ``lipcore.clips``."""

    min_duration: float = 0.5
    max_duration: float | None = None
    min_size: float = 0
    min_found: float = 0
    max_hidden: float | None = None
    max_turn: float | None = None
    min_speaking: float | None = None
    max_offset: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            limit = 1 if name in ("min_found", "max_hidden", "min_speaking") else math.inf
            if value is not None and not 0 <= value <= limit:
                allowed = "from 0 to 1" if limit == 1 else "0 or more"
                raise ValueError(f"{name} must be {allowed}, not {value}")
        if self.max_duration is not None and self.max_duration <= self.min_duration:
            raise ValueError(
                f"max_duration must be above min_duration, which is {self.min_duration}"
            )

    def is_long_enough(self, stretch: Stretch) -> bool:
        """Whether it lasts ``min_duration``."""
        return stretch.end - stretch.start >= self.min_duration - _ROUNDING

    def accepts(self, facts: dict[str, float]) -> bool:
        """Whether a clip with these ``facts_of`` passes. What is unknown passes no limit."""
        turn = math.hypot(facts["yaw"], facts["pitch"])
        return (
            facts["size"] >= self.min_size
            and facts["found"] >= self.min_found
            and (self.max_hidden is None or facts["hidden"] <= self.max_hidden)
            and (self.max_turn is None or turn <= self.max_turn)
            and (self.min_speaking is None or facts["speaking"] >= self.min_speaking)
            and (self.max_offset is None or abs(facts["offset"]) <= self.max_offset)
        )

    def parts(self, stretch: Stretch, fps: float, sound: speech.Sound | None) -> Iterator[Stretch]:
        """A stretch in parts of at most ``max_duration``, split where the speech pauses."""
        count, first = len(stretch.places), 0
        longest = count if self.max_duration is None else self.max_duration * fps + _ROUNDING
        if count <= longest:
            yield stretch
            return
        longest, shortest = max(int(longest), 1), max(math.ceil(self.min_duration * fps), 1)
        cost = _cost_of_splitting(stretch, fps, sound)
        while count - first > longest:
            earliest = first + min(max(shortest, longest // 2), longest)
            latest = max(min(first + longest, count - shortest), earliest)
            split = earliest + int(cost[earliest : latest + 1].argmin())
            yield stretch.part(first, split, fps)
            first = split
        yield stretch.part(first, count, fps)


def facts_of(stretch: Stretch, sound: speech.Sound | None) -> dict[str, float]:
    """What ``clips.csv`` says of a clip. NaN stands for what is not known."""
    track = stretch.track
    match = None if sound is None else speakers.matched(stretch, sound)
    poses = zip(POSE_NAMES, track.face.pose.T, strict=True)
    return {
        "size": stretch.size,
        **{name: _of_known(np.median, angles) for name, angles in poses},
        "found": float(stretch.found.mean()),
        "hidden": _of_known(np.mean, track.hidden),
        "speaking": match.speaking if match else math.nan,
        "offset": match.offset if match else math.nan,
    }


def _of_known(summary: Any, values: NDArray[Any]) -> float:
    known = values[np.isfinite(values)]
    return float(summary(known)) if len(known) else math.nan


def _cost_of_splitting(
    stretch: Stretch, fps: float, sound: speech.Sound | None
) -> NDArray[np.float64]:
    """Before each crop: lowest deep inside a pause of the sound, and else where the mouth rests."""
    track, times = stretch.track, stretch.start + np.arange(len(stretch.places)) / fps
    gaps = np.hypot(*(track.inner[:, POINTS // 4] - track.inner[:, -POINTS // 4]).T)
    found, length = track.found, min(max(round(_STILL_SECONDS * fps), 1), len(times))
    cost = np.convolve(np.interp(times, track.times[found], gaps[found]), np.ones(length), "same")
    for start, end in [] if sound is None else speech.pauses(sound, stretch.start, stretch.end):
        inside = slice(*np.searchsorted(times, (start, end)))
        cost[inside] = -np.minimum(times[inside] - start, end - times[inside])
    return cost
