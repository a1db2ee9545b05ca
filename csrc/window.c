#include "window.h"

#define NEAR 0.25    /* one subject's centers lie within this share of its two sizes together */
#define SIZE_RATIO 3 /* and neither size is this many times the other */
#define SIZE_PER_HEIGHT 1.3 /* of a wide open mouth, so that its window holds both lips */
#define LEAST_WIDTH 1e-6    /* keeps an axis from vanishing */

void lc_warp(lc_window window, int width, int height, double span, double warp[6])
{
    const double step = span / (width > 1 ? width : 1);
    const double x = window.axis.x * step, y = window.axis.y * step;
    const lc_point origin =
        lc_from_window(window, (1.0 - width) / 2 * step, (1.0 - height) / 2 * step);
    warp[0] = x, warp[1] = -y, warp[2] = origin.x;
    warp[3] = y, warp[4] = x, warp[5] = origin.y;
}

double lc_mismatch(lc_window window, lc_window other)
{
    return (lc_distance(window.center, other.center) + lc_distance(window.axis, other.axis) / 2) /
           lc_length(window.axis);
}

int lc_overlap(lc_window window, lc_window other)
{
    const double a = lc_length(window.axis), b = lc_length(other.axis);
    return lc_distance(window.center, other.center) < NEAR * (a + b) && a < SIZE_RATIO * b &&
           b < SIZE_RATIO * a;
}

static lc_point point_of(const float *contour, int index)
{
    return (lc_point){contour[2 * index], contour[2 * index + 1]};
}

lc_window lc_mouth_window(const float outer[2 * LC_POINTS])
{
    const lc_point left = point_of(outer, 0), right = point_of(outer, LC_POINTS / 2);
    const lc_point top = point_of(outer, LC_POINTS / 4),
                   bottom = point_of(outer, 3 * LC_POINTS / 4);
    lc_point across = {right.x - left.x, right.y - left.y};
    /* In profile the corners nearly coincide and give no direction, so what the width lacks is
     * added at right angles to the height. */
    const lc_point down = {bottom.x - top.x, bottom.y - top.y};
    const double height = lc_length(down), lacking = SIZE_PER_HEIGHT * height - lc_length(across);
    if (lacking > 0)
        across.x += lacking * down.y / height, across.y -= lacking * down.x / height;
    if (across.x == 0 && across.y == 0)
        across.x = LEAST_WIDTH;
    return (lc_window){
        {(left.x + top.x + right.x + bottom.x) / 4, (left.y + top.y + right.y + bottom.y) / 4},
        across};
}
