#include <string.h>

#include "sample.h"

static int clamped(double value, int low, int high)
{
    return value > low ? (value < high ? (int)value : high) : low; /* NaN becomes low */
}

/* The rectangle of a plane that a window is cut from: x, y, width and height. */
static void reach(const lc_plane *plane, const lc_grid *grid, int box[4])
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
    reach(plane, grid, box);
    const uint8_t *start = plane->data + box[1] * plane->row_stride + box[0] * plane->channels;
    return (lc_rows){(uintptr_t)start, plane->row_stride, box[2] * plane->channels, box[3]};
}

ptrdiff_t lc_excerpt_size(const lc_picture *picture, const lc_grid *grid)
{
    ptrdiff_t size = 0;
    for (int p = 0; p < picture->plane_count; p++) {
        const lc_rows rows = lc_rows_under(&picture->planes[p], grid);
        size += rows.count * rows.length;
    }
    return size;
}

void lc_excerpt(const lc_picture *picture, const lc_grid *grid, uint8_t *pixels, lc_picture *copy)
{
    *copy = *picture;
    for (int p = 0; p < picture->plane_count; p++) {
        lc_plane *plane = &copy->planes[p];
        const lc_rows rows = lc_rows_under(plane, grid);
        int box[4];
        reach(plane, grid, box);
        plane->data = pixels, plane->row_stride = (int32_t)rows.length;
        plane->width = box[2], plane->height = box[3];
        plane->from_picture[2] -= box[0], plane->from_picture[5] -= box[1];
        lc_rows asked = rows;
        lc_preload_rows(&asked, rows.count);
        for (ptrdiff_t y = 0; y < rows.count; y++)
            memcpy(pixels + y * rows.length, (const uint8_t *)rows.start + y * rows.stride,
                   (size_t)rows.length);
        pixels += rows.count * rows.length;
    }
}
