"""Find lips in photos and track them in video."""

import pkgutil
from typing import TYPE_CHECKING, Any

from lipcore import kernels
from lipcore.cropping.clips import clips
from lipcore.cropping.crops import crop
from lipcore.cropping.pasting import paste
from lipcore.errors import BrokenVideoError, InputError
from lipcore.export import track_files
from lipcore.export.summaries import summarize
from lipcore.results.clips import Clip
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.segmentation import segment, segment_all
from lipcore.settings import ColorSettings, DbnSettings, FusedSettings, NetworkSettings
from lipcore.tracking.tracker import Tracker, track

if TYPE_CHECKING:
    from lipcore.evaluation.api import evaluate
    from lipcore.training.custom import train

Track.storage = track_files

__all__ = [
    "BrokenVideoError",
    "Clip",
    "ColorSettings",
    "DbnSettings",
    "Face",
    "FusedSettings",
    "InputError",
    "Lips",
    "NetworkSettings",
    "Track",
    "Tracker",
    "clips",
    "crop",
    "evaluate",
    "kernels",
    "paste",
    "segment",
    "segment_all",
    "summarize",
    "track",
    "train",
]

__version__: str

_ON_FIRST_USE = {"evaluate": "lipcore.evaluation.api", "train": "lipcore.training.custom"}


def __getattr__(name: str) -> Any:
    """The names whose imports ``segment`` and ``track`` should not pay for."""
    if name in _ON_FIRST_USE:
        return pkgutil.resolve_name(f"{_ON_FIRST_USE[name]}:{name}")
    if name == "__version__":
        from importlib.metadata import version

        return version("lipcore")
    raise AttributeError(f"module 'lipcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
