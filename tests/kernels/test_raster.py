import numpy as np
import pytest

from lipcore import kernels


def twin(points, triangles, values, width, height):
    y, x = np.mgrid[:height, :width]
    pixels = np.stack([x, y, np.ones_like(x)], axis=-1)
    depth, nearest = np.full((height, width), np.inf), np.full((height, width), -1)
    blended = np.zeros((len(values), height, width))
    for index, corners in enumerate(triangles):
        basis = np.c_[points[corners, :2], np.ones(3)]
        if np.linalg.det(basis) >= 0:
            continue
        weights = pixels @ np.linalg.inv(basis)
        z = weights @ points[corners, 2]
        wins = (weights >= 0).all(axis=-1) & (z < depth)
        depth[wins], nearest[wins] = z[wins], index
        blended[:, wins] = values[:, corners] @ weights[wins].T
    return depth, nearest, blended


@pytest.mark.parametrize("seed", range(3))
def test_rasterize_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-15, 45, (60, 3)).astype(np.float32)
    mesh = points, np.arange(60).reshape(20, 3), rng.random((2, 60))
    for ours, plain in zip(kernels.rasterize(*mesh, 31, 23), twin(*mesh, 31, 23), strict=True):
        np.testing.assert_allclose(ours, plain, atol=1e-4)


def test_no_pixel_falls_between_triangles():
    square = np.array([[0, 0, 1], [0, 9, 1], [9, 9, 1], [9, 0, 1]])
    for points in (square, square * 1e6 - 1e6):
        depth = kernels.rasterize(points, [[0, 1, 2], [0, 2, 3]], np.empty((0, 4)), 10, 10)[0]
        assert np.isfinite(depth).all()


def test_vertex_normals_agree_with_numpy():
    rng = np.random.default_rng(0)
    points, triangles = rng.normal(size=(9, 3)), [rng.permutation(8)[:3] for _ in range(30)]
    a, b, c = points[np.transpose(triangles)]
    sums = np.zeros((9, 3))
    np.add.at(sums, np.array(triangles), np.cross(b - a, c - a)[:, None])
    expected = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    np.testing.assert_allclose(kernels.vertex_normals(points, triangles), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("points", "triangles", "values"),
    [
        (np.zeros((3, 3)), [[0, 1, 3]], np.zeros((1, 3))),
        (np.zeros((3, 3)), [[0, 1, -1]], np.zeros((1, 3))),
        (np.zeros((3, 2)), [[0, 1, 2]], np.zeros((1, 3))),
        (np.full((3, 3), np.nan), [[0, 1, 2]], np.zeros((1, 3))),
        (np.zeros((3, 3)), [[0, 1, 2]], np.zeros((1, 2))),
    ],
)
def test_a_bad_mesh_is_refused(points, triangles, values):
    with pytest.raises(ValueError, match=r"mesh|point"):
        kernels.rasterize(points, triangles, values, 4, 4)
