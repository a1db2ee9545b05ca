from libc.string cimport memcpy

cdef extern from "glance.h" nogil:
    enum: LC_GLANCE_SIDE
    ctypedef struct lc_glance:
        pass
    float hot_glance "hot->glance"(const lc_picture *, int, int, lc_glance *)
    float hot_startled "hot->startled"(const lc_glance **, const int *)
    float hot_unlikeness "hot->unlikeness"(const lc_glance *, const lc_glance *, int)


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

    def startled(
        self, Glance second_last not None, Glance last not None, Glance later not None, tuple cells
    ):
        """From 0 to 1: how far the step to this glance stands out in some rows and columns."""
        cdef const lc_glance *glances[4]
        cdef int box[4]
        glances[:] = [&second_last.glance, &last.glance, &self.glance, &later.glance]
        box[1], box[3], _ = (<slice?>cells[0]).indices(LC_GLANCE_SIDE)
        box[0], box[2], _ = (<slice?>cells[1]).indices(LC_GLANCE_SIDE)
        return hot_startled(glances, box)

    def __reduce__(self):
        cells = (<char *>&self.glance)[: sizeof(lc_glance)]
        return Glance.__new__, (Glance,), (cells, self.contrast, self.width, self.height)

    def __setstate__(self, state):
        cdef bytes cells
        cells, self.contrast, self.width, self.height = state
        if len(cells) != sizeof(lc_glance):
            raise ValueError("this glance is from another version")
        memcpy(&self.glance, <char *>cells, sizeof(lc_glance))
