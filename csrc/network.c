#include "network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_SIDE 32767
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

/* Lengthen the plan's block. Returns where the new part starts: on a cache line, since vector
 * loads that straddle two cost double. */
static size_t reserve(lc_plan *plan, size_t bytes)
{
    const size_t start = plan->bytes;
    plan->bytes += (bytes + LC_CACHE_LINE - 1) / LC_CACHE_LINE * LC_CACHE_LINE;
    return start;
}

/* Values are dropped once they are rounded, so maps take turns at the block's start. Those that a
 * later layer adds keep theirs further on. */
static void place_maps(const lc_network *network, lc_plan *plan)
{
    const lc_map *window = plan->maps;
    size_t largest = network->standardize ? value_bytes(window) / LC_STEP * 3 : 0;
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

static void put_outputs(const lc_network *network, const lc_map *last, float *out)
{
    const ptrdiff_t pixels = (ptrdiff_t)last->width * last->height;
    const size_t length = sizeof(float) * (size_t)network->outputs;
    if (network->outputs == last->channels)
        memcpy(out, last->values, (size_t)pixels * length);
    else
        for (ptrdiff_t pixel = 0; pixel < pixels; pixel++)
            memcpy(out + pixel * network->outputs, last->values + pixel * last->channels, length);
}

static void run_layers(const lc_kernels *hot, const lc_network *network, lc_map *maps,
                       lc_wishes *wishes, float *out)
{
    const lc_map *last = &maps[network->count];
    for (int i = 0; i < network->count; i++) {
        const lc_map *skip = network->skips[i] == LC_NO_SKIP ? NULL : &maps[network->skips[i]];
        const lc_range range = hot->convolve(&network->layers[i], &maps[network->sources[i]], skip,
                                             &maps[i + 1], wishes);
        if (!isfinite(range.high - range.low)) {
            for (ptrdiff_t at = 0; at < (ptrdiff_t)last->width * last->height * network->outputs;
                 at++)
                out[at] = NAN;
            return;
        }
        if (maps[i + 1].levels)
            hot->quantize(&maps[i + 1], range);
    }
    put_outputs(network, last, out);
}

/* Give the plan's maps their memory. Returns what to free, or NULL. */
static void *allocate(const lc_network *network, const lc_plan *plan, lc_map *maps)
{
    uint8_t *const allocated = malloc(plan->bytes + LC_CACHE_LINE);
    if (!allocated)
        return NULL;
    uint8_t *const block = lc_on_line(allocated);
    for (int i = 0; i <= network->count; i++) {
        maps[i] = plan->maps[i];
        maps[i].values = (float *)(block + plan->values[i]);
        maps[i].levels = plan->levels[i] == UNPLACED ? NULL : block + plan->levels[i];
    }
    return allocated;
}

int lc_forward(const lc_kernels *hot, const lc_network *network, const lc_plan *plan,
               const float *window, lc_wishes *wishes, float *out)
{
    lc_map maps[LC_MOST_LAYERS + 1];
    void *const memory = allocate(network, plan, maps);
    if (!memory)
        return 0;
    hot->quantize_window(maps, window);
    run_layers(hot, network, maps, wishes, out);
    free(memory);
    return 1;
}

int lc_run(const lc_kernels *hot, const lc_network *network, const lc_plan *plan,
           const lc_picture *picture, const lc_grid *grid, float *out)
{
    lc_map maps[LC_MOST_LAYERS + 1];
    void *const memory = allocate(network, plan, maps);
    if (!memory)
        return 0;
    if (network->standardize) {
        hot->sample(picture, grid, LC_PLANES, maps->values);
        hot->quantize_window(maps, maps->values);
    } else {
        hot->quantize_window(maps, NULL);
        hot->sample(picture, grid, LC_LEVELS, lc_pixel(maps, 0, 0));
    }
    run_layers(hot, network, maps, NULL, out);
    free(memory);
    return 1;
}
