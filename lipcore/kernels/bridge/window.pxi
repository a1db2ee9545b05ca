cdef extern from "Python.h":
    object PyComplex_FromDoubles(double real, double imag)

cdef extern from "window.h" nogil:
    ctypedef struct lc_point:
        double x, y
    ctypedef struct lc_window:
        lc_point center, axis
    void lc_warp(lc_window, int, int, double, double *)
    lc_point lc_from_window(lc_window, double, double)
    double lc_length(lc_point)
    double lc_mismatch(lc_window, lc_window)
    bint lc_overlap(lc_window, lc_window)
    lc_window lc_mouth_window(const float *)


@cython.final
cdef class Window:
    """A center, and an ``axis`` that points to the subject's right in the picture and is as long
    as the subject is large. Both are complex numbers, x + iy. It unpacks as that pair."""

    cdef lc_window window

    def __init__(self, center, axis):
        # Not as `double complex`: under the stable ABI that drops a complex64's imaginary part.
        self.window.center = lc_point(center.real, center.imag)
        self.window.axis = lc_point(axis.real, axis.imag)

    @staticmethod
    def between(left, right):
        """The window on a mouth's two corners."""
        return Window((left + right) / 2, right - left)

    @property
    def center(self):
        """Where the subject is."""
        return PyComplex_FromDoubles(self.window.center.x, self.window.center.y)

    @property
    def axis(self):
        """The subject's size and direction."""
        return PyComplex_FromDoubles(self.window.axis.x, self.window.axis.y)

    @property
    def size(self):
        """The length of the axis."""
        return lc_length(self.window.axis)

    def points(self, list places not None):
        """Where in the picture some places lie that are given as x, y, x, y in axes."""
        cdef lc_point point
        cdef ptrdiff_t index
        found = []
        for index in range(len(places) // 2):
            point = lc_from_window(self.window, places[2 * index], places[2 * index + 1])
            found.append(PyComplex_FromDoubles(point.x, point.y))
        return found

    def moved(self, double x, double y):
        """The same window, with its center at a place that is given in axes."""
        return window_at(lc_window(lc_from_window(self.window, x, y), self.window.axis))

    def warp(self, int width, int height, double span):
        """The flat 2x3 matrix from a grid of pixels, ``span`` axes wide, to the picture."""
        cdef double m[6]
        lc_warp(self.window, width, height, span, m)
        return m[0], m[1], m[2], m[3], m[4], m[5]

    def mismatch(self, Window other not None):
        """How far another window is from this one in place, size and angle, in axes."""
        return lc_mismatch(self.window, other.window)

    def overlaps(self, Window other not None):
        """Whether both are on the same subject."""
        return lc_overlap(self.window, other.window)

    def __iter__(self):
        return iter((self.center, self.axis))

    def __reduce__(self):
        return Window, (self.center, self.axis)

    def __repr__(self):
        return f"Window({self.center}, {self.axis})"


cdef extern from "affine.h" nogil:
    void lc_invert(const double *, double *)


def inverse(warp):
    """The flat 2x3 matrix that undoes another."""
    cdef double forth[6]
    cdef double back[6]
    fill_doubles(forth, 6, warp)
    lc_invert(forth, back)
    return back[0], back[1], back[2], back[3], back[4], back[5]


cdef Window window_at(lc_window place):
    cdef Window window = Window.__new__(Window)
    window.window = place
    return window


def mouth_window(outer):
    """The window on a contour. Its size is the mouth's width, or more when that is wide open."""
    cdef const float[::1] points = np.ascontiguousarray(outer, np.complex64).view(np.float32)
    if points.shape[0] < 2 * LC_POINTS:
        raise ValueError("a contour has 32 points")
    return window_at(lc_mouth_window(&points[0]))
