"""The default method's follower: both networks observe each frame, and the filter steadies them."""

from collections.abc import Iterator, Sequence

import numpy as np

from lipcore.filter import switching
from lipcore.filter.particles import ParticleFilter
from lipcore.filter.switching import Measurement, SwitchingMotion
from lipcore.kernels._native import Picture
from lipcore.lips import Face, Lips
from lipcore.locate import detector
from lipcore.locate.detector import SeenFace
from lipcore.models.networks import Networks
from lipcore.observe import network, search
from lipcore.observe.search import Sighting
from lipcore.settings import NetworkSettings
from lipcore.windows import Window

_LEAD = 0.7  # the share of the last step by which the next windows are moved ahead
_TOLERANCE = 0.14  # a window this far off is as good as a centered one
_STICKY_SHUT = 0.7  # a logit; it keeps resting lips from flickering between stages
_SURE_WITHOUT_FACE = 3.0  # a logit
_FACE_MEMORY = 1.0  # seconds for which a hidden face is carried along by the lips
_FACE_RETRY = 0.5


class NetworkFinder:
    """A ``Finder``. With a ``hint`` from the user it looks only there."""

    def __init__(
        self,
        networks: Networks,
        settings: NetworkSettings,
        hint: Window | None,
        rng: np.random.Generator,
    ) -> None:
        self.networks, self.settings, self.rng = networks, settings, rng
        self.threshold, self.motion = settings.threshold, SwitchingMotion(settings.steadiness)
        self.hint = hint

    def find(
        self, picture: Picture, hints: Sequence[Window], known: Sequence[Window], effort: int
    ) -> Iterator["NetworkFollower"]:
        levels = (0, 2, None)[effort]
        for sighting in search.everywhere(
            self.networks, picture, self.threshold, self.hint, levels, hints, known
        ):
            yield NetworkFollower(self, picture, sighting)


class NetworkFollower:
    """A ``Follower``."""

    def __init__(self, finder: NetworkFinder, picture: Picture, sighting: Sighting) -> None:
        self._finder = finder
        self._filter: ParticleFilter[Measurement] | None = None
        self._state = np.zeros(switching.LENGTH, np.float32)
        self._shape = self._state[switching.SHAPE].view(np.complex64)
        self._mouth, self._velocity = sighting.lips.window, 0j
        self._has_face, self._without_face = False, 0.0
        self.lips: Lips | None = None
        self._take(picture, sighting, 0)

    def step(self, picture: Picture, elapsed: float) -> bool:
        networks, threshold = self._finder.networks, self._finder.threshold
        lead = _LEAD * self._velocity * min(elapsed, 0.1)
        face = self._look_for_face(picture, lead, elapsed)
        sighting = None
        if self.lips is not None:
            window = Window(self._mouth.center + lead, self._mouth.axis)
            seen = network.settle(networks.lips, picture, window, _TOLERANCE)
            # Where the user says that a mouth is, it needs no face to vouch for it.
            doubt = 0 if face or self._finder.hint else _SURE_WITHOUT_FACE
            if search.is_lips(seen, picture, threshold + doubt) and (
                not face or face.has_mouth_at(seen.window)
            ):
                sighting = Sighting(seen, face)
        if face and not sighting:
            sighting = search.on_face(networks, picture, face, threshold + (self.lips is None))
        if sighting:
            self._take(picture, sighting, elapsed)
            return True
        self.lips, self._filter, self._velocity = None, None, 0j
        if face:
            self.place = face.window
        return face is not None and face.logit > 2

    def _look_for_face(self, picture: Picture, lead: complex, elapsed: float) -> SeenFace | None:
        before, self._without_face = self._without_face, self._without_face + elapsed
        if self._has_face:
            window = Window(self.place.center + lead, self.place.axis)
            return detector.confirm(self._finder.networks.face, picture, window, _TOLERANCE)
        if before // _FACE_RETRY == self._without_face // _FACE_RETRY:
            return None
        return search.face_of(self._finder.networks, picture, self._mouth)

    def _take(self, picture: Picture, sighting: Sighting, elapsed: float) -> None:
        (seen, face), state = sighting, self._state
        center, axis = seen.window
        moved = center - self._mouth.center
        if face:
            self.place, self._has_face, self._without_face = face.window, True, 0.0
            state[switching.FACE] = face.values()
        elif self._has_face and self._without_face < _FACE_MEMORY:
            self.place = Window(self.place.center + moved, self.place.axis)
            state[switching.FACE].view(np.complex64)[:] += moved
        else:
            self.place, self._has_face = detector.face_around(seen.window), False
        state[switching.CENTER] = center.real, center.imag
        np.subtract(seen.points, center, out=self._shape)

        if self._filter is None:
            self._filter = ParticleFilter(
                self._finder.motion, self._finder.settings.particles, self._finder.rng
            )
        else:
            self._velocity = moved / elapsed if abs(moved) < abs(axis) else 0j
        estimate = self._filter.update(Measurement(state, abs(axis), elapsed))
        places = estimate[: switching.SHAPE.stop].view(np.complex64)
        was_shut = self.lips is not None and self.lips.stage == "closed"
        self._mouth, self.gains = seen.window, estimate[switching.GAINS]
        self.lips = Lips.from_points(
            places[1:] + places[0],
            seen.shut > -_STICKY_SHUT * was_shut,
            (picture.height, picture.width),
            seen.confidence,
            Face.from_values(estimate[switching.FACE]) if self._has_face else None,
        )
