/* Soft masks of a mouth's parts, from the part network's class scores. */
#ifndef LC_PARTS_H
#define LC_PARTS_H

#include <stddef.h>
#include <stdint.h>

#define LC_CLASSES 8
#define LC_LARGEST_CELL 1024

/* Fill `scores` with `gain` times `logits`, rounded to bytes; NaN becomes the least. `logits` is
 * (rows, columns, lines, length), and `scores` (rows, lines, columns, length): each cell of a
 * network holds pieces of several lines, and LC_LARGEST_CELL values at most. */
typedef void lc_scores_fn(const float *logits, int rows, int columns, int lines, int length,
                          float gain, int8_t *scores);

typedef struct {
    const int8_t *scores; /* (rows, columns, LC_CLASSES), at least 2x2 */
    int columns, rows;
    /* (2, LC_CLASSES), added to the scores: a large handicap keeps a class off a side. The margin
     * is how far the first side's best class leads the second's. It must fit 16 bits. */
    const int16_t *sides;
    double warp[6]; /* from the mask's x, y to the scores' */
    /* Where the margin changes by less than this a pixel, the edge is softer than one pixel: an
     * unsure edge would flicker if it were sharp. */
    float least_slope;
    int rest; /* whether the share is that of all the rest */
} lc_contest;

/* Multiply each pixel of `mask` by the share of it in which the interpolated margin is positive.
 * Beyond the scores that share is 0. Returns 0 if memory ran out. */
typedef int lc_shares_fn(const lc_contest *contest, int width, int height, float *mask);

#endif
