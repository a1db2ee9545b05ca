"""From files, folders and globs to jobs whose outputs harm nothing."""

import glob
import os
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from lipcore.batch.jobs import Job, Outputs, partial_path
from lipcore.errors import InputError
from lipcore.files import visible_files


def mirrored(
    inputs: Sequence[str],
    wanted: Collection[str],
    folders: Outputs,
    suffixes: dict[str, str],
    own: Collection[Path],
) -> list[Job]:
    """A job for each input, with the inputs' tree repeated under each of the ``folders``.

    Folders and globs give their files with a ``wanted`` suffix, apart from earlier runs' ``own``.
    """
    bases, sources = [], set()
    for text in inputs:
        path = Path(os.path.abspath(text))  # noqa: PTH100 (resolving would move a linked file)
        if path.is_file() or not (path.is_dir() or glob.has_magic(text)):
            bases.append(path.parent)
            sources.add(path)
            continue
        matches = [path] if path.is_dir() else glob.glob(text, recursive=True)  # noqa: PTH207
        fixed = takewhile(lambda part: not glob.has_magic(part), Path(text).parts)
        bases.append(path if path.is_dir() else Path(os.path.abspath(Path(*fixed))))  # noqa: PTH100
        found = {file for match in matches for file in visible_files(Path(os.path.abspath(match)))}  # noqa: PTH100
        if not (
            found := {file for file in found if file.suffix.lower() in wanted and file not in own}
        ):
            raise InputError(f"{text}: no file there ends in {', '.join(sorted(wanted))}")
        sources |= found
    base = Path(os.path.commonpath(bases))
    return [
        Job(
            source,
            {
                name: (folder / source.relative_to(base)).with_suffix(suffixes[name])
                for name, folder in folders.items()
            },
        )
        for source in sorted(sources)
    ]


def check(jobs: Iterable[Job], also_read: Iterable[Path] = ()) -> None:
    """Refuse outputs that would replace an input or each other, even where case is ignored."""
    jobs = list(jobs)
    read = {
        _identity(path): path
        for path in (*(job.source for job in jobs), *also_read)
        if path.exists()
    }
    writers: dict[str, Path] = {}
    for source, outputs in jobs:
        for output in outputs.values():
            name = unicodedata.normalize("NFC", os.path.abspath(output)).casefold()  # noqa: PTH100
            if name in writers:
                who = "two results" if writers[name] == source else f"{writers[name]} and {source}"
                raise InputError(f"{who} would both be written to {output}")
            writers[name] = source
            for path in (output, partial_path(output)):
                if path.exists() and (_identity(path) in read or _identity(path.parent) in read):
                    raise InputError(f"{path} is an input, and would be overwritten")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
