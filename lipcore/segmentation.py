"""Lips in photos."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from lipcore import methods
from lipcore.files import StrPath
from lipcore.kernels import Picture
from lipcore.media import photos, pictures
from lipcore.media.photos import Photo
from lipcore.media.pictures import Channels
from lipcore.methods import PhotoMethod
from lipcore.results.lips import Lips
from lipcore.settings import Settings
from lipcore.windows import box_window, corners_window

_ENOUGH_PIXELS = 64  # across a mouth: half again what the lip network takes


def segment(
    photo: Photo,
    *,
    method: PhotoMethod = "network",
    channels: Channels = "rgb",
    box: Sequence[float] | None = None,
    corners: ArrayLike | None = None,
    model: StrPath | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Lips | None:
    """Find the lips of the most prominent face in a photo.

    Parameters
    ----------
    photo : path, PIL image or array
        A file is turned upright as its EXIF data says. An array is (H, W), or (H, W, C) with 1 to
        4 channels.
    method : {"network", "fused", "color"}
        ``"network"`` is the fastest and works on gray pictures too. ``"fused"`` moves its contours
        onto color edges. ``"color"`` uses no network and gives no inner contour.
    channels : {"rgb", "bgr"}
        The order of an array's channels. OpenCV's arrays are ``"bgr"``.
    box : (x0, y0, x1, y1), optional
        Where the mouth is, so that no face is needed. It may be up to three times too wide.
    corners : (2, 2) array_like, optional
        The x, y of the mouth's two corners, in either order, in place of ``box``.
    model : path, optional
        A file from :func:`train`. ``"fused"`` takes a ``"network"`` model.
    settings : NetworkSettings, FusedSettings or ColorSettings, optional
        The settings of the chosen method.
    seed : int
        ``"color"`` and ``"fused"`` sample pixels. The same seed gives the same result.

    Returns
    -------
    Lips or None
        ``None`` if no lips can be seen.

    Raises
    ------
    InputError
        If the photo or the model cannot be used. The message names the cause.

    See Also
    --------
    segment_all : The lips of every face.

    Examples
    --------
    >>> import lipcore, skimage.data
    >>> photo = skimage.data.astronaut()
    >>> lips = lipcore.segment(photo)
    >>> lips.outer.shape, lips.mask().shape
    ((32, 2), (512, 512))

    A box finds a mouth without its face, and a photo without lips gives ``None``:

    >>> lipcore.segment(photo[120:170, 185:260], box=(10, 10, 65, 40)) is not None
    True
    >>> lipcore.segment(skimage.data.coffee()) is None
    True
    """
    if box is not None and corners is not None:
        raise ValueError("give box or corners, not both")
    hint = None
    if box is not None:
        hint = box_window(box)
    elif corners is not None:
        hint = corners_window(corners)
    find = methods.photo_search(method, model, settings, hint, seed)
    found = _search(photo, channels, lambda picture: islice(find(picture), 1))
    return found[0] if found else None


def segment_all(
    photo: Photo,
    *,
    method: PhotoMethod = "network",
    channels: Channels = "rgb",
    model: StrPath | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> list[Lips]:
    """Find the lips of every face in a photo.

    Parameters
    ----------
    photo : path, PIL image or array
        As for :func:`segment`.
    method : {"network", "fused", "color"}
        As for :func:`segment`.
    channels : {"rgb", "bgr"}
        The order of an array's channels.
    model : path, optional
        A file from :func:`train`.
    settings : NetworkSettings, FusedSettings or ColorSettings, optional
        The settings of the chosen method.
    seed : int
        The same seed gives the same result.

    Returns
    -------
    list of Lips
        The largest face first. It is empty if no lips can be seen.

    Raises
    ------
    InputError
        If the photo or the model cannot be used. The message names the cause.

    Examples
    --------
    >>> import lipcore, numpy as np, skimage.data
    >>> face = skimage.data.astronaut()[:256, 100:356]
    >>> len(lipcore.segment_all(np.hstack([face, face])))
    2
    """
    found = _search(photo, channels, methods.photo_search(method, model, settings, None, seed))
    return sorted(found, key=_face_area, reverse=True)


def _face_area(lips: Lips) -> float:
    if lips.face is None:
        return 0
    x0, y0, x1, y1 = lips.face.box.tolist()
    return (x1 - x0) * (y1 - y0)


def _search(
    photo: Photo, channels: Channels, find: Callable[[Picture], Iterable[Lips]]
) -> list[Lips]:
    """Decode a photo in full only if a preview has too few pixels on a mouth."""
    pictures.check_channels(channels)
    if preview := photos.preview(photo):
        picture, reduction = preview
        found = list(find(picture))
        if all(np.ptp(lips.outer, axis=0).max() > _ENOUGH_PIXELS * reduction for lips in found):
            return found
    return list(find(photos.picture_of(photo, channels)))
