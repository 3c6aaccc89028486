/* The taps that data flow needs, and the log that they write. Each record starts with a narrow tag,
 * which holds a kind, the size of an access and a number. */
#pragma once

#include "profiler/flow/passing.h"
#include "sim/taps.h"

enum flow_record {
    /* These have a party as their number, and then an address. */
    FLOW_LOAD,
    FLOW_STORE,
    FLOW_LOAD_ALIGNED, /* of the aligned word at the address */
    FLOW_STORE_ALIGNED,

    FLOW_TRANSFER,  /* by a site of passing.h; then the low half of the address after it */
    FLOW_STUB,      /* control has come into one of the linker's */
    FLOW_ENTER,     /* a party; then the stack pointer, and its arguments */
    FLOW_RETURN_TO, /* then the low half of the target, the stack pointer, and every result */
    FLOW_FOCUS,     /* then a TAP_CROSSINGS */
};

enum { FLOW_FIELD_BITS = 4, FLOW_FIELD_MASK = (1 << FLOW_FIELD_BITS) - 1 };

/* `reach` is the size of an access less 1. */
static inline uint32_t flow_tag(enum flow_record kind, unsigned reach, uint32_t number)
{
    return (number << FLOW_FIELD_BITS | kind) << FLOW_FIELD_BITS | reach;
}

static inline enum flow_record flow_tag_kind(uint32_t tag)
{
    return tag >> FLOW_FIELD_BITS & FLOW_FIELD_MASK;
}

static inline unsigned flow_tag_size(uint32_t tag)
{
    return (tag & FLOW_FIELD_MASK) + 1;
}

static inline uint32_t flow_tag_number(uint32_t tag)
{
    return tag >> 2 * FLOW_FIELD_BITS;
}

void flow_probes_plan(struct tap_log *log, struct passing *passing, struct region *region,
                      bool has_focus);
