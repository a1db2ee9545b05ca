from libc.string cimport memcpy

cdef extern from "convolve.h" nogil:
    enum: LC_GROUP
    enum: LC_LEVELS
    ctypedef struct lc_map:
        int16_t *data
        int width, height, channels
        float unit
    ctypedef struct lc_layer:
        const int16_t *weights
        const float *units
        const float *bias
        int rows, columns, stride_y, stride_x, pad_y, pad_x, rectify
    ptrdiff_t lc_row_stride(const lc_map *)
    void hot_convolve "hot->convolve"(
        const lc_layer *, const lc_map *, const lc_map *, const lc_map *, float *
    )
    void hot_quantize "hot->quantize"(const float *, lc_map *)

cdef enum:
    MAX_LAYERS = 64
    MAX_TAPS = 65536
    CACHE_LINE = 64

cdef struct Plan:
    lc_map maps[MAX_LAYERS + 1]
    size_t starts[MAX_LAYERS + 1]
    size_t levels  # how many int16s all the maps take
    size_t values  # how many floats any one of them takes


cdef object aligned(values, dtype):
    """A flat copy that starts on a cache line: vector loads that straddle two cost double."""
    block = np.empty(values.size + CACHE_LINE, dtype)
    start = -block.ctypes.data % CACHE_LINE // block.itemsize
    block[start : start + values.size] = values.ravel()
    return block[start : start + values.size]


cdef tuple packed(weights, bias, int inputs):
    """The weights, units and bias of an lc_layer over a map with that many channels."""
    outputs, rows, columns, used = weights.shape
    run = columns * inputs
    values = np.zeros((outputs + -outputs % LC_GROUP, rows, run + run % 2), np.float32)
    values[:outputs, :, :run].reshape(outputs, rows, columns, inputs)[..., :used] = weights
    sizes = np.abs(values).reshape(len(values), -1)
    room = 2**31 // (LC_LEVELS + 1) - sizes.shape[1]  # rounding adds less than 1 to each
    units = np.maximum(sizes.sum(axis=1) / room, sizes.max(axis=1) / 32767) + np.float32(1e-30)
    levels = np.rint(values / units[:, None, None])
    levels = levels.reshape(len(values) // LC_GROUP, LC_GROUP, -1, 2)
    return (
        aligned(levels.transpose(0, 2, 1, 3), np.int16),
        aligned(units, np.float32),
        aligned(np.pad(bias, (0, len(values) - outputs)), np.float32),
    )


@cython.final
cdef class Network:
    """An immutable convolutional network over a window of a picture. Threads may share it.

    Map 0 is the window, and layer i makes map i + 1. A layer is ``(weights, bias, source, skip,
    stride_y, stride_x, pad_y, pad_x, rectify)``: weights are (outputs, rows, columns, inputs),
    ``source`` is the map that they apply to and ``skip`` a map to add, or -1. A dense layer's
    kernel covers its map.
    """

    cdef lc_layer layers[MAX_LAYERS]
    cdef int sources[MAX_LAYERS]
    cdef int skips[MAX_LAYERS]
    cdef int channels[MAX_LAYERS + 1]
    cdef int count, outputs
    cdef bint standardize
    cdef list arrays

    def __cinit__(self, layers, bint standardize):
        cdef const int16_t[::1] levels
        cdef const float[::1] units, offsets
        if not 0 < len(layers) <= MAX_LAYERS:
            raise ValueError(f"a network has 1 to {MAX_LAYERS} layers")
        self.arrays, self.standardize, self.channels[0] = [], standardize, 3
        widths = [3]
        for weights, bias, source, skip, down, across, pad_y, pad_x, rectify in layers:
            i = self.count
            if not (
                0 <= source <= i
                and -1 <= skip <= i
                and 1 <= min(down, across) <= max(down, across) <= 16
                and {pad_y, pad_x} <= {0, 1}
                and weights.ndim == 4
                and weights.size > 0
                and weights.shape[1] * (weights.shape[2] * self.channels[source] + 1) < MAX_TAPS
                and np.isfinite(weights).all()
                and weights.shape[3] == widths[source]
                and bias.shape == weights.shape[:1]
                and (skip < 0 or skip > 0 and widths[skip] == len(bias))
            ):
                raise ValueError(f"layer {i} does not fit the layers before it")
            widths.append(len(bias))
            levels, units, offsets = packed(weights, bias, self.channels[source])
            self.arrays += [levels, units, offsets]
            rows, columns = weights.shape[1:3]
            self.layers[i] = lc_layer(
                &levels[0], &units[0], &offsets[0], rows, columns,
                down, across, pad_y, pad_x, rectify,
            )
            self.sources[i], self.skips[i], self.channels[i + 1] = source, skip, len(offsets)
            self.outputs = len(bias)
            self.count += 1

    cdef tuple lay_out(self, Plan *plan, int width, int height):
        """Size every map for a window and place it in one block. Returns the output's shape."""
        cdef const lc_layer *layer
        cdef const lc_map *other
        cdef size_t area
        cdef int i
        plan.levels = plan.values = 0
        for i in range(self.count + 1):
            if i > 0:
                layer, other = &self.layers[i - 1], &plan.maps[self.sources[i - 1]]
                width = (other.width + 2 * layer.pad_x - layer.columns) // layer.stride_x + 1
                height = (other.height + 2 * layer.pad_y - layer.rows) // layer.stride_y + 1
            if not (0 < width < 1 << 15 and 0 < height < 1 << 15):
                raise ValueError("the window's size does not suit this network")
            if i > 0 and self.skips[i - 1] >= 0:
                other = &plan.maps[self.skips[i - 1]]
                if not (
                    other.width == width and other.height == height
                    or other.width == (width + 1) // 2 and other.height == (height + 1) // 2
                ):
                    raise ValueError(f"layer {i - 1} adds a map of another size")
            plan.maps[i] = lc_map(NULL, width, height, self.channels[i], 0)
            plan.starts[i] = plan.levels + <size_t>(width + 3) * self.channels[i]
            area = <size_t>lc_row_stride(&plan.maps[i]) * (height + 2)
            plan.levels += area + 1 + -(area + 1) % (CACHE_LINE // 2)
            plan.values = max(plan.values, area)
        return height, width, self.outputs

    cdef int forward(
        self, const Plan *plan, const lc_picture *picture, const double *warp, const float *places,
        float *out,
    ) except -1 nogil:
        """Fill ``out`` with the last map, (rows, columns, outputs)."""
        cdef lc_map maps[MAX_LAYERS + 1]
        memcpy(maps, plan.maps, (self.count + 1) * sizeof(lc_map))
        cdef char *block = <char *>malloc(2 * plan.levels + 4 * plan.values + CACHE_LINE)
        if block == NULL:
            raise MemoryError
        cdef int16_t *levels = <int16_t *>(block + (-<size_t>block) % CACHE_LINE)
        cdef float *values = <float *>(levels + plan.levels)
        cdef ptrdiff_t i
        hot_sample(picture, warp, places, maps[0].width, maps[0].height, values)
        if self.standardize:
            hot_standardize(values, <ptrdiff_t>maps[0].width * maps[0].height)
        for i in range(self.count):
            maps[i].data = levels + plan.starts[i]
            hot_quantize(values, &maps[i])
            hot_convolve(
                &self.layers[i],
                &maps[self.sources[i]],
                &maps[self.skips[i]] if self.skips[i] >= 0 else NULL,
                &maps[i + 1],
                values,
            )
        cdef const lc_map *last = &maps[self.count]
        for i in range(<ptrdiff_t>last.width * last.height):
            memcpy(out + i * self.outputs, values + i * last.channels, self.outputs * sizeof(float))
        free(block)
        return 0

    def run(self, Picture picture not None, warp, int width, int height):
        """The last map, float32 (rows, columns, outputs), for a window as in ``Picture.sample``."""
        cdef Plan plan
        cdef double matrix[6]
        matrix = warp
        result = np.empty(self.lay_out(&plan, width, height), np.float32)
        cdef float[:, :, ::1] out = result
        with nogil:
            self.forward(&plan, &picture.picture, matrix, NULL, &out[0, 0, 0])
        return result
