"""A track's measures over time. Needs matplotlib, the ``plot`` extra."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lipcore import files
from lipcore.results.measures import Unit, converted
from lipcore.results.tracks import NO_ID, Track

_PANELS = {
    "gap ({})": ("aperture", "outer_height"),
    "width ({})": ("spread", "inner_width"),
    "thickness ({})": ("upper_thickness", "lower_thickness"),
    "area ({}²)": ("opening_area", "lip_area"),
    "ratio": ("rounding",),
}
_SHADES = (("closed", "0.85", "closure"), ("", "mistyrose", "not found"))
_MOST_IDS = 8  # that a title lists


def save(
    track: Track, path: files.StrPath, unit: Unit = "px", mm_per_pixel: float | None = None
) -> None:
    """Draw the measures, with closures in gray, frames without lips in red and a line at each cut.

    People who are seen at the same time get a column each.
    """
    track.measures_in(unit, mm_per_pixel=mm_per_pixel)  # refuses eyes only if nobody has a face
    columns = list(_columns(track))
    figure = Figure(figsize=(10 * len(columns), 2 * len(_PANELS)), layout="constrained")
    grid = figure.subplots(len(_PANELS), len(columns), sharex=True, squeeze=False)
    for panels, (rows, ids) in zip(grid.T, columns, strict=True):
        measures = converted(rows.measures, unit, rows.face, mm_per_pixel)
        stages = rows.intervals(rows.stage)
        for axes, (title, names) in zip(panels, _PANELS.items(), strict=True):
            for name in names:
                axes.plot(rows.times, measures[name], linewidth=1, label=name)
            _shade(axes, stages)
            axes.vlines(track.cuts, 0, 1, "black", transform=axes.get_xaxis_transform())
            axes.set_ylabel(title.format(unit))
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        listed = ", ".join(map(str, ids[:_MOST_IDS])) or "none"
        panels[0].set_title(f"track id {listed}{' ...' if len(ids) > _MOST_IDS else ''}")
        panels[-1].set_xlabel("time (s)")
    with files.replacing(path) as partial:
        figure.savefig(partial)


def _columns(track: Track) -> Iterator[tuple[Track, list[int]]]:
    """Tracks of one row a frame, each with the ids that follow one another in it."""
    owners = track.arrays()["track_ids"]
    seen = owners != NO_ID
    last_frames = dict(zip(owners[seen].tolist(), track.frames[seen].tolist(), strict=True))
    columns: list[list[int]] = []
    for person in last_frames:  # in the order in which they first appear
        first = track.frames[np.argmax(owners == person)]
        free = [ids for ids in columns if last_frames[ids[-1]] < first]
        if free:
            free[0].append(person)
        else:
            columns.append([person])
    if len(columns) < 2 or len(np.unique(track.frames)) == len(track):
        yield track.select(), track.ids
        return
    for ids in columns:
        yield replace(track, track_ids=np.where(np.isin(owners, ids), 0, 1)).select(0), ids


def _shade(axes: Axes, stages: list[tuple[float, float, str]]) -> None:
    for stage, color, label in _SHADES:
        spans = [(start, end - start) for start, end, each in stages if each == stage]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color=color, label=label
        )
