"""One job, as a worker does it: the outputs stay drafts until the run accepts them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lipcore import errors, files
from lipcore.batch.stamps import Stamp
from lipcore.batch.work import Job, Progress, Result, Work, partial_path


class Attempt(NamedTuple):
    """What a worker sends back. ``result`` is ``None`` if the job failed with ``error``."""

    result: Result | None
    error: str = ""
    source: Stamp | None = None
    drafts: files.Drafts = {}  # noqa: RUF012 (never changed)
    stamps: Mapping[Path, Stamp] = {}


def draft(work: Work, job: Job, progress: Progress, tag: str = "") -> tuple[Result, files.Drafts]:
    """Do a job without publishing it. The outputs for a damaged video get their partial names."""
    with files.drafting(tag) as drafts:
        try:
            result = work(job.source, job.outputs, progress)
        except errors.BrokenVideoError as error:
            found = error.partial.share_found if error.partial else float("nan")
            result = Result(found, damage=errors.one_line(error))
    if result.damage:
        whole = set(map(files.absolute, job.outputs.values()))
        drafts = {partial_path(path) if path in whole else path: drafts[path] for path in drafts}
    return result, drafts


def attempt(work: Work, job: Job, tag: str) -> Attempt:
    """Do a job of a corpus run, whose drafts bear ``tag``."""
    try:
        source = Stamp.of(job.source)  # first, so that a change during the work shows later
        result, drafts = draft(work, job, lambda done: None, tag)
        stamps = {path: Stamp.of(hidden) for path, hidden in drafts.items()}
        return Attempt(result, "", source, drafts, stamps)
    except Exception as error:
        return failure(job, errors.one_line(error))


def failure(job: Job, cause: str) -> Attempt:
    """A failed attempt, whose message names the source."""
    return Attempt(None, cause if job.source.stem in cause else f"{job.source}: {cause}")
