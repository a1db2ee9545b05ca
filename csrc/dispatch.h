/* The hot loops, in the variant that suits this processor. */
#ifndef LC_DISPATCH_H
#define LC_DISPATCH_H

#include "cascade.h"
#include "convolve.h"
#include "dense.h"
#include "flow.h"
#include "glance.h"
#include "gmm.h"
#include "level_set.h"
#include "parts.h"
#include "resample.h"
#include "sample.h"
#include "switching.h"

/* Every hot kernel. Its header declares the function type lc_<name>_fn. */
#define LC_KERNELS(X, isa)                                                                         \
    X(average, isa)                                                                                \
    X(changes, isa)                                                                                \
    X(convolve, isa)                                                                               \
    X(dense, isa)                                                                                  \
    X(flow_cells, isa)                                                                             \
    X(flow_points, isa)                                                                            \
    X(glance, isa)                                                                                 \
    X(gmm, isa)                                                                                    \
    X(level_set, isa)                                                                              \
    X(normalize, isa)                                                                              \
    X(quantize, isa)                                                                               \
    X(quantize_window, isa)                                                                        \
    X(resample, isa)                                                                               \
    X(sample, isa)                                                                                 \
    X(scan, isa)                                                                                   \
    X(scores, isa)                                                                                 \
    X(shares, isa)                                                                                 \
    X(standardize, isa)                                                                            \
    X(startled, isa)                                                                               \
    X(switching, isa)                                                                              \
    X(unlikeness, isa)

#define LC_MEMBER(name, isa) lc_##name##_fn *name;
typedef struct {
    const char *name;
    LC_KERNELS(LC_MEMBER, )
} lc_kernels;

/* The variants that this processor can run, fastest first. NULL past the last one. */
const lc_kernels *lc_variant(int index);

#endif
