/* The ribbon: short lines across the edges of the lips, which the edge network looks along. */
#ifndef LC_RIBBON_H
#define LC_RIBBON_H

#include "arcs.h"

/* From top to bottom: outer upper, inner upper, inner lower, outer lower. */
#define LC_ARCS 4
#define LC_ARC_POINTS (LC_POINTS / 2 + 1)
/* A row at each point of an arc, from left to right, and one between each two. */
#define LC_RIBBON_ROWS (2 * LC_ARC_POINTS - 1)
/* A row has this many points, one apart, along each arc's normal. */
#define LC_ACROSS 12
#define LC_RIBBON_COLUMNS (LC_ARCS * LC_ACROSS)

/* Fill `normals` with a unit vector out of a contour for each of its points. */
void lc_normals(const float contour[2 * LC_POINTS], float normals[2 * LC_POINTS]);

/* The same for lips as in arcs.h. The inner contour's lean toward the outer one's, so that they
 * exist when it is shut. */
void lc_lip_normals(const float lips[4 * LC_POINTS], float normals[4 * LC_POINTS]);

/* Fill `places` as lc_sample takes them. */
void lc_ribbon(const float lips[4 * LC_POINTS], const float normals[4 * LC_POINTS],
               float places[2 * LC_RIBBON_ROWS * LC_RIBBON_COLUMNS]);

/* Move the lips by `shifts`: (LC_ARC_POINTS, LC_ARCS, 2) distances along the normal and along the
 * contour. A corner takes the mean of its two arcs'. */
void lc_shift(float lips[4 * LC_POINTS], const float normals[4 * LC_POINTS], const float *shifts);

#endif
