/* One layer of a convolutional network. */
#ifndef LC_CONVOLVE_H
#define LC_CONVOLVE_H

#include <stddef.h>

/* Output channels come in groups of this many. */
#define LC_GROUP 16

/* Rows of pixels with interleaved channels, inside a one-pixel border of zeros.
 * `data` points at pixel (0, 0); rows are (width + 2) * channels floats apart. */
typedef struct {
    float *data;
    int width, height, channels;
} lc_map;

typedef struct {
    const float *weights; /* (outputs / LC_GROUP, rows, columns, inputs, LC_GROUP) */
    const float *bias;    /* (outputs) */
    int rows, columns, stride;
    int pad;     /* 0 or 1 */
    int rectify; /* whether negative results become 0 */
} lc_layer;

/* out = rectify(bias + weights * in + skip). The caller makes the sizes agree. `skip` is NULL,
 * or has out's channels and either its size or half of it, rounded up (each pixel then repeats).
 * The border of `out` is not written. */
typedef void lc_convolve_fn(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                            const lc_map *out);

static inline ptrdiff_t lc_row_stride(const lc_map *map)
{
    return ((ptrdiff_t)map->width + 2) * map->channels;
}

static inline float *lc_pixel(const lc_map *map, int x, int y)
{
    return map->data + y * lc_row_stride(map) + (ptrdiff_t)x * map->channels;
}

#endif
