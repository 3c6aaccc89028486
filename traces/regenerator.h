/* Brings back the instruction and address stream of a trace, in order. Other threads decode the
 * chunks that lie ahead. */
#pragma once

#include "sim/machine.h"
#include "traces/trace.h"

/* Stands for the address of a store-conditional that failed, which is no reference. */
#define ADDRESS_NONE UINT64_MAX

/* Consecutive instructions that completed one after the other. */
struct span {
    guest_addr start;
    unsigned length;
    unsigned references; /* how many of them have INSN_LOADS or INSN_STORES */
    const struct insn *insns;
    unsigned image;  /* its number in the trace */
    guest_addr bias; /* an address in the run, less the image's own */

    /* For readers that keep something for each span. `number` is small, and the same span may come
     * again in later batches with the same two numbers. One whose `version` is 0 never does. */
    size_t number;
    uint64_t version;

    /* Its last instruction may complete a crossing of an edge of the block graph. */
    bool taken, indirect;
    bool leaves;               /* its region */
    guest_addr target;         /* unless `indirect` */
    const struct insn *branch; /* the transfer that decided it, or NULL; may be before `start` */
};

/* Where control comes into a region. */
struct landing {
    guest_addr pc, sp;
};

/* Where an image lies. */
struct traced_placement {
    guest_addr start, end, bias;
    unsigned image;
};

/* Something that happened between two instructions. */
struct news {
    enum news_kind {
        NEWS_ARRIVAL,    /* control came by no edge: `at` is the start of its block */
        NEWS_DIVERSION,  /* the pc was set; `how` is an enum diversion */
        NEWS_START,      /* the running thread made this one; `how` is an enum thread_start */
        NEWS_THREAD,     /* this one is first heard of, has new names, or has ended */
        NEWS_SWITCH,     /* this one runs from here on */
        NEWS_SPACE_GONE, /* the address space `how` */
    } kind;
    unsigned how;
    struct landing at;
    guest_addr from;            /* the pc before a diversion */
    struct privilege privilege; /* after a diversion on a board */
    struct thread thread;       /* the running one, for the first two kinds */
    /* For those two, of its address space; none if that has gone since. */
    const struct traced_placement *placements;
    size_t placement_count;
};

/* A piece of the stream, all of one thread. Each span in turn takes its `references` from
 * `addresses`. */
struct batch {
    uint64_t first; /* how many instructions of the whole run came before it */
    uint64_t insn_count;
    const struct span *const *spans;
    size_t span_count;
    const guest_addr *addresses;
    size_t address_count;
    size_t failed_stores; /* how many of them are ADDRESS_NONE */

    const struct landing *landings; /* one for each span that `leaves` */
    bool ends_flow;                 /* it is one system call or `eret`, which does not run on */

    const struct thread *thread;
    const struct news *news; /* in order, before its first instruction */
    size_t news_count;
    const struct traced_placement *placements; /* of the thread's address space */
    size_t placement_count;
    bool placements_changed; /* since that space's last batch */

    /* A board's, which hold for the whole batch; NULL and 0 for a program. See pages_look_up. */
    struct pages *pages;
    struct privilege privilege;
};

/* An instruction of a span. If it takes an address, `addresses` moves past that. */
static inline struct completion span_completion(const struct span *span, unsigned index,
                                                const guest_addr **addresses)
{
    struct completion completion = {.pc = span->start + (guest_addr)index * INSN_BYTES,
                                    .insn = span->insns[index]};
    guest_addr address =
        completion.insn.flags & (INSN_LOADS | INSN_STORES) ? *(*addresses)++ : ADDRESS_NONE;
    if (address != ADDRESS_NONE) {
        completion.access = completion.insn.flags & INSN_STORES ? ACCESS_STORE : ACCESS_LOAD;
        completion.address = address;
    }
    return completion;
}

struct regenerator;

/* Gives at most `count` instructions, starting with the one that is next at event `from` of the
 * whole run, or with the trace's first if that is later. Earlier chunks are not decoded. Fails if
 * the trace has no addresses. The trace must outlive it. */
struct regenerator *regenerator_create(const struct trace *trace, uint64_t from, uint64_t count,
                                       struct error *error);
void regenerator_destroy(struct regenerator *regenerator);
/* Makes it do as on a host that cannot run translated code. */
void regenerator_interpret(struct regenerator *regenerator);

/* Use one of these two. Each returns false at the end, and on meeting damage. A batch lasts until
 * the next call. A completion's address is 0 if it has no access. */
bool regenerator_next(struct regenerator *regenerator, struct batch *batch);
bool regenerator_step(struct regenerator *regenerator, struct completion *completion);

/* After the stream has ended: false, with the error, if it ended at damage. */
bool regenerator_check(const struct regenerator *regenerator, struct error *error);
