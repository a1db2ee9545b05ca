"""Reading and writing files so that nothing is ever half written or lost."""

import os
import secrets
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError

StrPath = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]


def existing(path: StrPath) -> Path:
    """The path of a regular file that has content."""
    path = Path(path)
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path}: not a file")
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    return path


def visible_files(path: Path) -> Iterator[Path]:
    """A file, or the files under a folder, without hidden ones such as macOS's ``._talk.mp4``."""
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "."]
        yield from (Path(folder, name) for name in names if name[0] != ".")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of ``path`` only if the block succeeds."""
    path = Path(path).resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a file that can be replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_partial_prefix(path)}{secrets.token_hex(4)}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_leftovers(paths: Iterable[Path]) -> None:
    """Remove what ``replacing`` left beside these paths when its process was killed."""
    prefixes = defaultdict(set)
    for path in paths:
        prefixes[path.parent].add(_partial_prefix(path))
    for folder, wanted in prefixes.items():
        for leftover in folder.glob(".lipcore-*-*"):
            if leftover.name[: leftover.name.rindex("-") + 1] in wanted:
                leftover.unlink(missing_ok=True)


def _partial_prefix(path: Path) -> str:
    return f".lipcore-{zlib.crc32(os.fsencode(path.name)):08x}-"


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
