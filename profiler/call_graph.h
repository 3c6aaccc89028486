/* What the call stacks speak of: procedures, the arcs between them, and in each address space the
 * targets of each transfer. */
#pragma once

#include "profiler/calls.h"
#include "profiler/shortcut_table.h"
#include "sim/base/alloc.h"
#include "sim/base/map.h"

enum { RECENT_DESTINATION_BITS = 15 };

struct callee {
    const struct procedure *procedure;
    bool is_resolver;    /* a linkage table jumps to it, to have a symbol bound */
    bool is_focus;       /* it is the focus's function */
    struct arc *arrival; /* the way in for control that comes by no call */
    uint64_t *self_on;   /* for each processor but the first, since the last banking; or NULL */
    uint64_t self_in[RUN_MODES]; /* the same for each mode but the first */
    struct procedure_cost sum;   /* zero, except while a tree of contexts is being banked */
};

struct arc {
    struct callee *caller, *callee; /* no caller if control just arrived */
    /* If not NULL, this is no arc of its own but a jump into the middle of a procedure. That is an
     * arrival if the procedure is open, and otherwise this arc. */
    struct arc *unless_open;
    uint64_t calls, inclusive; /* since the last banking */
};

/* One target of one site. */
struct destination {
    struct call_site *site;
    guest_addr target;
    unsigned generation; /* of the places, when `place` was found */
    /* What a crossing needs of the site, so that it touches one line less. */
    uint8_t flow;  /* enum insn_flow */
    bool is_local; /* a jump inside a procedure */
    bool is_odd; /* a return here may be to no instruction, or to another procedure than the call's
                  */
    bool is_start : 1;     /* of a procedure */
    bool is_tail_call : 1; /* from outside the linkage table */
    guest_addr next;
    uint64_t count;
    struct arc *arc;
    struct place place;
};

struct call_site {
    struct transfer transfer; /* with FLOW_NEXT, an instruction that a handler interrupted */
    struct call_site *other;  /* at the same pc */
    struct call_space *space;
};

/* Things that lie side by side, since each crossing touches several, and that go together. */
struct slabs {
    ARRAY(char *) all;
    size_t room;
};

struct call_space {
    struct map sites, destinations; /* the latest of each */
    ARRAY(struct destination *) all_destinations;
    struct slabs slabs;
    size_t holders; /* its threads, and one more until it ends */
};

struct call_graph {
    struct calls_options options;
    unsigned generation; /* changes when what `locate` said may no longer hold */
    struct map callees, arcs;
    struct map spaces; /* by number, those that have not ended */
    struct slabs slabs;
    struct shortcut_table shortcuts; /* it holds some of the counts of destinations and contexts */
    struct destination *recent[1 << RECENT_DESTINATION_BITS];
};

/* No thread may hold a space any longer. */
void call_graph_clear(struct call_graph *graph);

/* Each of these makes what it does not find. */
struct callee *call_graph_callee(struct call_graph *graph, struct place place);
struct arc *call_graph_arc(struct call_graph *graph, struct callee *caller, struct callee *callee);
struct call_space *call_graph_space(struct call_graph *graph, unsigned number);
struct call_site *call_graph_site(struct call_space *space, const struct transfer *transfer);
struct destination *call_graph_destination(struct call_graph *graph, struct call_site *site,
                                           guest_addr target);

/* Where call_graph_destination's answer may be remembered. */
static inline struct destination **
call_graph_recent(struct call_graph *graph, const struct call_site *site, guest_addr target)
{
    return &graph->recent[((uintptr_t)site + (target << 20)) * MAP_GOLDEN >>
                          (64 - RECENT_DESTINATION_BITS)];
}

/* A space goes with its last holder, and its counts into the tally. */
void call_graph_release(struct call_graph *graph, struct call_space *space);
void call_graph_end_space(struct call_graph *graph, unsigned number);

/* These move counts into the tally: a space's indirect edges, and all else that is counted here. */
void call_graph_bank_space(struct call_graph *graph, struct call_space *space);
void call_graph_bank(struct call_graph *graph);
