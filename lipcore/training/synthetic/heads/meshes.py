"""What the readers of heads need to know of a mesh's connections."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lipcore.training.synthetic.heads.model import SEAM_RING, Array


def triangles(polygons: list[list[int]]) -> Array:
    """Each polygon as a fan."""
    fans = [(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)]
    return np.array(fans, np.int32)


def islands(polygons: Array) -> Array:
    """The number of the connected piece that each polygon is in."""
    members = _members(polygons, polygons.max() + 1)
    return csgraph.connected_components(members.T @ members)[1][polygons[:, 0]]


def find_rings(
    quads: list[list[int]],
    neutral: Array,
    innermost: int,
    count: int,
    left_corner: int | None = None,
) -> Array:
    """``HeadModel.rings``, given a vertex on the rim of the face's hole and one at the corner.

    Without that one, the rings start at their leftmost column.
    """
    sides = {(a, b) for quad in quads for a, b in zip(quad, np.roll(quad, 1).tolist(), strict=True)}
    along_hole = {a: b for a, b in sides if (b, a) not in sides}
    neighbors = defaultdict(set)
    for a, b in sides:
        neighbors[a].add(b)
        neighbors[b].add(a)
    loops = [[innermost]]
    while (following := along_hole[loops[0][-1]]) != innermost:
        loops[0].append(following)
    while len(loops) < count:
        seen = {vertex for loop in loops[-2:] for vertex in loop}
        loops.append([min(neighbors[vertex] - seen) for vertex in loops[-1]])
    rings = np.array(loops)
    quarter = rings.shape[1] // 4
    if left_corner is None:
        left_corner = rings[SEAM_RING, neutral[rings[SEAM_RING], 0].argmin()]
    rings = np.roll(rings, -np.argwhere(rings == left_corner)[0, 1], axis=1)
    if neutral[rings[-1, quarter], 1] < neutral[rings[-1, -quarter], 1]:
        rings = np.roll(rings[:, ::-1], 1, axis=1)
    return rings


def enclosed(quads: Array, start: int, toward: int, inside: int) -> Array:
    """Whether each vertex is cut off, with ``inside``, by the loop of edges from one to another."""
    beside = defaultdict(set)
    for quad in quads.tolist():
        for a, b, c in zip(quad, np.roll(quad, 1), np.roll(quad, -1), strict=True):
            beside[a, b].add(c)
            beside[a, c].add(b)
    loop = [start, toward]
    while loop[-1] != start:  # go on by the edge that shares no quad with the last one
        turns = beside[loop[-1], loop[-2]]
        loop.append(min(beside[loop[-1], min(turns)] - {loop[-2]}))
    rest = quads[~np.isin(quads, loop).any(axis=1)]
    pieces = islands(rest)
    members = rest[pieces == pieces[(rest == inside).any(axis=1).argmax()]]
    return np.isin(np.arange(quads.max() + 1), members)


def subdivided(quads: Array) -> tuple[Any, Array]:
    """One Catmull-Clark step: the sparse map from the vertices to the new ones, and the new quads.

    The old vertices keep their numbers.
    """
    count, sides = quads.max() + 1, np.stack([quads, np.roll(quads, -1, axis=1)], axis=-1)
    edges, edge_of = np.unique(np.sort(sides).reshape(-1, 2), axis=0, return_inverse=True)
    edge_of = edge_of.reshape(quads.shape)
    in_quad, in_edge = _members(quads, count), _members(edges, count)
    centers, middles = _mean(in_quad), _mean(in_edge)
    on_edges = (middles + _mean(_members(edge_of, len(edges)).T) @ centers) / 2
    around = _mean(in_quad.T) @ centers + 2 * _mean(in_edge.T) @ middles
    valence = in_edge.sum(axis=0)
    corners = sparse.diags_array(1 / valence) @ (around + sparse.diags_array(valence - 3))
    after, before = count + edge_of, count + np.roll(edge_of, 1, axis=1)
    center = count + len(edges) + np.indices(quads.shape)[0]
    finer = np.stack([quads, after, center, before], axis=-1).reshape(-1, 4)
    return sparse.vstack([corners, on_edges, centers]).tocsr(), finer


def _members(groups: Array, count: int) -> Any:
    """The sparse (groups, count) matrix of what each row of ``groups`` lists."""
    places = np.indices(groups.shape)[0].ravel(), groups.ravel()
    return sparse.csr_array((np.ones(groups.size), places), (len(groups), count))


def _mean(members: Any) -> Any:
    return sparse.diags_array(1 / members.sum(axis=1)) @ members
