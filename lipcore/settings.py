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
        Video only: scales the noise that the filter expects of the networks, from 0.001 to 100.
        Higher leans more on optical flow. The lowest gives each frame's own reading.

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
    """Settings of ``method="color"`` (Ozgur et al.).

    The defaults up to ``stopping_power`` are the paper's. It leaves the rest open. Pixels are those
    of a mouth scaled to 100 across. An ellipse is its half width and half height in mouth widths,
    on a mouth whose own are 0.5 and 0.2; it is bent and stretched to follow each mouth.

    Parameters
    ----------
    spaces : tuple of {"rgb", "r/(r+g)", "hue", "rg", "hue*"}
        Each gives a potential field, and the level set adds them up. The default is the paper's
        best.
    adapt : bool
        Whether the generic color models are adapted to the face.
    lip_samples, skin_samples : int
        How many pixels adapt the lip and the non-lip model.
    relevance : float
        rho. Higher keeps the adapted models nearer the generic ones.
    prior_ratio : float
        P(N) / P(L) of eq. 2. Higher takes more pixels for skin.
    median_size : int
        The side of the median filter on the score. It is odd.
    score_limit : float
        S_M, at which the score is clipped.
    lip_ring_samples, skin_ring_samples : int
        How many points of ``lip_ring`` and ``skin_ring`` set the threshold.
    threshold_weight : float
        k. Higher gives smaller lips: more precision and less recall.
    curvature : float
        epsilon of eq. 5. Higher gives a rounder contour.
    field_weight : float
        alpha of eq. 5. Higher follows color more closely.
    stopping_power : float
        p of eq. 6. Higher stops the curve more abruptly at edges.
    smallest_face : float
        As a share of the square root of the picture's area. Halving it takes four times as long.
    face_votes : int
        The overlapping detections that make a face. Fewer find more faces, and more false ones.
    lip_ellipse, skin_ellipse : (float, float)
        Adaptation takes lips from inside the first and skin from outside the second.
    lip_ring, skin_ring : (float, float)
        The ellipses on which the threshold is measured.
    start_ellipse : (float, float)
        Where the curve starts.
    smoothing : float
        The deviation of the Gaussian in eq. 6, in pixels.
    gradient_unit : float
        The slope, in gray levels a pixel, at which the curve's speed halves.
    duration : float or None
        How long the curve moves; ``None`` is until it rests. Given long, it creeps through edges.

    Examples
    --------
    >>> settings = lipcore.ColorSettings(spaces=("r/(r+g)", "hue", "rg"))
    >>> lipcore.segment("face.jpg", method="color", settings=settings).outer.shape
    (32, 2)
    """

    spaces: tuple[ColorSpace, ...] = ("r/(r+g)",)
    adapt: bool = True
    lip_samples: int = 300
    skin_samples: int = 900
    relevance: float = 50
    prior_ratio: float = 7.5
    median_size: int = 9
    score_limit: float = 4
    lip_ring_samples: int = 100
    skin_ring_samples: int = 150
    threshold_weight: float = 0.6
    curvature: float = 7
    field_weight: float = 12
    stopping_power: float = 1.6

    smallest_face: float = 0.12
    face_votes: int = 3
    lip_ellipse: tuple[float, float] = (0.5, 0.17)
    skin_ellipse: tuple[float, float] = (0.55, 0.26)
    lip_ring: tuple[float, float] = (0.45, 0.17)
    skin_ring: tuple[float, float] = (0.65, 0.35)
    start_ellipse: tuple[float, float] = (0.51, 0.21)
    smoothing: float = 1
    gradient_unit: float = 1
    duration: float | None = 2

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
    """Settings of ``method="dbn"`` (Carneiro and Nascimento).

    Parameters
    ----------
    particles : int
        L. More take sampling noise out of the contour, and cost time.
    detections : int
        How many of the rigid detector's best frames get a contour, from 1 to 8. The filter
        averages them, so more are a little more accurate, and slower.
    alpha : float, optional
        The share of particles drawn at the detections. By default it follows eq. 15.
    stage_transition : bool
        Whether each lip stage has its own motion.
    filtered : bool
        Without the particle filter, each frame's contour is its best detection.
    find_probability : float
        What the rigid classifier must give to start a track. Lower finds harder faces, and more
        that are none.
    keep_probability : float
        What it must give for lips to be reported in later frames.

    Examples
    --------
    >>> settings = lipcore.DbnSettings(particles=256)
    >>> len(lipcore.track("talk.mp4", method="dbn", settings=settings).ids)
    1
    """

    particles: int = 32
    detections: int = 4
    alpha: float | None = None
    stage_transition: bool = True
    filtered: bool = True
    find_probability: float = 0.4
    keep_probability: float = 0.2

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
