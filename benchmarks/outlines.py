"""Find the lips in stored pictures, in an environment that need not have today's lipcore.

``python outlines.py lipcore|mediapipe PICTURES.npz FOUND.npz``. A picture with lips gets
their confidence and their points: lipcore's two contours, or MediaPipe's mesh.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Finder = Callable[[Any], tuple[float, Any] | None]


def by_lipcore() -> Finder:
    """Any release's ``segment``."""
    import lipcore

    def find(rgb: Any) -> tuple[float, Any] | None:
        lips = lipcore.segment(rgb)
        return lips and (lips.confidence, np.stack([lips.outer, lips.inner]))

    return find


def by_mediapipe() -> Finder:
    """Face Mesh, which gives no confidence."""
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True)

    def find(rgb: Any) -> tuple[float, Any] | None:
        for face in mesh.process(rgb).multi_face_landmarks or ():
            marks = np.array([(mark.x, mark.y) for mark in face.landmark])
            return 1.0, marks * rgb.shape[1::-1] - 0.5
        return None

    return find


if __name__ == "__main__":
    name, source, target = sys.argv[1:]
    find = {"lipcore": by_lipcore, "mediapipe": by_mediapipe}[name]()
    found = {}
    with np.load(source) as pictures:
        for key in pictures:
            if result := find(pictures[key]):
                found[f"{key} confidence"], found[f"{key} points"] = result
    np.savez(target, **found)
