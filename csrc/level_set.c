/* The band is a list of small tiles, so that every loop runs over whole vectors.
 *
 * Work goes in cycles: a few upwind steps that move the front over a pixel, a re-initialization
 * to a signed distance, a test for rest, and a new list of tiles. */
#include "level_set.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "isa.h"

#define COLUMNS (LC_LANES > 8 ? LC_LANES : 8)
#define ROWS 4
#define CELLS (ROWS * COLUMNS)
#define HALO ((ROWS + 2) * (COLUMNS + 2))
#define FAR ((float)LC_BAND)

typedef struct {
    int x, y;
    float next[CELLS];   /* a sweep's result, held back until every tile has read the old values */
    float before[CELLS]; /* phi when the cycle began */
    float low[CELLS], high[CELLS];
    int fresh; /* low and high are not set yet */
} tile;

typedef struct {
    uint8_t listed;    /* in the band */
    uint8_t crossings; /* cycles in which the front passed a cell here, up to 64 */
} tile_state;

typedef struct {
    const lc_flow *flow;
    float *phi;
    tile *tiles;
    size_t count, capacity;
    tile_state *states;
    int across;
} band;

LC_INLINE float lower(float a, float b) { return a < b ? a : b; }
LC_INLINE float higher(float a, float b) { return a > b ? a : b; }
LC_INLINE float within(float value, float limit) { return lower(higher(value, -limit), limit); }
LC_INLINE int bounded(int value, int count)
{
    return value < 0 ? 0 : value < count ? value : count - 1;
}

static float highest(const float values[COLUMNS])
{
    float result = 0;
    LC_KEEP_LOOP
    for (int i = 0; i < COLUMNS; i++)
        result = higher(result, values[i]);
    return result;
}

static lc_field copy_with_halo(const lc_flow *flow, lc_field field, int x, int y, float spare[HALO])
{
    for (int r = -1; r <= ROWS; r++) {
        const float *row = field.data + bounded(y + r, flow->height) * field.stride;
        float *copy = spare + (r + 1) * (COLUMNS + 2) + 1;
        if (x + COLUMNS <= flow->width)
            memcpy(copy, row + x, COLUMNS * sizeof *row);
        else
            for (int c = 0; c < COLUMNS; c++)
                copy[c] = row[bounded(x + c, flow->width)];
        copy[-1] = row[bounded(x - 1, flow->width)];
        copy[COLUMNS] = row[bounded(x + COLUMNS, flow->width)];
    }
    return (lc_field){spare + COLUMNS + 3, COLUMNS + 2};
}

/* A tile with a readable ring of neighbors. At the grid's edge that is a copy, with the edge
 * repeated. */
LC_INLINE lc_field view(const lc_flow *flow, lc_field field, int x, int y, float spare[HALO])
{
    if (x > 0 && y > 0 && x + COLUMNS < flow->width && y + ROWS < flow->height)
        return (lc_field){field.data + y * field.stride + x, field.stride};
    return copy_with_halo(flow, field, x, y, spare);
}

LC_INLINE lc_field current(const band *b) { return (lc_field){b->phi, b->flow->width}; }

LC_INLINE tile_state *state(const band *b, int x, int y)
{
    return &b->states[(size_t)(y / ROWS) * (size_t)b->across + (size_t)(x / COLUMNS)];
}

static void commit(const band *b)
{
    const int width = b->flow->width, height = b->flow->height;
    for (const tile *t = b->tiles, *end = t + b->count; t < end; t++) {
        float *row = b->phi + (ptrdiff_t)t->y * width + t->x;
        const int columns = width - t->x < COLUMNS ? width - t->x : COLUMNS, rows = height - t->y;
        if (columns == COLUMNS && rows >= ROWS)
            for (int r = 0; r < ROWS; r++)
                memcpy(row + r * (ptrdiff_t)width, t->next + r * COLUMNS, COLUMNS * sizeof *row);
        else
            for (int r = 0; r < ROWS && r < rows; r++)
                memcpy(row + r * (ptrdiff_t)width, t->next + r * COLUMNS,
                       (size_t)columns * sizeof *row);
    }
}

/* Whether phi is anything but one far value on a tile and its ring. */
static int in_band(const band *b, int x, int y)
{
    float spare[HALO];
    const lc_field v = view(b->flow, current(b), x, y, spare);
    const float far = v.data[0] < 0 ? -FAR : FAR;
    int differs[COLUMNS] = {0}, any = 0;
    for (int r = -1; r <= ROWS; r++) {
        const float *row = v.data + r * v.stride;
        LC_KEEP_LOOP
        for (int i = 0; i < COLUMNS; i++)
            differs[i] |= (row[i - 1] != far) | (row[i + 1] != far);
    }
    LC_KEEP_LOOP
    for (int i = 0; i < COLUMNS; i++)
        any |= differs[i];
    return any;
}

/* Add a tile if it belongs in the band. Returns 0 when out of memory. */
static int consider(band *b, int x, int y)
{
    if (x < 0 || y < 0 || x >= b->flow->width || y >= b->flow->height || state(b, x, y)->listed ||
        !in_band(b, x, y))
        return 1;
    if (b->count == b->capacity) {
        tile *grown = realloc(b->tiles, (b->capacity = 2 * b->capacity + 128) * sizeof *grown);
        if (!grown)
            return 0;
        b->tiles = grown;
    }
    tile *added = &b->tiles[b->count++];
    added->x = x, added->y = y, added->fresh = 1;
    state(b, x, y)->listed = 1;
    return 1;
}

static int follow_front(band *b)
{
    for (size_t i = b->count; i-- > 0;) {
        const int x = b->tiles[i].x, y = b->tiles[i].y;
        if (!(state(b, x, y)->listed = (uint8_t)in_band(b, x, y)))
            b->tiles[i] = b->tiles[--b->count];
    }
    for (size_t i = 0, kept = b->count; i < kept; i++) {
        const int x = b->tiles[i].x, y = b->tiles[i].y;
        if (!(consider(b, x - COLUMNS, y) && consider(b, x + COLUMNS, y) &&
              consider(b, x, y - ROWS) && consider(b, x, y + ROWS)))
            return 0;
    }
    return 1;
}

/* Whether the front passes between a cell and one of its eight neighbors. */
LC_INLINE int beside_front(const float *p, ptrdiff_t s)
{
    const float low = lower(lower(lower(p[-s - 1], p[-s]), lower(p[-s + 1], p[-1])),
                            lower(lower(p[1], p[s - 1]), lower(p[s], p[s + 1])));
    const float high = higher(higher(higher(p[-s - 1], p[-s]), higher(p[-s + 1], p[-1])),
                              higher(higher(p[1], p[s - 1]), higher(p[s], p[s + 1])));
    const int inside = lower(low, *p) < 0, outside = higher(high, *p) >= 0;
    return inside & outside;
}

/* The slope along one axis: central, but held near the slope toward the front. A ridge would hide
 * it, and phi steepens beside a front that is pushed from both sides. */
LC_INLINE float slope(float before, float here, float after)
{
    const float side = here < 0 ? -1 : 1;
    const float toward = fabsf(side * here - lower(side * before, side * after));
    return higher(lower(0.5f * fabsf(after - before), 1.1f * toward), 0.9f * toward);
}

/* Re-initialization, first part: dividing the cells beside the front by their gradient makes them
 * distances and leaves the front where it is. On the `first` call the others become far. */
LC_INLINE void rescale(const band *b, lc_field source, int first)
{
    for (tile *t = b->tiles; t < b->tiles + b->count; t++) {
        float spare[HALO];
        const lc_field v = view(b->flow, source, t->x, t->y, spare);
        const ptrdiff_t s = v.stride;
        for (int r = 0; r < ROWS; r++) {
            float *restrict next = t->next + r * COLUMNS;
            LC_KEEP_LOOP
            for (int i = 0; i < COLUMNS; i++) {
                const float *p = v.data + r * s + i;
                const float x = slope(p[-1], *p, p[1]), y = slope(p[-s], *p, p[s]);
                /* As ratios, so that no scale of a caller's phi overflows. */
                const float steep = first ? higher(higher(x, y), 1e-37f) : 1;
                const float gradient = sqrtf((x / steep) * (x / steep) + (y / steep) * (y / steep));
                const float size = higher(lower(fabsf(*p) / steep / gradient, 1.42f), 1e-20f);
                const float other = first ? FAR : fabsf(*p);
                next[i] = (*p < 0 ? -1 : 1) * (beside_front(p, s) ? size : other);
            }
        }
    }
    commit(b);
}

/* Re-initialization, second part: one Jacobi sweep of |grad phi| = 1 over the other cells. */
static void spread(const band *b)
{
    for (tile *t = b->tiles; t < b->tiles + b->count; t++) {
        float spare[HALO];
        const lc_field v = view(b->flow, current(b), t->x, t->y, spare);
        const ptrdiff_t s = v.stride;
        for (int r = 0; r < ROWS; r++) {
            float *restrict next = t->next + r * COLUMNS;
            LC_KEEP_LOOP
            for (int i = 0; i < COLUMNS; i++) {
                const float *p = v.data + r * s + i;
                const float x = lower(fabsf(p[-1]), fabsf(p[1])),
                            y = lower(fabsf(p[-s]), fabsf(p[s]));
                const float gap = lower(fabsf(x - y), 1);
                const float size = lower(lower(x, y) + 0.5f * (gap + sqrtf(2 - gap * gap)), FAR);
                next[i] = beside_front(p, s) ? *p : *p < 0 ? -size : size;
            }
        }
    }
    commit(b);
}

static void reinitialize(const band *b)
{
    rescale(b, current(b), 0);
    spread(b);
    spread(b);
}

/* A field's value a step (dx, dy) away, each within -1 to 1. */
LC_INLINE float nearby(const float *f, ptrdiff_t s, float dx, float dy)
{
    return *f + higher(dx, 0) * (f[1] - *f) + lower(dx, 0) * (*f - f[-1]) +
           higher(dy, 0) * (f[s] - *f) + lower(dy, 0) * (*f - f[-s]);
}

/* One explicit step. Returns the largest change near the front. With `even`, a constant where this
 * is inlined, the stopping function is the same everywhere. */
LC_INLINE float advance(const band *b, float dt, int even)
{
    const lc_flow *flow = b->flow;
    const float bending = flow->curvature * dt;
    float changes[COLUMNS] = {0};
    for (tile *t = b->tiles; t < b->tiles + b->count; t++) {
        float spare[3][HALO];
        const lc_field v = view(flow, current(b), t->x, t->y, spare[0]);
        const lc_field f = view(flow, flow->speed, t->x, t->y, spare[1]);
        const lc_field g = even ? flow->stopping : view(flow, flow->stopping, t->x, t->y, spare[2]);
        const ptrdiff_t s = v.stride;
        /* Two loops: one chain through a division and a root would leave the processor waiting. */
        float bends[ROWS][COLUMNS], toward[2][ROWS][COLUMNS];
        for (int r = 0; r < ROWS; r++)
            LC_KEEP_LOOP
        for (int i = 0; i < COLUMNS; i++) {
            const float *p = v.data + r * s + i;
            const float x = 0.5f * (p[1] - p[-1]), y = 0.5f * (p[s] - p[-s]);
            const float xx = (p[1] - *p) - (*p - p[-1]), yy = (p[s] - *p) - (*p - p[-s]);
            const float xy = 0.25f * ((p[s + 1] - p[s - 1]) - (p[-s + 1] - p[-s - 1]));
            /* kappa |grad phi|. Where the gradient vanishes it tends to half the Laplacian. */
            const float square = x * x + y * y + 2e-6f, sum = fabsf(x) + fabsf(y) + 1e-3f;
            const float inverse = 1 / (square * sum); /* one division serves both */
            bends[r][i] =
                (xx * (y * y + 1e-6f) - 2 * x * y * xy + yy * (x * x + 1e-6f)) * sum * inverse;

            /* The fields are read up to a pixel nearer the front, so that the cells on its
             * two sides agree on its speed and it can come to rest between them. */
            const float reach = -within(*p * sum, square) * inverse;
            toward[0][r][i] = reach * x, toward[1][r][i] = reach * y;
        }
        float next[CELLS];
        for (int r = 0; r < ROWS; r++)
            LC_KEEP_LOOP
        for (int i = 0; i < COLUMNS; i++) {
            const float *p = v.data + r * s + i, dx = toward[0][r][i], dy = toward[1][r][i];
            const float speed = nearby(f.data + r * f.stride + i, f.stride, dx, dy);
            const float stopping =
                even ? *g.data : nearby(g.data + r * g.stride + i, g.stride, dx, dy);

            const float sign = speed < 0 ? -1 : 1; /* Godunov's upwind gradient */
            const float ux = higher(higher(sign * (*p - p[-1]), sign * (*p - p[1])), 0);
            const float uy = higher(higher(sign * (*p - p[-s]), sign * (*p - p[s])), 0);
            const float change =
                stopping * (bending * bends[r][i] - dt * speed * sqrtf(ux * ux + uy * uy));
            next[r * COLUMNS + i] = within(*p + change, FAR);
            changes[i] = higher(changes[i], fabsf(*p) < 2 ? fabsf(change) : 0);
        }
        memcpy(t->next, next, sizeof next);
    }
    commit(b);
    return highest(changes);
}

/* Note phi, and find the band's largest g |F| and g. Returns 0 on a value that is not allowed. */
static int begin_cycle(const band *b, float *push, float *give)
{
    float pushes[COLUMNS] = {0}, gives[COLUMNS] = {0};
    int bad = 0;
    for (tile *t = b->tiles; t < b->tiles + b->count; t++) {
        float spare[3][HALO];
        const lc_field v = view(b->flow, current(b), t->x, t->y, spare[0]);
        const lc_field f = view(b->flow, b->flow->speed, t->x, t->y, spare[1]);
        const lc_field g = view(b->flow, b->flow->stopping, t->x, t->y, spare[2]);
        for (int r = 0; r < ROWS; r++) {
            memcpy(t->before + r * COLUMNS, v.data + r * v.stride, COLUMNS * sizeof(float));
            LC_KEEP_LOOP
            for (int i = 0; i < COLUMNS; i++) {
                const float stopping = g.data[r * g.stride + i];
                const float rate = stopping * fabsf(f.data[r * f.stride + i]);
                bad |= !((rate < 1e30f) & (stopping >= 0));
                pushes[i] = higher(pushes[i], rate), gives[i] = higher(gives[i], stopping);
            }
        }
    }
    *push = highest(pushes), *give = highest(gives);
    return !bad;
}

typedef struct {
    float moved;  /* the farthest that the front went */
    int advanced; /* somewhere it left the range that it had kept to */
    int crossed;  /* it passed a cell, in a tile where it has not done so over and over */
} progress;

/* Call this after a sweep. A front that has arrived still trembles by hundredths of a pixel, so
 * rest is judged by the range that each cell has kept to since it was last `reset`. */
static progress end_cycle(const band *b, int reset)
{
    progress result = {0};
    float moves[COLUMNS] = {0};
    for (tile *t = b->tiles; t < b->tiles + b->count; t++) {
        const int columns = b->flow->width - t->x, rows = b->flow->height - t->y;
        int crossed = 0;
        if (reset || t->fresh) {
            memcpy(t->low, t->before, sizeof t->low);
            memcpy(t->high, t->before, sizeof t->high);
            t->fresh = 0;
        }
        for (int at = 0; at < CELLS; at++) {
            const float old = t->before[at], now = t->next[at];
            const int real = (at % COLUMNS < columns) & (at / COLUMNS < rows);
            const int front = real & (fabsf(old) <= 0.75f);
            const int outside = front & ((now < t->low[at] - 0.02f) | (now > t->high[at] + 0.02f));
            t->low[at] = outside ? lower(t->low[at], now) : t->low[at];
            t->high[at] = outside ? higher(t->high[at], now) : t->high[at];
            t->before[at] = front ? fabsf(now - old) : 0;
            result.advanced |= outside;
            crossed |= real & ((old < 0) != (now < 0));
        }
        for (int r = 0; r < ROWS; r++) {
            LC_KEEP_LOOP
            for (int i = 0; i < COLUMNS; i++)
                moves[i] = higher(moves[i], t->before[r * COLUMNS + i]);
        }
        if (crossed && state(b, t->x, t->y)->crossings < 64)
            state(b, t->x, t->y)->crossings++, result.crossed = 1;
    }
    result.moved = highest(moves);
    return result;
}

static lc_status find_front(band *b, const float *start)
{
    const int width = b->flow->width, height = b->flow->height;
    int nan = 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)width * height; i++) {
        nan |= start[i] != start[i];
        b->phi[i] = start[i] < 0 ? -FAR : FAR;
    }
    if (nan)
        return LC_NAN_PHI;
    for (int y = 0; y < height; y += ROWS)
        for (int x = 0; x < width; x += COLUMNS)
            if (!consider(b, x, y))
                return LC_NO_MEMORY;
    rescale(b, (lc_field){start, width}, 1);
    for (int sweep = 0; sweep < LC_BAND; sweep++) {
        if (!follow_front(b))
            return LC_NO_MEMORY;
        spread(b);
    }
    return LC_OK;
}

static lc_status evolve(band *b)
{
    /* A creeping front counts as resting only when no duration was asked for. Counting the cycles
     * without a crossing ends a front that would swing for ever. */
    const int to_rest = isinf(b->flow->duration);
    const int patience = to_rest ? 200 : 1 << 14;
    double left = b->flow->duration;
    float distortion = 0;
    int even = b->flow->stopping.stride == 0;
    for (int x = 1; even && x < b->flow->width; x++)
        even = b->flow->stopping.data[x] == b->flow->stopping.data[0];

    for (int still = 0, idle = 0, reset = 1; left > 0 && still < 4 && idle < patience;) {
        float push, give;
        if (!follow_front(b))
            return LC_NO_MEMORY;
        if (!begin_cycle(b, &push, &give))
            return LC_BAD_FIELD;
        const double bend = (double)give * b->flow->curvature;
        if (push + bend < 1e-30)
            break;
        const double stable = 1 / (1.6 * push + 2.2 * bend);

        for (double cycle = fmin(left, 1.4 / (push + bend / 32)); cycle > 0 && distortion < 1.4f;) {
            const double dt = cycle < 1.01 * stable ? cycle : stable;
            distortion += even ? advance(b, (float)dt, 1) : advance(b, (float)dt, 0);
            cycle -= dt, left -= dt;
        }
        /* Each re-initialization costs a little accuracy, so a timed front waits until it needs
         * one. The test for rest has to compare like with like. */
        if (to_rest || distortion > 0.6f) {
            reinitialize(b);
            distortion = 0;
        }
        const progress made = end_cycle(b, reset);
        reset = made.moved > 0.5f;
        still = (to_rest ? made.advanced : made.moved > 0) ? 0 : still + 1;
        idle = made.crossed ? 0 : idle + 1;
    }
    for (int pass = 0; pass < 2 && b->flow->duration > 0;
         pass++) /* one pass leaves steep cells steep */
        reinitialize(b);
    return LC_OK;
}

lc_status LC_KERNEL(level_set)(const lc_flow *flow, const float *start, float *phi)
{
    band b = {.flow = flow, .phi = phi, .across = (flow->width + COLUMNS - 1) / COLUMNS};
    b.states =
        calloc((size_t)b.across * (size_t)((flow->height + ROWS - 1) / ROWS), sizeof *b.states);
    lc_status status = b.states ? find_front(&b, start) : LC_NO_MEMORY;
    if (status == LC_OK)
        status = evolve(&b);
    free(b.tiles);
    free(b.states);
    return status;
}
