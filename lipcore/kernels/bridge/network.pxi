from libc.string cimport memcpy, memset

cdef extern from "convolve.h" nogil:
    enum: LC_GROUP
    ctypedef struct lc_map:
        float *data
        int width, height, channels
    ctypedef struct lc_layer:
        const float *weights
        const float *bias
        int rows, columns, stride, pad, rectify
    ptrdiff_t lc_row_stride(const lc_map *)
    float *lc_pixel(const lc_map *, int x, int y)
    void hot_convolve "hot->convolve"(
        const lc_layer *, const lc_map *, const lc_map *, const lc_map *
    )

cdef enum:
    MAX_LAYERS = 64
    CACHE_LINE = 64


cdef object aligned(values):
    """A float32 copy that starts on a cache line: vector loads that straddle two cost double."""
    block = np.empty(values.size + CACHE_LINE // 4, np.float32)
    start = -block.ctypes.data % CACHE_LINE // 4
    block[start : start + values.size] = values.ravel()
    return block[start : start + values.size]


cdef void clear_border(const lc_map *map) noexcept nogil:
    cdef size_t pixel = map.channels * sizeof(float)
    cdef int y
    memset(lc_pixel(map, -1, -1), 0, (map.width + 3) * pixel)
    for y in range(map.height - 1):
        memset(lc_pixel(map, map.width, y), 0, 2 * pixel)
    memset(lc_pixel(map, map.width, map.height - 1), 0, (map.width + 3) * pixel)


cdef class Network:
    """An immutable convolutional network over a window of a picture. Threads may share it.

    Map 0 is the window, and layer i makes map i + 1. A layer is ``(weights, bias, source, skip,
    stride, pad, rectify)``: weights are (outputs, rows, columns, inputs), ``source`` is the map
    that they apply to and ``skip`` a map to add, or -1. A dense layer's kernel covers its map.
    """

    cdef lc_layer layers[MAX_LAYERS]
    cdef int sources[MAX_LAYERS]
    cdef int skips[MAX_LAYERS]
    cdef int channels[MAX_LAYERS + 1]
    cdef int count, outputs
    cdef bint standardize
    cdef list arrays

    def __cinit__(self, layers, bint standardize):
        cdef const float[::1] packed, offsets
        if not 0 < len(layers) <= MAX_LAYERS:
            raise ValueError(f"a network has 1 to {MAX_LAYERS} layers")
        self.arrays, self.standardize, self.channels[0] = [], standardize, 3
        widths = [3]
        for weights, bias, source, skip, stride, pad, rectify in layers:
            i = self.count
            if not (
                0 <= source <= i
                and -1 <= skip <= i
                and 1 <= stride <= 8
                and pad in (0, 1)
                and weights.ndim == 4
                and weights.size > 0
                and weights.shape[3] == widths[source]
                and bias.shape == weights.shape[:1]
                and (skip < 0 or skip > 0 and widths[skip] == len(bias))
            ):
                raise ValueError(f"layer {i} does not fit the layers before it")
            widths.append(len(bias))
            spare = -len(bias) % LC_GROUP
            padding = [(0, spare), (0, 0), (0, 0), (0, self.channels[source] - widths[source])]
            groups = np.pad(weights, padding).reshape((len(bias) + spare) // LC_GROUP, LC_GROUP, -1)
            packed, offsets = aligned(groups.transpose(0, 2, 1)), aligned(np.pad(bias, (0, spare)))
            self.arrays += [packed, offsets]
            self.layers[i] = lc_layer(
                &packed[0], &offsets[0], weights.shape[1], weights.shape[2], stride, pad, rectify
            )
            self.sources[i], self.skips[i], self.channels[i + 1] = source, skip, len(bias) + spare
            self.outputs = len(bias)
            self.count += 1

    cdef size_t lay_out(self, lc_map *maps, size_t *starts, int width, int height) except 0:
        """Size every map and give it a place in one block. Returns the block's length in floats."""
        cdef size_t total = 0
        cdef const lc_layer *layer
        cdef const lc_map *other
        cdef int i
        for i in range(self.count + 1):
            if i > 0:
                layer, other = &self.layers[i - 1], &maps[self.sources[i - 1]]
                width = (other.width + 2 * layer.pad - layer.columns + layer.stride) // layer.stride
                height = (other.height + 2 * layer.pad - layer.rows + layer.stride) // layer.stride
            if not (0 < width < 1 << 15 and 0 < height < 1 << 15):
                raise ValueError("the window's size does not suit this network")
            if i > 0 and self.skips[i - 1] >= 0:
                other = &maps[self.skips[i - 1]]
                if not (
                    other.width == width and other.height == height
                    or other.width == (width + 1) // 2 and other.height == (height + 1) // 2
                ):
                    raise ValueError(f"layer {i - 1} adds a map of another size")
            maps[i] = lc_map(NULL, width, height, self.channels[i])
            starts[i] = total + <size_t>(width + 3) * self.channels[i]
            total += <size_t>lc_row_stride(&maps[i]) * (height + 2)
            total += -total % (CACHE_LINE // 4)
        return total

    def run(self, Picture picture not None, warp, int width, int height):
        """The last map, float32 (rows, columns, outputs), for a window as in ``Picture.sample``."""
        cdef lc_map maps[MAX_LAYERS + 1]
        cdef size_t starts[MAX_LAYERS + 1]
        cdef double matrix[6]
        cdef int i, x, y
        matrix = warp
        cdef size_t total = self.lay_out(maps, starts, width, height)
        cdef lc_map *last = &maps[self.count]
        result = np.empty((last.height, last.width, self.outputs), np.float32)
        cdef float[:, :, ::1] out = result
        cdef char *block = <char *>malloc(total * sizeof(float) + CACHE_LINE)
        if block == NULL:
            raise MemoryError
        with nogil:
            for i in range(self.count + 1):
                maps[i].data = <float *>(block + (-<size_t>block) % CACHE_LINE) + starts[i]
                clear_border(&maps[i])
            hot_sample(&picture.picture, matrix, width, height, maps[0].data, lc_row_stride(maps))
            if self.standardize:
                hot_standardize(maps[0].data, width, height, lc_row_stride(maps))
            for i in range(self.count):
                hot_convolve(
                    &self.layers[i],
                    &maps[self.sources[i]],
                    &maps[self.skips[i]] if self.skips[i] >= 0 else NULL,
                    &maps[i + 1],
                )
            for y in range(last.height):
                for x in range(last.width):
                    memcpy(&out[y, x, 0], lc_pixel(last, x, y), self.outputs * sizeof(float))
            free(block)
        return result
