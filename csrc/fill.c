#include "fill.h"

#include <math.h>

static double clamp(double value, double high) { return fmin(fmax(value, 0), high); }

/* The share of the column ending at `edge` that lies right of a line from x = low to x = high. */
static double share_right(double low, double high, double edge)
{
    if (high - low < 1e-9)
        return clamp(edge - low, 1);
    double from = fmax(low, edge - 1), to = fmin(high, edge);
    double crossing = to > from ? (to - from) * (edge - (from + to) / 2) : 0;
    return (clamp(edge - 1 - low, high - low) + crossing) / (high - low);
}

/* Each edge adds the change in coverage from a pixel to the next; a running sum then fills. */
void lc_fill(const double *points, ptrdiff_t count, int width, int height, double *out)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const double *a = points + 2 * i, *b = points + 2 * ((i + 1) % count);
        const double x0 = a[0] + 0.5, y0 = a[1] + 0.5, y1 = b[1] + 0.5;
        const double top = clamp(fmin(y0, y1), height), bottom = clamp(fmax(y0, y1), height);
        if (top == bottom)
            continue;
        const double slope = (b[0] - a[0]) / (y1 - y0);
        for (int y = (int)top; y < bottom; y++) {
            const double from = fmax(top, y), to = fmin(bottom, y + 1);
            const double xa = x0 + (from - y0) * slope, xb = x0 + (to - y0) * slope;
            const double low = fmin(xa, xb), high = fmax(xa, xb);
            const double rise = y1 < y0 ? to - from : from - to;
            double before = 0;
            for (int x = (int)clamp(low, width); x < width && x - 1 <= fmax(high, 0); x++) {
                const double share = share_right(low, high, x + 1);
                out[(ptrdiff_t)y * width + x] += rise * (share - before);
                before = share;
            }
        }
    }
    for (double *row = out; row < out + (ptrdiff_t)height * width; row += width)
        for (int x = 1; x < width; x++)
            row[x] += row[x - 1];
}
