/* Follows calls and returns, and counts what is passed along each edge between two actors. A
 * transfer is only noted, and the procedure that is entered next takes it up. So the linker's stubs
 * in between, which log nothing, are seen through. */
#pragma once

#include "profiler/flow/signature.h"
#include "profiler/flow/traffic.h"

/* The frequent values of a stream, after Misra and Gries, "Finding repeated elements" (1982). A
 * value without a place takes one credit from each of the others in turn, and the place of the
 * first that has none. */
struct passed_counts {
    uint8_t hashes[FLOW_MOST_VALUES]; /* of `values`, to search them all at once */
    uint8_t used, turn;
    bool is_inexact;
    uint64_t kinds[PASSED_KINDS];
    struct flow_value values[FLOW_MOST_VALUES];
    uint32_t debits[FLOW_MOST_VALUES];
};

struct passing_edge {
    uint32_t caller, callee; /* actors */
    struct passed_counts *results[RESULT_SLOTS];
    struct passed_counts arguments[]; /* as the callee's signature has them */
};

/* A call, or a jump that may be a tail call. */
struct passing_site {
    uint32_t party;
    bool is_call, is_indirect;
    struct result_use results;
    struct passing_edge *last_edge;
};

struct passing_callee {
    struct signature signature;
    bool is_resolver; /* the loader's, for lazy binding; edges to it are of no interest */
};

/* A transfer that no procedure has taken up yet. */
struct passing_transfer {
    uint32_t site; /* 0 for none */
    uint32_t return_address;
    bool is_through_stub;
};

struct passing_frame {
    struct passing_edge *edge; /* NULL if the call does not count */
    guest_addr sp;
    struct passing_transfer transfer; /* of a handler: the one that it interrupted */
    uint32_t return_address;          /* its low half */
    uint8_t results;                  /* those that someone will read */
    bool is_handler;
};

struct passing_thread {
    ARRAY(struct passing_frame) frames;
    struct passing_transfer transfer;
};

struct passing {
    const struct isa *isa;
    struct actors *actors;
    struct traffic *traffic;
    bool pairs_floats, is_board;

    ARRAY(struct passing_site) sites;
    ARRAY(struct passing_callee *) callees; /* by party; NULL until it is planned */
    struct map site_numbers;                /* (image, address) */
    struct map edges;                       /* (caller, callee) */
    struct map threads;                     /* by number */
    struct passing_thread *running;
};

void passing_begin(struct passing *passing, struct traffic *traffic);
void passing_clear(struct passing *passing);
void passing_reset(struct passing *passing);

/* Planning. */

uint32_t passing_site(struct passing *passing, const struct edge *edge);
const struct signature *passing_signature(struct passing *passing, uint32_t party);

/* The log; see probes.h. These return the end of the record whose fields start at `fields`. */

const uint8_t *passing_enter(struct passing *passing, uint32_t party, const uint8_t *fields,
                             bool counts);
const uint8_t *passing_return(struct passing *passing, const uint8_t *fields);

/* Threads and handlers. */

void passing_switch(struct passing *passing, const struct thread *thread);
void passing_fork(struct passing *passing, const struct thread *child);
void passing_end_thread(struct passing *passing, const struct thread *thread);
void passing_divert(struct passing *passing, enum diversion why, guest_addr sp);
