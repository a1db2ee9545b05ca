#include "proposals.h"

#include <stdlib.h>

#define LOG_SIZE_LIMIT 2

double lc_size(double log_size)
{
    return exp(fmin(fmax(log_size, -LOG_SIZE_LIMIT), LOG_SIZE_LIMIT));
}

lc_window lc_decoded(const float outputs[LC_WINDOW_OUTPUTS], lc_window from, lc_point unit)
{
    lc_point along = {outputs[LC_DIRECTION], outputs[LC_DIRECTION + 1]};
    if (along.x == 0 && along.y == 0)
        along.x = 1;
    const double scale = lc_size(outputs[LC_LOG_SIZE]) / lc_length(along);
    return (lc_window){lc_from_window(from, outputs[LC_WAY], outputs[LC_WAY + 1]),
                       lc_from_window((lc_window){{0, 0}, unit}, along.x * scale, along.y * scale)};
}

typedef struct {
    float logit;
    int column, row;
} cell;

/* Ties go by place, so that every library's sort gives the same order. */
static int likeliest_first(const void *one, const void *other)
{
    const cell *a = one, *b = other;
    if (a->logit != b->logit)
        return a->logit > b->logit ? -1 : 1;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static int is_new(lc_window window, const lc_candidate *found, int count, double same_size)
{
    const double size = lc_length(window.axis);
    for (int i = 0; i < count; i++) {
        const double other = lc_length(found[i].window.axis);
        if (size < same_size * other && other < same_size * size &&
            lc_overlap(window, found[i].window))
            return 0;
    }
    return 1;
}

int lc_propose(const float *outputs, int columns, int rows, ptrdiff_t stride,
               const lc_proposing *how, lc_candidate *found, int most)
{
    cell *likely = malloc(sizeof(cell) * (size_t)columns * (size_t)rows);
    if (!likely)
        return -1;
    size_t candidates = 0;
    const float *logit = outputs + LC_LOGIT;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++, logit += stride)
            if (*logit > how->least)
                likely[candidates++] = (cell){*logit, column, row};
    qsort(likely, candidates, sizeof(cell), likeliest_first);

    int count = 0;
    for (const cell *at = likely; at < likely + candidates && count < most; at++) {
        const lc_window from = {lc_from_window(how->first, at->column, at->row), how->first.axis};
        const float *own = outputs + ((ptrdiff_t)at->row * columns + at->column) * stride;
        const lc_window window = lc_decoded(own, from, (lc_point){how->size, 0});
        const double x = window.center.x, y = window.center.y, *box = how->box;
        if (x > box[0] && y > box[1] && x < box[2] && y < box[3] &&
            is_new(window, found, count, how->same_size))
            found[count++] = (lc_candidate){at->logit, window};
    }
    free(likely);
    return count;
}
