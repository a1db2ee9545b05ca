/* A z-buffer for triangle meshes, with which training renders heads. */
#ifndef LC_RASTER_H
#define LC_RASTER_H

#include <stddef.h>
#include <stdint.h>

/* `points` holds x, y and depth for each vertex, with pixel centres at integers. `triangles` holds
 * `count` triples of valid indices; those that run clockwise on the screen face away, and are
 * skipped. `depth` (height x width) must be infinite and `nearest` -1; each pixel that is covered
 * receives the least depth and its triangle. */
void lc_rasterize(const float *points, const int32_t *triangles, ptrdiff_t count, int width,
                  int height, float *depth, int32_t *nearest);

/* Blends `values` (channels x vertices) over the triangles that lc_rasterize chose, linearly on
 * the screen, into `out` (channels x height x width). Other pixels are left as they are. */
void lc_interpolate(const float *points, const int32_t *triangles, const int32_t *nearest,
                    int width, int height, const float *values, int channels, ptrdiff_t vertices,
                    float *out);

/* Unit normals, as the area-weighted mean of each vertex's triangles. `out` must be zero. */
void lc_vertex_normals(const float *points, ptrdiff_t vertices, const int32_t *triangles,
                       ptrdiff_t count, float *out);

#endif
