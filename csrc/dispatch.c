#include "dispatch.h"

#define DECLARE(name, isa) lc_##name##_fn lc_##name##_##isa;
#define ENTRY(name, isa) lc_##name##_##isa,
#define VARIANT(isa)                                                                               \
    LC_KERNELS(DECLARE, isa)                                                                       \
    static const lc_kernels isa = {#isa, LC_KERNELS(ENTRY, isa)};

VARIANT(baseline)
#ifdef LC_X86_VARIANTS
VARIANT(avx2)
VARIANT(avx512)
#endif

const lc_kernels *lc_variant(int index)
{
    const lc_kernels *usable[3];
    int count = 0;
#ifdef LC_X86_VARIANTS
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vnni"))
        usable[count++] = &avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &avx2;
#endif
    usable[count++] = &baseline;
    return index >= 0 && index < count ? usable[index] : NULL;
}
