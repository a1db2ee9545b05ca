"""What the detector learns of a face: its box, points, mouth and pose. All are model-labelled."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP, Points
from lipcore.results.face import pose_of, rotation_of
from lipcore.training import teachers
from lipcore.training.data import banks, labels
from lipcore.training.data.datasets import BACKGROUND_SETS, Photo
from lipcore.windows import as_complex, as_points

SWAP_SIDES = [1, 0, 2, 4, 3]
"""The order of the eyes, nose and mouth corners in a mirror."""

# Face Mesh indices: pairs across the upper face, and patches at its top and its bottom.
_MESH_PAIRS = [33, 133, 70, 127, 234, 116], [263, 362, 300, 356, 454, 345]
_MESH_TOP, _MESH_BOTTOM = [10, 151, 109, 338], [2, 98, 327]
_LEVEL_PITCH = 5.6  # what those patches give for London's sitters, who face the camera
_MESH_YAW_GAIN = 1.05  # it gives that much too little on rendered heads
_MESH_YAW_LIMIT = 46  # degrees; past it Face Mesh's yaw stalls and its roll strays

_RENDERED_MARGINS = -0.02, -0.11, 0.02, 0.02  # by which YuNet's boxes are larger

_SECOND_LOOK_SIDE = 128
_SECOND_LOOK_SIZES = (40, 54)
# In distances from the eyes to the mouth:
_NOSE_DEPTH = 0.6
_EYES_APART = 0.2, 0.95  # as YuNet puts them in profile, and from the front
_PROFILE_MOUTH = 0.42
_LIPS_AHEAD = 0.1  # of their corners


class FaceLabel(NamedTuple):
    """A face in a picture."""

    box: Points
    score: float
    points: Points
    """The eyes, the nose tip and the mouth corners."""
    lips: Points
    """The outer contour's left, top, right and bottom."""
    pose: Points
    trust: tuple[float, float]
    """The weights of the points and of the pose in a loss, 0 to 1."""

    @property
    def center(self) -> complex:
        """The box's."""
        return complex(*self.box.reshape(2, 2).mean(axis=0))

    @property
    def size(self) -> float:
        """The square root of the box's area."""
        return math.sqrt(abs(np.prod(self.box[2:] - self.box[:2])))

    @property
    def is_rough(self) -> bool:
        """Whether there were only YuNet's five points to go by."""
        return self.trust[0] < 1


def by_photo(root: Path, sets: Sequence[str]) -> Iterator[tuple[Photo, list[FaceLabel]]]:
    """Every photo of the sets with its faces, unsure ones included."""
    for dataset in sets:
        poses = defaultdict(list)
        with np.load(teachers.labels_file(root, dataset)) as file:
            for name, pose in zip(file["name"], mesh_poses(file["mesh"]), strict=True):
                poses[name].append(pose)
        for photo, faces in labels.faces_by_photo(root, [dataset]):
            yield photo, list(map(_label, faces, poses[photo.name]))


def of_rendered(values: Points, pose: Points, lips: Points) -> FaceLabel:
    """The label of an upright rendered head, from its ``Face.values`` and its contours."""
    box = values[:4] + np.tile(values[2:4] - values[:2], 2) * _RENDERED_MARGINS
    points = np.r_[values[4:].reshape(3, 2), lips[[LEFT, RIGHT]]]
    return FaceLabel(box, 1, points, lips[[LEFT, TOP, RIGHT, BOTTOM]], pose, (1, 1))


def mesh_poses(meshes: Points) -> NDArray[np.float64]:
    """The (N, 3) poses of (N, 468, 3) meshes, from parts that speech does not move."""
    across = (meshes[:, _MESH_PAIRS[1]] - meshes[:, _MESH_PAIRS[0]]).sum(axis=1)
    back = np.cross(
        across, meshes[:, _MESH_BOTTOM].mean(axis=1) - meshes[:, _MESH_TOP].mean(axis=1)
    )
    axes = np.stack([across, np.cross(back, across), back], axis=-1)
    return pose_of(
        axes / np.linalg.norm(axes, axis=1, keepdims=True) @ rotation_of((0, -_LEVEL_PITCH, 0))
    )


def known_yaw(photo: Photo) -> float | None:
    """The yaw at which one of London's side views was posed."""
    if photo.dataset != "london-sides":
        return None
    _, side, view = photo.path.parent.name.split("_")
    return {"left": -1, "right": 1}[side] * {"3quarter": 45, "profile": 90}[view]


def _label(face: labels.LabelledFace, pose: Points) -> FaceLabel:
    if face.model_lips is None or not abs(pose[0]) < _MESH_YAW_LIMIT:
        # Among the backgrounds, what YuNet alone takes for a face is often fruit or an animal.
        is_doubtful = face.photo.dataset in BACKGROUND_SETS
        score = min(face.score, labels.SURE_FACE) if is_doubtful else face.score
        return _rough(face.photo, face.box, score, face.points)
    outer = (face.model_lips if face.people_lips is None else face.people_lips)[0]
    lips = outer[[LEFT, TOP, RIGHT, BOTTOM]]
    return FaceLabel(face.box, face.score, face.points, lips, pose * (_MESH_YAW_GAIN, 1, 1), (1, 1))


def _rough(photo: Photo, box: Points, score: float, points: Points) -> FaceLabel:
    """A label from five points, mostly for faces in profile."""
    left_eye, right_eye, nose, left, right = as_complex(points).tolist()
    eyes, mouth = (left_eye + right_eye) / 2, (left + right) / 2
    across = -1j * (mouth - eyes) or 1
    sine = ((nose - eyes) / across).real / _NOSE_DEPTH
    cosine = (((right_eye - left_eye) / across).real - _EYES_APART[0]) / np.ptp(_EYES_APART)
    pose = math.degrees(math.atan2(sine, max(cosine, 0))), 0.0, math.degrees(cmath.phase(across))
    trust = 0.3, 0.1
    if (yaw := known_yaw(photo)) is not None:
        pose, trust = (yaw, 0, 0), (0.6, 0.6)
    middle = mouth + across * _LIPS_AHEAD * math.sin(math.radians(pose[0])) ** 3
    half = across * max(abs((right - left) / across), _PROFILE_MOUTH) / 2
    lips = as_points(middle + half * np.array([-1, -0.5j, 1, 0.5j]))
    return FaceLabel(box, score, points, lips, np.array(pose), trust)


class SecondLook:
    """YuNet again, on small and mirrored views: it misplaces the points of a large profile."""

    def __init__(self, root: Path) -> None:
        size = _SECOND_LOOK_SIDE, _SECOND_LOOK_SIDE
        self._yunet = cv2.FaceDetectorYN.create(str(root / teachers.YUNET), "", size, 0.3)

    def __call__(self, photo: Photo, rgb: NDArray[np.uint8], face: FaceLabel) -> FaceLabel:
        """The face with the median of the views' boxes and points."""
        side, views = _SECOND_LOOK_SIDE, []
        for size in _SECOND_LOOK_SIZES:
            crop, to_crop = banks.cut(rgb, face.center, face.size / size, (side, side))
            to_picture = np.asarray(cv2.invertAffineTransform(to_crop), float)
            if (found := self._detect(crop)) is not None:
                views.append(contours.transformed(found, to_picture))
            if (found := self._detect(crop[:, ::-1])) is not None:
                found[:, 0] = side - 1 - found[:, 0]
                found[:2, 0], found[2:] = found[1::-1, 0].copy(), found[2:][SWAP_SIDES]
                views.append(contours.transformed(found, to_picture))
        if not views:
            return face._replace(score=min(face.score, labels.SURE_FACE))
        median = np.median(views, axis=0)
        return _rough(photo, median[:2].ravel(), face.score, median[2:])

    def _detect(self, rgb: NDArray[np.uint8]) -> Points | None:
        """Two corners of the box in the middle, and its five points."""
        detections = self._yunet.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1]
        for row in () if detections is None else detections:
            points = row[:14].reshape(7, 2).copy()
            points[1] += points[0]
            if np.abs(points[:2].mean(axis=0) - len(rgb) / 2).max() < len(rgb) / 8:
                return points
        return None
