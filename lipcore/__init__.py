"""Find lips in photos and track them in video."""

from typing import Any

from lipcore import kernels
from lipcore.cropping.crops import crop
from lipcore.errors import BrokenVideoError, InputError
from lipcore.export import track_files
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.segmentation import segment, segment_all
from lipcore.settings import ColorSettings, DbnSettings, FusedSettings, NetworkSettings
from lipcore.tracking.tracker import Tracker, track

Track.storage = track_files

__all__ = [
    "BrokenVideoError",
    "ColorSettings",
    "DbnSettings",
    "Face",
    "FusedSettings",
    "InputError",
    "Lips",
    "NetworkSettings",
    "Track",
    "Tracker",
    "crop",
    "kernels",
    "segment",
    "segment_all",
    "track",
]

__version__: str


def __getattr__(name: str) -> Any:
    """The names whose imports ``segment`` and ``track`` should not pay for."""
    if name == "__version__":
        from importlib.metadata import version

        return version("lipcore")
    raise AttributeError(f"module 'lipcore' has no attribute {name!r}")
