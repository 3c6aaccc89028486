/* One procedure's control-flow graph, as far as it ran, and the edges that are chosen for counters:
 * those that placement.h leaves out of its tree when this profile's counts are the weights. */
#pragma once

#include "profiler/profile/flow.h"

#define GRAPH_OUTSIDE SIZE_MAX

struct graph_edge {
    size_t from, to; /* among the blocks; either may be GRAPH_OUTSIDE */
    /* A call leads on to where it returns, if that ran. All of a block's calls are one edge, and so
     * are its returns, and its jumps to other procedures. An edge from outside has FLOW_CALL. */
    enum insn_flow flow;
    uint64_t count;
    bool chosen;
};

struct procedure_graph {
    SLICE(struct flow_block) blocks; /* by address */
    ARRAY(struct graph_edge) edges;
};

/* The flow must outlive it. */
struct procedure_graph *procedure_graph_create(const struct flow *flow,
                                               const struct profile_procedure *procedure);
void procedure_graph_destroy(struct procedure_graph *graph);
