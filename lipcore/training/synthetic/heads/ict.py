"""Read the ICT-FaceKit head (MIT; USC Institute for Creative Technologies)."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from lipcore.training.synthetic.heads import meshes, tongues
from lipcore.training.synthetic.heads.model import Array, HeadModel, Part

FOLDER = "ICT-FaceKit/FaceXModel"

# Ranges of vertices. The irises, the lashes and the films over the eyes are not drawn.
_FACE_END, _EYES_END = 9409, 23791
_PARTS = {Part.CHEEK_LINING: (11248, 13294), Part.GUMS: (14062, 17039), Part.TEETH: (17039, 21451)}
_LEFT_IRIS = (22221, 23021)
_INNERMOST = 6632  # a vertex of the loop where the face ends inside the mouth
_RINGS = 15  # farther out, the loops around the mouth are no longer closed
_ON_TONGUE = (0, -3, 6.5)
_LEFT_INNER_CORNER = 60


@cache
def load(root: Path) -> HeadModel:
    """The head in a data folder. Its tongue, which cannot move, is left out."""
    folder = root / FOLDER
    indices = json.loads((folder / "vertex_indices.json").read_text(encoding="utf-8"))
    neutral = _vertices(folder / "generic_neutral_mesh.obj")
    polygons, texture_polygons = _polygons(folder / "generic_neutral_mesh.obj")
    triangles = meshes.triangles(polygons)
    unseen = ((triangles >= _LEFT_IRIS[0]) & (triangles < _LEFT_IRIS[1])) | (triangles >= _EYES_END)
    tongue = np.linalg.norm(neutral - _ON_TONGUE, axis=1).argmin()
    islands = meshes.islands(meshes.triangles(texture_polygons))
    on_tongue = islands == islands[(triangles == tongue).any(axis=1).argmax()]
    parts = np.full(len(neutral), Part.SKIN, np.uint8)
    for part, (start, end) in _PARTS.items():
        parts[start:end] = part
    parts[_EYES_END:] = Part.TONGUE
    landmarks = np.array(indices["idx_to_landmark_verts"])
    quads = [polygon for polygon in polygons if max(polygon) < _FACE_END]
    return HeadModel(
        neutral,
        triangles[~unseen.any(axis=1) & ~on_tongue],
        parts,
        meshes.find_rings(quads, neutral, _INNERMOST, _RINGS, landmarks[_LEFT_INNER_CORNER]),
        landmarks,
        np.stack([_vertices(path) - neutral for path in sorted(folder.glob("identity*.obj"))]),
        {name: _vertices(folder / f"{name}.obj") - neutral for name in indices["expressions"]},
    )


def _vertices(path: Path) -> Array:
    text = path.read_bytes()
    numbers = text[text.index(b"\nv ") : text.index(b"\nvt ")].replace(b"v", b"").split()
    vertices = np.array(numbers, np.float32).reshape(-1, 3)[:_EYES_END]
    return np.pad(vertices, ((0, tongues.VERTICES), (0, 0)))


def _polygons(path: Path) -> tuple[list[list[int]], list[list[int]]]:
    """Each polygon's vertices, and its texture coordinates' numbers."""
    lines = path.read_text(encoding="utf-8").splitlines()
    faces = [[pair.split("/") for pair in line.split()[1:]] for line in lines if line[:2] == "f "]
    vertices, texture = ([[int(pair[i]) - 1 for pair in face] for face in faces] for i in (0, 1))
    return vertices, texture
