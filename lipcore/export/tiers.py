"""A track as named tiers of labelled intervals, which is how Praat and ELAN hold annotations."""

from dataclasses import replace

import numpy as np

from lipcore.results.tracks import NO_ID, Track

Interval = tuple[float, float, str]
"""Start and end in seconds, and a label."""
Tiers = dict[str, list[Interval]]

_SHORTEST = 1e-5  # seconds: readers round times, and refuse an interval of no length


def of(track: Track) -> Tiers:
    """``stage`` and ``closure`` for each person, ``gap`` for each, and ``shot`` if there are cuts.

    Each tier covers all of ``domain`` without holes. An empty label means that nothing is noted.
    """
    tiers, gaps = {}, {}
    for suffix, person in people(track).items():
        stage = person.stage
        tiers[f"stage{suffix}"] = person.intervals(stage)
        tiers[f"closure{suffix}"] = person.intervals(np.where(stage == "closed", "closed", ""))
        gaps[f"gap{suffix}"] = person.intervals(np.where(stage == "", "missing", ""))
    tiers |= gaps
    if len(track.cuts):
        frames = track.select()
        tiers["shot"] = frames.intervals(frames.shots.astype(str))
    first, last = domain(track)
    return {name: _fitted(intervals, first, last) for name, intervals in tiers.items()}


def people(track: Track) -> dict[str, Track]:
    """As ``Track.people``, but each only from the frame before their first to that after their
    last, since a broadcast has thousands of ids."""
    if len(np.unique(track.frames)) == len(track):
        return {"": track}
    owners = track.arrays()["track_ids"]
    track = replace(track, track_ids=owners)
    ids, firsts = np.unique(owners, return_index=True)
    lasts = len(owners) - 1 - np.unique(owners[::-1], return_index=True)[1]
    starts = np.searchsorted(track.frames, track.frames[firsts] - 1)
    stops = np.searchsorted(track.frames, track.frames[lasts] + 1, side="right")
    return {
        f"_{person}": track.take(slice(start, stop)).select(person)
        for person, start, stop in zip(ids.tolist(), starts, stops, strict=True)
        if person != NO_ID
    }


def domain(track: Track) -> tuple[float, float]:
    """A track's start and end. What comes before the sound, at negative times, is left out: ELAN
    has no such times, and most readers of TextGrids drop the sign."""
    start, *_, end = track.frame_edges().tolist()
    return (max(start, 0.0), end) if end > 0 else (start, end)


def _fitted(intervals: list[Interval], first: float, last: float) -> list[Interval]:
    """With the outermost intervals stretched or cut to reach exactly from ``first`` to ``last``."""
    kept = [each for each in intervals[:-1] if each[1] > first + _SHORTEST] + intervals[-1:]
    edges = [first, *(end for _, end, _ in kept[:-1]), last]
    return [(edges[n], edges[n + 1], label) for n, (_, _, label) in enumerate(kept)]
