/* Asking for pixels before they are needed. A frame is seldom in the cache, and memory can deliver
 * while the processor computes, if it is asked for a few lines at a time. */
#ifndef LC_PRELOAD_H
#define LC_PRELOAD_H

#include <stddef.h>
#include <stdint.h>

#include "isa.h"

#define LC_CACHE_LINE 64
#define LC_MOST_WISHES 4096

/* The start of the next cache line. */
static inline void *lc_on_line(void *memory)
{
    return (char *)memory + (LC_CACHE_LINE - (uintptr_t)memory % LC_CACHE_LINE);
}

/* Rows of bytes. They are never read, so any addresses are safe. */
typedef struct {
    uintptr_t start;
    ptrdiff_t stride, length;
    int count;
} lc_rows;

/* About how many cache lines they touch. */
static inline double lc_lines_of(lc_rows rows)
{
    return rows.count * ((double)rows.length / LC_CACHE_LINE + 1);
}

/* Ask for up to `count` rows, and take them off the front. */
static inline void lc_preload_rows(lc_rows *rows, int count)
{
    for (; count > 0 && rows->count > 0; count--, rows->count--) {
        const uintptr_t end = rows->start + (uintptr_t)rows->length;
        for (uintptr_t at = rows->start & ~(uintptr_t)(LC_CACHE_LINE - 1); at < end;
             at += LC_CACHE_LINE)
            LC_PREFETCH(at);
        rows->start += (uintptr_t)rows->stride;
    }
}

/* Cache lines that later work will read, for a long computation to ask for as it goes. */
typedef struct {
    uintptr_t base;
    int count, granted;
    int32_t offsets[LC_MOST_WISHES];
} lc_wishes;

/* Wish for the lines under some rows, as far as there is room. */
static inline void lc_wish_for(lc_wishes *wishes, lc_rows rows)
{
    int count = wishes->count;
    for (; rows.count > 0; rows.count--, rows.start += (uintptr_t)rows.stride)
        for (uintptr_t at = rows.start & ~(uintptr_t)(LC_CACHE_LINE - 1);
             at < rows.start + (uintptr_t)rows.length && count < LC_MOST_WISHES;
             at += LC_CACHE_LINE)
            wishes->offsets[count++] = (int32_t)(at - wishes->base);
    wishes->count = count;
}

/* Ask for up to `count` more of them. */
static inline void lc_grant(lc_wishes *wishes, int count)
{
    const int end =
        count < wishes->count - wishes->granted ? wishes->granted + count : wishes->count;
    for (int i = wishes->granted; i < end; i++)
        LC_PREFETCH_FAR(wishes->base + (uintptr_t)(ptrdiff_t)wishes->offsets[i]);
    wishes->granted = end;
}

#endif
