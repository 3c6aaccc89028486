/* What the machine's own files share: machine.c holds its state, machine_plan.c keeps plans and
 * observers in step with the code, and machine_run.c runs it. */
#pragma once

#include <signal.h>

#include "sim/engine/engine.h"
#include "sim/machine.h"

struct machine {
    struct core core;
    struct engine *engine;
    struct kernel *kernel;
    struct placements *placements;
    struct machine_options options;
    struct memory_listener memory_listener;
    struct code_listener code_listener;
    ARRAY(struct observer *) observers;

    /* Whether observers and the clock know control to be at `core.at`. If not, that is where it
     * will enter again; without a block, the pc decides. */
    bool entered;
    bool in_syscall;
    uint64_t pc_set_at; /* the event */
    ARRAY(struct region *) unplanned;
    ARRAY(struct memory_range) stale; /* written since their code was decoded */

    uint32_t *words;
    struct crossing *crossings;
    size_t log_insns;      /* the logs have room for this many instructions, ... */
    size_t words_per_insn; /* ... at the most that any block writes for each */

    struct map breakpoints; /* address -> how many */
    bool catch_syscalls;
    volatile sig_atomic_t interrupted;
    struct stop final_stop;
    struct probe_work banked_work;
};

/* Calls one function of every observer that has it. */
#define NOTIFY(machine, function, ...)           \
    ARRAY_EACH (observer_, (machine)->observers) \
        if ((*observer_)->function)              \
    (*observer_)->function(*observer_, ##__VA_ARGS__)

/* The most fuel that an engine gets at once. It bounds the logs and the wait for Ctrl-C. */
enum { MACHINE_SLICE = 1 << 17 };

/* `name` is NULL for the best that runs the ISA. */
bool machine_choose_engine(const struct isa *isa, const char *name, size_t *choice,
                           struct error *error);
/* Starts that one, or the next that works. */
void machine_start_engine(struct machine *machine, size_t choice);
/* After ENGINE_UNABLE. */
void machine_replace_engine(struct machine *machine);

void machine_listen_to_code(struct machine *machine);
void machine_drain(struct machine *machine);
void machine_leave(struct machine *machine);
/* Queues the range if it holds decoded code. */
void machine_mark_stale(struct machine *machine, guest_addr start, uint64_t size);
/* Tells the engine if its translation of the block no longer holds. */
void machine_refresh_block(struct machine *machine, struct block *block);
/* Drops stale code, and puts the cursor in a planned block unless the pc cannot be fetched. */
void machine_find_block(struct machine *machine);

void machine_describe_fault(struct machine *machine, const struct effect *effect,
                            struct stop *stop);
