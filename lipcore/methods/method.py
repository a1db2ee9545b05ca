"""A row of the table of methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from lipcore.files import StrPath
from lipcore.kernels import Picture
from lipcore.methods.protocol import Finder
from lipcore.results.lips import Lips
from lipcore.windows import Window

_Model = TypeVar("_Model")
_Settings = TypeVar("_Settings")


@dataclass(frozen=True, kw_only=True)
class Method(Generic[_Model, _Settings]):
    """All that the API, the command line, evaluation and training know of a method.

    Attributes
    ----------
    name : str
        What users pass as ``method``.
    settings : type
        The class of its settings. Called with no arguments, it gives the defaults.
    load : callable
        ``load(path)`` gives the model in a file, or for ``None`` the shipped one.
    in_photo : callable, optional
        ``in_photo(model, picture, hint, settings, seed)`` yields lips, the most prominent first.
        ``hint`` is where the user says that the mouth is.
    in_video : callable, optional
        ``in_video(model, settings, hint, rng)`` gives the ``Finder`` for one stream.
    trainer : str, optional
        ``"module:function"``, which fits the model to users' pictures. It is a name so that
        scikit-learn and torch are imported only for training.
    """

    name: str
    settings: type[_Settings]
    load: Callable[[StrPath | None], _Model]
    in_photo: Callable[[_Model, Picture, Window | None, _Settings, int], Iterator[Lips]] | None = (
        None
    )
    in_video: Callable[[_Model, _Settings, Window | None, np.random.Generator], Finder] | None = (
        None
    )
    trainer: str | None = None

    def checked(self, settings: object) -> _Settings:
        """The settings that the user gave, or for ``None`` the defaults."""
        if settings is None:
            return self.settings()
        if not isinstance(settings, self.settings):
            raise TypeError(
                f"this method takes {self.settings.__name__}, not {type(settings).__name__}"
            )
        return settings
