cdef extern from "lip_reader.h" nogil:
    enum:
        LC_ARCS
        LC_ARC_POINTS
        LC_RIBBON_ROWS
        LC_RIBBON_COLUMNS
        LC_COORDINATES
        LC_MOST_OUTPUTS
    ctypedef struct lc_lip_reader:
        const lc_network *lips
        const lc_network *edges
        lc_plan lips_plan, edges_plan
        double span, steps
    ctypedef struct lc_read_options:
        int looks
        double tolerance
        bint mirror, snap
    ctypedef struct lc_reading:
        float outputs[LC_MOST_OUTPUTS]
        lc_window window
    void lc_normals(const float *contour, float *normals)
    void lc_lip_normals(const float *lips, float *normals)
    void lc_ribbon(const float *lips, const float *normals, float *places)
    bint lc_read_lips(
        const lc_kernels *, const lc_lip_reader *, const lc_picture *, lc_window, lc_read_options,
        lc_reading *, float *green, void *wishes,
    )


def normals(contours):
    """Unit vectors that point out of (..., 32, 2) contours, as float32."""
    return directions_of(contours, (LC_POINTS, 2), lc_normals)


def lip_normals(lips):
    """The directions in which an edge network looks and moves (..., 2, 32, 2) lips."""
    return directions_of(lips, (2, LC_POINTS, 2), lc_lip_normals)


cdef object directions_of(
    points, tuple shape, void (*kernel)(const float *, float *) noexcept nogil
):
    points = np.ascontiguousarray(points, np.float32)
    if points.shape[max(points.ndim - len(shape), 0) :] != shape:
        raise ValueError(f"the last axes must be {shape}, but the points are {points.shape}")
    result = np.empty_like(points)
    cdef const float[:, ::1] each = points.reshape(-1, math.prod(shape))
    cdef float[:, ::1] out = result.reshape(-1, each.shape[1])
    cdef Py_ssize_t index
    with nogil:
        for index in range(each.shape[0]):
            kernel(&each[index, 0], &out[index, 0])
    return result


def ribbon(Picture picture not None, const float[:, :, ::1] lips not None):
    """What an edge network sees of (2, 32, 2) lips, a pixel a step, and their normals."""
    cdef lc_grid grid = grid_of((1, 0, 0, 0, 1, 0), LC_RIBBON_COLUMNS, LC_RIBBON_ROWS)
    cdef float places[2 * LC_RIBBON_ROWS * LC_RIBBON_COLUMNS]
    grid.places = places
    check_lips(lips)
    directions = lip_normals(lips)
    result = np.empty((LC_RIBBON_ROWS, LC_RIBBON_COLUMNS, 3), np.float32)
    cdef float[:, :, ::1] out = result, along = directions
    with nogil:
        lc_ribbon(&lips[0, 0, 0], &along[0, 0, 0], places)
        hot_sample(&picture.picture, &grid, LC_FLOATS, &out[0, 0, 0])
    return result, directions


@cython.final
cdef class LipReader:
    """A lip network and an edge network, or ``None``. Threads may share it.

    The other arguments come from models/lip_layout.py: the window's ``width``, ``height`` and
    ``span``, the ribbon's ``steps``, and how many outputs the lip network must give at least.
    """

    cdef lc_lip_reader reader
    cdef tuple arguments

    def __cinit__(
        self, PackedNetwork lips not None, PackedNetwork edges, int width, int height,
        double span, double steps, int least_outputs=LC_COORDINATES,
    ):
        self.arguments = lips, edges, width, height, span, steps, least_outputs
        if not lips.network.standardize or (edges is not None and not edges.network.standardize):
            raise ValueError("a reader's networks standardize their windows")
        self.reader.lips, self.reader.span, self.reader.steps = &lips.network, span, steps
        rows, columns, outputs = lips.lay_out(&self.reader.lips_plan, width, height)
        if not (
            rows == columns == 1
            and max(least_outputs, <int>LC_COORDINATES) <= outputs <= LC_MOST_OUTPUTS
        ):
            raise ValueError("the lip network gives the wrong outputs")
        if edges is not None:
            self.reader.edges = &edges.network
            shape = edges.lay_out(&self.reader.edges_plan, LC_RIBBON_COLUMNS, LC_RIBBON_ROWS)
            if shape != (LC_ARC_POINTS, 1, 2 * LC_ARCS):
                raise ValueError("the edge network gives the wrong outputs")

    def read(
        self, Picture picture not None, Window window not None, *,
        int looks=1, double tolerance=0, bint mirror=False, bint snap=False,
    ):
        """Both contours as 64 complex numbers, their window, and each of the further outputs.

        The window moves onto the lips that it sees until they are within ``tolerance`` of it, for
        at most ``looks`` looks. With ``mirror`` a look is the mean with one at the mirror image.
        With ``snap`` the edge network then moves the contours, but not their window.
        """
        cdef lc_read_options options = lc_read_options(looks, tolerance, mirror, snap)
        cdef lc_reading seen
        cdef bint done
        with nogil:
            done = lc_read_lips(
                hot, &self.reader, &picture.picture, window.window, options, &seen, NULL, NULL
            )
        if not done:
            raise MemoryError
        return self.unpacked(&seen)

    cdef tuple unpacked(self, const lc_reading *seen):
        cdef int i
        points = floats_of(seen.outputs, LC_COORDINATES, 2 * LC_POINTS, COMPLEX64)
        further = [seen.outputs[i] for i in range(LC_COORDINATES, self.reader.lips.outputs)]
        return points, window_at(seen.window), *further

    def __reduce__(self):
        return LipReader, self.arguments
