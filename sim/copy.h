/* A copy of sparse memory, which shares with other copies the pages and the tables of pages in
 * which they do not differ. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sim/base/alloc.h"

enum { COPY_PAGE = 4096 };

/* All zeros once `bytes_held` is set and the rest is zeroed. */
struct page_copy {
    size_t *bytes_held; /* kept up to date, for all the copies that share anything */
    ARRAY(struct copy_entry {
        uint64_t start;
        struct copy_table *table;
    })
    tables; /* in order */
};

void copy_clear(struct page_copy *copy);
/* Makes `to` the same as `from`. */
void copy_assign(struct page_copy *to, const struct page_copy *from);

/* Addresses and sizes are multiples of COPY_PAGE. */

const uint8_t *copy_page(const struct page_copy *copy, uint64_t address);
/* Returns whether that changed anything. */
bool copy_put_page(struct page_copy *copy, uint64_t address, const uint8_t *bytes);
void copy_zero(struct page_copy *copy, uint64_t start, uint64_t size);
/* Visits each page that the two do not share, unless it is zero in both. */
void copy_compare(const struct page_copy *a, const struct page_copy *b,
                  void (*visit)(void *context, uint64_t address), void *context);
