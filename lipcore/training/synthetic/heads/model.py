"""A morphable head, and what each of its vertices is.

Lengths are centimeters. x runs to the picture's right, y up, and z out of the face.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

from lipcore.geometry import contours
from lipcore.training.synthetic.heads import tongues

Array = NDArray[Any]

SEAM_RING = 8
"""The ring of ``HeadModel.rings`` along which shut lips meet."""
CONTACT_RINGS = slice(5, 11)
"""The rings that can form the edge of the opening."""

_CORNER_REACH = 0.6  # of the way from the inner corner's landmark to the outer one's
_UNROLL_AXIS, _UNROLL_RADIUS = 2.0, 9.0  # z of the upright axis, and the face's distance from it
_PULL_REACH = 2.6  # skin farther than this from the lips' edge does not follow it


class Part(IntEnum):
    """What a vertex belongs to."""

    SKIN = 0
    CHEEK_LINING = 1
    GUMS = 2
    TEETH = 3
    TONGUE = 4


@dataclass(eq=False)
class HeadModel:
    """A head without its tongue, for which the last ``tongues.VERTICES`` vertices are kept.

    Attributes
    ----------
    neutral : (N, 3)
        The mean head at rest.
    triangles : (M, 3)
        Anticlockwise from outside. The tongue's are not among them.
    parts : (N,)
        Each vertex's ``Part``.
    rings : (rings, columns)
        The loops of vertices around the mouth, from inside it to the skin. Each starts at the left
        corner and runs along the upper lip first; its middle column is the right corner.
    landmarks : (68,)
        The vertices of the Multi-PIE landmarks.
    identities : (modes, N, 3)
        Offsets for one standard deviation.
    expressions : dict of (N, 3)
        Offsets at full strength, by their ICT-FaceKit names.
    """

    neutral: Array
    triangles: Array
    parts: Array
    rings: Array
    landmarks: Array
    identities: Array
    expressions: dict[str, Array]

    @cached_property
    def with_tongue(self) -> Array:
        """All triangles, the tongue's last."""
        first = len(self.neutral) - tongues.VERTICES
        return np.concatenate([self.triangles, tongues.triangles() + first]).astype(np.int32)

    @cached_property
    def upper(self) -> Array:
        """The upper lip's columns, from the left corner to the right."""
        return np.arange(self.right_column + 1)

    @cached_property
    def lower(self) -> Array:
        """The lower lip's columns, from the left corner to the right."""
        columns = self.rings.shape[1]
        return np.arange(columns, self.right_column - 1, -1) % columns

    @cached_property
    def right_column(self) -> int:
        """The column of the right corner."""
        seam = self.neutral[self.rings[SEAM_RING]]
        return int(np.linalg.norm(seam - seam[0] * (-1, 1, 1), axis=1).argmin())

    @cached_property
    def corners(self) -> Array:
        """The two vertices at which the vermilion ends, left first."""
        outside = self.rings[SEAM_RING:, [0, self.right_column]]
        return outside[np.abs(self.edge[outside]).argmin(axis=0), [0, 1]]

    @cached_property
    def ring(self) -> Array:
        """(N,) each vertex's ring: -1 inside the mouth, and one past the last on the skin."""
        ring = np.where(self.parts == Part.SKIN, len(self.rings), -1).astype(np.float32)
        ring[self.rings] = np.arange(len(self.rings))[:, None]
        return ring

    @cached_property
    def side(self) -> Array:
        """(N,) 1 on the upper lip's side of the corners, -1 on the lower's."""
        side = np.sign(self.neutral[:, 1] - self.neutral[self.rings[SEAM_RING, 0], 1])
        side[self.rings[:, self.upper]], side[self.rings[:, self.lower]] = 1, -1
        side[self.rings[:, [0, self.right_column]]] = 0
        return side

    @cached_property
    def flat(self) -> Array:
        """(N, 2) the head unrolled about an upright axis: where each vertex finds its skin."""
        x, y, z = self.neutral.T
        around = _UNROLL_RADIUS * np.arctan2(x, z - _UNROLL_AXIS)
        # The underside of the jaw is nearly level, so it is unfolded downward.
        inward = np.maximum(_UNROLL_RADIUS - 1 - np.hypot(x, z - _UNROLL_AXIS), 0)
        under = np.clip((self.neutral[self.landmarks[8], 1] - y) / 0.8, 0, 1)
        flat = np.stack([around, y - 0.7 * under * inward], axis=1)
        flat[self.rings[:SEAM_RING]] = flat[self.rings[SEAM_RING]]
        return flat.astype(np.float32)

    @cached_property
    def flat_border(self) -> Array:
        """(32, 2) the vermilion border in ``flat``, as an outer contour."""
        marks = self.flat[self.landmarks]
        for outer, inner in ((48, 60), (54, 64)):
            marks[outer] = marks[inner] + _CORNER_REACH * (marks[outer] - marks[inner])
        return contours.from_arcs(marks[48:55], marks[[48, 59, 58, 57, 56, 55, 54]])

    def flat_seam(self, x: Array) -> Array:
        """The y at which the lips meet in ``flat``."""
        seam = self.flat[self.rings[SEAM_RING]]
        return (np.interp(x, *seam[self.upper].T) + np.interp(x, *seam[self.lower].T)) / 2

    @cached_property
    def flat_parted(self) -> Array:
        """``flat`` for parted lips, which must not show the dark seam of a photo's shut ones."""
        x, y = self.flat[self.rings].transpose(2, 0, 1)
        seam = self.flat_seam(x)
        upper, lower = (np.interp(x, *arc.T) for arc in contours.smooth_arcs(self.flat_border))
        thickness = np.where(self.side[self.rings] > 0, upper, lower) - seam
        depth = np.abs(y - seam) / np.maximum(np.abs(thickness), 1e-3)
        behind = np.maximum(SEAM_RING - self.ring[self.rings], 0)
        moved = np.maximum(depth, 0.27 + 0.5 * depth + 0.05 * behind)
        flat = self.flat.copy()
        flat[self.rings, 1] = y + (moved - depth) * thickness * np.abs(self.side[self.rings])
        return flat

    @cached_property
    def edge(self) -> Array:
        """(N,) the distance inside the vermilion border; negative on the skin."""
        polygon = contours.outline(self.flat_border).astype(np.float32)
        edge = np.where(self.parts == Part.SKIN, -1, 1).astype(np.float32)
        near = np.abs(self.flat - polygon.mean(axis=0)) < np.ptp(polygon, axis=0) / 2 + 1
        for vertex in np.flatnonzero(near.all(axis=1) & (self.parts == Part.SKIN)):
            edge[vertex] = cv2.pointPolygonTest(polygon, self.flat[vertex].tolist(), True)
        return edge

    @cached_property
    def lining(self) -> Array:
        """(N,) positive where the lips have given way to the inside of the mouth."""
        across = self.neutral[:, 0] / self.neutral[self.rings[SEAM_RING, 0], 0]
        return (4.5 + 2.5 * np.minimum(across**2, 1) - self.ring).astype(np.float32)

    @cached_property
    def edges(self) -> Any:
        """The sparse (N, N) matrix of which vertices are neighbors."""
        start, end = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        size = len(self.neutral)
        links = sparse.csr_array((np.ones(len(start)), (start, end)), (size, size))
        return (links + links.T).sign()

    @cached_property
    def teeth(self) -> tuple[Array, Array]:
        """The vertices of the teeth, and the number of each one's tooth."""
        vertices = np.flatnonzero(self.parts == Part.TEETH)
        return vertices, csgraph.connected_components(self.edges[vertices][:, vertices])[1]

    @cached_property
    def on_jaw(self) -> Array:
        """(N,) whether a vertex goes down when the jaw opens."""
        drop = -self.expressions["jawOpen"][:, 1]
        return drop > 0.2 * drop.max()

    @cached_property
    def pull(self) -> tuple[Array, Array]:
        """The vertices near the lips, and (vertices, columns): how each follows a column's edge.

        The weights are harmonic, so that the skin follows smoothly.
        """
        held = self.rings[CONTACT_RINGS]
        seam = self.neutral[self.rings[SEAM_RING]]
        distance = np.linalg.norm(self.neutral[:, None] - seam[::3], axis=2).min(axis=1)
        near = (distance < _PULL_REACH) & (self.parts <= Part.CHEEK_LINING)
        near[held] = False
        free = np.flatnonzero(near)
        own = np.tile(np.eye(held.shape[1]), (len(held), 1))
        rows = csgraph.laplacian(self.edges).tocsr()[free]
        weights = linalg.splu(rows[:, free].tocsc()).solve(-(rows[:, held.ravel()] @ own))
        return np.r_[held.ravel(), free], np.r_[own, weights].astype(np.float32)
