"""The command that sums up tracks for the intervals of TextGrids."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from typer import Argument, Option

import lipcore
from lipcore import progress
from lipcore.errors import InputError
from lipcore.export import summaries
from lipcore.results.measures import AREAS, Unit, check_unit

_TRACK_SUFFIXES = (".npz", ".csv")


def summarize(
    track: Annotated[
        Path, Argument(help="A track as .npz or .csv, a video, or a folder of tracks.", exists=True)
    ],
    text_grid: Annotated[
        Path,
        Argument(help="A TextGrid, or a folder with one for each track's name.", exists=True),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The CSV file to write.")],
    tier: Annotated[str | None, Option(help="One interval tier. By default, all.")] = None,
    measure: Annotated[
        list[str] | None, Option(help="A measure; may be repeated. By default, all.")
    ] = None,
    unit: Annotated[
        Unit | None, Option(help="Of the measures. By default px, or mm with --mm-per-pixel.")
    ] = None,
    mm_per_pixel: Annotated[float | None, Option(help="The scale at the mouth.")] = None,
) -> None:
    """Sum up the measures for each interval of a TextGrid: means, extremes and peak velocities.

    \b
    lipcore summarize lips.csv words.TextGrid -o words.csv --unit eyes
    lipcore summarize tracks/ grids/ -o phones.csv --tier phones --measure aperture
    """
    unit = unit or ("px" if mm_per_pixel is None else "mm")
    check_unit(unit, mm_per_pixel)
    if output.suffix.lower() != ".csv":
        raise typer.BadParameter("a summary is written as .csv", param_hint="--output")
    if track.is_dir() != text_grid.is_dir():
        raise typer.BadParameter("give two files, or two folders")
    pairs = _pairs(track, text_grid) if track.is_dir() else [(track, text_grid)]
    if output.exists() and any(output.samefile(source) for source, _ in pairs):
        raise InputError(f"{output}: the summary would replace its own track")

    tables = []
    for source, grid in progress.each(pairs, "Summing up"):
        if source.suffix.lower() in _TRACK_SUFFIXES:
            loaded = lipcore.Track.load(source)
        else:
            loaded = lipcore.track(source, smooth=True, areas=bool(set(measure or ()) & set(AREAS)))
        try:
            table = summaries.summarize(
                loaded, grid, tier=tier, measures=measure, unit=unit, mm_per_pixel=mm_per_pixel
            )
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        if len(table["frames"]) and not table["frames"].any():
            raise InputError(f"{grid}: none of its intervals lies within {source}")
        if track.is_dir():
            name = source.relative_to(track).with_suffix("").as_posix()
            table = {"source": np.full(len(table["frames"]), name)} | table
        tables.append(table)
    summaries.save(tables, output)


def _pairs(tracks: Path, grids: Path) -> list[tuple[Path, Path]]:
    """Each TextGrid with the track at the same place in the other folder."""
    pairs = []
    for grid in sorted(grids.rglob("[!.]*")):
        if grid.suffix.lower() != ".textgrid":
            continue
        named = [tracks / grid.relative_to(grids).with_suffix(each) for each in _TRACK_SUFFIXES]
        present = [path for path in named if path.is_file()]
        if not present:
            raise InputError(f"{grid}: there is no track {named[0]} or {named[1].name}")
        if len(present) > 1:
            raise InputError(f"{grid}: both {named[0]} and {named[1].name} exist; keep one there")
        pairs.append((present[0], grid))
    if not pairs:
        raise InputError(f"{grids}: the folder has no TextGrid")
    return pairs
