/* exp and log without calls or branches, so that loops over them vectorize. Relative error 1e-12.
 */
#ifndef LC_ELEMENTARY_H
#define LC_ELEMENTARY_H

#include <stdint.h>
#include <string.h>

#include "isa.h"

#define LC_LN2 0.6931471805599453

LC_INLINE uint64_t lc_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LC_INLINE double lc_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For x <= 0. Exactly 0 below -600 and for NaN, so no subnormal number ever slows a loop. */
LC_INLINE double lc_exp(double x)
{
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    const double safe = x > -600 ? x : -600;
    const double shifted = safe * (1 / LC_LN2) + rounder;
    const double r = safe - (shifted - rounder) * LC_LN2, r2 = r * r;
    const double even =
        1 +
        r2 * (1. / 2 + r2 * (1. / 24 + r2 * (1. / 720 + r2 * (1. / 40320 + r2 * (1. / 3628800)))));
    const double odd = 1 + r2 * (1. / 6 + r2 * (1. / 120 + r2 * (1. / 5040 + r2 * (1. / 362880))));
    const double result = lc_from_bits(lc_bits(even + r * odd) + (lc_bits(shifted) << 52));
    return x > -600 ? result : 0;
}

/* For positive normal x. */
LC_INLINE double lc_log(double x)
{
    const uint64_t biased = (lc_bits(x) + (lc_bits(1) - lc_bits(0.7071067811865476))) >> 52;
    const double exponent = lc_from_bits(lc_bits(0x1p52) | biased) - (0x1p52 + 1023);
    const double m = lc_from_bits(lc_bits(x) - (biased << 52) + lc_bits(1));
    const double s = (m - 1) / (m + 1), z = s * s;
    const double series =
        1 +
        z * (1. / 3 + z * (1. / 5 + z * (1. / 7 + z * (1. / 9 + z * (1. / 11 + z * (1. / 13))))));
    return exponent * LC_LN2 + 2 * s * series;
}

/* The index-th number in (0, 1) of a seed's stream, by SplitMix64. */
LC_INLINE double lc_uniform(uint64_t seed, uint64_t index)
{
    uint64_t z = seed + (index + 1) * 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return lc_from_bits(lc_bits(1) | (z ^ z >> 31) >> 12) - (1 - 0x1p-53);
}

#endif
