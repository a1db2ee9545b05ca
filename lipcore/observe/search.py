"""Find lips in a picture: the detector's faces and mouths, each followed up by the lip network.

A ``threshold`` is the logit of visibility that lips need on a face that is beyond doubt.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lipcore.kernels import Picture
from lipcore.locate import detector, pyramid
from lipcore.locate.detector import Candidate, SeenFace
from lipcore.locate.pyramid import Part
from lipcore.models.networks import Networks
from lipcore.observe import network
from lipcore.observe.network import Observation
from lipcore.windows import Window

CLEAR = 3.0
"""A logit: without a face to vouch for them, lips must be this far beyond doubt."""

# Logits, set just above what held-out backgrounds reach.
_SURE_FACE, _DOUBT_WEIGHT = 5.5, 2.5  # lips must make up for a face's shortfall so many times over
_LONE_MOUTH = 1.0  # the mouth network's least
_LONE_CLOSE_UP, _LONE_ELSEWHERE = 8.0, 11.5  # its and the lip network's together

_CLOSE_UP_SHARE = 0.2  # of a picture's side: there are few places for a false mouth this large
_SURE_CONFIDENCE = 0.7  # lips below it wait until the rest of the picture has been searched
_SMALLEST_MOUTH = 5.0  # pixels
_SMALLEST_LONE_MOUTH = 14.0  # with fewer pixels and no face, many things look like a mouth
_STRAYED = 0.5  # a mismatch: lips this far from a proposal are not what was proposed
_FACE_REACH = 0.6  # in a face's sizes: no other mouth lies this near its center
_BROW_HEIGHT = 0.1  # above the eyes, in a face's sizes
_HINT_SHARES = 1, 0.65, 0.4  # of a user's window, which may be up to three times too wide
# A gap between fingers can look like lips, but seldom has the place, size and roll of the face's.
_FRONTAL_YAW = 35  # degrees; turned further, the face says too little about those
_DOUBTFUL = 0.5  # a logit, which lips that are not clear need on top
_IN_PLACE, _MISPLACED_WEIGHT = 0.2, 13  # a mismatch, and the logits for each mismatch beyond it
# From the side a mouth is small for the error in its place, so several places are tried.
_PROFILE_YAW = 45  # degrees
_PROFILE_MOUTH = 0.28  # in a face's sizes; a window this wide also shows the nose and the chin
# In that mouth's sizes. The face network tends to put the mouth too high.
_PROFILE_TRIES = 0.3j, 0, 0.6j, 0.3 + 0.3j, -0.3 + 0.3j
_MOUTH_IN_LEVEL = 12  # pixels; its face then has a size that the detector knows, even in profile


class Sighting(NamedTuple):
    """Lips, and their face if it can be seen."""

    lips: Observation
    face: SeenFace | None

    @property
    def place(self) -> Window:
        """The face's window, or where that would be."""
        return self.face.window if self.face else detector.face_around(self.lips.window)


def everywhere(
    networks: Networks,
    picture: Picture,
    threshold: float,
    hint: Window | None,
) -> Iterator[Sighting]:
    """The lips at the user's ``hint``; without one, those of ``scan`` over the whole picture."""
    if hint is None:
        parts = [Part(level) for level in pyramid.levels(picture)]
        parts.insert(1, Part(pyramid.CLOSE_UP_LEVEL))
        yield from scan(networks, picture, parts, threshold)
    elif sighting := near(networks, picture, hint, threshold):
        yield sighting


def scan(
    networks: Networks,
    picture: Picture,
    parts: Iterable[Part],
    threshold: float,
    known: Sequence[Window] = (),
    hints: Iterable[Window] = (),
) -> Iterator[Sighting]:
    """Lips on the faces at the ``hints`` and then in the parts, but not on the ``known`` faces.

    Clear lips come as soon as they are found, the largest of a part first. Doubtful ones come
    last, the best first.
    """
    taken, doubtful = list(known), []
    for sighting in _sightings(networks, picture, parts, threshold, hints, taken):
        if not _is_clear(sighting.lips, threshold):
            doubtful.append(sighting)
        elif not _is_taken(sighting.lips.window, taken):
            taken.append(sighting.place)
            yield sighting
    for sighting in sorted(doubtful, key=lambda each: -each.lips.confidence):
        if not _is_taken(sighting.lips.window, taken):
            taken.append(sighting.place)
            yield sighting


def on_face(
    networks: Networks, picture: Picture, face: SeenFace, threshold: float
) -> Sighting | None:
    """The lips of a face, unless they are hidden. A masked face needs clear ones."""
    if face.bare < 0:
        threshold += CLEAR - face.bare

    def read(start: Window) -> Observation | None:
        seen, needed = network.settle(networks.lips, picture, start), threshold
        if abs(face.pose[0]) < _FRONTAL_YAW and not _is_clear(seen, threshold):
            misplaced = max(face.mouth().mismatch(seen.window) - _IN_PLACE, 0)
            needed += _DOUBTFUL + _MISPLACED_WEIGHT * misplaced
        return seen if face.has_mouth_at(seen.window) and is_lips(seen, picture, needed) else None

    start = face.mouth()
    best = read(start)
    if best and _is_clear(best, threshold):
        return Sighting(best, face)
    # The mouth network sees a yawn or a tongue at twice the face network's scale.
    mouth = detector.check_mouth(picture, start)
    if mouth.logit > 0 and face.has_mouth_at(mouth.window):
        best = _best([best, read(mouth.window)])
    if abs(face.pose[0]) > _PROFILE_YAW and face.logit > CLEAR and face.bare > 0:
        axis = _PROFILE_MOUTH * face.window.axis
        for offset in _PROFILE_TRIES:
            if best and _is_clear(best, threshold):
                break
            best = _best([best, read(Window(start.center + offset * axis, axis))])
    return None if best is None else Sighting(best, face)


def alone(
    networks: Networks, picture: Picture, proposal: Window, threshold: float
) -> Sighting | None:
    """The lips at a proposed mouth. Both the mouth network and the lip network must see them."""
    mouth = detector.check_mouth(picture, proposal)
    if mouth.logit < _LONE_MOUTH or abs(mouth.window.axis) < _SMALLEST_LONE_MOUTH:
        return None
    seen = network.settle(networks.lips, picture, mouth.window)
    is_close_up = abs(seen.window.axis) > _CLOSE_UP_SHARE * pyramid.side_of(picture)
    together = _LONE_CLOSE_UP if is_close_up else _LONE_ELSEWHERE
    needed = threshold + max(together - mouth.logit, 0)
    if mouth.window.mismatch(seen.window) < _STRAYED and is_lips(seen, picture, needed):
        return _with_face(networks, picture, seen, threshold)
    return None


def near(networks: Networks, picture: Picture, hint: Window, threshold: float) -> Sighting | None:
    """The mouth in a window that the user gave, whose size is rough and whose roll is unknown."""

    def read(start: Window) -> Observation | None:
        seen = network.settle(networks.lips, picture, start)
        is_within = abs(seen.window.center - hint.center) < abs(hint.axis) / 2
        return seen if is_within and is_lips(seen, picture, threshold) else None

    starts = [Window(hint.center, hint.axis * share) for share in _HINT_SHARES]
    best = _best(map(read, starts))
    if best is None or not _is_clear(best, threshold):
        mouths = (detector.check_mouth(picture, start) for start in starts)
        best = _best([best, *(read(mouth.window) for mouth in mouths if mouth.logit > 0)])
    return None if best is None else _with_face(networks, picture, best, threshold)


def face_of(networks: Networks, picture: Picture, mouth: Window) -> SeenFace | None:
    """The face around an upright mouth, if its eyes and brows are in the picture."""
    face = detector.confirm(picture, detector.face_around(mouth))
    if face and face.logit > CLEAR and face.has_mouth_at(mouth) and _shows_eyes(face, picture):
        return face
    return None


def is_lips(seen: Observation, picture: Picture, threshold: float) -> bool:
    """Whether an observation is sure enough, and lies in the picture."""
    center, axis = seen.window
    return seen.visible > threshold and abs(axis) > _SMALLEST_MOUTH and is_inside(center, picture)


def is_inside(point: complex, picture: Picture) -> bool:
    """Whether a point lies within the picture's outermost pixels."""
    return 0 < point.real < picture.width - 1 and 0 < point.imag < picture.height - 1


def _sightings(
    networks: Networks,
    picture: Picture,
    parts: Iterable[Part],
    threshold: float,
    hints: Iterable[Window],
    taken: Sequence[Window],
) -> Iterator[Sighting]:
    """All lips that pass, outside the faces that are ``taken``. The caller adds to those."""
    examined: list[Window] = []

    def is_new(face: Window) -> bool:
        return not any(
            face.overlaps(other) or _is_within(face, other) for other in (*examined, *taken)
        )

    def on_faces(proposals: Iterable[Candidate]) -> Iterator[Sighting]:
        faces = []
        for proposal in proposals:
            face = detector.confirm_proposal(picture, proposal) if is_new(proposal.window) else None
            if face and is_new(face.window):
                faces.append(face)
                if face.logit > _SURE_FACE:  # an ear that passes for a face must not hide the face
                    examined.append(face.window)
        for face in sorted(faces, key=lambda face: -abs(face.window.axis)):
            doubt = _DOUBT_WEIGHT * max(_SURE_FACE - face.logit, 0)
            if any(map(face.window.overlaps, taken)):
                continue
            if sighting := on_face(networks, picture, face, threshold + doubt):
                has_eyes = _shows_eyes(face, picture) or (
                    face.logit > _SURE_FACE
                    and any(is_inside(eye, picture) for eye in face.points[:2])
                )
                yield sighting if has_eyes and face.logit > CLEAR else Sighting(sighting.lips, None)

    yield from on_faces(Candidate(0, window) for window in hints)
    for part in parts:
        faces, mouths = detector.proposals(picture, part)
        yield from on_faces(faces)
        for _, mouth in sorted(mouths, key=lambda mouth: -abs(mouth.window.axis)):
            if not _is_taken(mouth, taken) and (
                found := alone(networks, picture, mouth, threshold)
            ):
                yield found


def _with_face(
    networks: Networks, picture: Picture, seen: Observation, threshold: float
) -> Sighting:
    """Lips with their face, if any. A face knows better than the lips which way is up."""
    if face := face_of(networks, picture, seen.window):
        return Sighting(seen, face)
    center, size = seen.window.center, abs(seen.window.axis)
    level = _MOUTH_IN_LEVEL / size * pyramid.side_of(picture)
    reach = 2 * size
    box = center.real - reach, center.imag - reach, center.real + reach, center.imag + reach
    for proposal in detector.proposals(picture, Part(level, box))[0]:
        face = detector.confirm_proposal(picture, proposal)
        if face and face.logit > CLEAR and _shows_eyes(face, picture):
            sighting = on_face(networks, picture, face, threshold)
            if sighting and sighting.lips.window.overlaps(seen.window):
                return sighting
    return Sighting(seen, None)


def _is_clear(seen: Observation, threshold: float) -> bool:
    return seen.visible > threshold + CLEAR and seen.confidence > _SURE_CONFIDENCE


def _is_taken(mouth: Window, faces: Iterable[Window]) -> bool:
    """Whether a mouth lies on one of the faces."""
    return any(abs(mouth.center - face.center) < _FACE_REACH * abs(face.axis) for face in faces)


def _is_within(part: Window, face: Window) -> bool:
    """Whether a window lies wholly on a face, so that it can only be a part of that one."""
    return abs(part.center - face.center) + abs(part.axis) / 2 < abs(face.axis) / 2


def _shows_eyes(face: SeenFace, picture: Picture) -> bool:
    """Eyes that are not in the picture get placed at its edge, so their brows must be in it too."""
    brows = (eye - _BROW_HEIGHT * 1j * face.window.axis for eye in face.points[:2])
    return all(is_inside(brow, picture) for brow in brows)


def _best(tries: Iterable[Observation | None]) -> Observation | None:
    return max(filter(None, tries), key=lambda seen: seen.confidence, default=None)
