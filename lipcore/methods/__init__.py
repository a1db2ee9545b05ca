"""The table of methods. A new method is one file in this package and one entry in ``_ROWS``."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from lipcore.files import Arrays, StrPath
from lipcore.kernels import Picture
from lipcore.methods import color, dbn, fused, network
from lipcore.methods.method import Method
from lipcore.methods.protocol import Finder
from lipcore.results.lips import Lips
from lipcore.windows import Window

_ROWS: tuple[Method[Any, Any], ...] = (network.METHOD, color.METHOD, fused.METHOD, dbn.METHOD)

METHODS = {row.name: row for row in _ROWS}
IN_PHOTO = {row.name: row.in_photo for row in _ROWS if row.in_photo}
IN_VIDEO = {row.name: row.in_video for row in _ROWS if row.in_video}
TRAINERS = {row.name: row.trainer for row in _ROWS if row.trainer}

if TYPE_CHECKING:
    AnyMethod = str
    PhotoMethod = str
    VideoMethod = str
    TrainableMethod = str
else:  # the command line reads its choices from these
    AnyMethod = Literal[tuple(METHODS)]
    PhotoMethod = Literal[tuple(IN_PHOTO)]
    VideoMethod = Literal[tuple(IN_VIDEO)]
    TrainableMethod = Literal[tuple(TRAINERS)]

_Entry = TypeVar("_Entry")


def named(name: AnyMethod) -> Method[Any, Any]:
    """A method's row."""
    return _look_up(METHODS, name)


def photo_search(
    name: PhotoMethod, model: StrPath | None, settings: object, hint: Window | None, seed: int
) -> Callable[[Picture], Iterator[Lips]]:
    """A function that yields the lips in a picture, the most prominent first."""
    in_photo, method = _look_up(IN_PHOTO, name), METHODS[name]
    chosen, loaded = method.checked(settings), method.load(model)
    return lambda picture: in_photo(loaded, picture, hint, chosen, seed)


def finder(
    name: VideoMethod,
    model: StrPath | None,
    settings: object,
    hint: Window | None,
    rng: np.random.Generator,
) -> Finder:
    """What finds and follows people in one stream."""
    in_video, method = _look_up(IN_VIDEO, name), METHODS[name]
    return in_video(method.load(model), method.checked(settings), hint, rng)


def trainer(name: TrainableMethod) -> Callable[..., Arrays]:
    """The function that fits a method's model to users' pictures."""
    return pkgutil.resolve_name(_look_up(TRAINERS, name))


def _look_up(table: Mapping[str, _Entry], name: str) -> _Entry:
    if name not in table:
        *others, last = map(repr, table)
        raise ValueError(f"method must be {', '.join(others)} or {last}, not {name!r}")
    return table[name]
