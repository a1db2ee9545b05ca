#include "sample.h"

static int clamped(double value, int low, int high)
{
    return value > low ? (value < high ? (int)value : high) : low; /* NaN becomes low */
}

void lc_reach(const lc_plane *plane, const lc_grid *grid, int box[4])
{
    const int sizes[2] = {plane->width, plane->height}, width = grid->width, height = grid->height;
    double m[6];
    lc_chain(grid->warp, plane->from_picture, m);
    for (int axis = 0; axis < 2; axis++) {
        const double across = m[3 * axis], down = m[3 * axis + 1];
        const double middle = m[3 * axis + 2] + (across * (width - 1) + down * (height - 1)) / 2;
        const double half = (fabs(across) * width + fabs(down) * height) / 2;
        box[axis] = clamped(middle - half, 0, sizes[axis] - 2);
        box[2 + axis] = clamped(middle + half + 2, box[axis] + 2, sizes[axis]) - box[axis];
    }
}

lc_rows lc_rows_under(const lc_plane *plane, const lc_grid *grid)
{
    int box[4];
    lc_reach(plane, grid, box);
    const uint8_t *start = plane->data + box[1] * plane->row_stride + box[0] * plane->channels;
    return (lc_rows){(uintptr_t)start, plane->row_stride, box[2] * plane->channels, box[3]};
}
