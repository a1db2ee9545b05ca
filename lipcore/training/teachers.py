"""Label the training pictures with YuNet and MediaPipe. The results are model-labelled.

Run in an environment that has ``mediapipe==0.10.21``::

    python -m lipcore.training.teachers DATA [SET ...]
"""

from pathlib import Path
from typing import Annotated, Any

import av
import cv2
import numpy as np
import typer
from numpy.typing import NDArray

from lipcore import progress
from lipcore.training.data import datasets

YUNET = "libfacedetection.train/onnx/yunet_s_640_640.onnx"
_DETECTION_SIDE = 512
_CROP = 256

# Face Mesh indices. Arcs run from the picture's left to its right.
MESH_ARCS = np.array(
    [
        [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291],
        [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291],
        [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
        [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
    ]
)
MESH_EYES = np.array([[33, 133, 159, 145], [263, 362, 386, 374]])
MESH_NOSE = 4
MESH_POINTS = 468
HAND_SETS = ("helen", "portraits", "house", "flickr", "open-images", "hands")


def labels_file(root: Path, dataset: str) -> Path:
    """Where a set's model labels lie: a row for each face.

    ``name`` is the picture; ``box`` (x0, y0, x1, y1), ``score`` and ``points`` (eyes, nose,
    mouth corners) are YuNet's. ``arcs`` (views, 4, 11, 2) and ``anchors`` (views, 3, 2: eyes and
    nose) are MediaPipe's for the face and for its mirror image, NaN where it found nothing.
    ``mesh`` (468, 3) is its whole mesh for the face, with depth in pixels, growing away.
    """
    return root / "labels" / f"{dataset}.npz"


def hands_file(root: Path, dataset: str) -> Path:
    """Where the hands of one of ``HAND_SETS`` lie: a picture's ``name`` and 21 ``joints`` each."""
    return root / "labels" / f"{dataset}-hands.npz"


def _write_hands(root: Path, dataset: str, finder: Any) -> None:
    names, joints = [], []
    for photo in progress.each(datasets.photos(root, dataset), "hands"):
        if (bgr := cv2.imread(str(photo.path))) is not None:
            for hand in finder.process(bgr[..., ::-1].copy()).multi_hand_landmarks or ():
                names.append(photo.name)
                joints.append(np.multiply([(at.x, at.y) for at in hand.landmark], bgr.shape[1::-1]))
    np.savez(hands_file(root, dataset), name=names, joints=joints)


def _write_frames(root: Path, dataset: str) -> None:
    for clip, _ in datasets.clips(root, dataset):
        folder = datasets.frames_folder(root, dataset) / clip.stem
        folder.mkdir(parents=True, exist_ok=True)
        with av.open(str(clip)) as container:
            for index, frame in zip(range(250), container.decode(video=0), strict=False):
                cv2.imwrite(str(folder / f"{index:04}.jpg"), frame.to_ndarray(format="bgr24"))


def _detect(yunet: Any, bgr: NDArray[Any], tight: bool) -> NDArray[np.float32]:
    """Rows of x, y, width, height, five points and the score."""
    scale = min(1.0, (96 if tight else _DETECTION_SIDE) / max(bgr.shape[:2]))
    small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.copyMakeBorder(small, 32, 32, 32, 32, cv2.BORDER_CONSTANT)
    yunet.setInputSize(small.shape[1::-1])
    found = yunet.detect(small)[1]
    faces = np.zeros((0, 15), np.float32) if found is None else np.array(found, np.float32)
    faces[:, :2] -= 32
    faces[:, 4:14] -= 32
    faces[:, :14] /= scale
    return faces


def _mesh(mesh: Any, bgr: NDArray[Any], face: NDArray[np.float32]) -> tuple[NDArray[Any], ...]:
    """Run Face Mesh on an upright crop of the face, and on its mirror image."""
    arcs, anchors = np.full((2, 4, 11, 2), np.nan), np.full((2, 3, 2), np.nan)
    whole = np.full((MESH_POINTS, 3), np.nan, np.float32)
    points = face[4:14].reshape(5, 2)
    down = points[3:].mean(0) - points[:2].mean(0)
    down *= 1.7 * face[3] / _CROP / np.hypot(*down)
    shrink = min(1.0, 1 / float(np.hypot(*down)))
    small = cv2.resize(bgr, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    for view, side in enumerate((1, -1)):
        axes = np.array([[side * down[1], down[0]], [-side * down[0], down[1]]])
        origin = face[:2] + face[2:4] / 2 - axes.sum(1) * _CROP / 2
        warp = np.c_[axes * shrink, (origin + 0.5) * shrink - 0.5]
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        crop = cv2.warpAffine(small, warp, (_CROP, _CROP), flags=flags)
        found = mesh.process(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        if not found:
            continue
        marks = found[0].landmark
        xy = (np.array([(mark.x, mark.y) for mark in marks]) * _CROP - 0.5) @ axes.T + origin
        arcs[view] = xy[MESH_ARCS[:, ::side]]
        anchors[view] = [*xy[MESH_EYES[::side]].mean(1), xy[MESH_NOSE]]
        if side == 1:
            depths = np.array([mark.z for mark in marks]) * _CROP * np.hypot(*down)
            whole[:] = np.c_[xy, depths][:MESH_POINTS]
    return arcs, anchors, whole


def label(root: Path, sets: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Write ``labels_file`` and ``hands_file`` for each of the sets (default: all)."""
    import mediapipe

    cv2.setNumThreads(1)
    yunet = cv2.FaceDetectorYN.create(str(root / YUNET), "", (320, 320), 0.3)
    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True)
    hands = mediapipe.solutions.hands.Hands(static_image_mode=True, min_detection_confidence=0.8)
    for dataset in sets or datasets.DATASETS:
        if dataset in datasets.CLIP_SETS:
            _write_frames(root, dataset)
        rows = []
        for photo in progress.each(datasets.photos(root, dataset), dataset):
            bgr = cv2.imread(str(photo.path))
            if bgr is None:
                continue
            for face in _detect(yunet, bgr, tight=dataset == "fairface"):
                box = np.r_[face[:2], face[:2] + face[2:4]]
                points = face[4:14].reshape(5, 2)
                rows.append((photo.name, box, face[14], points, *_mesh(mesh, bgr, face)))
        keys = ("name", "box", "score", "points", "arcs", "anchors", "mesh")
        columns: dict[str, Any] = dict(zip(keys, zip(*rows, strict=True), strict=True))
        labels_file(root, dataset).parent.mkdir(exist_ok=True)
        np.savez(labels_file(root, dataset), **columns)
        if dataset in HAND_SETS:
            _write_hands(root, dataset, hands)


if __name__ == "__main__":
    typer.run(label)
