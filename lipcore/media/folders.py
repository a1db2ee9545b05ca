"""A folder of numbered pictures as a video."""

import re
import statistics
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from lipcore.errors import BrokenVideoError, InputError
from lipcore.media import photos
from lipcore.media.frames import Frame


def read(folder: Path, fps: float) -> Iterator[Frame]:
    """Every picture that opens, fitted into the first one's size, at the time of its number."""
    paths = sorted(
        (p for p in folder.iterdir() if p.suffix.lower() in photos.SUFFIXES and p.name[0] != "."),
        key=_parts,
    )
    if not paths:
        raise InputError(f"{folder}: the folder holds no pictures")
    for one, other in pairwise(paths):
        if _parts(one) == _parts(other):
            raise InputError(f"{folder}: {one.name} and {other.name} would be the same frame")
    size, errors = None, []
    for index, (path, place) in enumerate(zip(paths, _places(paths), strict=True)):
        try:
            picture = photos.picture_of(path, size=size)
        except InputError as error:
            errors.append(str(error))
            continue
        size = picture.width, picture.height
        yield Frame(picture, place / fps, index / len(paths))
    if len(errors) == len(paths):
        raise InputError(errors[0])
    if errors:
        raise BrokenVideoError(f"{errors[0]}; {len(paths) - len(errors)} frames were read")


def _parts(path: Path) -> list[str | int]:
    """A name's text and numbers, in turn."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.stem)]


def _places(paths: list[Path]) -> list[float]:
    """How many frames after the first each picture comes.

    Names that differ in one number alone go by it. If it counts in larger steps, as milliseconds
    do, its usual step is one frame. Other names go by their order.
    """
    names = [_parts(path) for path in paths]
    changing = [column for column in zip(*names, strict=False) if len(set(column)) > 1]
    if len(set(map(len, names))) > 1 or len(changing) != 1 or isinstance(changing[0][0], str):
        return list(range(len(paths)))
    numbers = list(map(int, changing[0]))
    steps = [after - before for before, after in pairwise(numbers)]
    step = 1 if 1 in steps else statistics.median_low(steps)
    return [(number - numbers[0]) / step for number in numbers]
