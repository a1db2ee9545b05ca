"""One person's unbroken stretch of a shot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipcore.results.tracks import Track


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Clip:
    """One person's crops and sound, from one unbroken stretch of one shot.

    Attributes
    ----------
    crops : numpy.ndarray
        (crops, size, size, 3) uint8 RGB, or without the 3 if gray.
    audio : numpy.ndarray or None
        (samples,) int16 mono at 16 kHz, which is 640 samples a crop at 25 fps. ``None`` if the
        video has no sound.
    start, end : float
        Seconds in the source.
    track_id : int
        The person's id, which belongs to this shot.
    track : Track
        The person's rows, one for each frame of the source, in its pixels and frame numbers.
    found : numpy.ndarray
        (crops,) bool: whether the lips were seen, or their place was filled in.
    times : numpy.ndarray
        (crops,): the time of the source frame that each crop was cut from.
    matrices : numpy.ndarray
        (crops, 2, 3): from a crop's x, y to the source's.
    speaking : float
        From 0 to 1: the chance that the sound is this person's. 0.5 means that the clip gives no
        evidence either way. NaN without sound.
    offset : float
        Seconds by which the source's sound is late. NaN if that cannot be told.

    Examples
    --------
    >>> clip = next(lipcore.clips("talk.mp4"))
    >>> clip.crops.shape, clip.audio.shape, clip.matrices.shape
    ((15, 96, 96, 3), (9600,), (15, 2, 3))
    """

    crops: NDArray[np.uint8]
    audio: NDArray[np.int16] | None
    start: float
    end: float
    track_id: int
    track: Track
    found: NDArray[np.bool_]
    times: NDArray[np.float64]
    matrices: NDArray[np.float64]
    speaking: float
    offset: float

    def __repr__(self) -> str:
        return (
            f"Clip({self.start:.2f} to {self.end:.2f} s, track_id={self.track_id}, "
            f"{len(self.crops)} crops, speaking={self.speaking:.2f}, offset={self.offset:.2f})"
        )
