from libc.string cimport memcpy

cdef extern from "parts.h" nogil:
    enum: LC_CLASSES
    void lc_margins(const int8_t *scores, ptrdiff_t count, const int16_t *sides, float *margins)
    void lc_shares(
        const float *margins, int columns, int rows, const double *warp, float least_slope,
        int width, int height, float *out,
    )


def excerpt(Picture picture not None, warp, int width, int height, ptrdiff_t max_bytes):
    """A copy of just the pixels that a window is cut from, or None if it would be too large.

    That window of the copy equals that of the picture, and copying costs far less than cutting.
    """
    cdef lc_grid grid = grid_of(warp, width, height)
    cdef int boxes[3][4]
    cdef ptrdiff_t size = 0, index, row
    cdef const lc_plane *plane
    for index in range(picture.picture.plane_count):
        plane = &picture.picture.planes[index]
        lc_reach(plane, &grid, boxes[index])
        size += <ptrdiff_t>boxes[index][2] * boxes[index][3] * plane.channels
    if size > max_bytes:
        return None

    cdef int x, y, columns, rows
    cdef uint8_t *to
    cdef const uint8_t *start
    planes, maps = [], []
    for index in range(picture.picture.plane_count):
        plane = &picture.picture.planes[index]
        x, y, columns, rows = boxes[index][0], boxes[index][1], boxes[index][2], boxes[index][3]
        size = columns * plane.channels
        copy = PyByteArray_FromStringAndSize(NULL, rows * size)
        to, start = copy, plane.data + <ptrdiff_t>y * plane.row_stride + x * plane.channels
        for row in range(rows):
            memcpy(to + row * size, start + row * plane.row_stride, size)
        planes.append(np.ndarray((rows, columns, 3)[: 3 if plane.channels == 3 else 2], "B", copy))
        maps.append(plane.from_picture)
        maps[index][2] -= x
        maps[index][5] -= y
    color = tuple(picture.picture.color)
    return Picture(tuple(planes), tuple(maps), color, picture.width, picture.height)


def class_shares(
    const int8_t[:, :, ::1] scores, const int16_t[:, ::1] sides, warp, int width, int height,
    *, float least_slope,
):
    """The share of each pixel that shows a class of the first side rather than of the second.

    ``scores`` is (rows, columns, 8), and the rest is as parts.h says.
    """
    cdef double matrix[6]
    cdef int rows = scores.shape[0], columns = scores.shape[1]
    if min(rows, columns) < 2 or scores.shape[2] != LC_CLASSES:
        raise ValueError("scores are (rows, columns, 8), from 2x2 up")
    if sides.shape[0] != 2 or sides.shape[1] != LC_CLASSES:
        raise ValueError("sides are (2, 8)")
    matrix = warp
    result = np.empty((height, width), np.float32)
    cdef float[:, ::1] out = result, margins = np.empty((rows, columns), np.float32)
    if width and height:
        with nogil:
            lc_margins(&scores[0, 0, 0], <ptrdiff_t>rows * columns, &sides[0, 0], &margins[0, 0])
            lc_shares(&margins[0, 0], columns, rows, matrix, least_slope, width, height, &out[0, 0])
    return result
