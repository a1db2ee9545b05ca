"""The manifest, and a command's own table: CSV files about every run into an output folder."""

import csv
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lipcore import files
from lipcore.batch.journal import Entry, Journal
from lipcore.batch.record import WAY_OUT
from lipcore.batch.stamps import Stamp, has_content
from lipcore.batch.work import Table
from lipcore.errors import InputError
from lipcore.export import sheets

MANIFEST = Table("manifest.csv", ("input", "output", "status", "found", "message"))

_WITH_RESULTS = ("ok", "edited", "broken")


def check(journal: Journal, tables: Iterable[Table]) -> None:
    """Refuse to replace a table that no run wrote, or that was changed since."""
    for table in tables:
        path = journal.folder / table.name
        if has_content(path):
            with journal.locked():
                digest = Stamp.of(path).digest
                is_ours = any(
                    stamp.digest == digest for stamp in journal.tables.get(table.name, ())
                )
            if not is_ours:
                raise InputError(f"{path} is not as a run into this folder left it; {WAY_OUT}")


def write(
    journal: Journal, table: Table | None, asked: Container[Path], *, overwrite: bool
) -> None:
    """Write the manifest, and the command's ``table``. ``asked`` holds this run's inputs."""
    with journal.locked():
        if not overwrite:
            check(journal, [MANIFEST, table] if table else [MANIFEST])
        entries = sorted(
            (entry for entry in journal.entries.values() if _is_current(entry, asked)),
            key=lambda entry: (str(entry.source), str(entry.output)),
        )
        columns = [*MANIFEST.columns, *(name for entry in entries for name in entry.columns)]
        _write(journal, MANIFEST.name, list(dict.fromkeys(columns)), map(_manifest_row, entries))
        if table:
            rows = ({**row, "source": entry.source} for entry in entries for row in entry.rows)
            _write(journal, table.name, table.columns, rows)


def _is_current(entry: Entry, asked: Container[Path]) -> bool:
    """A row stays while a file that it wrote is there, or with no result, while its input is."""
    if any(path.exists() for path, _ in entry.written):
        return True
    has_lost_results = entry.status in _WITH_RESULTS and bool(entry.files)
    return not has_lost_results and (entry.source in asked or os.path.lexists(entry.source))


def _manifest_row(entry: Entry) -> dict[str, Any]:
    row = {"input": entry.source, "output": entry.output, "status": entry.status}
    return {
        **row,
        "message": entry.message,
        **(entry.columns if entry.status in _WITH_RESULTS else {}),
    }


def _write(
    journal: Journal, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> None:
    with files.replacing(journal.folder / name) as draft:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(columns)
            writer.writerows([sheets.cell(row.get(column)) for column in columns] for row in rows)
        journal.add_table(name, Stamp.of(draft))
