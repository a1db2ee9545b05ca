"""What lipcore raises about its input."""

from typing import Any

_EXTRAS = {"distributed": "cluster", "matplotlib": "plot", "skimage": "demo", "torch": "train"}


class InputError(ValueError):
    """A picture, video, model or label that cannot be used. The message names the cause.

    Examples
    --------
    >>> try:
    ...     lipcore.segment("talk.mp4")
    ... except lipcore.InputError as error:
    ...     print(error)
    talk.mp4: not a picture...
    """


class NoColorError(InputError):
    """A gray picture, given to the color method."""


class BrokenVideoError(InputError):
    """A video that ends early or is damaged. It is raised after the last frame that decodes.

    Attributes
    ----------
    partial : Track or None
        From ``track``, the track of every frame that could be read.

    Examples
    --------
    >>> try:
    ...     track = lipcore.track("talk.mp4")
    ... except lipcore.BrokenVideoError as error:
    ...     track = error.partial
    >>> track.complete
    True
    """

    partial: Any = None


def one_line(error: BaseException) -> str:
    """An error as the command line and the manifest tell it."""
    text = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, ModuleNotFoundError) and (
        extra := _EXTRAS.get(str(error.name).split(".")[0])
    ):
        text = f"this needs {error.name}: install lipcore with its [{extra}] extra"
    return "".join(letter if letter.isprintable() else " " for letter in text)
