"""What a command's work on one file looks like to a corpus run."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

Progress = Callable[[float], object]
Outputs = dict[str, Path]
"""The main result is ``"output"``; the others are named after their options.

An output is a file, or a folder that the work fills with any number of files, and no folders.
"""
Cell = str | int | float | Path | None


class Result(NamedTuple):
    """What the work on one file reports."""

    found: float
    """The share of the frames that have lips."""
    counts: Mapping[str, int] = {}
    """Further columns of the manifest."""
    rows: Sequence[Mapping[str, Cell]] = ()
    """Rows for the run's ``Table``. A ``Path`` is written relative to the output folder."""
    damage: str = ""
    """What was wrong with a source of which only a part could be used."""


class Table(NamedTuple):
    """A CSV file in the output folder with every job's rows. The run fills a ``source`` column."""

    name: str
    columns: Sequence[str]


class Work(Protocol):
    """Writes the outputs for one source, each with ``files.replacing``.

    Its ``repr`` holds every setting, because a rerun goes by it.
    """

    @property
    def keywords(self) -> dict[str, Any]: ...

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result: ...


class Job(NamedTuple):
    """One input and where its results go."""

    source: Path
    outputs: Outputs


def partial_path(path: Path) -> Path:
    """Where the results of a damaged video go, so that they are never taken for the whole."""
    return path.with_suffix(f".partial{path.suffix}")
