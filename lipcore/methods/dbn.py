"""The DBN method from end to end: Carneiro and Nascimento."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from lipcore.filter.mixed import Evidence, MixedMotion
from lipcore.filter.particles import ParticleFilter
from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture
from lipcore.locate import detector, rigid
from lipcore.locate.pyramid import Part
from lipcore.methods.method import Method
from lipcore.methods.protocol import lead_time
from lipcore.models import shapes
from lipcore.models.dbn import DbnModel, load
from lipcore.observe import dbn, search
from lipcore.observe.dbn import Detections
from lipcore.results.lips import Lips
from lipcore.settings import DbnSettings
from lipcore.windows import Window, mouth_window

# The mouth widths in each part of a search, in square roots of the picture's area. The dearer a
# part's level says it is, the less often it is searched.
_SIZES = {Part(64): (0.15, 0.5), Part(128): (0.077, 0.15), Part(256): (0.045, 0.077)}
_TO_FIND, _TO_KEEP = 3.5, -1.0  # see DbnFinder.evidence
_ASTRAY = 0.3  # a filter this many mouth sizes from the best detection starts again
_BACKWARD_GAIN = 0.25


class DbnFinder:
    """A ``Finder``. With a ``hint`` from the user it looks only there."""

    def __init__(
        self, model: DbnModel, settings: DbnSettings, hint: Window | None, rng: np.random.Generator
    ) -> None:
        self.model, self.settings, self.rng, self._hint = model, settings, rng, hint
        self.motion = MixedMotion(model.dynamics, settings.alpha, settings.stage_transition)

    def parts(self, picture: Picture) -> list[Part]:
        return list(_SIZES)

    def find(
        self,
        picture: Picture,
        hints: Sequence[Window],
        known: Sequence[Window],
        parts: Sequence[Part],
    ) -> Iterator["DbnFollower"]:
        taken = list(known)
        if self._hint:
            mouths = iter(
                [Window(self._hint.center, self._hint.axis * share) for share in (0.9, 0.6, 0.4)]
            )
        else:
            anywhere = chain.from_iterable(
                rigid.candidates(self.model, picture, *_SIZES[part]) for part in parts
            )
            mouths = chain(map(detector.mouth_within, hints), anywhere)
        for center, axis in mouths:
            if any(detector.face_around(Window(center, axis)).overlaps(other) for other in taken):
                continue
            theta = rigid.upright(self.model, np.array([center]), abs(axis))
            for needed in (0.05, 0.2, self.settings.find_probability):  # each starts from the last
                seen = dbn.detect(
                    self.model, picture, theta, self.settings.detections, thorough=True
                )
                theta = shapes.theta_of(seen.contours[:1])
                if not is_lips(seen, picture, min(needed, self.settings.find_probability)):
                    break
            else:
                place = detector.face_around(mouth_window(seen.contours[0]))
                is_new = not any(place.overlaps(other) for other in taken)
                if is_new and self.evidence(picture, seen) > _TO_FIND:
                    taken.append(place)
                    yield DbnFollower(self, picture, seen)

    def evidence(self, picture: Picture, seen: Detections) -> float:
        """The sum of the rigid and the coarse classifier's logits. A user's box stands for a
        face."""
        chance = min(max(float(seen.probabilities[0]), 1e-6), 1 - 1e-6)
        face = (
            _TO_FIND
            if self._hint
            else rigid.face_logit(self.model, picture, mouth_window(seen.contours[0]))
        )
        return math.log(chance / (1 - chance)) + face


def is_lips(seen: Detections, picture: Picture, probability: float) -> bool:
    """Whether the best detection is likely enough, and lies in the picture."""
    center, axis = mouth_window(seen.contours[0])
    inside = search.is_inside(center, picture)
    return bool(seen.probabilities[0] > probability and inside and abs(axis) > 8)


class DbnFollower:
    """A ``Follower``. It knows nothing of the face."""

    def __init__(self, finder: DbnFinder, picture: Picture, seen: Detections) -> None:
        self._finder, self._velocity = finder, np.zeros(5)
        self.lips: Lips | None = None
        self._start(seen)
        self._take(picture, seen, 0)

    def step(self, picture: Picture, elapsed: float) -> bool:
        model, settings = self._finder.model, self._finder.settings
        around = self._theta + self._velocity * lead_time(elapsed)
        seen = dbn.detect(model, picture, around, settings.detections)
        if seen.probabilities[0] < 0.45:  # it may have caught only the edge of lips that jumped
            seen = dbn.detect(
                model,
                picture,
                shapes.theta_of(seen.contours[:1]) if seen.probabilities[0] > 0.2 else around,
                settings.detections,
                thorough=True,
            )
        if not is_lips(seen, picture, settings.keep_probability):
            return False
        if seen.probabilities[0] < 0.7 and self._finder.evidence(picture, seen) < _TO_KEEP:
            return False
        before = self._theta
        self._take(picture, seen, elapsed)
        self._velocity[:2] = (self._theta - before)[0, :2] / elapsed
        return True

    def revision(self) -> Revision | None:
        if self._before is None or self.lips is None:
            return None
        now, before = (np.ravel([lips.outer, lips.inner]) for lips in (self.lips, self._before))
        return Revision(now - before, np.full_like(now, _BACKWARD_GAIN))

    def _start(self, seen: Detections) -> None:
        finder = self._finder
        self._filter = ParticleFilter(finder.motion, finder.settings.particles, finder.rng)
        self._stages = seen.stages
        self._before: Lips | None = None
        # Motion was learned in mouth widths.
        self._units = np.ones(len(finder.model.dynamics.covariance))
        self._units[:2] = abs(mouth_window(seen.contours[0]).axis)

    def _take(self, picture: Picture, seen: Detections, elapsed: float) -> None:
        space, best = self._finder.model.space, mouth_window(seen.contours[0])
        self._before = self.lips
        states = space.states(seen.contours)
        for _ in range(2):
            evidence = Evidence(
                states / self._units, seen.probabilities + 1e-9, self._stages, 25 * elapsed
            )
            contour = space.contours(self._filter.update(evidence)[None] * self._units)[0]
            if best.mismatch(mouth_window(contour)) < _ASTRAY:
                break
            self._start(seen)
        self._theta, self._stages = shapes.theta_of(seen.contours[:1]), seen.stages
        self.place = detector.face_around(best)
        shape, confidence = (picture.height, picture.width), float(seen.probabilities[0])
        self.lips = Lips.from_points(contour, bool(seen.stages[0] > 0.5), shape, confidence, None)


METHOD = Method(
    name="dbn",
    settings=DbnSettings,
    load=load,
    in_video=DbnFinder,
    trainer="lipcore.training.custom:fit_dbn",
)
