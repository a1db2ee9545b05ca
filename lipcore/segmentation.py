"""Lips in photos."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lipcore import settings as checks
from lipcore.files import StrPath
from lipcore.kernels import Picture
from lipcore.media import photos, pictures
from lipcore.media.photos import Photo
from lipcore.media.pictures import Channels
from lipcore.methods import color
from lipcore.models import color as color_model
from lipcore.models import networks
from lipcore.observe import network, search
from lipcore.refine import fusion
from lipcore.results.lips import Lips
from lipcore.settings import ColorSettings, FusedSettings, NetworkSettings
from lipcore.windows import Window, box_window, corners_window

PhotoMethod = Literal["network", "color", "fused"]
PhotoSettings = NetworkSettings | ColorSettings

_ENOUGH_PIXELS = 64  # across a mouth: half again what the lip network takes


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
    ``box`` (x0, y0, x1, y1) or ``corners`` (two x, y points) say where the mouth is, so that no
    face is needed. ``model`` is a file from ``lipcore train``, and ``settings`` are the
    method's.
    """
    if box is not None and corners is not None:
        raise ValueError("give box or corners, not both")
    hint = None if box is None else box_window(box)
    hint = hint if corners is None else corners_window(corners)
    found = _search(
        photo,
        channels,
        lambda picture: islice(_find(picture, method, hint, model, settings, seed), 1),
    )
    return found[0] if found else None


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

    found = _search(
        photo, channels, lambda picture: _find(picture, method, None, model, settings, seed)
    )
    return sorted(found, key=size, reverse=True)


def _search(
    photo: Photo, channels: Channels, find: Callable[[Picture], Iterable[Lips]]
) -> list[Lips]:
    """Decode a photo in full only if a preview has too few pixels on a mouth."""
    pictures.check_channels(channels)
    if preview := photos.preview(photo):
        found = list(find(preview[0]))
        if all(np.ptp(lips.outer, axis=0).max() > _ENOUGH_PIXELS * preview[1] for lips in found):
            return found
    return list(find(photos.picture_of(photo, channels)))


def _find(
    picture: Picture,
    method: PhotoMethod,
    hint: Window | None,
    model: StrPath | None,
    settings: PhotoSettings | None,
    seed: int,
) -> Iterator[Lips]:
    if method == "network":
        return _by_network(picture, hint, model, checks.of_type(NetworkSettings, settings))
    if method == "color":
        chosen = checks.of_type(ColorSettings, settings)
        return color.find(color_model.load(model), picture, hint, chosen, seed)
    if method == "fused":
        fused, rng = checks.of_type(FusedSettings, settings), np.random.default_rng(seed)
        generic = color_model.load().mixtures["opponent"]
        found = _by_network(picture, hint, model, fused)
        return (fusion.refine(lips, picture, generic, fused, rng) for lips in found)
    raise ValueError(f"method must be 'network', 'color' or 'fused', not {method!r}")


def _by_network(
    picture: Picture, hint: Window | None, model: StrPath | None, settings: NetworkSettings
) -> Iterator[Lips]:
    nets = networks.load(model)
    for first, face in search.everywhere(nets, picture, settings.threshold, hint):
        seen = network.study(nets.lips, picture, first.window)
        yield Lips.from_points(
            seen.points,
            seen.shut > 0,
            (picture.height, picture.width),
            seen.confidence,
            face.result() if face else None,
        )
