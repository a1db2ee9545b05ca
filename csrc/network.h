/* A convolutional network's forward pass. */
#ifndef LC_NETWORK_H
#define LC_NETWORK_H

#include "dispatch.h"

#define LC_MOST_LAYERS 64
#define LC_NO_SKIP (-1)

/* Map 0 is the window, and layer i makes map i + 1 from map sources[i], adding map skips[i]. */
typedef struct {
    lc_layer layers[LC_MOST_LAYERS];
    int sources[LC_MOST_LAYERS], skips[LC_MOST_LAYERS];
    int count;
    int outputs; /* the last layer's, before they were filled up to whole groups */
    int standardize;
} lc_network;

/* Each map's size for one size of window, and where its forms lie in a block of `bytes`. */
typedef struct {
    lc_map maps[LC_MOST_LAYERS + 1];
    size_t values[LC_MOST_LAYERS + 1], levels[LC_MOST_LAYERS + 1];
    size_t bytes;
} lc_plan;

typedef enum { LC_PLANNED, LC_BAD_SIZE, LC_BAD_SKIP } lc_plan_status;

lc_plan_status lc_lay_out(const lc_network *network, int width, int height, lc_plan *plan);

/* Run a network that standardizes on a window in LC_PLANES. `out` gets the last map, (rows,
 * columns, outputs), or NaN throughout if a map overflowed. `wishes` may be NULL.
 * Returns 0 if memory ran out. */
int lc_forward(const lc_kernels *hot, const lc_network *network, const lc_plan *plan,
               const float *window, lc_wishes *wishes, float *out);

/* The same for any network, on a window that it cuts. The plan is for the grid's size. */
int lc_run(const lc_kernels *hot, const lc_network *network, const lc_plan *plan,
           const lc_picture *picture, const lc_grid *grid, float *out);

#endif
