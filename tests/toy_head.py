"""A made-up head: rings around a mouth, on a cylinder."""

from functools import cache

import numpy as np

from lipcore.training.synthetic.heads import tongues
from lipcore.training.synthetic.heads.model import HeadModel, Part

COLUMNS, MOUTH_Y = 48, -3.4
INNER_HEIGHTS = (0.5, 0.4, 0.3, 0.2, 0.14, 0.1, 0.06, 0.04, 0.04)
# Each ring's half width, half height and step forward: from inside the lips out to the face's rim.
RINGS = np.array([
    *[(2.2, h, z) for h, z in zip(INNER_HEIGHTS, np.linspace(-0.7, 0, 9), strict=True)],
    *[(2.2 + 0.06 * i, 0.17 * i, 0.45 * np.sin(i / 3)) for i in range(1, 7)],
    *[(2.6 + 0.3 * i, 1 + 0.5 * i, 0.3) for i in range(1, 21)],
])  # fmt: skip
UNITS = (
    *("jawOpen", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthPucker", "mouthFunnel"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower"),
)
SIDED = ("Smile", "Frown", "Dimple", "Press", "Stretch", "UpperUp", "LowerDown")


def quads_of(grid):
    beside = np.roll(grid, -1, axis=1)
    return np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1).reshape(-1, 4)


def landmark_places():
    """x, y of the 68 landmarks."""
    jaw = np.linspace(np.pi, 2 * np.pi, 17)
    eye = np.array([[-1.2, 0], [-0.5, 0.6], [0.5, 0.6], [1.2, 0], [0.5, -0.6], [-0.5, -0.6]])
    loop = np.linspace(np.pi, -np.pi, 24, endpoint=False)
    return np.r_[
        np.c_[7 * np.cos(jaw), 9 * np.sin(jaw)],
        np.c_[np.linspace(-5, 5, 10), np.full(10, 5)],
        [[0, 3], [0, 2], [0, 1], [0, 0]],
        np.c_[np.linspace(-1.6, 1.6, 5), np.full(5, -1.4)],
        eye + np.array([-3, 3]),
        eye + np.array([3, 3]),
        np.c_[2.5 * np.cos(loop[::2]), MOUTH_Y + 0.85 * np.sin(loop[::2])],
        np.c_[2.2 * np.cos(loop[::3]), MOUTH_Y + 0.04 * np.sin(loop[::3])],
    ]


@cache
def model():
    angles = np.linspace(np.pi, -np.pi, COLUMNS, endpoint=False)
    rings = np.r_[[(0.01, 0.01, -6), (2.5, 1.5, -3)], RINGS]
    x, y = rings[:, :1] * np.cos(angles), MOUTH_Y + rings[:, 1:2] * np.sin(angles)
    surface = np.stack([x, y, 2 + np.sqrt(81 - x**2) + rings[:, 2:]], axis=-1).reshape(-1, 3)
    grid = np.arange(len(surface)).reshape(-1, COLUMNS)
    tooth = np.array([[-0.4, 0, 0], [0.4, 0, 0], [0.4, 0.8, 0], [-0.4, 0.8, 0]])
    teeth = np.r_[tooth + np.array([0, -3.6, 10.2]), tooth + np.array([0, -4.4, 10.0])]
    neutral = np.r_[surface, teeth, np.zeros((tongues.VERTICES, 3))].astype(np.float32)
    quads = np.r_[quads_of(grid), len(surface) + np.arange(8).reshape(2, 4)]
    parts = np.repeat(
        [Part.CHEEK_LINING, Part.SKIN, Part.TEETH, Part.TONGUE],
        [2 * COLUMNS, len(surface) - 2 * COLUMNS, 8, tongues.VERTICES],
    )
    landmarks, free = [], list(grid[10:].ravel())
    for place in landmark_places():
        landmarks.append(free.pop(np.linalg.norm(neutral[free, :2] - place, axis=1).argmin()))
    names = [*UNITS, *(f"mouth{unit}_{side}" for unit in SIDED for side in "LR")]
    units = {name: np.zeros_like(neutral) for name in [*names, "cheekPuff_L", "cheekPuff_R"]}
    units["jawOpen"][: len(surface), 1] = np.tile(2.5 * np.minimum(np.sin(angles), 0), len(rings))
    units["jawOpen"][len(surface) + 4 : len(surface) + 8, 1] = -2.5
    return HeadModel(
        neutral,
        np.r_[quads[:, :3], quads[:, [0, 2, 3]]].astype(np.int32),
        parts,
        grid[2:17],
        np.array(landmarks),
        0.02 * neutral[None],
        units,
    )
