#include <stdlib.h>
#include <string.h>

#include "sample.h"

#define WIDEST_PIXEL 8 /* bytes; samples that lie further apart are not asked for as rows */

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

static const uint8_t *sample_at(const lc_plane *plane, int x, int y)
{
    return plane->data + (ptrdiff_t)y * plane->row_stride + (ptrdiff_t)x * plane->pixel_stride;
}

lc_rows lc_rows_under(const lc_plane *plane, const lc_grid *grid)
{
    int box[4];
    reach(plane, grid, box);
    const int apart = abs(plane->pixel_stride);
    const int first = plane->pixel_stride < 0 ? box[0] + box[2] - 1 : box[0];
    return (lc_rows){(uintptr_t)sample_at(plane, first, box[1]), plane->row_stride,
                     (ptrdiff_t)box[2] * apart, apart <= WIDEST_PIXEL ? box[3] : 0};
}

ptrdiff_t lc_excerpt_size(const lc_picture *picture, const lc_grid *grid)
{
    ptrdiff_t size = 0;
    for (int p = 0; p < picture->plane_count; p++) {
        int box[4];
        reach(&picture->planes[p], grid, box);
        size += (ptrdiff_t)box[2] * box[3] * picture->planes[p].channels;
    }
    return size;
}

static void pack_row(const lc_plane *plane, const uint8_t *from, int width, uint8_t *restrict to)
{
    const ptrdiff_t channels = plane->channels, apart = plane->pixel_stride;
    if (lc_is_packed(plane)) {
        memcpy(to, from, (size_t)(width * channels));
        return;
    }
    for (ptrdiff_t c = 0; c < channels; c++)
        for (ptrdiff_t x = 0; x < width; x++)
            to[x * channels + c] = from[x * apart + c * plane->channel_stride];
}

void lc_excerpt(const lc_picture *picture, const lc_grid *grid, uint8_t *pixels, lc_picture *copy)
{
    *copy = *picture;
    for (int p = 0; p < picture->plane_count; p++) {
        const lc_plane *from = &picture->planes[p];
        lc_plane *to = &copy->planes[p];
        lc_rows rows = lc_rows_under(from, grid);
        int box[4];
        lc_preload_rows(&rows, rows.count);
        reach(from, grid, box);
        to->data = pixels, to->width = box[2], to->height = box[3];
        to->row_stride = box[2] * to->channels, to->pixel_stride = to->channels,
        to->channel_stride = 1;
        to->from_picture[2] -= box[0], to->from_picture[5] -= box[1];
        for (int y = 0; y < box[3]; y++, pixels += to->row_stride)
            pack_row(from, sample_at(from, box[0], box[1] + y), box[2], pixels);
    }
}
