"""What a corpus run has to do, and what it may replace: only what it wrote and nobody changed."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from lipcore import errors, files
from lipcore.batch.attempt import Attempt
from lipcore.batch.journal import Entry, Journal, Status
from lipcore.batch.stamps import Stamp, has_content
from lipcore.batch.work import Cell, Job, Result, Work, partial_path

WAY_OUT = "move it away, or pass --overwrite"
_EDITED = "was changed after lipcore wrote it"


class Record:
    """One run's view of an output folder."""

    def __init__(self, folder: Path, work: Work, *, overwrite: bool) -> None:
        self.journal = Journal(folder)
        self._overwrite = overwrite
        self._resolved = cache(Path.resolve)
        self._settings = f"{version('lipcore')} {work!r}"
        if model := work.keywords.get("model"):  # its content counts, not its place
            self._settings = self._settings.replace(repr(model), Stamp.of(Path(model)).digest)

    def __contains__(self, path: object) -> bool:
        """Whether runs wrote this file, which is then no input."""
        assert isinstance(path, Path)
        real = self._resolved(path.parent) / path.name
        if real.parent == self.journal.folder and real.name in self.journal.tables:
            return True
        return any(real == own for entry in self.journal.about(real) for own, _ in entry.written)

    def review(self, job: Job) -> Entry:
        """A job's state: ``ok`` or ``edited`` if up to date, ``refused``, or else ``pending``."""
        entry = self._entry(job)
        reviewed = self._up_to_date(job, entry)
        if reviewed is None:
            obstacle = self._obstacle(job, entry, job.outputs.values())
            status: Status = "refused" if obstacle else "pending"
            reviewed = replace(entry, source=job.source, status=status, message=obstacle)
        if entry.key not in self.journal.entries or vars(reviewed) != vars(entry):
            with self.journal.locked():
                # Another run may just have done this job, and then its entry counts.
                latest = self.journal.entries.get(entry.key) or self._entry(job)
                if latest is not entry and latest.written:
                    return self.review(job)
                self.journal.add(replace(reviewed, key=latest.key))
        return reviewed

    def accept(self, job: Job, attempt: Attempt) -> Entry:
        """Publish what a job wrote, unless that would destroy something, and note how it went."""
        with self.journal.locked():
            entry = replace(self._entry(job), source=job.source)
            if attempt.result is None:
                return self._note(replace(entry, status="failed", message=attempt.error))
            try:
                if obstacle := self._obstacle(job, entry, attempt.drafts):
                    files.discard(attempt.drafts)
                    return self._note(replace(entry, status="refused", message=obstacle))
                return self._publish(job, entry, attempt, attempt.result)
            except OSError as error:
                message = errors.one_line(error)
                return self._note(replace(self._entry(job), status="failed", message=message))

    def _publish(self, job: Job, entry: Entry, attempt: Attempt, result: Result) -> Entry:
        rivals = self._rivals(entry)
        older = [file for each in (entry, *rivals) for file in each.written]
        entry = replace(
            entry,
            status="pending",
            message="",
            recipe="",
            source_stamp=attempt.source,
            files=list(attempt.stamps.items()),
            older_files=older,
            rows=[],
        )
        self.journal.add(entry, dropping=rivals)  # first: after a kill, old and new are both ours
        files.publish(attempt.drafts)
        older = [(path, stamp) for path, stamp in older if path not in attempt.drafts]
        for path, stamp in older:
            if _is_superseded(job, path) and stamp.renewed(path, trust_time=False):
                path.unlink()
        rows = [{name: self._cell(value) for name, value in row.items()} for row in result.rows]
        return self._note(
            replace(
                entry,
                status="broken" if result.damage else "ok",
                message=result.damage,
                recipe="" if result.damage else self._recipe(job),
                older_files=[(path, stamp) for path, stamp in older if path.exists()],
                columns={"found": round(result.found, 4), **result.counts},
                rows=rows,
            )
        )

    def _cell(self, value: Cell) -> Cell:
        """A path starts with ``./`` unless with a letter or digit, so that it is no formula."""
        if not isinstance(value, Path):
            return value
        text = self.journal.relative(value)
        return text if text[0].isalnum() else f"./{text}"

    def _note(self, entry: Entry) -> Entry:
        self.journal.add(entry)
        return entry

    def _recipe(self, job: Job) -> str:
        kinds = [(name, path.name) for name, path in job.outputs.items()]
        return hashlib.sha256(f"{self._settings} {kinds}".encode()).hexdigest()[:24]

    def _entry(self, job: Job) -> Entry:
        """The journal's entry for a job, or a new one."""
        output = job.outputs["output"]
        entries = [entry for entry in self.journal.about(output) if entry.output == output]
        entries.sort(key=lambda entry: (not entry.written, entry.source != job.source))
        same = (entry for entry in entries if self._is_about(entry, job.source))
        return next(same, None) or Entry(job.source, output)

    def _is_about(self, entry: Entry, source: Path) -> bool:
        """Whether an entry's source is this one, perhaps under another name or since moved."""
        if entry.source == source:
            return True
        if entry.source.exists():
            return source.exists() and entry.source.samefile(source)
        return bool(entry.source_stamp and entry.source_stamp.renewed(source, trust_time=False))

    def _up_to_date(self, job: Job, entry: Entry) -> Entry | None:
        """The entry with fresh stamps, if the job need not be done again."""
        if entry.recipe != self._recipe(job) or entry.source_stamp is None:
            return None
        written = dict(entry.files)
        if any(path not in written and has_content(path) for path in job.outputs.values()):
            return None
        if not all(_is_output(job, path) and has_content(path) for path in written):
            return None
        source_stamp = entry.source_stamp.renewed(job.source, trust_time=True)
        stamps = {path: stamp.renewed(path, trust_time=True) for path, stamp in written.items()}
        edited = [path for path, stamp in stamps.items() if stamp is None]
        if source_stamp is None or (edited and self._overwrite):
            return None
        return replace(
            entry,
            source=job.source,
            status="edited" if edited else "ok",
            message=f"{edited[0]} {_EDITED}, and is kept; --overwrite redoes it" if edited else "",
            source_stamp=source_stamp,
            files=[(path, stamps[path] or stamp) for path, stamp in written.items()],
        )

    def _rivals(self, entry: Entry) -> list[Entry]:
        """Other sources' entries that have written this job's main output."""
        return [
            other
            for other in self.journal.about(entry.output)
            if other.key != entry.key and other.output == entry.output and other.written
        ]

    def _obstacle(self, job: Job, entry: Entry, paths: Iterable[Path]) -> str:
        """Why the job may not write these paths; empty if it may."""
        if self._overwrite:
            return ""
        for rival in self._rivals(entry):
            if any(has_content(path) for path, _ in rival.written):
                return f"{entry.output} is the result for {rival.source}; {WAY_OUT}"
        folders = set(job.outputs.values())
        in_folders = [path for path, _ in entry.written if path.parent in folders]
        for path in filter(has_content, dict.fromkeys([*paths, *in_folders])):
            stamps = [
                (other, stamp)
                for other in self.journal.about(path)
                for own, stamp in other.written
                if own == path
            ]
            writers = [other for other, stamp in stamps if stamp.renewed(path, trust_time=False)]
            if not stamps:
                return f"{path} is not from a run into this folder; {WAY_OUT}"
            if not writers:
                return f"{path} {_EDITED}; {WAY_OUT}"
            if not any(self._is_about(writer, job.source) for writer in writers):
                return f"{path} is the result for {writers[0].source}; {WAY_OUT}"
        return ""


def _is_output(job: Job, path: Path) -> bool:
    """Whether a path is one of a job's outputs, or in one that is a folder."""
    return any(output in (path, path.parent) for output in job.outputs.values())


def _is_superseded(job: Job, path: Path) -> bool:
    """Whether a file that the job wrote before, but not this time, would now mislead."""
    return any(
        output == path.parent or path == partial_path(output) for output in job.outputs.values()
    )
