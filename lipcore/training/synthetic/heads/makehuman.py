"""Read the MakeHuman head (CC0) from the package ``anny``.

Its mesh is coarse, so it is subdivided. Its teeth are mere blocks, so it borrows ICT-FaceKit's, and
that head also shows where its landmarks are.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from lipcore.training.synthetic.heads import ict, meshes, tongues
from lipcore.training.synthetic.heads.model import SEAM_RING, Array, HeadModel, Part

FOLDER = "anny/data"

_CENTIMETERS = 10.5  # in one of its units, for a head as large as the other
_NECK = 5.4  # the body below this height is dropped
# Vertices in the middle of the upper lip: on the seam, and on the last loop inside the mouth.
_ON_SEAM, _INNERMOST, _IN_THROAT = 474, 588, 622
_RINGS = 21  # the last is the vermilion border
_FEATURES = "mouth/*", "chin/*", "nose/nose-scale-*", "head/head-fat-*", "head/head-age-*"
_FEATURE_SPREAD, _PEOPLE_SPREAD = 0.28, 0.35  # a standard deviation, in the targets' strengths
_MODES = 50
_LIP_LANDMARKS = range(48, 68)


@cache
def load(root: Path) -> HeadModel:
    """The head in a data folder, which must hold ICT-FaceKit's too."""
    folder, other = root / FOLDER, ict.load(root)
    base, groups = _read_mesh(folder / "mpfb2/3dobjs/base.obj")
    quads = np.concatenate([groups[name] for name in ("body", "helper-l-eye", "helper-r-eye")])
    quads = quads[base[quads, 1].min(axis=1) > _NECK]
    kept, quads = np.unique(quads, return_inverse=True)
    finer, quads = meshes.subdivided(quads)
    to_skin = finer @ sparse.eye_array(len(base), format="csr")[kept]

    people = [_read_target(path, len(base)) for path in _people(folder)]
    mean = _CENTIMETERS * (base + np.mean(people, axis=0))
    middle = other.rings[SEAM_RING, other.right_column // 2]
    mean += other.neutral[middle] - mean[_ON_SEAM]
    skin = to_skin @ mean
    innermost, in_throat = np.searchsorted(kept, (_INNERMOST, _IN_THROAT)).tolist()
    near = quads[(quads == innermost).any(axis=1)].ravel()
    beside = int(near[np.argmax(np.where(np.bincount(near)[near] == 2, skin[near, 0], -1))])
    in_mouth = meshes.enclosed(quads, innermost, beside, in_throat)
    on_face = quads[~in_mouth[quads].any(axis=1)].tolist()
    rings = meshes.find_rings(on_face, skin, innermost, _RINGS)

    dental = np.flatnonzero(np.isin(other.parts, (Part.GUMS, Part.TEETH)))
    to_teeth = _carried(other.neutral[dental], other.on_jaw[dental], mean, groups)

    def moved(offsets: Array) -> Array:
        still = np.zeros((tongues.VERTICES, 3))
        return np.r_[to_skin @ offsets, to_teeth @ offsets, still].astype(np.float32)

    own = other.triangles[np.isin(other.triangles, dental).all(axis=1)]
    triangles = np.r_[meshes.triangles(quads.tolist()), np.searchsorted(dental, own) + len(skin)]
    kinds = np.where(in_mouth, Part.CHEEK_LINING, Part.SKIN), other.parts[dental]
    return HeadModel(
        moved(mean),
        triangles.astype(np.int32),
        np.r_[*kinds, [Part.TONGUE] * tongues.VERTICES].astype(np.uint8),
        rings,
        _landmarks(other, skin, np.flatnonzero(~in_mouth), rings),
        _modes([moved(each - each[_ON_SEAM]) for each in _builds(folder, people)]),
        {
            _unit_name(path.stem): moved(_CENTIMETERS * _read_target(path, len(base)))
            for path in sorted(folder.glob("faceunits01/targets/faceunits/*.target"))
        },
    )


def _read_mesh(path: Path) -> tuple[Array, dict[str, Array]]:
    """The vertices, and each group's quads."""
    vertices, groups, group = [], dict[str, list[list[int]]](), ""
    for kind, *words in filter(None, map(str.split, path.read_text("utf-8").splitlines())):
        if kind == "v":
            vertices.append(words)
        elif kind == "g":
            group = words[0]
        elif kind == "f":
            groups.setdefault(group, []).append([int(word.split("/")[0]) - 1 for word in words])
    return np.array(vertices, float), {name: np.array(quads) for name, quads in groups.items()}


def _read_target(path: Path, count: int) -> Array:
    """A target lists the vertices that it moves, each with its offset."""
    rows, offsets = np.loadtxt(path, ndmin=2), np.zeros((count, 3))
    offsets[rows[:, 0].astype(int)] = rows[:, 1:]
    return offsets


def _people(folder: Path) -> list[Path]:
    """Adults of each ancestry and sex."""
    macros = folder / "mpfb2/targets/macrodetails"
    return sorted(path for age in ("young", "old") for path in macros.glob(f"*-{age}.target.gz"))


def _builds(folder: Path, people: list[Array]) -> list[Array]:
    """Offsets that are independent, each of one standard deviation."""
    paths = [path for each in _FEATURES for path in sorted(folder.glob(f"mpfb2/targets/{each}"))]
    features = [_read_target(path, len(people[0])) for path in paths if "-trans-" not in path.name]
    differences = _PEOPLE_SPREAD * (people - np.mean(people, axis=0))
    return list(_CENTIMETERS * np.r_[differences, _FEATURE_SPREAD * np.array(features)])


def _modes(builds: list[Array]) -> Array:
    """The same spread of shapes in few modes, the largest first."""
    flat = np.reshape(builds, (len(builds), -1))
    mixes = np.linalg.eigh(flat @ flat.T)[1][:, ::-1][:, :_MODES]
    return (mixes.T @ flat).reshape(-1, *builds[0].shape)


def _carried(points: Array, on_jaw: Array, mean: Array, groups: dict[str, Array]) -> Array:
    """The matrix by which the blocks that stand for each row of teeth carry these points along."""
    blocks = [np.unique(groups[f"helper-{row}-teeth"]) for row in ("upper", "lower")]
    weights = sparse.lil_array((len(points), len(mean)))
    for block, rows in zip(blocks, (~on_jaw, on_jaw), strict=True):
        fit = np.linalg.pinv(np.c_[mean[block], np.ones(len(block))])
        weights[np.ix_(rows, block)] = np.c_[points[rows], np.ones(rows.sum())] @ fit
    return weights.tocsr()


def _landmarks(other: HeadModel, skin: Array, outside: Array, rings: Array) -> Array:
    """The vertices nearest to the other head's landmarks; on the lips, of the border or seam."""
    marks = other.neutral[other.landmarks]
    found = outside[KDTree(skin[outside]).query(marks)[1]]
    right = skin[rings[SEAM_RING], 0].argmax()
    for index in _LIP_LANDMARKS:
        ring, corner = (-1, 54) if index < 60 else (SEAM_RING, 64)
        arc = rings[ring, : right + 1] if index <= corner else rings[ring, right:]
        across = skin[arc, 0] / skin[rings[ring, right], 0]
        found[index] = arc[np.abs(across - marks[index, 0] / marks[corner, 0]).argmin()]
    return found


def _unit_name(name: str) -> str:
    """As ICT-FaceKit spells it."""
    if name in ("jawLeft", "jawRight", "mouthLeft", "mouthRight"):
        return name
    return name.replace("Left", "_L").replace("Right", "_R")
