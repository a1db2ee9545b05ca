/* The exact share of each pixel that a polygon covers. */
#ifndef LC_FILL_H
#define LC_FILL_H

#include <stddef.h>

/* `points` holds `count` finite x, y pairs, with pixel centres at integers; they may lie outside.
 * `out` (height x width) must be zero, and receives the signed area in each pixel: positive
 * where the polygon runs clockwise on the screen. */
void lc_fill(const double *points, ptrdiff_t count, int width, int height, double *out);

#endif
