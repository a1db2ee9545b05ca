from libc.math cimport INFINITY

cdef extern from "pursuit.h" nogil:
    enum:
        LC_GROUPS
        LC_FACE_VALUES
        LC_POSE_VALUES
        LC_STATE
    ctypedef struct lc_group:
        pass
    ctypedef struct lc_pursuit:
        lc_group groups[LC_GROUPS]
        ptrdiff_t count
        uint64_t seed
        bint has_lips, has_face
        int revised
        float estimate[LC_STATE]
        float surprise[LC_STATE]
        float gains[LC_STATE]
        lc_reading reading
        lc_window mouth, face
    ctypedef struct lc_sighted_face:
        lc_window window
        float values[13]
    size_t lc_pursuit_size(ptrdiff_t)
    void lc_restart(lc_pursuit *, lc_window)
    bint lc_look(
        const lc_kernels *, const lc_lip_reader *, const lc_picture *, double, double, lc_pursuit *
    )
    bint lc_take(
        const lc_kernels *, const lc_picture *, double, const lc_sighted_face *, lc_pursuit *
    )
    bint lc_is_routine(const lc_pursuit *, double, double, int, int)


cdef tuple CONTOUR_SHAPE = (LC_POINTS, 2)


@cython.final
cdef class Pursuit:
    """The numbers of following one mouth, as pursuit.h says. ``groups`` has a row for each
    lc_group. One thread may use it at a time."""

    cdef LipReader reader
    cdef bytearray memory
    cdef lc_pursuit *state
    cdef tuple arguments

    def __cinit__(self, LipReader reader not None, groups, ptrdiff_t particles, uint64_t seed):
        cdef bytes table = np.asarray(groups, np.float64).tobytes()
        cdef const lc_map *window = reader.reader.lips_plan.maps
        if len(table) != LC_GROUPS * sizeof(lc_group) or not 0 < particles <= 1_000_000:
            raise ValueError("a pursuit needs a row for each group, and 1 to 1,000,000 particles")
        if window.width != LC_VIEW_WIDTH or window.height != LC_VIEW_HEIGHT:
            raise ValueError("the lip network's window does not suit optical flow")
        self.reader, self.arguments = reader, (reader, groups, particles, seed)
        self.memory = bytearray(lc_pursuit_size(particles))
        self.state = <lc_pursuit *><char *>self.memory
        memcpy(self.state.groups, <char *>table, len(table))
        self.state.count, self.state.seed = particles, seed

    def restart(self, Window mouth not None):
        """Forget all, and look at ``mouth`` next."""
        lc_restart(self.state, mouth.window)

    def advance(
        self, Picture picture not None, double elapsed, double visible=INFINITY, double near=0,
        double doubt=1, double face_span=0,
    ):
        """Read the lips in the next frame. Returns whether the reading was also taken, which it is
        if its logit is above ``visible`` and it is within ``near`` of the last.

        A caller who will next look at the face gives that window's ``face_span``, to save time.
        """
        cdef bint done, is_routine = False
        with nogil:
            done = lc_look(
                hot, &self.reader.reader, &picture.picture, elapsed, face_span, self.state
            )
            if done and lc_is_routine(self.state, visible, near, picture.width, picture.height):
                is_routine, done = True, lc_take(hot, &picture.picture, doubt, NULL, self.state)
        if not done:
            raise MemoryError
        return is_routine

    def take(self, Picture picture not None, double doubt, Window face=None, values=None):
        """Take the reading that ``advance`` left, with a face's window, values and pose if seen."""
        cdef lc_sighted_face sighted
        cdef const lc_sighted_face *given = NULL
        cdef bint done
        if face is not None:
            sighted.window, sighted.values, given = face.window, values, &sighted
        with nogil:
            done = lc_take(hot, &picture.picture, doubt, given, self.state)
        if not done:
            raise MemoryError

    def drop_face(self):
        """Go on with the lips alone."""
        self.state.has_face = False

    def reading(self):
        """The latest reading, as ``LipReader.read`` gives it."""
        return self.reader.unpacked(&self.state.reading)

    def contours(self, *, bint shut, bint parted):
        """The estimate's outer and inner contour after ``join_arcs``, and what that returned."""
        cdef float lips[LC_COORDINATES]
        memcpy(lips, self.state.estimate, sizeof(lips))
        opening = lc_join_arcs(lips, closure_of(shut, parted))
        return (
            floats_of(lips, 2 * LC_POINTS, CONTOUR_SHAPE, FLOAT32),
            floats_of(lips + 2 * LC_POINTS, 2 * LC_POINTS, CONTOUR_SHAPE, FLOAT32),
            opening,
        )

    def face_values(self):
        """The estimate's ``Face.values`` and ``Face.pose``."""
        cdef const float *values = &self.state.estimate[LC_COORDINATES]
        return (
            floats_of(values, LC_FACE_VALUES, LC_FACE_VALUES, FLOAT32),
            floats_of(values + LC_FACE_VALUES, LC_POSE_VALUES, LC_POSE_VALUES, FLOAT32),
        )

    def revision(self):
        """The surprise and the backward gain of as much of the state as went on from before."""
        cdef int count = self.state.revised
        return (
            floats_of(self.state.surprise, count, count, FLOAT32),
            floats_of(self.state.gains, count, count, FLOAT32),
        )

    @property
    def mouth(self):
        """The window of the last reading that was taken."""
        return window_at(self.state.mouth)

    @property
    def face(self):
        """The face's window, or ``None``."""
        return window_at(self.state.face) if self.state.has_face else None

    def __reduce__(self):
        return Pursuit, self.arguments, bytes(self.memory)

    def __setstate__(self, bytes memory not None):
        if len(memory) != len(self.memory):
            raise ValueError("this pursuit is from another version")
        memcpy(self.state, <char *>memory, len(memory))
