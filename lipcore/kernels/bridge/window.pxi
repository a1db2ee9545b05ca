from libc.math cimport sqrt

cdef struct Pose:
    double complex center
    double complex axis


cdef inline double length_of(double complex z) noexcept nogil:
    return sqrt(z.real * z.real + z.imag * z.imag)


cdef inline double complex point_of(const float *points, int index) noexcept nogil:
    return points[2 * index] + 1j * points[2 * index + 1]


cdef void fill_warp(Pose pose, int width, int height, double span, double *warp) noexcept nogil:
    cdef double complex step = pose.axis * (span / max(width, 1))
    cdef double complex origin = pose.center - step * (width - 1 + 1j * (height - 1)) * 0.5
    warp[0], warp[1], warp[2] = step.real, -step.imag, origin.real
    warp[3], warp[4], warp[5] = step.imag, step.real, origin.imag


@cython.cdivision(True)
cdef double mismatch(Pose one, Pose other) noexcept nogil:
    cdef double apart = length_of(other.center - one.center) + length_of(other.axis - one.axis) / 2
    return apart / length_of(one.axis)


@cython.cdivision(True)
cdef Pose mouth_pose(const float *outer) noexcept nogil:
    cdef double complex left = point_of(outer, 0), top = point_of(outer, LC_POINTS // 4)
    cdef double complex right = point_of(outer, LC_POINTS // 2)
    cdef double complex bottom = point_of(outer, 3 * LC_POINTS // 4)
    cdef double complex across = right - left if right != left else 1e-6
    cdef double stretch = max(1, 1.3 * length_of(bottom - top) / length_of(across))
    return Pose((left + top + right + bottom) * 0.25, across * stretch)


@cython.final
cdef class Window:
    """A center, and an ``axis`` that points to the subject's right in the picture and is as long
    as the subject is large. It unpacks as that pair."""

    cdef readonly double complex center, axis

    def __init__(self, double complex center, double complex axis):
        self.center, self.axis = center, axis

    cdef Pose pose(self) noexcept:
        return Pose(self.center, self.axis)

    def warp(self, int width, int height, double span):
        """The flat 2x3 matrix from a grid of pixels, ``span`` axes wide, to the picture."""
        cdef double m[6]
        fill_warp(self.pose(), width, height, span, m)
        return m[0], m[1], m[2], m[3], m[4], m[5]

    def mismatch(self, Window other not None):
        """How far another window is from this one in place, size and angle, in axes."""
        return mismatch(self.pose(), other.pose())

    def overlaps(self, Window other not None):
        """Whether both are on the same subject."""
        cdef double a = length_of(self.axis), b = length_of(other.axis)
        return length_of(other.center - self.center) < 0.25 * (a + b) and max(a, b) < 3 * min(a, b)

    def __iter__(self):
        return iter((self.center, self.axis))

    def __repr__(self):
        return f"Window({self.center}, {self.axis})"


cdef Window window_at(Pose pose):
    cdef Window window = Window.__new__(Window)
    window.center, window.axis = pose.center, pose.axis
    return window


def mouth_window(outer):
    """The window on a contour. Its size is the mouth's width, or more when that is wide open."""
    cdef const float[::1] points = np.ascontiguousarray(outer, np.complex64).view(np.float32)
    if points.shape[0] < 2 * LC_POINTS:
        raise ValueError("a contour has 32 points")
    return window_at(mouth_pose(&points[0]))
