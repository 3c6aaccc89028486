/* Says what data lies at an address of the running thread: which global, or a stack, or the heap.
 * Each datum has a number. An `enum datum_kind` is that of whatever has no name.
 *
 * It answers from a copy of the mappings, so another thread may ask while the machine runs on. */
#pragma once

#include "profiler/flow/flow.h"
#include "profiler/flow/shadow.h"
#include "sim/machine.h"
#include "sim/placements.h"

struct datum {
    const struct image *image;
    const struct symbol *symbol; /* NULL if it has no name */
    guest_addr start, end;       /* in the image */
};

/* The globals in one page. */
struct layout_page {
    const uint16_t *numbers; /* by byte: 0 for none, or the global's less `base`; NULL for all 0 */
    uint32_t base;
};

struct layout_stack {
    unsigned thread, space;
    bool is_first;  /* of its process */
    guest_addr top; /* the end of the page where its stack pointer was first seen */
};

struct layout {
    struct machine *machine;
    bool is_board;
    struct memory memory;           /* has only its space, ranges and shares */
    ARRAY(struct segment) segments; /* of those shares; they have only their numbers */
    struct placements placements;
    ARRAY(struct datum) data;
    ARRAY(struct layout_stack) stacks; /* of threads that have not ended */
    struct map images;                 /* image -> the range of `data` that is its globals */
    struct map pages;                  /* (image, address of a page there) -> layout_page */
    uint16_t ones[SHADOW_PAGE_BYTES];  /* the `numbers` of any page that one global fills */
};

void layout_begin(struct layout *layout, struct machine *machine);
void layout_clear(struct layout *layout);

/* Copies the mappings again. */
void layout_refresh(struct layout *layout);

/* Of the running thread, once. */
void layout_add_stack(struct layout *layout);
void layout_end_stack(struct layout *layout, const struct thread *thread);

/* The image is NULL outside any. */
struct place layout_place_of(const struct layout *layout, guest_addr address);
/* For a mapped address. These are slow, and the same for its whole page. */
enum datum_kind layout_kind_at(const struct layout *layout, guest_addr address);
struct layout_page layout_page_at(struct layout *layout, guest_addr address);
