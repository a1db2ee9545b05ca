#include "sample.h"

#include <string.h>

#include "isa.h"

#define RUN 64  /* window pixels handled together; a run goes on from one row to the next */
#define AHEAD 3 /* window rows */
#define FARTHEST_AHEAD 99 /* picture pixels; the bound keeps a wild warp's offsets in range */
#define PREFETCH_EVERY 8  /* window pixels, which seldom span more than a cache line */

/* From these areas of a window pixel, in a plane's pixels, it gets 2 and 4 taps. */
#define TWO_TAPS 2
#define FOUR_TAPS 10

/* Where taps lie in a pixel, for 1, 2 and 4 of them. No two share a row or a column, so level and
 * upright edges come out as smooth as from a grid of their number squared. */
static const float TAPS[7][2] = {
    {0, 0},           {-0.25f, -0.25f}, {0.25f, 0.25f}, {-0.125f, -0.375f}, {0.375f, -0.125f},
    {0.125f, 0.375f}, {-0.375f, 0.125f}};

/* How a window lies on a plane. */
typedef struct {
    const lc_plane *plane;
    int twins;  /* 2 if the next plane lies just the same, as chroma planes do; else 1 */
    float m[6]; /* window x, y to the plane's */
    int taps;
    ptrdiff_t ahead; /* a frame is seldom in the cache: the bytes this far on are asked for early */
} view;

/* One bilinear tap for each pixel of a run. */
typedef struct {
    int32_t offset[RUN]; /* of the upper left one of its four samples */
    float right[RUN], down[RUN];
    int at_row_end;
} taps;

LC_INLINE float clamp(float value, float high)
{
    value = value > 0 ? value : 0; /* in this order NaN becomes 0 */
    return value < high ? value : high;
}

LC_INLINE void place_taps(const view *on, int channels, int tap, const float *restrict xs,
                          const float *restrict ys, taps *restrict at)
{
    const int32_t stride = on->plane->row_stride;
    const int32_t last_x = on->plane->width - 1, last_y = on->plane->height - 1;
    const float *m = on->m;
    const float dx = m[0] * TAPS[tap][0] + m[1] * TAPS[tap][1] + m[2];
    const float dy = m[3] * TAPS[tap][0] + m[4] * TAPS[tap][1] + m[5];
    int32_t beyond = 0;
    for (int i = 0; i < RUN; i++) {
        const float u = clamp(m[0] * xs[i] + m[1] * ys[i] + dx, (float)last_x);
        const float v = clamp(m[3] * xs[i] + m[4] * ys[i] + dy, (float)last_y);
        int32_t column = (int32_t)u, row = (int32_t)v;
        column = column < last_x - 1 ? column : last_x - 1;
        row = row < last_y - 1 ? row : last_y - 1;
        at->right[i] = u - (float)column;
        at->down[i] = v - (float)row;
        at->offset[i] = row * stride + column * channels;
        beyond |= last_x - 2 - column;
    }
    at->at_row_end = beyond < 0;
}

LC_INLINE void prefetch(const view *on, const uint8_t *data, const taps *at)
{
    const uintptr_t later = (uintptr_t)data + (uintptr_t)on->ahead;
    for (int i = 0; on->ahead && i < RUN; i += PREFETCH_EVERY) {
        LC_PREFETCH(later + (uintptr_t)at->offset[i]);
        LC_PREFETCH(later + (uintptr_t)(at->offset[i] + on->plane->row_stride));
    }
}

/* A word's byte times 256^index: leaving it in place saves a shift. Words are little-endian. */
LC_INLINE float byte_of(uint32_t word, int index)
{
    return (float)(int32_t)(word & 255u << 8 * index);
}

/* Add a tap of one channel to each sum. The loads are a loop of their own, which stays scalar, so
 * that the arithmetic vectorizes. */
LC_INLINE void add_single(const uint8_t *data, ptrdiff_t stride, const taps *restrict at,
                          float *restrict sums)
{
    uint32_t squares[RUN];
    LC_UNROLL
    for (int i = 0; i < RUN; i++) {
        uint16_t upper, lower;
        const uint8_t *corner = LC_SCALAR(data + at->offset[i]);
        memcpy(&upper, corner, 2), memcpy(&lower, corner + stride, 2);
        squares[i] = upper | (uint32_t)lower << 16;
    }
    for (int i = 0; i < RUN; i++) {
        const float a = byte_of(squares[i], 0), b = byte_of(squares[i] >> 8, 0);
        const float c = byte_of(squares[i] >> 16, 0), d = byte_of(squares[i] >> 24, 0);
        const float upper = a + (b - a) * at->right[i], lower = c + (d - c) * at->right[i];
        sums[i] += upper + (lower - upper) * at->down[i];
    }
}

/* The same for three interleaved channels. Channel c's sums are 256^c times too large. */
LC_INLINE void add_triple(const uint8_t *data, ptrdiff_t stride, const taps *restrict at,
                          float (*restrict sums)[RUN])
{
    uint64_t pairs[2][RUN];
    for (int row = 0; row < 2; row++, data += stride)
        if (at->at_row_end) /* nothing past the pair may be read */
            for (int i = 0; i < RUN; i++) {
                uint32_t first;
                uint16_t rest;
                memcpy(&first, data + at->offset[i], 4), memcpy(&rest, data + at->offset[i] + 4, 2);
                pairs[row][i] = first | (uint64_t)rest << 32;
            }
        else {
            LC_UNROLL
            for (int i = 0; i < RUN; i++)
                memcpy(&pairs[row][i], LC_SCALAR(data + at->offset[i]), 8);
        }
    for (int i = 0; i < RUN; i++) {
        const uint32_t a = (uint32_t)pairs[0][i], b = (uint32_t)(pairs[0][i] >> 24);
        const uint32_t c = (uint32_t)pairs[1][i], d = (uint32_t)(pairs[1][i] >> 24);
        const float low = at->down[i], high = 1 - low;
        const float low_right = low * at->right[i], high_right = high * at->right[i];
        LC_UNROLL
        for (int k = 0; k < 3; k++)
            sums[k][i] += ((high - high_right) * byte_of(a, k) + high_right * byte_of(b, k)) +
                          ((low - low_right) * byte_of(c, k) + low_right * byte_of(d, k));
    }
}

/* All that is the same for every run of a window. */
typedef struct {
    view views[3];
    int count;
    float color[3][4]; /* from the sums of taps to RGB */
} sampler;

static int lie_alike(const lc_plane *a, const lc_plane *b)
{
    return a->channels == 1 && b->channels == 1 && a->width == b->width && a->height == b->height &&
           a->row_stride == b->row_stride &&
           !memcmp(a->from_picture, b->from_picture, sizeof a->from_picture);
}

static view view_of(const lc_plane *plane, const double warp[6], float rows_ahead)
{
    view on = {.plane = plane, .twins = 1};
    for (int r = 0; r < 2; r++) {
        const double *row = plane->from_picture + 3 * r;
        for (int c = 0; c < 3; c++)
            on.m[3 * r + c] =
                (float)(row[0] * warp[c] + row[1] * warp[3 + c] + (c == 2 ? row[2] : 0));
    }
    const float area = fabsf(on.m[0] * on.m[4] - on.m[1] * on.m[3]);
    on.taps = area > FOUR_TAPS ? 4 : area > TWO_TAPS ? 2 : 1;
    const float down = clamp(rows_ahead * on.m[4] + FARTHEST_AHEAD, 2 * FARTHEST_AHEAD);
    const float across = clamp(rows_ahead * on.m[1] + FARTHEST_AHEAD, 2 * FARTHEST_AHEAD);
    on.ahead = ((ptrdiff_t)down - FARTHEST_AHEAD) * plane->row_stride +
               ((ptrdiff_t)across - FARTHEST_AHEAD) * plane->channels;
    return on;
}

static sampler sampler_of(const lc_picture *picture, const double warp[6], float rows_ahead)
{
    sampler result = {.count = 0};
    memcpy(result.color, picture->color, sizeof result.color);
    for (int p = 0, channel = 0; p < picture->plane_count; p++) {
        const lc_plane *plane = &picture->planes[p];
        if (p > 0 && lie_alike(plane - 1, plane))
            result.views[result.count - 1].twins++;
        else
            result.views[result.count++] = view_of(plane, warp, rows_ahead);
        for (int k = 0; k < plane->channels; k++, channel++)
            for (int c = 0; c < 3; c++)
                result.color[c][channel] /= (float)(result.views[result.count - 1].taps << 8 * k);
    }
    return result;
}

/* The window pixels at `xs`, `ys`. */
static void sample_run(const sampler *with, const float *xs, const float *ys, float *restrict red,
                       float *restrict green, float *restrict blue)
{
    float sums[3][RUN], (*channel)[RUN] = sums;
    for (int i = 0; i < RUN; i++)
        sums[0][i] = sums[1][i] = sums[2][i] = 0;
    for (const view *on = with->views; on < with->views + with->count; channel += on++->twins)
        for (int tap = on->taps - 1; tap < 2 * on->taps - 1; tap++) {
            const lc_plane *plane = on->plane;
            taps at;
            if (plane->channels == 3) {
                place_taps(on, 3, tap, xs, ys, &at);
                prefetch(on, plane->data, &at);
                add_triple(plane->data, plane->row_stride, &at, sums);
                continue;
            }
            place_taps(on, 1, tap, xs, ys, &at);
            for (int twin = 0; twin < on->twins; twin++) {
                prefetch(on, plane[twin].data, &at);
                add_single(plane[twin].data, plane->row_stride, &at, channel[twin]);
            }
        }
    float *const rgb[3] = {red, green, blue};
    LC_UNROLL
    for (int c = 0; c < 3; c++) {
        const float *k = with->color[c];
        for (int i = 0; i < RUN; i++)
            rgb[c][i] =
                clamp(k[0] * sums[0][i] + k[1] * sums[1][i] + k[2] * sums[2][i] + k[3], 255);
    }
}

/* The x and y of `count` window pixels from `*x`, `*y`, which move on. Each list has room for
 * 2 * RUN, so that whole vectors can be written. */
LC_INLINE void list_places(const float *places, int width, int count, int *x, int *y,
                           float *restrict xs, float *restrict ys)
{
    for (int filled = 0; filled < count;) {
        const int length = width - *x < count - filled ? width - *x : count - filled;
        if (places) {
            const float *given = places + 2 * (ptrdiff_t)*y * width + *x;
            for (int i = 0; i < length; i++)
                xs[filled + i] = given[i], ys[filled + i] = given[width + i];
        } else {
            const float first = (float)*x, row = (float)*y;
            for (int i = 0; i < RUN; i++)
                xs[filled + i] = first + (float)i, ys[filled + i] = row;
        }
        filled += length, *x += length;
        if (*x == width)
            *x = 0, ++*y;
    }
}

LC_INLINE void sample(const lc_picture *picture, const double warp[6], const float *places,
                      int width, int height, int planar, float *out)
{
    const sampler with = sampler_of(picture, warp, places ? 0 : AHEAD);
    const ptrdiff_t pixels = (ptrdiff_t)width * height;
    float xs[2 * RUN] = {0}, ys[2 * RUN] = {0}, rgb[3][RUN];
    int x = 0, y = 0;
    for (ptrdiff_t done = 0; done < pixels; done += RUN) {
        const int count = pixels - done < RUN ? (int)(pixels - done) : RUN;
        list_places(places, width, count, &x, &y, xs, ys);
        if (planar && count == RUN) {
            sample_run(&with, xs, ys, out + done, out + pixels + done, out + 2 * pixels + done);
            continue;
        }
        sample_run(&with, xs, ys, rgb[0], rgb[1], rgb[2]);
        for (int i = 0; i < count; i++) {
            LC_UNROLL
            for (int c = 0; c < 3; c++)
                out[planar ? c * pixels + done + i : 3 * (done + i) + c] = rgb[c][i];
        }
    }
}

void LC_KERNEL(sample)(const lc_picture *picture, const double warp[6], const float *places,
                       int width, int height, float *out)
{
    sample(picture, warp, places, width, height, 0, out);
}

void LC_KERNEL(sample_planes)(const lc_picture *picture, const double warp[6], const float *places,
                              int width, int height, float *out)
{
    sample(picture, warp, places, width, height, 1, out);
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
    const float gain = lc_standard_gain(variance);

    for (ptrdiff_t start = 0; start < length; start += SPAN) {
        float *values = window + start;
        const int count = length - start < SPAN ? (int)(length - start) : SPAN;
        for (int i = 0; i < count; i++)
            values[i] = (values[i] - means[i]) * gain;
    }
}
