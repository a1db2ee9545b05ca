#include "convolve.h"

#include <math.h>

#include "products.h"

/* A tile of PIXELS x 2 sums, 2 vectors of weights, an input and a product fill AVX2's 16 registers.
 * With AVX-512's 32 a tile is twice as deep. */
#define PIXELS 6
#if defined(__AVX512F__)
#define DEEPEST 4
#else
#define DEEPEST 2
#endif

typedef struct {
    const int16_t *in[PIXELS];
    float *out[PIXELS];
} tile_pixels;

LC_INLINE void store(const lc_layer *layer, float unit, lc_sums sums, int first, float *out)
{
#if LC_LANES == 1
    const lc_vector products = (float)sums;
#else
    const lc_vector products = __builtin_convertvector(sums, lc_vector);
#endif
    *(lc_vector *)(out + first) = *(const lc_vector *)(layer->bias + first) +
                                  *(const lc_vector *)(layer->units + first) * unit * products;
}

/* `pixels` and `vectors` are constants where this is inlined, so the sums stay in registers. */
LC_INLINE void tile(const lc_layer *layer, const lc_map *in, const tile_pixels *at, int channel,
                    int pixels, int vectors)
{
    const ptrdiff_t run = ((ptrdiff_t)layer->columns * in->channels + 1) & ~(ptrdiff_t)1;
    const ptrdiff_t row_stride = lc_row_stride(in);
    const int lane = channel % LC_GROUP;
    const int16_t *const start = layer->weights + (channel - lane) * layer->rows * run + 2 * lane;
    const int16_t *weights[DEEPEST];
    lc_sums sums[PIXELS][DEEPEST];

    LC_UNROLL
    for (int v = 0; v < vectors; v++) {
        const int within = v * LC_LANES % LC_GROUP;
        weights[v] = start + (v * LC_LANES - within) * layer->rows * run + 2 * within;
        LC_UNROLL
        for (int p = 0; p < pixels; p++)
            sums[p][v] = (lc_sums){0};
    }
    ptrdiff_t w = 0;
    for (int row = 0; row < layer->rows; row++)
        for (ptrdiff_t i = row * row_stride, end = i + run; i < end; i += 2, w += 2 * LC_GROUP) {
            LC_UNROLL
            for (int p = 0; p < pixels; p++) {
                LC_UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[p][v] = lc_add_products(sums[p][v], weights[v] + w, at->in[p] + i);
            }
        }
    const lc_layer copy = *layer; /* which the stores cannot be thought to change */
    const float unit = in->unit;
    LC_UNROLL
    for (int p = 0; p < pixels; p++) {
        LC_UNROLL
        for (int v = 0; v < vectors; v++)
            store(&copy, unit, sums[p][v], channel + v * LC_LANES, at->out[p]);
    }
}

/* Every pixel of `vectors` vectors of channels: their weights stay in cache throughout. */
LC_INLINE void sweep(const lc_layer *layer, const lc_map *in, const lc_map *shape, float *out,
                     int channel, int pixels, int vectors)
{
    const int width = shape->width, channels = shape->channels;
    const ptrdiff_t across = (ptrdiff_t)layer->stride_x * in->channels;
    const ptrdiff_t onward = layer->stride_y * lc_row_stride(in) - (width - 1) * across;
    const int16_t *from = lc_pixel(in, -layer->pad_x, -layer->pad_y);
    int x = 0;
    for (ptrdiff_t left = (ptrdiff_t)width * shape->height; left > 0;) {
        tile_pixels at;
        LC_UNROLL
        for (int p = 0; p < pixels; p++) { /* a short last tile repeats its last pixel */
            at.in[p] = from, at.out[p] = out;
            if (--left > 0) {
                x = x + 1 == width ? 0 : x + 1;
                from += x ? across : onward, out += channels;
            }
        }
        tile(layer, in, &at, channel, pixels, vectors);
    }
}

LC_INLINE void sweep_channels(const lc_layer *layer, const lc_map *in, const lc_map *shape,
                              float *out, int pixels)
{
    int channel = 0;
    for (; channel + DEEPEST * LC_LANES <= shape->channels; channel += DEEPEST * LC_LANES)
        sweep(layer, in, shape, out, channel, pixels, DEEPEST);
    const int rest = (shape->channels - channel) / LC_LANES;
    if (DEEPEST > 2 && rest == 3)
        sweep(layer, in, shape, out, channel, pixels, DEEPEST - 1);
    else if (DEEPEST > 2 && rest == 2)
        sweep(layer, in, shape, out, channel, pixels, 2);
    else if (rest == 1)
        sweep(layer, in, shape, out, channel, pixels, 1);
}

static void add_skip(const lc_map *skip, const lc_map *shape, float *restrict out)
{
    const int halve = skip->width != shape->width || skip->height != shape->height;
    const int length = shape->channels * (halve ? 1 : shape->width);
    const float unit = skip->unit;
    for (int y = 0; y < shape->height; y++)
        for (int x = 0; x < (halve ? shape->width : 1); x++, out += length) {
            const int16_t *added = lc_pixel(skip, x >> halve, y >> halve);
            for (int i = 0; i < length; i++)
                out[i] += unit * (float)added[i];
        }
}

void LC_KERNEL(convolve)(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                         const lc_map *shape, float *out)
{
    if (shape->width == 1 && shape->height == 1)
        sweep_channels(layer, in, shape, out, 1);
    else
        sweep_channels(layer, in, shape, out, PIXELS);
    if (skip)
        add_skip(skip, shape, out);
    const ptrdiff_t count = (ptrdiff_t)shape->width * shape->height * shape->channels;
    for (ptrdiff_t i = 0; layer->rectify && i < count; i++)
        out[i] = out[i] < 0 ? 0 : out[i];
}

void LC_KERNEL(quantize)(const float *values, lc_map *map)
{
    const ptrdiff_t length = (ptrdiff_t)map->width * map->channels;
    int32_t top =
        0; /* magnitudes are ordered as their bits are, and only that maximum vectorizes */
    for (ptrdiff_t i = 0; i < length * map->height; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        top = (bits & INT32_MAX) > top ? bits & INT32_MAX : top;
    }
    float largest;
    memcpy(&largest, &top, sizeof largest);
    const int finite = largest < INFINITY;
    const float gain = LC_LEVELS / (largest + 1e-20f);
    map->unit = finite ? 1 / gain : NAN;

    memset(lc_pixel(map, -1, -1), 0,
           (size_t)(lc_row_stride(map) * (map->height + 2) + 1) * sizeof *map->data);
    for (int y = 0; finite && y < map->height; y++, values += length) {
        int16_t *row = lc_pixel(map, 0, y);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] = (int16_t)((int32_t)(values[i] * gain + (LC_LEVELS + 0.5f)) - LC_LEVELS);
    }
}
