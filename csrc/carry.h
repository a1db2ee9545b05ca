/* How far the lips and the head have moved between two frames, measured from their pixels. */
#ifndef LC_CARRY_H
#define LC_CARRY_H

#include "dispatch.h"
#include "window.h"

#define LC_HEAD_POINTS 5

/* One channel of a window. */
typedef struct {
    int width, height;
    double warp[6]; /* from its pixels to the picture */
    float pixels[LC_VIEW_WIDTH * LC_VIEW_HEIGHT];
} lc_view;

/* Holds back flow that is only noise. Nothing is lost: what is held is let out later. */
typedef struct {
    float swing[4 * LC_POINTS]; /* the movement lately */
    float held[4 * LC_POINTS];
    double activity; /* the recent peak of swing^2 over the flow's variance */
    double rest;     /* while it is shut, the share that it holds back; else 0 */
} lc_gate;

/* The shift in the picture of each point of both contours of `lips`, which lie in `before`.
 * `seen_before` and `seen_now` are outer contours, whose movement is the first guess. */
void lc_carry_lips(const lc_kernels *hot, const lc_view *before, const lc_view *now,
                   const float *seen_before, const float *seen_now, const float *lips,
                   double elapsed, lc_gate *gate, float *shift);

/* The brows, the eyes and the bridge of the nose in a face's window. */
lc_grid lc_head_grid(lc_window face);

/* Cut that out of the first plane. */
void lc_view_head(const lc_kernels *hot, const lc_picture *picture, lc_window face, lc_view *view);

/* The same as lc_carry_lips for LC_HEAD_POINTS points on a head, of which the first two are the
 * eyes. The first guess is a shift. */
void lc_carry_head(const lc_kernels *hot, const lc_view *before, const lc_view *now, lc_point guess,
                   const float *points, double elapsed, lc_gate *gate, float *shift);

#endif
