"""Find lips in a whole picture: the detector's faces, each followed up by the lip network."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from lipcore.kernels import Picture
from lipcore.locate import detector, pyramid
from lipcore.locate.detector import SeenFace
from lipcore.locate.pyramid import Part
from lipcore.models.networks import Networks
from lipcore.observe import network
from lipcore.observe.network import Observation
from lipcore.windows import Window

CLEAR = 3.0
"""A logit: without a face to vouch for them, lips must be this far beyond doubt."""

_SMALLEST_MOUTH = 5.0


class Sighting(NamedTuple):
    """Lips, and their face if it can be seen."""

    lips: Observation
    face: SeenFace | None


def is_lips(seen: Observation, picture: Picture, threshold: float) -> bool:
    """Whether an observation is sure enough, and lies in the picture."""
    center, axis = seen.window
    return seen.visible > threshold and abs(axis) > _SMALLEST_MOUTH and is_inside(center, picture)


def on_face(
    networks: Networks, picture: Picture, face: SeenFace, threshold: float
) -> Sighting | None:
    """The lips of a face, unless they are hidden."""
    seen = network.settle(networks.lips, picture, face.mouth())
    stayed = face.has_mouth_at(seen.window)
    return Sighting(seen, face) if stayed and is_lips(seen, picture, threshold) else None


def faces(
    networks: Networks,
    picture: Picture,
    parts: Iterable[Part],
    threshold: float,
    hints: Iterable[Window] = (),
    known: Sequence[Window] = (),
) -> Iterator[Sighting]:
    """Faces with lips, but not at ``known``: at the hints, then level by level, the largest
    first."""
    taken = list(known)
    proposed = (detector.proposals(picture, at, detector.FACE, box) for at, box in parts)
    for windows in chain([hints], proposed):
        found = []
        for window in windows:
            if any(window.overlaps(other) for other in taken):
                continue
            face = detector.confirm(picture, window)
            if face is not None and not any(face.window.overlaps(other) for other in taken):
                taken.append(face.window)
                found.append(face)
        for face in sorted(found, key=lambda face: -abs(face.window.axis)):
            # A doubtful face needs clear lips.
            if sighting := on_face(
                networks, picture, face, threshold + max(0, 7 - 1.5 * face.logit)
            ):
                yield sighting


def scan(
    networks: Networks,
    picture: Picture,
    parts: Iterable[Part],
    threshold: float,
    known: Sequence[Window] = (),
    hints: Iterable[Window] = (),
) -> Iterator[Sighting]:
    """Lips on the faces at the ``hints`` and then in the parts, but not on the ``known`` faces."""
    parts = list(parts)
    found = list(faces(networks, picture, parts, threshold, hints, known))
    yield from found
    wants_close_up = Part(pyramid.CLOSE_UP_LEVEL) in parts and not (found or known)
    if wants_close_up and (alone := close_up(networks, picture, threshold)):
        yield alone


def close_up(networks: Networks, picture: Picture, threshold: float) -> Sighting | None:
    """A mouth that fills a good part of the picture."""
    for level in detector.CLOSE_UP_LEVELS:
        for window in detector.proposals(picture, level, detector.MOUTH):
            seen = network.settle(networks.lips, picture, window)
            if window.mismatch(seen.window) < 0.5 and is_lips(seen, picture, threshold + CLEAR):
                return Sighting(seen, face_of(networks, picture, seen.window))
    return None


def near(networks: Networks, picture: Picture, hint: Window, threshold: float) -> Sighting | None:
    """The mouth in a window that the user gave, which may be up to three times too wide."""
    tries = (
        network.settle(networks.lips, picture, Window(hint.center, hint.axis * share))
        for share in (1, 0.65, 0.4)
    )
    inside = [
        seen
        for seen in tries
        if is_lips(seen, picture, threshold)
        and abs(seen.window.center - hint.center) < 0.5 * abs(hint.axis)
    ]
    best = max(inside, key=lambda seen: seen.confidence, default=None)
    return None if best is None else Sighting(best, face_of(networks, picture, best.window))


def face_of(networks: Networks, picture: Picture, mouth: Window) -> SeenFace | None:
    """The face around a mouth, if its eyes and brows are in the picture."""
    face = detector.confirm(picture, detector.face_around(mouth))
    if face and face.logit > 3 and face.has_mouth_at(mouth):
        # Eyes that are not there get placed at the picture's edge.
        brows = (eye - 0.1j * face.window.axis for eye in face.points[:2])
        return face if all(is_inside(brow, picture) for brow in brows) else None
    return None


def everywhere(
    networks: Networks,
    picture: Picture,
    threshold: float,
    hint: Window | None,
    levels: int | None = None,
    hints: Iterable[Window] = (),
    known: Sequence[Window] = (),
) -> Iterator[Sighting]:
    """The lips at the user's ``hint``; without one those of ``faces``, or failing that a close-up.

    ``levels`` limits the search to that many of the pyramid's, and so to larger faces.
    """
    sighting = None
    if hint is None:
        for sighting in faces(
            networks, picture, map(Part, detector.levels(picture)[:levels]), threshold, hints, known
        ):
            yield sighting
    if not (sighting or known) and (hint or levels != 0):
        alone = (
            near(networks, picture, hint, threshold)
            if hint
            else close_up(networks, picture, threshold)
        )
        if alone:
            yield alone


def is_inside(point: complex, picture: Picture) -> bool:
    """Whether a point lies within the picture's outermost pixels."""
    return 0 < point.real < picture.width - 1 and 0 < point.imag < picture.height - 1
