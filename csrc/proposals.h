/* From the proposal network's cells to a few windows that are worth a closer look. */
#ifndef LC_PROPOSALS_H
#define LC_PROPOSALS_H

#include <stddef.h>

#include "window.h"

/* How the networks give a window: a logit, the way to its center, the logarithm of its size, and a
 * vector along its axis. lipcore/models/face_layout.py has the same. */
enum { LC_LOGIT, LC_WAY, LC_LOG_SIZE = 3, LC_DIRECTION, LC_WINDOW_OUTPUTS = 6 };

/* A size from its logarithm, within a factor of e^2 of 1. */
double lc_size(double log_size);

/* The window in some outputs. Its way is in the axes of `from`, and its axis in those of `unit`. */
lc_window lc_decoded(const float outputs[LC_WINDOW_OUTPUTS], lc_window from, lc_point unit);

typedef struct {
    double logit;
    lc_window window;
} lc_candidate;

typedef struct {
    lc_window first;  /* the first cell's center, and the step to the next in its row */
    double size;      /* the unit of sizes, in the picture */
    double least;     /* only logits above it count... */
    double box[4];    /* ...and only centers within x0, y0, x1, y1 */
    double same_size; /* a ratio: windows that overlap and differ by less are the same */
} lc_proposing;

/* Fill `found` with up to `most` windows, the likeliest first, and none the same as one before it.
 * The outputs of the cells are `stride` apart. Returns how many, or -1 if memory ran out. */
int lc_propose(const float *outputs, int columns, int rows, ptrdiff_t stride,
               const lc_proposing *how, lc_candidate *found, int most);

#endif
