#include "flow.h"

#include <math.h>
#include <string.h>

#include "vectors.h"

#define AT(address) (*(lc_vector *)(address))

#define WIDTH LC_VIEW_WIDTH
#define PIXELS (WIDTH * LC_VIEW_HEIGHT)
#define RUN 16 /* pixels or points handled together */
#define PAD (RUN + 2)
#define FLAT_GRADIENT 2.f  /* gray levels a pixel; steeper pixels say little about the light */
#define LIGHT_CONTRAST 100 /* a variance of gray levels under which light is taken for a gain */
#define SLOPE_RIDGE 5e-3f  /* shares of the gradients' energy that hold the unknowns to 0 */
#define SHIFT_RIDGE 1e-4f
#define FAINTEST 1e-2f /* an energy that keeps a flat window solvable */

#define EACH(i)                                                                                    \
    LC_KEEP_LOOP                                                                                   \
    for (int i = 0; i < RUN; i++)

LC_INLINE float between(float value, float low, float high)
{
    value = value > low ? value : low; /* in this order NaN becomes `low` */
    return value < high ? value : high;
}

LC_INLINE float total(const float values[RUN])
{
    float sum = 0;
    for (int i = 0; i < RUN; i++)
        sum += values[i];
    return sum;
}

/* Bilinear. Each run of pixels lies within one pixel of a whole shift, so it needs only loads of
 * neighbors. What `before` does not hold is taken from `now`, and so shows no movement. */
static void warp_back(const float *before, const float *now, int width, int height,
                      const float back[6], float *restrict out)
{
    float padded[PAD + WIDTH + PIXELS + WIDTH + PAD], *start = padded + PAD + WIDTH;
    memset(padded, 0, (PAD + WIDTH) * sizeof(float));
    memcpy(start, before, (size_t)(width * height) * sizeof(float));
    memset(start + width * height, 0, (PAD + WIDTH) * sizeof(float));
    const float last_x = (float)(width - 1), last_y = (float)(height - 1), middle = RUN / 2 - 0.5f;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += RUN) {
            const float x0 = back[0] * (float)x + back[1] * (float)y + back[2];
            const float y0 = back[3] * (float)x + back[4] * (float)y + back[5];
            const int column =
                (int)(between(x0 + (back[0] - 1) * middle, -RUN, last_x) + RUN + 0.5f) - RUN;
            const int row = (int)(between(y0 + back[3] * middle, 0, last_y) + 0.5f);
            const float *at = start + row * width + column;
            const float *above = at - width, *below = at + width, *fallback = now + y * width + x;
            for (int i = 0; i < RUN; i += LC_LANES) {
                const lc_vector along = lc_floats(lc_counting() + i);
                const lc_vector u = x0 + back[0] * along, v = y0 + back[3] * along;
                const lc_vector du = lc_between(u - (along + (float)column), -1, 1);
                const lc_vector dv = lc_between(v - (float)row, -1, 1), zero = {0};
                const lc_vector right = lc_larger(du, zero), down = lc_larger(dv, zero);
                const lc_vector left = right - du, up = down - dv, center = 1 - left - right;
#define ACROSS(line) (left * AT(line + i - 1) + center * AT(line + i) + right * AT(line + i + 1))
                const lc_vector value =
                    up * ACROSS(above) + (1 - up - down) * ACROSS(at) + down * ACROSS(below);
                const lc_vector room =
                    lc_smaller(lc_smaller(u, last_x - u), lc_smaller(v, last_y - v));
                AT(out + y * width + x + i) = lc_unless_negative(room, value, AT(fallback + i));
            }
        }
}

typedef struct {
    _Alignas(64) float x[PIXELS], y[PIXELS], t[PIXELS], gray[PIXELS];
} derivatives;

/* A vector of pixels from `at`. What lies beyond the window's `count` is 0. */
LC_INLINE lc_vector pixels_at(const float *window, int at, int count)
{
    if (at >= 0 && at + LC_LANES <= count)
        return AT(window + at);
    lc_vector pixels = {0};
    for (int i = 0; i < LC_LANES; i++)
        LC_LANE(pixels, i) = at + i >= 0 && at + i < count ? window[at + i] : 0;
    return pixels;
}

/* Along a row: the two windows' sum, its difference and its smoothing, and their smoothed change.
 */
typedef struct {
    lc_vector sum, steep, smooth, change;
} filtered;

LC_INLINE filtered filter_row(const float *before, const float *now, int at, int count, int is_rim)
{
    lc_vector sums[3], changes[3];
    LC_UNROLL
    for (int i = 0; i < 3; i++) {
        const lc_vector old =
            is_rim ? pixels_at(before, at + i - 1, count) : AT(before + at + i - 1);
        const lc_vector new = is_rim ? pixels_at(now, at + i - 1, count) : AT(now + at + i - 1);
        sums[i] = old + new, changes[i] = new - old;
    }
    return (filtered){sums[1], sums[2] - sums[0], sums[0] + 4 * sums[1] + sums[2],
                      changes[0] + 4 * changes[1] + changes[2]};
}

LC_INLINE void filter_column(filtered above, filtered here, filtered below, int at,
                             derivatives *restrict d)
{
    AT(d->x + at) = (above.steep + 4 * here.steep + below.steep) * (1.f / 24);
    AT(d->y + at) = (below.smooth - above.smooth) * (1.f / 24);
    AT(d->t + at) = (above.change + 4 * here.change + below.change) * (1.f / 36);
    AT(d->gray + at) = (above.sum + 4 * here.sum + below.sum) * (1.f / 12);
}

/* Of the cubic B-spline through the two windows' mean: its smoothing (1 4 1) / 6 matches its
 * difference (-1 0 1) / 2, so fine detail moves as far as it seems to. Rim pixels are rubbish. */
static void differentiate(const float *before, const float *now, int width, int height,
                          derivatives *restrict d)
{
    const int count = width * height;
    for (int x = 0; x < width; x += LC_LANES) {
        filtered above = filter_row(before, now, x, count, 1);
        filtered here = filter_row(before, now, x + width, count, 0);
        int at = x + width;
        for (; at < count - 2 * width; at += width) {
            const filtered below = filter_row(before, now, at + width, count, 0);
            filter_column(above, here, below, at, d);
            above = here, here = below;
        }
        filter_column(above, here, filter_row(before, now, at + width, count, 1), at, d);
    }
}

/* The change in flat places, as `offset` + `gain` * gray. */
static void fit_light(const derivatives *d, int width, int height, float *offset, float *gain)
{
    float n[RUN] = {0}, g[RUN] = {0}, t[RUN] = {0}, gg[RUN] = {0}, gt[RUN] = {0};
    for (int y = 1; y < height - 1; y += 2)
        for (int at = y * width; at < (y + 1) * width; at += RUN)
            EACH(i)
            {
                const float x = d->x[at + i], down = d->y[at + i], gray = d->gray[at + i];
                const float flat = 1 / (FLAT_GRADIENT * FLAT_GRADIENT + x * x + down * down);
                const float weight = flat * flat, change = weight * d->t[at + i];
                n[i] += weight, g[i] += weight * gray, t[i] += change;
                gg[i] += weight * gray * gray, gt[i] += change * gray;
            }
    const float count = total(n), gray = total(g) / count, change = total(t) / count;
    const float variance = total(gg) / count - gray * gray;
    const float covariance = total(gt) / count - gray * change;
    *gain = (covariance + LIGHT_CONTRAST * change / (gray + 1)) / (variance + LIGHT_CONTRAST);
    *offset = change - *gain * gray;
}

void LC_KERNEL(flow_cells)(const float *before, const float *now, int width, int height,
                           const float *back, lc_cells *restrict cells)
{
    _Alignas(64) float warped[PIXELS];
    float offset, gain, inside[WIDTH] = {0};
    derivatives d;
    if (back)
        warp_back(before, now, width, height, back, warped);
    differentiate(back ? warped : before, now, width, height, &d);
    fit_light(&d, width, height, &offset, &gain);

    cells->columns = width / LC_CELL_WIDTH, cells->rows = height / LC_CELL_HEIGHT;
    for (int x = 2; x < width - 2; x++)
        inside[x] = 1;
    _Alignas(64) float products[LC_PRODUCTS][WIDTH] = {{0}};
    for (int row = 0; row < cells->rows; row++) {
        const int is_rim = row == 0 || row == cells->rows - 1;
        for (int x = 0; !is_rim && x < width; x += RUN)
            EACH(i)
            {
                const int a = row * LC_CELL_HEIGHT * width + x + i, b = a + width;
                const float xa = d.x[a], ya = d.y[a], ta = d.t[a] - offset - gain * d.gray[a];
                const float xb = d.x[b], yb = d.y[b], tb = d.t[b] - offset - gain * d.gray[b];
                products[LC_XX][x + i] = inside[x + i] * (xa * xa + xb * xb);
                products[LC_XY][x + i] = inside[x + i] * (xa * ya + xb * yb);
                products[LC_YY][x + i] = inside[x + i] * (ya * ya + yb * yb);
                products[LC_XT][x + i] = inside[x + i] * (xa * ta + xb * tb);
                products[LC_YT][x + i] = inside[x + i] * (ya * ta + yb * tb);
                products[LC_TT][x + i] = inside[x + i] * (ta * ta + tb * tb);
            }
        if (is_rim)
            memset(products, 0, sizeof products);
        for (int k = 0; k < LC_PRODUCTS; k++)
            EACH(i)
            {
                const float *four = products[k] + LC_CELL_WIDTH * i;
                cells->sums[k][row][i] = (four[0] + four[1]) + (four[2] + four[3]);
            }
    }
}

/* A product's moments around each point. The gradients' have all six; the changes' the first 3. */
enum { ONE, BY_X, BY_Y, BY_XX, BY_XY, BY_YY, MOMENTS };

/* Some cells' weights for a vector of points, and those times the way across, and its square. */
typedef struct {
    lc_vector plain, by_x, by_xx;
} cell_weights;

/* Add a row of cells to the moments of three products from `first` on, each up to the power of x
 * and y that `power` says. Few at a time keep their sums in registers. */
LC_INLINE void add_moments(const lc_cells *cells, int row, const cell_weights *weights, lc_vector y,
                           int first, int power, float moments[][MOMENTS][RUN], int lane)
{
    enum { TOGETHER = 3 };
    lc_vector plain[TOGETHER] = {0}, by_x[TOGETHER] = {0}, by_xx[TOGETHER] = {0};
    LC_KEEP_LOOP
    for (int column = 0; column < cells->columns; column++) {
        LC_UNROLL
        for (int k = 0; k < TOGETHER; k++) {
            const float sum = cells->sums[first + k][row][column];
            plain[k] += weights[column].plain * sum;
            by_x[k] += weights[column].by_x * sum;
            by_xx[k] += weights[column].by_xx * sum;
        }
    }
    LC_UNROLL
    for (int k = 0; k < TOGETHER; k++) {
        float(*to)[RUN] = moments[first + k];
        AT(to[ONE] + lane) += plain[k];
        if (first + k != LC_TT)
            AT(to[BY_X] + lane) += by_x[k], AT(to[BY_Y] + lane) += plain[k] * y;
        if (power == 2) {
            AT(to[BY_XX] + lane) += by_xx[k], AT(to[BY_XY] + lane) += by_x[k] * y;
            AT(to[BY_YY] + lane) += plain[k] * y * y;
        }
    }
}

static void sum_moments(const lc_cells *cells, const lc_probes *flow,
                        float moments[restrict LC_PRODUCTS][MOMENTS][RUN],
                        float totals[restrict RUN])
{
    const float per_x = 1 / flow->reach_x, per_y = 1 / flow->reach_y;
    memset(moments, 0, LC_PRODUCTS * sizeof moments[0]);
    for (int lane = 0; lane < RUN; lane += LC_LANES) {
        _Alignas(64) lc_vector xs[LC_CELL_COLUMNS];
        _Alignas(64) cell_weights weights[LC_CELL_COLUMNS];
        const lc_vector side = AT(flow->side + lane);
        lc_vector total = {0};
        for (int column = 0; column < cells->columns; column++)
            xs[column] =
                (((float)column + 0.5f) * LC_CELL_WIDTH - 0.5f - AT(flow->x + lane)) * per_x;
        for (int row = flow->first_row; row < flow->end_row; row++) {
            const lc_vector y =
                (((float)row + 0.5f) * LC_CELL_HEIGHT - 0.5f - AT(flow->y + lane)) * per_y;
            const lc_vector below = 1 + y * y;
            LC_KEEP_LOOP
            for (int column = 0; column < cells->columns; column++) {
                const lc_vector x = xs[column], far = below + x * x;
                const lc_vector facing = lc_between(1 + side * cells->side[row][column], 0, 1);
                const lc_vector near = facing * cells->weight[row][column] / (far * far * far);
                weights[column] = (cell_weights){near, near * x, near * x * x};
                total += near;
            }
            add_moments(cells, row, weights, y, LC_XX, 2, moments, lane);
            add_moments(cells, row, weights, y, LC_XT, 1, moments, lane);
        }
        AT(totals + lane) = total;
    }
}

/* The unknowns: the slopes of the movement across and down, and last the movement itself. */
#define UNKNOWNS 6
static const int AXIS[UNKNOWNS] = {0, 0, 1, 1, 0, 1};
static const int TERM[UNKNOWNS] = {BY_X, BY_Y, BY_X, BY_Y, ONE, ONE};
static const int PAIRED[3][3] = {{ONE, BY_X, BY_Y}, {BY_X, BY_XX, BY_XY}, {BY_Y, BY_XY, BY_YY}};

void LC_KERNEL(flow_points)(const lc_cells *cells, lc_probes *restrict flow)
{
    _Alignas(64) float moments[LC_PRODUCTS][MOMENTS][RUN], weights[RUN];
    sum_moments(cells, flow, moments, weights);

    /* The normal equations' upper half, with their right side and the change's energy. */
    _Alignas(64) float a[UNKNOWNS + 1][UNKNOWNS + 1][RUN];
    for (int j = 0; j < UNKNOWNS; j++) {
        for (int k = j; k < UNKNOWNS; k++)
            EACH(i) a[j][k][i] = moments[LC_XX + AXIS[j] + AXIS[k]][PAIRED[TERM[j]][TERM[k]]][i];
        const float ridge = TERM[j] == ONE ? SHIFT_RIDGE : SLOPE_RIDGE;
        EACH(i)
        {
            a[j][j][i] += ridge * (moments[LC_XX][ONE][i] + moments[LC_YY][ONE][i]) + FAINTEST;
            a[j][UNKNOWNS][i] = -moments[LC_XT + AXIS[j]][TERM[j]][i];
        }
    }
    EACH(i) a[UNKNOWNS][UNKNOWNS][i] = moments[LC_TT][ONE][i];

    /* Elimination leaves the energy that no movement explains in the last corner. */
    for (int j = 0; j < UNKNOWNS; j++)
        for (int row = j + 1; row <= UNKNOWNS; row++) {
            float factor[RUN];
            EACH(i) factor[i] = a[j][row][i] / a[j][j][i];
            for (int k = row; k <= UNKNOWNS; k++)
                EACH(i) a[row][k][i] -= factor[i] * a[j][k][i];
        }
    EACH(i)
    {
        const float lean = a[4][5][i] / a[4][4][i];
        const float unexplained = between(a[6][6][i], 0, INFINITY) /
                                  (weights[i] * LC_CELL_WIDTH * LC_CELL_HEIGHT + FAINTEST);
        flow->dy[i] = a[5][6][i] / a[5][5][i];
        flow->dx[i] = a[4][6][i] / a[4][4][i] - lean * flow->dy[i];
        flow->variance[i] = unexplained * (1 / a[4][4][i] + (1 + lean * lean) / a[5][5][i]);
    }
}
