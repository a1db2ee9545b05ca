"""What a corpus run has done: a journal for resuming, and a manifest for people."""

import csv
import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from lipcore import files
from lipcore.batch.jobs import Job, Work, partial_path

MANIFEST = "manifest.csv"
_JOURNAL = ".lipcore-journal"


class Outcome(NamedTuple):
    """``status`` is ``ok``, ``broken`` (a part was kept), ``failed`` or ``pending``."""

    status: str
    found: float | None = None
    message: str = ""


class Record:
    """The record in one output folder. The journal gains a line a job, so a kill loses at most
    one."""

    def __init__(self, folder: Path, work: Work) -> None:
        self.folder = folder
        model = work.keywords.get("model")
        self._settings = f"{version('lipcore')} {work!r} {model and _stamp(model)}"
        self._entries: dict[str, tuple[str, Outcome]] = {}
        self.outputs: set[Path] = set()
        """Every file that earlier runs may have written."""
        if (folder / _JOURNAL).exists():
            with (folder / _JOURNAL).open(encoding="utf-8", errors="replace") as journal:
                for line in journal:
                    with suppress(ValueError, TypeError):  # the line that a kill cut short
                        outputs, fingerprint, outcome = json.loads(line)
                        self._entries[outputs[0]] = fingerprint, Outcome(*outcome)
                        self.outputs.update(
                            each
                            for path in map(Path, outputs)
                            for each in (path, partial_path(path))
                        )

    def fingerprint(self, job: Job) -> str:
        """Changes with the input, the settings and the outputs asked for."""
        text = f"{self._settings} {job!r} {_stamp(job.source)}"
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]

    def is_done(self, job: Job) -> bool:
        """Whether a job's outputs are there and up to date."""
        fingerprint, outcome = self._entries.get(
            str(job.outputs["output"]), ("", Outcome("pending"))
        )
        fresh = outcome.status == "ok" and fingerprint == self.fingerprint(job)
        return fresh and all(path.exists() for path in job.outputs.values())

    def note(self, job: Job, fingerprint: str, outcome: Outcome) -> None:
        """Add to the journal."""
        outputs = [str(path) for path in job.outputs.values()]
        self._entries[outputs[0]] = fingerprint, outcome
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / _JOURNAL).open("a", encoding="utf-8") as journal:
            journal.write("\n" + json.dumps([outputs, fingerprint, outcome]))

    def outcome(self, job: Job) -> Outcome:
        """The latest outcome of a job with the present input and settings."""
        fingerprint, outcome = self._entries.get(
            str(job.outputs["output"]), ("", Outcome("pending"))
        )
        return outcome if fingerprint == self.fingerprint(job) else Outcome("pending")

    def write_manifest(self, jobs: Iterable[Job]) -> None:
        """A row for each job."""
        with (
            files.replacing(self.folder / MANIFEST) as partial,
            partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            table.writerow(["input", "output", "status", "found", "message"])
            for job in jobs:
                status, found, message = self.outcome(job)
                cells = (job.source, job.outputs["output"], status, found, message)
                table.writerow(
                    cell if isinstance(cell, float) else _as_text(str(cell or "")) for cell in cells
                )


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:  # the job will say what is wrong with it
        return None
    return status.st_size, status.st_mtime_ns


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
