#include "parts.h"

#include <math.h>
#include <stdlib.h>

#include "vectors.h"

#define USUAL_LENGTH 16 /* of a piece of a line: as a constant, it is copied without a call */

static void round_scores(const float *restrict logits, int count, float gain, int8_t *restrict to)
{
    const float low = LC_SCALAR(0.f), high = LC_SCALAR(255.f); /* as constants they cost branches */
    for (int i = 0; i < count; i++) {
        float level = logits[i] * gain + 128.5f; /* from 0, so that all halves round up */
        level = level > low ? level : low;
        to[i] = (int8_t)((int32_t)(level < high ? level : high) - 128);
    }
}

void LC_KERNEL(scores)(const float *logits, int rows, int columns, int lines, int length,
                       float gain, int8_t *scores)
{
    const int cell = lines * length, together = LC_LARGEST_CELL / cell;
    const ptrdiff_t stride = (ptrdiff_t)columns * length;
    int8_t rounded[LC_LARGEST_CELL];
    for (int row = 0; row < rows; row++, scores += lines * stride)
        for (int first = 0; first < columns; first += together) {
            const int count = columns - first < together ? columns - first : together;
            round_scores(logits, count * cell, gain, rounded);
            logits += count * cell;
            for (int line = 0; line < lines; line++) {
                int8_t *to = scores + line * stride + (ptrdiff_t)first * length;
                for (int i = 0; i < count; i++, to += length)
                    if (length == USUAL_LENGTH)
                        memcpy(to, rounded + i * cell + line * length, USUAL_LENGTH);
                    else
                        memcpy(to, rounded + i * cell + line * length, (size_t)length);
            }
        }
}

/* `margins` has room for whole vectors. */
static void fill_margins(const lc_contest *contest, ptrdiff_t count, int16_t *margins)
{
    for (ptrdiff_t done = 0; done < count; done += LC_LANES) {
        uint64_t cells[LC_LANES];
        LC_UNROLL
        for (int i = 0; i < LC_LANES; i++)
            memcpy(cells + i, contest->scores + (done + i < count ? done + i : 0) * LC_CLASSES, 8);
        const lc_long_words words = lc_halved(cells);
        const lc_words halves[2] = {words.low, words.high};
        lc_sums ours = (lc_sums){0} + INT32_MIN, theirs = ours;
        LC_UNROLL
        for (int c = 0; c < LC_CLASSES; c++) { /* words are little-endian */
            const lc_sums score = (lc_sums)(halves[c / 4] << (24 - 8 * (c % 4))) >> 24;
            ours = lc_most(ours, score + contest->sides[c]);
            theirs = lc_most(theirs, score + contest->sides[LC_CLASSES + c]);
        }
        const lc_sums margin = ours - theirs;
        for (int i = 0; i < LC_LANES; i++)
            margins[done + i] = (int16_t)LC_LANE(margin, i);
    }
}

/* The shares of a vector of pixels at `u`, `v` among the margins. `m` is the warp. */
LC_INLINE lc_vector shares_at(const lc_contest *contest, const int16_t *margins, const float m[6],
                              lc_vector u, lc_vector v)
{
    const lc_vector zero = {0};
    const int columns = contest->columns, rows = contest->rows;
    /* A place beyond the margins is brought to within one of them, and its share dropped. */
    u = lc_between(u, -1, (float)columns);
    v = lc_between(v, -1, (float)rows);
    const lc_sums column = lc_wholes(u + 1) - 1, row = lc_wholes(v + 1) - 1;
    const lc_sums outside = (column | row | (columns - 2 - column) | (rows - 2 - row)) >> 31;
    const lc_sums offsets = (row * columns + column) & ~outside;
    const int32_t *const each = LC_SCALAR((const int32_t *)&offsets); /* through memory */
    lc_words above = {0}, below = {0};
    LC_UNROLL
    for (int i = 0; i < LC_LANES; i++) {
        const int16_t *corner = margins + each[i];
        uint32_t upper, lower;
        memcpy(&upper, corner, 4), memcpy(&lower, corner + columns, 4);
        LC_LANE(above, i) = upper, LC_LANE(below, i) = lower;
    }
    const lc_vector right = u - lc_floats(column), down = v - lc_floats(row);
    const lc_vector a = lc_floats((lc_sums)(above << 16) >> 16);
    const lc_vector c = lc_floats((lc_sums)(below << 16) >> 16);
    const lc_vector upper_slope = lc_floats((lc_sums)above >> 16) - a;
    const lc_vector lower_slope = lc_floats((lc_sums)below >> 16) - c;
    const lc_vector top = a + right * upper_slope, along_v = c + right * lower_slope - top;
    const lc_vector along_u = upper_slope + down * (lower_slope - upper_slope);
    const lc_vector along_x = along_u * m[0] + along_v * m[3];
    const lc_vector along_y = along_u * m[1] + along_v * m[4];
    const lc_vector slope = lc_root(along_x * along_x + along_y * along_y);
    const lc_vector share =
        0.5f + (top + down * along_v) / lc_larger(slope, zero + contest->least_slope);
    return lc_smaller(lc_larger(share, zero), lc_floats(outside + 1));
}

int LC_KERNEL(shares)(const lc_contest *contest, int width, int height, float *mask)
{
    const ptrdiff_t count = (ptrdiff_t)contest->columns * contest->rows;
    int16_t *margins = malloc((size_t)(count + LC_LANES) * sizeof(int16_t));
    if (!margins)
        return 0;
    fill_margins(contest, count, margins);
    float m[6];
    for (int i = 0; i < 6; i++)
        m[i] = (float)contest->warp[i];
    const ptrdiff_t pixels = (ptrdiff_t)width * height;
    lc_cursor at = lc_first_pixels(width);
    for (ptrdiff_t done = 0; done < pixels; done += LC_LANES, lc_next_pixels(&at)) {
        const int is_whole = pixels - done >= LC_LANES;
        lc_vector last, *piece = is_whole ? (lc_vector *)(mask + done) : &last;
        if (!is_whole)
            last = (lc_vector){0},
            memcpy(&last, mask + done, (size_t)(pixels - done) * sizeof *mask);
        if (!lc_any_negative(~lc_equal(*(lc_sums *)piece, (lc_sums){0})))
            continue;
        const lc_vector x = lc_floats(at.x), y = lc_floats(at.y);
        const lc_vector share = shares_at(contest, margins, m, m[0] * x + (m[1] * y + m[2]),
                                          m[3] * x + (m[4] * y + m[5]));
        if (contest->rest)
            *piece *= 1 - share;
        else
            *piece *= share;
        if (!is_whole)
            memcpy(mask + done, &last, (size_t)(pixels - done) * sizeof *mask);
    }
    free(margins);
    return 1;
}
