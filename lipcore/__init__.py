"""Find lips in photos and track them in video."""

from lipcore import kernels
from lipcore.crops import crop
from lipcore.errors import BrokenVideoError, InputError
from lipcore.lips import Face, Lips
from lipcore.segmentation import segment, segment_all
from lipcore.settings import ColorSettings, DbnSettings, FusedSettings, NetworkSettings
from lipcore.tracking.tracker import Tracker, track
from lipcore.tracks import Track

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
