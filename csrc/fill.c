#include "fill.h"

#include <string.h>

#define ONE (1 << 24) /* areas are summed as whole numbers, so that full pixels get exactly 1 */

static double least(double a, double b) { return a < b ? a : b; }
static double most(double a, double b) { return a > b ? a : b; }
static double clamp(double value, double high) { return least(most(value, 0), high); }

/* The share of the column ending at `edge` that lies right of a line from x = low to x = high. */
static double share_right(double low, double high, double edge)
{
    if (high - low < 1e-9)
        return clamp(edge - low, 1);
    const double from = most(low, edge - 1), to = least(high, edge);
    const double crossing = to > from ? (to - from) * (edge - (from + to) / 2) : 0;
    return (clamp(edge - 1 - low, high - low) + crossing) / (high - low);
}

/* The floats of `out` hold whole numbers until the end. */
static void add(float *pixel, uint32_t change)
{
    uint32_t sum;
    memcpy(&sum, pixel, sizeof sum);
    sum += change;
    memcpy(pixel, &sum, sizeof sum);
}

static int32_t fixed(double share) { return (int32_t)(share * ONE); }

/* Add the change in coverage from each pixel to the next. */
static void add_edge(double x0, double y0, double x1, double y1, int width, int height, float *out)
{
    const double top = clamp(least(y0, y1), height), bottom = clamp(most(y0, y1), height);
    if (top == bottom)
        return;
    const double slope = (x1 - x0) / (y1 - y0);
    for (int y = (int)top; y < bottom; y++) {
        const double from = most(top, y), to = least(bottom, y + 1);
        const double xa = x0 + (from - y0) * slope, xb = x0 + (to - y0) * slope;
        const double low = least(xa, xb), high = most(xa, xb);
        /* Rounded at its ends, which it shares with the next edge: a row's rises cancel exactly. */
        const int32_t rise = (fixed(to - y) - fixed(from - y)) * (y1 < y0 ? 1 : -1);
        int32_t before = 0;
        for (int x = (int)clamp(low, width); x < width && before != rise; x++) {
            const int32_t area = x >= high ? rise : (int32_t)(rise * share_right(low, high, x + 1));
            add(out + (ptrdiff_t)y * width + x, (uint32_t)(area - before));
            before = area;
        }
    }
}

void lc_fill(const double *points, ptrdiff_t count, const double origin[2], int width, int height,
             float *out)
{
    const double x = origin[0] - 0.5, y = origin[1] - 0.5;
    memset(out, 0, sizeof(float) * (size_t)width * (size_t)height);
    for (ptrdiff_t i = 0; i < count; i++) {
        const double *a = points + 2 * i, *b = i + 1 < count ? a + 2 : points;
        add_edge(a[0] - x, a[1] - y, b[0] - x, b[1] - y, width, height, out);
    }
    for (float *row = out; row < out + (ptrdiff_t)height * width; row += width) {
        uint32_t sum = 0;
        float share = 0;
        for (int i = 0; i < width;) {
            uint64_t next[2] = {1};
            if (i + 4 <= width)
                memcpy(next, row + i, sizeof next);
            if (!(next[0] | next[1])) { /* most pixels are like the one before */
                row[i] = row[i + 1] = row[i + 2] = row[i + 3] = share, i += 4;
                continue;
            }
            for (const int end = i + 4 < width ? i + 4 : width; i < end; i++) {
                uint32_t change;
                memcpy(&change, row + i, sizeof change);
                const int32_t area = (int32_t)(sum += change);
                row[i] = share = (float)(area < 0 ? 0 : area < ONE ? area : ONE) / ONE;
            }
        }
    }
}

void lc_extent(const double *points, ptrdiff_t count, double extent[4])
{
    extent[0] = extent[2] = points[0], extent[1] = extent[3] = points[1];
    for (ptrdiff_t i = 2; i < 2 * count; i += 2)
        for (int axis = 0; axis < 2; axis++) {
            extent[axis] = least(points[i + axis], extent[axis]);
            extent[2 + axis] = most(points[i + axis], extent[2 + axis]);
        }
}
