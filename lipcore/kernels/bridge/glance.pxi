from libc.string cimport memcpy

cdef extern from "glance.h" nogil:
    enum: LC_GLANCE_SIDE
    ctypedef struct lc_glance:
        pass
    float hot_glance "hot->glance"(const lc_picture *, int, int, lc_glance *)
    float hot_startled "hot->startled"(const lc_glance **, const int *)
    float hot_unlikeness "hot->unlikeness"(const lc_glance *, const lc_glance *, int)

cdef extern from "jump.h" nogil:
    enum: LC_MOST_GLANCES
    ctypedef struct lc_jump_signs:
        float contrast, size, peak, balance, stride, sudden, abrupt, unusual, upper, depth
        float largest, stutter
    lc_jump_signs lc_jump(const lc_glance **, int, int, const int *, float)


cdef int fill_box(int *box, tuple cells) except -1:
    """Left, top, right and bottom, from a slice of rows and one of columns."""
    box[1], box[3], _ = (<slice?>cells[0]).indices(LC_GLANCE_SIDE)
    box[0], box[2], _ = (<slice?>cells[1]).indices(LC_GLANCE_SIDE)
    if not (0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
        raise ValueError("there must be a cell")
    return 0


def jump_signs(list glances not None, int at, tuple cells not None, float scale):
    """The members of lc_jump_signs by name, for the step from ``glances[at]`` to the next."""
    cdef const lc_glance *each[LC_MOST_GLANCES]
    cdef int box[4]
    if not 0 < at < len(glances) - 1 < LC_MOST_GLANCES:
        raise ValueError("the step must have one before it, among at most 32 glances")
    for index, glance in enumerate(glances):
        each[index] = &(<Glance?>glance).glance
    fill_box(box, cells)
    return lc_jump(each, len(glances), at, box, scale)


@cython.final
cdef class Glance:
    """A whole picture in 32 x 32 cells. See glance.h."""

    cdef lc_glance glance
    cdef readonly float contrast
    cdef readonly int width, height

    def __init__(self, Picture picture not None):
        self.width, self.height = picture.width, picture.height
        picture.was_glanced_at = True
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
        fill_box(box, cells)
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
