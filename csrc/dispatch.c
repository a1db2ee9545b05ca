#include "dispatch.h"

#include "processor.h"

#define DECLARE(name, isa) lc_##name##_fn lc_##name##_##isa;
#define ENTRY(name, isa) lc_##name##_##isa,
#define VARIANT(isa)                                                                               \
    LC_KERNELS(DECLARE, isa)                                                                       \
    static const lc_kernels isa = {#isa, LC_KERNELS(ENTRY, isa)};

/* meson.build defines LC_BUILT_<isa> for each variant that the compiler could build. */
VARIANT(baseline)
#ifdef LC_BUILT_avx512
VARIANT(avx512)
#endif
#ifdef LC_BUILT_avxvnni
VARIANT(avxvnni)
#endif
#ifdef LC_BUILT_avx2
VARIANT(avx2)
#endif
#ifdef LC_BUILT_dotprod
VARIANT(dotprod)
#endif

static const struct {
    const lc_kernels *kernels;
    unsigned needs;
} VARIANTS[] = {
#ifdef LC_BUILT_avx512
    {&avx512, LC_AVX2 | LC_AVX512_VNNI},
#endif
#ifdef LC_BUILT_avxvnni
    {&avxvnni, LC_AVX2 | LC_AVX_VNNI},
#endif
#ifdef LC_BUILT_avx2
    {&avx2, LC_AVX2},
#endif
#ifdef LC_BUILT_dotprod
    {&dotprod, LC_ARM_DOT_PRODUCT},
#endif
    {&baseline, 0},
};

const lc_kernels *lc_variant(int index)
{
    const unsigned features = lc_processor_features();
    for (size_t i = 0; i < sizeof VARIANTS / sizeof *VARIANTS; i++)
        if ((VARIANTS[i].needs & ~features) == 0 && index-- == 0)
            return VARIANTS[i].kernels;
    return NULL;
}
