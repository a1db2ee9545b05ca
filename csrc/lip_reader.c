#include "lip_reader.h"

#include <stdlib.h>
#include <string.h>

#define RIBBON_PIXELS (LC_RIBBON_ROWS * LC_RIBBON_COLUMNS)

static void mirror_rows(float *restrict mirrored, const float *restrict rows, int width, int count)
{
    for (int y = 0; y < count; y++, rows += width, mirrored += width)
        for (int x = 0; x < width; x++)
            mirrored[x] = rows[width - 1 - x];
}

/* Replace the lip network's outputs by their mean with those for the mirror image. */
static void average_mirrored(float *outputs, const float *mirrored, int count)
{
    for (int i = 0; i < 2 * LC_POINTS; i++) {
        const int contour = i / LC_POINTS, point = i % LC_POINTS;
        const int twin = contour * LC_POINTS + (3 * LC_POINTS / 2 - point) % LC_POINTS;
        outputs[2 * i] = (outputs[2 * i] - mirrored[2 * twin]) / 2;
        outputs[2 * i + 1] = (outputs[2 * i + 1] + mirrored[2 * twin + 1]) / 2;
    }
    for (int i = LC_COORDINATES; i < count; i++)
        outputs[i] = (outputs[i] + mirrored[i]) / 2;
}

/* One look. `planes` has room for the window and for its mirror image. */
static int look(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
                lc_window window, int mirror, float *planes, lc_wishes *wishes, float *outputs)
{
    const lc_plan *plan = &reader->lips_plan;
    const int width = plan->maps[0].width, height = plan->maps[0].height;
    lc_grid grid = {.width = width, .height = height};
    lc_warp(window, width, height, reader->span, grid.warp);
    hot->sample(picture, &grid, LC_PLANES, planes);
    if (!lc_forward(hot, reader->lips, plan, planes, wishes, outputs))
        return 0;
    if (mirror) {
        float *const mirrored = planes + (ptrdiff_t)3 * width * height, others[LC_MOST_OUTPUTS];
        mirror_rows(mirrored, planes, width, 3 * height);
        if (!lc_forward(hot, reader->lips, plan, mirrored, wishes, others))
            return 0;
        average_mirrored(outputs, others, reader->lips->outputs);
    }
    for (int i = 0; i < LC_COORDINATES; i += 2) {
        const lc_point point = lc_from_window(window, outputs[i], outputs[i + 1]);
        outputs[i] = (float)point.x, outputs[i + 1] = (float)point.y;
    }
    return 1;
}

/* A mirror turns the ribbon upside down, since its rows run from left to right along the lips. */
static void mirror_ribbon(float ribbon[3][LC_RIBBON_ROWS][LC_RIBBON_COLUMNS])
{
    for (int c = 0; c < 3; c++)
        for (int row = 0; row < LC_RIBBON_ROWS / 2; row++) {
            float kept[LC_RIBBON_COLUMNS], *const twin = ribbon[c][LC_RIBBON_ROWS - 1 - row];
            memcpy(kept, twin, sizeof kept);
            memcpy(twin, ribbon[c][row], sizeof kept);
            memcpy(ribbon[c][row], kept, sizeof kept);
        }
}

/* Move lips in the picture by the edge network's shifts. */
static int snap(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
                lc_window window, int mirror, lc_wishes *wishes, float *lips)
{
    const double step = lc_length(window.axis) / reader->steps;
    const double origin[2] = {window.center.x, window.center.y};
    float normals[LC_COORDINATES], places[2 * RIBBON_PIXELS];
    const lc_grid grid = {{step, 0, origin[0], 0, step, origin[1]},
                          LC_RIBBON_COLUMNS,
                          LC_RIBBON_ROWS,
                          .places = places};
    _Alignas(LC_CACHE_LINE) float ribbon[3][LC_RIBBON_ROWS][LC_RIBBON_COLUMNS];
    float shifts[LC_ARC_POINTS][LC_ARCS][2], others[LC_ARC_POINTS][LC_ARCS][2];

    for (int i = 0; i < LC_COORDINATES; i++)
        lips[i] = (float)((lips[i] - origin[i % 2]) / step);
    lc_lip_normals(lips, normals);
    lc_ribbon(lips, normals, places);
    hot->sample(picture, &grid, LC_PLANES, ribbon);
    if (!lc_forward(hot, reader->edges, &reader->edges_plan, (float *)ribbon, wishes,
                    (float *)shifts))
        return 0;
    if (mirror) {
        mirror_ribbon(ribbon);
        if (!lc_forward(hot, reader->edges, &reader->edges_plan, (float *)ribbon, wishes,
                        (float *)others))
            return 0;
        for (int point = 0; point < LC_ARC_POINTS; point++)
            for (int arc = 0; arc < LC_ARCS; arc++) {
                float *shift = shifts[point][arc];
                const float *other = others[LC_ARC_POINTS - 1 - point][arc];
                shift[0] = (shift[0] + other[0]) / 2;
                shift[1] = (shift[1] - other[1]) / 2; /* along the contour, a mirror reverses it */
            }
    }
    lc_shift(lips, normals, (float *)shifts);
    for (int i = 0; i < LC_COORDINATES; i++)
        lips[i] = (float)(lips[i] * step + origin[i % 2]);
    return 1;
}

int lc_read_lips(const lc_kernels *hot, const lc_lip_reader *reader, const lc_picture *picture,
                 lc_window window, lc_read_options options, lc_reading *reading, float *green,
                 lc_wishes *wishes)
{
    const lc_map *size = &reader->lips_plan.maps[0];
    const size_t pixels = (size_t)size->width * (size_t)size->height;
    void *const memory = malloc((options.mirror ? 6 : 3) * pixels * sizeof(float) + LC_CACHE_LINE);
    if (!memory)
        return 0;
    float *const planes = lc_on_line(memory);
    int done;
    for (int count = 1;; count++) {
        done = look(hot, reader, picture, window, options.mirror, planes, wishes, reading->outputs);
        if (!done)
            break;
        if (green && count == 1)
            memcpy(green, planes + pixels, pixels * sizeof(float));
        reading->window = lc_mouth_window(reading->outputs);
        if (count >= options.looks || lc_mismatch(window, reading->window) < options.tolerance)
            break;
        window = reading->window;
    }
    free(memory);
    if (done && options.snap && reader->edges)
        return snap(hot, reader, picture, reading->window, options.mirror, wishes,
                    reading->outputs);
    return done;
}
