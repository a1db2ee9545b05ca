"""Photo files, through Pillow."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from lipcore.errors import InputError
from lipcore.files import StrPath, existing
from lipcore.kernels import Picture
from lipcore.media import pictures

Photo = StrPath | NDArray[Any] | Image.Image | Picture

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif", ".ppm", ".pgm"}
    | {".jpe", ".jfif", ".hif", ".avif", ".gif", ".jp2", ".j2k", ".jpx", ".pbm", ".pnm", ".mpo"}
)
# Naming the formats keeps Pillow from handing a file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_PREVIEW_PIXELS = 2_000_000  # twice the detector's finest level each way
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    struct.error,
    Image.DecompressionBombError,
)
_EXIF_TURNS: dict[object, pictures.Turn] = {
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}


def picture_of(
    photo: Photo, channels: pictures.Channels = "rgb", size: tuple[int, int] | None = None
) -> Picture:
    """The upright picture in a file, a PIL image or an array.

    ``channels`` is about arrays only. Anything else is fitted into ``size``, a width and a height.
    """
    if isinstance(photo, np.ndarray):
        return pictures.from_array(photo, channels)
    if isinstance(photo, Picture):
        return photo
    if isinstance(photo, Image.Image):
        return _from_image(photo, size)
    with opened(photo) as image:
        if (wide := _wide_colors(image, photo)) is not None:
            # OpenCV, like Pillow, turns a TIFF itself.
            return _placed(wide, pictures.UPRIGHT if image.format == "TIFF" else _turn(image), size)
        return _from_image(image, size)


def preview(photo: Photo) -> tuple[Picture, int] | None:
    """A large JPEG decoded at a half or a quarter of its size, which is quicker, and that factor.

    The picture keeps the whole photo's coordinates.
    """
    if not isinstance(photo, str | os.PathLike) or Path(photo).suffix.lower() not in (
        ".jpg",
        ".jpeg",
    ):
        return None
    with opened(photo) as image:
        width, height = image.size
        for factor in (4, 2) if image.format in ("JPEG", "MPO") else ():
            if (
                width * height >= _PREVIEW_PIXELS * factor**2
                and width % factor == height % factor == 0
            ):
                image.draft(None, (width // factor, height // factor))
                return _from_image(image, pictures.turned_size(_turn(image), width, height)), factor
    return None


def upright_shape(path: StrPath) -> tuple[int, int]:
    """A photo's upright height and width, in most formats without decoding it."""
    with opened(path) as image:
        if image.format == "TIFF":
            image.load()
        return pictures.turned_size(_turn(image), *image.size)[::-1]


@contextmanager
def opened(source: StrPath) -> Iterator[Image.Image]:
    """A photo file as Pillow opens it. Damage that shows inside the block is an ``InputError``."""
    path = existing(source)
    with path.open("rb") as file:
        try:
            with _open(file) as image:
                pictures.check_size(*image.size)
                yield image
        except UnidentifiedImageError:
            raise InputError(f"{path}: not a picture in a format that lipcore reads") from None
        except _DAMAGE as error:
            raise InputError(f"{path}: cannot decode the picture ({error})") from None


def _turn(image: Image.Image) -> pictures.Turn:
    return _EXIF_TURNS.get(image.getexif().get(ExifTags.Base.Orientation), pictures.UPRIGHT)


def _open(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        import pillow_heif  # its libraries take long to load

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
    heif = pillow_heif.open_heif(file)  # registering the plugin would change Pillow for everyone
    pictures.check_size(*heif.size)
    return heif.to_pillow()


def _wide_colors(image: Image.Image, path: StrPath) -> NDArray[Any] | None:
    """The values of a color photo with 16 bits a channel, of which Pillow keeps only the top 8."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "TIFF", "PPM"):
        return None
    layout = str(image.tile[0].args)  # type: ignore[attr-defined]
    if ";16" not in layout and "65535" not in layout:
        return None
    stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        return None
    rgb = pictures.narrowed(stored[..., 2::-1], int(stored[..., :3].max()))
    if stored.shape[2] == 3:
        return rgb
    alpha = pictures.narrowed(stored[..., 3], int(stored[..., 3].max()))
    return np.asarray(_on_white(Image.fromarray(np.dstack([rgb, alpha]))))


def _from_image(image: Image.Image, size: tuple[int, int] | None) -> Picture:
    image.load()  # first, because Pillow turns a TIFF itself as it loads
    turn = _turn(image)
    if image.has_transparency_data and not image.mode.startswith("I"):
        image = _on_white(image)
    elif image.mode not in ("RGB", "L", "F") and not image.mode.startswith("I"):
        image = image.convert("RGB")
    return _placed(np.asarray(image), turn, size)


def _on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _placed(array: NDArray[Any], turn: pictures.Turn, size: tuple[int, int] | None) -> Picture:
    size = size or pictures.turned_size(turn, array.shape[1], array.shape[0])
    return pictures.placed(array, pictures.Placement(turn, size))
