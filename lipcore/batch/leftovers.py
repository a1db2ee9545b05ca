"""Remove the drafts that killed runs and dead workers left, and never those of a live run."""

import os
import secrets
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lipcore.batch.journal import Journal
from lipcore.batch.work import Job
from lipcore.files import DRAFT_PREFIX, remove

_LIVE = ".live"


@contextmanager
def tagged_run(journal: Journal, jobs: Sequence[Job]) -> Iterator[str]:
    """A tag for this run's drafts. A lock of that name, which ends with it, shows that it lives."""
    # Runs with another output folder keep their locks there, so their drafts are not ours to judge.
    family = f"{zlib.crc32(os.fsencode(journal.folder)):08x}"
    tag = family + secrets.token_hex(4)
    alive = FileLock(journal.store / f"{tag}{_LIVE}")
    with journal.locked():
        alive.acquire()
    try:
        yield tag
    finally:
        alive.release()
        drafts = list(_drafts(jobs, family))  # first, so that a run that starts now is seen to live
        with journal.locked():
            living = tuple(DRAFT_PREFIX + each for each in _living(journal.store))
        for draft in drafts:
            if not draft.name.startswith(living):
                remove(draft)


def _drafts(jobs: Sequence[Job], family: str) -> Iterator[Path]:
    outputs = {path for job in jobs for path in job.outputs.values()}
    for folder in {path if os.path.isdir(path) else path.parent for path in outputs}:  # noqa: PTH112
        with suppress(OSError):
            yield from folder.glob(f"{DRAFT_PREFIX}{family}*")


def _living(store: Path) -> Iterator[str]:
    for path in store.glob(f"*{_LIVE}"):
        try:
            with FileLock(path, timeout=0):
                pass
            remove(path)
        except Timeout:
            yield path.stem
