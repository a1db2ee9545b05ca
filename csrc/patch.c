#include "patch.h"

#define BATCH 64 /* points whose places are worked out together, in a loop that vectorizes */

static inline float clamped(float value, float last)
{
    value = value > 0 ? value : 0;
    return value < last ? value : last;
}

void lc_patch(const float *pixels, int width, int height, const float *points, ptrdiff_t count,
              float gain, float *out)
{
    /* A cell has four pixels, which are the same ones twice in a picture one pixel wide or high. */
    const int last_x = width > 1 ? width - 2 : 0, last_y = height > 1 ? height - 2 : 0;
    const ptrdiff_t right = width > 1 ? 3 : 0, down = height > 1 ? 3 * (ptrdiff_t)width : 0;
    for (ptrdiff_t first = 0; first < count; first += BATCH) {
        const int length = count - first < BATCH ? (int)(count - first) : BATCH;
        const float *places = points + 2 * first;
        int cells[BATCH];
        float across[BATCH], below[BATCH];
        for (int i = 0; i < length; i++) {
            const float x = clamped(places[2 * i], (float)(width - 1));
            const float y = clamped(places[2 * i + 1], (float)(height - 1));
            const int column = (int)x < last_x ? (int)x : last_x;
            const int row = (int)y < last_y ? (int)y : last_y;
            cells[i] = row * width + column;
            across[i] = x - (float)column;
            below[i] = y - (float)row;
        }
        for (int i = 0; i < length; i++) {
            const float *top = pixels + 3 * (ptrdiff_t)cells[i], *bottom = top + down;
            float values[3];
            for (int c = 0; c < 3; c++) {
                const float upper = top[c] + across[i] * (top[right + c] - top[c]);
                const float lower = bottom[c] + across[i] * (bottom[right + c] - bottom[c]);
                values[c] = gain * (upper + below[i] * (lower - upper));
            }
            for (int c = 0; c < 3; c++)
                out[3 * (first + i) + c] = values[c];
        }
    }
}
