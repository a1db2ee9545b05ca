/* Windows: the turned and scaled parts of a picture that the networks look at. */
#ifndef LC_WINDOW_H
#define LC_WINDOW_H

#include <math.h>

#include "arcs.h"

typedef struct {
    double x, y;
} lc_point;

/* `axis` points to the subject's right in the picture, and is as long as the subject is large. */
typedef struct {
    lc_point center, axis;
} lc_window;

static inline double lc_length(lc_point p) { return sqrt(p.x * p.x + p.y * p.y); }

static inline double lc_distance(lc_point a, lc_point b)
{
    return lc_length((lc_point){b.x - a.x, b.y - a.y});
}

/* Where in the picture a point lies that is given in axes from the window's center. */
static inline lc_point lc_from_window(lc_window window, double x, double y)
{
    return (lc_point){window.center.x + window.axis.x * x - window.axis.y * y,
                      window.center.y + window.axis.y * x + window.axis.x * y};
}

/* The 2x3 matrix from a grid of pixels, `span` axes wide, to the picture. */
void lc_warp(lc_window window, int width, int height, double span, double warp[6]);

/* How far `other` is from `window` in place, size and angle, in `window`'s axes. */
double lc_mismatch(lc_window window, lc_window other);

/* Whether both are on the same subject. */
int lc_overlap(lc_window window, lc_window other);

/* The window on an outer contour. Its size is the mouth's width, or more when that is wide open. */
lc_window lc_mouth_window(const float outer[2 * LC_POINTS]);

#endif
