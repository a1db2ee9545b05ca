/* One layer of a convolutional network, on bytes: processors multiply four times as many at once.
 * Each map is scaled to its own range as it is made, so a model needs no calibration. */
#ifndef LC_CONVOLVE_H
#define LC_CONVOLVE_H

#include <stddef.h>
#include <stdint.h>

#include "preload.h"

/* Output channels come in groups of this many. */
#define LC_GROUP 16
/* A step multiplies this many adjacent bytes of a map. A window has as many channels: RGB and 0. */
#define LC_STEP 4
/* The steps in a stretch, which is summed in 16 bits where there is no dot product. */
#define LC_STRETCH 4
/* A stretch has two halves: the first two weights of each step, and the last two. The positive
 * weights of a half sum to at most this, and so do the negative ones: 255 times it fits 16 bits. */
#define LC_HALF_LIMIT 128

/* The least and the largest of some values and 0. */
typedef struct {
    float low, high;
} lc_range;

/* Rows of pixels with interleaved channels, in one or both of two forms. */
typedef struct {
    int width, height, channels;
    float *values; /* with no border */
    uint8_t
        *levels; /* inside a one-pixel border, from its corner. A value is unit * (level - zero) */
    float unit;
    int zero;
} lc_map;

/* A kernel's row has columns * inputs / LC_STEP steps, cut into stretches from its start. */
typedef struct {
    const int8_t *weights;     /* (outputs / LC_GROUP, rows, steps, LC_GROUP, LC_STEP) */
    const int32_t *totals;     /* (outputs): the sum of each one's weights */
    const float *units, *bias; /* (outputs) */
    int outputs, rows, columns, stride_y, stride_x;
    int pad_y, pad_x; /* 0 or 1 */
    int rectify;      /* whether negative results become 0 */
} lc_layer;

/* out's values = rectify(bias + weights * in's levels + skip's values). Returns their range.
 * The caller makes the sizes agree. `skip` is NULL, or has out's channels and either its size or
 * half of it, rounded up (each pixel then repeats). Some `wishes`, if any, are granted meanwhile.
 */
typedef lc_range lc_convolve_fn(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                                const lc_map *out, lc_wishes *wishes);

/* Round a map's values, which lie in a finite `range`, into its levels, border included. */
typedef void lc_quantize_fn(lc_map *map, lc_range range);

/* Standardize a window in LC_PLANES, and round it into a map's levels. Without `planes` only the
 * border is made, and a window in LC_LEVELS follows. */
typedef void lc_quantize_window_fn(lc_map *map, const float *planes);

static inline ptrdiff_t lc_row_stride(const lc_map *map)
{
    return ((ptrdiff_t)map->width + 2) * map->channels;
}

static inline size_t lc_level_count(const lc_map *map)
{
    return (size_t)lc_row_stride(map) * ((size_t)map->height + 2);
}

static inline uint8_t *lc_pixel(const lc_map *map, int x, int y)
{
    return map->levels + (y + 1) * lc_row_stride(map) + (ptrdiff_t)(x + 1) * map->channels;
}

#endif
