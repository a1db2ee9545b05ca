#include "ribbon.h"

#include <math.h>

#include "isa.h"

#define RIGHT (LC_POINTS / 2)
#define LEAN 0.3f /* the outer contour's share in the one that gives the inner normals */

/* Where the x of an arc's point lies in the lips. */
static int index_of(int arc, int point)
{
    const int contour = arc == 1 || arc == 2;
    return 2 * (contour * LC_POINTS + (arc < 2 ? point : (LC_POINTS - point) % LC_POINTS));
}

void lc_normals(const float contour[2 * LC_POINTS], float normals[2 * LC_POINTS])
{
    for (int i = 0; i < LC_POINTS; i++) {
        const float *next = contour + 2 * ((i + 1) % LC_POINTS);
        const float *last = contour + 2 * ((i + LC_POINTS - 1) % LC_POINTS);
        float x = next[1] - last[1], y = last[0] - next[0];
        if (i % RIGHT == 0) { /* a corner's neighbors may coincide: it points away from the other */
            const float *other = contour + 2 * (RIGHT - i);
            x = contour[2 * i] - other[0], y = contour[2 * i + 1] - other[1];
        }
        const float scale = 1 / (sqrtf(x * x + y * y) + 1e-9f);
        normals[2 * i] = x * scale, normals[2 * i + 1] = y * scale;
    }
}

void lc_lip_normals(const float lips[4 * LC_POINTS], float normals[4 * LC_POINTS])
{
    float leaning[2 * LC_POINTS];
    for (int i = 0; i < 2 * LC_POINTS; i++)
        leaning[i] = LEAN * lips[i] + (1 - LEAN) * lips[2 * LC_POINTS + i];
    lc_normals(lips, normals);
    lc_normals(leaning, normals + 2 * LC_POINTS);
}

void lc_ribbon(const float lips[4 * LC_POINTS], const float normals[4 * LC_POINTS],
               float places[2 * LC_RIBBON_ROWS * LC_RIBBON_COLUMNS])
{
    for (int axis = 0; axis < 2; axis++, places += LC_RIBBON_ROWS * LC_RIBBON_COLUMNS) {
        for (int point = 0; point < LC_ARC_POINTS; point++)
            for (int arc = 0; arc < LC_ARCS; arc++) {
                const int at = index_of(arc, point) + axis;
                const float middle = lips[at], step = normals[at];
                float *line = places + 2 * point * LC_RIBBON_COLUMNS + arc * LC_ACROSS;
                LC_KEEP_LOOP
                for (int i = 0; i < LC_ACROSS; i++)
                    line[i] = middle + step * ((float)i - (LC_ACROSS - 1) / 2.f);
            }
        for (int row = 1; row < LC_RIBBON_ROWS; row += 2) {
            float *between = places + row * LC_RIBBON_COLUMNS;
            LC_KEEP_LOOP
            for (int i = 0; i < LC_RIBBON_COLUMNS; i++)
                between[i] = (between[i - LC_RIBBON_COLUMNS] + between[i + LC_RIBBON_COLUMNS]) / 2;
        }
    }
}

void lc_shift(float lips[4 * LC_POINTS], const float normals[4 * LC_POINTS], const float *shifts)
{
    for (int point = 0; point <= RIGHT; point++, shifts += 2 * LC_ARCS)
        for (int arc = 0; arc < LC_ARCS; arc++) {
            const int at = index_of(arc, point);
            const float share = point % RIGHT ? 1 : 0.5f;
            const float out = share * shifts[2 * arc], along = share * shifts[2 * arc + 1];
            lips[at] += normals[at] * out - normals[at + 1] * along;
            lips[at + 1] += normals[at + 1] * out + normals[at] * along;
        }
}
