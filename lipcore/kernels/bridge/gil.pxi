# A thread that finds the GIL taken goes to sleep, and waking takes as long as tracking a frame. So
# after a short kernel it first waits awake, while another has only just come back from its own.
from cpython.time cimport perf_counter

cdef extern from "Python.h":
    ctypedef struct PyThreadState
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *) nogil

cdef extern from *:
    """
    static volatile double lc_gil_taken_at; /* only a hint, so a lost write does no harm */
    """
    double taken_at "lc_gil_taken_at"

cdef double USUAL_TURN = 200e-6  # seconds of Python between two kernels, at most


cdef PyThreadState *release() noexcept:
    global taken_at
    cdef PyThreadState *state = PyEval_SaveThread()
    taken_at = 0
    return state


cdef void reacquire(PyThreadState *state) noexcept nogil:
    global taken_at
    if state == NULL:
        return
    cdef double start = perf_counter(), now = start
    while now - min(taken_at, start) < USUAL_TURN:
        now = perf_counter()
    taken_at = now
    PyEval_RestoreThread(state)
