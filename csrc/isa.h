/* What a hot loop needs to be compiled once for each instruction set. */
#ifndef LC_ISA_H
#define LC_ISA_H

#define LC_PASTE_(a, b) lc_##a##_##b
#define LC_PASTE(a, b) LC_PASTE_(a, b)

/* The name under which this compilation defines a kernel, such as lc_sample_avx2. */
#define LC_KERNEL(name) LC_PASTE(name, LC_ISA)

#if defined(__GNUC__) || defined(__clang__)
#define LC_INLINE static inline __attribute__((always_inline))
#define LC_APART static __attribute__((noinline))
#define LC_UNROLL _Pragma("GCC unroll 16")
#define LC_KEEP_LOOP _Pragma("GCC unroll 1")
/* An index or a pointer that stays one scalar. Left alone, compilers turn loads into gathers, which
 * are slower, and one index into many, which spill. */
#define LC_SCALAR(value)                                                                           \
    __extension__({                                                                                \
        __typeof__((value) + 0) kept = (value); /* the sum drops a const */                        \
        __asm__("" : "+r"(kept));                                                                  \
        kept;                                                                                      \
    })
#define LC_PREFETCH(address) __builtin_prefetch((const void *)(address))
#else
#define LC_PREFETCH(address) ((void)(address))
#define LC_INLINE static __forceinline
#define LC_APART static __declspec(noinline)
#define LC_SCALAR(value) (value)
#define LC_UNROLL
#define LC_KEEP_LOOP
#endif

/* lc_vector: as many floats as one register holds, at any alignment. */
#if !defined(__GNUC__) && !defined(__clang__)
#define LC_LANES 1
typedef float lc_vector;
#else
#if defined(__AVX512F__)
#define LC_LANES 16
#elif defined(__AVX2__)
#define LC_LANES 8
#else
#define LC_LANES 4
#endif
typedef float lc_vector __attribute__((vector_size(4 * LC_LANES), aligned(4), may_alias));
#endif

#endif
