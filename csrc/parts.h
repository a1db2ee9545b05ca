/* What a mouth's parts need: a copy of its pixels for later, and soft masks from class scores. */
#ifndef LC_PARTS_H
#define LC_PARTS_H

#include "sample.h"

#define LC_CLASSES 8

/* Fill `margins` (count) with how far the first side's best class leads the second's. `scores` is
 * (count, LC_CLASSES), and `sides` (2, LC_CLASSES) is added to them: a large handicap keeps a class
 * off a side. */
void lc_margins(const int8_t *scores, ptrdiff_t count, const int16_t *sides, float *margins);

/* Fill `out` (height x width) with the share of each pixel in which the interpolated `margins`
 * (rows x columns, at least 2x2) are positive. `warp` maps out's x, y to theirs; beyond them the
 * share is 0. Where they change by less than `least_slope` a pixel, the edge is softer than one
 * pixel: an unsure edge would flicker if it were sharp. */
void lc_shares(const float *margins, int columns, int rows, const double warp[6], float least_slope,
               int width, int height, float *out);

#endif
