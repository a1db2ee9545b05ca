/* Asking for pixels before they are needed. A frame is seldom in the cache, and memory can deliver
 * while the processor computes, if it is asked for a few lines at a time. */
#ifndef LC_PRELOAD_H
#define LC_PRELOAD_H

#include <stddef.h>
#include <stdint.h>

#include "isa.h"

#define LC_CACHE_LINE 64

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

/* Each row of a frame is on a page of its own, and finding a page takes longer than fetching a
 * line. This has the processor look for all of them at once. */
static inline void lc_find_pages(lc_rows rows)
{
    for (; rows.count > 0; rows.count--, rows.start += (uintptr_t)rows.stride)
        LC_PREFETCH(rows.start);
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

/* Rows that later work will read, for a long computation to ask for as it goes. */
typedef struct {
    lc_rows rows;
    ptrdiff_t along; /* the bytes of the first row that have been asked for */
} lc_wishes;

/* Ask for up to `lines` more cache lines. */
static inline void lc_grant(lc_wishes *wishes, int lines)
{
    lc_rows *rows = &wishes->rows;
    ptrdiff_t along = wishes->along;
    for (; lines > 0 && rows->count > 0; lines--) {
        LC_PREFETCH(rows->start + (uintptr_t)along);
        along += LC_CACHE_LINE;
        if (along >= rows->length + (ptrdiff_t)(rows->start % LC_CACHE_LINE))
            along = 0, rows->start += (uintptr_t)rows->stride, rows->count--;
    }
    wishes->along = along;
}

#endif
