from libc.math cimport hypot
from libc.string cimport memcpy

cdef extern from "glance.h" nogil:
    enum: LC_GLANCE_SIDE
    ctypedef struct lc_glance:
        pass
    float hot_glance "hot->glance"(const lc_picture *, int, int, lc_glance *)
    float hot_startled "hot->startled"(const lc_glance **, const int *)
    float hot_unlikeness "hot->unlikeness"(const lc_glance *, const lc_glance *, int)


cdef inline int cell_at(double place, int length) noexcept:
    """The row or column that holds a place of the picture, or else the nearest."""
    cdef double cell = place * LC_GLANCE_SIDE / length
    return LC_GLANCE_SIDE - 1 if cell >= LC_GLANCE_SIDE else <int>cell if cell > 0 else 0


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
        self, Glance second_last not None, Glance last not None, Glance later not None,
        Window face not None, (double, double, double, double) extent,
    ):
        """From 0 to 1: how far the step to this glance stands out around a face.

        ``extent`` is left, top, right and bottom from the face's center, in face sizes.
        """
        cdef const lc_glance *glances[4]
        cdef lc_point center = face.window.center
        cdef double size = hypot(face.window.axis.x, face.window.axis.y)
        cdef int box[4]
        glances[:] = [&second_last.glance, &last.glance, &self.glance, &later.glance]
        box[0] = cell_at(center.x + size * extent[0], self.width)
        box[1] = cell_at(center.y + size * extent[1], self.height)
        box[2] = max(cell_at(center.x + size * extent[2], self.width), box[0]) + 1
        box[3] = max(cell_at(center.y + size * extent[3], self.height), box[1]) + 1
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
