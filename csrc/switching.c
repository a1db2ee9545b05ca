#include "switching.h"

#include <math.h>
#include <stdlib.h>

#include "elementary.h"
#include "resample.h"

#define BLOCK 16 /* particles handled together, one a lane */

lc_normalize_fn LC_KERNEL(normalize);
lc_resample_fn LC_KERNEL(resample);

/* Move `mean` by `shift`, and return its mean square distance from `observed`. */
LC_INLINE float predict(float *restrict mean, const float *shift, const float *observed, int length)
{
    float sums[BLOCK] = {0};
    int i = 0;
    for (; i + BLOCK <= length; i += BLOCK) {
        LC_KEEP_LOOP
        for (int lane = 0; lane < BLOCK; lane++) {
            const float miss = observed[i + lane] - (mean[i + lane] += shift[i + lane]);
            sums[lane] += miss * miss;
        }
    }
    for (int lane = 0; i + lane < length; lane++) {
        const float miss = observed[i + lane] - (mean[i + lane] += shift[i + lane]);
        sums[lane] += miss * miss;
    }
    LC_UNROLL
    for (int half = BLOCK / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] += sums[lane + half];
    return sums[0] / (float)length;
}

typedef struct {
    double miss[BLOCK], variance[BLOCK], regime[BLOCK], draw[BLOCK];            /* in */
    double gain[BLOCK], mean_gain[BLOCK], backward[BLOCK], log_evidence[BLOCK]; /* out */
} lanes;

/* Weigh the regimes, and draw one into `regime`. */
LC_INLINE void choose(const lc_walk *walk, lanes *restrict l)
{
    const double switching = walk->switching, noise = walk->noise;
    double odds[LC_REGIMES][BLOCK], top[BLOCK], total[BLOCK] = {0};
    for (int p = 0; p < BLOCK; p++)
        top[p] = -INFINITY, l->mean_gain[p] = l->backward[p] = l->gain[p] = 0;
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double spread = l->variance[p] + walk->steps[r] + noise;
            odds[r][p] = -0.5 * walk->freedom * (lc_log(spread) + l->miss[p] / spread);
            top[p] = odds[r][p] > top[p] ? odds[r][p] : top[p];
        }
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double prior = switching / LC_REGIMES + (l->regime[p] == r ? 1 - switching : 0);
            total[p] += odds[r][p] = prior * lc_exp(odds[r][p] - top[p]);
        }
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double share = odds[r][p] / total[p], predicted = l->variance[p] + walk->steps[r];
            const double gain = predicted / (predicted + noise);
            l->mean_gain[p] += share * gain;
            l->backward[p] += share * l->variance[p] / predicted;
            l->gain[p] = l->draw[p] >= 0 ? gain : l->gain[p];
            l->regime[p] = l->draw[p] >= 0 ? r : l->regime[p];
            l->draw[p] -= share;
        }
    for (int p = 0; p < BLOCK; p++)
        l->log_evidence[p] = top[p] + lc_log(total[p]);
}

/* Returns 0 if memory ran out. `weights` has room for 2 * count + 1. */
static int resample(double *weights, uint64_t seed, float *particles, ptrdiff_t count, size_t row)
{
    int64_t *indices = malloc((size_t)count * (sizeof(int64_t) + row * sizeof(float)));
    if (!indices)
        return 0;
    float *copy = memcpy(indices + count, particles, (size_t)count * row * sizeof(float));
    LC_KERNEL(resample)(weights, count, LC_SYSTEMATIC, seed, weights + count, indices);
    for (ptrdiff_t p = 0; p < count; p++)
        memcpy(particles + (size_t)p * row, copy + (size_t)indices[p] * row, row * sizeof(float));
    free(indices);
    return 1;
}

int LC_KERNEL(switching)(const lc_walk *walk, const float *shift, const float *restrict observed,
                         uint64_t seed, float *restrict particles, ptrdiff_t count,
                         double *log_weights, float *restrict mean, lc_belief *belief)
{
    const int length = walk->length, row = LC_MEANS + length;
    const size_t blocks = (size_t)(count + BLOCK - 1) / BLOCK;
    lanes *all = malloc(blocks * sizeof(lanes) + (size_t)(2 * count + 1) * sizeof(double));
    if (!all)
        return 0;
    double *weights = (double *)(all + blocks);

    for (ptrdiff_t first = 0; first < count; first += BLOCK) {
        const int used = count - first < BLOCK ? (int)(count - first) : BLOCK;
        lanes *l = all + first / BLOCK;
        for (int p = 0; p < BLOCK; p++) {
            float *particle = particles + (first + (p < used ? p : 0)) * row;
            l->miss[p] = p < used ? predict(particle + LC_MEANS, shift, observed, length) : 0;
            l->variance[p] = particle[LC_VARIANCE], l->regime[p] = particle[LC_REGIME];
            l->draw[p] = lc_uniform(seed, (uint64_t)(first + p));
        }
        choose(walk, l);
        for (int p = 0; p < used; p++)
            log_weights[first + p] += l->log_evidence[p];
    }
    const double effective = LC_KERNEL(normalize)(log_weights, count, weights);

    *belief = (lc_belief){0, 0};
    memset(mean, 0, (size_t)length * sizeof(float));
    for (ptrdiff_t p = 0; p < count; p++) {
        const lanes *l = all + p / BLOCK;
        float *particle = particles + p * row, *means = particle + LC_MEANS;
        const float gain = (float)l->gain[p % BLOCK];
        const float kept = (float)(weights[p] * (1 - l->mean_gain[p % BLOCK]));
        for (int i = 0; i < length; i++) {
            const float innovation = observed[i] - means[i];
            mean[i] -= kept * innovation;
            means[i] += gain * innovation;
        }
        particle[LC_VARIANCE] = (float)(gain * walk->noise);
        particle[LC_REGIME] = (float)l->regime[p % BLOCK];
        belief->variance += weights[p] * l->mean_gain[p % BLOCK] * walk->noise;
        belief->backward += weights[p] * l->backward[p % BLOCK];
    }
    for (int i = 0; i < length; i++)
        mean[i] += observed[i];

    int done = 1;
    if (effective < (double)count / 2) {
        done = resample(weights, ~seed, particles, count, (size_t)row);
        memset(log_weights, 0, (size_t)count * sizeof(double));
    }
    free(all);
    return done;
}
