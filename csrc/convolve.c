#include "convolve.h"

#include "isa.h"

/* A tile of PIXELS x 2 sums, 2 vectors of weights and one input fill 15 of AVX2's 16 registers.
 * With 32 registers a tile is twice as deep. */
#define PIXELS 6
#if defined(__AVX512F__) || defined(__aarch64__)
#define DEEPEST 4
#else
#define DEEPEST 2
#endif

typedef struct {
    const float *in[PIXELS], *skip[PIXELS];
    float *out[PIXELS];
} tile_pixels;

/* `pixels` and `vectors` are constants where this is inlined, so the sums stay in registers. */
LC_INLINE void tile(const lc_layer *layer, const lc_map *in, const tile_pixels *at, int channel,
                    int pixels, int vectors)
{
    const ptrdiff_t run = (ptrdiff_t)layer->columns * in->channels, row_stride = lc_row_stride(in);
    const float *weights[DEEPEST];
    lc_vector sums[PIXELS][DEEPEST];

    LC_UNROLL
    for (int v = 0; v < vectors; v++) {
        const int first = channel + v * LC_LANES;
        weights[v] =
            layer->weights + (first - first % LC_GROUP) * layer->rows * run + first % LC_GROUP;
        LC_UNROLL
        for (int p = 0; p < pixels; p++) {
            sums[p][v] = *(const lc_vector *)(layer->bias + first);
            if (at->skip[0])
                sums[p][v] += *(const lc_vector *)(at->skip[p] + first);
        }
    }
    ptrdiff_t w = 0;
    for (int row = 0; row < layer->rows; row++)
        for (ptrdiff_t i = row * row_stride, end = i + run; i < end; i++, w += LC_GROUP) {
            lc_vector taps[DEEPEST];
            LC_UNROLL
            for (int v = 0; v < vectors; v++)
                taps[v] = *(const lc_vector *)(weights[v] + w);
            LC_UNROLL
            for (int p = 0; p < pixels; p++) {
                const float value = at->in[p][i];
                LC_UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[p][v] += taps[v] * value;
            }
        }
    LC_UNROLL
    for (int p = 0; p < pixels; p++) {
        LC_UNROLL
        for (int v = 0; v < vectors; v++)
            *(lc_vector *)(at->out[p] + channel + v * LC_LANES) = sums[p][v];
    }
}

/* Every pixel of `vectors` vectors of channels: their weights stay in cache throughout. */
LC_INLINE void sweep(const lc_layer *layer, const lc_map *in, const lc_map *skip, const lc_map *out,
                     int channel, int pixels, int vectors)
{
    const int halve = skip && (skip->width != out->width || skip->height != out->height);
    int x = 0, y = 0;
    for (ptrdiff_t left = (ptrdiff_t)out->width * out->height; left > 0;) {
        tile_pixels at;
        LC_UNROLL
        for (int p = 0; p < pixels; p++) { /* a short last tile repeats its last pixel */
            at.in[p] = lc_pixel(in, x * layer->stride - layer->pad, y * layer->stride - layer->pad);
            at.skip[p] = skip ? lc_pixel(skip, x >> halve, y >> halve) : NULL;
            at.out[p] = lc_pixel(out, x, y);
            if (--left > 0 && ++x == out->width)
                x = 0, y++;
        }
        tile(layer, in, &at, channel, pixels, vectors);
    }
}

LC_INLINE void sweep_channels(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                              const lc_map *out, int pixels)
{
    int channel = 0;
    for (; channel + DEEPEST * LC_LANES <= out->channels; channel += DEEPEST * LC_LANES)
        sweep(layer, in, skip, out, channel, pixels, DEEPEST);
    const int rest = (out->channels - channel) / LC_LANES;
    if (DEEPEST > 2 && rest == 3)
        sweep(layer, in, skip, out, channel, pixels, DEEPEST - 1);
    else if (DEEPEST > 2 && rest == 2)
        sweep(layer, in, skip, out, channel, pixels, 2);
    else if (rest == 1)
        sweep(layer, in, skip, out, channel, pixels, 1);
}

void LC_KERNEL(convolve)(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                         const lc_map *out)
{
    if (out->width == 1 && out->height == 1)
        sweep_channels(layer, in, skip, out, 1);
    else
        sweep_channels(layer, in, skip, out, PIXELS);

    if (!layer->rectify)
        return;
    const ptrdiff_t length = (ptrdiff_t)out->width * out->channels;
    for (int y = 0; y < out->height; y++) {
        float *row = lc_pixel(out, 0, y);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] = row[i] > 0 ? row[i] : 0;
    }
}
