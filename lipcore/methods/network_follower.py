"""The default method's follower: the lip network observes each frame, and the filter steadies
it."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from lipcore.filter import switching
from lipcore.filter.particles import ParticleFilter
from lipcore.filter.smoothing import Revision
from lipcore.filter.switching import Measurement, SwitchingMotion
from lipcore.geometry.contours import TOP
from lipcore.kernels import Picture
from lipcore.locate import detector, pyramid
from lipcore.locate.detector import SeenFace
from lipcore.locate.pyramid import Part
from lipcore.methods.protocol import lead_time
from lipcore.models.networks import Networks
from lipcore.observe import network, search
from lipcore.observe.network import Observation
from lipcore.observe.search import Sighting
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.settings import NetworkSettings
from lipcore.windows import ComplexPoints, Window

_TOLERANCE = 0.14  # a window this far off is as good as a centered one
_HELD = 0.06  # a window stays until it is this far off: one that chased each result would wander
_STICKY_SHUT = 0.7  # a logit; it keeps resting lips from flickering between stages
_FACE_MEMORY = 1.0  # seconds for which a hidden face is carried along by the lips
_FACE_INTERVAL = 0.19  # seconds between looks at the face while the lips are clear and near
_NEAR = 0.15  # in mouth sizes
_ARTICULATION = 0.025  # the upper lip moves this far, in mouth sizes, without the head moving


class _Anchor(NamedTuple):
    """The face when it was last seen, and the mouth and the top of the upper lip at that time."""

    window: Window
    points: ComplexPoints
    mouth: Window
    top: complex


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

    def parts(self, picture: Picture) -> list[Part]:
        close_up = Part(pyramid.CLOSE_UP_LEVEL)
        parts = [] if self.hint else [part for part in pyramid.parts(picture) if part != close_up]
        return [*parts, close_up]

    def find(
        self,
        picture: Picture,
        hints: Sequence[Window],
        known: Sequence[Window],
        parts: Sequence[Part],
    ) -> Iterator["NetworkFollower"]:
        if self.hint:
            sighting = (
                None if known else search.near(self.networks, picture, self.hint, self.threshold)
            )
            if sighting:
                yield NetworkFollower(self, picture, sighting)
            return
        taken = list(known)
        levels = ((list(level), ()) for _, level in groupby(parts, lambda part: part.level))
        for some, places in chain([([], hints)] if hints else [], levels):
            for sighting in search.scan(
                self.networks, picture, some, self.threshold, taken, places
            ):
                follower = NetworkFollower(self, picture, sighting)
                taken.append(follower.place)
                yield follower


class NetworkFollower:
    """A ``Follower``. It looks at the face a few times a second, and whenever it is in doubt."""

    def __init__(self, finder: NetworkFinder, picture: Picture, sighting: Sighting) -> None:
        self._finder = finder
        self._filter: ParticleFilter[Measurement] | None = None
        self._state = np.zeros(switching.LENGTH, np.float32)
        self._shape = self._state[switching.SHAPE].view(np.complex64)
        self._face_points = self._state[switching.FACE].view(np.complex64)
        self._mouth, self._velocity = sighting.lips.window, 0j
        self._window = self._mouth
        self._face: _Anchor | None = None
        self._since_look, self._since_face = 0.0, 0.0
        self.lips: Lips | None = None
        self._take(picture, sighting, 0)

    def step(self, picture: Picture, elapsed: float) -> bool:
        networks, threshold = self._finder.networks, self._finder.threshold
        self._since_look += elapsed
        self._since_face += elapsed
        lead = self._velocity * lead_time(elapsed)
        seen = None
        if self.lips is not None:
            window = Window(self._mouth.center + lead, self._mouth.axis)
            if self._window.mismatch(window) > _HELD:
                self._window = window
            seen = network.settle(networks.lips, picture, self._window, _TOLERANCE, snap=True)
            if not search.is_lips(seen, picture, threshold):
                seen = None
            elif (
                self._since_look < _FACE_INTERVAL
                and seen.visible > threshold + search.CLEAR
                and (self._face is None or self._face.mouth.mismatch(seen.window) < _NEAR)
            ):
                self._take(picture, Sighting(seen, None), elapsed)
                return True

        face = self._look_for_face(
            picture, seen.window.center - self._mouth.center if seen else lead
        )
        sighting = None
        if seen and (face.has_mouth_at(seen.window) if face else self._stands_alone(seen)):
            sighting = Sighting(seen, face)
        elif face:
            sighting = search.on_face(networks, picture, face, threshold + (self.lips is None))
        if sighting:
            self._take(picture, sighting, elapsed)
            return True
        self.lips, self._filter, self._velocity = None, None, 0j
        if face:
            self.place = face.window
        return face is not None and face.logit > 2

    def revision(self) -> Revision | None:
        if self._before is None:
            return None
        change = self._estimate[: switching.LENGTH] - self._before[: switching.LENGTH]
        change[switching.SHAPE] += np.tile(change[:2], 64)
        center, shape, face = self._estimate[switching.GAINS]
        gains = np.full_like(change, min(center, shape))
        gains[switching.FACE] = face
        return Revision(change[2:], gains[2:])

    def _stands_alone(self, seen: Observation) -> bool:
        """Whether lips are to be believed without a face to vouch for them."""
        return self._finder.hint is not None or seen.visible > self._finder.threshold + search.CLEAR

    def _look_for_face(self, picture: Picture, moved: complex) -> SeenFace | None:
        networks, self._since_look = self._finder.networks, 0.0
        if self._face is None:
            return search.face_of(
                networks, picture, Window(self._mouth.center + moved, self._mouth.axis)
            )
        return detector.confirm(
            picture, Window(self.place.center + moved, self.place.axis), _TOLERANCE
        )

    def _take(self, picture: Picture, sighting: Sighting, elapsed: float) -> None:
        (seen, face), state = sighting, self._state
        (center, axis), top = seen.window, seen.points.item(TOP)
        if face:
            state[switching.FACE] = face.values()
            self._face, self._since_face = (
                _Anchor(face.window, self._face_points.copy(), seen.window, top),
                0.0,
            )
            self.place = face.window
        elif self._face and self._since_face < _FACE_MEMORY:
            # The upper lip carries the face along, but not by as little as speech moves it.
            shift = top - self._face.top
            shift *= max(1 - _ARTICULATION * abs(axis) / (abs(shift) + 1e-9), 0)
            np.add(self._face.points, shift, out=self._face_points)
            self.place = Window(self._face.window.center + shift, self._face.window.axis)
        else:
            self.place, self._face = detector.face_around(seen.window), None
        state[0], state[1] = center.real, center.imag
        np.subtract(seen.points, center, out=self._shape)

        self._before = None if self._filter is None else self._estimate
        if self._filter is None:
            self._filter = ParticleFilter(
                self._finder.motion, self._finder.settings.particles, self._finder.rng
            )
        else:
            moved = center - self._mouth.center
            self._velocity = moved / elapsed if abs(moved) < abs(axis) else 0j
        estimate = self._filter.update(Measurement(state, abs(axis) * seen.doubt, elapsed))
        places = estimate[: switching.SHAPE.stop].view(np.complex64)
        was_shut = self.lips is not None and self.lips.stage == "closed"
        self._mouth, self._estimate = seen.window, estimate
        self.lips = Lips.from_points(
            places[1:] + places[0],
            seen.shut > -_STICKY_SHUT * was_shut,
            (picture.height, picture.width),
            seen.confidence,
            Face(estimate[switching.FACE].copy()) if self._face else None,
        )
