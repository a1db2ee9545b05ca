cdef extern from "arcs.h" nogil:
    enum: LC_POINTS
    ctypedef enum lc_closure:
        LC_BY_POINTS
        LC_SHUT
        LC_PARTED
    float lc_join_arcs(float *lips, lc_closure)

cdef extern from "fill.h" nogil:
    void lc_fill(const double *points, ptrdiff_t count, const double *origin, int, int, float *out)
    void lc_extent(const double *points, ptrdiff_t count, double *extent)


cdef const double[:, ::1] checked_polygon(polygon):
    cdef const double[:, ::1] points = np.ascontiguousarray(polygon, np.float64)
    cdef ptrdiff_t index
    cdef bint is_good = points.shape[0] > 0 and points.shape[1] == 2
    for index in range(points.shape[0] if is_good else 0):
        is_good &= abs(points[index, 0]) < 1e9 and abs(points[index, 1]) < 1e9
    if not is_good:
        raise ValueError("a polygon is an (N, 2) array of finite coordinates")
    return points


def fill(polygon, int width, int height, origin=(0, 0)):
    """The share of each pixel inside a clockwise (N, 2) polygon. The first is at ``origin``."""
    cdef const double[:, ::1] points = checked_polygon(polygon)
    cdef double first[2]
    fill_doubles(first, 2, origin)
    result = empty((height, width), FLOAT32)
    cdef float *out = <float *>data_of(result)
    with nogil:
        lc_fill(&points[0, 0], points.shape[0], first, width, height, out)
    return result


def extent(polygon):
    """The least x and y of (N, 2) points, and the largest."""
    cdef const double[:, ::1] points = checked_polygon(polygon)
    cdef double box[4]
    lc_extent(&points[0, 0], points.shape[0], box)
    return box[0], box[1], box[2], box[3]


cdef int check_lips(const float[:, :, ::1] lips) except -1:
    if lips.shape[0] != 2 or lips.shape[1] != LC_POINTS or lips.shape[2] != 2:
        raise ValueError("lips are (2, 32, 2)")
    return 0


cdef lc_closure closure_of(bint shut, bint parted) noexcept:
    return LC_SHUT if shut else LC_PARTED if parted else LC_BY_POINTS


def join_arcs(float[:, :, ::1] lips, bint shut, *, bint parted=False):
    """Uncross (2, 32, 2) lips in place, as arcs.h says. Returns aperture over spread."""
    check_lips(lips)
    return lc_join_arcs(&lips[0, 0, 0], closure_of(shut, parted))
