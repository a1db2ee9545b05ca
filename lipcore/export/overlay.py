"""Pictures and videos with the found lips drawn on them, and matte videos."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lipcore import files
from lipcore.errors import InputError
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.media import photos, pictures
from lipcore.media.frames import Frame
from lipcore.results.lips import Lips
from lipcore.results.parts import Part
from lipcore.results.tracks import Track
from lipcore.tracking.replay import replay, with_pixels
from lipcore.tracking.stream import Tracked

if TYPE_CHECKING:
    from lipcore.media.encoding import Writer

Rgb = NDArray[np.uint8]

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

_OUTER_COLORS = ((0, 255, 120), (0, 200, 255), (255, 120, 255), (255, 160, 0))
_INNER_COLOR = (255, 230, 0)
_WIDTH_PER_THICKNESS = 110  # a line is a pixel thicker for each of these in the mouth's width


def draw(rgb: Rgb, found: Iterable[Lips]) -> None:
    """Draw contours on an upright RGB picture, in place. Each track id has its own color."""
    for line in _lines(found):
        draw_line(rgb, *line)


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
    progress: Callable[[float], object] | None = None,
) -> None:
    """Write H.264 with the source's sound and timing.

    Parameters
    ----------
    source : str or path
        The video.
    track : Track
        Its track.
    path : str or path
        An ``.mp4``, ``.mov`` or ``.mkv`` file.
    paint : callable
        Changes each RGB frame in place, given its lips. By default it draws their contours.
    progress : callable, optional
        Called with the share that is done.
    """
    from lipcore.media import encoding  # photos do without PyAV

    with encoding.writing(path, track.fps, sound=Path(source)) as writer:
        add_outlined = outliner(writer)
        for tracked in replay(source, track):
            if paint is draw:
                add_outlined(tracked)
            else:
                rgb = tracked.frame.rgb()
                paint(rgb, [with_pixels(lips, tracked.frame.picture) for lips in tracked.lips])
                writer.add(rgb, tracked.frame.time)
            if progress:
                progress(tracked.frame.done)


def outliner(writer: "Writer") -> Callable[[Tracked[Frame]], None]:
    """A function that adds a frame to a video, with contours drawn in the decoder's planes."""
    from lipcore.media.canvas import Canvas  # photos do without PyAV

    canvas = Canvas()

    def add(tracked: Tracked[Frame]) -> None:
        canvas.load(tracked.frame)
        for line in _lines(tracked.lips):
            canvas.outline(*line)
        writer.add(canvas.frame, tracked.frame.time)

    return add


def matte_maker(writer: "Writer", part: Part) -> Callable[[Tracked[Frame]], None]:
    """A function that adds a frame's matte to a video: a part's alpha, of everyone, in 0 to 255."""
    from lipcore.media import encoding  # photos do without PyAV

    def add(tracked: Tracked[Frame]) -> None:
        picture = tracked.frame.picture
        matte = np.zeros((picture.height, picture.width), np.uint8)
        for lips in tracked.lips:
            region, alpha = lips.patch(part)
            matte[region] = np.maximum(matte[region], np.rint(alpha * 255))
        writer.add(encoding.matte_frame(matte), tracked.frame.time)

    return add


def _lines(found: Iterable[Lips]) -> Iterator[tuple[Points, tuple[int, int, int], int]]:
    """Each closed line to draw, with its color and thickness."""
    for lips in found:
        thickness = max(1, round(math.dist(*lips.corners.tolist()) / _WIDTH_PER_THICKNESS))
        if lips.inner is not None:
            yield contours.outline(lips.inner), _INNER_COLOR, thickness
        color = _OUTER_COLORS[(lips.track_id or 0) % len(_OUTER_COLORS)]
        yield contours.outline(lips.outer), color, thickness
