/* One layer of a convolutional network, in 16-bit integers: x86 multiplies twice as many at once.
 */
#ifndef LC_CONVOLVE_H
#define LC_CONVOLVE_H

#include <stddef.h>
#include <stdint.h>

/* Output channels come in groups of this many. */
#define LC_GROUP 16
/* The largest magnitude in a map. */
#define LC_LEVELS 8191

/* Rows of pixels with interleaved channels, inside a one-pixel border of zeros and followed by one
 * more value. `data` points at pixel (0, 0); rows are (width + 2) * channels values apart. */
typedef struct {
    int16_t *data;
    int width, height, channels;
    float unit; /* what a 1 stands for */
} lc_map;

/* A kernel's row has columns * inputs weights, filled up with a zero to whole pairs. The magnitudes
 * of one output's weights sum to less than 2^31 / LC_LEVELS, so that no sum overflows. */
typedef struct {
    const int16_t *weights;    /* (outputs / LC_GROUP, rows, pairs, LC_GROUP, 2) */
    const float *units, *bias; /* (outputs) */
    int rows, columns, stride_y, stride_x;
    int pad_y, pad_x; /* 0 or 1 */
    int rectify;      /* whether negative results become 0 */
} lc_layer;

/* out = rectify(bias + weights * in + skip), as (height, width, channels) of `shape` with no
 * border. The caller makes the sizes agree. `skip` is NULL, or has those channels and either that
 * size or half of it, rounded up (each pixel then repeats). */
typedef void lc_convolve_fn(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                            const lc_map *shape, float *out);

/* Round such floats into `map`, border included, and set its unit: NaN unless all are finite. */
typedef void lc_quantize_fn(const float *values, lc_map *map);

static inline ptrdiff_t lc_row_stride(const lc_map *map)
{
    return ((ptrdiff_t)map->width + 2) * map->channels;
}

static inline int16_t *lc_pixel(const lc_map *map, int x, int y)
{
    return map->data + y * lc_row_stride(map) + (ptrdiff_t)x * map->channels;
}

#endif
