#include "arcs.h"

#define TOUCHING 1e-3f /* gaps, in distances between the corners */
#define SLIT 0.008f

float lc_join_arcs(float lips[4 * LC_POINTS], lc_closure closure)
{
    float *inner = lips + 2 * LC_POINTS, gaps[LC_POINTS / 2];
    const float x = lips[LC_POINTS] - lips[0], y = lips[LC_POINTS + 1] - lips[1];
    for (int i = 1; i < LC_POINTS / 2; i++) {
        const float *upper = inner + 2 * i, *lower = inner + 2 * (LC_POINTS - i);
        gaps[i] = ((lower[1] - upper[1]) * x - (lower[0] - upper[0]) * y) / (x * x + y * y);
    }
    if (closure == LC_PARTED && gaps[LC_POINTS / 4] < SLIT)
        for (int i = 1; i < LC_POINTS / 2; i++) {
            float *upper = inner + 2 * i, *lower = inner + 2 * (LC_POINTS - i);
            const float along = (float)i / (LC_POINTS / 2), least = 4 * SLIT * along * (1 - along);
            if (gaps[i] < least) {
                const float half = (least - gaps[i]) / 2;
                upper[0] += half * y, upper[1] -= half * x, lower[0] -= half * y,
                    lower[1] += half * x;
                gaps[i] = least;
            }
        }
    const float aperture =
        closure != LC_SHUT && gaps[LC_POINTS / 4] > TOUCHING ? gaps[LC_POINTS / 4] : 0;
    for (int i = 1; i < LC_POINTS / 2; i++) {
        float *upper = inner + 2 * i, *lower = inner + 2 * (LC_POINTS - i);
        if (aperture == 0 || gaps[i] < 0)
            for (int axis = 0; axis < 2; axis++)
                upper[axis] = lower[axis] = (upper[axis] + lower[axis]) / 2;
    }
    return aperture;
}
