#include "flow.h"

#include <math.h>
#include <string.h>

#include "isa.h"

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
            EACH(i)
            {
                const float u = x0 + back[0] * (float)i, v = y0 + back[3] * (float)i;
                const float du = u - (float)(column + i), dv = v - (float)row;
                const float left = between(-du, 0, 1), right = between(du, 0, 1);
                const float up = between(-dv, 0, 1), down = between(dv, 0, 1);
                const float center = 1 - left - right;
                const float value =
                    up * (left * above[i - 1] + center * above[i] + right * above[i + 1]) +
                    (1 - up - down) * (left * at[i - 1] + center * at[i] + right * at[i + 1]) +
                    down * (left * below[i - 1] + center * below[i] + right * below[i + 1]);
                const float other = fallback[i];
                const int inside = (u >= 0) & (u <= last_x) & (v >= 0) & (v <= last_y);
                out[y * width + x + i] = inside ? value : other;
            }
        }
}

typedef struct {
    float x[PIXELS], y[PIXELS], t[PIXELS], gray[PIXELS];
} derivatives;

/* Of the cubic B-spline through the two windows' mean: its smoothing (1 4 1) / 6 matches its
 * difference (-1 0 1) / 2, so fine detail moves as far as it seems to. Rim pixels are rubbish. */
static void differentiate(const float *before, const float *now, int width, int height,
                          derivatives *restrict d)
{
    float smooth[PIXELS + 2], steep[PIXELS + 2], change[PIXELS + 2];
    const int first = width, end = width * (height - 1);
    smooth[first] = steep[first] = change[first] = 0;
    smooth[end + 1] = steep[end + 1] = change[end + 1] = 0;
    for (int i = first; i < end; i++) {
        const float old = before[i - width] + 4 * before[i] + before[i + width];
        const float new = now[i - width] + 4 * now[i] + now[i + width];
        smooth[i + 1] = old + new, change[i + 1] = new - old;
        steep[i + 1] = before[i + width] + now[i + width] - before[i - width] - now[i - width];
    }
    for (int i = first; i < end; i++) {
        d->x[i] = (smooth[i + 2] - smooth[i]) * (1.f / 24);
        d->y[i] = (steep[i] + 4 * steep[i + 1] + steep[i + 2]) * (1.f / 24);
        d->t[i] = (change[i] + 4 * change[i + 1] + change[i + 2]) * (1.f / 36);
        d->gray[i] = smooth[i + 1] * (1.f / 12);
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
    float warped[PIXELS], offset, gain, inside[WIDTH] = {0};
    derivatives d;
    if (back)
        warp_back(before, now, width, height, back, warped);
    differentiate(back ? warped : before, now, width, height, &d);
    fit_light(&d, width, height, &offset, &gain);

    cells->columns = width / LC_CELL_WIDTH, cells->rows = height / LC_CELL_HEIGHT;
    for (int x = 2; x < width - 2; x++)
        inside[x] = 1;
    float products[LC_PRODUCTS][WIDTH] = {{0}};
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

static void sum_moments(const lc_cells *cells, const lc_probes *flow,
                        float moments[restrict LC_PRODUCTS][MOMENTS][RUN],
                        float weights[restrict RUN])
{
    const float per_x = 1 / flow->reach_x, per_y = 1 / flow->reach_y;
    memset(moments, 0, LC_PRODUCTS * sizeof moments[0]);
    memset(weights, 0, RUN * sizeof(float));
    for (int row = flow->first_row; row < flow->end_row; row++) {
        float dy[RUN], dx[LC_CELL_COLUMNS][RUN], near[LC_CELL_COLUMNS][RUN];
        EACH(i) dy[i] = (((float)row + 0.5f) * LC_CELL_HEIGHT - 0.5f - flow->y[i]) * per_y;
        for (int column = 0; column < cells->columns; column++)
            EACH(i)
            {
                const float x =
                    (((float)column + 0.5f) * LC_CELL_WIDTH - 0.5f - flow->x[i]) * per_x;
                const float far = 1 + x * x + dy[i] * dy[i];
                const float facing = between(1 + flow->side[i] * cells->side[row][column], 0, 1);
                dx[column][i] = x;
                weights[i] += near[column][i] =
                    facing * cells->weight[row][column] / (far * far * far);
            }
        /* One vector of points at a time, so that the sums stay in registers. */
        for (int lane = 0; lane < RUN; lane += LC_LANES) {
            lc_vector plain[LC_PRODUCTS] = {0}, by_x[LC_TT] = {0}, by_xx[LC_XT] = {0};
            for (int column = 0; column < cells->columns; column++) {
                const lc_vector x = *(const lc_vector *)(dx[column] + lane);
                const lc_vector w = *(const lc_vector *)(near[column] + lane), wx = w * x;
                const lc_vector wxx = wx * x;
                LC_UNROLL
                for (int k = 0; k < LC_PRODUCTS; k++) {
                    const float sum = cells->sums[k][row][column];
                    plain[k] += w * sum;
                    if (k < LC_TT)
                        by_x[k] += wx * sum;
                    if (k < LC_XT)
                        by_xx[k] += wxx * sum;
                }
            }
            const lc_vector y = *(const lc_vector *)(dy + lane);
            LC_UNROLL
            for (int k = 0; k < LC_PRODUCTS; k++) {
                *(lc_vector *)(moments[k][ONE] + lane) += plain[k];
                if (k < LC_TT) {
                    *(lc_vector *)(moments[k][BY_X] + lane) += by_x[k];
                    *(lc_vector *)(moments[k][BY_Y] + lane) += plain[k] * y;
                }
                if (k < LC_XT) {
                    *(lc_vector *)(moments[k][BY_XX] + lane) += by_xx[k];
                    *(lc_vector *)(moments[k][BY_XY] + lane) += by_x[k] * y;
                    *(lc_vector *)(moments[k][BY_YY] + lane) += plain[k] * y * y;
                }
            }
        }
    }
}

/* The unknowns: the slopes of the movement across and down, and last the movement itself. */
#define UNKNOWNS 6
static const int AXIS[UNKNOWNS] = {0, 0, 1, 1, 0, 1};
static const int TERM[UNKNOWNS] = {BY_X, BY_Y, BY_X, BY_Y, ONE, ONE};
static const int PAIRED[3][3] = {{ONE, BY_X, BY_Y}, {BY_X, BY_XX, BY_XY}, {BY_Y, BY_XY, BY_YY}};

void LC_KERNEL(flow_points)(const lc_cells *cells, lc_probes *restrict flow)
{
    float moments[LC_PRODUCTS][MOMENTS][RUN], weights[RUN];
    sum_moments(cells, flow, moments, weights);

    /* The normal equations' upper half, with their right side and the change's energy. */
    float a[UNKNOWNS + 1][UNKNOWNS + 1][RUN];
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
