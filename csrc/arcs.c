#include "arcs.h"

float lc_join_arcs(float lips[4 * LC_POINTS], int shut)
{
    float *inner = lips + 2 * LC_POINTS, gaps[LC_POINTS / 2];
    const float x = lips[LC_POINTS] - lips[0], y = lips[LC_POINTS + 1] - lips[1];
    for (int i = 1; i < LC_POINTS / 2; i++) {
        const float *upper = inner + 2 * i, *lower = inner + 2 * (LC_POINTS - i);
        gaps[i] = ((lower[1] - upper[1]) * x - (lower[0] - upper[0]) * y) / (x * x + y * y);
    }
    const float aperture = !shut && gaps[LC_POINTS / 4] > 1e-3f ? gaps[LC_POINTS / 4] : 0;
    for (int i = 1; i < LC_POINTS / 2; i++) {
        float *upper = inner + 2 * i, *lower = inner + 2 * (LC_POINTS - i);
        if (aperture == 0 || gaps[i] < 0)
            for (int axis = 0; axis < 2; axis++)
                upper[axis] = lower[axis] = (upper[axis] + lower[axis]) / 2;
    }
    return aperture;
}
