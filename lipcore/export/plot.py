"""A track's measures over time. Needs matplotlib, the ``plot`` extra."""

from matplotlib.figure import Figure

from lipcore import files
from lipcore.results.measures import Unit
from lipcore.results.tracks import Track

_PANELS = {
    "gap": ("aperture", "outer_height"),
    "width": ("spread", "inner_width"),
    "thickness": ("upper_thickness", "lower_thickness"),
    "area": ("opening_area", "lip_area"),
}


def save(
    track: Track, path: files.StrPath, unit: Unit = "px", mm_per_pixel: float | None = None
) -> None:
    """Draw a column for each person, with closures in gray and frames without lips in red."""
    people = list(track.people().values())
    figure = Figure(figsize=(10 * len(people), 8), layout="constrained")
    grid = figure.subplots(len(_PANELS), len(people), sharex=True, squeeze=False)
    for column, person in zip(grid.T, people, strict=True):
        measures, intervals = (
            person.measures_in(unit, mm_per_pixel=mm_per_pixel),
            person.intervals(person.stage),
        )
        for axes, (title, names) in zip(column, _PANELS.items(), strict=True):
            for name in names:
                axes.plot(person.times, measures[name], linewidth=1, label=name)
            for stage, color, label in (
                ("closed", "0.85", "closure"),
                ("", "mistyrose", "not found"),
            ):
                spans = [(start, end - start) for start, end, each in intervals if each == stage]
                axes.broken_barh(
                    spans, (0, 1), transform=axes.get_xaxis_transform(), color=color, label=label
                )
            axes.set_ylabel(f"{title} ({unit}{'²' if title == 'area' else ''})")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        column[0].set_title(f"track id {', '.join(map(str, person.ids)) or 'none'}")
        column[-1].set_xlabel("time (s)")
    with files.replacing(path) as partial:
        figure.savefig(partial)
