/* The one instruction that compilers do not find by themselves: products of 16-bit pairs. */
#ifndef LC_PRODUCTS_H
#define LC_PRODUCTS_H

#include <stdint.h>
#include <string.h>

#include "isa.h"

#if LC_LANES == 1
typedef int32_t lc_sums;
#else
typedef int32_t lc_sums __attribute__((vector_size(4 * LC_LANES)));
#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif
#endif

/* Lane i gains weights[2i] * pair[0] + weights[2i + 1] * pair[1]. */
LC_INLINE lc_sums lc_add_products(lc_sums sums, const int16_t *weights, const int16_t *pair)
{
#if LC_LANES > 1 && defined(__SSE2__)
    int32_t both;
    memcpy(&both, pair, sizeof both);
#if LC_LANES == 16
    return (lc_sums)_mm512_dpwssd_epi32((__m512i)sums, _mm512_loadu_si512(weights),
                                        _mm512_set1_epi32(both));
#elif LC_LANES == 8
    return sums + (lc_sums)_mm256_madd_epi16(_mm256_loadu_si256((const __m256i *)weights),
                                             _mm256_set1_epi32(both));
#else
    return sums +
           (lc_sums)_mm_madd_epi16(_mm_loadu_si128((const __m128i *)weights), _mm_set1_epi32(both));
#endif
#elif LC_LANES > 1 && defined(__ARM_NEON)
    const int16x4x2_t apart = vld2_s16(weights);
    return vmlal_n_s16(vmlal_n_s16(sums, apart.val[0], pair[0]), apart.val[1], pair[1]);
#else
    int32_t lanes[LC_LANES];
    memcpy(lanes, &sums, sizeof lanes);
    for (int i = 0; i < LC_LANES; i++)
        lanes[i] += weights[2 * i] * pair[0] + weights[2 * i + 1] * pair[1];
    memcpy(&sums, lanes, sizeof lanes);
    return sums;
#endif
}

#endif
