/* Cut a small window out of a picture, at a cost that does not depend on the picture's size. */
#ifndef LC_SAMPLE_H
#define LC_SAMPLE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* 8-bit samples, at least 2x2 and under 2 GiB, with one channel or three interleaved. */
typedef struct {
    const uint8_t *data;
    int width, height, channels;
    int32_t row_stride;
    double from_picture[6]; /* 2x3, row-major: picture x, y to this plane's x, y */
} lc_plane;

/* Planes with up to three channels in all. `color` (3x4) maps them, and a 1, to RGB. */
typedef struct {
    lc_plane planes[3];
    int plane_count;
    float color[12];
} lc_picture;

/* Fill `out` (height rows of width RGB floats in 0-255).
 * `warp` (2x3) maps window x, y to picture x, y; pixel centres are at integers in both.
 * A window pixel is the mean of 1, 2 or 4 bilinear taps, more the larger it is. The picture's
 * border repeats outward. Any `warp` is safe, NaN included.
 * `places` is NULL, or (height, 2, width): the x and y that each pixel has instead of its own. */
typedef void lc_sample_fn(const lc_picture *picture, const double warp[6], const float *places,
                          int width, int height, float *out);

/* The same, with `out` as three planes: red, green and blue. */
typedef lc_sample_fn lc_sample_planes_fn;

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
