"""From files, folders and globs to jobs whose outputs harm nothing."""

import glob
import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from lipcore.batch.work import Job, Outputs, partial_path
from lipcore.errors import InputError
from lipcore.files import absolute, check_name
from lipcore.folders import Listing


class Sources(NamedTuple):
    """The files to work on, the folder that they have in common, and what else was seen."""

    files: list[Path]
    base: Path
    passed_over: Counter[str]
    """How many there are of each other suffix, of hidden names, and so on."""


def is_pattern(text: str) -> bool:
    """Whether an input is a glob, and not a name that happens to hold brackets."""
    return glob.has_magic(text) and not Path(text).exists()


def sources(inputs: Sequence[str], wanted: Collection[str], own: Container[Path]) -> Sources:
    """Folders and globs give their files with a ``wanted`` suffix, except the runs' ``own``."""
    bases, chosen = [], set()
    passed_over: dict[Path, str] = {}
    for text in inputs:
        path = absolute(text)
        if path.is_dir():
            bases.append(path)
            listing = Listing.of(path)
        elif is_pattern(text):
            fixed = takewhile(lambda part: not glob.has_magic(part), Path(text).parts)
            bases.append(absolute(Path(*fixed)))
            listing = Listing.matching(text)
        else:
            bases.append(path.parent)
            chosen.add(path)
            continue
        theirs = {file for file in listing.files if file not in own}
        usable = {file for file in theirs if file.suffix.lower() in wanted}
        if not usable and any(file.suffix.lower() in wanted for file in listing.files):
            raise InputError(
                f"{text}: only this output folder's own results are there; use another -o"
            )
        if not usable:
            raise InputError(f"{text}: no file there ends in {', '.join(sorted(wanted))}")
        chosen |= usable
        passed_over |= {file: file.suffix.lower() or "without a suffix" for file in theirs - usable}
        passed_over |= dict.fromkeys(listing.hidden, "hidden")
        passed_over |= dict.fromkeys(listing.loops, "linking to its own parent")
        passed_over |= {folder: f"unreadable folder ({folder})" for folder in listing.locked}
    if len(chosen) == 1:
        next(iter(chosen)).lstat()  # a mistyped name is told before any folder is made
    reasons = Counter(reason for path, reason in passed_over.items() if path not in chosen)
    if len({base.drive.casefold() for base in bases}) > 1:
        raise InputError("inputs on several drives have no common folder; run each drive apart")
    return Sources(sorted(chosen), Path(os.path.commonpath(bases)), reasons)


def mirrored(found: Sources, folders: Outputs, suffixes: dict[str, str]) -> list[Job]:
    """A job for each source, with the sources' tree repeated under each of the ``folders``."""
    jobs = []
    for source in found.files:
        place = source.relative_to(found.base)
        outputs = {
            name: folder / place.with_suffix(suffixes[name]) for name, folder in folders.items()
        }
        jobs.append(Job(source, outputs))
    return jobs


def check(jobs: Iterable[Job], also_read: Iterable[Path] = ()) -> None:
    """Refuse outputs that would replace an input or each other, even where case is ignored."""
    jobs = list(jobs)
    read = {_identity(path) for path in (*(job.source for job in jobs), *also_read)} - {None}
    writers: dict[str, Path] = {}
    for source, outputs in jobs:
        for output in outputs.values():
            check_name(output)
            name = unicodedata.normalize("NFC", str(absolute(output))).casefold()
            if name in writers:
                who = "two results" if writers[name] == source else f"{writers[name]} and {source}"
                raise InputError(f"{who} would both be written to {output}")
            writers[name] = source
            for path in (output, partial_path(output)):
                identity = _identity(path)
                if identity and (identity in read or _identity(path.parent) in read):
                    raise InputError(f"{path} is an input, and would be overwritten")


def _identity(path: Path) -> tuple[int, int] | str | None:
    """The same for every name of a file; ``None`` if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    if not status.st_ino:  # some network drives number no files
        return os.path.normcase(path.resolve())
    return status.st_dev, status.st_ino
