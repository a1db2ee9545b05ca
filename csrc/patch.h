/* The patches that the deep belief networks look at. */
#ifndef LC_PATCH_H
#define LC_PATCH_H

#include <stddef.h>

/* Fill `out`, (count, 3), with `gain` times the bilinear values of (height, width, 3) `pixels` at
 * `count` points x, y. A point outside takes the nearest edge's, and NaN counts as 0. */
void lc_patch(const float *pixels, int width, int height, const float *points, ptrdiff_t count,
              float gain, float *out);

#endif
