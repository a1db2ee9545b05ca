#include "sample.h"

#include <string.h>

#include "products.h"

#define RUN 64 /* window pixels handled together; a run goes on from one row to the next */
#define VECTORS (RUN / LC_LANES)
#define WEIGHT_BITS 14 /* a tap's four weights are whole numbers that sum to 2^14 */
#define PLACE_BITS 30  /* places are fixed-point numbers under 2^30 */

/* From these areas of a window pixel, in a plane's pixels, it gets 2 and 4 taps. */
#define TWO_TAPS 2
#define FOUR_TAPS 10
#define TWO_ROUGH_TAPS 8

/* A window's rectangle is asked for ahead, unless its taps would leave most of that unread. */
#define LINES_A_TAP 1
#define HEAD_START 8 /* rows */

/* Where taps lie in a pixel, for 1, 2 and 4 of them. No two share a row or a column, so level and
 * upright edges come out as smooth as from a grid of their number squared. */
static const float TAPS[7][2] = {
    {0, 0},           {-0.25f, -0.25f}, {0.25f, 0.25f}, {-0.125f, -0.375f}, {0.375f, -0.125f},
    {0.125f, 0.375f}, {-0.375f, 0.125f}};

/* How a window lies on a plane. */
typedef struct {
    const lc_plane *plane;
    int twins; /* this plane and the next ones that lie just the same, as chroma planes do */
    int taps, rough;
    int bits;                  /* of a place's fraction */
    float m[6];                /* window x, y to the plane's, times 2^bits */
    int32_t from_center[4][2]; /* to each tap, likewise */
    lc_rows rows[3];           /* of each twin: those that are still to be asked for */
    int rows_a_tap;            /* how many of them with each tap of a run */
    int32_t last_safe;         /* the last offset from which whole words can be read in both rows */
} view;

/* One bilinear tap for each pixel of a run. */
typedef struct {
    union {
        lc_sums vectors[VECTORS];
        int32_t each[RUN];
    } offsets;                             /* of the upper left one of its four samples */
    lc_sums left[VECTORS], right[VECTORS]; /* weights: the upper in the low half, then the lower */
} taps;

/* A word is quicker, but it takes in bytes past a pair of samples, and needs them packed. */
typedef enum { BY_WORDS, BY_BYTES } reading;

/* Where the centers of a run's pixels lie in a plane, in fixed point. */
typedef struct {
    lc_sums x[VECTORS], y[VECTORS];
} centers;

LC_INLINE lc_sums fixed(lc_vector place)
{
    return lc_wholes(lc_between(place, -(1 << PLACE_BITS), 1 << PLACE_BITS));
}

LC_INLINE void place_centers(const view *on, const lc_vector *xs, const lc_vector *ys,
                             centers *restrict at)
{
    const float *m = on->m;
    for (int v = 0; v < VECTORS; v++) {
        at->x[v] = fixed(m[0] * xs[v] + (m[1] * ys[v] + m[2]));
        at->y[v] = fixed(m[3] * xs[v] + (m[4] * ys[v] + m[5]));
    }
}

/* The first of the two samples around a place. `*fraction` gets the weight of the second. */
LC_INLINE lc_sums split(lc_sums place, int32_t size, int bits, lc_sums *fraction)
{
    const lc_sums zero = {0};
    const lc_sums inside = lc_least(lc_most(place, zero), zero + (((size - 1) << bits) - 1));
    *fraction = (lc_sums)((lc_words)inside << (WEIGHT_BITS - bits)) & ((1 << WEIGHT_BITS) - 1);
    return inside >> bits;
}

/* Returns how the samples at those offsets must be read. */
LC_INLINE reading place_taps(const view *on, int rough, int tap, const centers *around,
                             taps *restrict at)
{
    const lc_plane *plane = on->plane;
    const int32_t dx = on->from_center[tap][0], dy = on->from_center[tap][1];
    lc_sums room = {0};
    for (int v = 0; v < VECTORS; v++) {
        lc_sums right, down;
        const lc_sums column = split(around->x[v] + dx, plane->width, on->bits, &right);
        const lc_sums row = split(around->y[v] + dy, plane->height, on->bits, &down);
        at->offsets.vectors[v] = row * plane->row_stride + column * plane->pixel_stride;
        room |= on->last_safe - at->offsets.vectors[v];
        if (rough)
            right = down = (lc_sums){0} + (1 << (WEIGHT_BITS - 1));
        const lc_sums both = lc_dot_halves(right, down) >> WEIGHT_BITS;
        at->right[v] = right - both + (both << 16);
        at->left[v] = (1 << WEIGHT_BITS) - down + (down << 16) - at->right[v];
    }
    return lc_is_packed(plane) && !lc_any_negative(room) ? BY_WORDS : BY_BYTES;
}

/* The channels of a sample and of the next in its row, from the low end of a little-endian word. */
LC_INLINE uint64_t pair_at(const uint8_t *sample, const lc_plane *plane, int channels, reading how)
{
    uint64_t word = 0;
    if (how == BY_WORDS) {
        memcpy(&word, sample, channels == 3 ? 8 : 4);
        return word;
    }
    LC_UNROLL
    for (int i = 0; i < 2 * channels; i++)
        word |=
            (uint64_t)
                sample[i / channels * plane->pixel_stride + i % channels * plane->channel_stride]
            << 8 * i;
    return word;
}

/* The even and the odd bytes of each lane, as its halves. */
LC_INLINE lc_sums even_bytes(lc_words words) { return (lc_sums)(words & 0x00FF00FF); }
LC_INLINE lc_sums odd_bytes(lc_words words) { return even_bytes(words >> 8); }

LC_INLINE lc_words low_halves(lc_words upper, lc_words lower)
{
    return (upper & 0xFFFF) | lower << 16;
}

/* Add a tap of one channel to each sum. */
LC_INLINE void add_single(const lc_plane *plane, const taps *at, reading how,
                          lc_sums *restrict sums)
{
    const uint8_t *const data = plane->data, *const below = LC_SCALAR(data + plane->row_stride);
    LC_KEEP_LOOP
    for (int v = 0; v < VECTORS; v++) {
        lc_words upper = {0}, lower = {0};
        LC_UNROLL
        for (int i = 0; i < LC_LANES; i++) {
            const ptrdiff_t offset = LC_SCALAR((ptrdiff_t)at->offsets.each[v * LC_LANES + i]);
            LC_LANE(upper, i) = (uint32_t)pair_at(data + offset, plane, 1, how);
            LC_LANE(lower, i) = (uint32_t)pair_at(below + offset, plane, 1, how);
        }
        const lc_words square = low_halves(upper, lower);
        sums[v] += lc_dot_halves(even_bytes(square), at->left[v]) +
                   lc_dot_halves(odd_bytes(square), at->right[v]);
    }
}

/* The same for three interleaved channels. */
LC_INLINE void add_triple(const lc_plane *plane, const taps *at, reading how,
                          lc_sums (*restrict sums)[VECTORS])
{
    const uint8_t *const data = plane->data, *const below = LC_SCALAR(data + plane->row_stride);
    LC_KEEP_LOOP
    for (int v = 0; v < VECTORS; v++) {
        uint64_t pairs[2][LC_LANES];
        LC_UNROLL
        for (int i = 0; i < LC_LANES; i++) {
            const ptrdiff_t offset = LC_SCALAR((ptrdiff_t)at->offsets.each[v * LC_LANES + i]);
            pairs[0][i] = pair_at(data + offset, plane, 3, how);
            pairs[1][i] = pair_at(below + offset, plane, 3, how);
        }
        /* Each has two of the six bytes, from both rows: RG, BR and GB. */
        const lc_long_words upper = lc_halved(pairs[0]), lower = lc_halved(pairs[1]);
        const lc_words first = low_halves(upper.low, lower.low);
        const lc_words second = upper.low >> 16 | (lower.low & 0xFFFF0000);
        const lc_words third = low_halves(upper.high, lower.high);
        const lc_sums left = at->left[v], right = at->right[v];
        sums[0][v] +=
            lc_dot_halves(even_bytes(first), left) + lc_dot_halves(odd_bytes(second), right);
        sums[1][v] +=
            lc_dot_halves(odd_bytes(first), left) + lc_dot_halves(even_bytes(third), right);
        sums[2][v] +=
            lc_dot_halves(even_bytes(second), left) + lc_dot_halves(odd_bytes(third), right);
    }
}

/* All that is the same for every run of a window. */
typedef struct {
    view views[3];
    int count;
    float color[3][4]; /* from the sums of taps to RGB */
    int copied[3];     /* the channel that each of R, G and B just repeats, or -1 */
} sampler;

static int lie_alike(const lc_plane *a, const lc_plane *b)
{
    return a->channels == 1 && b->channels == 1 && a->width == b->width && a->height == b->height &&
           a->row_stride == b->row_stride && a->pixel_stride == b->pixel_stride &&
           !memcmp(a->from_picture, b->from_picture, sizeof a->from_picture);
}

static view view_of(const lc_plane *plane, const lc_grid *grid)
{
    view on = {.plane = plane, .twins = 1, .bits = WEIGHT_BITS};
    while (on.bits > 0 && (plane->width | plane->height) >> (PLACE_BITS - on.bits))
        on.bits--;
    double m[6];
    lc_chain(grid->warp, plane->from_picture, m);
    for (int i = 0; i < 6; i++)
        on.m[i] = (float)(m[i] * (1 << on.bits));
    const double area = fabs(m[0] * m[4] - m[1] * m[3]);
    on.rough = grid->rough && area > TWO_TAPS;
    if (on.rough)
        on.taps = area > TWO_ROUGH_TAPS ? 2 : 1;
    else
        on.taps = area > FOUR_TAPS ? 4 : area > TWO_TAPS ? 2 : 1;
    for (int tap = 0; tap < on.taps; tap++)
        for (int axis = 0; axis < 2; axis++) {
            const float *row = on.m + 3 * axis, *way = TAPS[on.taps - 1 + tap];
            const float length = row[0] * way[0] + row[1] * way[1];
            on.from_center[tap][axis] = fabsf(length) < 1 << (PLACE_BITS - 1) ? (int32_t)length : 0;
        }
    const int32_t last_row = plane->row_stride > 0 ? (plane->height - 2) * plane->row_stride : 0;
    on.last_safe = last_row + plane->width * plane->channels - (plane->channels == 3 ? 8 : 4);
    return on;
}

/* Ask for the rows under the window's first run, and plan to stay ahead of the others. */
static void start_preload(view *on, int twin, const lc_grid *grid)
{
    lc_rows *rows = &on->rows[twin];
    const double runs = (double)grid->width * grid->height / RUN;
    *rows = lc_rows_under(on->plane + twin, grid);
    if (grid->places || lc_lines_of(*rows) > LINES_A_TAP * on->taps * runs * RUN) {
        rows->count = 0;
        return;
    }
    lc_find_pages(*rows);
    if (on->m[4] < 0) /* upside down */
        rows->start += (uintptr_t)((rows->count - 1) * rows->stride), rows->stride = -rows->stride;
    const double slant = fabsf(on->m[3]) * (float)grid->width / (float)(1 << on->bits);
    on->rows_a_tap = (int)(rows->count / (runs * on->taps)) + 1;
    lc_preload_rows(rows, (int)fmin(slant + HEAD_START, rows->count));
}

static int copied_channel(const float mix[4])
{
    for (int k = 0; k < 3; k++)
        if (mix[k] == 1 && mix[(k + 1) % 3] == 0 && mix[(k + 2) % 3] == 0 && mix[3] == 0)
            return k;
    return -1;
}

static void prepare(sampler *with, const lc_picture *picture, const lc_grid *grid)
{
    with->count = 0;
    memcpy(with->color, picture->color, sizeof with->color);
    for (int c = 0; c < 3; c++)
        with->copied[c] = copied_channel(with->color[c]);
    for (int p = 0, channel = 0; p < picture->plane_count; p++) {
        const lc_plane *plane = &picture->planes[p];
        if (p > 0 && lie_alike(plane - 1, plane))
            with->views[with->count - 1].twins++;
        else
            with->views[with->count++] = view_of(plane, grid);
        view *on = &with->views[with->count - 1];
        start_preload(on, on->twins - 1, grid);
        for (int k = 0; k < plane->channels; k++, channel++)
            for (int c = 0; c < 3; c++)
                with->color[c][channel] /= (float)(on->taps << WEIGHT_BITS);
    }
}

LC_APART void add_by_bytes(const lc_plane *plane, const taps *at, lc_sums (*sums)[VECTORS])
{
    if (plane->channels == 3)
        add_triple(plane, at, BY_BYTES, sums);
    else
        add_single(plane, at, BY_BYTES, *sums);
}

LC_INLINE void add_view(view *on, int channels, int rough, const lc_vector *xs, const lc_vector *ys,
                        lc_sums (*sums)[VECTORS])
{
    const lc_plane *plane = on->plane;
    centers around;
    place_centers(on, xs, ys, &around);
    for (int tap = 0; tap < on->taps; tap++) {
        taps at;
        for (int twin = 0; twin < on->twins; twin++)
            lc_preload_rows(&on->rows[twin], on->rows_a_tap);
        const reading how = place_taps(on, rough, tap, &around, &at);
        for (int twin = 0; twin < on->twins; twin++)
            if (how == BY_BYTES)
                add_by_bytes(plane + twin, &at, sums + twin);
            else if (channels == 3)
                add_triple(plane, &at, BY_WORDS, sums);
            else
                add_single(plane + twin, &at, BY_WORDS, sums[twin]);
    }
}

/* The window pixels at `xs`, `ys`, into three planes that lie `apart`. */
LC_APART void sample_run(sampler *with, const lc_vector *xs, const lc_vector *ys,
                         float *restrict out, ptrdiff_t apart)
{
    _Alignas(LC_CACHE_LINE) lc_sums sums[3][VECTORS];
    LC_UNROLL
    for (int v = 0; v < VECTORS; v++)
        sums[0][v] = sums[1][v] = sums[2][v] = (lc_sums){0};
    lc_sums(*channel)[VECTORS] = sums;
    for (view *on = with->views; on < with->views + with->count; channel += on++->twins)
        if (on->plane->channels == 1)
            add_view(on, 1, on->rough, xs, ys, channel);
        else if (on->rough)
            add_view(on, 3, 1, xs, ys, sums);
        else
            add_view(on, 3, 0, xs, ys, sums);
    for (int c = 0; c < 3; c++) {
        lc_vector *to = (lc_vector *)(out + c * apart);
        const float *k = with->color[c];
        const int copied = with->copied[c];
        for (int v = 0; copied >= 0 && v < VECTORS; v++)
            to[v] = k[copied] * lc_floats(sums[copied][v]);
        for (int v = 0; copied < 0 && v < VECTORS; v++)
            to[v] = lc_between(k[0] * lc_floats(sums[0][v]) + k[1] * lc_floats(sums[1][v]) +
                                   k[2] * lc_floats(sums[2][v]) + k[3],
                               0, 255);
    }
}

LC_INLINE void list_places(const float *places, int count, lc_vector *list)
{
    if (count == RUN) {
        LC_UNROLL
        for (int v = 0; v < VECTORS; v++)
            list[v] = ((const lc_vector *)places)[v];
        return;
    }
    for (int i = 0; i < RUN; i++)
        ((float *)list)[i] = places[i < count ? i : 0];
}

/* Put a run into rows that have a border of one pixel, at `*x`, which moves on with `*row`. */
LC_INLINE void put_levels(float rgb[3][RUN], int count, int width, int *x, uint8_t **row)
{
    int32_t words[RUN];
    for (int i = 0; i < RUN; i++)
        words[i] = ((int32_t)(rgb[0][i] + 0.5f) | (int32_t)(rgb[1][i] + 0.5f) << 8 |
                    (int32_t)(rgb[2][i] + 0.5f) << 16) ^
                   LC_STORED_OFFSET * 0x010101;
    for (int done = 0; done < count;) {
        const int length = width - *x < count - done ? width - *x : count - done;
        memcpy(*row + *x * sizeof *words, words + done, (size_t)length * sizeof *words);
        done += length, *x += length;
        if (*x == width)
            *x = 0, *row += (size_t)(width + 2) * sizeof *words;
    }
}

LC_INLINE void sample(const lc_picture *picture, const lc_grid *grid, lc_layout layout, void *out)
{
    sampler with;
    prepare(&with, picture, grid);
    const ptrdiff_t pixels = (ptrdiff_t)grid->width * grid->height;
    lc_cursor at = lc_first_pixels(grid->width);
    uint8_t *row = out;
    int x = 0;
    for (ptrdiff_t done = 0; done < pixels; done += RUN) {
        const int count = pixels - done < RUN ? (int)(pixels - done) : RUN;
        _Alignas(LC_CACHE_LINE) lc_vector xs[VECTORS], ys[VECTORS];
        _Alignas(LC_CACHE_LINE) float rgb[3][RUN];
        if (grid->places) {
            list_places(grid->places + done, count, xs);
            list_places(grid->places + pixels + done, count, ys);
        } else {
            for (int v = 0; v < VECTORS; v++, lc_next_pixels(&at))
                xs[v] = lc_floats(at.x), ys[v] = lc_floats(at.y);
        }
        if (layout == LC_PLANES && count == RUN) {
            sample_run(&with, xs, ys, (float *)out + done, pixels);
            continue;
        }
        sample_run(&with, xs, ys, rgb[0], RUN);
        if (layout == LC_LEVELS) {
            put_levels(rgb, count, grid->width, &x, &row);
            continue;
        }
        for (int i = 0; i < count; i++) {
            LC_UNROLL
            for (int c = 0; c < 3; c++)
                if (layout == LC_PLANES)
                    ((float *)out)[c * pixels + done + i] = rgb[c][i];
                else if (layout == LC_FLOATS)
                    ((float *)out)[3 * (done + i) + c] = rgb[c][i];
                else
                    ((uint8_t *)out)[3 * (done + i) + c] = (uint8_t)(int32_t)(rgb[c][i] + 0.5f);
        }
    }
}

void LC_KERNEL(sample)(const lc_picture *picture, const lc_grid *grid, lc_layout layout, void *out)
{
    switch (layout) {
    case LC_PLANES: sample(picture, grid, LC_PLANES, out); break;
    case LC_FLOATS: sample(picture, grid, LC_FLOATS, out); break;
    case LC_LEVELS: sample(picture, grid, LC_LEVELS, out); break;
    case LC_BYTES: sample(picture, grid, LC_BYTES, out); break;
    }
}

/* 16 RGB pixels: whole vectors on every instruction set, with each lane on one channel. */
#define SPAN 48

void LC_KERNEL(standardize)(float *window, ptrdiff_t pixels)
{
    const ptrdiff_t length = 3 * pixels;
    float sums[SPAN] = {0}, squares[SPAN] = {0}, means[SPAN];
    for (ptrdiff_t start = 0; start < length; start += SPAN) {
        const float *values = window + start;
        const int count = length - start < SPAN ? (int)(length - start) : SPAN;
        for (int i = 0; i < count; i++) {
            float centered = values[i] - 128;
            sums[i] += centered;
            squares[i] += centered * centered;
        }
    }

    double variance = 0;
    for (int c = 0; c < 3; c++) {
        double mean = 0;
        for (int i = c; i < SPAN; i += 3) {
            mean += sums[i] / (double)pixels;
            variance += squares[i] / (double)pixels / 3;
        }
        variance -= mean * mean / 3;
        for (int i = c; i < SPAN; i += 3)
            means[i] = (float)(mean + 128);
    }
    const float gain = lc_standard_gain(variance);

    for (ptrdiff_t start = 0; start < length; start += SPAN) {
        float *values = window + start;
        const int count = length - start < SPAN ? (int)(length - start) : SPAN;
        for (int i = 0; i < count; i++)
            values[i] = (values[i] - means[i]) * gain;
    }
}
