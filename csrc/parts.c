#include "parts.h"

#include <math.h>

#define RUN 256 /* cells handled together */

static int clamped(double value, int low, int high)
{
    return value > low ? (value < high ? (int)value : high) : low; /* NaN becomes low */
}

void lc_reach(const lc_plane *plane, const double warp[6], int width, int height, int box[4])
{
    const int sizes[2] = {plane->width, plane->height};
    for (int axis = 0; axis < 2; axis++) {
        const double *row = plane->from_picture + 3 * axis;
        const double across = row[0] * warp[0] + row[1] * warp[3];
        const double down = row[0] * warp[1] + row[1] * warp[4];
        const double middle = row[0] * warp[2] + row[1] * warp[5] + row[2] +
                              (across * (width - 1) + down * (height - 1)) / 2;
        const double half = (fabs(across) * width + fabs(down) * height) / 2;
        box[axis] = clamped(middle - half, 0, sizes[axis] - 2);
        box[2 + axis] = clamped(middle + half + 2, box[axis] + 2, sizes[axis]) - box[axis];
    }
}

void lc_margins(const int8_t *scores, ptrdiff_t count, const int16_t *sides, float *margins)
{
    for (ptrdiff_t start = 0; start < count; start += RUN) {
        const int length = count - start < RUN ? (int)(count - start) : RUN;
        int16_t best[2][RUN];
        for (int side = 0; side < 2; side++)
            for (int i = 0; i < length; i++) {
                const int8_t *own = scores + (start + i) * LC_CLASSES;
                int16_t most = INT16_MIN;
                for (int c = 0; c < LC_CLASSES; c++) {
                    const int16_t score = (int16_t)(own[c] + sides[side * LC_CLASSES + c]);
                    most = score > most ? score : most;
                }
                best[side][i] = most;
            }
        for (int i = 0; i < length; i++)
            margins[start + i] = (float)(best[0][i] - best[1][i]);
    }
}

void lc_shares(const float *margins, int columns, int rows, const double warp[6], float least_slope,
               int width, int height, float *out)
{
    float m[6];
    for (int i = 0; i < 6; i++)
        m[i] = (float)warp[i];
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, out++) {
            const float u = m[0] * (float)x + m[1] * (float)y + m[2];
            const float v = m[3] * (float)x + m[4] * (float)y + m[5];
            *out = 0;
            if (!(u >= 0 && u < (float)(columns - 1) && v >= 0 && v < (float)(rows - 1)))
                continue;
            const float *above = margins + (ptrdiff_t)v * columns + (int)u, *below = above + columns;
            const float right = u - (float)(int)u, down = v - (float)(int)v;
            const float top = above[0] + right * (above[1] - above[0]);
            const float along_v = below[0] + right * (below[1] - below[0]) - top;
            const float along_u = (1 - down) * (above[1] - above[0]) + down * (below[1] - below[0]);
            const float along_x = along_u * m[0] + along_v * m[3];
            const float along_y = along_u * m[1] + along_v * m[4];
            const float slope = sqrtf(along_x * along_x + along_y * along_y);
            const float share =
                0.5f + (top + down * along_v) / (slope > least_slope ? slope : least_slope);
            *out = share > 0 ? (share < 1 ? share : 1) : 0;
        }
}
