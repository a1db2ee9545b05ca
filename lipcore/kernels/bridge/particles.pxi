cdef extern from "resample.h" nogil:
    ctypedef enum lc_scheme:
        LC_RESIDUAL
    double hot_normalize "hot->normalize"(const double *, ptrdiff_t, double *)
    void hot_average "hot->average"(const double *, const float *, ptrdiff_t, ptrdiff_t, float *)
    void hot_resample "hot->resample"(double *, ptrdiff_t, lc_scheme, uint64_t, double *, int64_t *)

cdef extern from "switching.h" nogil:
    enum:
        LC_REGIMES
        LC_MEANS
    ctypedef struct lc_walk:
        int length
        double freedom, noise
        double steps[LC_REGIMES]
        double switching
    ctypedef struct lc_belief:
        double variance, backward
    bint hot_switching "hot->switching"(
        const lc_walk *, const float *, const float *, uint64_t, float *, ptrdiff_t, double *,
        float *, lc_belief *,
    )

cdef extern from "Python.h":
    ctypedef struct PyThreadState
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *) nogil


cdef PyThreadState *release_for(ptrdiff_t count) noexcept:
    """Release the GIL, unless the particles are so few that getting it back would take longer."""
    return PyEval_SaveThread() if count > 128 else NULL


cdef void reacquire(PyThreadState *state) noexcept nogil:
    if state != NULL:
        PyEval_RestoreThread(state)


cdef ptrdiff_t particle_count(const double[::1] log_weights) except -1:
    if not 0 < log_weights.shape[0] <= 100_000_000:
        raise ValueError("there must be from 1 to 100,000,000 log weights")
    return log_weights.shape[0]


def effective_sample_size(const double[::1] log_weights):
    """1 / sum(w^2) of the normalized weights."""
    cdef ptrdiff_t count = particle_count(log_weights)
    cdef double[::1] weights = np.empty(count)
    cdef double effective
    with nogil:
        effective = hot_normalize(&log_weights[0], count, &weights[0])
    return effective


def expectation(const double[::1] log_weights, const float[:, ::1] particles):
    """The weighted mean of the particles, and the effective sample size."""
    cdef ptrdiff_t count = particle_count(log_weights), length = particles.shape[1]
    if particles.shape[0] != count or length == 0:
        raise ValueError("there must be a particle for each weight")
    result = np.empty(length, np.float32)
    cdef float[::1] mean = result
    cdef double *weights = <double *>malloc(count * sizeof(double))
    if weights == NULL:
        raise MemoryError
    cdef PyThreadState *state = release_for(count)
    cdef double effective = hot_normalize(&log_weights[0], count, weights)
    hot_average(weights, &particles[0, 0], count, length, &mean[0])
    reacquire(state)
    free(weights)
    return result, effective


def resample(const double[::1] log_weights, unsigned scheme, uint64_t seed):
    """As many indices as there are weights. ``scheme`` is an lc_scheme."""
    cdef ptrdiff_t count = particle_count(log_weights)
    result = np.empty(count, np.int64)
    cdef int64_t[::1] indices = result
    cdef double *weights = <double *>malloc((2 * count + 1) * sizeof(double))
    if weights == NULL:
        raise MemoryError
    cdef PyThreadState *state = release_for(count)
    hot_normalize(&log_weights[0], count, weights)
    hot_resample(weights, count, <lc_scheme>scheme, seed, weights + count, &indices[0])
    reacquire(state)
    free(weights)
    return result


def switching(
    lc_walk walk, const float[::1] shift not None, const float[::1] observed not None,
    uint64_t seed, float[:, ::1] particles not None, double[::1] log_weights not None,
):
    """One step in place, as switching.h says. Returns the mean and the belief."""
    cdef ptrdiff_t count = particle_count(log_weights)
    if not (
        0 < walk.length == shift.shape[0] == observed.shape[0] == particles.shape[1] - LC_MEANS
        and particles.shape[0] == count
    ):
        raise ValueError("the particles, the walk and the observation do not fit each other")
    result = np.empty(walk.length, np.float32)
    cdef float[::1] mean = result
    cdef lc_belief belief
    if not hot_switching(
        &walk, &shift[0], &observed[0], seed, &particles[0, 0], count, &log_weights[0], &mean[0],
        &belief,
    ):
        raise MemoryError
    return result, belief
