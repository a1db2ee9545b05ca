cdef extern from "network.h" nogil:
    enum:
        LC_GROUP
        LC_STEP
        LC_STRETCH
        LC_HALF_LIMIT
        LC_MOST_LAYERS
        LC_NO_SKIP
    ctypedef struct lc_map:
        int width, height
    ctypedef struct lc_layer:
        const int8_t *weights
        const int32_t *totals
        const float *units
        const float *bias
        int outputs, rows, columns, stride_y, stride_x, pad_y, pad_x, rectify
    ctypedef struct lc_network:
        lc_layer layers[LC_MOST_LAYERS]
        int sources[LC_MOST_LAYERS]
        int skips[LC_MOST_LAYERS]
        int count, outputs, standardize
    ctypedef struct lc_plan:
        lc_map maps[LC_MOST_LAYERS + 1]
    ctypedef enum lc_plan_status:
        LC_PLANNED
        LC_BAD_SIZE
        LC_BAD_SKIP
    lc_plan_status lc_lay_out(const lc_network *, int, int, lc_plan *)
    bint lc_run(
        const lc_kernels *, const lc_network *, const lc_plan *, const lc_picture *,
        const lc_grid *, float *,
    )

cdef enum:
    MOST_LISTED = 64

GROUP, STEP, STRETCH, HALF_LIMIT = LC_GROUP, LC_STEP, LC_STRETCH, LC_HALF_LIMIT
MOST_LAYERS, NO_SKIP = LC_MOST_LAYERS, LC_NO_SKIP


cdef class PackedNetwork:
    """Layers that ``Network`` has checked and packed, as csrc/network.h takes them."""

    cdef lc_network network
    cdef list packed

    def __init__(self, list packed not None, int outputs, *, bint standardize):
        cdef const int8_t[::1] weights
        cdef const int32_t[::1] totals
        cdef const float[::1] units, bias
        if self.packed is not None or not 0 < len(packed) <= LC_MOST_LAYERS:
            raise ValueError(f"a network is made once, of 1 to {LC_MOST_LAYERS} layers")
        for i, ((weights, totals, units, bias), layer) in enumerate(packed):
            _, rows, columns, _ = layer.weights.shape
            self.network.layers[i] = lc_layer(
                &weights[0], &totals[0], &units[0], &bias[0], bias.shape[0], rows, columns,
                layer.stride_y, layer.stride_x, layer.pad_y, layer.pad_x, bool(layer.rectify),
            )
            self.network.sources[i], self.network.skips[i] = layer.source, layer.skip
        self.packed, self.network.count = packed, len(packed)
        self.network.outputs, self.network.standardize = outputs, standardize

    cdef tuple lay_out(self, lc_plan *plan, int width, int height):
        """Plan the maps for a size of window. Returns the output's shape."""
        cdef lc_plan_status status = lc_lay_out(&self.network, width, height, plan)
        if status == LC_BAD_SIZE or self.packed is None:
            raise ValueError("the window's size does not suit this network")
        if status == LC_BAD_SKIP:
            raise ValueError("a layer adds a map of another size")
        cdef const lc_map *last = &plan.maps[self.network.count]
        return last.height, last.width, self.network.outputs

    def run(self, Picture picture not None, warp, int width, int height, *, bint rough=False):
        """The last map, float32 (rows, columns, outputs), for a window as in ``Picture.sample``.

        A ``rough`` window is cut sooner, and less exactly: see sample.h.
        """
        cdef lc_plan plan
        cdef lc_grid grid = grid_of(warp, width, height)
        cdef bint done
        grid.rough = rough
        result = empty(self.lay_out(&plan, width, height), FLOAT32)
        cdef float *out = <float *>data_of(result)
        with nogil:
            done = lc_run(hot, &self.network, &plan, &picture.picture, &grid, out)
        if not done:
            raise MemoryError
        return result

    def look(self, Picture picture not None, Window window not None, int side, double span):
        """The outputs as a list, for a square ``span`` axes wide that gives a single cell."""
        cdef lc_plan plan
        cdef lc_grid grid
        cdef float outputs[MOST_LISTED]
        cdef bint done
        cdef int index
        rows, columns, count = self.lay_out(&plan, side, side)
        if not (rows == columns == 1 and count <= MOST_LISTED):
            raise ValueError("the network gives more than a few outputs")
        grid.width, grid.height, grid.places, grid.rough = side, side, NULL, False
        lc_warp(window.window, side, side, span, grid.warp)
        with nogil:
            done = lc_run(hot, &self.network, &plan, &picture.picture, &grid, outputs)
        if not done:
            raise MemoryError
        return [outputs[index] for index in range(self.network.outputs)]
