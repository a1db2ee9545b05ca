#include "network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_SIDE 32767
#define CACHE_LINE 64         /* vector loads that straddle two cost double */
#define UNPLACED ((size_t)-1) /* the levels of a map that no layer multiplies */

static int side_after(int side, int kernel, int stride, int pad)
{
    return side + 2 * pad < kernel ? 0 : (side + 2 * pad - kernel) / stride + 1;
}

static int can_add(const lc_map *skip, const lc_map *map)
{
    return (skip->width == map->width && skip->height == map->height) ||
           (skip->width == (map->width + 1) / 2 && skip->height == (map->height + 1) / 2);
}

static int is_among(int map, const int *maps, int count)
{
    for (int i = 0; i < count; i++)
        if (maps[i] == map)
            return 1;
    return 0;
}

static size_t value_bytes(const lc_map *map)
{
    return sizeof(float) * (size_t)map->width * (size_t)map->height * (size_t)map->channels;
}

/* Lengthen the plan's block. Returns where the new part starts. */
static size_t reserve(lc_plan *plan, size_t bytes)
{
    const size_t start = plan->bytes;
    plan->bytes += (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return start;
}

/* Values are dropped once they are rounded, so maps take turns at the block's start. Those that a
 * later layer adds keep theirs further on. */
static void place_maps(const lc_network *network, lc_plan *plan)
{
    size_t largest = 0;
    for (int i = 1; i <= network->count; i++)
        if (!is_among(i, network->skips, network->count) && value_bytes(&plan->maps[i]) > largest)
            largest = value_bytes(&plan->maps[i]);
    plan->bytes = 0;
    reserve(plan, largest);
    for (int i = 0; i <= network->count; i++) {
        const lc_map *map = &plan->maps[i];
        const int added = is_among(i, network->skips, network->count);
        const int multiplied = is_among(i, network->sources, network->count);
        plan->values[i] = added ? reserve(plan, value_bytes(map)) : 0;
        plan->levels[i] = multiplied ? reserve(plan, lc_level_count(map)) : UNPLACED;
    }
}

lc_plan_status lc_lay_out(const lc_network *network, int width, int height, lc_plan *plan)
{
    for (int i = 0; i <= network->count; i++) {
        lc_map map = {.width = width, .height = height, .channels = LC_STEP};
        if (i > 0) {
            const lc_layer *layer = &network->layers[i - 1];
            const lc_map *in = &plan->maps[network->sources[i - 1]];
            map.width = side_after(in->width, layer->columns, layer->stride_x, layer->pad_x);
            map.height = side_after(in->height, layer->rows, layer->stride_y, layer->pad_y);
            map.channels = layer->outputs;
        }
        if (map.width < 1 || map.height < 1 || map.width > LARGEST_SIDE ||
            map.height > LARGEST_SIDE)
            return LC_BAD_SIZE;
        if (i > 0 && network->skips[i - 1] != LC_NO_SKIP &&
            !can_add(&plan->maps[network->skips[i - 1]], &map))
            return LC_BAD_SKIP;
        plan->maps[i] = map;
    }
    place_maps(network, plan);
    return LC_PLANNED;
}

/* Returns whether every map was finite. */
static int run_layers(const lc_kernels *hot, const lc_network *network, lc_map *maps)
{
    for (int i = 0; i < network->count; i++) {
        const lc_map *skip = network->skips[i] == LC_NO_SKIP ? NULL : &maps[network->skips[i]];
        const lc_range range =
            hot->convolve(&network->layers[i], &maps[network->sources[i]], skip, &maps[i + 1]);
        if (!isfinite(range.high - range.low))
            return 0;
        if (maps[i + 1].levels)
            hot->quantize(&maps[i + 1], range);
    }
    return 1;
}

int lc_forward(const lc_kernels *hot, const lc_network *network, const lc_plan *plan,
               const float *window, float *out)
{
    uint8_t *const allocated = malloc(plan->bytes + CACHE_LINE);
    if (!allocated)
        return 0;
    uint8_t *const block = allocated + (CACHE_LINE - (uintptr_t)allocated % CACHE_LINE);
    lc_map maps[LC_MOST_LAYERS + 1];
    for (int i = 0; i <= network->count; i++) {
        maps[i] = plan->maps[i];
        maps[i].values = (float *)(block + plan->values[i]);
        maps[i].levels = plan->levels[i] == UNPLACED ? NULL : block + plan->levels[i];
    }
    hot->quantize_window(maps, window, network->standardize);
    const int finite = run_layers(hot, network, maps);

    const lc_map *last = &maps[network->count];
    for (ptrdiff_t pixel = 0; pixel < (ptrdiff_t)last->width * last->height; pixel++)
        for (int c = 0; c < network->outputs; c++)
            *out++ = finite ? last->values[pixel * last->channels + c] : NAN;
    free(allocated);
    return 1;
}
