/* Follows calls and returns, and counts what is passed along each edge between two actors. A
 * transfer is only noted, and the procedure that is entered next takes it up. So the linker's stubs
 * in between, which log nothing, are seen through. */
#pragma once

#include "profiler/flow/actors.h"
#include "profiler/flow/frequent.h"
#include "profiler/flow/layout.h"
#include "profiler/flow/signature.h"
#include "profiler/gate.h"
#include "sim/taps.h"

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

/* A record of the log starts with a narrow tag, which has a number above one of these. A float is a
 * wide field, or two narrow ones with the low half first. */
enum passing_record {
    PASSING_TRANSFER, /* by a site; then the low half of the address after it */
    PASSING_STUB,     /* control has come into one of the linker's */
    PASSING_ENTRY,    /* a party; then the stack pointer, and its arguments */
    PASSING_RETURN,   /* then the low half of the target, the stack pointer, and every result */
    PASSING_FOCUS,    /* then a TAP_CROSSINGS */
};

enum { PASSING_TAG_SHIFT = 3, PASSING_PAGES = 1 << 10 };

struct passing {
    struct tap_log log;
    const struct isa *isa;
    struct parties *parties;
    struct actors actors;
    const struct layout *layout;
    bool pairs_floats;

    ARRAY(struct passing_site) sites;
    ARRAY(struct passing_callee *) callees; /* by party; NULL until it is planned */
    struct map site_numbers;                /* (image, address) */
    struct map edges;                       /* (caller, callee) */
    struct map threads;                     /* by number */
    struct passing_thread *running;

    struct pointer_page {
        guest_addr start;
        enum passed_kind kind;
        uint32_t epoch; /* when it was looked up */
    } pages[PASSING_PAGES];
    uint32_t epoch; /* to be moved on whenever the layout changes */
};

void passing_begin(struct passing *passing, struct parties *parties, const struct layout *layout);
void passing_clear(struct passing *passing);
void passing_reset(struct passing *passing);

/* Planning. */

uint32_t passing_site(struct passing *passing, const struct edge *edge);
const struct signature *passing_signature(struct passing *passing, uint32_t party);

/* Empties the log. `gate` may be NULL. */
void passing_drain(struct passing *passing, const struct gate *gate, const struct logs *logs);

/* Threads and handlers. */

void passing_switch(struct passing *passing, const struct thread *thread);
void passing_fork(struct passing *passing, const struct thread *child);
void passing_end_thread(struct passing *passing, const struct thread *thread);
void passing_divert(struct passing *passing, enum diversion why, guest_addr sp);
