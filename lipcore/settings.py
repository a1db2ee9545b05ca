"""What can be tuned in each method."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

MAX_PARTICLES = 100_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of each method's settings."""


def require(settings: object, name: str, low: float, high: float) -> None:
    """Refuse a setting outside ``low`` to ``high``."""
    value = getattr(settings, name)
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low:g} to {high:g}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    """Settings of ``method="network"``, the default.

    Parameters
    ----------
    min_visibility : float, default 0.5
        Lips are reported when the chance that they can be seen is above this, from 0.001 to 0.999.
        Lower it to keep guesses behind hands and microphones. Raise it for fewer false lips.
    particles : int, default 32
        Video only: the filter's particles, up to 100,000. More make a track depend less on the
        seed, and cost time.
    steadiness : float, default 1.0
        Video only: scales the noise that the filter expects, from 0.001 to 100. Higher is steadier
        at rest and later to follow small movements.

    Examples
    --------
    >>> lenient = lipcore.NetworkSettings(min_visibility=0.2)
    >>> lipcore.segment("face.jpg", settings=lenient).outer.shape
    (32, 2)
    >>> tracker = lipcore.Tracker(settings=lipcore.NetworkSettings(steadiness=2))
    """

    min_visibility: float = 0.5
    particles: int = 32
    steadiness: float = 1.0

    def __post_init__(self) -> None:
        require(self, "min_visibility", 0.001, 0.999)
        require(self, "particles", 1, MAX_PARTICLES)
        require(self, "steadiness", 0.001, 100)

    @property
    def threshold(self) -> float:
        """``min_visibility`` as a logit."""
        return math.log(self.min_visibility / (1 - self.min_visibility))


ColorSpace = Literal["rgb", "r/(r+g)", "hue", "rg", "hue*"]


@dataclass(frozen=True, kw_only=True)
class ColorSettings(Settings):
    """Settings of ``method="color"``. Pixels are those of a mouth scaled to 100 across."""

    # The paper's values.
    spaces: tuple[ColorSpace, ...] = ("r/(r+g)",)
    """A potential field for each; the level set adds them up. This one is the paper's best."""
    adapt: bool = True
    """Whether the generic color models are adapted to the face."""
    lip_samples: int = 300
    skin_samples: int = 900
    relevance: float = 50
    """rho. Higher keeps the adapted models nearer the generic ones."""
    prior_ratio: float = 7.5
    """P(N) / P(L) of eq. 2."""
    median_size: int = 9
    score_limit: float = 4
    """S_M."""
    lip_ring_samples: int = 100
    skin_ring_samples: int = 150
    threshold_weight: float = 0.6
    """k. Higher gives smaller lips: more precision and less recall."""
    curvature: float = 7
    """epsilon of eq. 5. Higher gives a rounder contour."""
    field_weight: float = 12
    """alpha of eq. 5."""
    stopping_power: float = 1.6
    """p of eq. 6."""

    # What the paper leaves open. Ellipses are half axes, in mouth widths.
    smallest_face: float = 0.12
    """As a share of the square root of the picture's area. Halving it takes four times as long."""
    face_votes: int = 6
    """The overlapping detections that make a face."""
    lip_ellipse: tuple[float, float] = (0.5, 0.13)
    skin_ellipse: tuple[float, float] = (0.5, 0.33)
    lip_ring: tuple[float, float] = (0.25, 0.06)
    skin_ring: tuple[float, float] = (0.6, 0.35)
    start_ellipse: tuple[float, float] = (0.5, 0.2)
    smoothing: float = 1.5
    """The Gaussian of eq. 6, in pixels."""
    gradient_unit: float = 1
    """The gray levels per pixel at which the front's speed halves."""
    duration: float | None = 3
    """How long the level set runs; ``None`` is until it rests."""

    def __post_init__(self) -> None:
        if not self.spaces or not set(self.spaces) <= set(get_args(ColorSpace)):
            raise ValueError(
                f"spaces must be a tuple from {get_args(ColorSpace)}, not {self.spaces!r}"
            )
        if self.median_size not in range(1, 100, 2):
            raise ValueError(f"median_size must be odd and under 100, not {self.median_size}")
        for name in ("lip_samples", "skin_samples", "lip_ring_samples", "skin_ring_samples"):
            require(self, name, 1, 30_000)
        for name in ("relevance", "prior_ratio", "score_limit", "gradient_unit"):
            require(self, name, 0.001, 1e9)
        require(self, "smoothing", 0.1, 50)
        require(self, "threshold_weight", 0, 1)
        require(self, "smallest_face", 0.005, 1)


@dataclass(frozen=True, kw_only=True)
class DbnSettings(Settings):
    """Settings of ``method="dbn"``."""

    particles: int = 64
    """L. More take sampling noise out of the contour."""
    detections: int = 2
    """How many of the rigid detector's best frames get a contour."""
    alpha: float | None = None
    """The share of particles drawn at the detections. ``None`` follows eq. 15."""
    stage_transition: bool = True
    """Whether each lip stage has its own motion."""
    find_probability: float = 0.4
    """What the rigid classifier must give to start a track..."""
    keep_probability: float = 0.1
    """...and to go on with one."""

    def __post_init__(self) -> None:
        require(self, "particles", 1, MAX_PARTICLES)
        require(self, "detections", 1, 8)
        require(self, "find_probability", 0, 1)
        require(self, "keep_probability", 0, 1)
        if self.alpha is not None:
            require(self, "alpha", 0, 1)


@dataclass(frozen=True, kw_only=True)
class FusedSettings(NetworkSettings):
    """Settings of ``method="fused"``, beside those of the network that it starts from.

    Parameters
    ----------
    min_visibility : float, default 0.5
        As in :class:`NetworkSettings`.
    particles, steadiness
        Inherited, and without effect: this method is for photos.
    reach : float, default 0.03
        How far color can pull an edge from the network's, in mouth widths, from 0.001 to 0.1.
    trust : float, default 0.3
        The share of that pull that the contour follows, from 0 to 1. With 0 the contours are the
        network's. Raise it for lipstick, whose edge is sharp in color.

    Examples
    --------
    >>> bold = lipcore.FusedSettings(trust=0.8)
    >>> lipcore.segment("face.jpg", method="fused", settings=bold).outer.shape
    (32, 2)
    """

    reach: float = 0.03
    trust: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "reach", 0.001, 0.1)
        require(self, "trust", 0, 1)
