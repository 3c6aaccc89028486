/* Finds out which of the machine's images the user mode of each ASID runs, and where, by comparing
 * the pages that it is given with their code. The machine's placements are those of the ASID that
 * last went into user mode. Nothing here changes what the guest sees. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/map.h"
#include "sim/board/cp0.h"
#include "sim/image.h"

enum { LAYOUT_IMAGES = 16 };

struct user_layout {
    uint16_t images[LAYOUT_IMAGES]; /* by their numbers in the machine; 0 for none */
    uint32_t biases[LAYOUT_IMAGES];
    uint64_t used; /* 1 + the event at which it was last; 0 if never */
    uint8_t era;
};

struct programs {
    struct user_layout layouts[ENTRY_HI_ASID + 1], placed;
};

/* A page of an image that holds code. */
struct known_page {
    uint16_t image;
    uint32_t address;
    size_t next; /* 1 + the index of another that starts alike, or 0 */
};

/* Derived from the machine's images when it is first needed. */
struct page_index {
    bool is_built;
    ARRAY(struct known_page) pages;
    ARRAY(unsigned) offsets;      /* at which those have their first code */
    struct map starts;            /* by offset and first bytes, 1 + an index of `pages` */
    ARRAY(struct extent) extents; /* by image; empty for one that is no user program */
};

struct board;

/* The processor is about to go on in user mode at `pc`. */
void programs_follow(struct board *board, uint32_t pc);
void programs_clear_index(struct page_index *index);
