/* What this processor can run, and this system lets it. */
#ifndef LC_PROCESSOR_H
#define LC_PROCESSOR_H

enum {
    LC_AVX2 = 1,        /* with FMA */
    LC_AVX_VNNI = 2,    /* dot products on AVX2's registers */
    LC_AVX512_VNNI = 4, /* with AVX-512 F, DQ, BW and VL */
    LC_ARM_DOT_PRODUCT = 8,
};

unsigned lc_processor_features(void);

#endif
