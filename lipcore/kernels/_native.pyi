from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

def instruction_sets() -> tuple[str, ...]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str) -> None: ...
def fill(
    polygon: ArrayLike, width: int, height: int, origin: Sequence[float] = ...
) -> NDArray[np.float32]: ...
def extent(polygon: ArrayLike) -> tuple[float, float, float, float]: ...
def inverse(warp: Sequence[float]) -> tuple[float, ...]: ...
def standardize(patches: NDArray[np.float32]) -> None: ...
def patches(
    pixels: NDArray[np.float32], points: NDArray[np.float32], gain: float
) -> NDArray[np.float32]: ...
def dense(
    inputs: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    *,
    logistic: bool,
) -> NDArray[np.float32]: ...
def join_arcs(lips: NDArray[np.float32], shut: bool, *, parted: bool = False) -> float: ...
def gmm(
    features: NDArray[Any], weights: NDArray[Any], means: NDArray[Any], variances: NDArray[Any]
) -> NDArray[np.float64]: ...
def level_set(
    start: NDArray[Any],
    speed: NDArray[Any],
    stopping: NDArray[Any],
    curvature: float,
    duration: float,
) -> NDArray[np.float32]: ...
def effective_sample_size(log_weights: NDArray[Any]) -> float: ...
def expectation(
    log_weights: NDArray[Any], particles: NDArray[Any]
) -> tuple[NDArray[np.float32], float]: ...
def resample(log_weights: NDArray[Any], scheme: int, seed: int) -> NDArray[np.int64]: ...
def switching(
    walk: dict[str, Any],
    shift: NDArray[np.float32],
    observed: NDArray[np.float32],
    seed: int,
    particles: NDArray[np.float32],
    log_weights: NDArray[np.float64],
) -> tuple[NDArray[np.float32], dict[str, float]]: ...
def flow(
    before: NDArray[np.float32],
    now: NDArray[np.float32],
    back: NDArray[np.float32] | None,
    weights: NDArray[np.float32],
    points: dict[str, Any],
) -> dict[str, Any]: ...

class Picture:
    owned_bytes: int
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
        self, warp: Sequence[float], width: int, height: int, *, standardize: bool = False
    ) -> NDArray[np.float32]: ...
    def sample_bytes(self, warp: Sequence[float], width: int, height: int) -> NDArray[np.uint8]: ...

GROUP: int
STEP: int
STRETCH: int
HALF_LIMIT: int
MOST_LAYERS: int
NO_SKIP: int

class PackedNetwork:
    def __init__(self, packed: list[Any], outputs: int, *, standardize: bool) -> None: ...
    def run(
        self,
        picture: Picture,
        warp: Sequence[float],
        width: int,
        height: int,
        *,
        rough: bool = False,
    ) -> NDArray[np.float32]: ...
    def look(self, picture: Picture, window: Window, side: int, span: float) -> list[float]: ...

class Window:
    @property
    def center(self) -> complex: ...
    @property
    def axis(self) -> complex: ...
    @property
    def size(self) -> float: ...
    def points(self, places: list[float]) -> list[complex]: ...
    def moved(self, x: float, y: float) -> Window: ...
    def __init__(self, center: complex, axis: complex) -> None: ...
    @staticmethod
    def between(left: complex, right: complex) -> Window: ...
    def __iter__(self) -> Iterator[complex]: ...
    def warp(self, width: int, height: int, span: float) -> tuple[float, ...]: ...
    def mismatch(self, other: Window) -> float: ...
    def overlaps(self, other: Window) -> bool: ...

def mouth_window(outer: NDArray[np.complexfloating[Any, Any]]) -> Window: ...
def normals(contours: ArrayLike) -> NDArray[np.float32]: ...
def lip_normals(lips: ArrayLike) -> NDArray[np.float32]: ...
def ribbon(
    picture: Picture, lips: NDArray[Any]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class Glance:
    contrast: float
    width: int
    height: int
    def __init__(self, picture: Picture) -> None: ...
    @property
    def gray(self) -> NDArray[np.float32]: ...
    def unlikeness(self, other: Glance, reach: int = 0) -> float: ...
    def cells_of(
        self, face: Window, extent: tuple[float, float, float, float]
    ) -> tuple[slice, slice]: ...
    def changes(
        self,
        other: Glance,
        level: float,
        box: tuple[float, float, float, float],
        faces: list[Window],
        extent: tuple[float, float, float, float],
    ) -> int: ...
    def startled(
        self,
        second_last: Glance,
        last: Glance,
        later: Glance,
        face: Window,
        extent: tuple[float, float, float, float],
    ) -> float: ...

class LipReader:
    def __init__(
        self,
        lips: PackedNetwork,
        edges: PackedNetwork | None,
        width: int,
        height: int,
        span: float,
        steps: float,
        least_outputs: int = ...,
    ) -> None: ...
    def read(
        self,
        picture: Picture,
        window: Window,
        *,
        looks: int = 1,
        tolerance: float = 0,
        mirror: bool = False,
        snap: bool = False,
    ) -> tuple[NDArray[np.complex64], Window, *tuple[float, ...]]: ...

class Cascade:
    def __init__(
        self, taps: ArrayLike, stumps: ArrayLike, stage_ends: ArrayLike, stage_floors: ArrayLike
    ) -> None: ...
    def scan(self, gray: NDArray[Any]) -> NDArray[np.bool_]: ...

def rasterize(
    points: NDArray[Any], triangles: NDArray[Any], values: NDArray[Any], width: int, height: int
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.float32]]: ...
def vertex_normals(points: NDArray[Any], triangles: NDArray[Any]) -> NDArray[np.float32]: ...
def excerpt(
    picture: Picture, warp: Sequence[float], width: int, height: int, max_bytes: int
) -> Picture | None: ...
def class_scores(cells: NDArray[np.float32], lines: int, gain: float) -> NDArray[np.int8]: ...
def keep_shares(
    mask: NDArray[np.float32],
    scores: NDArray[np.int8],
    sides: NDArray[np.int16],
    warp: Sequence[float],
    *,
    least_slope: float,
    rest: bool = False,
) -> None: ...
def size_from_log(log_size: float) -> float: ...
def decoded_window(outputs: list[float], seen: Window) -> Window: ...
def propose(
    cells: NDArray[np.float32],
    kind: int,
    first: Window,
    size: float,
    least: float,
    box: Sequence[float],
    same_size: float,
) -> list[tuple[float, Window]]: ...
def jump_signs(
    glances: list[Glance], at: int, cells: tuple[slice, slice], scale: float
) -> dict[str, float]: ...

class Pursuit:
    def __init__(self, reader: LipReader, groups: ArrayLike, particles: int, seed: int) -> None: ...
    def restart(self, mouth: Window) -> None: ...
    def advance(
        self,
        picture: Picture,
        elapsed: float,
        visible: float = ...,
        near: float = 0,
        doubt: float = 1,
        face_span: float = 0,
    ) -> bool: ...
    def take(
        self,
        picture: Picture,
        doubt: float,
        face: Window | None = None,
        values: list[float] | None = None,
    ) -> None: ...
    def drop_face(self) -> None: ...
    def reading(self) -> tuple[Any, ...]: ...
    def contours(
        self, *, shut: bool, parted: bool
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], float]: ...
    def face_values(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    def revision(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    @property
    def mouth(self) -> Window: ...
    @property
    def face(self) -> Window | None: ...
