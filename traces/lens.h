/* Shows a board's batches with other addresses than the virtual ones, for readers that know of only
 * one kind. A span's `start` less its `bias` is still the image's own address. */
#pragma once

#include "traces/regenerator.h"

/* What a lens leaves out has ADDRESS_NONE, as data or as a span's start. It counts among the
 * `failed_stores`, or not among `insn_count`. */
enum lens_kind {
    LENS_PHYSICAL,
    LENS_CACHED, /* physical, without devices and other uncached addresses */
    LENS_MAPPED, /* those that the TLB translates, with the ASID above them unless they are global
                  */
};

/* Set the first, and zero the rest. */
struct lens {
    enum lens_kind kind;
    struct batch batch;
    ARRAY(struct span) spans;
    ARRAY(const struct span *) order;
    ARRAY(guest_addr) addresses;
};

void lens_clear(struct lens *lens);
/* It lasts as long as `batch`, or until the next call. A program's batch is returned as it is. */
const struct batch *lens_apply(struct lens *lens, const struct batch *batch);
