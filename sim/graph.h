/* The block graph: the code that a run has reached or may reach next, and the probes on it.
 *
 * A region is a piece of one procedure, found by following direct branches from an address that
 * the run reached. Control comes into a region only at its entry blocks. It goes out by edges whose
 * `to` is NULL: every call, return and indirect jump, and branches to other regions. A call's
 * return site is an entry like any other, so a suspended call leaves nothing unfinished in its
 * region, and longjmp needs no special care.
 *
 * Observers put probes on a region when it is planned, and every engine fires them alike. */
#pragma once

#include "sim/events.h"
#include "sim/image.h"
#include "sim/memory.h"

enum {
    BLOCK_MAX_INSNS = 128,
    BLOCK_MAX_RECORDS = 512, /* those of a block and of any one of its edges, together */
    /* Among a block's rights, and never granted: its delay slot is on a page that moves separately,
     * so the machine checks that each time. */
    BLOCK_DISTANT_SLOT = 1 << 7,
    RECORD_TAG_ONLY = -1,
    RECORD_TARGET = -2, /* on an edge: the address that it leads to */
};

/* A probe that appends to the machine's record log: `tag`, then for any source but RECORD_TAG_ONLY
 * the value, in as many 32-bit words as an address has, low word first. */
struct record {
    uint32_t tag;
    int16_t source; /* an integer register, or RECORD_... */
    uint16_t at;    /* in a block: the value before this instruction, logged if it completes */
};

struct records {
    struct record *items; /* in order of `at` */
    size_t count, capacity;
};

/* An edge is crossed when the last instruction of its block completes. */
struct edge {
    struct block *from, *to;
    guest_addr target; /* unless `indirect` */
    bool taken;        /* false for running on into the next block, or past a branch */
    bool indirect;
    bool annuls; /* the delay slot is not run on the way to this edge */

    /* Probes, all cleared before each plan. */
    bool in_tree;           /* needs no counter or clock update; see clock.h */
    void *site;             /* if not NULL, each crossing is logged as a `struct crossing` */
    struct records records; /* values are those after the block */

    uint64_t count;  /* crossings since the plan, unless `in_tree` */
    double weight;   /* the planner's estimate of how often it is crossed */
    int32_t advance; /* what a crossing adds to the instruction clock */
};

struct block {
    guest_addr start;
    struct region *region;
    unsigned index; /* in the region */
    unsigned length;
    struct insn *insns;        /* a transfer's delay slot is the last; a system call ends a block */
    const struct insn *branch; /* the transfer among them, or NULL */
    struct block *resume;      /* where its call returns to, if that is in the region */
    bool entry;
    unsigned edge_count;  /* 0 if the block ends in a fault */
    struct edge edges[2]; /* of two, the first is not taken and the second is */

    /* Probes, all cleared before each plan. */
    bool counted;
    struct records records;
    struct taps *taps; /* its edges' too, or NULL; see taps.h */

    uint64_t count; /* times that it ran to an edge since the plan, if `counted` */

    /* The machine's own. */
    int32_t potential[EVENT_INSN_KINDS];
    uint64_t signature; /* of all that an engine's translation depends on */
    bool has_breakpoint;
    uint8_t rights; /* enum insn_right: an engine runs it only while the guest has all of these */
    enum fault_kind slot_fault; /* if the slot cannot be fetched, or may not be a slot */
    struct lifted *lifted;      /* micro-ops, made on first use */
};

/* What each crossing of an edge outside the tree adds to the counts; see clock.h. */
struct chord {
    const uint64_t *count;
    int32_t adds[EVENT_INSN_KINDS];
};

struct region {
    const struct procedure *procedure;
    guest_addr bias;         /* an address in the run, less the image's own */
    guest_addr displacement; /* a place in the memory, less its address; 0 without an MMU */
    unsigned space;
    ARRAY(struct block *) blocks;
    size_t index; /* among the live regions */
    bool planned;
    bool was_summed;            /* by clock_add_chords */
    ARRAY(struct chord) chords; /* of the plan, once the clock has needed them */
};

/* Where control is: `index` instructions of `block` have completed. With no block it is between
 * regions. */
struct cursor {
    struct block *block;
    unsigned index;
};

static inline guest_addr block_address(const struct block *block, unsigned index)
{
    return block->start + (guest_addr)index * INSN_BYTES;
}

static inline guest_addr block_end(const struct block *block)
{
    return block_address(block, block->length);
}

static inline bool block_has_distant_slot(const struct block *block)
{
    return block->rights & BLOCK_DISTANT_SLOT;
}

static inline struct place block_place(const struct block *block, unsigned index)
{
    return (struct place){block->region->procedure->image,
                          block_address(block, index) - block->region->bias};
}

/* The instructions that complete on the way to an edge. */
static inline unsigned edge_length(const struct edge *edge)
{
    return edge->from->length - edge->annuls;
}

static inline bool edge_is_call(const struct edge *edge)
{
    return edge->taken && edge->from->branch->flow == FLOW_CALL;
}

/* The instruction that a block's edges are said to start at: its transfer, or else its last. */
static inline unsigned block_exit_index(const struct block *block)
{
    return block->branch ? (unsigned)(block->branch - block->insns) : block->length - 1;
}
