"""Convolutional networks: their layers are checked and rounded here, and run in csrc/network.c."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lipcore.kernels._native import (
    GROUP,
    HALF_LIMIT,
    MOST_LAYERS,
    NO_SKIP,
    STEP,
    STRETCH,
    PackedNetwork,
)

_LARGEST_STRIDE = 16
_MOST_TAPS = 65536  # for one output; with more its sum could pass 32 bits
_CACHE_LINE = 64
_LARGEST_WEIGHT = 1e30  # sums of weights stay finite in float32
_SMALLEST_UNIT = 1e-30
_UNIT_GROWTH = 1.01


class Layer(NamedTuple):
    """A convolution. A dense layer's kernel covers its map."""

    weights: NDArray[Any]
    """(outputs, rows, columns, inputs)."""
    bias: NDArray[Any]
    source: int
    """The map that the weights apply to. Map 0 is the window, and layer i makes map i + 1."""
    skip: int
    """A map to add, of the same or half the size, or -1."""
    stride_y: int
    stride_x: int
    pad_y: int
    pad_x: int
    rectify: bool


class Network(PackedNetwork):
    """A convolutional network over a window of a picture. Threads may share it.

    Parameters
    ----------
    layers : sequence of tuple
        The fields of a ``Layer`` for each. Widths that are multiples of 16 waste no work.
    standardize : bool
        Whether the window gets mean 0 and about unit contrast, or stays in 0-255.
    fine_outputs : bool
        Whether the last layer runs twice, the second time with what rounding took from its
        weights. Coordinates need that; logits do not.
    """

    def __init__(
        self, layers: Sequence[tuple[Any, ...]], *, standardize: bool, fine_outputs: bool = True
    ) -> None:
        given = _checked(layers)
        self._remake = partial(Network, given, standardize=standardize, fine_outputs=fine_outputs)
        if fine_outputs:
            *hidden, last = given
            levels, units = rounded(last.weights, _channels(last))
            coarse = (levels * units[:, None, None, None])[..., : last.weights.shape[3]]
            rest = last._replace(
                weights=last.weights - coarse, bias=np.zeros_like(last.bias), skip=len(given)
            )
            packed = [*map(_packed, hidden), _packed(last._replace(rectify=False)), _packed(rest)]
        else:
            packed = [*map(_packed, given)]
        super().__init__(packed, len(given[-1].bias), standardize=standardize)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()


def rounded(weights: NDArray[Any], channels: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Weights over a map of so many channels as whole levels, and each output's unit.

    The unit is about the smallest that keeps within the bound in csrc/convolve.h.
    """
    values = np.zeros((*weights.shape[:3], channels), np.float32)
    values[..., : weights.shape[3]] = weights
    # Rounding a half's weights adds about 1 to their sum. Where it adds more, the unit grows.
    units = _largest_half(values) / np.float32(HALF_LIMIT - 1) + np.float32(_SMALLEST_UNIT)
    levels = np.empty_like(values)
    unfit = np.arange(len(values))
    while unfit.size:
        levels[unfit] = np.rint(values[unfit] / units[unfit, None, None, None])
        unfit = unfit[_largest_half(levels[unfit]) > HALF_LIMIT]
        units[unfit] *= np.float32(_UNIT_GROWTH)
    return levels.astype(np.int8), units


def _largest_half(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each output, the largest sum of one sign's weights in half a stretch."""
    rows = values.reshape(*values.shape[:2], -1)
    if short := -rows.shape[2] % (STRETCH * STEP):
        rows = np.pad(rows, ((0, 0), (0, 0), (0, short)))
    halves = np.tile(np.eye(2, dtype=np.float32).repeat(STEP // 2, axis=0), (STRETCH, 1))
    stretches = rows.reshape(-1, STRETCH * STEP)
    larger_sign = (np.abs(stretches) @ halves + np.abs(stretches @ halves)) / 2
    return larger_sign.reshape(len(values), -1).max(axis=1)


def _channels(layer: Layer) -> int:
    """How many channels a layer's source has in memory."""
    inputs = layer.weights.shape[3]
    return STEP if layer.source == 0 else inputs + -inputs % GROUP


def _packed(layer: Layer) -> tuple[tuple[NDArray[Any], ...], Layer]:
    """The arrays of an ``lc_layer``, and the layer."""
    levels, units = rounded(layer.weights, _channels(layer))
    outputs = len(levels) + -len(levels) % GROUP
    groups = _aligned(levels, np.int8, outputs).view(np.int32).reshape(outputs // GROUP, GROUP, -1)
    return (
        _aligned(groups.transpose(0, 2, 1), np.int32, len(groups)).view(np.int8),
        _aligned(levels.sum(axis=(1, 2, 3)), np.int32, outputs),
        _aligned(units, np.float32, outputs),
        _aligned(layer.bias, np.float32, outputs),
    ), layer


def _aligned(values: NDArray[Any], dtype: DTypeLike, length: int) -> NDArray[Any]:
    """A flat copy that starts on a cache line, with its first axis filled up with zeros."""
    size = values[0].size * length
    block = np.zeros(size + _CACHE_LINE, dtype)
    start = -block.ctypes.data % _CACHE_LINE // block.itemsize
    block[start : start + values.size] = values.ravel()
    return block[start : start + size]


def _checked(layers: Sequence[tuple[Any, ...]]) -> list[Layer]:
    if not 0 < len(layers) < MOST_LAYERS:
        raise ValueError(f"a network has 1 to {MOST_LAYERS - 1} layers")
    checked, widths = [Layer(*layer) for layer in layers], [3]
    for index, layer in enumerate(checked):
        if not _fits(layer, widths):
            raise ValueError(f"layer {index} does not fit the layers before it")
        widths.append(len(layer.bias))
    return checked


def _fits(layer: Layer, widths: list[int]) -> bool:
    """Whether a layer can follow maps with these numbers of channels."""
    weights, maps = layer.weights, range(len(widths))
    return (
        layer.source in maps
        and all(
            stride in range(1, _LARGEST_STRIDE + 1) for stride in (layer.stride_y, layer.stride_x)
        )
        and {layer.pad_y, layer.pad_x} <= {0, 1}
        and weights.ndim == 4
        and weights.size > 0
        and weights.shape[3] == widths[layer.source]
        and weights.shape[1] * weights.shape[2] * _channels(layer) < _MOST_TAPS
        and float(np.abs(weights.astype(np.float32)).max()) < _LARGEST_WEIGHT
        and layer.bias.shape == weights.shape[:1]
        and (
            layer.skip == NO_SKIP or (layer.skip in maps[1:] and widths[layer.skip] == len(weights))
        )
    )
