/* Affine maps of the plane, as 2x3 matrices in rows. */
#ifndef LC_AFFINE_H
#define LC_AFFINE_H

/* `first`, and then `second`. */
static inline void lc_chain(const double first[6], const double second[6], double out[6])
{
    for (int row = 0; row < 6; row += 3)
        for (int column = 0; column < 3; column++)
            out[row + column] = second[row] * first[column] + second[row + 1] * first[3 + column] +
                                (column == 2 ? second[row + 2] : 0);
}

static inline void lc_invert(const double m[6], double out[6])
{
    const double scale = 1 / (m[0] * m[4] - m[1] * m[3]);
    out[0] = m[4] * scale, out[1] = -m[1] * scale, out[3] = -m[3] * scale, out[4] = m[0] * scale;
    out[2] = -out[0] * m[2] - out[1] * m[5], out[5] = -out[3] * m[2] - out[4] * m[5];
}

#endif
