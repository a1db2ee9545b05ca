"""The DBN method from end to end: Carneiro and Nascimento."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from lipcore.filter.contour import ContourFilter, LastDetection
from lipcore.filter.mixed import MixedMotion
from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture
from lipcore.locate import detector, rigid
from lipcore.locate.pyramid import Part
from lipcore.methods.method import Method
from lipcore.models import shapes
from lipcore.models.dbn import DbnModel, load
from lipcore.observe import dbn, search
from lipcore.observe.dbn import Detections
from lipcore.results.lips import Lips
from lipcore.settings import DbnSettings
from lipcore.windows import ComplexPoints, Window, as_points, mouth_window

# The mouth widths in each part of a search, in square roots of the picture's area. The dearer a
# part's level says it is, the less often it is searched.
_SIZES = {Part(64): (0.15, 0.5), Part(128): (0.077, 0.15), Part(256): (0.045, 0.077)}
_BOX_SHARES = 0.9, 0.6, 0.4  # the mouth widths that are tried in a user's box
_SMALLEST_MOUTH = 8  # pixels

# Logits: of the rigid classifier, of the coarse one, or the sum of both.
_WORTH_A_CONTOUR = -2.5  # rigid, after one search around a candidate
_WORTH_A_SEARCH = -4.0  # coarse, where someone is expected
_TO_FIND, _TO_KEEP = 5.5, 0.0  # the sum
_TO_WAIT = 0.0  # coarse, on a face whose lips cannot be seen

# Probabilities of the rigid classifier.
_PROMISING = 0.1  # above this a search is repeated around its own result
_SETTLED = 0.45  # below this it may have caught only the edge of lips that jumped
_CERTAIN = 0.7  # below this the face is checked too

_SEARCHES = 3  # around a candidate, each from the last one's result
_LONGEST_WAIT = 0.3  # seconds for which the filter goes on alone
_BACKWARD_GAIN = 0.2  # about the detections' share of the prediction's variance


class DbnFinder:
    """A ``Finder``. With a ``hint`` from the user it looks only there."""

    def __init__(
        self, model: DbnModel, settings: DbnSettings, hint: Window | None, rng: np.random.Generator
    ) -> None:
        self.model, self.settings, self._rng, self._hint = model, settings, rng, hint
        self._motion = MixedMotion(
            model.dynamics, settings.alpha, by_stage=settings.stage_transition
        )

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
        for mouth in self._candidates(picture, hints, parts):
            if any(detector.face_around(mouth).overlaps(other) for other in taken):
                continue
            if seen := self._confirmed(picture, mouth):
                place = detector.face_around(mouth_window(seen.contours[0]))
                if not any(place.overlaps(other) for other in taken):
                    taken.append(place)
                    yield DbnFollower(self, picture, seen)

    def filter_on(self, seen: Detections) -> LastDetection:
        """What follows a contour from these first detections."""
        if not self.settings.filtered:
            return LastDetection(seen)
        return ContourFilter(seen, self.model, self._motion, self.settings.particles, self._rng)

    def face_logit(self, picture: Picture, contour: ComplexPoints) -> float:
        """Whether there is a face around a contour. A user's box stands for one."""
        if self._hint:
            return _TO_FIND
        return rigid.face_logit(self.model, picture, mouth_window(contour))

    def evidence(self, picture: Picture, seen: Detections) -> float:
        """The sum of the rigid and the coarse classifier's logits."""
        chance = min(max(float(seen.probabilities[0]), 1e-6), 1 - 1e-6)
        return math.log(chance / (1 - chance)) + self.face_logit(picture, seen.contours[0])

    def _candidates(
        self, picture: Picture, hints: Sequence[Window], parts: Sequence[Part]
    ) -> Iterator[Window]:
        if self._hint:
            return (Window(self._hint.center, self._hint.axis * share) for share in _BOX_SHARES)
        expected = (
            mouth
            for mouth in map(detector.mouth_within, hints)
            if rigid.face_logit(self.model, picture, mouth) > _WORTH_A_SEARCH
        )
        anywhere = (rigid.candidates(self.model, picture, *_SIZES[part]) for part in parts)
        return chain(expected, chain.from_iterable(anywhere))

    def _confirmed(self, picture: Picture, mouth: Window) -> Detections | None:
        """The lips at a candidate, if both classifiers are sure of them."""
        model, settings = self.model, self.settings
        around = rigid.upright(model, np.array([mouth.center]), abs(mouth.axis))
        around[:, 2] = np.angle(mouth.axis)
        for index in range(_SEARCHES):
            sight = dbn.Sight(picture, around)
            frames = dbn.search(model, sight, settings.detections, dbn.THOROUGH)
            if dbn.lips_logit(frames.logits)[0] < _WORTH_A_CONTOUR:
                return None
            seen = dbn.finish(model, picture, sight, frames)
            if not is_lips(seen, picture, min(_PROMISING, settings.find_probability)):
                return None
            evidence = self.evidence(picture, seen)
            if index and seen.probabilities[0] > settings.find_probability and evidence > _TO_FIND:
                return seen
            if evidence < _TO_KEEP:
                return None
            around = shapes.theta_of(seen.contours[:1])
        return None


def is_lips(seen: Detections, picture: Picture, probability: float) -> bool:
    """Whether the best detection is likely enough, and lies in the picture."""
    center, axis = mouth_window(seen.contours[0])
    inside = search.is_inside(center, picture)
    return bool(seen.probabilities[0] > probability and inside and abs(axis) > _SMALLEST_MOUTH)


class DbnFollower:
    """A ``Follower``. It knows nothing of the face but whether there is one."""

    def __init__(self, finder: DbnFinder, picture: Picture, seen: Detections) -> None:
        self._finder, self._filter = finder, finder.filter_on(seen)
        self._waited = 0.0
        self._surprise: ComplexPoints | None = None
        self.lips: Lips | None = None
        self._report(picture, seen)

    def step(self, picture: Picture, elapsed: float) -> bool:
        expected = self._filter.predicted(elapsed)
        seen = self._look(picture, expected)
        if seen is None:
            self._waited += elapsed
            may_wait = self._finder.settings.filtered and self._waited <= _LONGEST_WAIT
            if not (may_wait and self._finder.face_logit(picture, expected[0]) > _TO_WAIT):
                return False
        else:
            self._waited = 0
        self._filter.update(seen, elapsed)
        self._surprise = self._filter.contour - expected if seen and self.lips else None
        self._report(picture, seen)
        return True

    def revision(self) -> Revision | None:
        if self._surprise is None:
            return None
        surprise = as_points(self._surprise).ravel()
        return Revision(surprise, np.full_like(surprise, _BACKWARD_GAIN))

    def _look(self, picture: Picture, expected: ComplexPoints) -> Detections | None:
        """Search where the filter expects the lips."""
        finder, around = self._finder, shapes.theta_of(expected)
        model, settings = finder.model, finder.settings
        seen = dbn.detect(model, picture, around, settings.detections, dbn.QUICK)
        if seen.probabilities[0] < _SETTLED:
            if seen.probabilities[0] > _PROMISING:
                around = shapes.theta_of(seen.contours[:1])
            again = dbn.detect(model, picture, around, settings.detections, dbn.THOROUGH)
            seen = max(seen, again, key=lambda each: each.probabilities[0])
        # Lips that have been out of sight must be as clear as new ones.
        needed = settings.keep_probability if self.lips else settings.find_probability
        if not is_lips(seen, picture, needed):
            return None
        if seen.probabilities[0] < _CERTAIN and finder.evidence(picture, seen) < _TO_KEEP:
            return None
        return seen

    def _report(self, picture: Picture, seen: Detections | None) -> None:
        contour = self._filter.contour[0]
        self.place = detector.face_around(mouth_window(contour))
        self.lips = None
        if seen:
            confidence = self._finder.model.calibration.overlap(seen.cues)
            shut, shape = bool(seen.stages[0] > 0.5), (picture.height, picture.width)
            self.lips = Lips.from_points(contour.copy(), shut, shape, confidence, None)


METHOD = Method(
    name="dbn",
    settings=DbnSettings,
    load=load,
    in_video=DbnFinder,
    trainer="lipcore.training.custom:fit_dbn",
)
