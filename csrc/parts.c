#include "parts.h"

#include <math.h>

#define RUN 256 /* cells handled together */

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
            const float *above = margins + (ptrdiff_t)v * columns + (int)u,
                        *below = above + columns;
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
