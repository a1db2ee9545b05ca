"""Pictures and videos with the found lips drawn on them."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lipcore import files
from lipcore.errors import InputError
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.media import photos, pictures
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track

Rgb = NDArray[np.uint8]

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

_OUTER_COLORS = ((0, 255, 120), (0, 200, 255), (255, 120, 255), (255, 160, 0))
_INNER_COLOR = (255, 230, 0)


def draw(rgb: Rgb, found: Iterable[Lips]) -> None:
    """Draw contours on an upright RGB picture, in place. Each track id has its own color."""
    for lips in found:
        thickness = max(1, round(float(np.ptp(lips.outer, axis=0).max()) / 110))
        color = _OUTER_COLORS[(lips.track_id or 0) % len(_OUTER_COLORS)]
        if lips.inner is not None:
            draw_line(rgb, contours.outline(lips.inner), _INNER_COLOR, thickness)
        draw_line(rgb, contours.outline(lips.outer), color, thickness)


def draw_line(rgb: Rgb, polygon: Points, color: tuple[int, int, int], thickness: int = 1) -> None:
    """Draw a closed, anti-aliased line with sub-pixel precision."""
    cv2.polylines(
        rgb, [(polygon * 16).round().astype(np.int32)], True, color, thickness, cv2.LINE_AA, 4
    )


def save_picture(pixels: NDArray[np.uint8], path: files.StrPath) -> None:
    """Write RGB or gray pixels in the format that the suffix names."""
    if Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture is written as {', '.join(PICTURE_SUFFIXES)}")
    with files.replacing(path) as partial:
        Image.fromarray(pixels).save(partial, compress_level=1, quality=92)


def save_photo(photo: photos.Photo, found: Iterable[Lips], path: files.StrPath) -> None:
    """Write the upright photo with its contours."""
    rgb = pictures.to_rgb(photos.picture_of(photo))
    draw(rgb, found)
    save_picture(rgb, path)


def save_video(
    source: files.StrPath,
    track: Track,
    path: files.StrPath,
    *,
    paint: Callable[[Rgb, list[Lips]], object] = draw,
    progress: Callable[[float], object] = lambda done: None,
) -> None:
    """Write H.264 with the source's audio and timing. ``paint`` changes each frame in place."""
    from lipcore.media import encoding, video  # photos do without PyAV

    times = np.unique(track.times)
    starts = np.searchsorted(track.frames, np.arange(len(times) + 1))

    def painted() -> Iterator[tuple[Rgb, float]]:
        for index, frame in zip(range(len(times)), video.read(source), strict=False):
            rgb = pictures.to_rgb(frame.picture)
            paint(
                rgb,
                [lips for row in range(*starts[index : index + 2]) if (lips := track.lips(row))],
            )
            yield rgb, times[index]
            progress(index / len(times))

    encoding.write(path, painted(), track.fps, sound=Path(source))
