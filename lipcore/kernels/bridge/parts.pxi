cdef extern from "parts.h" nogil:
    enum:
        LC_CLASSES
        LC_LARGEST_CELL
    ctypedef struct lc_contest:
        const int8_t *scores
        int columns, rows
        const int16_t *sides
        double warp[6]
        float least_slope
        bint rest
    void hot_scores "hot->scores"(const float *, int, int, int, int, float, int8_t *)
    bint hot_shares "hot->shares"(const lc_contest *, int, int, float *)


def class_scores(const float[:, :, ::1] cells not None, int lines, float gain):
    """``gain`` times logits, as (rows, columns, 8) bytes. A cell has pieces of ``lines`` rows."""
    cdef int rows = cells.shape[0], columns = cells.shape[1]
    if not (
        rows and columns and 0 < lines <= cells.shape[2] <= LC_LARGEST_CELL
        and cells.shape[2] % (lines * LC_CLASSES) == 0
    ):
        raise ValueError("a cell has 8 logits for each of its 1 to 128 pixels")
    cdef int length = cells.shape[2] // lines
    shape = <ptrdiff_t>rows * lines, <ptrdiff_t>columns * length // LC_CLASSES, LC_CLASSES
    result = empty(shape, INT8)
    hot_scores(&cells[0, 0, 0], rows, columns, lines, length, gain, <int8_t *>data_of(result))
    return result


def keep_shares(
    float[:, ::1] mask not None, const int8_t[:, :, ::1] scores not None,
    const int16_t[:, ::1] sides not None, warp, *, float least_slope, bint rest=False,
):
    """Multiply a mask by the share of each pixel that shows a class of the first side.

    ``scores`` is (rows, columns, 8), and all else is as parts.h says.
    """
    cdef lc_contest contest
    cdef bint done = True
    if not (
        min(scores.shape[0], scores.shape[1]) >= 2 and scores.shape[2] == LC_CLASSES
        and scores.shape[0] * scores.shape[1] < 1 << 24
    ):
        raise ValueError("scores are (rows, columns, 8), from 2x2 up to 16 million")
    if sides.shape[0] != 2 or sides.shape[1] != LC_CLASSES:
        raise ValueError("sides are (2, 8)")
    fill_doubles(contest.warp, 6, warp)
    contest.rows, contest.columns = scores.shape[0], scores.shape[1]
    contest.scores = &scores[0, 0, 0]
    contest.sides, contest.least_slope, contest.rest = &sides[0, 0], least_slope, rest
    if mask.shape[0] and mask.shape[1]:
        with nogil:
            done = hot_shares(&contest, mask.shape[1], mask.shape[0], &mask[0, 0])
    if not done:
        raise MemoryError
