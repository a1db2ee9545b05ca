/* The convolution's instructions.
 *
 * Products of bytes are gathered in an `lc_partial`, of 32 bits a lane where the processor has a
 * dot product and of twice 16 bits elsewhere. convolve.h bounds the weights so that neither
 * overflows, so every instruction set gives the same sums. */
#ifndef LC_PRODUCTS_H
#define LC_PRODUCTS_H

#include "vectors.h"

#if LC_LANES == 1 || defined(__AVX512VNNI__) || defined(__AVXVNNI__) ||                            \
    defined(__ARM_FEATURE_DOTPROD)
#define LC_DOT_PRODUCT 1
typedef lc_sums lc_partial;
#else
#define LC_DOT_PRODUCT 0
typedef int16_t lc_partial __attribute__((vector_size(4 * LC_LANES)));
#endif

/* What is taken from a map's levels before they are stored: Arm multiplies only signed bytes by
 * signed ones, and x86 only unsigned ones. */
#if LC_LANES > 1 && defined(__ARM_FEATURE_DOTPROD)
#define LC_STORED_OFFSET 128
#else
#define LC_STORED_OFFSET 0
#endif

/* Lane i gains the dot product of weights[4i .. 4i + 3] with the four stored levels. */
LC_INLINE lc_partial lc_add_products(lc_partial sums, const int8_t *weights, const uint8_t *levels)
{
    int32_t four;
    memcpy(&four, levels, sizeof four);
#if LC_LANES == 1
    for (int i = 0; i < 4; i++)
        sums += weights[i] * levels[i];
    return sums;
#elif defined(__AVX512VNNI__)
    return (lc_partial)_mm512_dpbusd_epi32((__m512i)sums, _mm512_set1_epi32(four),
                                           _mm512_loadu_si512(weights));
#elif defined(__AVXVNNI__)
    return (lc_partial)_mm256_dpbusd_avx_epi32((__m256i)sums, _mm256_set1_epi32(four),
                                               _mm256_loadu_si256((const __m256i *)weights));
#elif defined(__AVX2__)
    return sums + (lc_partial)_mm256_maddubs_epi16(_mm256_set1_epi32(four),
                                                   _mm256_loadu_si256((const __m256i *)weights));
#elif defined(__ARM_FEATURE_DOTPROD)
    return (lc_partial)vdotq_s32((int32x4_t)sums, vld1q_s8(weights),
                                 vreinterpretq_s8_s32(vdupq_n_s32(four)));
#else
    typedef uint16_t pairs __attribute__((vector_size(4 * LC_LANES)));
    const pairs level = (pairs)((lc_sums){0} + four);
    const lc_partial weight = (lc_partial) * (const lc_sums *)weights;
    return sums + ((lc_partial)((pairs)weight << 8) >> 8) * (lc_partial)(level & 255) +
           (weight >> 8) * (lc_partial)(level >> 8);
#endif
}

/* A partial sum in 32 bits a lane. */
LC_INLINE lc_sums lc_widened(lc_partial sums)
{
#if LC_DOT_PRODUCT
    return sums;
#elif defined(__AVX2__)
    return (lc_sums)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
#elif defined(__SSE2__)
    return (lc_sums)_mm_madd_epi16((__m128i)sums, _mm_set1_epi16(1));
#elif defined(__ARM_NEON)
    return (lc_sums)vpaddlq_s16((int16x8_t)sums);
#else
    lc_sums wide;
    for (int i = 0; i < LC_LANES; i++)
        wide[i] = sums[2 * i] + sums[2 * i + 1];
    return wide;
#endif
}

#endif
