#include "resample.h"

#include <math.h>

#include "elementary.h"

#define WAYS 16 /* independent partial results: the compiler may not reorder a sum by itself */

double LC_KERNEL(normalize)(const double *restrict log_weights, ptrdiff_t count,
                            double *restrict weights)
{
    double tops[WAYS], sums[WAYS] = {0}, squares[WAYS] = {0}, top = -INFINITY, sum = 0, square = 0;
    for (int w = 0; w < WAYS; w++)
        tops[w] = -INFINITY;
    for (ptrdiff_t first = 0; first < count; first += WAYS)
        for (ptrdiff_t w = 0, ways = count - first < WAYS ? count - first : WAYS; w < ways; w++)
            tops[w] = log_weights[first + w] > tops[w] ? log_weights[first + w] : tops[w];
    for (int w = 0; w < WAYS; w++)
        top = tops[w] > top ? tops[w] : top;

    if (isinf(top))
        for (ptrdiff_t i = 0; i < count; i++)
            weights[i] = top < 0 || log_weights[i] == top;
    else
        for (ptrdiff_t i = 0; i < count; i++)
            weights[i] = lc_exp(log_weights[i] - top);

    for (ptrdiff_t first = 0; first < count; first += WAYS)
        for (ptrdiff_t w = 0, ways = count - first < WAYS ? count - first : WAYS; w < ways; w++) {
            sums[w] += weights[first + w];
            squares[w] += weights[first + w] * weights[first + w];
        }
    for (int w = 0; w < WAYS; w++)
        sum += sums[w], square += squares[w];
    for (ptrdiff_t i = 0; i < count; i++)
        weights[i] *= 1 / sum;
    return sum * sum / square;
}

void LC_KERNEL(average)(const double *weights, const float *restrict rows, ptrdiff_t count,
                        ptrdiff_t length, float *restrict mean)
{
    /* Summing differences from the first row keeps the precision of large coordinates. */
    memset(mean, 0, (size_t)length * sizeof *mean);
    for (ptrdiff_t p = 1; p < count; p++) {
        const float weight = weights[p] > 1e-20 ? (float)weights[p] : 0;
        for (ptrdiff_t i = 0; i < length; i++)
            mean[i] += weight * (rows[p * length + i] - rows[i]);
    }
    for (ptrdiff_t i = 0; i < length; i++)
        mean[i] += rows[i];
}

/* The schemes below replace each weight by the number of draws up to and including its particle. */

/* One point in each of `count` equal strata, at a shared or an own offset. */
static void draw_strata(double *weights, ptrdiff_t count, int shared, uint64_t seed)
{
    double total = 0;
    for (ptrdiff_t i = 0; i + 1 < count; i += 2) { /* in pairs, half as many sums wait in line */
        const double both = weights[i] + weights[i + 1];
        weights[i] += total;
        weights[i + 1] = total += both;
    }
    if (count % 2)
        weights[count - 1] = total += weights[count - 1];
    const double scale = (double)count / total, offset = lc_uniform(seed, 0);
    for (ptrdiff_t i = 0; i < count; i++) {
        const double place = weights[i] < total ? weights[i] * scale : (double)count;
        const double stratum = (double)(int32_t)place;
        weights[i] =
            stratum + ((shared ? offset : lc_uniform(seed, (uint64_t)stratum)) < place - stratum);
    }
}

/* Independent points. Sums of exponential gaps are uniform points that come already sorted.
 * With `residual`, each particle first gets the whole part of its expected count. */
static void draw_independent(double *weights, ptrdiff_t count, int residual, uint64_t seed,
                             double *points)
{
    const double scale = (double)count * (1 + 1e-12); /* an expected 0.999... is a rounded 1 */
    double total = 0, copies = 0, reach = 0, mass = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const double whole = residual ? (double)(int32_t)(weights[i] * scale) : 0;
        copies += whole, total += weights[i] * scale - whole;
    }
    const ptrdiff_t draws = count - (ptrdiff_t)copies;
    for (ptrdiff_t j = 0; j <= draws; j++)
        points[j] = -lc_log(lc_uniform(seed, (uint64_t)j));
    for (ptrdiff_t j = 0; j <= draws; j++)
        points[j] = reach += points[j];

    copies = 0;
    for (ptrdiff_t i = 0, j = 0; i < count; i++) {
        const double whole = residual ? (double)(int32_t)(weights[i] * scale) : 0;
        copies += whole, mass += weights[i] * scale - whole;
        while (j < draws && points[j] * total <= mass * reach)
            j++;
        weights[i] = copies + (double)j;
    }
}

void LC_KERNEL(resample)(double *weights, ptrdiff_t count, lc_scheme scheme, uint64_t seed,
                         double *scratch, int64_t *indices)
{
    ptrdiff_t last = count - 1;
    while (last > 0 && weights[last] == 0)
        last--;
    if (scheme == LC_SYSTEMATIC)
        draw_strata(weights, count, 1, seed);
    else if (scheme == LC_STRATIFIED)
        draw_strata(weights, count, 0, seed);
    else
        draw_independent(weights, count, scheme == LC_RESIDUAL, seed, scratch);

    /* Mark where each particle's draws start, then carry the marks on: no branch to mispredict. */
    memset(indices, 0, (size_t)count * sizeof *indices);
    for (ptrdiff_t i = 0; i < last && weights[i] < (double)count; i++)
        indices[(ptrdiff_t)weights[i]] = i + 1;
    int64_t carried = 0;
    for (ptrdiff_t j = 0; j < count; j++)
        indices[j] = carried = indices[j] > carried ? indices[j] : carried;
}
