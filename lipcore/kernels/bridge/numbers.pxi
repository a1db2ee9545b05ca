# Quick ways across for a few numbers. A typed memoryview takes longer to make than most need.
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy

cdef object empty = np.empty
cdef object FLOAT32 = np.dtype(np.float32), COMPLEX64 = np.dtype(np.complex64)
cdef object INT8 = np.dtype(np.int8), UINT8 = np.dtype(np.uint8)


cdef int fill_doubles(double *numbers, int count, sequence) except -1:
    cdef tuple each = tuple(sequence)
    cdef int index
    if len(each) != count:
        raise ValueError(f"expected {count} numbers, not {len(each)}")
    for index in range(count):
        numbers[index] = each[index]
    return 0


cdef void *data_of(fresh) except NULL:
    """Where a new array keeps its values."""
    cdef Py_buffer view
    PyObject_GetBuffer(fresh, &view, PyBUF_WRITABLE)
    cdef void *data = view.buf
    PyBuffer_Release(&view)
    return data


cdef object floats_of(const float *values, int count, shape, dtype):
    """A new array of that shape and type, with a copy of some floats."""
    result = empty(shape, dtype)
    memcpy(data_of(result), values, count * sizeof(float))
    return result
