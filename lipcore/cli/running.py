"""Run a command's work on one file or on a corpus, and show how it goes."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import typer

from lipcore import files, methods, progress
from lipcore.batch import attempt, plan
from lipcore.batch.work import Job, Table, Work
from lipcore.errors import BrokenVideoError, InputError
from lipcore.folders import Listing
from lipcore.media import photos

if TYPE_CHECKING:
    from lipcore.batch.journal import Entry

Choices = Mapping[str, tuple[files.StrPath | None, Sequence[str]]]
"""For ``"output"`` and each other output option: its value, and the suffixes that it may have."""

_TOLD_OF_EACH_STATUS = 10  # the manifest has the rest
_NAMED_REASONS = 8


class How(NamedTuple):
    """The options ``--jobs``, ``--scheduler`` and ``--overwrite``."""

    workers: int
    scheduler: str | None
    overwrite: bool


def run(
    work: Work, inputs: Sequence[str], wanted: Collection[str], outputs: Choices, how: How
) -> None:
    """Work on one file if ``-o`` names a file, and else on a corpus of the ``wanted`` suffixes."""
    if not _is_one_file(inputs, *outputs["output"]):
        return run_corpus(work, inputs, wanted, outputs, how)
    job = Job(Path(inputs[0]), _paths(outputs))
    if job.source.is_dir() and not _is_frames(job.source, wanted):
        raise InputError(f"{job.source} is a folder of inputs, so the output must be a folder too")
    for name, path in job.outputs.items():
        allowed = outputs[name][1]
        if not _ends_in(path, allowed):
            or_folder = ", or in / for a folder" if name == "output" else ""
            raise InputError(f"{path}: --{name} must end in {' or '.join(allowed)}{or_folder}")
    plan.check([job], _model(work))
    with progress.bar("working") as advance:
        result, drafts = attempt.draft(work, job, advance)
    files.publish(drafts)
    if result.damage:
        raise BrokenVideoError(result.damage)
    if not result.found:
        _say(f"no lips found in {job.source}")
    for name, count in result.counts.items():
        if count:
            _say(f"{job.source}: {count} {name.replace('_', ' ')}")


def run_corpus(
    work: Work,
    inputs: Sequence[str],
    wanted: Collection[str],
    outputs: Choices,
    how: How,
    table: Table | None = None,
) -> None:
    """Mirror the inputs' tree in the output folders. Each output gets the first of its suffixes.

    The suffix ``""`` gives each input a folder, for any number of files.
    """
    from lipcore.batch import leftovers, run, tables  # one file needs neither pools nor a journal
    from lipcore.batch.record import Record

    folders = _folders(outputs)
    for model in _model(work):  # a wrong one is told once, not for every input
        methods.named(work.keywords.get("method", "network")).load(model)
    record = Record(folders["output"], work, overwrite=how.overwrite)
    sources = plan.sources(inputs, wanted, record)
    jobs = plan.mirrored(sources, folders, {name: outputs[name][1][0] for name in folders})
    all_tables = [tables.MANIFEST, table] if table else [tables.MANIFEST]
    table_paths = {each.name: folders["output"] / each.name for each in all_tables}
    plan.check([*jobs, Job(Path("the run's tables"), table_paths)], _model(work))
    if not how.overwrite:
        tables.check(record.journal, all_tables)

    tally = _Tally()
    with ExitStack() as stack:  # what is entered first ends last
        tag = stack.enter_context(leftovers.tagged_run(record.journal, jobs))
        asked = set(sources.files)
        stack.callback(tables.write, record.journal, table, asked, overwrite=how.overwrite)
        due = []
        for job in progress.each(jobs, "checking"):
            entry = record.review(job)
            if entry.status == "pending":
                due.append(job)
            else:
                tally.add(entry, "up to date")
        lanes = run.lanes(stack, how.workers, how.scheduler, _say) if due else []
        advance = stack.enter_context(progress.bar(f"{len(due)} files"))
        for count, (job, done) in enumerate(run.run(work, due, lanes, tag), 1):
            tally.add(record.accept(job, done), "done")
            advance(count / len(due))
    _tell_passed_over(sources.passed_over)
    typer.echo(f"{tally}; see {table_paths[tables.MANIFEST.name]}", err=True)
    raise typer.Exit(1 if tally.counts["failed"] or tally.counts["refused"] else 0)


class _Tally:
    """Counts the jobs by how they ended, and tells the first messages of each kind."""

    def __init__(self) -> None:
        self.counts = Counter({"done": 0, "up to date": 0, "failed": 0})
        self._told: Counter[str] = Counter()

    def add(self, entry: "Entry", success: str) -> None:
        headings = {"ok": success, "edited": success, "broken": "failed"}
        self.counts[headings.get(entry.status, entry.status)] += 1
        if entry.status == "ok" and not entry.columns["found"]:
            self.counts["without lips"] += 1
        if entry.message:
            self._told[entry.status] += 1
            if self._told[entry.status] <= _TOLD_OF_EACH_STATUS:
                _say(entry.message)
            elif self._told[entry.status] == _TOLD_OF_EACH_STATUS + 1:
                _say(f"more are {entry.status}, and listed only in the manifest")

    def __str__(self) -> str:
        return ", ".join(f"{count} {heading}" for heading, count in self.counts.items())


def _tell_passed_over(reasons: Counter[str]) -> None:
    if reasons:
        named = [f"{count} {reason}" for reason, count in reasons.most_common(_NAMED_REASONS)]
        more = ", and others" if len(reasons) > _NAMED_REASONS else ""
        _say(f"{reasons.total()} passed over: {', '.join(named)}{more}")


def _is_one_file(
    inputs: Sequence[str], output: files.StrPath | None, allowed: Sequence[str]
) -> bool:
    """Whether ``output`` is a file for a single input, rather than a folder for many."""
    assert output is not None
    path, source = Path(output), inputs[0]
    if len(inputs) > 1 or not path.suffix or path.is_dir() or _has_slash(output):
        return False
    if Path(source).is_dir():
        return _ends_in(path, allowed)
    return not (plan.is_pattern(source) and Listing.matching(source).files)


def _is_frames(folder: Path, wanted: Collection[str]) -> bool:
    """Whether a folder stands for one video."""
    if wanted is photos.SUFFIXES:
        return False
    videos_only = set(wanted) - photos.SUFFIXES
    return not any(path.suffix.lower() in videos_only for path in folder.iterdir())


def _paths(outputs: Choices) -> dict[str, Path]:
    return {name: Path(path) for name, (path, _) in outputs.items() if path is not None}


def _folders(outputs: Choices) -> dict[str, Path]:
    paths = _paths(outputs)
    for name, path in paths.items():
        typed, allowed = outputs[name]
        if typed == "":  # as from a shell variable that is not set
            raise InputError(f"--{name} is empty; write . for the present folder")
        is_named_as_file = path.suffix and _ends_in(path, allowed) and not _has_slash(typed)
        if path.is_file() or (is_named_as_file and not path.is_dir()):
            raise InputError(
                f"{path} names a file, but with these inputs and this -o, --{name} is a folder"
            )
    return {name: path.resolve() for name, path in paths.items()}


def _has_slash(typed: object) -> bool:
    return str(typed).endswith(("/", os.sep))


def _ends_in(path: Path, suffixes: Sequence[str]) -> bool:
    return path.suffix.lower() in map(str.lower, suffixes)


def _model(work: Work) -> list[Path]:
    return [work.keywords["model"]] if work.keywords.get("model") else []


def _say(message: str) -> None:
    typer.echo(f"lipcore: {message}", err=True)
