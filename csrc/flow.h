/* Optical flow between two small windows: Lucas-Kanade, with an affine movement around each point.
 *
 * The gradients' products are summed once, in cells. Each point then weighs the cells by their
 * distance. Fitting a slope as well keeps the flow true at the end of an edge, such as a mouth's
 * corner, whose gradients all lie to one side. */
#ifndef LC_FLOW_H
#define LC_FLOW_H

#define LC_VIEW_WIDTH 64 /* at most */
#define LC_VIEW_HEIGHT 48
#define LC_CELL_WIDTH 4
#define LC_CELL_HEIGHT 2 /* low, so that cells tell the upper lip from the lower */
#define LC_CELL_COLUMNS (LC_VIEW_WIDTH / LC_CELL_WIDTH)
#define LC_CELL_ROWS (LC_VIEW_HEIGHT / LC_CELL_HEIGHT)
#define LC_FLOW_POINTS 16

/* x and y are the gradient, and t the change. */
enum { LC_XX, LC_XY, LC_YY, LC_XT, LC_YT, LC_TT, LC_PRODUCTS };

typedef struct {
    int columns, rows;
    float sums[LC_PRODUCTS][LC_CELL_ROWS][LC_CELL_COLUMNS];
    /* The caller's: how much a cell counts, and its side, from -1 to 1. */
    float weight[LC_CELL_ROWS][LC_CELL_COLUMNS], side[LC_CELL_ROWS][LC_CELL_COLUMNS];
} lc_cells;

/* Fill `cells` from two windows of `height` rows of `width` values. `width` is a multiple of 16,
 * and `height` is even. `back` is NULL, or the 2x3 matrix from `now`'s pixels to `before`'s that
 * undoes most of the movement; it must be near a shift. A change of light is taken out. */
typedef void lc_flow_cells_fn(const float *before, const float *now, int width, int height,
                              const float *back, lc_cells *cells);

typedef struct {
    /* In. A cell's weight is multiplied by (1 + distance^2)^-3, in these units across and down,
     * and by 1 + side * the cell's side where that is under 1. */
    float reach_x, reach_y;
    int first_row, end_row; /* the rows of cells that count */
    float x[LC_FLOW_POINTS], y[LC_FLOW_POINTS], side[LC_FLOW_POINTS];
    /* Out: the movement in pixels, and its variance by what it leaves unexplained. */
    float dx[LC_FLOW_POINTS], dy[LC_FLOW_POINTS], variance[LC_FLOW_POINTS];
} lc_probes;

typedef void lc_flow_points_fn(const lc_cells *cells, lc_probes *flow);

#endif
