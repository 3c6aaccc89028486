/* A profile's basic blocks and the edges between them. They are derived from its counts alone, so
 * they are the same however the run happened to divide its code. */
#pragma once

#include "profiler/profile.h"

/* Instructions that ran equally often, and always one after another. So a delay slot that is
 * sometimes annulled, or is itself a target, is a block of its own. */
struct flow_block {
    const struct profile_procedure *procedure;
    guest_addr start;
    size_t length;
    uint64_t count;
};

struct flow_edge {
    const struct flow_block *from;
    struct profile_place to; /* a block's start, unless the run ended before anything there ran */
    enum insn_flow flow;     /* FLOW_NEXT for running on, also past a branch that is not taken */
    uint64_t count;
};

struct flow {
    ARRAY(struct flow_block) blocks; /* by image and address */
    ARRAY(struct flow_edge) edges;   /* by `from`, `to` and `flow` */
};

/* The profile must outlive it. */
struct flow *flow_create(const struct profile *profile);
void flow_destroy(struct flow *flow);

/* "next", "jump", "call" or "return". */
const char *flow_edge_kind(enum insn_flow flow);
