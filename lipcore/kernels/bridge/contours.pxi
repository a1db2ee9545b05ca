cdef extern from "arcs.h" nogil:
    enum: LC_POINTS
    float lc_join_arcs(float *lips, int shut)

cdef extern from "fill.h" nogil:
    void lc_fill(const double *points, ptrdiff_t count, int width, int height, double *out)


def fill(polygon, int width, int height):
    """The signed share of each pixel inside an (N, 2) polygon, positive when clockwise."""
    polygon = np.ascontiguousarray(polygon, np.float64)
    if polygon.ndim != 2 or polygon.shape[1] != 2 or not (np.abs(polygon) < 1e9).all():
        raise ValueError("a polygon is an (N, 2) array of finite coordinates")
    result = np.zeros((height, width))
    cdef const double[:, ::1] points = polygon
    cdef double[:, ::1] out = result
    if result.size and polygon.size:
        with nogil:
            lc_fill(&points[0, 0], points.shape[0], width, height, &out[0, 0])
    return result


cdef int check_lips(const float[:, :, ::1] lips) except -1:
    if lips.shape[0] != 2 or lips.shape[1] != LC_POINTS or lips.shape[2] != 2:
        raise ValueError("lips are (2, 32, 2)")
    return 0


def join_arcs(float[:, :, ::1] lips, bint shut):
    """Uncross (2, 32, 2) lips in place, as arcs.h says. Returns aperture over spread."""
    check_lips(lips)
    return lc_join_arcs(&lips[0, 0, 0], shut)
