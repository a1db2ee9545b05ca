/* One step of a Rao-Blackwellized particle filter over a switching random walk.
 *
 * The state is cut into groups of coordinates. A particle samples only each group's regime: how
 * fast it moves. Given that, a Kalman filter with one variance a group is exact. */
#ifndef LC_SWITCHING_H
#define LC_SWITCHING_H

#include <stddef.h>
#include <stdint.h>

#define LC_REGIMES 4

typedef struct {
    double length;            /* coordinates in the group */
    double freedom;           /* how many of them are independent in effect */
    double noise;             /* the observation's variance */
    double steps[LC_REGIMES]; /* each regime's variance over a unit of time */
} lc_group;

typedef struct {
    const lc_group *groups;
    ptrdiff_t group_count, length; /* G and D */
    double scale;                  /* multiplies every variance of the groups */
    double elapsed;                /* units of time in this step */
    double switching;              /* the chance that a regime is drawn anew, from all alike */
} lc_walk;

/* A particle is a row of floats, for D coordinates in G groups:
 *   D  the posterior mean over all regimes: what the filter reports
 *   G  the backward smoother's gain, likewise
 *   D  the mean given the sampled regimes
 *   G  its variance
 *   G  the regimes
 * Regimes are drawn from their exact posterior, so the weights do not depend on the draw.
 * Adds to `log_weights`. */
typedef void lc_switching_fn(const lc_walk *walk, const float *observed, uint64_t seed,
                             float *particles, ptrdiff_t count, double *log_weights);

#endif
