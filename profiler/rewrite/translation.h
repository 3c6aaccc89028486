/* The new code for a surveyed program, as it is written and then placed. */
#pragma once

#include "profiler/rewrite/assembler.h"
#include "profiler/rewrite/survey.h"

/* The new code lowers the stack pointer by FRAME_BYTES to keep registers there. The frame's upper
 * part is not touched, in case hand-written code keeps something just below the stack pointer. */
enum { FRAME_BYTES = 256, FRAME_RA = 0, FRAME_BASE = 8, FRAME_TARGET = 16, FRAME_WORK = 24 };

enum { SAVED_REGISTERS_BYTES = 32 * sizeof(uint64_t) };

/* The run-time code keeps these, which are 8 bytes apart, in the pool. Strings follow them. Unlike
 * the counts, the pool is each process's own. */
enum pool_entry {
    POOL_CODE,
    POOL_CODE_SIZE,
    POOL_WAYS_IN, /* a table with a word for each of the old text: see `enum way_in` */
    POOL_REWINDS, /* a table with a byte for each word of new code: its `rewind`, and VAGUE_BIT */
    POOL_FATAL,
    POOL_STOP,
    POOL_EXIT,
    POOL_DESTRUCTORS, /* the loader's function that runs them */
    POOL_DOUBTED,     /* the process that has yet to end in good order, or 0 */
    POOL_FIRST_LINKS, /* of the folder of its threads, at the start; 0 if that cannot be read */
    POOL_STOPPER,     /* the thread that is ending it, or 0 */
    POOL_HELD,        /* a counter of the threads that wait for that */
    POOL_SEALED,      /* 1 from sealing the counts until the next lazy binding */
    POOL_RESUME,      /* and so on, for each kind of signal frame: where its handler returns to */
    POOL_ENTRIES = POOL_RESUME + SIGNAL_FRAMES,
    POOL_STRIDE = 8,
};

enum { VAGUE_BIT = 1 };

/* What the program is about to do. */
enum hook {
    HOOK_END,    /* end the process */
    HOOK_LEAVE,  /* end or replace it, perhaps */
    HOOK_THREAD, /* start a thread */
    HOOK_BIND,   /* have the loader find an import */
    HOOKS
};

/* How an indirect transfer gets to an old address. Any other value is the offset in the new code of
 * a stub for a block that has no door. */
enum way_in { WAY_DIRECT, WAY_NONE, WAY_HOSTED, WAYS };

/* The labels of one block. */
struct block_labels {
    label start;
    label arrival;             /* where its door leads */
    label lookup;              /* if it has no door: entered with a frame on the stack */
    label taken;               /* the stub of its taken edge, if that needs one */
    const struct edge *prefix; /* the edge whose stub runs on into it, or NULL */
};

struct translation {
    struct survey *survey;
    const struct plan *plan;
    struct assembler as;
    bool is_atomic;
    bool may_ask_for_handlers; /* the program may look at a signal's action */
    guest_addr record;         /* the counts in memory, which OP_HIGH reaches */
    struct record_layout layout;
    guest_addr pool_address; /* so does it the pool */
    struct buffer pool;

    struct block_labels *labels; /* by block */
    label startup, look_up, on_signal, on_fatal, on_stop, on_exit;
    label resumes[SIGNAL_FRAMES], hooks[HOOKS];
    guest_addr base; /* what the base register holds where code is being added; 0 if unknown */
};

/* translate.c: writes the code for every block. */
bool translate_blocks(struct translation *t, struct error *error);
/* Copies one of the program's own instructions that is no transfer. */
void translate_insn(struct translation *t, const struct block *block, unsigned index);
/* Gives the base register what a block expects. */
void translate_prepare(struct translation *t, const struct block *block);
/* Where a direct edge leads. */
label translate_target(struct translation *t, const struct edge *edge);

/* arrivals.c. What these write goes on to the block's `start`. */
void arrivals_count(struct translation *t, const struct block *block);
void arrivals_write_door_stub(struct translation *t, const struct block *block);
void arrivals_write_lookup_stub(struct translation *t, const struct block *block);
/* Whether a door's delay slot can set the base register, and is all that its arrivals need. */
bool arrivals_door_suffices(const struct translation *t, const struct block *block);
bool arrivals_need_stub(const struct translation *t, const struct block *block);

/* edges.c, for conditional branches. Unless an edge `runs_on`, its code ends in a jump. */
bool edges_need_stub(const struct translation *t, const struct edge *edge);
void edges_write(struct translation *t, const struct edge *edge, bool runs_on);
void edges_write_branch(struct translation *t, const struct block *block, bool runs_on);

/* transfers.c: writes a block's last instructions, from its unconditional transfer on. */
enum ending {
    ENDING_AWAY,
    ENDING_RESUMES, /* control runs on, to arrive at the block's `resume` */
    ENDING_NO_REGISTER,
};
enum ending translate_transfer(struct translation *t, const struct block *block);
/* Sets the return address that a transfer leaves, if it leaves one. */
void translate_link(struct translation *t, const struct block *block);

/* counters.c */
struct count {
    guest_addr address;
    uint32_t live;         /* the registers to preserve */
    struct progress after; /* what holds once it has counted */
    label then;            /* where to go next, if that comes free; may be 0 */
    bool is_far;
};
/* Adds one to a counter. Returns whether it went on to `then`. */
bool counters_add(struct translation *t, struct count count);
/* The same for the counter at `base` + `offset`, where `scratch` is free. */
bool counters_add_at(struct translation *t, const struct count *count, unsigned base, int offset,
                     unsigned scratch);
/* How many instructions it takes to find registers for a counter. */
unsigned counters_spill_cost(const struct translation *t, uint32_t live);
/* A register that is not `live`, or the zero register if there is none. */
unsigned counters_find_free(const struct translation *t, uint32_t live);
void counters_set_base(struct translation *t, guest_addr window);

/* runtime.c and startup.c: write the routines that the new code calls, and its entry point. */
void runtime_write(struct translation *t);
void startup_write(struct translation *t, const char *fallback_name);
/* These use the work registers. The first counts the address in `context`, a handler's third
 * argument, as interrupted. */
void runtime_count_interruption(struct translation *t, unsigned context);
void runtime_count_unknown(struct translation *t, unsigned site);
/* Goes to `vague` if that address does not tell what has been counted. */
void runtime_check_place(struct translation *t, unsigned context, label vague);
/* Makes the word at `place` + `offset` hold `value`, if it is 0. Goes to `other` if it then holds
 * something else. Uses the last work register but one. */
void runtime_claim_word(struct translation *t, unsigned place, int offset, unsigned value,
                        label other);
void runtime_load_from_pool(struct translation *t, unsigned d, enum pool_entry entry);
/* Stores or loads all the integer registers, at `offset` from the stack pointer. */
void runtime_move_registers(struct translation *t, enum op op, int offset);
/* Calls a routine, with a frame that holds the return address register. */
void runtime_call(struct translation *t, label routine);
void runtime_return_from_signal(struct translation *t, const struct signal_frame *frame);

/* ending.c: writes the routines that account for every thread when a process ends. */
void ending_write(struct translation *t);
/* For the entry point, whose frame has room and holds the loader's function at this offset. */
void ending_prepare(struct translation *t, int destructors_at);
/* Comes before a block's last transfer or system call, and calls its hook if it has one. */
void ending_watch(struct translation *t, const struct block *block);

/* fatal.c: the handler for signals that end the program, and the code that installs it, which needs
 * room at `offset` from the stack pointer. */
void fatal_write_handler(struct translation *t);
void fatal_catch_signals(struct translation *t, int offset);
/* Installs a handler that runs with every signal blocked. Uses the first three work registers. */
void fatal_set_exclusive_handler(struct translation *t, int offset, unsigned signal,
                                 enum pool_entry handler);

static inline guest_addr pool_add_string(struct translation *t, const char *text)
{
    guest_addr address = t->pool_address + t->pool.size;
    buffer_put(&t->pool, text, strlen(text) + 1);
    return address;
}

static inline guest_addr counter_address(const struct translation *t, uint32_t number)
{
    return t->record + t->layout.counters + (guest_addr)number * COUNTER_BYTES;
}

static inline struct progress progress_in(const struct block *block, unsigned index,
                                          unsigned counted)
{
    return (struct progress){block->index + 1, (uint8_t)index, (uint8_t)counted};
}

static inline bool base_is_live(const struct translation *t, uint32_t live)
{
    return live & register_bit(t->survey->target->base);
}

static inline const struct probes *probes_of(const struct translation *t, const struct block *block)
{
    return &t->plan->probes[block->index];
}

static inline struct block_labels *labels_of(const struct translation *t, const struct block *block)
{
    return &t->labels[block->index];
}

static inline guest_addr base_expected(const struct translation *t, const struct block *block)
{
    const struct spot *spot = spot_of(t->survey, block);
    return base_is_live(t, spot->live) ? 0 : spot->window;
}

static inline uint32_t counter_of(const struct translation *t, const struct edge *edge)
{
    return probes_of(t, edge->from)->counters[edge - edge->from->edges];
}
