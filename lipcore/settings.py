"""What can be tuned in the default method."""

import math
from dataclasses import dataclass
from typing import TypeVar

MAX_PARTICLES = 100_000

_Settings = TypeVar("_Settings")


def of_type(kind: type[_Settings], settings: object) -> _Settings:
    """The settings that the user gave for a method, or its defaults."""
    if settings is None:
        return kind()
    if not isinstance(settings, kind):
        raise TypeError(f"this method takes {kind.__name__}, not {type(settings).__name__}")
    return settings


def require(settings: object, name: str, low: float, high: float) -> None:
    """Refuse a setting outside ``low`` to ``high``."""
    value = getattr(settings, name)
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low:g} to {high:g}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """Settings of ``method="network"``."""

    min_visibility: float = 0.5
    """Lips are reported when the chance that they can be seen is above this. Lower it to keep
    guesses behind hands and microphones."""
    particles: int = 16
    """More particles make a track depend less on the seed, and cost time."""
    steadiness: float = 1.0
    """Scales the noise that the filter expects. Higher is steadier at rest and later to follow
    small movements."""

    def __post_init__(self) -> None:
        require(self, "min_visibility", 0.001, 0.999)
        require(self, "particles", 1, MAX_PARTICLES)
        require(self, "steadiness", 0.001, 100)

    @property
    def threshold(self) -> float:
        """``min_visibility`` as a logit."""
        return math.log(self.min_visibility / (1 - self.min_visibility))
