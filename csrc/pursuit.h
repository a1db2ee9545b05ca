/* The arithmetic of following one mouth: where to look, the networks' reading, optical flow, and
 * the particle filter that fuses the two. What to believe is the caller's decision. */
#ifndef LC_PURSUIT_H
#define LC_PURSUIT_H

#include "carry.h"
#include "lip_reader.h"

/* The state: both contours; the face's box, eyes and nose; its yaw, pitch and roll in degrees. */
#define LC_FACE_VALUES 10
#define LC_POSE_VALUES 3
#define LC_STATE (LC_COORDINATES + LC_FACE_VALUES + LC_POSE_VALUES)

/* Each has a filter of its own. */
enum { LC_OUTER, LC_INNER, LC_FACE, LC_POSE, LC_GROUPS };

/* Standard deviations, in mouth sizes or degrees. lipcore/filter/switching.py has the values. */
typedef struct {
    double freedom;
    double noise;                 /* of an observation */
    double creep;                 /* from the flow in a second, in every regime */
    double slip;                  /* from the flow for each mouth size of movement, likewise */
    double steps[LC_REGIMES - 1]; /* from the flow in a step, in the regimes in which it fails */
} lc_group;

typedef struct {
    lc_belief belief;
    /* Since the group was last observed: */
    double elapsed, slipped; /* seconds, and a variance */
    float shift[2 * LC_POINTS];
} lc_progress;

/* Holds no pointer, so a copy of its bytes goes on alike. */
typedef struct {
    lc_group groups[LC_GROUPS];
    ptrdiff_t count; /* particles in each group */
    uint64_t seed;

    int has_lips, has_face; /* whether the estimate has these, and goes on from the frame before */
    int revised;            /* how much of the state `surprise` and `gains` hold */
    float estimate[LC_STATE], surprise[LC_STATE], gains[LC_STATE];
    lc_progress progress[LC_GROUPS];

    double elapsed;
    lc_reading reading;         /* the latest, whether taken or not */
    float taken[2 * LC_POINTS]; /* the outer contour of the last that was */
    lc_window mouth;            /* and its window */
    lc_point velocity;          /* of that window, a second */
    lc_window window;           /* where the lip network looks */
    lc_window face, head;       /* on the face, and where its view is cut */
    int newest;                 /* of each pair of views */
    lc_view lip_views[2], head_views[2];
    lc_gate lip_gate, head_gate;

    double tail[]; /* the log weights of each group, and then the particles of each */
} lc_pursuit;

/* A face as the face network saw it. */
typedef struct {
    lc_window window;
    float values[LC_FACE_VALUES + LC_POSE_VALUES];
} lc_sighted_face;

/* The bytes of a pursuit with `count` particles. */
size_t lc_pursuit_size(ptrdiff_t count);

/* Forget all, and look for lips at `mouth` next. */
void lc_restart(lc_pursuit *pursuit, lc_window mouth);

/* Go on to a frame, and read the lips where they should be. Meanwhile the pixels are fetched that
 * lc_take will read, or a square `face_span` face sizes wide if that is not 0.
 * Returns 0 if memory ran out. */
int lc_look(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
            double elapsed, double face_span, lc_pursuit *pursuit);

/* Whether that reading's logit is above `visible`, and its window is within `near` of the last
 * one's and inside a picture of this size. */
int lc_is_routine(const lc_pursuit *pursuit, double visible, double near, int width, int height);

/* Take that reading into the estimate. It is `doubt` times as noisy as usual. Without a `face`,
 * flow alone moves the one that there is. Returns 0 if memory ran out. */
int lc_take(const lc_kernels *hot, const lc_picture *picture, double doubt,
            const lc_sighted_face *face, lc_pursuit *pursuit);

#endif
