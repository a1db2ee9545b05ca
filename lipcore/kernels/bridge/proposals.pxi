cdef extern from "proposals.h" nogil:
    enum: LC_WINDOW_OUTPUTS
    ctypedef struct lc_candidate:
        double logit
        lc_window window
    ctypedef struct lc_proposing:
        lc_window first
        double size, least
        double box[4]
        double same_size
    double lc_size(double)
    lc_window lc_decoded(const float *, lc_window, lc_point)
    int lc_propose(const float *, int, int, ptrdiff_t, const lc_proposing *, lc_candidate *, int)

cdef enum:
    MOST_PROPOSALS = 400  # it bounds the time that a crowd or a texture can take


def size_from_log(double log_size):
    """A network's logarithm of a size, as a size within sane bounds."""
    return lc_size(log_size)


def decoded_window(outputs, Window seen not None):
    """The window that a network gives in six ``outputs``, after a look at ``seen``."""
    cdef float six[LC_WINDOW_OUTPUTS]
    six = outputs
    return window_at(lc_decoded(six, seen.window, seen.window.axis))


def propose(
    const float[:, :, ::1] cells not None, int kind, Window first not None, double size,
    double least, box, double same_size,
):
    """Pairs of a logit and a window, from the ``kind``-th six outputs of each cell.

    The other arguments are those of lc_proposing, in proposals.h.
    """
    cdef lc_proposing how
    cdef lc_candidate found[MOST_PROPOSALS]
    cdef int count, index, rows = cells.shape[0], columns = cells.shape[1]
    if not (rows and columns and 0 <= kind < cells.shape[2] // LC_WINDOW_OUTPUTS):
        raise ValueError("the cells have no such kind of window")
    how.first, how.size, how.least, how.same_size = first.window, size, least, same_size
    fill_doubles(how.box, 4, box)
    count = lc_propose(
        &cells[0, 0, kind * LC_WINDOW_OUTPUTS], columns, rows, cells.shape[2], &how, found,
        MOST_PROPOSALS,
    )
    if count < 0:
        raise MemoryError
    return [(found[index].logit, window_at(found[index].window)) for index in range(count)]
