"""A frame to draw on and to encode, in the decoder's own planes, depth and colors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from lipcore.geometry.contours import Points
from lipcore.media import encoding, frames, hdr, pictures
from lipcore.media.frames import Frame
from lipcore.media.pictures import Matrix

_SUBPIXEL_BITS = 4
_BT601, _LIMITED_RANGE = 6, 1  # FFmpeg's numbers


class Canvas:
    """An upright copy of the latest frame. What is not drawn on reaches the encoder unchanged."""

    def __init__(self) -> None:
        self._reformat = VideoReformatter().reformat

    def load(self, source: Frame) -> None:
        """Start on a new frame."""
        size, decoded = (source.picture.width, source.picture.height), source.decoded
        form, self._transfer = encoding.pixel_format(*size), None
        if decoded is None or source.placement is None or not frames.is_yuv(decoded):
            rgb = av.VideoFrame.from_numpy_buffer(source.rgb(), "rgb24")
            self.frame = self._reformat(
                rgb, format=form, dst_colorspace="ITU601", dst_color_range="MPEG", threads=1
            )
            self.frame.colorspace, self.frame.color_range = _BT601, _LIMITED_RANGE
            self._planes = frames.planes_of(self.frame)
            return
        depth = "10le" if decoded.format.components[0].bits > 8 else ""
        self.frame, self._transfer = av.VideoFrame(*size, form + depth), source.transfer
        for tag in ("colorspace", "color_primaries", "color_trc"):
            setattr(self.frame, tag, getattr(decoded, tag))
        is_full = frames.is_full_range(decoded)
        self.frame.color_range = frames.FULL_RANGE if is_full else _LIMITED_RANGE
        if depth or not frames.is_readable(decoded):
            planar = f"yuv{frames.chroma_family(decoded)}p{depth}"
            decoded = self._reformat(decoded, format=planar, threads=1)
        self._planes = frames.planes_of(self.frame)
        for stored, to_stored, plane, to_plane in zip(
            frames.planes_of(decoded),
            frames.plane_maps(decoded, source.placement),
            self._planes,
            self._maps(),
            strict=True,
        ):
            if to_stored == to_plane and stored.shape == plane.shape:
                plane[:] = stored
            else:
                warp = (_square(to_stored) @ np.linalg.inv(_square(to_plane)))[:2]
                flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
                cv2.warpAffine(stored, warp, plane.shape[::-1], plane, flags, cv2.BORDER_REPLICATE)

    def outline(self, polygon: Points, color: tuple[int, int, int], thickness: int) -> None:
        """Draw a closed line in an RGB color."""
        values = _values(color, frames.color_matrix(self.frame), self._transfer)
        luma, *chroma = self._planes
        step = self.frame.width // chroma[0].shape[1]
        for planes, scale, inks in ([luma], 1, values[:1]), (chroma, step, values[1:]):
            points = ((polygon + 0.5) / scale - 0.5) * 2**_SUBPIXEL_BITS
            line, width = [points.round().astype(np.int32)], -(-thickness // scale)
            for plane, ink in zip(planes, inks, strict=True):
                cv2.polylines(
                    plane, line, True, (ink * self._gain,), width, cv2.LINE_AA, _SUBPIXEL_BITS
                )

    def change(self, left: int, top: int, before: NDArray[Any], after: NDArray[Any]) -> None:
        """Change a part, whose corner and sides are even, from one float RGB look to another.

        Only the difference is added, so equal pixels stay exactly as they are.
        """
        if self._transfer:
            before, after = (hdr.from_sdr(each, self._transfer) for each in (before, after))
        to_rgb = np.reshape(frames.color_matrix(self.frame), (3, 4))[:, :3]
        changes = cv2.split(cv2.transform(after - before, np.linalg.inv(to_rgb) * self._gain))
        for plane, change in zip(self._planes, changes, strict=True):
            step = self.frame.width // plane.shape[1]
            height, width = change.shape[0] // step, change.shape[1] // step
            change = cv2.resize(change, (width, height), interpolation=cv2.INTER_AREA)
            part = plane[top // step :, left // step :][:height, :width]
            changed = part + change[: part.shape[0], : part.shape[1]]
            part[:] = changed.round().clip(0, 256 * self._gain - 1)

    @property
    def _gain(self) -> int:
        """How many times larger the values are than in 8 bits."""
        return 1 if self._planes[0].itemsize == 1 else 4

    def _maps(self) -> Sequence[Matrix]:
        upright = pictures.Placement(pictures.UPRIGHT, (self.frame.width, self.frame.height))
        return frames.plane_maps(self.frame, upright)


def _square(matrix: Matrix) -> NDArray[np.float64]:
    return np.reshape((*matrix, 0, 0, 1), (3, 3))


@lru_cache(maxsize=64)
def _values(
    color: tuple[int, int, int], to_rgb: Matrix, transfer: hdr.Transfer | None
) -> list[float]:
    """A color's luma and chroma, in 8 bits."""
    rgb = np.array(color, np.float32)
    if transfer:
        rgb = hdr.from_sdr(rgb * 0.9, transfer)  # full brightness would glare
    matrix = np.reshape(to_rgb, (3, 4))
    return np.linalg.solve(matrix[:, :3], rgb - matrix[:, 3]).tolist()
