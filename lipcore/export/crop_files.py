"""Crops as H.264 or ``.npy``, and their sound as WAV, written as they come."""

import wave
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.cropping.spools import AUDIO_RATE
from lipcore.errors import InputError


def save(
    path: files.StrPath, blocks: Iterable[NDArray[np.uint8]], shape: tuple[int, ...], fps: float
) -> None:
    """Write blocks of crops that have ``shape``, in the format that the suffix names."""
    if Path(path).suffix.lower() != ".npy":
        from lipcore.media import encoding  # photos do without PyAV

        timed = ((crop, index / fps) for index, crop in enumerate(chain.from_iterable(blocks)))
        return encoding.write(path, timed, fps, quality=encoding.FAITHFUL)
    with files.replacing(path) as partial, partial.open("wb") as file:

        def write_header(count: int) -> None:  # NumPy pads it, so any count has the same length
            header = {"descr": "|u1", "fortran_order": False, "shape": (count, *shape)}
            np.lib.format.write_array_header_1_0(file, header)

        write_header(count := 0)
        for block in blocks:
            file.write(block.data)
            count += len(block)
        file.seek(0)
        write_header(count)


def load(path: files.StrPath) -> Iterator[NDArray[np.uint8]]:
    """The crops in an ``.npy`` file, or the frames of a video or of a folder of pictures."""
    if Path(path).suffix.lower() != ".npy":
        from lipcore.media import video  # photos do without PyAV

        yield from (frame.rgb() for frame in video.read(path))
        return
    try:
        crops = iter(np.load(files.existing(path), mmap_mode="r"))
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: not an array of crops ({error})") from None
    yield from crops


def save_sound(path: files.StrPath, blocks: Iterable[NDArray[np.int16]]) -> None:
    """Write 16 kHz mono sound."""
    with files.replacing(path) as partial, wave.open(str(partial), "wb") as wav:
        wav.setparams((1, 2, AUDIO_RATE, 0, "NONE", ""))
        for block in blocks:
            wav.writeframesraw(block.data)
