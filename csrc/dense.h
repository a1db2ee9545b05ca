/* One layer of a deep belief network, for a few inputs at a time. BLAS would copy the weights in
 * every call, which takes longer than so small a product. */
#ifndef LC_DENSE_H
#define LC_DENSE_H

#include <stddef.h>

typedef struct {
    const float *weights; /* (inputs, outputs) */
    const float *bias;    /* (outputs) */
    ptrdiff_t inputs, outputs;
    int logistic; /* whether the units are logistic, or else linear */
} lc_dense_layer;

/* Fill `out`, (rows, outputs), from `in`, (rows, inputs). */
typedef void lc_dense_fn(const lc_dense_layer *layer, const float *in, ptrdiff_t rows, float *out);

#endif
