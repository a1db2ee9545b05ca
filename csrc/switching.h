/* One step of a Rao-Blackwellized particle filter over a driven random walk whose pace switches.
 *
 * A particle samples only the regime: how far the walk strays from the movement that drives it.
 * Given that, a Kalman filter with one variance for all coordinates is exact. */
#ifndef LC_SWITCHING_H
#define LC_SWITCHING_H

#include <stddef.h>
#include <stdint.h>

#define LC_REGIMES 4

/* A particle is a row of floats: its variance, its regime, and the mean of each coordinate. */
enum { LC_VARIANCE, LC_REGIME, LC_MEANS };

typedef struct {
    int length;               /* coordinates */
    double freedom;           /* how many of them are independent in effect */
    double noise;             /* the observation's variance */
    double steps[LC_REGIMES]; /* the variance that each regime adds in this step */
    double switching;         /* the chance that the regime is drawn anew, from all alike */
} lc_walk;

typedef struct {
    double variance; /* the posterior's */
    double backward; /* the Rauch-Tung-Striebel gain from this step to the one before */
} lc_belief;

/* Move `count` particles by `shift`, weigh them by `observed`, and resample them when half are
 * wasted. `mean` gets the posterior mean over all regimes. Regimes are drawn from their exact
 * posterior, so the weights do not depend on the draw. Returns 0 if memory ran out. */
typedef int lc_switching_fn(const lc_walk *walk, const float *shift, const float *observed,
                            uint64_t seed, float *particles, ptrdiff_t count, double *log_weights,
                            float *mean, lc_belief *belief);

#endif
