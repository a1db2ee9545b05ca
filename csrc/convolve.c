#include "convolve.h"

#include <math.h>

#include "products.h"
#include "sample.h"

/* A tile of PIXELS x DEEPEST vectors of sums, with its weights and an input, fills the registers:
 * 16 with AVX2, and 32 with AVX-512 and on Arm. A shallower one has room for more pixels. */
#define PIXELS 6
#if LC_DOT_PRODUCT && (LC_LANES == 16 || defined(__aarch64__))
#define DEEPEST 4
#define MOST_PIXELS 8
#else
#define DEEPEST 2
#define MOST_PIXELS PIXELS
#endif

/* A cache line is asked for with each so many multiply-adds, about as fast as memory delivers.
 * With more at once, the processor would wait. */
#define WORK_A_WISH 2048
#define MOST_WISHES 24

#define STEP_WEIGHTS (LC_GROUP * LC_STEP)

/* What all tiles of some channels share. */
typedef struct {
    _Alignas(64) lc_sums start[DEEPEST]; /* takes the input's zero level out of the sums */
    lc_vector scale[DEEPEST], bias[DEEPEST];
    lc_vector negated_low, high; /* of the values so far */
    const int8_t *weights[DEEPEST];
    ptrdiff_t row_length, row_stride, channels;
    int rows, rectify;
    lc_wishes *wishes;
} tile_channels;

/* Where a tile's pixels read, add and write. Their outputs are adjacent. */
typedef struct {
    const uint8_t *in[MOST_PIXELS];
    const float *skip[MOST_PIXELS]; /* the first is NULL if nothing is added */
    float *out;
} tile_pixels;

typedef void tile_fn(tile_channels *with, const tile_pixels *at);

/* `pixels` and `vectors` are constants where these are inlined, so sums stay in registers. */
#define EACH_SUM                                                                                   \
    LC_UNROLL                                                                                      \
    for (int p = 0; p < pixels; p++)                                                               \
        LC_UNROLL                                                                                  \
    for (int v = 0; v < vectors; v++)

LC_INLINE void sum_tile(const tile_channels *with, const tile_pixels *at, int pixels, int vectors,
                        lc_sums sums[MOST_PIXELS][DEEPEST])
{
    EACH_SUM sums[p][v] = with->start[v];
    ptrdiff_t w = 0, i = 0;
    int rows = with->rows;
    do {
        const ptrdiff_t end = i + with->row_length;
        do {
#if LC_DOT_PRODUCT
            EACH_SUM sums[p][v] = lc_add_products(sums[p][v], with->weights[v] + w, at->in[p] + i);
            i = LC_SCALAR(i + LC_STEP), w = LC_SCALAR(w + STEP_WEIGHTS);
#else
            const ptrdiff_t stop = i + LC_STRETCH * LC_STEP < end ? i + LC_STRETCH * LC_STEP : end;
            lc_partial part[MOST_PIXELS][DEEPEST];
            EACH_SUM part[p][v] =
                lc_add_products((lc_partial){0}, with->weights[v] + w, at->in[p] + i);
            while (i = LC_SCALAR(i + LC_STEP), w = LC_SCALAR(w + STEP_WEIGHTS), i < stop) {
                EACH_SUM part[p][v] =
                    lc_add_products(part[p][v], with->weights[v] + w, at->in[p] + i);
            }
            EACH_SUM sums[p][v] += lc_widened(part[p][v]);
#endif
        } while (i < end);
        i += with->row_stride - with->row_length;
    } while (--rows);
}

LC_INLINE void tile(tile_channels *restrict with, const tile_pixels *at, int pixels, int vectors)
{
    lc_sums sums[MOST_PIXELS][DEEPEST];
    lc_vector values[MOST_PIXELS][DEEPEST], high = with->high;
    sum_tile(with, at, pixels, vectors, sums);
    EACH_SUM values[p][v] = lc_floats(sums[p][v]) * with->scale[v] + with->bias[v];
    if (at->skip[0]) {
        EACH_SUM values[p][v] += *(const lc_vector *)(at->skip[p] + v * LC_LANES);
    }
    if (with->rectify) {
        EACH_SUM values[p][v] = lc_larger((lc_vector){0}, values[p][v]);
    } else {
        EACH_SUM with->negated_low = lc_larger(with->negated_low, -values[p][v]);
    }
    float *const out = at->out;
    const ptrdiff_t channels = with->channels;
    EACH_SUM
    {
        high = lc_larger(high, values[p][v]);
        *(lc_vector *)(out + p * channels + v * LC_LANES) = values[p][v];
    }
    with->high = high;
}

/* Each shape of tile is a function of its own, which gets all the registers. */
#define PIXELS_OF(vectors) ((vectors) <= 2 ? MOST_PIXELS : PIXELS)
#define TILES(vectors)                                                                             \
    LC_APART void tile_##vectors(tile_channels *with, const tile_pixels *at)                       \
    {                                                                                              \
        tile(with, at, PIXELS_OF(vectors), vectors);                                               \
    }                                                                                              \
    LC_APART void pixel_##vectors(tile_channels *with, const tile_pixels *at)                      \
    {                                                                                              \
        tile(with, at, 1, vectors);                                                                \
    }

TILES(1)
TILES(2)
#if DEEPEST == 4
TILES(3)
TILES(4)
static tile_fn *const WHOLE_TILES[] = {tile_1, tile_2, tile_3, tile_4};
static tile_fn *const SINGLE_PIXELS[] = {pixel_1, pixel_2, pixel_3, pixel_4};
#else
static tile_fn *const WHOLE_TILES[] = {tile_1, tile_2};
static tile_fn *const SINGLE_PIXELS[] = {pixel_1, pixel_2};
#endif

static void choose_channels(tile_channels *with, const lc_layer *layer, const lc_map *in,
                            int channel, int vectors)
{
    for (int v = 0; v < vectors; v++) {
        const int first = channel + v * LC_LANES, lane = first % LC_GROUP;
        with->weights[v] =
            layer->weights + (first - lane) * with->row_length * layer->rows + lane * LC_STEP;
        with->start[v] = *(const lc_sums *)(layer->totals + first) * (LC_STORED_OFFSET - in->zero);
        with->scale[v] = *(const lc_vector *)(layer->units + first) * in->unit;
        with->bias[v] = *(const lc_vector *)(layer->bias + first);
    }
}

/* Every pixel of some channels: their weights stay in cache throughout. Tiles run on from one row
 * to the next, and the last one overlaps the one before. */
LC_INLINE void sweep(tile_channels *with, tile_fn *run_tile, int pixels, int vectors,
                     const lc_layer *layer, const lc_map *in, const lc_map *skip, const lc_map *out,
                     int channel)
{
    const int width = out->width;
    const int shift = skip && (skip->width != width || skip->height != out->height) ? 1 : 0;
    const ptrdiff_t channels = out->channels, last = (ptrdiff_t)width * out->height - pixels;
    const ptrdiff_t across = (ptrdiff_t)layer->stride_x * in->channels;
    const ptrdiff_t down = layer->stride_y * with->row_stride;
    const uint8_t *const corner = lc_pixel(in, -layer->pad_x, -layer->pad_y);
    const ptrdiff_t work = with->row_length * with->rows * pixels * vectors * LC_LANES;
    const int wishes =
        work < MOST_WISHES * WORK_A_WISH ? (int)(work / WORK_A_WISH) + 1 : MOST_WISHES;
    tile_pixels at = {.out = NULL};

    int x = 0, y = 0;
    for (ptrdiff_t first = 0; first < last + pixels; first += pixels) {
        if (first > last)
            first = last, x = (int)(last % width), y = (int)(last / width);
        const uint8_t *from = corner + y * down + x * across;
        LC_UNROLL
        for (int p = 0; p < pixels; p++) {
            at.in[p] = from = LC_SCALAR(from), from += across;
            if (skip)
                at.skip[p] = skip->values + channel +
                             ((ptrdiff_t)(y >> shift) * skip->width + (x >> shift)) * channels;
            if (++x == width)
                x = 0, from = corner + ++y * down;
        }
        at.out = out->values + first * channels + channel;
        if (with->wishes)
            lc_grant(with->wishes, wishes);
        run_tile(with, &at);
    }
}

static float largest_lane(lc_vector vector)
{
    float lanes[LC_LANES], largest = 0;
    memcpy(lanes, &vector, sizeof lanes);
    for (int i = 0; i < LC_LANES; i++)
        largest = largest > lanes[i] ? largest : lanes[i];
    return largest;
}

lc_range LC_KERNEL(convolve)(const lc_layer *layer, const lc_map *in, const lc_map *skip,
                             const lc_map *out, lc_wishes *wishes)
{
    tile_channels with = {
        .row_length = (ptrdiff_t)layer->columns * in->channels,
        .row_stride = lc_row_stride(in),
        .channels = out->channels,
        .rows = layer->rows,
        .rectify = layer->rectify,
        .wishes = wishes && wishes->rows.count ? wishes : NULL,
    };
    for (int channel = 0; channel < out->channels; channel += DEEPEST * LC_LANES) {
        const int left = (out->channels - channel) / LC_LANES;
        const int vectors = left < DEEPEST ? left : DEEPEST;
        choose_channels(&with, layer, in, channel, vectors);
        if ((ptrdiff_t)out->width * out->height < PIXELS_OF(vectors))
            sweep(&with, SINGLE_PIXELS[vectors - 1], 1, vectors, layer, in, skip, out, channel);
        else if (PIXELS_OF(vectors) == PIXELS)
            sweep(&with, WHOLE_TILES[vectors - 1], PIXELS, vectors, layer, in, skip, out, channel);
        else
            sweep(&with, WHOLE_TILES[vectors - 1], MOST_PIXELS, vectors, layer, in, skip, out,
                  channel);
    }
    return (lc_range){-largest_lane(with.negated_low), largest_lane(with.high)};
}

/* `count` is a multiple of LC_STEP. Most are too short to be worth a call of memset. */
LC_INLINE void set_levels(uint8_t *levels, ptrdiff_t count, int32_t word)
{
    ptrdiff_t at = 0;
    LC_KEEP_LOOP
    for (; at + (ptrdiff_t)sizeof(lc_sums) <= count;
         at = LC_SCALAR(at + (ptrdiff_t)sizeof(lc_sums)))
        *(lc_sums *)(levels + at) = (lc_sums){0} + word;
    LC_KEEP_LOOP
    for (; at < count; at = LC_SCALAR(at + LC_STEP))
        memcpy(levels + at, &word, LC_STEP);
}

/* It comes before the pixels, and may write over them. */
static void clear_border(const lc_map *map)
{
    const int32_t word = (int32_t)((uint32_t)(map->zero ^ LC_STORED_OFFSET) * 0x01010101u);
    const ptrdiff_t stride = lc_row_stride(map), pair = 2 * (ptrdiff_t)map->channels;
    const ptrdiff_t vector = sizeof(lc_sums),
                    gap = stride >= vector && pair < vector ? vector : pair;
    uint8_t *row = map->levels;
    set_levels(row, stride, word);
    for (int y = map->height; y >= 0; y--) /* a row's last pixel, and the next one's first */
        set_levels((row += stride) + pair / 2 - gap, gap, word);
    set_levels(row, stride, word);
}

/* Choose a map's unit and zero, and put zeros around it. Returns the levels for a value of 1. */
static float scale_to(lc_map *map, lc_range range)
{
    /* One level is spare, since the zero must be a whole one. */
    const float gain = 254 / (range.high - range.low + 1e-20f);
    map->unit = 1 / gain, map->zero = (int)ceilf(-range.low * gain);
    clear_border(map);
    return gain;
}

void LC_KERNEL(quantize)(lc_map *map, lc_range range)
{
    const float gain = scale_to(map, range), offset = (float)map->zero + 0.5f;
    const ptrdiff_t length = (ptrdiff_t)map->width * map->channels;
    for (int y = 0; y < map->height; y++) {
        const float *restrict values = map->values + y * length;
        uint8_t *restrict row = lc_pixel(map, 0, y);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] = (uint8_t)((int32_t)(values[i] * gain + offset) ^ LC_STORED_OFFSET);
    }
}

/* Sums run in this many lanes on every instruction set, so that all round alike. */
#define SPAN 16
#define MID_GRAY 128.0f /* taken off first, so that squares keep their precision */

typedef struct {
    double mean, variance;
    float least, largest;
} plane_summary;

static plane_summary summary_of(const float *plane, ptrdiff_t count)
{
    enum { VECTORS = SPAN / LC_LANES };
    const lc_vector zero = {0};
    lc_vector sums[VECTORS] = {0}, squares[VECTORS] = {0}, high = zero, dark = zero;
    ptrdiff_t done = 0;
    for (; done + SPAN <= count; done += SPAN) {
        LC_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lc_vector value = *(const lc_vector *)(plane + done + v * LC_LANES);
            const lc_vector centered = value - MID_GRAY;
            sums[v] += centered, squares[v] += centered * centered;
            high = lc_larger(high, value), dark = lc_larger(dark, 255 - value);
        }
    }
    float lanes[2][SPAN];
    memcpy(lanes[0], sums, sizeof sums), memcpy(lanes[1], squares, sizeof squares);
    double sum = 0, square = 0;
    for (int i = 0; i < SPAN; i++)
        sum += lanes[0][i], square += lanes[1][i];
    float least = 255 - largest_lane(dark), largest = largest_lane(high);
    for (; done < count; done++) {
        const float value = plane[done];
        sum += value - MID_GRAY, square += (value - MID_GRAY) * (value - MID_GRAY);
        least = value < least ? value : least, largest = value > largest ? value : largest;
    }
    const double mean = sum / (double)count;
    return (plane_summary){mean + MID_GRAY, square / (double)count - mean * mean, least, largest};
}

void LC_KERNEL(quantize_window)(lc_map *map, const float *planes)
{
    if (!planes) {
        map->unit = 1, map->zero = 0;
        clear_border(map);
        return;
    }
    const int width = map->width;
    const ptrdiff_t count = (ptrdiff_t)width * map->height;
    float means[3];
    /* A range of at least a gray level, or a flat window's rounding errors would fill it. */
    lc_range range = {-0.5f, 0.5f};
    double variance = 0;
    for (int c = 0; c < 3; c++) {
        const plane_summary plane = summary_of(planes + c * count, count);
        means[c] = (float)plane.mean, variance += plane.variance / 3;
        range.low = fminf(range.low, plane.least - means[c]);
        range.high = fmaxf(range.high, plane.largest - means[c]);
    }
    const float gain = scale_to(map, range);
    map->unit *= lc_standard_gain(variance);

    const float offset = (float)map->zero + 0.5f;
    const float red = offset - means[0] * gain, green = offset - means[1] * gain,
                blue = offset - means[2] * gain;
    for (int y = 0; y < map->height; y++) {
        const float *restrict from = planes + (ptrdiff_t)y * width;
        uint8_t *restrict row = lc_pixel(map, 0, y);
        for (int x = 0; x < width; x++) { /* words are little-endian */
            const int32_t word =
                ((int32_t)(from[x] * gain + red) | (int32_t)(from[count + x] * gain + green) << 8 |
                 (int32_t)(from[2 * count + x] * gain + blue) << 16) ^
                LC_STORED_OFFSET * 0x010101;
            memcpy(row + LC_STEP * x, &word, sizeof word);
        }
    }
}
