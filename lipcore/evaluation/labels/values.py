"""The values in a mask or label map file: numbers, palette entries or colors."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from lipcore.media import photos

_MOST_VALUES = 256
_MOST_CLASSES = 32  # face parsing has 19; more values than this are shades of a soft edge
_SURELY_CLASSES = 4  # a soft edge has more shades than this
_SHADES = (0.12, 0.88)  # brightness that is neither off nor on, as shares of the brightest
_MOST_SHADED = 0.25  # of a picture; a mask has shades only at its edges
_FLAT = 0.05  # how much the brightness varies within a region, from compression
_SECOND_REGION = 0.1  # its least area, as a share of all that is set


class Value(NamedTuple):
    """One value of a map. A palette entry has both a number and a color."""

    number: int | None
    color: str | None = None
    """``#rrggbb``."""

    @property
    def name(self) -> str:
        """As the user writes it in ``--names``."""
        return str(self.color if self.number is None else self.number)

    @property
    def is_zero(self) -> bool:
        """Whether it is what a map has where nothing is drawn."""
        return self.name in ("0", "#000000")


class Map(NamedTuple):
    """``indices`` says which of the ``values`` each pixel has. All of those occur."""

    indices: NDArray[np.uint8]
    values: list[Value]


def read(path: Path, *, exactly: bool) -> Map:
    """A file's values. Unless ``exactly``, a soft or compressed mask becomes 0 and 255."""
    with photos.opened(path) as opened:
        image = ImageOps.exif_transpose(opened)
        image.load()
    codes, is_color = _codes(image)
    distinct = np.flatnonzero(np.bincount(codes.ravel())) if not is_color else np.unique(codes)
    if not exactly and not _are_classes(distinct, image):
        if (mask := _soft_mask(image, codes, is_color=is_color)) is not None:
            return Map(mask.view(np.uint8), [Value(0), Value(255)])
        if len(distinct) > _MOST_CLASSES:
            raise ValueError(_too_many(len(distinct)))
    if len(distinct) > _MOST_VALUES or (exactly and opened.format in ("JPEG", "MPO")):
        raise ValueError(_too_many(len(distinct)))
    if is_color:
        values = [Value(None, f"#{code:06x}") for code in distinct.tolist()]
        return Map(np.searchsorted(distinct, codes).astype(np.uint8), values)
    table = np.zeros(distinct[-1] + 1, np.uint8)
    table[distinct] = range(len(distinct))
    return Map(table[codes], [Value(code, _color(image, code)) for code in distinct.tolist()])


def _too_many(count: int) -> str:
    return (
        f"it has {count} values: it is a photo, or a label map that was blurred or saved as JPEG; "
        "save label maps as PNG, and resize them by nearest neighbor"
    )


def _codes(image: Image.Image) -> tuple[NDArray[np.integer], bool]:
    """A number for each pixel, and whether it is a color as 0xrrggbb."""
    if image.mode == "1":
        return np.asarray(image.convert("L")), False
    if image.mode in ("L", "P"):
        return np.asarray(image), False
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16), False
    if image.mode == "F":
        numbers = np.nan_to_num(np.asarray(image)).clip(0, 255)
        return (numbers * (255 if numbers.max() <= 1 else 1)).round().astype(np.uint8), False
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA")), -1, 0)
    is_gray = np.array_equal(red, green) and np.array_equal(red, blue)
    codes = red if is_gray else red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if alpha.min() == 0:  # drawn on a transparent layer: in one color, a cut-out, or in classes
        colors = np.unique(codes[alpha > alpha.max() / 2])
        if not 1 < len(colors) <= _MOST_CLASSES:
            return alpha, False
        codes = np.where(alpha > alpha.max() / 2, codes, 0)
    return codes, not is_gray


def _color(image: Image.Image, code: int) -> str | None:
    if image.mode != "P":
        return f"#{code:02x}{code:02x}{code:02x}" if code < _MOST_VALUES else None
    return "#" + bytes((image.getpalette() or [])[3 * code : 3 * code + 3]).hex()


def _are_classes(distinct: NDArray[np.integer], image: Image.Image) -> bool:
    """Whether the values alone show that they are classes, not shades."""
    if image.mode == "P":
        return len(distinct) <= _MOST_CLASSES
    return len(distinct) <= _SURELY_CLASSES or distinct[distinct != 255].max() < _MOST_CLASSES


def _soft_mask(
    image: Image.Image, codes: NDArray[np.integer], *, is_color: bool
) -> NDArray[np.bool_] | None:
    """What is more than half on, if the picture is one region with soft edges on a plain ground."""
    if is_color or image.mode == "P":
        codes = np.asarray(image.convert("RGB")).max(axis=2)
    level = (codes - codes.min()).astype(np.float32) / max(np.ptp(codes), 1)
    shaded = (level > _SHADES[0]) & (level < _SHADES[1])
    spread = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat_shades = level[shaded & (spread < _FLAT)]
    commonest = np.histogram(flat_shades, round(1 / _FLAT), (0, 1))[0].max()
    is_set = level > 0.5
    drawn = min(np.count_nonzero(level > _SHADES[0]), np.count_nonzero(level < _SHADES[1]))
    if shaded.mean() > _MOST_SHADED or commonest > _SECOND_REGION * drawn:
        return None
    return is_set
