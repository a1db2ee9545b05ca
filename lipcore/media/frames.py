"""Decoded video frames as pictures. Windows are cut straight from the decoder's planes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.media import hdr, pictures
from lipcore.media.pictures import Matrix, Placement, Turn

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream

# How many luma samples a chroma sample spans, across and down.
_SUBSAMPLING = {
    f"{family}{name}p": factors
    for family in ("yuv", "yuvj")
    for name, factors in {"420": (2, 2), "422": (2, 1), "444": (1, 1), "411": (4, 1)}.items()
}
# The shares of red and blue in luma, by FFmpeg's color space number. Unmarked video is BT.601.
_LUMA = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_SMALLEST_PLANAR = 8  # pixels; below this a chroma plane could be too small to interpolate

FULL_RANGE = 2
"""FFmpeg's number for it."""


class Frame(NamedTuple):
    """An upright picture, its time in seconds, and the share of the video that is done."""

    picture: Picture
    time: float
    done: float
    decoded: "VideoFrame | None" = None
    """What the picture was made from. None in a folder of pictures."""
    placement: Placement | None = None

    @property
    def transfer(self) -> hdr.Transfer | None:
        """The picture's curve if it is HDR."""
        return None if self.decoded is None else hdr.TRANSFERS.get(self.decoded.color_trc)

    def sample(self, warp: Sequence[float], width: int, height: int) -> NDArray[np.float32]:
        """A window as ``Picture.sample`` cuts it, in the colors that an ordinary screen shows."""
        rgb, transfer = self.picture.sample(warp, width, height), self.transfer
        return rgb if transfer is None else hdr.to_sdr(rgb, transfer)

    def sample_bytes(self, warp: Sequence[float], width: int, height: int) -> NDArray[np.uint8]:
        """The same, rounded."""
        if self.transfer is None:
            return self.picture.sample_bytes(warp, width, height)
        return self.sample(warp, width, height).round().astype(np.uint8)

    def rgb(self) -> NDArray[np.uint8]:
        """All of the upright pixels, in those colors."""
        return pictures.whole(self.sample, self.picture.width, self.picture.height)


def turn_of(frame: "VideoFrame") -> Turn:
    """How a frame must be turned, or mirrored, to stand upright.

    Ask once for a stream: its side data ties a frame into a cycle that only the collector frees.
    """
    stored: Any = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return pictures.UPRIGHT
    matrix = np.frombuffer(stored, np.int32)[[0, 1, 3, 4]]
    a, b, c, d = np.sign(matrix).tolist()
    return (a, 0, 0, d) if abs(matrix[0]) > abs(matrix[1]) else (0, b, c, 0)


def from_frame(frame: "VideoFrame", turn: Turn) -> Picture:
    """The upright picture in one frame that comes without its stream."""
    size = pictures.turned_size(turn, frame.width, frame.height)
    return _Converter().picture(frame, Placement(turn, size))


class Viewer:
    """Shows a stream's frames as a player would, in a window that the first frame sizes."""

    def __init__(self, stream: "VideoStream") -> None:
        self._decoder, self._converter = stream.codec_context, _Converter()
        # The container's pixel aspect overrules the codec's, until the codec's changes.
        self._coded_aspect: object = None
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._placement: Placement | None = None

    def frame(self, decoded: "VideoFrame", time: float, done: float) -> Frame:
        """Call this for each frame, in order."""
        if self._placement is None:
            turn = turn_of(decoded)
            size = pictures.turned_size(turn, round(decoded.width * self._aspect), decoded.height)
            pictures.check_size(*size)
            self._placement = Placement(turn, size, self._aspect)
            self._coded_aspect = self._decoder.sample_aspect_ratio
        elif decoded.key_frame and self._decoder.sample_aspect_ratio != self._coded_aspect:
            self._coded_aspect = aspect = self._decoder.sample_aspect_ratio
            self._placement = self._placement._replace(aspect=float(aspect or 1))
        picture = self._converter.picture(decoded, self._placement)
        return Frame(picture, time, done, decoded, self._placement)


class _Converter:
    """Borrows a frame's planes, and converts only a format that the kernels do not read."""

    def __init__(self) -> None:
        self._reformat: Callable[..., VideoFrame] | None = None
        self._brightest = 0
        self._last_kind: object = None  # the next frame is nearly always laid out like the last
        self._shapes: list[tuple[int, ...]] = []
        self._view: tuple[tuple[Matrix, ...], Matrix, int, int] = (), (), 0, 0

    def picture(self, frame: "VideoFrame", placement: Placement) -> Picture:
        kind = frame.format.name, frame.width, frame.height, frame.colorspace, frame.color_range
        if (kind, placement) == self._last_kind:
            return Picture(_byte_planes(frame, self._shapes), *self._view)
        is_tiny = min(frame.width, frame.height) < _SMALLEST_PLANAR
        if is_tiny or not is_yuv(frame):
            return pictures.placed(self._array(frame), placement)
        color = color_matrix(frame)
        self._last_kind = (kind, placement) if is_readable(frame) else None
        if not is_readable(frame):
            frame = self._converted(frame, f"yuv{chroma_family(frame)}p")
        planes = planes_of(frame)
        self._shapes = [plane.shape for plane in planes]
        self._view = plane_maps(frame, placement), color, *placement.size
        return Picture(planes, *self._view)

    def _array(self, frame: "VideoFrame") -> NDArray[Any]:
        form = frame.format
        is_gray = form.name.startswith("gray")
        if form.components[0].bits != 16 or is_yuv(frame):
            return self._converted(frame, "gray" if is_gray else "rgb24").to_ndarray()
        wide = self._converted(frame, "gray16le" if is_gray else "rgb48le").to_ndarray()
        # The brightest value so far tells the depth, so that a dark frame stays dark.
        self._brightest = max(self._brightest, int(wide.max()))
        return pictures.narrowed(wide, self._brightest)

    def _converted(self, frame: "VideoFrame", name: str) -> "VideoFrame":
        from av.video.reformatter import VideoReformatter  # photos do without PyAV

        self._reformat = self._reformat or VideoReformatter().reformat
        return self._reformat(frame, format=name, threads=1)


def is_yuv(frame: "VideoFrame") -> bool:
    """Whether a frame holds luma and chroma, rather than RGB, gray or a palette."""
    form = frame.format
    return form.name in _SUBSAMPLING or (len(form.components) >= 3 and not form.is_rgb)


def is_readable(frame: "VideoFrame") -> bool:
    """Whether the kernels read a frame's planes as they are."""
    return frame.format.name in _SUBSAMPLING


def chroma_family(frame: "VideoFrame") -> str:
    """``"420"``, ``"422"`` or ``"444"``: the coarsest that keeps a YUV frame's chroma."""
    chroma = frame.format.components[1]
    if chroma.height < frame.height:
        return "420"
    return "422" if chroma.width < frame.width else "444"


def planes_of(frame: "VideoFrame") -> tuple[NDArray[Any], ...]:
    """Views of a planar YUV frame's planes, as uint8 or uint16."""
    dtype, step = (np.uint8, 1) if is_readable(frame) else (np.uint16, 2)
    return tuple(
        np.ndarray((plane.height, plane.width), dtype, plane, 0, (plane.line_size, step))  # type: ignore[arg-type]
        for plane in frame.planes
    )


def plane_maps(frame: "VideoFrame", placement: Placement) -> tuple[Matrix, ...]:
    """For each plane of a planar YUV frame, the flat 2x3 matrix from upright x, y to its own."""
    return _maps(frame.format.name.removesuffix("10le"), frame.width, frame.height, placement)


def color_matrix(frame: "VideoFrame") -> Matrix:
    """The flat 3x4 matrix from a YUV frame's values, in 8 bits, and a 1 to RGB."""
    return _color(frame.colorspace, full_range=is_full_range(frame))


def is_full_range(frame: "VideoFrame") -> bool:
    """Whether a YUV frame's luma runs from 0 to 255, rather than from 16 to 235."""
    return frame.color_range == FULL_RANGE or frame.format.name.startswith("yuvj")


def _byte_planes(frame: "VideoFrame", shapes: list[tuple[int, ...]]) -> tuple[NDArray[Any], ...]:
    return tuple(
        [
            np.ndarray(shape, np.uint8, plane, 0, (plane.line_size, 1))  # type: ignore[arg-type]
            for shape, plane in zip(shapes, frame.planes, strict=True)
        ]
    )


@lru_cache(maxsize=32)
def _maps(name: str, width: int, height: int, placement: Placement) -> tuple[Matrix, ...]:
    luma = pictures.to_stored(placement, width, height)
    factors = np.array(_SUBSAMPLING[name])[:, None]
    chroma = (np.reshape(luma, (2, 3)) - (factors - 1) / 2 * (0, 0, 1)) / factors
    return luma, *[tuple(chroma.ravel().tolist())] * 2


@lru_cache(maxsize=32)
def _color(color_space: int, *, full_range: bool) -> Matrix:
    red, blue = _LUMA.get(color_space, (0.299, 0.114))
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    )
    if not full_range:
        to_yuv *= np.array([[219], [224], [224]]) / 255
    to_rgb = np.linalg.inv(to_yuv)
    return tuple(np.c_[to_rgb, -to_rgb @ (0 if full_range else 16, 128, 128)].ravel().tolist())
