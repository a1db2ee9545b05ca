from cpython.buffer cimport PyBUF_RECORDS_RO

cdef extern from "sample.h" nogil:
    ctypedef struct lc_plane:
        const uint8_t *data
        int width, height, channels
        int32_t row_stride, pixel_stride, channel_stride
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
    ptrdiff_t lc_excerpt_size(const lc_picture *, const lc_grid *)
    void lc_excerpt(const lc_picture *, const lc_grid *, uint8_t *, lc_picture *)
    void hot_sample "hot->sample"(const lc_picture *, const lc_grid *, lc_layout, void *)
    void hot_standardize "hot->standardize"(float *, ptrdiff_t)


cdef lc_grid grid_of(warp, int width, int height) except *:
    cdef lc_grid grid
    fill_doubles(grid.warp, 6, warp)
    grid.width, grid.height, grid.places, grid.rough = width, height, NULL, False
    return grid


cdef bint is_too_wide(const Py_buffer *view) noexcept:
    """Whether an offset into it may not fit 32 bits."""
    cdef double extent = 0
    cdef int axis
    for axis in range(view.ndim):
        extent += view.shape[axis] * max(abs(<double>view.strides[axis]), 3)
    return extent >= 2.0**31


cdef int fill_plane(lc_plane *plane, const Py_buffer *view) except -1:
    if not (view.format[0] == b"B" and (view.ndim == 2 or view.ndim == 3 and view.shape[2] == 3)):
        raise ValueError("a plane is uint8, (H, W) or (H, W, 3)")
    if view.shape[0] < 2 or view.shape[1] < 2 or is_too_wide(view):
        raise ValueError("a plane has from 2x2 pixels up to 1 GiB")
    plane.data, plane.height, plane.width = <const uint8_t *>view.buf, view.shape[0], view.shape[1]
    plane.row_stride, plane.pixel_stride = view.strides[0], view.strides[1]
    plane.channels, plane.channel_stride = 1, 0
    if view.ndim == 3:
        plane.channels, plane.channel_stride = 3, view.strides[2]
    return 0


cdef uint8_t[4] BLACK = [0, 0, 0, 0]


@cython.final
cdef class Picture:
    """Borrowed 8-bit pixels that windows are cut from, in upright coordinates.

    ``planes`` are uint8 arrays, (H, W) or (H, W, 3), with any strides and up to three
    channels in all. ``maps`` has a flat 2x3 matrix for each, from the picture's x, y to the
    plane's. ``color`` is a flat 3x4 matrix from the channels to RGB.
    """

    cdef lc_picture picture
    cdef Py_buffer views[3]
    cdef int held
    cdef uint8_t *own  # the pixels of an excerpt
    cdef readonly ptrdiff_t owned_bytes
    cdef readonly int width, height

    def __cinit__(self):
        self.picture.planes[0].data, self.picture.plane_count = BLACK, 1
        self.picture.planes[0].width = self.picture.planes[0].height = 2
        self.picture.planes[0].channels, self.picture.planes[0].row_stride = 1, 2
        self.picture.planes[0].pixel_stride = 1

    def __init__(
        self, tuple planes not None, tuple maps not None, tuple color not None,
        int width, int height,
    ):
        cdef Py_buffer *view
        cdef lc_plane *plane
        cdef int index, channels = 0
        if self.held or self.own:
            raise ValueError("a picture is made once")
        if not 0 < len(planes) == len(maps) <= 3:
            raise ValueError("a picture has one to three planes, and a map for each")
        for array, from_picture in zip(planes, maps):
            view, plane = &self.views[self.held], &self.picture.planes[self.held]
            PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO)
            if is_too_wide(view):  # a view of a larger array
                PyBuffer_Release(view)
                PyObject_GetBuffer(np.ascontiguousarray(array), view, PyBUF_RECORDS_RO)
            self.held += 1
            fill_plane(plane, view)
            fill_doubles(plane.from_picture, 6, from_picture)
            channels += plane.channels
        if channels > 3:
            raise ValueError("a picture has at most three channels")
        if len(color) != 12:
            raise ValueError("color is a flat 3x4 matrix")
        for index in range(12):
            self.picture.color[index] = color[index]
        self.picture.plane_count = self.held
        self.width, self.height = width, height

    def __dealloc__(self):
        free(self.own)
        for index in range(self.held):
            PyBuffer_Release(&self.views[index])

    def sample(self, warp, int width, int height, *, bint standardize=False):
        """Cut a float32 RGB window. ``warp`` is a flat 2x3 matrix from its x, y to the picture's.

        Values are in 0-255, or with ``standardize`` as a network takes them.
        """
        cdef lc_grid grid = grid_of(warp, width, height)
        result = empty((height, width, 3), FLOAT32)
        cdef float *out = <float *>data_of(result)
        if width and height:
            with nogil:
                hot_sample(&self.picture, &grid, LC_FLOATS, out)
                if standardize:
                    hot_standardize(out, <ptrdiff_t>width * height)
        return result

    def sample_bytes(self, warp, int width, int height):
        """The same window, rounded to uint8."""
        cdef lc_grid grid = grid_of(warp, width, height)
        result = empty((height, width, 3), UINT8)
        cdef void *out = data_of(result)
        if width and height:
            with nogil:
                hot_sample(&self.picture, &grid, LC_BYTES, out)
        return result


def excerpt(Picture picture not None, warp, int width, int height, ptrdiff_t max_bytes):
    """A copy of just the pixels that a window is cut from, or None if it would be too large.

    That window of the copy equals that of the picture, and copying costs far less than cutting.
    """
    cdef lc_grid grid = grid_of(warp, width, height)
    cdef ptrdiff_t size = lc_excerpt_size(&picture.picture, &grid)
    if size > max_bytes:
        return None
    cdef Picture copy = Picture.__new__(Picture)
    copy.own, copy.width, copy.height = <uint8_t *>malloc(size), picture.width, picture.height
    if copy.own == NULL:
        raise MemoryError
    copy.owned_bytes = size
    lc_excerpt(&picture.picture, &grid, copy.own, &copy.picture)
    return copy


def standardize(float[:, :, ::1] patches):
    """Change each of some (N, pixels, 3) patches in place, as sample.h says."""
    cdef ptrdiff_t index
    if patches.shape[1] == 0 or patches.shape[2] != 3:
        raise ValueError("patches are (N, pixels, 3)")
    with nogil:
        for index in range(patches.shape[0]):
            hot_standardize(&patches[index, 0, 0], patches.shape[1])
