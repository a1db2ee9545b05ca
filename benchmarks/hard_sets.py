"""Pictures in which lips are hard to find, and pictures that only seem to have them."""

import cmath
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import sets
from lipcore import Lips
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, TOP, Points
from lipcore.training import teachers
from lipcore.training.data import banks, face_labels, labels
from lipcore.training.data.mouths import read_rgb
from lipcore.training.synthetic import heads
from lipcore.training.synthetic.heads import expressions
from lipcore.windows import Window, as_complex, mouth_window

Rgb = NDArray[np.uint8]

_SIDE, _MOUTH = 384, 64  # pixels: a portrait, and the mouth in it
_WIDE_OPEN = 0.35  # the opening's height over the mouth's width
_RENDERED = 60


class Case(NamedTuple):
    """A picture, and the test of whether a result in it is right."""

    rgb: Rgb
    is_right: Callable[[Lips], bool]
    tone: float = np.nan
    """The skin's individual typology angle."""


class Portrait(NamedTuple):
    """A labelled mouth in the lower middle of a square picture."""

    rgb: Rgb
    outer: Points
    tone: float

    @classmethod
    def of(cls, example: Example) -> "Portrait":
        """Cut it from a photo."""
        center, axis = example.corners
        middle, step = center - 0.7j * axis, abs(axis) / _MOUTH
        rgb, matrix = banks.cut(read_rgb(example.path), middle, step, (_SIDE, _SIDE))
        return cls(rgb, contours.transformed(example.outer, matrix), sets.traits(example)[0])

    @property
    def mouth(self) -> Window:
        """The window on the label."""
        return mouth_window(as_complex(self.outer))

    def case(self) -> Case:
        """Right is a Hammoude distance that is no failure, with the upper lip the person's."""
        truth = scores.Truth.from_contours(self.outer, None, self.rgb.shape[:2])

        def is_right(lips: Lips) -> bool:
            upright = (mouth_window(as_complex(lips.outer)).axis / self.mouth.axis).real > 0
            return upright and scores.score(lips, truth).hammoude <= scores.FAILURE

        return Case(self.rgb, is_right, self.tone)

    def turned(self, degrees: float) -> "Portrait":
        """Rolled about its middle."""
        middle = complex(_SIDE - 1, _SIDE - 1) / 2
        rgb, matrix = banks.cut(self.rgb, middle, cmath.rect(1, np.radians(degrees)), (_SIDE,) * 2)
        return Portrait(rgb, contours.transformed(self.outer, matrix), self.tone)

    def part(self, left: float, up: float, right: float, down: float) -> "Portrait":
        """What lies within so many of the mouth's sizes from its center."""
        center, axis = self.mouth
        x0, y0, x1, y1 = (
            max(round(start + share * abs(axis)), 0)
            for start, share in zip(
                (center.real, center.imag) * 2, (-left, -up, right, down), strict=True
            )
        )
        return Portrait(self.rgb[y0:y1, x0:x1].copy(), self.outer - (x0, y0), self.tone)

    def mouth_alone(self, rng: np.random.Generator) -> "Portrait":
        """A picture 1.4 to 2.2 mouths wide."""
        return self.part(*rng.uniform((0.7, 0.55, 0.7, 0.55), (1.1, 0.75, 1.1, 0.9)))

    def behind_headset(self, rng: np.random.Generator) -> "Portrait":
        """With a plain box from above the brows to the middle of the nose."""
        center, axis = self.mouth
        corners = center + axis * np.array([-1.7 - 2.3j, 1.7 - 2.3j, 1.7 - 0.8j, -1.7 - 0.8j])
        rgb, color = self.rgb.copy(), [int(rng.choice((25, 120, 230)))] * 3
        cv2.fillConvexPoly(rgb, np.c_[corners.real, corners.imag].astype(np.int32), color)
        return self._replace(rgb=rgb)

    def behind_mask(self, mask: Rgb) -> Rgb:
        """With an RGBA face mask over the nose and the mouth."""
        center, axis = self.mouth
        scale = 2.7 * axis / mask.shape[1]
        shift = center + 0.05j * axis - scale * complex(*mask.shape[1::-1]) / 2
        matrix = np.array(
            [[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]]
        )
        laid = cv2.warpAffine(cv2.blur(mask, (3, 3)), matrix, (_SIDE, _SIDE))
        alpha = laid[..., 3] / np.float32(255)
        return cv2.blendLinear(laid[..., :3].copy(), self.rgb, alpha, 1 - alpha)


@cache
def portraits(root: Path) -> list[Portrait]:
    """CelebAMask-HQ and HELEN test, and MUCT's held-out people for more of dark skin."""
    muct = sets.listed(sets.HELD_OUT["MUCT, held out"], root)
    examples = [
        *islice(sets.celeba(root), 100),
        *sets.listed(sets.helen_test, root)[::5],
        *muct[::6],
    ]
    return of_one_person(root, map(Portrait.of, examples))


def of_one_person(root: Path, people: Iterable[Portrait]) -> list[Portrait]:
    """Those in which YuNet sees no second face, whose lips would be no mistake."""
    side = _SIDE // 2
    yunet = cv2.FaceDetectorYN.create(str(root / teachers.YUNET), "", (side, side), 0.6)
    found = ((each, yunet.detect(cv2.pyrDown(each.rgb[..., ::-1]))[1]) for each in people)
    return [each for each, faces in found if faces is None or len(faces) == 1]


def of_portraits(people: list[Portrait]) -> dict[str, list[Case]]:
    """The cases that can be made from any labelled photo."""
    rng = np.random.default_rng(0)
    changes: dict[str, Callable[[Portrait], Portrait]] = {
        "upright": lambda each: each,
        "lying on one side": lambda each: each.turned(rng.choice((-90, 90))),
        "upside down": lambda each: each.turned(180),
        "any roll": lambda each: each.turned(rng.uniform(0, 360)),
        "eyes behind a headset": lambda each: each.behind_headset(rng),
        "cut below the eyes": lambda each: each.part(3, rng.uniform(0.55, 1.1), 3, 2),
        "mouth alone": lambda each: each.mouth_alone(rng),
    }
    return {name: [change(each).case() for each in people] for name, change in changes.items()}


def profiles(root: Path) -> dict[str, list[Case]]:
    """Held-out people from the side. No lip labels exist, so YuNet says where the mouth is."""
    second_look = face_labels.SecondLook(root)
    found: dict[str, list[Case]] = {"London, full profile": [], "FairFace, yaw over 60": []}
    turned = {
        photo
        for photo, faces in labels.faces_by_photo(root, ["fairface"])
        if photo.held_out and faces and sets.yaw_degrees(faces[0].points) > 60
    }
    for photo, faces in face_labels.by_photo(root, ["london-sides", "fairface"]):
        in_profile = photo.held_out and abs(face_labels.known_yaw(photo) or 0) == 90
        if in_profile or photo in turned:
            rgb = read_rgb(photo.path)
            face = second_look(photo, rgb, max(faces, key=lambda face: face.score))
            points = np.r_[face.points[:2], face.lips]
            if in_profile:
                rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                points = points / 2
            eyes, mouth = (complex(as_complex(part).mean()) for part in (points[:2], points[2:]))
            backdrop = _backdrop(rgb) if in_profile else None
            case = Case(
                rgb,
                partial(_is_on_mouth, mouth, abs(mouth - eyes), backdrop),
                _tone(rgb, eyes, mouth),
            )
            found["London, full profile" if in_profile else "FairFace, yaw over 60"].append(case)
    return found


def yawns(root: Path) -> dict[str, list[Case]]:
    """The widest-open mouths of HELEN, and rendered ones, which open wider."""
    rng = np.random.default_rng(0)
    helen = [
        *sets.listed(sets.helen_test, root),
        *sets.listed(sets.HELD_OUT["HELEN train, held out"], root),
    ]
    real = [
        Portrait.of(each)
        for each in helen
        if np.hypot(*(each.inner[BOTTOM] - each.inner[TOP])) > _WIDE_OPEN * abs(each.corners.axis)
    ]
    found = {}
    for name, people in {"real": real, "rendered": _rendered(root, "wide", (0, 25))}.items():
        found[f"wide open, {name}"] = [each.case() for each in people]
        found[f"wide open, {name}, mouth alone"] = [each.mouth_alone(rng).case() for each in people]
    return found


def rendered(root: Path) -> dict[str, list[Case]]:
    """Profiles and tongues with exact labels."""
    rng = np.random.default_rng(0)
    tongues = _rendered(root, "tongue out", (0, 25))
    return {
        "rendered, yaw 70 to 90": [each.case() for each in _rendered(root, "speech", (70, 90))],
        "tongue out, rendered, mouth alone": [each.mouth_alone(rng).case() for each in tongues],
    }


def tongues(root: Path) -> dict[str, list[Case]]:
    """Real tongues, cut to the mouth where YuNet puts it, and TongueSAM's close-ups as they are."""
    yunet = cv2.FaceDetectorYN.create(str(root / teachers.YUNET), "", (243, 324), 0.5)
    cut = []
    for path in sorted(root.glob("Tongue-Detection-and-Tracking/TongueOutImages/*")):
        bgr = cv2.resize(cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2), (972, 1296))
        faces = yunet.detect(cv2.resize(bgr, (243, 324), interpolation=cv2.INTER_AREA))[1]
        if faces is not None:
            points = 4 * faces[0, 4:14].reshape(5, 2)
            eyes, mouth = (complex(as_complex(part).mean()) for part in (points[:2], points[3:]))
            height = abs(mouth - eyes)
            rgb, _ = banks.cut(
                bgr[..., ::-1].copy(), mouth + 0.15j * height, height / 130, (200, 170)
            )
            cut.append(Case(rgb, partial(_is_on_mouth, 100 + 72j, 130, None)))
    close_ups = sorted(root.glob("TongueSAM/data/test_in/*"))
    return {
        "tongue out, real, mouth alone": cut,
        "tongue out, TongueSAM (found)": [
            Case(read_rgb(path), lambda _: True) for path in close_ups
        ],
    }


def without_lips(root: Path, people: list[Portrait]) -> dict[str, Iterable[Rgb]]:
    """Pictures in which any lips are invented."""
    rng = np.random.default_rng(0)
    templates = [
        cv2.cvtColor(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), cv2.COLOR_BGRA2RGBA)
        for path in sorted(root.glob("MaskTheFace/masks/templates/*.png"))
        if not path.stem.endswith(("_left", "_right"))
    ]

    def one_eye(each: Portrait) -> Rgb:
        center, axis = each.mouth
        eye = center + axis * complex(rng.choice((-0.6, 0.6)), -1.3)
        return banks.cut(each.rgb, eye, abs(axis) * rng.uniform(0.8, 1.4) / 160, (160, 120))[0]

    return {
        "face masks": [
            each.behind_mask(templates[i % len(templates)]) for i, each in enumerate(people)
        ],
        "one eye": [one_eye(each) for each in people],
        "backgrounds": [read_rgb(path) for path in sets.without_faces(root)],
    }


def sitters(root: Path) -> Iterator[heads.Sitter]:
    """Rendered people with held-out skins and backgrounds."""
    return heads.sitters(root, np.random.default_rng(1), size=(_SIDE, _SIDE), held_out=True)


@cache
def some_sitters(root: Path) -> list[heads.Sitter]:
    """The same few for every case, since a skin is dear."""
    return list(islice(sitters(root), _RENDERED // 2))


def _rendered(root: Path, expression: str, yaws: tuple[float, float]) -> list[Portrait]:
    rng, found = np.random.default_rng(0), []
    for sitter in some_sitters(root):
        for side in (-1, 1):
            pose = side * rng.uniform(*yaws), rng.normal(0, 6), 0
            head = sitter.render(pose, expressions.random_expression(rng, expression))
            if np.isfinite(head.lips).all():
                found.append(Portrait(head.pixels, head.lips[:32], np.nan))
    return found


def _is_on_mouth(
    mouth: complex, height: float, backdrop: NDArray[np.bool_] | None, lips: Lips
) -> bool:
    """Whether lips are at a mouth that is ``height`` below the eyes, and 90% off the backdrop."""
    center, axis = mouth_window(as_complex(lips.outer))
    if abs(center - mouth) > height / 3 or not 0.2 < abs(axis) / height < 1.3:
        return False
    return backdrop is None or bool(backdrop[lips.mask("mouth")].mean() < 0.1)


def _backdrop(rgb: Rgb) -> NDArray[np.bool_]:
    """The studio's plain wall: what has the color of the picture's top edge, and reaches it."""
    is_plain = np.abs(rgb - np.median(rgb[0], axis=0)).max(axis=-1) < 22
    regions = cv2.connectedComponents(is_plain.astype(np.uint8))[1]
    return is_plain & np.isin(regions, regions[0])


def _tone(rgb: Rgb, eyes: complex, mouth: complex) -> float:
    """The individual typology angle of the skin between the eyes and the mouth."""
    middle, side = (eyes + mouth) / 2, max(round(0.3 * abs(mouth - eyes)), 1)
    patch = cv2.getRectSubPix(rgb, (side, side), (middle.real, middle.imag))
    lightness, _, yellowness = np.median(
        cv2.cvtColor(patch / np.float32(255), cv2.COLOR_RGB2Lab), axis=(0, 1)
    )
    return float(np.degrees(np.arctan2(lightness - 50, max(yellowness, 1))))
