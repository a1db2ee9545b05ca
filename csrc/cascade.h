/* Viola and Jones's detector at one scale: an integral image and a cascade of boosted stumps. */
#ifndef LC_CASCADE_H
#define LC_CASCADE_H

#include <stddef.h>
#include <stdint.h>

#define LC_WINDOW 20
#define LC_TAPS 9

/* A Haar feature is a weighted sum of up to LC_TAPS corners of the window's integral image,
 * divided by the window's standard deviation + 2. */
typedef struct {
    const int32_t *taps; /* (stumps, LC_TAPS, 3): x and y in 0..LC_WINDOW, and a small weight */
    const float *stumps; /* (stumps, 3): the threshold, the vote below it, the vote from it up */
    const int32_t *stage_ends; /* (stages), rising to the number of stumps */
    const float *stage_floors; /* the running sum of votes that each stage demands */
    int stages;
} lc_cascade;

/* `gray` is height x width, both at least LC_WINDOW. `passed` (height - LC_WINDOW + 1 rows of
 * width - LC_WINDOW + 1) must be zero, and gets 1 at the top left of each window that passes every
 * stage. Odd rows are tried only below even ones that came through six stages.
 * Returns 0 when out of memory. */
typedef int lc_scan_fn(const lc_cascade *cascade, const uint8_t *gray, int width, int height,
                       uint8_t *passed);

#endif
