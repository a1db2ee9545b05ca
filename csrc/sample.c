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

LC_INLINE float byte_of(uint32_t word, int index)
{
    return (float)(int32_t)(word >> 8 * index & 255);
}

/* Add one bilinear tap to each of `count` sums. Three loops, so that the two with the arithmetic
 * vectorize and only the loads stay scalar. Words are little-endian. */
LC_INLINE void add_taps(const lc_plane *plane, int channels, float x, float y, float dx, float dy,
                        int count, ptrdiff_t ahead, float (*restrict sums)[RUN])
{
    const int32_t stride = plane->row_stride, last_x = plane->width - 1, last_y = plane->height - 1;
    int32_t offset[RUN];
    float right[RUN], down[RUN];
    uint32_t words[4][RUN];

    for (int i = 0; i < count; i++) {
        float u = clamp(x + dx * (float)i, (float)last_x),
              v = clamp(y + dy * (float)i, (float)last_y);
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
    for (int i = 0; ahead && i < count; i += 4)
        for (int row = 0; row < 2; row++)
            LC_PREFETCH((uintptr_t)plane->data + (uintptr_t)(offset[i] + row * stride + ahead));
    const int second = channels == 1 ? 0 : 2;
    LC_UNROLL
    for (int c = 0; c < channels; c++)
        for (int i = 0; i < count; i++) {
            float top = byte_of(words[0][i], c), bottom = byte_of(words[1][i], c);
            top += right[i] * (byte_of(words[second][i], c + 1) - top);
            bottom += right[i] * (byte_of(words[second + 1][i], c + 1) - bottom);
            sums[c][i] += top + down[i] * (bottom - top);
        }
}

/* Window pixels (x, y) to (x + count - 1, y) of one plane. `m` maps them into the plane. */
static void sample_run(const lc_plane *plane, const float m[6], int x, int y, int count,
                       float (*restrict sums)[RUN])
{
    const float step_squared = fabsf(m[0] * m[4] - m[1] * m[3]);
    const int taps = step_squared > 36 ? 3 : step_squared > 2 ? 2 : 1;
    /* A frame is seldom in the cache, so ask early for the bytes of a later row. */
    const float down = clamp(AHEAD * m[4] + 99, 198) - 99,
                across = clamp(AHEAD * m[1] + 99, 198) - 99;
    const ptrdiff_t ahead =
        (ptrdiff_t)down * plane->row_stride + (ptrdiff_t)across * plane->channels;
    const float spacing = 1.0f / (float)taps;
    for (int j = 0; j < taps; j++)
        for (int i = 0; i < taps; i++) {
            float u = (float)x + ((float)i + 0.5f) * spacing - 0.5f;
            float v = (float)y + ((float)j + 0.5f) * spacing - 0.5f;
            float from_x = m[0] * u + m[1] * v + m[2], from_y = m[3] * u + m[4] * v + m[5];
            if (plane->channels == 1)
                add_taps(plane, 1, from_x, from_y, m[0], m[3], count, i ? 0 : ahead, sums);
            else
                add_taps(plane, 3, from_x, from_y, m[0], m[3], count, i ? 0 : ahead, sums);
        }
    for (int c = 0; c < plane->channels; c++)
        for (int i = 0; i < count; i++)
            sums[c][i] *= spacing * spacing;
}

void LC_KERNEL(sample)(const lc_picture *picture, const double warp[6], int width, int height,
                       float *out, ptrdiff_t out_stride)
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
            float sums[3][RUN] = {{0}};
            for (int p = 0, c = 0; p < picture->plane_count; c += picture->planes[p++].channels)
                sample_run(&picture->planes[p], maps[p], x, y, count, sums + c);
            float *restrict rgb = out + y * out_stride + 3 * (ptrdiff_t)x;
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

void LC_KERNEL(standardize)(float *window, int width, int height, ptrdiff_t stride)
{
    const int length = 3 * width;
    float sums[SPAN] = {0}, squares[SPAN] = {0}, means[SPAN];
    for (int y = 0; y < height; y++)
        for (int start = 0; start < length; start += SPAN) {
            const float *values = window + y * stride + start;
            const int count = length - start < SPAN ? length - start : SPAN;
            for (int i = 0; i < count; i++) {
                float centered = values[i] - 128;
                sums[i] += centered;
                squares[i] += centered * centered;
            }
        }

    const double pixels = (double)width * height;
    double variance = 0;
    for (int c = 0; c < 3; c++) {
        double mean = 0;
        for (int i = c; i < SPAN; i += 3) {
            mean += sums[i] / pixels;
            variance += squares[i] / pixels / 3;
        }
        variance -= mean * mean / 3;
        for (int i = c; i < SPAN; i += 3)
            means[i] = (float)(mean + 128);
    }
    const float gain = (float)(1 / (sqrt(variance > 0 ? variance : 0) + 4));

    for (int y = 0; y < height; y++)
        for (int start = 0; start < length; start += SPAN) {
            float *values = window + y * stride + start;
            const int count = length - start < SPAN ? length - start : SPAN;
            for (int i = 0; i < count; i++)
                values[i] = (values[i] - means[i]) * gain;
        }
}
