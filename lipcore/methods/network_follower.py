"""The default method's follower: what to believe in each frame, and when to look at the face.

``kernels.Pursuit`` does the arithmetic: the networks' reading, optical flow and the filter.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np

from lipcore.filter import switching
from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture, Pursuit
from lipcore.locate import detector, pyramid
from lipcore.locate.detector import SeenFace
from lipcore.locate.pyramid import Part
from lipcore.models import face_layout
from lipcore.models.networks import Networks
from lipcore.observe import search
from lipcore.observe.network import PARTED, Observation
from lipcore.observe.parts import Deferred
from lipcore.observe.search import Sighting
from lipcore.results.face import Face
from lipcore.results.lips import Lips
from lipcore.results.measures import stage_of
from lipcore.settings import NetworkSettings
from lipcore.windows import Window

_COMING_BACK = 1  # a logit; lips must be so much surer to come back than to stay, or they flicker
_NEAR = 0.25  # mouth sizes; lips that jump further in a frame need their face to vouch for them
_FACE_TOLERANCE = 0.14  # a window this far off is as good as a centered one
_SURE_FACE = 2  # a logit; such a face keeps its follower while the lips are hidden
_FACE_MEMORY = 1.0  # seconds for which flow alone carries a face that the network does not see
# Seconds between looks at a head that is still, and at one that has moved by _MOVED face sizes,
# which a turn of about 4 degrees does.
_STILL_INTERVAL, _MOVING_INTERVAL, _MOVED = 0.31, 0.07, 0.04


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
        self.threshold, self.groups = settings.threshold, switching.groups(settings.steadiness)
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
        seed = int(finder.rng.bit_generator.random_raw())
        self._pursuit = Pursuit(
            finder.networks.lips, finder.groups, finder.settings.particles, seed
        )
        self._since_look, self._since_face = 0.0, 0.0
        self.lips: Lips | None = None
        self._start(picture, sighting)

    def step(self, picture: Picture, elapsed: float) -> bool:
        self._since_look += elapsed
        self._since_face += elapsed
        if self.lips is None:
            return self._start_again(picture, self._look_for_face(picture, 0j))
        pursuit, threshold = self._pursuit, self._finder.threshold
        if self._is_look_due():
            is_taken = pursuit.advance(picture, elapsed, face_span=face_layout.FACE_SPAN)
        else:
            is_taken = pursuit.advance(
                picture, elapsed, threshold + search.CLEAR, _NEAR, self._doubt
            )
        seen = Observation(*pursuit.reading())
        if not is_taken:
            is_lips = search.is_lips(seen, picture, threshold)
            moved = seen.window.center - pursuit.mouth.center if is_lips else 0j
            face = self._look_for_face(picture, moved)
            is_vouched = face.has_mouth_at(seen.window) if face else self._stands_alone(seen)
            if not (is_lips and is_vouched):
                return self._start_again(picture, face)
            self._take(picture, seen, face)
        self._report(picture, seen)
        return True

    def revision(self) -> Revision | None:
        surprise, gains = self._pursuit.revision()
        return Revision(surprise, gains) if len(gains) else None

    def _is_look_due(self) -> bool:
        if self._since_look < _MOVING_INTERVAL:
            return False
        return self._since_look > _STILL_INTERVAL or self._looked_at.mismatch(self.place) > _MOVED

    def _stands_alone(self, seen: Observation) -> bool:
        """Whether lips are to be believed without a face to vouch for them."""
        return self._finder.hint is not None or seen.visible > self._finder.threshold + search.CLEAR

    def _look_for_face(self, picture: Picture, moved: complex) -> SeenFace | None:
        self._since_look = 0.0
        if self._pursuit.face is None:
            mouth = self._pursuit.mouth
            return search.face_of(
                self._finder.networks, picture, Window(mouth.center + moved, mouth.axis)
            )
        expected = Window(self.place.center + moved, self.place.axis)
        return detector.confirm(picture, expected, _FACE_TOLERANCE)

    def _start_again(self, picture: Picture, face: SeenFace | None) -> bool:
        """The lips are not where they were. Returns whether their face is still there."""
        was_hidden, self.lips = self.lips is None, None
        if face is None:
            return False
        self.place = face.window
        threshold = self._finder.threshold + (_COMING_BACK if was_hidden else 0)
        if sighting := search.on_face(self._finder.networks, picture, face, threshold):
            self._start(picture, sighting)
        return sighting is not None or face.logit > _SURE_FACE

    def _start(self, picture: Picture, sighting: Sighting) -> None:
        self._pursuit.restart(sighting.lips.window)
        self._pursuit.advance(picture, 0)
        seen = Observation(*self._pursuit.reading())
        self._take(picture, seen, sighting.face)
        self._report(picture, seen)

    def _take(self, picture: Picture, seen: Observation, face: SeenFace | None) -> None:
        if face:
            self._since_face = 0.0
            self._pursuit.take(picture, seen.doubt, face.window, [*face.values(), *face.pose])
        else:
            if self._since_face > _FACE_MEMORY:
                self._pursuit.drop_face()
            self._pursuit.take(picture, seen.doubt)
        self._doubt: float = seen.doubt
        self._looked_at: Window = self._pursuit.face or detector.face_around(seen.window)

    def _report(self, picture: Picture, seen: Observation) -> None:
        pursuit, face = self._pursuit, self._pursuit.face
        was_shut = self.lips is not None and self.lips.stage == "closed"
        # Shut lips stay so until they are clearly apart, or at rest they would flicker.
        is_shut = seen.shut > (PARTED if was_shut else 0)
        outer, inner, opening = pursuit.contours(shut=is_shut, parted=seen.shut < PARTED)
        self.place = face or detector.face_around(seen.window)
        self.lips = Lips(
            outer,
            inner,
            (picture.height, picture.width),
            seen.confidence,
            stage_of(opening),
            Face(*pursuit.face_values()) if face else None,
            pixels=Deferred(self._finder.networks.parts, picture, seen.window, mirror=False),
            hidden_estimate=seen.hidden_share,
        )
