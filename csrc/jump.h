/* How one step between glances stands to the steps around it, in a box around a head. */
#ifndef LC_JUMP_H
#define LC_JUMP_H

#include "glance.h"

#define LC_NEARBY 4 /* steps on each side that are compared cell by cell */
#define LC_MOST_GLANCES 32

/* Changes are in gray levels. A cell's counts only above a hundredth of `contrast`. */
typedef struct {
    float contrast; /* the standard deviation before the step, and 5 more for a flat box */
    float size;     /* the mean change */
    float peak;     /* its root mean square over that */
    float balance;  /* 1 if as much gets brighter as darker, 0 if all goes one way */
    float stride;   /* the change over that across five steps, at most 1 */
    /* Shares of the cells. Their change is... */
    float sudden;  /* ...over twice the largest nearby */
    float abrupt;  /* ...over three times that of the steps before and after */
    float unusual; /* ...over four times the mean nearby */
    float upper;   /* `sudden`, in the middle half of the top 42% of the box: above the mouth */
    float depth;   /* the mean change of the sudden cells */
    /* Of the other steps' mean changes: */
    float largest;
    float stutter; /* the largest ratio of two in a row; a repeated frame makes it large */
} lc_jump_signs;

/* The step is from glance `at` to the next, with 0 < at < count - 1 < LC_MOST_GLANCES. Its change
 * is multiplied by `scale`. `box` is left, top, right, bottom, and holds a cell. */
lc_jump_signs lc_jump(const lc_glance *const *glances, int count, int at, const int box[4],
                      float scale);

#endif
