#include "dense.h"

#include "elementary.h"
#include "isa.h"

/* A tile's sums, with a row of its weights and an input, fill 15 of AVX2's 16 registers. */
#define ROWS 6
#define VECTORS 2
#define FEW_ROWS 4 /* as many as there are detections, by default */

/* `rows` rows of `vectors` vectors of outputs, from `column` on. */
LC_INLINE void tile(const lc_dense_layer *layer, const float *in, float *out, ptrdiff_t column,
                    const int rows, const int vectors)
{
    const ptrdiff_t inputs = layer->inputs, outputs = layer->outputs;
    lc_vector sums[ROWS][VECTORS];
    LC_UNROLL
    for (int r = 0; r < rows; r++)
        for (int v = 0; v < vectors; v++)
            sums[r][v] = ((const lc_vector *)(layer->bias + column))[v];
    for (ptrdiff_t i = 0; i < inputs; i++) {
        const lc_vector *weights = (const lc_vector *)(layer->weights + i * outputs + column);
        LC_UNROLL
        for (int r = 0; r < rows; r++)
            for (int v = 0; v < vectors; v++)
                sums[r][v] += weights[v] * in[r * inputs + i];
    }
    LC_UNROLL
    for (int r = 0; r < rows; r++)
        for (int v = 0; v < vectors; v++)
            ((lc_vector *)(out + r * outputs + column))[v] = sums[r][v];
}

/* The same for one output, of those that fill no vector. */
LC_INLINE void single(const lc_dense_layer *layer, const float *in, float *out, ptrdiff_t column,
                      const int rows)
{
    float sums[ROWS] = {0};
    for (ptrdiff_t i = 0; i < layer->inputs; i++) {
        LC_UNROLL
        for (int r = 0; r < rows; r++)
            sums[r] += layer->weights[i * layer->outputs + column] * in[r * layer->inputs + i];
    }
    for (int r = 0; r < rows; r++)
        out[r * layer->outputs + column] = sums[r] + layer->bias[column];
}

/* All the outputs of `rows` rows. */
LC_INLINE void band(const lc_dense_layer *layer, const float *in, float *out, const int rows)
{
    ptrdiff_t column = 0;
    for (; column + VECTORS * LC_LANES <= layer->outputs; column += VECTORS * LC_LANES)
        tile(layer, in, out, column, rows, VECTORS);
    for (; column + LC_LANES <= layer->outputs; column += LC_LANES)
        tile(layer, in, out, column, rows, 1);
    for (; column < layer->outputs; column++)
        single(layer, in, out, column, rows);
}

void LC_KERNEL(dense)(const lc_dense_layer *layer, const float *in, ptrdiff_t rows, float *out)
{
    const ptrdiff_t inputs = layer->inputs, outputs = layer->outputs;
    ptrdiff_t row = 0;
    for (; row + ROWS <= rows; row += ROWS)
        band(layer, in + row * inputs, out + row * outputs, ROWS);
    for (; row + FEW_ROWS <= rows; row += FEW_ROWS)
        band(layer, in + row * inputs, out + row * outputs, FEW_ROWS);
    for (; row < rows; row++)
        band(layer, in + row * inputs, out + row * outputs, 1);
    if (!layer->logistic)
        return;
    for (ptrdiff_t i = 0; i < rows * outputs; i++) {
        const float sum = out[i], odds = (float)lc_exp(sum > 0 ? -sum : sum);
        out[i] = (sum > 0 ? 1 : odds) / (1 + odds);
    }
}
