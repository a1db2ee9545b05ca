/* A narrow-band level set: phi_t + g (F - epsilon kappa) |grad phi| = 0. */
#ifndef LC_LEVEL_SET_H
#define LC_LEVEL_SET_H

#include <stddef.h>

/* The band's half width in pixels. Beyond it phi is plus or minus this. */
#define LC_BAND 4

/* Rows of floats, `stride` floats apart. With a stride of 0, one row stands for all. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
} lc_field;

typedef struct {
    int width, height; /* at least 1 */
    lc_field speed;    /* F, positive outward */
    lc_field stopping; /* g */
    float curvature;   /* epsilon, not negative */
    double duration;   /* not negative; infinite to run until the front rests */
} lc_flow;

typedef enum { LC_OK, LC_NO_MEMORY, LC_NAN_PHI, LC_BAD_FIELD } lc_status;

/* Move the zero level of `start` (negative inside, at any scale), and leave the signed distance
 * to it in `phi`. After one pass over the grid only the band is touched, so LC_BAD_FIELD (a speed
 * that is not finite, or a negative stopping value) is reported only where the band goes. */
typedef lc_status lc_level_set_fn(const lc_flow *flow, const float *start, float *phi);

#endif
