"""Crops and sound that wait to be used. Beyond a little memory they wait in a temporary file."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

AUDIO_RATE = 16_000

_MEMORY_BYTES = 4 * 2**20
_BLOCK_BYTES = 2**20
_LARGEST_IN_MEMORY = 64 * 2**20  # a larger array is mapped from a file


class CropSpool:
    """Crops of one shape, each at a numbered place that is used again once it is freed."""

    def __init__(self, shape: tuple[int, ...], stack: ExitStack) -> None:
        self.shape, self._bytes = shape, math.prod(shape)
        self._file = stack.enter_context(SpooledTemporaryFile(_MEMORY_BYTES))  # noqa: SIM115
        self._free: list[int] = []
        self._places = 0

    def put(self, pixels: NDArray[np.uint8]) -> int:
        """Keep a crop, and return its place."""
        if not self._free:
            self._free.append(self._places)
            self._places += 1
        place = self._free.pop()
        self._file.seek(place * self._bytes)
        self._file.write(pixels.data)
        return place

    def blocks(self, places: Sequence[int]) -> Iterator[NDArray[np.uint8]]:
        """The crops at those places, a few at a time."""
        step = max(_BLOCK_BYTES // self._bytes, 1)
        for first in range(0, len(places), step):
            wanted = places[first : first + step]
            block = np.empty((len(wanted), *self.shape), np.uint8)
            for pixels, place in zip(block, wanted, strict=True):
                self._file.seek(place * self._bytes)
                self._file.readinto(pixels.data)
            yield block

    def free(self, places: Iterable[int]) -> None:
        """Let other crops take these places."""
        self._free.extend(places)


class Tape:
    """A video's sound at 16 kHz, decoded once and only as far as it is asked for."""

    def __init__(self, unread: Iterator[NDArray[np.int16]], stack: ExitStack) -> None:
        self._unread = unread
        self._file = stack.enter_context(SpooledTemporaryFile(_MEMORY_BYTES))  # noqa: SIM115
        self._length = 0

    def blocks(self, start: float, seconds: float) -> Iterator[NDArray[np.int16]]:
        """Exactly that much mono sound, in pieces. Before time 0 it is silent."""
        first, step = round(start * AUDIO_RATE), _BLOCK_BYTES // 2
        last = first + round(seconds * AUDIO_RATE)
        for at in range(first, last, step):
            block = np.zeros(min(step, last - at), np.int16)
            self._decode_up_to(at + len(block))
            self._file.seek(max(at, 0) * block.itemsize)
            self._file.readinto(block[max(-at, 0) :].data)
            yield block

    def _decode_up_to(self, length: int) -> None:
        self._file.seek(0, 2)
        while self._length < length:
            block = next(self._unread)
            self._file.write(block.data)
            self._length += len(block)


def tape_of(source: Path, stack: ExitStack) -> Tape | None:
    """A video's sound, if it has any."""
    from lipcore.media import audio  # photos do without PyAV

    if not audio.has_audio(source):
        return None
    return Tape(stack.enter_context(closing(audio.read(source, 0, AUDIO_RATE, 1))), stack)


def gathered(
    blocks: Iterable[NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike
) -> NDArray[Any]:
    """The blocks as one array, which a temporary file backs if it is large."""
    if math.prod(shape) * np.dtype(dtype).itemsize <= _LARGEST_IN_MEMORY:
        return np.concatenate([np.empty((0, *shape[1:]), dtype), *blocks])
    with TemporaryFile() as file:
        file.writelines(block.data for block in blocks)
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
