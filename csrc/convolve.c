#include "convolve.h"

#include <math.h>

#include "products.h"
#include "sample.h"

/* A tile of PIXELS x DEEPEST vectors of sums, with its weights and an input, fills the registers:
 * 16 with AVX2, and 32 with AVX-512 and on Arm. A shallower one has room for more pixels. */
#define PIXELS 6
#if LC_DOT_PRODUCT && (LC_LANES == 16 || defined(__aarch64__))
#define DEEPEST 4
#define MOST_PIXELS 8
#else
#define DEEPEST 2
#define MOST_PIXELS PIXELS
#endif

#define STEP_WEIGHTS (LC_GROUP * LC_STEP)

/* Where a tile's pixels read and add. */
typedef struct {
    const uint8_t *in[MOST_PIXELS];
    const float *skip[MOST_PIXELS];
} tile_pixels;

/* What all tiles of some channels share. */
typedef struct {
    const int8_t *weights[DEEPEST];
    lc_sums start[DEEPEST]; /* takes the input's zero level out of the sums */
    lc_vector scale[DEEPEST], bias[DEEPEST];
    ptrdiff_t row_length, row_stride;
    int rows;
} tile_channels;

/* `pixels` and `vectors` are constants where these are inlined, so sums stay in registers. */
#define EACH_SUM                                                                                   \
    LC_UNROLL                                                                                      \
    for (int p = 0; p < pixels; p++)                                                               \
        LC_UNROLL                                                                                  \
    for (int v = 0; v < vectors; v++)

LC_INLINE void sum_tile(const tile_channels *with, const tile_pixels *at, int pixels, int vectors,
                        lc_sums sums[MOST_PIXELS][DEEPEST])
{
    EACH_SUM sums[p][v] = with->start[v];
    ptrdiff_t w = 0;
    for (int row = 0; row < with->rows; row++)
        for (ptrdiff_t i = row * with->row_stride, end = i + with->row_length; i < end;) {
#if LC_DOT_PRODUCT
            EACH_SUM sums[p][v] = lc_add_products(sums[p][v], with->weights[v] + w, at->in[p] + i);
            i += LC_STEP, w += STEP_WEIGHTS;
#else
            const ptrdiff_t stop = i + LC_STRETCH * LC_STEP < end ? i + LC_STRETCH * LC_STEP : end;
            lc_partial part[MOST_PIXELS][DEEPEST];
            EACH_SUM part[p][v] =
                lc_add_products((lc_partial){0}, with->weights[v] + w, at->in[p] + i);
            LC_KEEP_LOOP
            for (i += LC_STEP, w += STEP_WEIGHTS; i < stop; i += LC_STEP, w += STEP_WEIGHTS) {
                EACH_SUM part[p][v] =
                    lc_add_products(part[p][v], with->weights[v] + w, at->in[p] + i);
            }
            EACH_SUM sums[p][v] += lc_widened(part[p][v]);
#endif
        }
}

LC_INLINE tile_channels channels_from(const lc_layer *layer, const lc_map *in, int channel,
                                      int vectors)
{
    tile_channels with;
    with.row_length = (ptrdiff_t)layer->columns * in->channels;
    with.row_stride = lc_row_stride(in), with.rows = layer->rows;
    LC_UNROLL
    for (int v = 0; v < vectors; v++) {
        const int first = channel + v * LC_LANES, lane = first % LC_GROUP;
        with.weights[v] =
            layer->weights + (first - lane) * layer->rows * with.row_length + lane * LC_STEP;
        with.start[v] = *(const lc_sums *)(layer->totals + first) * (LC_STORED_OFFSET - in->zero);
        with.scale[v] = *(const lc_vector *)(layer->units + first) * in->unit;
        with.bias[v] = *(const lc_vector *)(layer->bias + first);
    }
    return with;
}

/* Every pixel of `vectors` vectors of channels: their weights stay in cache throughout. Tiles run
 * on from one row to the next, and the last one overlaps the one before. `extremes` gathers the
 * largest negated value and the largest value. */
LC_INLINE void sweep(const lc_layer *layer, const lc_map *in, const lc_map *skip, const lc_map *out,
                     int channel, int pixels, int vectors, lc_vector extremes[2])
{
    const tile_channels with = channels_from(layer, in, channel, vectors);
    const int width = out->width, rectify = layer->rectify;
    const int halved = skip && (skip->width != width || skip->height != out->height);
    const ptrdiff_t channels = out->channels, last = (ptrdiff_t)width * out->height - pixels;
    const ptrdiff_t across = (ptrdiff_t)layer->stride_x * in->channels;
    const ptrdiff_t down = layer->stride_y * with.row_stride;
    const uint8_t *const corner = lc_pixel(in, -layer->pad_x, -layer->pad_y);
    float *const values = out->values + channel;

    int x = 0, y = 0;
    for (ptrdiff_t first = 0; first < last + pixels; first += pixels) {
        if (first > last)
            first = last, x = (int)(last % width), y = (int)(last / width);
        tile_pixels at;
        if (!halved && x + pixels < width) {
            LC_UNROLL
            for (int p = 0; p < pixels; p++)
                at.in[p] = corner + y * down + (x + p) * across;
            x += pixels;
        } else {
            LC_UNROLL
            for (int p = 0; p < pixels; p++) {
                at.in[p] = corner + y * down + x * across;
                if (halved)
                    at.skip[p] =
                        skip->values + ((ptrdiff_t)(y >> 1) * skip->width + (x >> 1)) * channels;
                if (++x == width)
                    x = 0, y++;
            }
        }
        lc_sums sums[MOST_PIXELS][DEEPEST];
        sum_tile(&with, &at, pixels, vectors, sums);

        lc_vector low = extremes[0], high = extremes[1];
        LC_UNROLL
        for (int p = 0; p < pixels; p++) {
            const ptrdiff_t pixel = (first + p) * channels;
            const float *added = halved ? at.skip[p] : skip ? skip->values + pixel : NULL;
            LC_UNROLL
            for (int v = 0; v < vectors; v++) {
                lc_vector value = lc_floats(sums[p][v]) * with.scale[v] + with.bias[v];
                if (skip)
                    value += *(const lc_vector *)(added + channel + v * LC_LANES);
                if (rectify)
                    value = lc_larger((lc_vector){0}, value);
                else
                    low = lc_larger(low, -value);
                high = lc_larger(high, value);
                *(lc_vector *)(values + pixel + v * LC_LANES) = value;
            }
        }
        extremes[0] = low, extremes[1] = high;
    }
}

/* Each shape of tile is a function of its own, which gets all the registers. */
#define SWEEP(name, pixels, vectors)                                                               \
    LC_APART void name(const lc_layer *layer, const lc_map *in, const lc_map *skip,                \
                       const lc_map *out, int channel, lc_vector extremes[2])                      \
    {                                                                                              \
        if ((ptrdiff_t)out->width * out->height < (pixels))                                        \
            sweep(layer, in, skip, out, channel, 1, vectors, extremes);                            \
        else                                                                                       \
            sweep(layer, in, skip, out, channel, pixels, vectors, extremes);                       \
    }

SWEEP(sweep_1, MOST_PIXELS, 1)
SWEEP(sweep_2, MOST_PIXELS, 2)
#if DEEPEST == 4
SWEEP(sweep_3, PIXELS, 3)
SWEEP(sweep_4, PIXELS, 4)
#endif

static float largest_lane(lc_vector vector)
{
    float lanes[LC_LANES], largest = 0;
    memcpy(lanes, &vector, sizeof lanes);
    for (int i = 0; i < LC_LANES; i++)
        largest = largest > lanes[i] ? largest : lanes[i];
    return largest;
}

lc_range LC_KERNEL(convolve)(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                             const lc_map *out)
{
    static void (*const sweeps[DEEPEST])(const lc_layer *, const lc_map *, const lc_map *,
                                         const lc_map *, int, lc_vector *) = {
        sweep_1,
        sweep_2,
#if DEEPEST == 4
        sweep_3,
        sweep_4
#endif
    };
    lc_vector extremes[2] = {0};
    for (int channel = 0; channel < out->channels; channel += DEEPEST * LC_LANES) {
        const int left = (out->channels - channel) / LC_LANES;
        sweeps[(left < DEEPEST ? left : DEEPEST) - 1](layer, in, skip, out, channel, extremes);
    }
    return (lc_range){-largest_lane(extremes[0]), largest_lane(extremes[1])};
}

/* Choose a map's unit and zero, and fill it with zeros. Returns the levels for a value of 1. */
static float scale_to(lc_map *map, lc_range range)
{
    /* One level is spare, since the zero must be a whole one. */
    const float gain = 254 / (range.high - range.low + 1e-20f);
    map->unit = 1 / gain, map->zero = (int)ceilf(-range.low * gain);
    memset(map->levels, map->zero ^ LC_STORED_OFFSET, lc_level_count(map));
    return gain;
}

void LC_KERNEL(quantize)(lc_map *map, lc_range range)
{
    const float gain = scale_to(map, range), offset = (float)map->zero + 0.5f;
    const ptrdiff_t length = (ptrdiff_t)map->width * map->channels;
    for (int y = 0; y < map->height; y++) {
        const float *restrict values = map->values + y * length;
        uint8_t *restrict row = lc_pixel(map, 0, y);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] = (uint8_t)((int32_t)(values[i] * gain + offset) ^ LC_STORED_OFFSET);
    }
}

/* Sums run in this many lanes on every instruction set, so that all round alike. */
#define SPAN 16
#define MID_GRAY 128.0f /* taken off first, so that squares keep their precision */

typedef struct {
    double mean, variance;
    float least, largest;
} plane_summary;

static plane_summary summary_of(const float *plane, ptrdiff_t count)
{
    enum { VECTORS = SPAN / LC_LANES };
    const lc_vector zero = {0};
    lc_vector sums[VECTORS] = {0}, squares[VECTORS] = {0}, high = zero, dark = zero;
    ptrdiff_t done = 0;
    for (; done + SPAN <= count; done += SPAN) {
        LC_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lc_vector value = *(const lc_vector *)(plane + done + v * LC_LANES);
            const lc_vector centered = value - MID_GRAY;
            sums[v] += centered, squares[v] += centered * centered;
            high = lc_larger(high, value), dark = lc_larger(dark, 255 - value);
        }
    }
    float lanes[2][SPAN];
    memcpy(lanes[0], sums, sizeof sums), memcpy(lanes[1], squares, sizeof squares);
    double sum = 0, square = 0;
    for (int i = 0; i < SPAN; i++)
        sum += lanes[0][i], square += lanes[1][i];
    float least = 255 - largest_lane(dark), largest = largest_lane(high);
    for (; done < count; done++) {
        const float value = plane[done];
        sum += value - MID_GRAY, square += (value - MID_GRAY) * (value - MID_GRAY);
        least = value < least ? value : least, largest = value > largest ? value : largest;
    }
    const double mean = sum / (double)count;
    return (plane_summary){mean + MID_GRAY, square / (double)count - mean * mean, least, largest};
}

void LC_KERNEL(quantize_window)(lc_map *map, const float *planes, int standardize)
{
    const int width = map->width;
    const ptrdiff_t count = (ptrdiff_t)width * map->height;
    float means[3] = {0};
    lc_range range = {0, 255};
    double variance = 0;
    if (standardize) {
        /* A range of at least a gray level, or a flat window's rounding errors would fill it. */
        range = (lc_range){-0.5f, 0.5f};
        for (int c = 0; c < 3; c++) {
            const plane_summary plane = summary_of(planes + c * count, count);
            means[c] = (float)plane.mean, variance += plane.variance / 3;
            range.low = fminf(range.low, plane.least - means[c]);
            range.high = fmaxf(range.high, plane.largest - means[c]);
        }
    }
    float gain = scale_to(map, range);
    if (standardize)
        map->unit *= lc_standard_gain(variance);
    else
        map->unit = gain = 1; /* whole gray levels stay whole */

    const float offset = (float)map->zero + 0.5f;
    const float red = offset - means[0] * gain, green = offset - means[1] * gain,
                blue = offset - means[2] * gain;
    for (int y = 0; y < map->height; y++) {
        const float *restrict from = planes + (ptrdiff_t)y * width;
        uint8_t *restrict row = lc_pixel(map, 0, y);
        for (int x = 0; x < width; x++) { /* words are little-endian */
            const int32_t word =
                ((int32_t)(from[x] * gain + red) | (int32_t)(from[count + x] * gain + green) << 8 |
                 (int32_t)(from[2 * count + x] * gain + blue) << 16) ^
                LC_STORED_OFFSET * 0x010101;
            memcpy(row + LC_STEP * x, &word, sizeof word);
        }
    }
}
