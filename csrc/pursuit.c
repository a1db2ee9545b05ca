#include "pursuit.h"

#include <string.h>

#define LOOKS 4
#define TOLERANCE 0.14     /* a window this far off is as good as a centered one */
#define HELD 0.06          /* a window stays until it is this far off, so that its pixels compare */
#define LEAD 0.7           /* the share of its last movement that a mouth is taken to repeat... */
#define LONGEST_LEAD 0.1   /* ...for at most these seconds */
#define SWITCHES 0.25      /* of regime, a second */
#define FIRST_VARIANCE 0.1 /* of the noise: a network's next errors are much like its first */
#define TRAVEL_SLIP                                                                                \
    0.15 /* flow errs this much on a shift of the whole, beside a change of shape                  \
          */
#define DEGREES (180 / 3.14159265358979323846)
#define TOP (2 * (LC_POINTS / 4))

enum { BOX = LC_COORDINATES, EYES = BOX + 4, POSE = BOX + LC_FACE_VALUES, ROLL = POSE + 2 };
static const int STARTS[LC_GROUPS + 1] = {0, 2 * LC_POINTS, BOX, POSE, LC_STATE};

size_t lc_pursuit_size(ptrdiff_t count)
{
    const size_t each =
        LC_GROUPS * sizeof(double) + (LC_STATE + LC_GROUPS * LC_MEANS) * sizeof(float);
    return sizeof(lc_pursuit) + (size_t)count * each;
}

static float *particles_of(lc_pursuit *p, int group)
{
    return (float *)(p->tail + LC_GROUPS * p->count) +
           p->count * (STARTS[group] + group * LC_MEANS);
}

void lc_restart(lc_pursuit *p, lc_window mouth)
{
    p->has_lips = p->has_face = p->revised = 0;
    p->mouth = p->window = mouth;
    p->velocity = (lc_point){0, 0};
}

int lc_look(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
            double elapsed, double face_span, lc_pursuit *p)
{
    const double lead = LEAD * fmin(elapsed, LONGEST_LEAD);
    lc_window expected = p->mouth;
    expected.center.x += lead * p->velocity.x, expected.center.y += lead * p->velocity.y;
    if (lc_mismatch(p->window, expected) > HELD)
        p->window = expected;
    p->elapsed = elapsed;
    lc_view *view = &p->lip_views[!p->newest];
    view->width = LC_VIEW_WIDTH, view->height = LC_VIEW_HEIGHT;
    lc_warp(p->window, view->width, view->height, reader->span, view->warp);
    lc_wishes wishes = {.along = 0};
    if (p->has_face) {
        lc_grid next = lc_head_grid(p->head);
        if (face_span > 0)
            next.width = next.height = 1, lc_warp(p->face, 1, 1, face_span, next.warp);
        wishes.rows = lc_rows_under(picture->planes, &next);
    }
    const lc_read_options options = {.looks = LOOKS, .tolerance = TOLERANCE, .snap = 1};
    return lc_read_lips(hot, reader, picture, p->window, options, &p->reading, view->pixels,
                        &wishes);
}

/* Start a group's filter at an observation. `unit` is that of its standard deviations. */
static void begin(lc_pursuit *p, int group, const float *observed, double unit)
{
    const int length = STARTS[group + 1] - STARTS[group];
    const double noise = p->groups[group].noise * unit;
    const double variance = FIRST_VARIANCE * noise * noise;
    float *particle = particles_of(p, group);
    for (ptrdiff_t i = 0; i < p->count; i++, particle += LC_MEANS + length) {
        p->tail[group * p->count + i] = 0;
        particle[LC_VARIANCE] = (float)variance, particle[LC_REGIME] = 0;
        memcpy(particle + LC_MEANS, observed, (size_t)length * sizeof(float));
    }
    memcpy(p->estimate + STARTS[group], observed, (size_t)length * sizeof(float));
    p->progress[group] = (lc_progress){.belief.variance = variance};
}

/* Move a group by the flow, which may have slipped on a movement of `travel` mouth sizes, and weigh
 * it by `observed` unless that is NULL. Returns 0 if memory ran out. */
static int advance(const lc_kernels *hot, lc_pursuit *p, int group, const float *shift,
                   double travel, const float *observed, double unit, double doubt)
{
    const lc_group *model = &p->groups[group];
    lc_progress *progress = &p->progress[group];
    const int start = STARTS[group], length = STARTS[group + 1] - start;
    float *estimate = p->estimate + start, predicted[2 * LC_POINTS];
    const double slip = model->slip * travel * unit, variance = progress->belief.variance;
    const double before = variance + progress->slipped;
    progress->elapsed += p->elapsed, progress->slipped += slip * slip;
    for (int i = 0; i < length; i++) {
        progress->shift[i] += shift[i];
        predicted[i] = estimate[i] += shift[i];
    }
    double gain = before / (variance + progress->slipped);
    if (observed) {
        const double noise = model->noise * unit * doubt;
        const double creep = model->creep * unit * progress->elapsed;
        lc_walk walk = {length,
                        model->freedom,
                        noise * noise,
                        {creep * creep + progress->slipped},
                        fmin(SWITCHES * progress->elapsed, 1)};
        for (int r = 1; r < LC_REGIMES; r++)
            walk.steps[r] = walk.steps[0] + model->steps[r - 1] * model->steps[r - 1] * unit * unit;
        lc_belief belief;
        p->seed = p->seed * 6364136223846793005u + 1442695040888963407u; /* Knuth's generator */
        if (!hot->switching(&walk, progress->shift, observed, p->seed, particles_of(p, group),
                            p->count, p->tail + group * p->count, estimate, &belief))
            return 0;
        gain = fmin(belief.backward * before / variance, 1);
        *progress = (lc_progress){.belief = belief};
    }
    /* What leaks through a shut gate is mostly noise, which a backward pass should average too. */
    const double rest = (group < LC_FACE ? &p->lip_gate : &p->head_gate)->rest;
    gain *= rest > 0 ? sqrt(rest) : 1;
    for (int i = 0; i < length; i++) {
        p->surprise[start + i] = estimate[i] - predicted[i] + (rest > 0 ? shift[i] : 0);
        p->gains[start + i] = (float)gain;
    }
    p->revised = start + length;
    return 1;
}

/* How much of a movement flow may get wrong: the change of shape, and a little of the travel. */
static double travel_of(const float *shift, int points)
{
    double x = 0, y = 0, square = 0;
    for (int i = 0; i < 2 * points; i += 2) {
        x += shift[i], y += shift[i + 1];
        square += shift[i] * shift[i] + shift[i + 1] * shift[i + 1];
    }
    const double whole = (x * x + y * y) / points / points;
    return sqrt(fmax(square / points - whole, 0) + TRAVEL_SLIP * TRAVEL_SLIP * whole);
}

static int take_lips(const lc_kernels *hot, lc_pursuit *p, double size, double doubt)
{
    const float *seen = p->reading.outputs;
    if (!p->has_lips) {
        p->lip_gate = (lc_gate){.activity = 0};
        for (int group = LC_OUTER; group <= LC_INNER; group++)
            begin(p, group, seen + STARTS[group], size * doubt);
        return 1;
    }
    float shift[LC_COORDINATES];
    lc_carry_lips(hot, &p->lip_views[p->newest], &p->lip_views[!p->newest], p->taken, seen,
                  p->estimate, p->elapsed, &p->lip_gate, shift);
    for (int group = LC_OUTER; group <= LC_INNER; group++) {
        const float *part = shift + STARTS[group];
        const double travel = travel_of(part, LC_POINTS) / size;
        if (!advance(hot, p, group, part, travel, seen + STARTS[group], size, doubt))
            return 0;
    }
    return 1;
}

/* Move `p->face` by the flow, and give the shift of the face's values and pose. Returns how far
 * the face's points have moved. */
static double carry_face(const lc_kernels *hot, const lc_picture *picture, lc_pursuit *p,
                         float shift[LC_STATE - BOX])
{
    const lc_point guess = {p->reading.outputs[TOP] - p->taken[TOP],
                            p->reading.outputs[TOP + 1] - p->taken[TOP + 1]};
    const lc_window old = p->face;
    const lc_window expected = {{old.center.x + guess.x, old.center.y + guess.y}, old.axis};
    if (lc_mismatch(p->head, expected) > HELD)
        p->head = expected;
    lc_view_head(hot, picture, p->head, &p->head_views[!p->newest]);

    /* The eyes, the nose, and two points that carry the face's window. */
    const double apart = 0.25;
    const lc_point left = lc_from_window(old, -apart, 0), right = lc_from_window(old, apart, 0);
    float points[2 * LC_HEAD_POINTS] = {
        [6] = (float)left.x, (float)left.y, (float)right.x, (float)right.y};
    float moved[2 * LC_HEAD_POINTS];
    memcpy(points, p->estimate + EYES, 6 * sizeof(float));
    lc_carry_head(hot, &p->head_views[p->newest], &p->head_views[!p->newest], guess, points,
                  p->elapsed, &p->head_gate, moved);

    lc_window *face = &p->face;
    const float center[2] = {(moved[6] + moved[8]) / 2, (moved[7] + moved[9]) / 2};
    face->center.x += center[0], face->center.y += center[1];
    face->axis.x += (moved[8] - moved[6]) / (2 * apart);
    face->axis.y += (moved[9] - moved[7]) / (2 * apart);
    const double growth = lc_length(face->axis) / lc_length(old.axis) - 1;
    for (int axis = 0; axis < 2; axis++) {
        const float wider = (float)growth * (p->estimate[BOX + 2 + axis] - p->estimate[BOX + axis]);
        shift[axis] = center[axis] - wider / 2, shift[2 + axis] = center[axis] + wider / 2;
    }
    memcpy(shift + EYES - BOX, moved, 6 * sizeof(float));
    shift[POSE - BOX] = shift[POSE - BOX + 1] = 0;
    shift[ROLL - BOX] =
        (float)(DEGREES * atan2(old.axis.x * face->axis.y - old.axis.y * face->axis.x,
                                old.axis.x * face->axis.x + old.axis.y * face->axis.y));
    return lc_mismatch(old, *face) * lc_length(old.axis);
}

/* Keep the roll within half a turn of 0, in the estimate and in what its particles will be told. */
static void wrap_roll(lc_pursuit *p)
{
    const float turns = 360 * roundf(p->estimate[ROLL] / 360);
    p->estimate[ROLL] -= turns;
    p->progress[LC_POSE].shift[ROLL - POSE] -= turns;
}

static int take_face(const lc_kernels *hot, const lc_picture *picture, const lc_sighted_face *face,
                     lc_pursuit *p, double size)
{
    if (p->has_face) {
        float shift[LC_STATE - BOX], pose[LC_POSE_VALUES];
        const double travel = carry_face(hot, picture, p, shift) / size;
        if (face) {
            memcpy(pose, face->values + LC_FACE_VALUES, sizeof pose);
            pose[2] -= 360 * roundf((pose[2] - p->estimate[ROLL]) / 360);
        }
        if (!advance(hot, p, LC_FACE, shift, travel, face ? face->values : NULL, size, 1) ||
            !advance(hot, p, LC_POSE, shift + POSE - BOX, travel, face ? pose : NULL, 1, 1))
            return 0;
        wrap_roll(p);
    } else if (face) {
        p->has_face = 1, p->head = face->window, p->head_gate = (lc_gate){.activity = 0};
        lc_view_head(hot, picture, p->head, &p->head_views[!p->newest]);
        begin(p, LC_FACE, face->values, size);
        begin(p, LC_POSE, face->values + LC_FACE_VALUES, 1);
    }
    if (face)
        p->face = face->window;
    return 1;
}

int lc_take(const lc_kernels *hot, const lc_picture *picture, double doubt,
            const lc_sighted_face *face, lc_pursuit *p)
{
    const lc_window mouth = p->reading.window;
    const double size = lc_length(mouth.axis);
    if (!take_lips(hot, p, size, doubt) || !take_face(hot, picture, face, p, size))
        return 0;
    const lc_point moved = {mouth.center.x - p->mouth.center.x, mouth.center.y - p->mouth.center.y};
    const int is_steady = p->has_lips && lc_length(moved) < size && p->elapsed > 0;
    p->velocity =
        is_steady ? (lc_point){moved.x / p->elapsed, moved.y / p->elapsed} : (lc_point){0, 0};
    memcpy(p->taken, p->reading.outputs, sizeof p->taken);
    p->mouth = mouth, p->has_lips = 1, p->newest = !p->newest;
    return 1;
}

int lc_is_routine(const lc_pursuit *p, double visible, double near, int width, int height)
{
    const lc_window seen = p->reading.window;
    return p->reading.outputs[LC_COORDINATES] > visible && lc_mismatch(p->mouth, seen) < near &&
           seen.center.x > 0 && seen.center.x < width - 1 && seen.center.y > 0 &&
           seen.center.y < height - 1;
}
