/* Weights and resampling for a particle filter. */
#ifndef LC_RESAMPLE_H
#define LC_RESAMPLE_H

#include <stddef.h>
#include <stdint.h>

typedef enum { LC_SYSTEMATIC, LC_STRATIFIED, LC_MULTINOMIAL, LC_RESIDUAL } lc_scheme;

/* Turn count >= 1 log weights into weights that sum to 1, and return the effective sample size.
 * NaN weighs nothing. Infinite weights share everything; if none has weight, all are equal. */
typedef double lc_normalize_fn(const double *log_weights, ptrdiff_t count, double *weights);

/* The weighted sum of `count` rows of `length` floats. */
typedef void lc_average_fn(const double *weights, const float *rows, ptrdiff_t count,
                           ptrdiff_t length, float *mean);

/* Draw `count` indices, in rising order, by normalized `weights`, which are overwritten.
 * A particle without weight is never drawn. `scratch` holds count + 1 doubles. */
typedef void lc_resample_fn(double *weights, ptrdiff_t count, lc_scheme scheme, uint64_t seed,
                            double *scratch, int64_t *indices);

#endif
