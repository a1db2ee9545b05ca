from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

def instruction_sets() -> tuple[str, ...]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str) -> None: ...
def fill(polygon: ArrayLike, width: int, height: int) -> NDArray[np.float64]: ...

class Picture:
    width: int
    height: int
    def __init__(
        self,
        planes: tuple[NDArray[np.uint8], ...],
        maps: tuple[Sequence[float], ...],
        color: tuple[float, ...],
        width: int,
        height: int,
    ) -> None: ...
    def sample(
        self, warp: Sequence[float], width: int, height: int, standardize: bool = False
    ) -> NDArray[np.float32]: ...

class Network:
    def __init__(self, layers: Sequence[tuple[Any, ...]], standardize: bool) -> None: ...
    def run(
        self, picture: Picture, warp: Sequence[float], width: int, height: int
    ) -> NDArray[np.float32]: ...
