cdef extern from "dense.h" nogil:
    ctypedef struct lc_dense_layer:
        const float *weights
        const float *bias
        ptrdiff_t inputs, outputs
        int logistic
    void hot_dense "hot->dense"(const lc_dense_layer *, const float *, ptrdiff_t, float *)

cdef extern from "patch.h" nogil:
    void lc_patch(const float *, int, int, const float *, ptrdiff_t, float, float *)


def dense(
    const float[:, ::1] inputs, const float[:, ::1] weights, const float[::1] bias, *, bint logistic
):
    """A layer's (N, outputs) values for (N, inputs), as dense.h says. All are float32."""
    if inputs.shape[1] != weights.shape[0] or bias.shape[0] != weights.shape[1]:
        raise ValueError("the inputs, the weights and the bias do not fit each other")
    result = np.empty((inputs.shape[0], bias.shape[0]), np.float32)
    cdef float[:, ::1] out = result
    cdef lc_dense_layer layer = lc_dense_layer(
        &weights[0, 0], &bias[0], weights.shape[0], weights.shape[1], logistic
    )
    with nogil:
        hot_dense(&layer, &inputs[0, 0], inputs.shape[0], &out[0, 0])
    return result


def patches(const float[:, :, ::1] pixels, const float[:, :, ::1] points, float gain):
    """(N, 3 P): pixels at (N, P, 2) points as patch.h says, with each row then standardized."""
    cdef ptrdiff_t index, height = pixels.shape[0], width = pixels.shape[1], count = points.shape[1]
    if pixels.shape[2] != 3 or not 0 < height * width < 1 << 30:
        raise ValueError("pixels are (H, W, 3), and fewer than 2 ** 30")
    if count == 0 or points.shape[2] != 2:
        raise ValueError("points are (N, P, 2)")
    result = np.empty((points.shape[0], 3 * count), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        for index in range(points.shape[0]):
            lc_patch(
                &pixels[0, 0, 0], width, height, &points[index, 0, 0], count, gain, &out[index, 0]
            )
            hot_standardize(&out[index, 0], count)
    return result
