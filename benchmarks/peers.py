"""MediaPipe and dlib, each as its own call plus a separate conversion to ``Lips``."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import Face, Lips
from lipcore.training.data import formats
from lipcore.training.teachers import MESH_ARCS, MESH_EYES, MESH_NOSE

Rgb = NDArray[np.uint8]


def _lips(arcs: Any, shape: tuple[int, ...], face: Face | None = None) -> Lips:
    outer, inner = formats.to_contours(arcs).astype(np.float32)
    return Lips(outer, inner, (shape[0], shape[1]), 1, None, face)


class MediaPipe:
    """Face Mesh 0.10.21 with ``refine_landmarks=True``."""

    def __init__(self, video: bool, faces: int = 1) -> None:
        import mediapipe

        mesh = mediapipe.solutions.face_mesh.FaceMesh
        self.call = mesh(
            static_image_mode=not video, max_num_faces=faces, refine_landmarks=True
        ).process

    def __call__(self, rgb: Rgb) -> list[Lips]:
        found = []
        for face in self.call(rgb).multi_face_landmarks or []:
            points = np.array([(mark.x, mark.y) for mark in face.landmark]) * rgb.shape[1::-1] - 0.5
            rigid = np.r_[
                points.min(0), points.max(0), points[MESH_EYES].mean(1).ravel(), points[MESH_NOSE]
            ]
            found.append(_lips(points[MESH_ARCS], rgb.shape, Face.from_values(rigid)))
        return found


class Dlib:
    """The HOG detector and the 68-point model, on pictures capped at 800 pixels."""

    _ARCS = (range(48, 55), [48, *range(59, 53, -1)], range(60, 65), [60, 67, 66, 65, 64])

    def __init__(self) -> None:
        from importlib.metadata import distribution

        import dlib

        name = "face_recognition_models/models/shape_predictor_68_face_landmarks.dat"
        self._detect = dlib.get_frontal_face_detector()
        self._predict = dlib.shape_predictor(
            str(distribution("face_recognition_models").locate_file(name))
        )

    def call(self, rgb: Rgb) -> list[Any]:
        """dlib's own work."""
        return [self._predict(rgb, box) for box in self._detect(rgb)]

    def __call__(self, rgb: Rgb) -> list[Lips]:
        scale = min(1, 800 / max(rgb.shape))
        found = []
        for shape in self.call(
            cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        ):
            points = (np.array([(part.x, part.y) for part in shape.parts()]) + 0.5) / scale - 0.5
            found.append(_lips([points[list(arc)] for arc in self._ARCS], rgb.shape))
        return found
