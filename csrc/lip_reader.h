/* The lip network and the edge network, from a window to contours in the picture. */
#ifndef LC_LIP_READER_H
#define LC_LIP_READER_H

#include "network.h"
#include "ribbon.h"
#include "window.h"

/* The lip network gives both contours in window axes, and then numbers that a mirror leaves as they
 * are. lipcore/models/lip_layout.py says what those mean. */
#define LC_COORDINATES (4 * LC_POINTS)
#define LC_MOST_OUTPUTS (LC_COORDINATES + 16)

typedef struct {
    const lc_network *lips, *edges; /* `edges` may be NULL */
    lc_plan lips_plan, edges_plan;  /* for the window and for the ribbon */
    double span;                    /* the window's width in mouth sizes */
    double steps;                   /* the ribbon's steps in a mouth size */
} lc_lip_reader;

typedef struct {
    int looks;        /* the window moves onto the lips that it sees at most this often... */
    double tolerance; /* ...until their lc_mismatch is below this */
    int mirror;       /* whether each look is averaged with one at the mirror image */
    int snap;         /* whether the edge network then moves the contours, but not their window */
} lc_read_options;

typedef struct {
    float outputs[LC_MOST_OUTPUTS]; /* the lip network's, with the contours in the picture */
    lc_window window;               /* on those contours */
} lc_reading;

/* `green` is NULL, or gets that channel of the first look's window, in 0-255. `wishes` may be NULL.
 * Returns 0 if memory ran out. */
int lc_read_lips(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
                 lc_window window, lc_read_options options, lc_reading *reading, float *green,
                 lc_wishes *wishes);

#endif
