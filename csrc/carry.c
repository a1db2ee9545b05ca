#include "carry.h"

#include <string.h>

/* Lengths are in a view's pixels. The lips' view has 43 of them in a mouth's width. */
#define LINEAR 0.5 /* flow needs no first guess for a movement up to this... */
#define WILD 2.5f  /* ...and one this far from the guess is no flow at all */
#define LIP_REACH_X 9
#define LIP_REACH_Y 5
#define LIP_MARGIN 8 /* the rows above and below the lips that count */
/* Teeth have the steepest edges, and stay behind when a lip moves. So a cell's weight fades over
 * LIP_FADE to INSIDE, which it reaches at LIP_EDGE into the opening... */
#define LIP_EDGE 0.5f
#define LIP_FADE 2.f
#define INSIDE 0.01f
#define IN_LIP 4      /* ...and an inner point goes with the place this far inside its lip */
#define STIFFNESS 4.0 /* a variance that keeps the guess for a mouth in profile near a shift */
#define HEAD_WIDTH 32
#define HEAD_HEIGHT 16
#define HEAD_SPAN 0.72  /* in face sizes */
#define HEAD_RAISE 0.12 /* from the face's center */
#define HEAD_REACH 24
#define EYE_REACH_X 4.f /* eyes blink and turn, so they do not count */
#define EYE_REACH_Y 2.5f
#define OUTLIER 2.f /* a cell that changes this many times as much as usual counts half */

#define MEMORY 0.25          /* seconds over which the gate adds up movement, and stays open */
#define LEAST_VARIANCE 4e-5f /* what flow is never surer than */
#define RESTING 2.0          /* activities between which the gate opens */
#define MOVING 5.0
#define LEAK 0.12 /* seconds in which a shut gate lets out most of what it holds */

static const double IDENTITY[6] = {1, 0, 0, 0, 1, 0};

static lc_point apply(const double m[6], double x, double y)
{
    return (lc_point){m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]};
}

static double pixel_of(const lc_view *view)
{
    return lc_length((lc_point){view->warp[0], view->warp[3]});
}

static float between(float value, float low, float high)
{
    value = value > low ? value : low; /* in this order NaN becomes `low` */
    return value < high ? value : high;
}

/* The affine map that takes one contour nearest to another. Returns its largest movement. */
static double fit_affine(const float *from, const float *to, double stiffness, double map[6])
{
    double mean[2] = {0}, moved[2] = {0}, xx = stiffness, xy = 0, yy = stiffness, by[2][2] = {{0}};
    for (int i = 0; i < 2 * LC_POINTS; i++) {
        mean[i % 2] += from[i] / (double)LC_POINTS;
        moved[i % 2] += (to[i] - from[i]) / (double)LC_POINTS;
    }
    for (int i = 0; i < 2 * LC_POINTS; i += 2) {
        const double x = from[i] - mean[0], y = from[i + 1] - mean[1];
        xx += x * x, xy += x * y, yy += y * y;
        for (int axis = 0; axis < 2; axis++) {
            by[axis][0] += x * (to[i + axis] - from[i + axis]);
            by[axis][1] += y * (to[i + axis] - from[i + axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        const double per_x = (by[axis][0] * yy - by[axis][1] * xy) / (xx * yy - xy * xy);
        const double per_y = (by[axis][1] * xx - by[axis][0] * xy) / (xx * yy - xy * xy);
        map[3 * axis] = IDENTITY[3 * axis] + per_x;
        map[3 * axis + 1] = IDENTITY[3 * axis + 1] + per_y;
        map[3 * axis + 2] = moved[axis] - per_x * mean[0] - per_y * mean[1];
    }
    double largest = 0;
    for (int i = 0; i < 2 * LC_POINTS; i += LC_POINTS / 2) {
        const lc_point point = {from[i], from[i + 1]};
        largest = fmax(largest, lc_distance(point, apply(map, point.x, point.y)));
    }
    return largest;
}

/* Fill `cells`, and `to_now`: the map from the picture before, by the guess, to now's pixels. */
static void compare(const lc_kernels *hot, const lc_view *before, const lc_view *now,
                    const double guess[6], lc_cells *cells, double to_now[6])
{
    double from_picture[6], forth[6], back[6];
    float rounded[6];
    lc_invert(now->warp, from_picture);
    lc_chain(guess, from_picture, to_now);
    lc_chain(before->warp, to_now, forth);
    lc_invert(forth, back);
    int is_still = 1;
    for (int i = 0; i < 6; i++) {
        rounded[i] = (float)back[i];
        is_still &= fabs(back[i] - IDENTITY[i]) < 1e-6;
    }
    hot->flow_cells(before->pixels, now->pixels, now->width, now->height, is_still ? NULL : rounded,
                    cells);
}

/* Where a point of `flow` has gone, in the picture. */
static lc_point landing(const lc_view *now, const lc_probes *flow, int i)
{
    const int is_sane = fabsf(flow->dx[i]) < WILD && fabsf(flow->dy[i]) < WILD;
    return apply(now->warp, flow->x[i] + (is_sane ? flow->dx[i] : 0.0),
                 flow->y[i] + (is_sane ? flow->dy[i] : 0.0));
}

/* Replace `shift` by what the gate lets out. `variances` has one for each point, in the picture. */
static void pass_gate(lc_gate *gate, const float *variances, int points, double elapsed,
                      float *shift)
{
    const float fading = (float)(MEMORY / (MEMORY + elapsed));
    float energy = 0;
    for (int i = 0; i < 2 * points; i++) {
        gate->swing[i] = fading * gate->swing[i] + shift[i];
        energy += gate->swing[i] * gate->swing[i] / variances[i / 2];
    }
    gate->activity = fmax(fmin(energy / (float)points, 4 * MOVING), gate->activity * fading);
    const float open = between((float)((gate->activity - RESTING) / (MOVING - RESTING)),
                               (float)(elapsed / (LEAK + elapsed)), 1);
    gate->rest = gate->activity < RESTING ? 1 - open : 0;
    for (int i = 0; i < 2 * points; i++) {
        const float due = gate->held[i] + shift[i];
        shift[i] = open * due;
        gate->held[i] = due - shift[i];
    }
}

/* The height at `x` of the arc of `contour` that runs from the left corner by steps of `way`. */
static float height_at(const lc_point *contour, int way, double x)
{
    lc_point left = contour[0];
    for (int i = 1; i <= LC_POINTS / 2 && x > left.x; i++) {
        const lc_point right = contour[(LC_POINTS + way * i) % LC_POINTS];
        if (x <= right.x)
            return (float)(left.y + (right.y - left.y) * (x - left.x) / (right.x - left.x));
        left = right;
    }
    return (float)left.y;
}

/* The lips move apart, so each cell goes with the one on its side of the opening's middle. */
static void divide_lips(const lc_point *inner, lc_cells *cells)
{
    float upper[LC_CELL_COLUMNS], lower[LC_CELL_COLUMNS];
    for (int column = 0; column < LC_CELL_COLUMNS; column++) {
        const double x = (column + 0.5) * LC_CELL_WIDTH - 0.5;
        upper[column] = height_at(inner, 1, x), lower[column] = height_at(inner, -1, x);
    }
    for (int row = 0; row < cells->rows; row++)
        for (int column = 0; column < LC_CELL_COLUMNS; column++) {
            const float y = ((float)row + 0.5f) * LC_CELL_HEIGHT - 0.5f;
            const float below = (2 * y - upper[column] - lower[column]) / LC_CELL_HEIGHT;
            const float under = y - upper[column], over = lower[column] - y;
            const float depth = under < over ? under : over;
            cells->side[row][column] = between(below, -1, 1);
            cells->weight[row][column] = between((LIP_EDGE - depth) / LIP_FADE, INSIDE, 1);
        }
}

void lc_carry_lips(const lc_kernels *hot, const lc_view *before, const lc_view *now,
                   const float *seen_before, const float *seen_now, const float *lips,
                   double elapsed, lc_gate *gate, float *shift)
{
    const double pixel = pixel_of(now);
    double guess[6], to_now[6];
    if (fit_affine(seen_before, seen_now, STIFFNESS * pixel * pixel, guess) < LINEAR * pixel)
        memcpy(guess, IDENTITY, sizeof guess);
    lc_cells cells;
    compare(hot, before, now, guess, &cells, to_now);
    lc_point points[2 * LC_POINTS];
    float top = INFINITY, bottom = -INFINITY, variances[2 * LC_POINTS];
    for (int i = 0; i < 2 * LC_POINTS; i++) {
        points[i] = apply(to_now, lips[2 * i], lips[2 * i + 1]);
        top = (float)points[i].y < top ? (float)points[i].y : top;
        bottom = (float)points[i].y > bottom ? (float)points[i].y : bottom;
    }
    divide_lips(points + LC_POINTS, &cells);

    lc_probes flow = {.reach_x = LIP_REACH_X, .reach_y = LIP_REACH_Y};
    flow.first_row = (int)between((top - LIP_MARGIN) / LC_CELL_HEIGHT, 0, (float)cells.rows);
    flow.end_row = (int)between((bottom + LIP_MARGIN) / LC_CELL_HEIGHT + 1, 0, (float)cells.rows);
    for (int first = 0; first < 2 * LC_POINTS; first += LC_POINTS) {
        /* Every other point is measured, and those between take their neighbors' mean. */
        lc_point starts[LC_FLOW_POINTS];
        for (int i = 0; i < LC_FLOW_POINTS; i++) {
            const int at = first + 2 * i, from_corner = i % (LC_FLOW_POINTS / 2);
            flow.side[i] = from_corner == 0 ? 0.f : i < LC_FLOW_POINTS / 2 ? -1.f : 1.f;
            const double down = first ? IN_LIP * flow.side[i] : 0;
            starts[i] = (lc_point){lips[2 * at] + down * before->warp[1],
                                   lips[2 * at + 1] + down * before->warp[4]};
            const lc_point probe = apply(to_now, starts[i].x, starts[i].y);
            flow.x[i] = (float)probe.x, flow.y[i] = (float)probe.y;
        }
        hot->flow_points(&cells, &flow);
        for (int i = 0; i < LC_FLOW_POINTS; i++) {
            const int at = first + 2 * i;
            const lc_point landed = landing(now, &flow, i);
            shift[2 * at] = (float)(landed.x - starts[i].x);
            shift[2 * at + 1] = (float)(landed.y - starts[i].y);
            variances[at] = variances[at + 1] =
                between(flow.variance[i], LEAST_VARIANCE, 1) * (float)(pixel * pixel);
        }
        for (int at = first + 1; at < first + LC_POINTS; at += 2) {
            const int next = first + (at + 1) % LC_POINTS;
            for (int axis = 0; axis < 2; axis++) {
                /* The guess is affine, so its bend between the neighbors is known. */
                const float *x = lips, *y = lips + 1;
                const double bend_x = x[2 * at] - (x[2 * at - 2] + x[2 * next]) / 2.0;
                const double bend_y = y[2 * at] - (y[2 * at - 2] + y[2 * next]) / 2.0;
                const double *row = guess + 3 * axis, *same = IDENTITY + 3 * axis;
                shift[2 * at + axis] =
                    (shift[2 * at - 2 + axis] + shift[2 * next + axis]) / 2 +
                    (float)((row[0] - same[0]) * bend_x + (row[1] - same[1]) * bend_y);
            }
        }
    }
    pass_gate(gate, variances, 2 * LC_POINTS, elapsed, shift);
}

lc_grid lc_head_grid(lc_window face)
{
    lc_grid grid = {.width = HEAD_WIDTH, .height = HEAD_HEIGHT};
    face.center = lc_from_window(face, 0, -HEAD_RAISE);
    lc_warp(face, HEAD_WIDTH, HEAD_HEIGHT, HEAD_SPAN, grid.warp);
    return grid;
}

void lc_view_head(const lc_kernels *hot, const lc_picture *picture, lc_window face, lc_view *view)
{
    /* The first plane is enough, and of a video frame it is a third of the work. */
    lc_picture first = {.planes = {picture->planes[0]}, .plane_count = 1};
    first.color[first.planes[0].channels == 1 ? 0 : 1] = 1;
    const lc_grid grid = lc_head_grid(face);
    view->width = grid.width, view->height = grid.height;
    memcpy(view->warp, grid.warp, sizeof grid.warp);
    hot->sample(&first, &grid, LC_PLANES, view->pixels);
}

/* Leave out the eyes, and whatever else changes far more than the rest: a hand, a raised cheek. */
static void weigh_head(const lc_probes *flow, lc_cells *cells)
{
    float changes[LC_CELL_ROWS][LC_CELL_COLUMNS], usual = 1e-3f;
    for (int row = 1; row < cells->rows - 1; row++)
        for (int column = 0; column < cells->columns; column++) {
            const float steep = cells->sums[LC_XX][row][column] + cells->sums[LC_YY][row][column];
            changes[row][column] = sqrtf(cells->sums[LC_TT][row][column] / (steep + 100));
            usual += changes[row][column] / (float)((cells->rows - 2) * cells->columns);
        }
    for (int row = 1; row < cells->rows - 1; row++)
        for (int column = 0; column < cells->columns; column++) {
            const float excess = changes[row][column] / (OUTLIER * usual);
            float weight = 1 / (1 + excess * excess * excess * excess);
            for (int eye = 0; eye < 2; eye++) {
                const float x = (((float)column + 0.5f) * LC_CELL_WIDTH - 0.5f - flow->x[eye]);
                const float y = (((float)row + 0.5f) * LC_CELL_HEIGHT - 0.5f - flow->y[eye]);
                const float far =
                    x * x / (EYE_REACH_X * EYE_REACH_X) + y * y / (EYE_REACH_Y * EYE_REACH_Y);
                weight *= between(far - 0.5f, 0.02f, 1);
            }
            cells->weight[row][column] = weight, cells->side[row][column] = 0;
        }
}

void lc_carry_head(const lc_kernels *hot, const lc_view *before, const lc_view *now, lc_point guess,
                   const float *points, double elapsed, lc_gate *gate, float *shift)
{
    const double pixel = pixel_of(now), moved[6] = {1, 0, guess.x, 0, 1, guess.y};
    double to_now[6];
    lc_cells cells;
    compare(hot, before, now, lc_length(guess) < LINEAR * pixel ? IDENTITY : moved, &cells, to_now);
    lc_probes flow = {.reach_x = HEAD_REACH, .reach_y = HEAD_REACH, .first_row = 1};
    flow.end_row = cells.rows - 1;
    for (int i = 0; i < LC_HEAD_POINTS; i++) {
        const lc_point point = apply(to_now, points[2 * i], points[2 * i + 1]);
        flow.x[i] = (float)point.x, flow.y[i] = (float)point.y;
    }
    weigh_head(&flow, &cells);
    hot->flow_points(&cells, &flow);
    float variances[LC_HEAD_POINTS];
    for (int i = 0; i < LC_HEAD_POINTS; i++) {
        const lc_point landed = landing(now, &flow, i);
        shift[2 * i] = (float)(landed.x - points[2 * i]);
        shift[2 * i + 1] = (float)(landed.y - points[2 * i + 1]);
        variances[i] = between(flow.variance[i], LEAST_VARIANCE, 1) * (float)(pixel * pixel);
    }
    pass_gate(gate, variances, LC_HEAD_POINTS, elapsed, shift);
}
