#include "jump.h"

#include <math.h>
#include <stdlib.h>

#define SIDE LC_GLANCE_SIDE
#define FLAT 5
#define NOISE 0.01f
#define STILL 0.03f /* gray levels; keeps the ratio of two still steps small */
#define UPPER 0.42f

/* Fill `change` with |b - a| in the box's rows, and return its mean in the box. */
static float differ(const lc_glance *a, const lc_glance *b, const int box[4],
                    float *restrict change)
{
    float columns[SIDE] = {0}, sum = 0;
    for (int row = box[1] * SIDE; row < box[3] * SIDE; row += SIDE)
        for (int x = 0; x < SIDE; x++)
            columns[x] += change[row + x] = fabsf(b->gray[row + x] - a->gray[row + x]);
    for (int x = box[0]; x < box[2]; x++)
        sum += columns[x];
    return sum / (float)((box[2] - box[0]) * (box[3] - box[1]));
}

static float deviation(const lc_glance *glance, const int box[4])
{
    const double area = (box[2] - box[0]) * (box[3] - box[1]);
    double sum = 0, square = 0;
    for (int y = box[1]; y < box[3]; y++)
        for (int i = y * SIDE + box[0]; i < y * SIDE + box[2]; i++)
            sum += glance->gray[i], square += (double)glance->gray[i] * glance->gray[i];
    return (float)sqrt(fmax(square / area - sum * sum / area / area, 0));
}

lc_jump_signs lc_jump(const lc_glance *const *glances, int count, int at, const int box[4],
                      float scale)
{
    lc_jump_signs signs = {.contrast = deviation(glances[at], box) + FLAT};
    float change[LC_GLANCE_CELLS], totals[LC_MOST_GLANCES], nearby = 0;
    float largest[LC_GLANCE_CELLS] = {0}, beside[LC_GLANCE_CELLS] = {0}, sum[LC_GLANCE_CELLS] = {0};
    for (int step = 0; step < count - 1; step++) {
        totals[step] = differ(glances[step], glances[step + 1], box, change);
        if (step != at)
            signs.largest = fmaxf(signs.largest, totals[step]);
        if (step > 0 && step != at && step - 1 != at) {
            const float one = totals[step - 1], other = totals[step];
            signs.stutter = fmaxf(signs.stutter, fmaxf(one, other) / (fminf(one, other) + STILL));
        }
        if (step == at || abs(step - at) > LC_NEARBY)
            continue;
        nearby++;
        for (int i = box[1] * SIDE; i < box[3] * SIDE; i++) {
            largest[i] = change[i] > largest[i] ? change[i] : largest[i];
            beside[i] = abs(step - at) == 1 && change[i] > beside[i] ? change[i] : beside[i];
            sum[i] += change[i];
        }
    }
    signs.size = scale * totals[at];
    const int first = at > 2 ? at - 2 : 0, last = at + 3 < count ? at + 3 : count - 1;
    const float across = differ(glances[first], glances[last], box, change);
    signs.stride = signs.size < across ? signs.size / across : 1;

    const int width = box[2] - box[0], height = box[3] - box[1], margin = width / 4;
    const int upper_rows = (int)ceilf(UPPER * (float)height);
    const float area = (float)(width * height), size = signs.size + 1e-6f;
    float net = 0, square = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const int i = (box[1] + y) * SIDE + box[0] + x;
            const float step = scale * (glances[at + 1]->gray[i] - glances[at]->gray[i]);
            const float counted = fabsf(step) - NOISE * signs.contrast;
            net += step, square += step * step;
            signs.abrupt += counted > 3 * beside[i] ? 1.f : 0.f;
            signs.unusual += counted * nearby > 4 * sum[i] ? 1.f : 0.f;
            if (counted > 2 * largest[i]) {
                signs.sudden++, signs.depth += fabsf(step);
                signs.upper += y < upper_rows && x >= margin && x < width - margin ? 1.f : 0.f;
            }
        }
    signs.depth /= signs.sudden > 0 ? signs.sudden : 1;
    signs.sudden /= area, signs.abrupt /= area, signs.unusual /= area;
    signs.upper /= (float)(upper_rows * (width - 2 * margin));
    signs.peak = sqrtf(square / area) / size;
    signs.balance = 1 - fabsf(net) / area / size;
    return signs;
}
