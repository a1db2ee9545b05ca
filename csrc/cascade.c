#include "cascade.h"

#include <math.h>
#include <stdlib.h>

#include "isa.h"

#define RUN 16 /* neighboring windows that go through the stages together, one a lane */

/* Sums wrap around at 2^32, which leaves the sum over any one window right. */
static void integrate(const uint8_t *gray, int width, int height, uint32_t *sums, uint32_t *squares)
{
    for (ptrdiff_t y = 0; y < height; y++) {
        uint32_t sum = 0, square = 0;
        for (ptrdiff_t x = 0; x < width; x++) {
            const uint32_t value = gray[y * width + x];
            const ptrdiff_t above = y * (width + 1) + x + 1;
            sums[above + width + 1] = sums[above] + (sum += value);
            squares[above + width + 1] = squares[above] + (square += value * value);
        }
    }
}

LC_INLINE float window_mean(const uint32_t *integral, ptrdiff_t stride)
{
    const uint32_t *bottom = integral + LC_WINDOW * stride;
    const uint32_t sum = bottom[LC_WINDOW] - bottom[0] - integral[LC_WINDOW] + integral[0];
    return (float)(int32_t)sum * (1.0f / (LC_WINDOW * LC_WINDOW));
}

typedef struct {
    ptrdiff_t offset;
    uint32_t weight;
} tap;

/* Run the first `count` windows of a run. Returns how many stages the best of them passed. */
static int run_stages(const lc_cascade *cascade, const tap *taps, const uint32_t *sums,
                      const uint32_t *squares, ptrdiff_t stride, int count, uint8_t *passed)
{
    float contrast[RUN], votes[RUN];
    LC_KEEP_LOOP
    for (int i = 0; i < RUN; i++) {
        const float mean = window_mean(sums + i, stride);
        const float variance = window_mean(squares + i, stride) - mean * mean;
        contrast[i] = sqrtf(variance > 0 ? variance : 0) + 2;
        votes[i] = i < count ? 0 : -INFINITY;
    }
    for (int stage = 0, s = 0; stage < cascade->stages; stage++) {
        for (; s < cascade->stage_ends[stage]; s++, taps += LC_TAPS) {
            const float *stump = cascade->stumps + 3 * s;
            const float threshold = stump[0], below = stump[1], above = stump[2];
            LC_KEEP_LOOP
            for (int i = 0; i < RUN; i++) {
                uint32_t feature = 0;
                LC_UNROLL
                for (int t = 0; t < LC_TAPS; t++)
                    feature += taps[t].weight * sums[taps[t].offset + i];
                votes[i] += (float)(int32_t)feature < threshold * contrast[i] ? below : above;
            }
        }
        const float floor = cascade->stage_floors[stage];
        int alive = 0;
        LC_KEEP_LOOP
        for (int i = 0; i < RUN; i++) {
            alive |= votes[i] >= floor;
            votes[i] = votes[i] >= floor ? votes[i] : -INFINITY;
        }
        if (!alive)
            return stage;
    }
    for (int i = 0; i < count; i++)
        passed[i] = votes[i] > -INFINITY;
    return cascade->stages;
}

int LC_KERNEL(scan)(const lc_cascade *cascade, const uint8_t *gray, int width, int height,
                    uint8_t *passed)
{
    const ptrdiff_t stride = (ptrdiff_t)width + 1, area = stride * (height + 1);
    const ptrdiff_t columns = width - LC_WINDOW + 1, rows = height - LC_WINDOW + 1;
    const ptrdiff_t tap_count = (ptrdiff_t)cascade->stage_ends[cascade->stages - 1] * LC_TAPS;
    const int promising = cascade->stages < 6 ? cascade->stages : 6;
    uint32_t *sums =
        calloc(2 * (size_t)area + RUN, sizeof *sums); /* a last run reads past its row */
    tap *taps = malloc((size_t)tap_count * sizeof *taps);
    const int allocated = sums && taps;
    if (allocated) {
        integrate(gray, width, height, sums, sums + area);
        for (ptrdiff_t t = 0; t < tap_count; t++) {
            const int32_t *given = cascade->taps + 3 * t;
            taps[t] = (tap){given[1] * stride + given[0], (uint32_t)given[2]};
        }
        for (ptrdiff_t top = 0; top < rows; top += 2)
            for (ptrdiff_t x = 0; x < columns; x += RUN) {
                const int count = columns - x < RUN ? (int)(columns - x) : RUN;
                for (ptrdiff_t y = top; y < top + 2 && y < rows; y++) {
                    const uint32_t *corner = sums + y * stride + x;
                    if (run_stages(cascade, taps, corner, corner + area, stride, count,
                                   passed + y * columns + x) < promising)
                        break;
                }
            }
    }
    free(sums);
    free(taps);
    return allocated;
}
