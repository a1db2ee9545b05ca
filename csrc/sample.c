#include "sample.h"

#include <math.h>
#include <string.h>

#include "isa.h"

#define RUN 64  /* window pixels handled together */
#define AHEAD 3 /* window rows */

LC_INLINE float clamp(float value, float high)
{
    value = value > 0 ? value : 0; /* in this order NaN becomes 0 */
    return value < high ? value : high;
}

/* Where taps lie in a pixel, for 1, 2 and 4 of them. No two share a row or a column, so level and
 * upright edges come out as smooth as from a grid of their number squared. */
static const float TAPS[7][2] = {
    {0, 0},           {-0.25f, -0.25f}, {0.25f, 0.25f}, {-0.125f, -0.375f}, {0.375f, -0.125f},
    {0.125f, 0.375f}, {-0.375f, 0.125f}};

/* A word's byte times 256^index: leaving it in place saves a shift. */
LC_INLINE float byte_of(uint32_t word, int index)
{
    return (float)(int32_t)(word & 255u << 8 * index);
}

/* Add a share of one bilinear tap to each of `count` sums. Three loops, so that the two with the
 * arithmetic vectorize and only the loads stay scalar. Words are little-endian. */
LC_INLINE void add_taps(const lc_plane *plane, int channels, const float *xs, const float *ys,
                        float dx, float dy, int count, ptrdiff_t ahead, float share,
                        float (*restrict sums)[RUN])
{
    const int32_t stride = plane->row_stride, last_x = plane->width - 1, last_y = plane->height - 1;
    int32_t offset[RUN];
    float right[RUN], down[RUN];
    uint32_t words[4][RUN];

    for (int i = 0; i < count; i++) {
        float u = clamp(xs[i] + dx, (float)last_x), v = clamp(ys[i] + dy, (float)last_y);
        int32_t column = (int32_t)u, row = (int32_t)v;
        column = column < last_x - 1 ? column : last_x - 1;
        row = row < last_y - 1 ? row : last_y - 1;
        right[i] = u - (float)column;
        down[i] = v - (float)row;
        offset[i] = row * stride + column * channels;
    }
    for (int i = 0; i < count; i++)
        for (int row = 0; row < 2; row++) {
            const uint8_t *pair = plane->data + offset[i] + row * stride;
            if (channels == 1) {
                uint16_t both;
                memcpy(&both, pair, 2);
                words[row][i] = both;
            } else { /* bytes 0-3 and 2-5: nothing past the pair is read */
                memcpy(&words[row][i], pair, 4);
                memcpy(&words[2 + row][i], pair + 2, 4);
            }
        }
    for (int i = 0; ahead && i < count; i += 8)
        for (int row = 0; row < 2; row++)
            LC_PREFETCH((uintptr_t)plane->data + (uintptr_t)(offset[i] + row * stride + ahead));
    const int second = channels == 1 ? 0 : 2;
    for (int i = 0; i < count; i++) {
        const float low = share * down[i], high = share - low;
        const float low_right = low * right[i], high_right = high * right[i];
        LC_UNROLL
        for (int c = 0; c < channels; c++)
            sums[c][i] += ((high - high_right) * byte_of(words[0][i], c) +
                           (low - low_right) * byte_of(words[1][i], c) +
                           high_right * byte_of(words[second][i] >> 8, c) +
                           low_right * byte_of(words[second + 1][i] >> 8, c)) *
                          (1.0f / (float)(1 << 8 * c));
    }
}

/* The window pixels at `xs`, `ys` of one plane. `m` maps them into the plane. A frame is seldom in
 * the cache, so ask early for the bytes that lie `rows_ahead` further down the window. */
static void sample_run(const lc_plane *plane, const float m[6], const float *xs, const float *ys,
                       int count, float rows_ahead, float (*restrict sums)[RUN])
{
    const float step_squared = fabsf(m[0] * m[4] - m[1] * m[3]);
    const int taps = step_squared > 10 ? 4 : step_squared > 2 ? 2 : 1;
    const float down = clamp(rows_ahead * m[4] + 99, 198) - 99,
                across = clamp(rows_ahead * m[1] + 99, 198) - 99;
    const ptrdiff_t ahead =
        (ptrdiff_t)down * plane->row_stride + (ptrdiff_t)across * plane->channels;
    const float share = 1.0f / (float)taps;
    float from_x[RUN], from_y[RUN];
    for (int i = 0; i < count; i++) {
        from_x[i] = m[0] * xs[i] + m[1] * ys[i] + m[2];
        from_y[i] = m[3] * xs[i] + m[4] * ys[i] + m[5];
    }
    for (int t = taps - 1; t < 2 * taps - 1; t++) {
        const float dx = m[0] * TAPS[t][0] + m[1] * TAPS[t][1];
        const float dy = m[3] * TAPS[t][0] + m[4] * TAPS[t][1];
        if (plane->channels == 1)
            add_taps(plane, 1, from_x, from_y, dx, dy, count, ahead, share, sums);
        else
            add_taps(plane, 3, from_x, from_y, dx, dy, count, ahead, share, sums);
    }
}

void LC_KERNEL(sample)(const lc_picture *picture, const double warp[6], const float *places,
                       int width, int height, float *out)
{
    float maps[3][6], color[12];
    memcpy(color, picture->color, sizeof color);
    for (int p = 0; p < picture->plane_count; p++)
        for (int r = 0; r < 2; r++) {
            const double *row = picture->planes[p].from_picture + 3 * r;
            for (int c = 0; c < 3; c++)
                maps[p][3 * r + c] =
                    (float)(row[0] * warp[c] + row[1] * warp[3 + c] + (c == 2 ? row[2] : 0));
        }

    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += RUN) {
            const int count = width - x < RUN ? width - x : RUN;
            float sums[3][RUN] = {{0}}, xs[RUN], ys[RUN];
            const float *given = places ? places + 2 * (ptrdiff_t)y * width + x : NULL;
            for (int i = 0; i < count; i++) {
                xs[i] = given ? given[i] : (float)(x + i);
                ys[i] = given ? given[width + i] : (float)y;
            }
            for (int p = 0, c = 0; p < picture->plane_count; c += picture->planes[p++].channels)
                sample_run(&picture->planes[p], maps[p], xs, ys, count, places ? 0 : AHEAD,
                           sums + c);
            float *restrict rgb = out + 3 * ((ptrdiff_t)y * width + x);
            for (int i = 0; i < count; i++) {
                LC_UNROLL
                for (int c = 0; c < 3; c++) {
                    const float *k = color + 4 * c;
                    rgb[3 * i + c] = clamp(
                        k[0] * sums[0][i] + k[1] * sums[1][i] + k[2] * sums[2][i] + k[3], 255);
                }
            }
        }
}

/* 16 RGB pixels: whole vectors on every instruction set, with each lane on one channel. */
#define SPAN 48

void LC_KERNEL(standardize)(float *window, ptrdiff_t pixels)
{
    const ptrdiff_t length = 3 * pixels;
    float sums[SPAN] = {0}, squares[SPAN] = {0}, means[SPAN];
    for (ptrdiff_t start = 0; start < length; start += SPAN) {
        const float *values = window + start;
        const int count = length - start < SPAN ? (int)(length - start) : SPAN;
        for (int i = 0; i < count; i++) {
            float centered = values[i] - 128;
            sums[i] += centered;
            squares[i] += centered * centered;
        }
    }

    double variance = 0;
    for (int c = 0; c < 3; c++) {
        double mean = 0;
        for (int i = c; i < SPAN; i += 3) {
            mean += sums[i] / (double)pixels;
            variance += squares[i] / (double)pixels / 3;
        }
        variance -= mean * mean / 3;
        for (int i = c; i < SPAN; i += 3)
            means[i] = (float)(mean + 128);
    }
    const float gain = (float)(1 / (sqrt(variance > 0 ? variance : 0) + 4));

    for (ptrdiff_t start = 0; start < length; start += SPAN) {
        float *values = window + start;
        const int count = length - start < SPAN ? (int)(length - start) : SPAN;
        for (int i = 0; i < count; i++)
            values[i] = (values[i] - means[i]) * gain;
    }
}
