from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer

cdef extern from "sample.h" nogil:
    ctypedef struct lc_plane:
        const uint8_t *data
        int width, height, channels
        int32_t row_stride
        double from_picture[6]
    ctypedef struct lc_picture:
        lc_plane planes[3]
        int plane_count
        float color[12]
    ctypedef struct lc_grid:
        double warp[6]
        int width, height
        const float *places
        bint rough
    ctypedef enum lc_layout:
        LC_FLOATS
        LC_BYTES
    void lc_reach(const lc_plane *, const lc_grid *, int *box)
    void hot_sample "hot->sample"(const lc_picture *, const lc_grid *, lc_layout, void *)
    void hot_standardize "hot->standardize"(float *, ptrdiff_t)


cdef int fill_doubles(double *numbers, int count, sequence) except -1:
    """Quicker than Cython's own conversion, which iterates."""
    cdef tuple each = tuple(sequence)
    cdef int index
    if len(each) != count:
        raise ValueError(f"expected {count} numbers, not {len(each)}")
    for index in range(count):
        numbers[index] = each[index]
    return 0


cdef lc_grid grid_of(warp, int width, int height) except *:
    cdef lc_grid grid
    fill_doubles(grid.warp, 6, warp)
    grid.width, grid.height, grid.places, grid.rough = width, height, NULL, False
    return grid


cdef class Picture:
    """Borrowed 8-bit pixels that windows are cut from, in upright coordinates.

    ``planes`` are uint8 arrays, (H, W) or (H, W, 3), with adjacent columns and up to three
    channels in all. ``maps`` has a flat 2x3 matrix for each, from the picture's x, y to the
    plane's. ``color`` is a flat 3x4 matrix from the channels to RGB.
    """

    cdef lc_picture picture
    cdef Py_buffer views[3]
    cdef int held
    cdef bint was_glanced_at
    cdef readonly int width, height

    def __cinit__(self, tuple planes, tuple maps, tuple color, int width, int height):
        cdef Py_buffer *view
        cdef lc_plane *plane
        cdef int channels = 0
        if not 0 < len(planes) == len(maps) <= 3:
            raise ValueError("a picture has one to three planes, and a map for each")
        for array, from_picture in zip(planes, maps):
            view, plane = &self.views[self.held], &self.picture.planes[self.held]
            PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO)
            self.held += 1
            if not (
                view.format[0] == b"B"
                and view.ndim in (2, 3)
                and (view.ndim == 2 or view.shape[2] == 3 and view.strides[2] == 1)
                and view.strides[1] == (3 if view.ndim == 3 else 1)
                and view.shape[0] >= 2
                and view.shape[1] >= 2
                and view.shape[0] * (<double>abs(view.strides[0]) + 3.0 * view.shape[1]) < 2.0**31
            ):
                raise ValueError("a plane is uint8 with adjacent columns, from 2x2 up to 1 GiB")
            plane.data, plane.row_stride = <const uint8_t *>view.buf, view.strides[0]
            plane.height, plane.width = view.shape[0], view.shape[1]
            plane.channels = view.strides[1]
            fill_doubles(plane.from_picture, 6, from_picture)
            channels += plane.channels
        if channels > 3:
            raise ValueError("a picture has at most three channels")
        self.picture.plane_count, self.picture.color = self.held, color
        self.width, self.height = width, height

    def __dealloc__(self):
        for index in range(self.held):
            PyBuffer_Release(&self.views[index])

    def sample(self, warp, int width, int height, *, bint standardize=False):
        """Cut a float32 RGB window. ``warp`` is a flat 2x3 matrix from its x, y to the picture's.

        Values are in 0-255, or with ``standardize`` as a network takes them.
        """
        cdef lc_grid grid = grid_of(warp, width, height)
        result = np.empty((height, width, 3), np.float32)
        cdef float[:, :, ::1] out = result
        if width and height:
            with nogil:
                hot_sample(&self.picture, &grid, LC_FLOATS, &out[0, 0, 0])
                if standardize:
                    hot_standardize(&out[0, 0, 0], <ptrdiff_t>width * height)
        return result

    def sample_bytes(self, warp, int width, int height):
        """The same window, rounded to uint8."""
        cdef lc_grid grid = grid_of(warp, width, height)
        result = np.empty((height, width, 3), np.uint8)
        cdef uint8_t[:, :, ::1] out = result
        if width and height:
            with nogil:
                hot_sample(&self.picture, &grid, LC_BYTES, &out[0, 0, 0])
        return result


def standardize(float[:, :, ::1] patches):
    """Change each of some (N, pixels, 3) patches in place, as sample.h says."""
    cdef ptrdiff_t index
    if patches.shape[1] == 0 or patches.shape[2] != 3:
        raise ValueError("patches are (N, pixels, 3)")
    with nogil:
        for index in range(patches.shape[0]):
            hot_standardize(&patches[index, 0, 0], patches.shape[1])
