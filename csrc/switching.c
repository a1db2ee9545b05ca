#include "switching.h"

#include <math.h>

#include "elementary.h"

#define BLOCK 16 /* particles handled together, one a lane */

LC_INLINE float mean_square(const float *a, const float *b, ptrdiff_t length)
{
    lc_vector sums = {0};
    float lanes[LC_LANES], sum = 0;
    ptrdiff_t i = 0;
    for (; i + LC_LANES <= length; i += LC_LANES) {
        const lc_vector difference = *(const lc_vector *)(a + i) - *(const lc_vector *)(b + i);
        sums += difference * difference;
    }
    memcpy(lanes, &sums, sizeof lanes);
    for (int lane = 0; i > 0 && lane < LC_LANES; lane++)
        sum += lanes[lane];
    for (; i < length; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum / (float)length;
}

typedef struct {
    double miss[BLOCK], variance[BLOCK], regime[BLOCK], draw[BLOCK];            /* in */
    double gain[BLOCK], mean_gain[BLOCK], backward[BLOCK], log_evidence[BLOCK]; /* out */
} lanes;

/* Weigh the regimes of one group, draw one, and update `variance` and `regime`. */
LC_INLINE void choose(const lc_walk *walk, const lc_group *group, lanes *restrict l)
{
    const double switching = walk->switching, pace = walk->scale * walk->elapsed;
    const double noise = walk->scale * group->noise;
    double odds[LC_REGIMES][BLOCK], top[BLOCK], total[BLOCK] = {0};
    for (int p = 0; p < BLOCK; p++)
        top[p] = -INFINITY, l->mean_gain[p] = l->backward[p] = l->gain[p] = 0;
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double spread = l->variance[p] + pace * group->steps[r] + noise;
            odds[r][p] = -0.5 * group->freedom * (lc_log(spread) + l->miss[p] / spread);
            top[p] = odds[r][p] > top[p] ? odds[r][p] : top[p];
        }
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double prior = switching / LC_REGIMES + (l->regime[p] == r ? 1 - switching : 0);
            total[p] += odds[r][p] = prior * lc_exp(odds[r][p] - top[p]);
        }
    for (int r = 0; r < LC_REGIMES; r++)
        for (int p = 0; p < BLOCK; p++) {
            const double share = odds[r][p] / total[p],
                         predicted = l->variance[p] + pace * group->steps[r];
            const double gain = predicted / (predicted + noise);
            l->mean_gain[p] += share * gain;
            l->backward[p] += share * l->variance[p] / predicted;
            l->gain[p] = l->draw[p] >= 0 ? gain : l->gain[p];
            l->regime[p] = l->draw[p] >= 0 ? r : l->regime[p];
            l->draw[p] -= share;
        }
    for (int p = 0; p < BLOCK; p++) {
        l->variance[p] = l->gain[p] * noise;
        l->log_evidence[p] = top[p] + lc_log(total[p]);
    }
}

void LC_KERNEL(switching)(const lc_walk *walk, const float *observed, uint64_t seed,
                          float *particles, ptrdiff_t count, double *log_weights)
{
    const lc_group *groups = walk->groups;
    const ptrdiff_t group_count = walk->group_count, length = walk->length;
    const ptrdiff_t backward = length, means = backward + group_count, variances = means + length;
    const ptrdiff_t regimes = variances + group_count, row = regimes + group_count;

    for (ptrdiff_t first = 0; first < count; first += BLOCK) {
        const int used = count - first < BLOCK ? (int)(count - first) : BLOCK;
        for (ptrdiff_t g = 0, start = 0; g < group_count; start += (ptrdiff_t)groups[g++].length) {
            const ptrdiff_t size = (ptrdiff_t)groups[g].length;
            lanes l;
            for (int p = 0; p < BLOCK; p++) {
                const float *particle = particles + (first + (p < used ? p : 0)) * row;
                l.miss[p] = mean_square(observed + start, particle + means + start, size);
                l.variance[p] = particle[variances + g], l.regime[p] = particle[regimes + g];
                l.draw[p] = lc_uniform(seed, (uint64_t)(g * count + first + p));
            }
            choose(walk, &groups[g], &l);
            for (int p = 0; p < used; p++) {
                float *particle = particles + (first + p) * row;
                float *restrict report = particle + start, *restrict mean =
                                                               particle + means + start;
                const float gain = (float)l.gain[p], mean_gain = (float)l.mean_gain[p];
                for (ptrdiff_t i = 0; i < size; i++) {
                    const float innovation = observed[start + i] - mean[i];
                    report[i] = mean[i] + mean_gain * innovation;
                    mean[i] += gain * innovation;
                }
                particle[backward + g] = (float)l.backward[p];
                particle[variances + g] = (float)l.variance[p],
                                     particle[regimes + g] = (float)l.regime[p];
                log_weights[first + p] += l.log_evidence[p];
            }
        }
    }
}
