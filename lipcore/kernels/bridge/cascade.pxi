cdef extern from "cascade.h" nogil:
    enum:
        LC_WINDOW
        LC_TAPS
    ctypedef struct lc_cascade:
        const int32_t *taps
        const float *stumps
        const int32_t *stage_ends
        const float *stage_floors
        int stages
    int hot_scan "hot->scan"(const lc_cascade *, const uint8_t *, int, int, uint8_t *)


cdef class Cascade:
    """An immutable Viola-Jones cascade over windows of 20 x 20 pixels; see cascade.h."""

    cdef lc_cascade cascade
    cdef tuple arrays

    def __cinit__(self, taps, stumps, stage_ends, stage_floors):
        taps, stage_ends = np.array(taps, np.int32, order="C"), np.array(stage_ends, np.int32)
        cdef const int32_t[:, :, ::1] corners = taps
        cdef const float[:, ::1] votes = np.array(stumps, np.float32, order="C")
        cdef const int32_t[::1] ends = stage_ends
        cdef const float[::1] floors = np.array(stage_floors, np.float32)
        if not (
            0 < ends.shape[0] == floors.shape[0]
            and (np.diff(stage_ends.astype(np.int64), prepend=0) > 0).all()
            and taps.shape == (ends[ends.shape[0] - 1], LC_TAPS, 3)
            and (votes.shape[0], votes.shape[1]) == (len(taps), 3)
            and 0 <= taps[..., :2].min() <= taps[..., :2].max() <= LC_WINDOW
        ):
            raise ValueError("the cascade's features and stages do not fit each other")
        self.arrays = corners, votes, ends, floors
        self.cascade = lc_cascade(
            &corners[0, 0, 0], &votes[0, 0], &ends[0], &floors[0], ends.shape[0]
        )

    def scan(self, const uint8_t[:, ::1] gray):
        """Whether the window with each top left corner passes."""
        cdef int allocated
        cdef Py_ssize_t height = gray.shape[0], width = gray.shape[1]
        if not LC_WINDOW <= min(height, width) <= max(height, width) < 1 << 30:
            raise ValueError("the picture is smaller than the cascade's window")
        result = np.zeros((height - LC_WINDOW + 1, width - LC_WINDOW + 1), np.uint8)
        cdef uint8_t[:, ::1] passed = result
        with nogil:
            allocated = hot_scan(&self.cascade, &gray[0, 0], width, height, &passed[0, 0])
        if not allocated:
            raise MemoryError
        return result.view(bool)
