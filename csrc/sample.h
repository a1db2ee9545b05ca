/* Cut a small window out of a picture, at a cost that does not depend on the picture's size. */
#ifndef LC_SAMPLE_H
#define LC_SAMPLE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "affine.h"
#include "preload.h"

/* 8-bit samples, at least 2x2 and under 2 GiB, with one channel or three. Any strides give the same
 * results, and packed ones give them soonest. */
typedef struct {
    const uint8_t *data;
    int width, height, channels;
    int32_t row_stride, pixel_stride, channel_stride; /* in bytes */
    double from_picture[6]; /* 2x3, row-major: picture x, y to this plane's x, y */
} lc_plane;

static inline int lc_is_packed(const lc_plane *plane)
{
    return plane->pixel_stride == plane->channels &&
           (plane->channels == 1 || plane->channel_stride == 1);
}

/* Planes with up to three channels in all. `color` (3x4) maps them, and a 1, to RGB. */
typedef struct {
    lc_plane planes[3];
    int plane_count;
    float color[12];
} lc_picture;

/* The pixels of a window. Their centers are at integers, as are the picture's. */
typedef struct {
    double warp[6]; /* 2x3: window x, y to picture x, y. Any is safe, NaN included */
    int width, height;
    /* NULL, or (2, height, width): the x and the y that each pixel has instead of its own. */
    const float *places;
    /* Whether a window that shrinks the picture takes half as many taps, each the plain mean of
     * the four nearest samples. That moves detail by up to half a sample. */
    int rough;
} lc_grid;

typedef enum {
    LC_PLANES, /* floats in 0-255: all the red, then the green, then the blue */
    LC_FLOATS, /* the same as RGB pixels */
    LC_BYTES,  /* those, rounded */
    LC_LEVELS, /* those and a 0, as the levels of an lc_map, from its pixel 0, 0 */
} lc_layout;

/* Fill `out` with a window of at least one pixel. Each is the mean of 1, 2 or 4 bilinear taps, more
 * the larger it is. The picture's border repeats outward. */
typedef void lc_sample_fn(const lc_picture *picture, const lc_grid *grid, lc_layout layout,
                          void *out);

/* The bytes of a plane that are worth asking for before a grid without `places` is cut. */
lc_rows lc_rows_under(const lc_plane *plane, const lc_grid *grid);

/* Make `copy` a picture that gives the same window, from lc_excerpt_size bytes at `pixels`. */
void lc_excerpt(const lc_picture *picture, const lc_grid *grid, uint8_t *pixels, lc_picture *copy);
ptrdiff_t lc_excerpt_size(const lc_picture *picture, const lc_grid *grid);

/* Added to a window's standard deviation, in gray levels, so that a flat one's noise stays small.
 */
#define LC_LEAST_DEVIATION 4

/* What standardizing multiplies a window by, from the mean of its channels' variances. */
static inline float lc_standard_gain(double variance)
{
    return (float)(1 / (sqrt(variance > 0 ? variance : 0) + LC_LEAST_DEVIATION));
}

/* Give each channel of an interleaved window mean 0, and multiply it by lc_standard_gain. */
typedef void lc_standardize_fn(float *window, ptrdiff_t pixels);

#endif
