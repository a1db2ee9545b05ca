/* A glance: a whole picture in a few cells, to see cuts and movement at almost no cost. */
#ifndef LC_GLANCE_H
#define LC_GLANCE_H

#include "sample.h"

#define LC_GLANCE_SIDE 32
#define LC_GLANCE_CELLS (LC_GLANCE_SIDE * LC_GLANCE_SIDE)

/* Each member has a value for every cell of the upright picture, row by row. */
typedef struct {
    float gray[LC_GLANCE_CELLS]; /* the mean of 32 bytes on one row of the first plane */
    /* The gradient, shortened to under 1, so that it hardly depends on the light. 0 in the last
     * row and column. */
    float edges[2][LC_GLANCE_CELLS];
} lc_glance;

/* Fill `glance`. Returns the mean square of the edges, from 0 to 1. */
typedef float lc_glance_fn(const lc_picture *picture, int width, int height, lc_glance *glance);

/* |a - b|^2 / (|a|^2 + |b|^2 + 1) over the edges: 0 for one picture, about 1 for unrelated ones.
 * It is the least over all shifts of up to `reach` cells, which must be under LC_GLANCE_SIDE. */
typedef float lc_unlikeness_fn(const lc_glance *a, const lc_glance *b, int reach);

/* How many cells in `box` differ by more than `level` between two glances, but for those in some
 * `ignored` boxes. A box is left, top, right, bottom. */
typedef int lc_changes_fn(const lc_glance *a, const lc_glance *b, float level, const int box[4],
                          const int (*ignored)[4], int count);

/* The share of a rectangle's cells that change over three times as much from the second of four
 * glances to the third as in the steps before and after, times the square of that step's share of
 * the change over all three. `box` is left, top, right, bottom. */
typedef float lc_startled_fn(const lc_glance *const glances[4], const int box[4]);

#endif
