cdef extern from "raster.h" nogil:
    void lc_rasterize(const float *points, const int32_t *triangles, ptrdiff_t count, int width,
                      int height, float *depth, int32_t *nearest)
    void lc_interpolate(const float *points, const int32_t *triangles, const int32_t *nearest,
                        int width, int height, const float *values, int channels,
                        ptrdiff_t vertices, float *out)
    void lc_vertex_normals(const float *points, ptrdiff_t vertices, const int32_t *triangles,
                           ptrdiff_t count, float *out)


cdef tuple checked_mesh(points, triangles):
    points = np.ascontiguousarray(points, np.float32)
    triangles = np.ascontiguousarray(triangles, np.int32)
    if points.shape[1:] != (3,) or triangles.shape[1:] != (3,) or not triangles.size:
        raise ValueError("a mesh is (N, 3) points and (M, 3) triangles, at least one")
    if triangles.min() < 0 or triangles.max() >= len(points):
        raise ValueError("a triangle names a point that does not exist")
    if not np.isfinite(points).all():
        raise ValueError("a mesh's points must be finite")
    return points, triangles


def rasterize(points, triangles, values, int width, int height):
    """Draw a mesh whose (N, 3) points are x, y and depth, and carry (C, N) values.

    Returns each pixel's depth (infinite where there is nothing), its triangle (-1 there), and
    the (C, height, width) blended values (0 there).
    """
    points, triangles = checked_mesh(points, triangles)
    values = np.ascontiguousarray(values, np.float32)
    if values.shape[1:] != (len(points),):
        raise ValueError("values are (C, N), for N points")
    depths = np.full((height, width), np.inf, np.float32)
    chosen = np.full((height, width), -1, np.int32)
    blended = np.zeros((len(values), height, width), np.float32)
    cdef const float[:, ::1] xyz = points, carried = values
    cdef const int32_t[:, ::1] corners = triangles
    cdef float[:, ::1] depth = depths
    cdef int32_t[:, ::1] nearest = chosen
    cdef float[:, :, ::1] out = blended
    if depths.size:
        with nogil:
            lc_rasterize(&xyz[0, 0], &corners[0, 0], corners.shape[0], width, height,
                         &depth[0, 0], &nearest[0, 0])
            if carried.shape[0]:
                lc_interpolate(&xyz[0, 0], &corners[0, 0], &nearest[0, 0], width, height,
                               &carried[0, 0], carried.shape[0], xyz.shape[0], &out[0, 0, 0])
    return depths, chosen, blended


def vertex_normals(points, triangles):
    """(N, 3) unit normals of a mesh, toward the side from which triangles run anticlockwise."""
    points, triangles = checked_mesh(points, triangles)
    result = np.zeros_like(points)
    cdef const float[:, ::1] xyz = points
    cdef const int32_t[:, ::1] corners = triangles
    cdef float[:, ::1] out = result
    with nogil:
        lc_vertex_normals(&xyz[0, 0], xyz.shape[0], &corners[0, 0], corners.shape[0], &out[0, 0])
    return result
