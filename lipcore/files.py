"""Reading and writing files so that nothing is ever half written or lost."""

import errno
import os
import re
import secrets
import time
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError

StrPath = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]
Drafts = dict[Path, Path]
"""For each path, the finished but hidden file that is to take its place."""

DRAFT_PREFIX = ".lipcore-"

_ON_WINDOWS = os.name == "nt"
# Devices, with any suffix; a colon, which starts a hidden stream; endings that Windows drops.
_NO_WINDOWS_NAME = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\..*)?|.*:.*|.*[. ]", re.I)
_LONGEST_WINDOWS_PATH = 259
_PAUSES = (0.05, 0.15, 0.3, 0.5)  # seconds; a virus scanner holds a fresh file for a moment

_DRAFTING: ContextVar[tuple[str, Drafts] | None] = ContextVar("drafting", default=None)


def absolute(path: StrPath) -> Path:
    """The absolute path, with its links kept: resolving would move a linked file."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def existing(path: StrPath) -> Path:
    """The path of a regular file that has content."""
    path = Path(path)
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path}: not a file")
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    return path


def check_is_no_input(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    if Path(output).exists() and any(map(Path(output).samefile, inputs)):
        raise InputError(f"{output} is an input, and would be overwritten")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of ``path`` only if the block succeeds.

    Inside ``drafting``, the file stays hidden until it is published.
    """
    check_name(path)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: not a file that can be replaced")
    make_folder(target.parent)
    drafting = _DRAFTING.get()
    tag, drafts = drafting or ("", {})
    draft = target.with_name(f"{DRAFT_PREFIX}{tag}-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        if drafting:
            drafts[absolute(path)] = draft
        else:
            _move(draft, target)
    except BaseException as error:
        remove(draft)
        if isinstance(error, OSError) and str(error.filename) == str(draft):
            error.filename = str(target)
            if _ON_WINDOWS and len(str(draft)) > _LONGEST_WINDOWS_PATH:
                error.strerror = f"{error.strerror}; the path may be too long for Windows"
        raise


@contextmanager
def drafting(tag: str = "") -> Iterator[Drafts]:
    """Hold back what this thread writes with ``replacing``, so that all of it appears or none.

    The drafts have ``tag`` in their names. They are discarded if the block fails.
    """
    drafts: Drafts = {}
    token = _DRAFTING.set((tag, drafts))
    try:
        yield drafts
    except BaseException:
        discard(drafts)
        raise
    finally:
        _DRAFTING.reset(token)


def publish(drafts: Drafts) -> None:
    """Put each draft in its place."""
    try:
        for path, draft in drafts.items():
            _move(draft, path.resolve())
    except BaseException:
        discard(drafts)
        raise


def discard(drafts: Drafts) -> None:
    """Remove the drafts that are left."""
    for draft in drafts.values():
        remove(draft)


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, unless they are there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        obstacle = next(filter(os.path.lexists, (folder, *folder.parents)))
        raise InputError(f"{obstacle}: not a folder, so nothing can be written in it") from None


def remove(path: Path) -> None:
    """Remove a scratch file if that can be done: clearing up must not hide the real error."""
    with suppress(OSError):
        path.unlink()


def check_name(path: StrPath) -> None:
    """Refuse a file name that this system would take for something else."""
    if _ON_WINDOWS and _NO_WINDOWS_NAME.fullmatch(Path(path).name):
        raise InputError(f"{path}: Windows allows no file of that name")


def _move(draft: Path, target: Path) -> None:
    for pause in (*_PAUSES, None):
        try:
            draft.replace(target)
            return
        except PermissionError:
            if pause is None:
                cause = "it is open in another program, or read-only; close it and run again"
                raise PermissionError(errno.EACCES, cause, str(target)) from None
            time.sleep(pause)


def save_arrays(
    path: StrPath, kind: str, version: int, arrays: Mapping[str, Any], compress: bool = True
) -> None:
    """Write an ``.npz`` file that says what it holds and in which version of the format."""
    compression = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", compression) as archive:
        for name, array in {"kind": kind, "version": version, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def load_arrays(
    path: StrPath, kind: str, *, versions: Collection[int], max_bytes: int
) -> tuple[int, Arrays]:
    """The format's version and the arrays of a file from ``save_arrays``. Nothing is unpickled."""
    path = existing(path)
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > max_bytes:
                    raise ValueError(f"it unpacks to over {max_bytes // 2**20} MiB")
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
            found_kind, found_version = (
                str(arrays.pop(key, "unknown")) for key in ("kind", "version")
            )
        except Exception as error:  # zipfile and NumPy raise a dozen kinds on a damaged file
            raise InputError(f"{path}: not a readable lipcore {kind} ({error})") from None
    if found_kind != kind:
        raise InputError(f"{path}: expected a lipcore {kind}, but its kind is {found_kind!r}")
    known = [str(version) for version in sorted(versions)]
    if found_version not in known:
        raise InputError(
            f"{path}: {kind} format {found_version} is unknown to this lipcore, "
            f"which reads format {' and '.join(known)}"
        )
    return int(found_version), arrays
