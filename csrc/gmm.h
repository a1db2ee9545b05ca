/* The log-likelihood of many feature vectors under a Gaussian mixture with diagonal covariances. */
#ifndef LC_GMM_H
#define LC_GMM_H

#include <stddef.h>

#define LC_GMM_BLOCK 32

typedef struct {
    const double *weights;           /* (components), not negative */
    const double *means, *variances; /* (components, dimensions); variances are positive */
    ptrdiff_t components, dimensions;
} lc_mixture;

/* The doubles of scratch space that lc_gmm needs. */
static inline size_t lc_gmm_scratch(const lc_mixture *m)
{
    return (size_t)(m->components * (m->dimensions + 1) +
                    (m->components + m->dimensions) * LC_GMM_BLOCK);
}

/* `features` is (count, dimensions), of floats if `single` and otherwise of doubles.
 * A NaN feature gives NaN, and an infinite one -infinity. */
typedef void lc_gmm_fn(const lc_mixture *mixture, const void *features, int single, ptrdiff_t count,
                       double *scratch, double *out);

#endif
