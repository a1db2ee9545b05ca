cdef extern from "ribbon.h" nogil:
    enum: LC_ARCS
    enum: LC_ARC_POINTS
    enum: LC_RIBBON_ROWS
    enum: LC_RIBBON_COLUMNS
    void lc_normals(const float *lips, float *normals)
    void lc_ribbon(const float *lips, const float *normals, int mirror, float *places)
    void lc_shift(float *lips, const float *normals, const float *shifts)

cdef enum:
    COORDINATES = 4 * LC_POINTS
    LIP_OUTPUTS = COORDINATES + 3
    PLACES = 2 * LC_RIBBON_ROWS * LC_RIBBON_COLUMNS


def ribbon(Picture picture not None, const float[:, :, ::1] lips):
    """What an edge network sees of (2, 32, 2) lips, a pixel a step, and their normals."""
    cdef double[6] warp = [1, 0, 0, 0, 1, 0]
    cdef float places[PLACES]
    check_lips(lips)
    result = np.empty((LC_RIBBON_ROWS, LC_RIBBON_COLUMNS, 3), np.float32)
    directions = np.empty((2, LC_POINTS, 2), np.float32)
    cdef float[:, :, ::1] out = result, normals = directions
    with nogil:
        lc_normals(&lips[0, 0, 0], &normals[0, 0, 0])
        lc_ribbon(&lips[0, 0, 0], &normals[0, 0, 0], False, places)
        hot_sample(&picture.picture, warp, places, LC_RIBBON_COLUMNS, LC_RIBBON_ROWS, &out[0, 0, 0])
    return result, directions


@cython.final
cdef class LipReader:
    """A lip network and an edge network, laid out as lip_layout.py says. Threads may share it.

    A tracked frame needs one call, so that the GIL changes hands once.
    """

    cdef Network lips, edges
    cdef Plan lips_plan, edges_plan
    cdef double span, steps

    def __cinit__(
        self, Network lips not None, Network edges, int width, int height, double span, double steps
    ):
        self.lips, self.edges, self.span, self.steps = lips, edges, span, steps
        if lips.lay_out(&self.lips_plan, width, height) != (1, 1, LIP_OUTPUTS):
            raise ValueError("the lip network gives the wrong outputs")
        if edges is not None and edges.lay_out(
            &self.edges_plan, LC_RIBBON_COLUMNS, LC_RIBBON_ROWS
        ) != (LC_ARC_POINTS, 1, 2 * LC_ARCS):
            raise ValueError("the edge network gives the wrong outputs")

    cdef int look(
        self, const lc_picture *picture, Pose pose, bint mirror, float *out
    ) except -1 nogil:
        """The lip network's outputs, with the points in the picture."""
        cdef const lc_map *window = self.lips_plan.maps
        cdef double warp[6]
        cdef float other[LIP_OUTPUTS]
        cdef double complex point
        cdef int i, twin
        fill_warp(pose, window.width, window.height, self.span, warp)
        self.lips.forward(&self.lips_plan, picture, warp, NULL, out)
        if mirror:
            for i in range(0, 6, 3):
                warp[i + 2] += warp[i] * (window.width - 1)
                warp[i] = -warp[i]
            self.lips.forward(&self.lips_plan, picture, warp, NULL, other)
            for i in range(2 * LC_POINTS):
                twin = i - i % LC_POINTS + (LC_POINTS // 2 - i) % LC_POINTS
                out[2 * i] = (out[2 * i] - other[2 * twin]) / 2
                out[2 * i + 1] = (out[2 * i + 1] + other[2 * twin + 1]) / 2
            for i in range(COORDINATES, LIP_OUTPUTS):
                out[i] = (out[i] + other[i]) / 2
        for i in range(2 * LC_POINTS):
            point = pose.center + pose.axis * point_of(out, i)
            out[2 * i], out[2 * i + 1] = point.real, point.imag
        return 0

    @cython.cdivision(True)
    cdef int move(
        self, const lc_picture *picture, Pose pose, bint mirror, float *lips
    ) except -1 nogil:
        """Move lips in the picture by the edge network's shifts."""
        cdef double step = length_of(pose.axis) / self.steps
        cdef double[6] warp = [step, 0, pose.center.real, 0, step, pose.center.imag]
        cdef float normals[COORDINATES]
        cdef float places[PLACES]
        cdef float shifts[LC_ARC_POINTS][2 * LC_ARCS]
        cdef float other[LC_ARC_POINTS][2 * LC_ARCS]
        cdef int i, j
        for i in range(COORDINATES):
            lips[i] = (lips[i] - warp[2 + 3 * (i & 1)]) / step
        lc_normals(lips, normals)
        lc_ribbon(lips, normals, False, places)
        self.edges.forward(&self.edges_plan, picture, warp, places, shifts[0])
        if mirror:
            lc_ribbon(lips, normals, True, places)
            self.edges.forward(&self.edges_plan, picture, warp, places, other[0])
            for i in range(LC_ARC_POINTS):
                for j in range(2 * LC_ARCS):  # along the contour, a mirror turns a shift around
                    shifts[i][j] += other[LC_ARC_POINTS - 1 - i][j] * (-1 if j & 1 else 1)
                    shifts[i][j] /= 2
        lc_shift(lips, normals, shifts[0])
        for i in range(COORDINATES):
            lips[i] = lips[i] * step + warp[2 + 3 * (i & 1)]
        return 0

    def read(
        self, Picture picture not None, Window window not None,
        int looks, double tolerance, bint mirror, bint snap,
    ):
        """Both contours as 64 complex numbers, their window, and the lip network's other outputs.

        The window moves onto the lips that it sees until they are within ``tolerance`` of it, for
        at most ``looks`` looks. With ``mirror`` a look is the mean with one at the mirror image.
        With ``snap`` the edge network then moves the contours, but not their window.
        """
        cdef Pose pose = window.pose(), seen
        cdef float out[LIP_OUTPUTS]
        snap = snap and self.edges is not None
        with nogil:
            while True:
                self.look(&picture.picture, pose, mirror, out)
                seen, looks = mouth_pose(out), looks - 1
                if looks <= 0 or mismatch(pose, seen) < tolerance:
                    break
                pose = seen
            if snap:
                self.move(&picture.picture, seen, mirror, out)
        points = PyByteArray_FromStringAndSize(<char *>out, COORDINATES * sizeof(float))
        return (
            np.frombuffer(points, np.complex64), window_at(seen),
            out[COORDINATES], out[COORDINATES + 1], out[COORDINATES + 2],
        )
