ctypedef int cell_box[4]  # left, top, right and bottom
ctypedef (double, double, double, double) edges  # the same, of any unit

cdef extern from "glance.h" nogil:
    enum: LC_GLANCE_SIDE
    ctypedef struct lc_glance:
        pass
    float hot_glance "hot->glance"(const lc_picture *, int, int, lc_glance *)
    int hot_changes "hot->changes"(
        const lc_glance *, const lc_glance *, float, const int *, const cell_box *, int
    )
    float hot_startled "hot->startled"(const lc_glance **, const int *)
    float hot_unlikeness "hot->unlikeness"(const lc_glance *, const lc_glance *, int)


cdef inline int cell_at(double place, int length) noexcept:
    """The row or column that holds a place of the picture, or else the nearest."""
    cdef double cell = place * LC_GLANCE_SIDE / length
    return LC_GLANCE_SIDE - 1 if cell >= LC_GLANCE_SIDE else <int>cell if cell > 0 else 0


cdef edges around(Window face, edges extent) noexcept:
    cdef double x = face.window.center.x, y = face.window.center.y
    cdef double size = lc_length(face.window.axis)
    return x + size * extent[0], y + size * extent[1], x + size * extent[2], y + size * extent[3]


@cython.final
cdef class Glance:
    """A whole picture in 32 x 32 cells. See glance.h."""

    cdef lc_glance glance
    cdef readonly float contrast
    cdef readonly int width, height

    def __init__(self, Picture picture not None):
        self.width, self.height = picture.width, picture.height
        self.contrast = hot_glance(&picture.picture, self.width, self.height, &self.glance)

    @property
    def gray(self):
        """(32, 32): the cells' brightness."""
        return np.frombuffer(
            (<char *>&self.glance)[: LC_GLANCE_SIDE * LC_GLANCE_SIDE * sizeof(float)], np.float32
        ).reshape(LC_GLANCE_SIDE, LC_GLANCE_SIDE)

    def unlikeness(self, Glance other not None, int reach=0):
        """0 for the same picture, moved by up to ``reach`` cells, and about 1 for another."""
        if not 0 <= reach < LC_GLANCE_SIDE // 2:
            raise ValueError("reach must be less than half of the side")
        return hot_unlikeness(&self.glance, &other.glance, reach)

    cdef void fill_cells(self, int *cells, edges box) noexcept:
        cells[0], cells[1] = cell_at(box[0], self.width), cell_at(box[1], self.height)
        cells[2] = max(cell_at(box[2], self.width), cells[0]) + 1
        cells[3] = max(cell_at(box[3], self.height), cells[1]) + 1

    def cells_of(self, Window face not None, edges extent):
        """The rows and the columns that an upright rectangle around a face touches; at least one.

        ``extent`` is left, top, right and bottom from the face's center, in face sizes.
        """
        cdef cell_box cells
        self.fill_cells(cells, around(face, extent))
        return slice(cells[1], cells[3]), slice(cells[0], cells[2])

    def changes(
        self, Glance other not None, float level, edges box, list faces not None, edges extent
    ):
        """How many cells in a box of the picture differ by more than ``level`` from another's.

        Those that ``cells_of`` gives for any of the ``faces`` do not count.
        """
        cdef cell_box cells
        cdef int index, count = len(faces)
        cdef cell_box *ignored = <cell_box *>malloc((count + 1) * sizeof(cell_box))
        if ignored == NULL:
            raise MemoryError
        try:
            self.fill_cells(cells, box)
            for index in range(count):
                self.fill_cells(ignored[index], around(<Window?>faces[index], extent))
            return hot_changes(&self.glance, &other.glance, level, cells, ignored, count)
        finally:
            free(ignored)

    def startled(
        self, Glance second_last not None, Glance last not None, Glance later not None,
        Window face not None, edges extent,
    ):
        """From 0 to 1: how far the step to this glance stands out in ``cells_of`` a face."""
        cdef const lc_glance *glances[4]
        cdef cell_box cells
        glances[:] = [&second_last.glance, &last.glance, &self.glance, &later.glance]
        self.fill_cells(cells, around(face, extent))
        return hot_startled(glances, cells)

    def __reduce__(self):
        cells = (<char *>&self.glance)[: sizeof(lc_glance)]
        return Glance.__new__, (Glance,), (cells, self.contrast, self.width, self.height)

    def __setstate__(self, state):
        cdef bytes cells
        cells, self.contrast, self.width, self.height = state
        if len(cells) != sizeof(lc_glance):
            raise ValueError("this glance is from another version")
        memcpy(&self.glance, <char *>cells, sizeof(lc_glance))
