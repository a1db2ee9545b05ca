#include "raster.h"

#include <math.h>

static float least(float a, float b) { return a < b ? a : b; }
static float most(float a, float b) { return a > b ? a : b; }

/* Twice the signed area of a, b and (x, y). The products are exact in double, so the two
 * triangles of an edge get opposite values and no pixel falls between them. */
static double wedge(const float *a, const float *b, float x, float y)
{
    return (double)(a[0] - x) * (b[1] - y) - (double)(a[1] - y) * (b[0] - x);
}

/* The first and last pixel centre from `low` to `high`, within 0 to size - 1. */
static int first_pixel(float low) { return low <= 0 ? 0 : (int)low + ((int)low < low); }
static int last_pixel(float high, int size) { return (int)least(high, size - 1); }

void lc_rasterize(const float *points, const int32_t *triangles, ptrdiff_t count, int width,
                  int height, float *depth, int32_t *nearest)
{
    for (ptrdiff_t t = 0; t < count; t++) {
        const int32_t *corner = triangles + 3 * t;
        const float *a = points + 3 * corner[0], *b = points + 3 * corner[1],
                    *c = points + 3 * corner[2];
        const float left = least(a[0], least(b[0], c[0])), right = most(a[0], most(b[0], c[0]));
        const float top = least(a[1], least(b[1], c[1])), bottom = most(a[1], most(b[1], c[1]));
        if ((wedge(a, b, c[0], c[1]) >= 0) | (right < 0) | (bottom < 0) | (left > width - 1) |
            (top > height - 1))
            continue;
        const int x0 = first_pixel(left), x1 = last_pixel(right, width);
        const int y0 = first_pixel(top), y1 = last_pixel(bottom, height);
        for (int y = y0; y <= y1; y++)
            for (int x = x0; x <= x1; x++) {
                const double u = wedge(b, c, x, y), v = wedge(c, a, x, y), w = wedge(a, b, x, y);
                const float z = (float)(u * a[2] + v * b[2] + w * c[2]) / (float)(u + v + w);
                const ptrdiff_t at = (ptrdiff_t)y * width + x;
                /* Selected by masks: in triangles this small, a branch is mostly mispredicted. */
                const int32_t wins = -((u <= 0) & (v <= 0) & (w <= 0) & (z < depth[at]));
                const float choices[2] = {depth[at], z};
                depth[at] = choices[wins & 1];
                nearest[at] = (nearest[at] & ~wins) | ((int32_t)t & wins);
            }
    }
}

void lc_interpolate(const float *points, const int32_t *triangles, const int32_t *nearest,
                    int width, int height, const float *values, int channels, ptrdiff_t vertices,
                    float *out)
{
    const ptrdiff_t plane = (ptrdiff_t)width * height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const ptrdiff_t at = (ptrdiff_t)y * width + x;
            if (nearest[at] < 0)
                continue;
            const int32_t *corner = triangles + 3 * (ptrdiff_t)nearest[at];
            const int32_t i = corner[0], j = corner[1], k = corner[2];
            const float *a = points + 3 * i, *b = points + 3 * j, *c = points + 3 * k;
            float u = wedge(b, c, x, y), v = wedge(c, a, x, y), w = wedge(a, b, x, y);
            const float scale = 1 / (u + v + w);
            u *= scale, v *= scale, w *= scale;
            for (int channel = 0; channel < channels; channel++) {
                const float *value = values + channel * vertices;
                out[channel * plane + at] = u * value[i] + v * value[j] + w * value[k];
            }
        }
}

void lc_vertex_normals(const float *points, ptrdiff_t vertices, const int32_t *triangles,
                       ptrdiff_t count, float *out)
{
    for (const int32_t *corner = triangles; corner < triangles + 3 * count; corner += 3) {
        const float *a = points + 3 * corner[0], *b = points + 3 * corner[1],
                    *c = points + 3 * corner[2];
        for (int axis = 0; axis < 3; axis++) {
            const int p = (axis + 1) % 3, q = (axis + 2) % 3;
            const float cross = (b[p] - a[p]) * (c[q] - a[q]) - (b[q] - a[q]) * (c[p] - a[p]);
            for (int i = 0; i < 3; i++)
                out[3 * corner[i] + axis] += cross;
        }
    }
    for (float *n = out; n < out + 3 * vertices; n += 3) {
        const float length = sqrtf(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
        if (length > 0)
            n[0] /= length, n[1] /= length, n[2] /= length;
    }
}
