"""HDR video's colors as an ordinary screen shows them, and back. The curves are ITU-R BT.2100's.

Only windows pass through here: mapping whole frames would cost ten times their decoding.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Transfer = Literal["pq", "hlg"]
TRANSFERS: dict[int, Transfer] = {16: "pq", 18: "hlg"}
"""By FFmpeg's number."""

_WHITE_NITS = 203  # paper white, in ITU-R BT.2408
_KNEE = 0.6  # of white; brighter light is pressed into what is left, and skin lies below
_GAMMA = 2.4
_BRIGHTEST = 0.985  # where the way back stops, at about 2,000 nits

_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_TO_2020 = np.linalg.inv(_TO_709)
_LUMINANCE = np.array([[0.2627], [0.6780], [0.0593]], np.float32)

_PQ_NITS, _M1, _M2 = 10_000, 2610 / 16384, 2523 / 32
_C1, _C2, _C3 = 3424 / 4096, 2413 / 128, 2392 / 128
_HLG_NITS, _SYSTEM_GAMMA = 1000, 1.2
_A, _B, _C = 0.17883277, 0.28466892, 0.55991073


def to_sdr(rgb: NDArray[Any], transfer: Transfer) -> NDArray[np.float32]:
    """(..., 3) BT.2020 signal as BT.709. Both run from 0 to 255."""
    light = np.maximum(_nits(rgb / np.float32(255), transfer) @ _TO_709.T / _WHITE_NITS, 0)
    excess = np.maximum(light - _KNEE, 0)
    pressed = np.minimum(light, _KNEE) + excess * (1 - _KNEE) / (excess + 1 - _KNEE)
    return 255 * pressed ** (1 / _GAMMA)


def from_sdr(rgb: NDArray[Any], transfer: Transfer) -> NDArray[np.float32]:
    """The inverse of ``to_sdr``."""
    pressed = np.minimum((rgb / np.float32(255)) ** _GAMMA, _BRIGHTEST)
    excess = np.maximum(pressed - _KNEE, 0)
    light = np.minimum(pressed, _KNEE) + excess * (1 - _KNEE) / (1 - _KNEE - excess)
    return 255 * _signal(light @ _TO_2020.T * _WHITE_NITS, transfer)


def _nits(signal: NDArray[Any], transfer: Transfer) -> NDArray[np.float32]:
    if transfer == "pq":
        root = signal ** (1 / _M2)
        return _PQ_NITS * (np.maximum(root - _C1, 0) / (_C2 - _C3 * root)) ** (1 / _M1)
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - _C) / _A) + _B) / 12)
    return _HLG_NITS * scene * (scene @ _LUMINANCE) ** (_SYSTEM_GAMMA - 1)


def _signal(nits: NDArray[Any], transfer: Transfer) -> NDArray[np.float32]:
    if transfer == "pq":
        power = (nits / _PQ_NITS) ** _M1
        return ((_C1 + _C2 * power) / (1 + _C3 * power)) ** _M2
    shown = nits / _HLG_NITS
    scene = shown * np.maximum(shown @ _LUMINANCE, 1e-9) ** (1 / _SYSTEM_GAMMA - 1)
    bright = _A * np.log(12 * np.maximum(scene, 1 / 12) - _B) + _C
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
