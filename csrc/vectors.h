/* Operations on whole registers that C has no operator for, or that compilers do not find.
 * This and products.h hold the only intrinsics in lipcore. */
#ifndef LC_VECTORS_H
#define LC_VECTORS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "isa.h"

/* lc_sums and lc_words: as many signed and unsigned integers as an lc_vector has floats. */
#if LC_LANES == 1
typedef int32_t lc_sums;
typedef uint32_t lc_words;
#define LC_LANE(vector, index) (vector)
#else
#define LC_LANE(vector, index) (vector)[index]
typedef uint32_t lc_words __attribute__((vector_size(4 * LC_LANES), aligned(4), may_alias));
typedef int32_t lc_sums __attribute__((vector_size(4 * LC_LANES), aligned(4), may_alias));
#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif
#endif

/* AVX2 and AVX-512 name most operations alike. */
#if LC_LANES == 16
#define LC_AVX(name) _mm512_##name
#define LC_ON_WHOLES(name, a, b) (lc_sums) LC_AVX(name)((__m512i)(a), (__m512i)(b))
#elif LC_LANES == 8
#define LC_AVX(name) _mm256_##name
#define LC_ON_WHOLES(name, a, b) (lc_sums) LC_AVX(name)((__m256i)(a), (__m256i)(b))
#endif

LC_INLINE lc_vector lc_floats(lc_sums sums)
{
#if LC_LANES == 1
    return (float)sums;
#else
    return __builtin_convertvector(sums, lc_vector);
#endif
}

/* Toward zero. */
LC_INLINE lc_sums lc_wholes(lc_vector values)
{
#if LC_LANES == 1
    return (int32_t)values;
#else
    return __builtin_convertvector(values, lc_sums);
#endif
}

/* In each lane, the dot product of the two signed 16-bit halves. */
LC_INLINE lc_sums lc_dot_halves(lc_sums a, lc_sums b)
{
#if LC_LANES >= 8
    return LC_ON_WHOLES(madd_epi16, a, b);
#elif LC_LANES == 4 && defined(__SSE2__)
    return (lc_sums)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif LC_LANES == 4 && defined(__aarch64__)
    return (lc_sums)vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                               vmull_high_s16((int16x8_t)a, (int16x8_t)b));
#else
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

/* All bits in the lanes in which a < b, and none in the others. */
LC_INLINE lc_sums lc_below(lc_sums a, lc_sums b) { return LC_LANES == 1 ? -(a < b) : a < b; }

/* Likewise where a == b. */
LC_INLINE lc_sums lc_equal(lc_sums a, lc_sums b) { return LC_LANES == 1 ? -(a == b) : a == b; }

/* 0, 1, 2 and so on. */
LC_INLINE lc_sums lc_counting(void)
{
    static const int32_t counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const lc_sums *)counting;
}

/* The columns and the rows of a vector of pixels, which moves through rows of `width`. */
typedef struct {
    lc_sums x, y;
    int width, across, down;
} lc_cursor;

LC_INLINE lc_cursor lc_first_pixels(int width)
{
    return (lc_cursor){lc_counting() % width, lc_counting() / width, width, LC_LANES % width,
                       LC_LANES / width};
}

LC_INLINE void lc_next_pixels(lc_cursor *at)
{
    const lc_sums wraps = lc_below((lc_sums){0} + (at->width - 1 - at->across), at->x);
    at->x += at->across - (wraps & at->width), at->y += at->down - wraps;
}

LC_INLINE lc_vector lc_root(lc_vector values)
{
#if LC_LANES >= 8
    return LC_AVX(sqrt_ps)(values);
#else
    for (int i = 0; i < LC_LANES; i++)
        LC_LANE(values, i) = sqrtf(LC_LANE(values, i));
    return values;
#endif
}

LC_INLINE lc_sums lc_least(lc_sums a, lc_sums b)
{
#if LC_LANES >= 8
    return LC_ON_WHOLES(min_epi32, a, b);
#elif LC_LANES == 4 && defined(__ARM_NEON)
    return (lc_sums)vminq_s32((int32x4_t)a, (int32x4_t)b);
#else
    return b ^ (lc_below(a, b) & (a ^ b));
#endif
}

LC_INLINE lc_sums lc_most(lc_sums a, lc_sums b)
{
#if LC_LANES >= 8
    return LC_ON_WHOLES(max_epi32, a, b);
#elif LC_LANES == 4 && defined(__ARM_NEON)
    return (lc_sums)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
#else
    return a ^ (lc_below(a, b) & (a ^ b));
#endif
}

LC_INLINE int lc_any_negative(lc_sums values)
{
#if LC_LANES == 16
    return _mm512_movepi32_mask((__m512i)values) != 0;
#elif LC_LANES == 8
    return _mm256_movemask_ps((__m256)values) != 0;
#else
    int32_t any = 0;
    for (int i = 0; i < LC_LANES; i++)
        any |= LC_LANE(values, i);
    return any < 0;
#endif
}

/* It is `b` where either is NaN. */
LC_INLINE lc_vector lc_smaller(lc_vector a, lc_vector b)
{
#if LC_LANES == 1
    return a < b ? a : b;
#elif LC_LANES >= 8
    return LC_AVX(min_ps)(a, b);
#elif defined(__SSE2__)
    return _mm_min_ps(a, b);
#else
    return (lc_vector)(((a < b) & (lc_sums)a) | (~(a < b) & (lc_sums)b));
#endif
}

/* Where either is NaN, it is `b` or NaN. */
LC_INLINE lc_vector lc_larger(lc_vector a, lc_vector b)
{
#if LC_LANES == 1
    return a > b ? a : b;
#elif LC_LANES >= 8
    return LC_AVX(max_ps)(a, b);
#elif defined(__SSE2__)
    return _mm_max_ps(a, b);
#elif defined(__ARM_NEON)
    return vmaxq_f32(a, b);
#else
    return (lc_vector)(((a > b) & (lc_sums)a) | (~(a > b) & (lc_sums)b));
#endif
}

/* `value` in the lanes in which `room` has no minus sign, and `other` in the rest. */
LC_INLINE lc_vector lc_unless_negative(lc_vector room, lc_vector value, lc_vector other)
{
#if LC_LANES == 1
    return signbit(room) ? other : value;
#else
    const lc_sums negative = (lc_sums)room >> 31;
    return (lc_vector)((negative & (lc_sums)other) | (~negative & (lc_sums)value));
#endif
}

/* NaN becomes `high`. Compilers make poor code of this for scalars in a loop. */
LC_INLINE lc_vector lc_between(lc_vector value, float low, float high)
{
    const lc_vector zero = {0};
    return lc_larger(lc_smaller(value, high - zero), low - zero);
}

/* The low and the high halves of a 64-bit word for each lane. */
typedef struct {
    lc_words low, high;
} lc_long_words;

/* x86 shuffles within 128 bits, so of each four lanes two go into one vector and two into another.
 */
#if LC_LANES == 16
#define LC_BY_FOURS(X, from) X(from), X(from + 4), X(from + 8), X(from + 12)
#elif LC_LANES == 8
#define LC_BY_FOURS(X, from) X(from), X(from + 4)
#else
#define LC_BY_FOURS(X, from) X(from)
#endif
#define LC_TWO_WORDS(from) words[from], words[from + 1]
#define LC_EVERY_OTHER(from) from, from + 2, from + LC_LANES, from + LC_LANES + 2
#ifdef __clang__
#define LC_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define LC_PICK(a, b, ...) __builtin_shuffle(a, b, (lc_words){__VA_ARGS__})
#endif

LC_INLINE lc_long_words lc_halved(const uint64_t words[LC_LANES])
{
#if LC_LANES == 1
    return (lc_long_words){(uint32_t)*words, (uint32_t)(*words >> 32)};
#else
    typedef uint64_t packed __attribute__((vector_size(4 * LC_LANES)));
    const lc_vector a = (lc_vector)(packed){LC_BY_FOURS(LC_TWO_WORDS, 0)};
    const lc_vector b = (lc_vector)(packed){LC_BY_FOURS(LC_TWO_WORDS, 2)};
    return (lc_long_words){(lc_words)LC_PICK(a, b, LC_BY_FOURS(LC_EVERY_OTHER, 0)),
                           (lc_words)LC_PICK(a, b, LC_BY_FOURS(LC_EVERY_OTHER, 1))};
#endif
}

#endif
