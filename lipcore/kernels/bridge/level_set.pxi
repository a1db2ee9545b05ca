cdef extern from "level_set.h" nogil:
    ctypedef struct lc_field:
        const float *data
        ptrdiff_t stride
    ctypedef struct lc_flow:
        int width, height
        lc_field speed, stopping
        float curvature
        double duration
    ctypedef enum lc_status:
        LC_OK, LC_NO_MEMORY, LC_NAN_PHI, LC_BAD_FIELD
    lc_status hot_level_set "hot->level_set"(const lc_flow *, const float *, float *)


cdef lc_field as_field(const float[:, ::1] values, const float[:, ::1] phi) except *:
    if values.shape[1] != phi.shape[1] or values.shape[0] not in (1, phi.shape[0]):
        raise ValueError("speed and stopping must be numbers or have phi's shape")
    return lc_field(&values[0, 0], 0 if values.shape[0] == 1 else values.shape[1])


def level_set(
    const float[:, ::1] start,
    const float[:, ::1] speed,
    const float[:, ::1] stopping,
    float curvature,
    double duration,
):
    """Evolve ``start``. A field with one row is the same on every row."""
    cdef lc_status status
    if not (0 <= curvature < 1e30 and duration >= 0):
        raise ValueError("curvature must be finite, and neither it nor duration negative")
    if max(start.shape[0], start.shape[1]) > 1 << 30:
        raise ValueError("phi may have at most 2**30 rows and columns")
    result = np.empty((start.shape[0], start.shape[1]), np.float32)
    if result.size == 0:
        return result
    cdef float[:, ::1] phi = result
    cdef lc_flow flow = lc_flow(
        phi.shape[1], phi.shape[0], as_field(speed, start), as_field(stopping, start),
        curvature, duration
    )
    with nogil:
        status = hot_level_set(&flow, &start[0, 0], &phi[0, 0])
    if status == LC_NO_MEMORY:
        raise MemoryError
    if status == LC_NAN_PHI:
        raise ValueError("phi contains NaN")
    if status == LC_BAD_FIELD:
        raise ValueError("speed and stopping must be finite, and stopping not negative")
    return result
