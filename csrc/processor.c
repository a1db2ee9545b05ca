#include "processor.h"

#if defined(__x86_64__) /* GCC and Clang, clang-cl included */

#include <cpuid.h>

/* Bits of CPUID's leaves and of XCR0, from Intel's Software Developer's Manual. */
#define LEAF1_FMA_OSXSAVE_AVX (1u << 12 | 1u << 27 | 1u << 28)
#define LEAF7_AVX2 (1u << 5)
#define LEAF7_AVX512_F_DQ_BW_VL (1u << 16 | 1u << 17 | 1u << 30 | 1u << 31)
#define LEAF7_AVX512_VNNI (1u << 11)
#define LEAF7_1_AVX_VNNI (1u << 4)
#define SAVES_YMM 0x06u
#define SAVES_ZMM 0xe6u

static int has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* The registers that the system saves when it switches threads. No others may be used. */
static unsigned saved_registers(void)
{
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

unsigned lc_processor_features(void)
{
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, LEAF1_FMA_OSXSAVE_AVX))
        return 0;
    const unsigned saved = saved_registers();
    if (!has(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(b, LEAF7_AVX2))
        return 0;
    unsigned features = LC_AVX2;
    if (has(saved, SAVES_ZMM) && has(b, LEAF7_AVX512_F_DQ_BW_VL) && has(c, LEAF7_AVX512_VNNI))
        features |= LC_AVX512_VNNI;
    const unsigned last_subleaf = a;
    if (last_subleaf >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && has(a, LEAF7_1_AVX_VNNI))
        features |= LC_AVX_VNNI;
    return features;
}

#elif defined(__aarch64__) && defined(__APPLE__)

/* Every Mac with Apple silicon has it. */
unsigned lc_processor_features(void) { return LC_ARM_DOT_PRODUCT; }

#elif defined(__aarch64__) && defined(__linux__)

#include <sys/auxv.h>

#define HWCAP_DOT_PRODUCT (1ul << 20) /* HWCAP_ASIMDDP, which old headers lack */

unsigned lc_processor_features(void)
{
    return getauxval(AT_HWCAP) & HWCAP_DOT_PRODUCT ? LC_ARM_DOT_PRODUCT : 0;
}

#elif defined(__aarch64__) && defined(_WIN32)

#include <windows.h>

#define PF_DOT_PRODUCT 43 /* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, which old headers lack */

unsigned lc_processor_features(void)
{
    return IsProcessorFeaturePresent(PF_DOT_PRODUCT) ? LC_ARM_DOT_PRODUCT : 0;
}

#else

unsigned lc_processor_features(void) { return 0; }

#endif
