/* The exact share of each pixel that a polygon covers. */
#ifndef LC_FILL_H
#define LC_FILL_H

#include <stddef.h>
#include <stdint.h>

/* `points` holds `count` finite x, y pairs, with pixel centers at integers; they may lie outside.
 * `out` (height x width) has its first pixel at `origin`. It receives the area in each pixel, from
 * 0 to 1, that the polygon runs clockwise around on the screen. */
void lc_fill(const double *points, ptrdiff_t count, const double origin[2], int width, int height,
             float *out);

/* The least x and y of at least one point, and the largest. */
void lc_extent(const double *points, ptrdiff_t count, double extent[4]);

#endif
