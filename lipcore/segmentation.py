"""Lips in photos."""

from collections.abc import Iterator, Sequence
from typing import Literal

from numpy.typing import ArrayLike

from lipcore import color
from lipcore import settings as checks
from lipcore.files import StrPath
from lipcore.kernels._native import Picture
from lipcore.lips import Face, Lips
from lipcore.media import photos, pictures
from lipcore.media.photos import Photo
from lipcore.media.pictures import Channels
from lipcore.models import color as color_model
from lipcore.models import networks
from lipcore.observe import network, search
from lipcore.settings import ColorSettings, NetworkSettings
from lipcore.windows import Window, box_window, corners_window

PhotoMethod = Literal["network", "color", "fused"]
PhotoSettings = NetworkSettings | ColorSettings


def segment(
    photo: Photo,
    *,
    method: PhotoMethod = "network",
    channels: Channels = "rgb",
    box: Sequence[float] | None = None,
    corners: ArrayLike | None = None,
    model: StrPath | None = None,
    settings: PhotoSettings | None = None,
    seed: int = 0,
) -> Lips | None:
    """The lips of the most prominent face in a photo, or ``None`` if there are none.

    ``photo`` is a path, a PIL image, or an array whose channels are in the order ``channels``.
    ``box`` (x0, y0, x1, y1) or ``corners`` (two x, y points) say where the mouth is, so that no face
    is needed. ``model`` is a file from ``lipcore train``, and ``settings`` are the method's.
    """
    if box is not None and corners is not None:
        raise ValueError("give box or corners, not both")
    hint = None if box is None else box_window(box)
    hint = hint if corners is None else corners_window(corners)
    return next(_find(photo, method, channels, hint, model, settings, seed), None)


def segment_all(
    photo: Photo,
    *,
    method: PhotoMethod = "network",
    channels: Channels = "rgb",
    model: StrPath | None = None,
    settings: PhotoSettings | None = None,
    seed: int = 0,
) -> list[Lips]:
    """The lips of every face in a photo, the largest face first. The keywords are ``segment``'s."""

    def size(lips: Lips) -> float:
        x0, y0, x1, y1 = (0, 0, 0, 0) if lips.face is None else lips.face.box.tolist()
        return (x1 - x0) * (y1 - y0)

    return sorted(
        _find(photo, method, channels, None, model, settings, seed), key=size, reverse=True
    )


def _find(
    photo: Photo,
    method: PhotoMethod,
    channels: Channels,
    hint: Window | None,
    model: StrPath | None,
    settings: PhotoSettings | None,
    seed: int,
) -> Iterator[Lips]:
    pictures.check_channels(channels)
    picture = photos.picture_of(photo, channels)
    if method == "network":
        return _by_network(picture, hint, model, checks.of_type(NetworkSettings, settings))
    if method == "color":
        chosen = checks.of_type(ColorSettings, settings)
        return color.find(color_model.load(model), picture, hint, chosen, seed)
    raise ValueError(f"method must be 'network', 'color' or 'fused', not {method!r}")


def _by_network(
    picture: Picture, hint: Window | None, model: StrPath | None, settings: NetworkSettings
) -> Iterator[Lips]:
    nets = networks.load(model)
    for first, face in search.everywhere(nets, picture, settings.threshold, hint):
        seen = network.observe(nets.lips, picture, first.window, mirror=True)
        yield Lips.from_points(
            seen.points,
            seen.shut > 0,
            (picture.height, picture.width),
            seen.confidence,
            Face.from_values(face.values()) if face else None,
        )
