"""The memory of an output folder, which any number of runs share.

It is a file of JSON lines that only grows, so a kill loses at most its last line. Paths in it are
relative to the folder, so that a corpus can move.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from lipcore.batch.stamps import Stamp
from lipcore.files import DRAFT_PREFIX, absolute, make_folder

Status = Literal["ok", "edited", "broken", "failed", "refused", "pending"]

_DAMAGED = ValueError, TypeError, KeyError


@dataclass(frozen=True, eq=False)
class Entry:
    """What is known of one source and its main output."""

    source: Path
    output: Path
    status: Status = "pending"
    message: str = ""
    recipe: str = ""
    """A digest of the settings with which the outputs were completed; empty if they were not."""
    source_stamp: Stamp | None = None
    files: list[tuple[Path, Stamp]] = field(default_factory=list)
    """What the last attempt wrote."""
    older_files: list[tuple[Path, Stamp]] = field(default_factory=list)
    """What earlier attempts wrote, and may still be there."""
    columns: dict[str, float] = field(default_factory=dict)
    """``found`` and the counts, for the manifest."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    key: str = field(default_factory=lambda: os.urandom(8).hex())
    """A later entry with the same key replaces this one."""

    @property
    def written(self) -> list[tuple[Path, Stamp]]:
        """Every file that was written for this source, with the content that it was given."""
        return self.files + self.older_files


class Journal:
    """Read and write it inside ``locked``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = folder / f"{DRAFT_PREFIX}runs"
        self.entries: dict[str, Entry] = {}
        self.tables: dict[str, list[Stamp]] = defaultdict(list)
        """Each table's name, and every content that a run gave it."""
        self._path = self.store / "journal"
        self._lock = FileLock(self.store / "journal.lock")
        self._bytes_read = 0
        self._keys: dict[Path, set[str]] = defaultdict(set)
        self._read_on()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, having read what they added."""
        make_folder(self.store)
        with self._lock:
            self._read_on()
            yield

    def about(self, path: Path) -> list[Entry]:
        """The entries that have this path as their main output, or wrote it."""
        entries = (self.entries.get(key) for key in sorted(self._keys.get(path, ())))
        return [
            entry
            for entry in entries
            if entry and (entry.output == path or any(path == own for own, _ in entry.written))
        ]

    def add(self, entry: Entry, dropping: Iterable[Entry] = ()) -> None:
        """Note an entry, and forget those that it takes the place of."""
        dropped = [other.key for other in dropping if other.key != entry.key]
        fields = vars(entry) | {
            "source": self.relative(entry.source),
            "output": self.relative(entry.output),
            "files": [(self.relative(path), stamp) for path, stamp in entry.files],
            "older_files": [(self.relative(path), stamp) for path, stamp in entry.older_files],
        }
        self._append({"entry": fields, "drops": dropped, "folder": str(self.folder)})
        for key in dropped:
            self.entries.pop(key, None)
        self._remember(entry)

    def add_table(self, name: str, stamp: Stamp) -> None:
        """Note the content that a table is about to get."""
        self._append({"table": name, "stamp": stamp})
        self.tables[name].append(stamp)

    def relative(self, path: Path) -> str:
        """A path as seen from the folder; on another drive, the whole path."""
        same_drive = absolute(path).drive == self.folder.drive
        return Path(os.path.relpath(path, self.folder) if same_drive else path).as_posix()

    def _append(self, line: dict[str, Any]) -> None:
        with self._path.open("ab") as file:
            # The first line break ends a line that a kill cut short.
            file.write(f"\n{json.dumps(line)}\n".encode())
            self._bytes_read = file.tell()

    def _read_on(self) -> None:
        if not self._path.exists():
            return
        latest: dict[str, dict[str, Any]] = {}  # most lines are outdated by later ones
        for line in self._new_lines():
            with suppress(*_DAMAGED):
                if "table" in line:
                    self.tables[line["table"]].append(Stamp(*line["stamp"]))
                    continue
                for key in line["drops"]:
                    latest.pop(key, None)
                    self.entries.pop(key, None)
                latest[line["entry"]["key"]] = line
        for line in latest.values():
            with suppress(*_DAMAGED):
                self._remember(self._parsed(line))

    def _new_lines(self) -> Iterator[dict[str, Any]]:
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            for line in file:
                if not line.endswith(b"\n"):  # still being written
                    return
                self._bytes_read += len(line)
                if line.strip():
                    with suppress(ValueError):  # a kill cut it short
                        yield json.loads(line)

    def _parsed(self, line: dict[str, Any]) -> Entry:
        fields, then = line["entry"], line["folder"]
        for name in ("source", "output"):
            fields[name] = self._located(fields[name], then)
        for name in ("files", "older_files"):
            fields[name] = [
                (self._located(path, then), Stamp(*stamp)) for path, stamp in fields[name]
            ]
        fields["source_stamp"] = fields["source_stamp"] and Stamp(*fields["source_stamp"])
        return Entry(**fields)

    def _located(self, relative: str, folder_then: str) -> Path:
        """A path outside the folder has moved along with it, or else stayed where it was."""
        moved = os.path.normpath(f"{self.folder}/{relative}")
        if os.path.isabs(relative):  # noqa: PTH117 (making a Path takes longer than the rest)
            return Path(relative)
        if folder_then != str(self.folder) and relative.startswith("../"):
            return Path(moved) if os.path.lexists(moved) else absolute(Path(folder_then, relative))
        return Path(moved)

    def _remember(self, entry: Entry) -> None:
        self.entries[entry.key] = entry
        for path in (entry.output, *(path for path, _ in entry.written)):
            self._keys[path].add(entry.key)
