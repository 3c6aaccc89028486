/* An engine only runs planned blocks and fires their probes. It leaves everything else, from system
 * calls and faults to the last few instructions before a limit, for the machine to step. */
#pragma once

#include "sim/clock.h"
#include "sim/mmu.h"
#include "sim/taps.h"

/* The part of a machine that engines work on. Each address space has one, with an engine of its
 * own. All but `memory`, `code` and `code_is_stale` move on to the next at a switch. */
struct core {
    const struct isa *isa;
    struct cpu cpu;
    struct memory *memory;
    struct code *code;
    struct cursor at;
    struct clock clock;

    /* Where the logs go on. The machine leaves room for as long as the fuel lasts. */
    uint32_t *next_word;
    struct crossing *next_crossing;

    /* For each kind in `budgeted`, at least this many events remain before its limit. A block takes
     * off block_most_events as it starts, and is left to the machine if nothing would remain. */
    unsigned budgeted; /* a bit for each kind but instructions */
    int32_t budget[EVENT_KINDS];

    struct shortcut_keeper *shortcuts; /* see struct observer, and for this: */
    bool stack_only;
    bool has_tapped;    /* a step has fired taps since the logs were drained */
    bool code_is_stale; /* something has written to decoded code */
};

enum engine_exit {
    ENGINE_PAUSED,     /* out of fuel, or at code that is no entry yet */
    ENGINE_NEEDS_STEP, /* the next instruction is the machine's to run */
    ENGINE_UNABLE,     /* the host has refused it something, and it has run nothing */
};

struct engine {
    const char *name;
    /* Starts at the beginning of a block. Returns with the core exact. */
    enum engine_exit (*run)(struct engine *self);
    /* The block is going, or its `signature` has changed. May be NULL. */
    void (*forget_block)(struct engine *self, const struct block *block);
    /* The flags of the pages at these addresses have changed, or their places. May be NULL. */
    void (*forget_pages)(struct engine *self, guest_addr start, uint64_t size);
    void (*destroy)(struct engine *self);
};

/* The memory of a machine's first core is still empty. NULL if this engine cannot work here. */
struct engine *unicorn_create(struct core *core, struct error *error);
struct engine *jit_create(struct core *core, struct error *error);
struct engine *interp_create(struct core *core, struct error *error);

bool unicorn_runs(const struct isa *isa);

static inline bool engine_may_run(const struct core *core, const struct block *block)
{
    return !block->rights || !(block->rights & ~core->memory->mmu->rights);
}

/* The words that are logged before the instruction at `at`. An engine that leaves it to the machine
 * takes them back, since the step logs them again. */
static inline size_t engine_words_before(const struct isa *isa, struct cursor at)
{
    size_t words = 0;
    ARRAY_EACH (record, at.block->records)
        if (record->at == at.index)
            words +=
                1 + (record->source == RECORD_TAG_ONLY ? 0 : isa->word_bytes / sizeof(uint32_t));
    return words;
}
