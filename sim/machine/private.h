/* What the machine's own files share: machine.c holds its state, threads.c and space.c its threads
 * and address spaces, plan.c keeps plans and observers in step with the code, and run.c runs it. */
#pragma once

#include <signal.h>

#include "sim/engine/engine.h"
#include "sim/machine.h"

/* A part of a space that a watch covers. */
struct watched {
    guest_addr start, end;
    struct watch *watch;
};

struct space {
    struct core core;
    struct machine *machine;
    struct engine *engine;
    uint64_t warm_up; /* instructions left to interpret before the machine's engine starts here */
    struct placements *placements;
    struct memory_listener memory_listener;
    struct code_listener code_listener;
    ARRAY(struct region *) unplanned;
    ARRAY(struct memory_range) stale; /* written since their code was decoded */
    size_t live_threads;
    ARRAY(struct watched) watched;
};

struct whole_thread {
    struct thread public;
    struct space *space;   /* NULL once it has ended and is not running */
    struct cpu *parked;    /* its registers while another runs */
    uint64_t instructions; /* up to the last switch */
    bool waits;            /* it has made the system call at its pc, which did not complete */
};

struct machine {
    /* What is running. */
    struct whole_thread *thread;
    struct space *space;
    struct core *core;

    const struct isa *isa;
    size_t engine_choice;
    struct kernel *kernel;
    struct machine_options options;
    ARRAY(struct image *) images;
    ARRAY(struct observer *) observers;

    ARRAY(struct whole_thread *) threads;
    ARRAY(struct space *) spaces; /* those that have not gone */
    ARRAY(struct segment *) segments;
    size_t live_threads;
    unsigned spaces_made, segments_made;
    uint64_t switched_at;                                    /* the event */
    uint64_t processor_instructions[MACHINE_MAX_PROCESSORS]; /* up to then */

    /* Whether observers and the clock know control to be at `core->at`. If not, that is where it
     * will enter again; without a block, the pc decides. */
    bool entered;
    bool in_syscall, waking;
    uint64_t pc_set_at; /* the event */
    uint64_t jumps;     /* how often the pc was set or a switch made */

    uint32_t *words;
    struct crossing *crossings;
    size_t log_insns;      /* the logs have room for this many instructions, ... */
    size_t words_per_insn; /* ... at the most that any block writes for each */

    struct map breakpoints; /* address -> how many */
    ARRAY(struct watch *) watches;
    bool catch_syscalls, muted;
    bool notes_accesses; /* those of the instruction that is being stepped */
    bool access_is_held; /* by a watch that stops before it */
    bool watch_was_hit;  /* since the last stop */
    unsigned steps_owed; /* before an engine is tried again, as a watched page is in use */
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
/* Starts the machine's engine, or the next that works, or one that starts quickly for a while. */
void machine_start_engine(struct space *space);
/* The running space's engine has run so many instructions, and ended in this way. */
void machine_review_engine(struct machine *machine, uint64_t instructions, enum engine_exit exit);

/* An empty one, with no thread yet. */
struct space *space_create(struct machine *machine, unsigned number, struct error *error);
/* Makes `to`, which is empty, as `fork` would, and tells no observer. */
bool space_copy(struct space *to, const struct space *from);
/* Ends its plans first, and tells the observers. */
void space_end(struct space *space);
void space_destroy(struct space *space);
/* NULL if it has gone. */
struct space *machine_find_space(const struct machine *machine, uint64_t number);
/* Makes it the running one. Control has left. */
void machine_move_to(struct machine *machine, struct space *space);
/* A page of the space has just been found to hold code. */
void space_note_code(struct space *space, guest_addr page);
void space_place_image(struct space *space, const struct placement *placement);
/* Destroys those that have ended and are not mapped. */
void machine_sweep_segments(struct machine *machine);
void machine_mark_segment_stale(struct machine *machine, const struct segment *segment,
                                uint64_t offset, uint64_t size);
void machine_destroy_threads(struct machine *machine);
/* Takes a number of its own. */
struct whole_thread *machine_append_thread(struct machine *machine, struct thread like,
                                           struct space *space, const struct cpu *cpu);

void space_listen_to_code(struct space *space);
void machine_size_logs(struct machine *machine, size_t words_per_insn);
void machine_drain(struct machine *machine);
void machine_leave(struct machine *machine);
void space_settle(struct space *space);
/* Queues the range if it holds decoded code. */
void space_mark_stale(struct space *space, guest_addr start, uint64_t size);
/* Tells the engine if its translation of the block no longer holds. */
void space_refresh_block(struct space *space, struct block *block);
/* Drops stale code, and puts the cursor in a planned block unless the pc cannot be fetched. */
void machine_find_block(struct machine *machine);

static inline bool machine_stops_at(const struct machine *machine, guest_addr address)
{
    return !machine->muted && map_get_number(&machine->breakpoints, address, 0);
}

/* Gives `machine` the breakpoints and watches that `other` has. */
void machine_copy_stops(struct machine *machine, const struct machine *other);
/* Marks the pages that are watched now. */
void space_apply_watches(struct space *space);
/* The guest, or else the kernel, has used these bytes. */
void space_note_access(struct space *space, guest_addr start, uint64_t size, bool stores,
                       bool by_kernel);

/* These three are for a machine with an MMU. Leaves the block if the pc no longer leads to it. */
void machine_check_mapping(struct machine *machine);
/* Returns false, with the block marked stale, if its distant slot is not what was decoded. */
bool machine_check_slot(struct machine *machine);
/* As interp_execute, with rights, devices and privileged instructions. */
void machine_execute_on_board(struct machine *machine, const struct insn *insn,
                              struct effect *effect, struct stop *stop);

void machine_describe_fault(struct machine *machine, const struct effect *effect,
                            struct stop *stop);
