"""Model files. The shipped ones lie beside this module, one for each method."""

import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lipcore import files
from lipcore.errors import InputError
from lipcore.files import Arrays, StrPath

VERSION = 2
"""Format 2 adds arrays to those of format 1. Each model's builder says what stands in for them."""
MAX_BYTES = 256 * 2**20

_FOLDER = Path(__file__).parent
_Model = TypeVar("_Model")


def load(method: str, path: StrPath | None, build: Callable[[Arrays], _Model]) -> _Model:
    """``build`` the model in a file, or the shipped one. A file is read once until it changes."""
    if path is None:
        return _build(method, None, build, None)
    status = Path(path).stat()
    return _build(
        method, os.fspath(path), build, (status.st_ino, status.st_mtime_ns, status.st_size)
    )


def read(method: str, path: StrPath | None = None) -> Arrays:
    """The arrays of a model file, or of the shipped one."""
    path = _FOLDER / f"{method}.npz" if path is None else path
    _, arrays = files.load_arrays(path, f"{method} model", versions=[1, 2], max_bytes=MAX_BYTES)
    for name, array in arrays.items():
        if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
            raise InputError(f"{path}: the model's {name!r} is not all finite numbers")
    return arrays


def save(method: str, path: StrPath, arrays: Arrays) -> None:
    """Write a model file."""
    files.save_arrays(path, f"{method} model", VERSION, arrays)


def stamped(arrays: Arrays, record: dict[str, Any]) -> Arrays:
    """A model's arrays, with a record of how they were made."""
    return arrays | {"stamp": np.frombuffer(json.dumps(record).encode(), np.uint8)}


def stamp(method: str, path: StrPath | None = None) -> dict[str, Any]:
    """How a model was made: the recipe's steps with their commits, and the pinned sources.

    It is empty for a model of format 1.
    """
    arrays = read(method, path)
    return json.loads(arrays["stamp"].tobytes()) if "stamp" in arrays else {}


def part(arrays: Arrays, name: str) -> Arrays:
    """The arrays under ``name/``, without that prefix."""
    return {
        key.split("/", 1)[1]: array for key, array in arrays.items() if key.startswith(f"{name}/")
    }


def joined(**parts: Arrays) -> Arrays:
    """The reverse of ``part``."""
    return {f"{name}/{key}": array for name, each in parts.items() for key, array in each.items()}


@lru_cache(maxsize=8)
def _build(
    method: str, path: StrPath | None, build: Callable[[Arrays], _Model], _: object
) -> _Model:
    arrays = read(method, path)
    try:
        return build(arrays)
    except (KeyError, IndexError, ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"{path or 'lipcore'}: the {method} model's arrays do not fit together ({error})"
        ) from None
