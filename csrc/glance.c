#include "glance.h"

#include <math.h>
#include <string.h>

#include "vectors.h"

#define SIDE LC_GLANCE_SIDE
#define CELLS LC_GLANCE_CELLS
#define AHEAD (2 * SIDE) /* cells that are asked for before they are read */
#define WORDS 4          /* of 8 bytes, in a cell */
#define WIDEST_STEP 9    /* bytes between words: further apart, a cell costs more cache lines */
#define FAINT_EDGE 2.f   /* gray levels; edges this faint, or this share of the mean, count half */
#define FAINT_SHARE .3f
#define STILL .3f /* gray levels that noise may change a cell by */

/* The sum of the bytes of WORDS words, `step` bytes apart. */
LC_INLINE int32_t sum_words(const uint8_t *bytes, int step)
{
    const uint64_t even = 0x00FF00FF00FF00FFu;
    uint64_t pairs = 0;
    for (int i = 0; i < WORDS; i++) {
        uint64_t word;
        memcpy(&word, bytes + i * step, sizeof word);
        pairs += (word & even) + (word >> 8 & even);
    }
    return (int32_t)(pairs * 0x0001000100010001u >> 48);
}

/* Where the cells lie in a plane. Each has words that are `step` apart, or one byte if they do not
 * fit a row. */
typedef struct {
    int32_t offsets[CELLS];
    int step, length; /* bytes */
} cells;

static void place_cells(const lc_plane *plane, int width, int height, cells *restrict at)
{
    const double *m = plane->from_picture, across = (double)width / SIDE,
                 down = (double)height / SIDE;
    const int channels = plane->channels, row_bytes = plane->width * channels;
    const int spaced = row_bytes / (SIDE * WORDS);
    const int step = (spaced < WIDEST_STEP ? spaced : WIDEST_STEP) / channels * channels;
    const int run = (WORDS - 1) * step + 8, fits = run <= row_bytes;
    const int last_column = fits ? (row_bytes - run) / channels : plane->width - 1;
    const float x0 = (float)(m[0] * (across - 1) / 2 + m[1] * (down - 1) / 2 + m[2] + 1) -
                     (float)run / (float)(2 * channels);
    const float y0 = (float)(m[3] * (across - 1) / 2 + m[4] * (down - 1) / 2 + m[5] + 0.5);
    const float xx = (float)(m[0] * across), xy = (float)(m[1] * down);
    const float yx = (float)(m[3] * across), yy = (float)(m[4] * down);
    const float last_row = (float)(plane->height - 1);
    for (int i = 0; i < CELLS; i += LC_LANES) {
        const lc_vector x = lc_floats(lc_counting() + i % SIDE);
        const float y = (float)(i / SIDE);
        const lc_sums row = lc_wholes(lc_between(y0 + yx * x + yy * y, 0, last_row));
        const lc_sums column = lc_wholes(lc_between(x0 + xx * x + xy * y, 0, (float)last_column));
        /* The floats of very large numbers may have been rounded up. */
        *(lc_sums *)(at->offsets + i) =
            lc_least(row, (lc_sums){0} + plane->height - 1) * plane->row_stride +
            lc_least(column, (lc_sums){0} + last_column) * plane->pixel_stride;
    }
    at->step = step, at->length = fits ? run : 1;
}

/* The same bytes as if the plane were packed. */
static void fill_scattered(const lc_plane *plane, const cells *at, float *gray)
{
    int32_t ways[8 * WORDS];
    for (int k = 0; k < 8 * WORDS; k++) {
        const int byte = k / 8 * at->step + k % 8;
        ways[k] = byte / plane->channels * plane->pixel_stride +
                  byte % plane->channels * plane->channel_stride;
    }
    for (int i = 0; i < CELLS; i++) {
        const uint8_t *first = plane->data + at->offsets[i];
        int32_t sum = 0;
        LC_PREFETCH(plane->data + at->offsets[(i + AHEAD) % CELLS] + ways[4 * WORDS]);
        LC_UNROLL
        for (int k = 0; k < 8 * WORDS; k++)
            sum += LC_SCALAR(first[ways[k]]);
        gray[i] = (float)sum * (1.f / (8 * WORDS));
    }
}

static void fill_gray(const lc_plane *plane, int width, int height, float *gray)
{
    cells at;
    place_cells(plane, width, height, &at);
    const uint8_t *const data = plane->data;
    if (at.length == 1) {
        for (int i = 0; i < CELLS; i++)
            gray[i] = data[at.offsets[i]];
        return;
    }
    if (!lc_is_packed(plane)) {
        fill_scattered(plane, &at, gray);
        return;
    }
    /* Each row is on pages of its own. Finding those takes longest, so all are sought at once. */
    for (int row = 0; row < CELLS; row += SIDE)
        LC_PREFETCH(data + at.offsets[row]), LC_PREFETCH(data + at.offsets[row + SIDE - 1]);
    int32_t sums[CELLS];
    for (int i = 0; i < CELLS; i++) {
        const uint8_t *later = data + at.offsets[(i + AHEAD) % CELLS];
        LC_PREFETCH(later), LC_PREFETCH(later + at.length - 1);
        sums[i] = sum_words(data + at.offsets[i], at.step);
    }
    for (int i = 0; i < CELLS; i++)
        gray[i] = (float)sums[i] * (1.f / (8 * WORDS));
}

LC_INLINE float total(const float columns[SIDE])
{
    float sum = 0;
    for (int x = 0; x < SIDE; x++)
        sum += columns[x];
    return sum;
}

static float fill_edges(lc_glance *restrict glance)
{
    const float *gray = glance->gray;
    float *across = glance->edges[0], *down = glance->edges[1];
    float lengths[SIDE] = {0}, squares[SIDE] = {0};
    memset(glance->edges, 0, sizeof glance->edges);
    for (int i = 0; i < CELLS - SIDE - 1; i++) {
        const float falling = gray[i + SIDE + 1] - gray[i], rising = gray[i + 1] - gray[i + SIDE];
        across[i] = falling + rising, down[i] = falling - rising;
    }
    for (int i = SIDE - 1; i < CELLS; i += SIDE)
        across[i] = down[i] = 0;
    for (int row = 0; row < CELLS; row += SIDE)
        for (int x = 0; x < SIDE; x++)
            lengths[x] += sqrtf(across[row + x] * across[row + x] + down[row + x] * down[row + x]);
    const float faint = FAINT_EDGE + FAINT_SHARE * total(lengths) / CELLS;
    for (int row = 0; row < CELLS; row += SIDE)
        for (int x = 0; x < SIDE; x++) {
            const float square = across[row + x] * across[row + x] + down[row + x] * down[row + x];
            const float scale = 1 / sqrtf(square + faint * faint);
            across[row + x] *= scale, down[row + x] *= scale;
            squares[x] += square * scale * scale;
        }
    return total(squares) / CELLS;
}

float LC_KERNEL(glance)(const lc_picture *picture, int width, int height, lc_glance *glance)
{
    fill_gray(&picture->planes[0], width, height, glance->gray);
    return fill_edges(glance);
}

/* A bit for each of a box's columns, if it holds the row. */
LC_INLINE uint32_t columns_of(const int box[4], int row)
{
    return row >= box[1] && row < box[3] ? (uint32_t)((1ull << box[2]) - (1ull << box[0])) : 0;
}

int LC_KERNEL(changes)(const lc_glance *a, const lc_glance *b, float level, const int box[4],
                       const int (*ignored)[4], int count)
{
    lc_sums changed = {0};
    for (int row = box[1]; row < box[3]; row++) {
        uint32_t watched = columns_of(box, row);
        for (int i = 0; i < count; i++)
            watched &= ~columns_of(ignored[i], row);
        for (int x = 0; x < SIDE; x += LC_LANES) {
            const int at = row * SIDE + x;
            const lc_vector step =
                *(const lc_vector *)(a->gray + at) - *(const lc_vector *)(b->gray + at);
            const lc_vector room = level - lc_larger(step, -step), zero = {0};
            const lc_words counts = ((lc_words){0} + watched) >> (lc_words)(lc_counting() + x) & 1;
            changed += lc_wholes(lc_unless_negative(room, zero, zero + 1)) & (lc_sums)counts;
        }
    }
    int sum = 0;
    for (int i = 0; i < LC_LANES; i++)
        sum += LC_LANE(changed, i);
    return sum;
}

float LC_KERNEL(startled)(const lc_glance *const glances[4], const int box[4])
{
    const float *a = glances[0]->gray, *b = glances[1]->gray;
    const float *c = glances[2]->gray, *d = glances[3]->gray;
    const int left = box[0], right = box[2], area = (right - left) * (box[3] - box[1]);
    float abrupt[SIDE] = {0}, steps[SIDE] = {0}, spans[SIDE] = {0};
    for (int row = box[1] * SIDE; row < box[3] * SIDE; row += SIDE) {
        LC_KEEP_LOOP
        for (int x = 0; x < SIDE; x++) {
            const int i = row + x;
            const float before = fabsf(b[i] - a[i]), after = fabsf(d[i] - c[i]);
            const float step = fabsf(c[i] - b[i]);
            abrupt[x] += step > 3 * (before > after ? before : after) + STILL ? 1.f : 0.f;
            steps[x] += step, spans[x] += fabsf(d[i] - a[i]);
        }
    }
    float count = 0, step = 0, span = 0;
    for (int x = left; x < right; x++)
        count += abrupt[x], step += steps[x], span += spans[x];
    const float stride = step < span ? step / span : 1;
    return count > 0 ? count / (float)area * stride * stride : 0;
}

/* `b` is moved by `dx` and `dy`. Its rows are read as they lie in memory, and what wraps around
 * into the next row is masked out. */
LC_INLINE float shifted_unlikeness(const lc_glance *a, const lc_glance *b, int dx, int dy)
{
    float apart[SIDE] = {0}, both[SIDE] = {0};
    const int first = dy < 0 ? -dy : 0, end = SIDE - 1 - (dy > 0 ? dy : 0);
    for (int axis = 0; axis < 2; axis++)
        for (int y = first; y < end; y++) {
            const float *one = a->edges[axis] + y * SIDE + (dx < 0 ? -dx : 0);
            const float *other = b->edges[axis] + (y + dy) * SIDE + (dx > 0 ? dx : 0);
            LC_KEEP_LOOP
            for (int x = 0; x < SIDE; x++) {
                apart[x] += (one[x] - other[x]) * (one[x] - other[x]);
                both[x] += one[x] * one[x] + other[x] * other[x];
            }
        }
    for (int x = SIDE - 1 - (dx < 0 ? -dx : dx); x < SIDE; x++)
        apart[x] = both[x] = 0;
    return total(apart) / (total(both) + 1);
}

float LC_KERNEL(unlikeness)(const lc_glance *a, const lc_glance *b, int reach)
{
    float least = INFINITY;
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            const float unlikeness = shifted_unlikeness(a, b, dx, dy);
            least = unlikeness < least ? unlikeness : least;
        }
    return least;
}
