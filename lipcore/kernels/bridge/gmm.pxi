from libc.math cimport INFINITY

cdef extern from "gmm.h" nogil:
    ctypedef struct lc_mixture:
        const double *weights
        const double *means
        const double *variances
        ptrdiff_t components, dimensions
    size_t lc_gmm_scratch(const lc_mixture *)
    void hot_gmm "hot->gmm"(const lc_mixture *, const void *, int, ptrdiff_t, double *, double *)

ctypedef fused real:
    float
    double


def gmm(
    const real[:, ::1] features,
    const double[::1] weights,
    const double[:, ::1] means,
    const double[:, ::1] variances,
):
    """The log-likelihood of each row of ``features``."""
    if not (
        0 < weights.shape[0] == means.shape[0] == variances.shape[0]
        and 0 < features.shape[1] == means.shape[1] == variances.shape[1]
    ):
        raise ValueError("expected features (..., D), weights (K,), means and variances (K, D)")
    cdef double total = 0
    cdef ptrdiff_t k, d
    for k in range(means.shape[0]):
        if not 0 <= weights[k] < INFINITY:
            raise ValueError("weights must be finite and not negative")
        total += weights[k]
        for d in range(means.shape[1]):
            if not (-INFINITY < means[k, d] < INFINITY and 1e-300 <= variances[k, d] < INFINITY):
                raise ValueError("weights, means and variances must be finite; variances above 0")
    if total == 0:
        raise ValueError("the weights must not all be 0")
    cdef lc_mixture mixture = lc_mixture(
        &weights[0], &means[0, 0], &variances[0, 0], means.shape[0], means.shape[1]
    )
    result = np.empty(features.shape[0])
    cdef double[::1] out = result, scratch = np.empty(lc_gmm_scratch(&mixture))
    if out.shape[0]:
        with nogil:
            hot_gmm(&mixture, &features[0, 0], real is float, out.shape[0], &scratch[0], &out[0])
    return result
