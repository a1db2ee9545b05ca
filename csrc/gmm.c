#include "gmm.h"

#include <math.h>

#include "elementary.h"

#define BLOCK LC_GMM_BLOCK

/* Copy `count` vectors into one row for each dimension. */
LC_INLINE void transpose(const void *features, int single, ptrdiff_t first, ptrdiff_t count,
                         ptrdiff_t dimensions, double *restrict rows)
{
    const float *floats = features;
    const double *doubles = features;
    for (ptrdiff_t i = 0; i < count; i++)
        for (ptrdiff_t d = 0; d < dimensions; d++) {
            const ptrdiff_t at = (first + i) * dimensions + d;
            rows[d * BLOCK + i] = single ? floats[at] : doubles[at];
        }
}

/* Color features have one to three dimensions; as constants they let the copy vectorize. */
LC_INLINE void load(const void *features, int single, ptrdiff_t first, ptrdiff_t count,
                    ptrdiff_t dimensions, double *restrict rows)
{
    switch (dimensions) {
    case 1: transpose(features, single, first, count, 1, rows); break;
    case 2: transpose(features, single, first, count, 2, rows); break;
    case 3: transpose(features, single, first, count, 3, rows); break;
    default: transpose(features, single, first, count, dimensions, rows);
    }
}

void LC_KERNEL(gmm)(const lc_mixture *mixture, const void *features, int single, ptrdiff_t count,
                    double *scratch, double *out)
{
    const ptrdiff_t components = mixture->components, dimensions = mixture->dimensions;
    double *restrict rows = scratch, *restrict terms = rows + dimensions * BLOCK;
    double *restrict constants = terms + components * BLOCK, *restrict factors =
                                                                 constants + components;

    memset(rows, 0, (size_t)dimensions * BLOCK * sizeof *rows);
    for (ptrdiff_t k = 0; k < components; k++) {
        constants[k] = log(mixture->weights[k]);
        for (ptrdiff_t at = k * dimensions; at < (k + 1) * dimensions; at++) {
            constants[k] -= 0.5 * log(6.283185307179586 * mixture->variances[at]);
            factors[at] = -0.5 / mixture->variances[at];
        }
    }

    for (ptrdiff_t first = 0; first < count; first += BLOCK) {
        const ptrdiff_t length = count - first < BLOCK ? count - first : BLOCK;
        double largest[BLOCK], sums[BLOCK];
        if (single)
            load(features, 1, first, length, dimensions, rows);
        else
            load(features, 0, first, length, dimensions, rows);

        for (int i = 0; i < BLOCK; i++)
            largest[i] = -INFINITY, sums[i] = 0;
        for (ptrdiff_t k = 0; k < components; k++) {
            double term[BLOCK];
            for (int i = 0; i < BLOCK; i++)
                term[i] = constants[k];
            for (ptrdiff_t d = 0; d < dimensions; d++) {
                const double mean = mixture->means[k * dimensions + d],
                             factor = factors[k * dimensions + d];
                for (int i = 0; i < BLOCK; i++) {
                    const double offset = rows[d * BLOCK + i] - mean;
                    term[i] += factor * offset * offset;
                }
            }
            for (int i = 0; i < BLOCK; i++) {
                terms[k * BLOCK + i] = term[i];
                largest[i] = largest[i] > term[i] ? largest[i] : term[i]; /* NaN gets through */
            }
        }
        for (ptrdiff_t k = 0; k < components; k++)
            for (int i = 0; i < BLOCK; i++)
                sums[i] += lc_exp(terms[k * BLOCK + i] - largest[i]);
        for (ptrdiff_t i = 0; i < length; i++)
            out[first + i] = largest[i] + lc_log(sums[i] > 1 ? sums[i] : 1);
    }
}
