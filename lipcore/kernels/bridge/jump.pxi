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
