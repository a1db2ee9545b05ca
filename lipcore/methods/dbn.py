"""The DBN method from end to end: Carneiro and Nascimento."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lipcore.filter.contour import ContourFilter, LastDetection
from lipcore.filter.mixed import MixedMotion
from lipcore.filter.smoothing import Revision
from lipcore.geometry.contours import LEFT, RIGHT
from lipcore.kernels import Picture
from lipcore.locate import detector, rigid
from lipcore.locate.pyramid import Part
from lipcore.locate.rigid import Verdict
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
_SIZES = {Part(64): (0.134, 0.51), Part(128): (0.086, 0.134), Part(256): (0.044, 0.086)}
_BOX_SHARES = 0.9, 0.6, 0.4  # the mouth widths that are tried in a user's box
_SMALLEST_MOUTH = 8  # pixels

# The evidence for lips is the coarse classifier's logit, and the rigid one's times this.
_RIGID_WEIGHT = 2
_TO_FIND = 5.0  # under 1% of pictures without a face reach it
_TO_KEEP = 0.5  # for lips that are being followed
_TO_GO_ON = -1.5  # for a candidate to get a contour, and then a second search

# Logits of the coarse classifier.
_WORTH_A_SEARCH = -1.0  # where someone is expected
_STILL_A_FACE = 1.5  # at a candidate of the sliding search
_TO_WAIT = 0.0  # on a face whose lips cannot be seen

# Probabilities of the rigid classifier.
_PROMISING = 0.1  # above this a search is repeated around its own result
_SETTLED = 0.45  # below this it may have caught only the edge of lips that jumped
_CERTAIN = 0.7  # below this the face is checked too

_JUMP = 0.28  # mouth sizes from the prediction; 1% of true steps in fast motion are longer
_OFF_THE_MOUTH = 0.3  # mouth widths from where the face has it, at which lips may be a nose
_LONGEST_WAIT = 0.3  # seconds for which the filter goes on alone
_BACKWARD_GAIN = 0.2  # about the detections' share of the prediction's variance


class _Found(NamedTuple):
    seen: Detections
    evidence: float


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

        def is_free(mouth: Window) -> bool:
            return not any(map(detector.face_around(mouth).overlaps, taken))

        for faces in self._candidates(picture, hints, parts):
            # The nose and the chin of a face may pass too, so the best of a group goes first.
            found = [self._confirmed(picture, face) for face in faces if is_free(face.mouth)]
            for seen, _ in sorted(filter(None, found), key=lambda each: -each.evidence):
                if is_free(mouth := mouth_window(seen.contours[0])):
                    taken.append(detector.face_around(mouth))
                    yield DbnFollower(self, picture, seen)

    def filter_on(self, seen: Detections) -> LastDetection:
        """What follows a contour from these first detections."""
        if not self.settings.filtered:
            return LastDetection(seen)
        return ContourFilter(seen, self.model, self._motion, self.settings.particles, self._rng)

    def face_around(self, picture: Picture, contour: ComplexPoints) -> Verdict:
        """Whether a contour lies in a face, and where that has its mouth.

        A user's box stands for a face.
        """
        mouth = Window.between(contour[LEFT], contour[RIGHT])
        if self._hint:
            return Verdict(_TO_FIND, mouth)
        return rigid.face_near(self.model, picture, mouth)

    def _candidates(
        self, picture: Picture, hints: Sequence[Window], parts: Sequence[Part]
    ) -> Iterator[list[Verdict]]:
        """Groups of faces that may have lips: where people are expected, then in each part."""

        def faces_at(mouths: Iterable[Window], least_logit: float) -> list[Verdict]:
            faces = (rigid.face_near(self.model, picture, mouth) for mouth in mouths)
            return [face for face in faces if face.logit > least_logit]

        if self._hint:
            center, axis = self._hint
            yield [Verdict(_TO_FIND, Window(center, axis * share)) for share in _BOX_SHARES]
            return
        yield faces_at(map(detector.mouth_within, hints), _WORTH_A_SEARCH)
        for part in parts:
            yield faces_at(rigid.candidates(self.model, picture, *_SIZES[part]), _STILL_A_FACE)

    def _confirmed(self, picture: Picture, face: Verdict) -> _Found | None:
        """The lips at a candidate, if both classifiers are sure of them.

        Most candidates are none, so a first look is cheap, and regresses one contour.
        """
        model, settings = self.model, self.settings
        sight = dbn.Sight(picture, rigid.frame_on(model, face.mouth))
        frames = dbn.search(model, sight, 1, dbn.THOROUGH if self._hint else dbn.QUICK)
        if _RIGID_WEIGHT * dbn.lips_logit(frames.logits)[0] + face.logit < _TO_GO_ON:
            return None
        seen = dbn.finish(model, picture, sight, frames)
        if not is_lips(seen, picture, min(_PROMISING, settings.find_probability)):
            return None
        if _evidence(seen, self.face_around(picture, seen.contours[0])) < _TO_GO_ON:
            return None
        around = shapes.theta_of(seen.contours)
        seen = dbn.detect(model, picture, around, settings.detections, dbn.THOROUGH)
        face = self.face_around(picture, seen.contours[0])
        return _Found(seen, _evidence(seen, face)) if self.is_sure(picture, seen, face) else None

    def is_sure(self, picture: Picture, seen: Detections, face: Verdict) -> bool:
        """Whether detections are clear enough to start a track."""
        is_likely = is_lips(seen, picture, self.settings.find_probability)
        return is_likely and _evidence(seen, face) > _TO_FIND and not _is_off(seen, face)


def _is_off(seen: Detections, face: Verdict) -> bool:
    left, right = seen.contours[0, [LEFT, RIGHT]].tolist()
    return bool(abs(face.mouth.center - (left + right) / 2) > _OFF_THE_MOUTH * abs(right - left))


def _evidence(seen: Detections, face: Verdict) -> float:
    chance = min(max(float(seen.probabilities[0]), 1e-6), 1 - 1e-6)
    return _RIGID_WEIGHT * math.log(chance / (1 - chance)) + face.logit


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
            if not (may_wait and self._finder.face_around(picture, expected[0]).logit > _TO_WAIT):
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
        if seen.probabilities[0] > _CERTAIN and self._goes_on(seen, expected):
            return seen if is_lips(seen, picture, settings.keep_probability) else None
        face = finder.face_around(picture, seen.contours[0])
        is_off = face.logit > 0 and _is_off(seen, face)
        if is_off or seen.probabilities[0] < _SETTLED:
            if is_off:
                around = rigid.frame_on(model, face.mouth)
            elif seen.probabilities[0] > _PROMISING:
                around = shapes.theta_of(seen.contours[:1])
            again = dbn.detect(model, picture, around, settings.detections, dbn.THOROUGH)
            its_face = finder.face_around(picture, again.contours[0])
            if _evidence(again, its_face) > _evidence(seen, face):
                seen, face = again, its_face
        if not self._goes_on(seen, expected):
            return seen if finder.is_sure(picture, seen, face) else None
        is_kept = is_lips(seen, picture, settings.keep_probability)
        return seen if is_kept and _evidence(seen, face) > _TO_KEEP else None

    def _goes_on(self, seen: Detections, expected: ComplexPoints) -> bool:
        """Whether these are the last frame's lips. Others must be as clear as new ones: when a
        mouth is covered, the search goes on to the nose or to the cover's edge."""
        jump = mouth_window(expected[0]).mismatch(mouth_window(seen.contours[0]))
        return self.lips is not None and jump < _JUMP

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
