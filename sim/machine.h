/* A machine owns all the state of one run: registers, memory, images, the block graph and the event
 * clock. Between calls to it, every register and count is exact. */
#pragma once

#include "sim/threads.h"

/* What serves system calls: Linux, a board, or a replay of what Linux once answered. It changes the
 * guest only through memory.h, threads.h, machine_set_register and machine_place_image. */
struct kernel {
    /* Leaves `stop` alone if the guest goes on. If stop_ends_flow, the call counts as
     * completed. After any other stop it must have left the machine as it was, and is tried again.
     */
    void (*syscall)(struct kernel *self, struct machine *machine, struct stop *stop);
    /* Called when the instruction count is `alarm`, before the next instruction. It must move the
     * alarm on or stop the machine, for good if need be, and may also set the pc and switch
     * threads. The machine sets the alarm to the present after STOP_WAITING, STOP_DIVERTED and a
     * fault that is taken. */
    void (*wake)(struct kernel *self, struct machine *machine, struct stop *stop);
    /* May be NULL. Adds to a fault's `detail` what a likely mistake behind it is. */
    void (*explain)(struct kernel *self, struct machine *machine, struct stop *stop);
    void (*destroy)(struct kernel *self);
    uint64_t alarm; /* or EVENT_NEVER */
    /* May be NULL. Returns whether the kernel deals with this STOP_FAULT, which it does when it is
     * woken next. It must leave the machine as it is until then. */
    bool (*takes_fault)(struct kernel *self, struct machine *machine, struct stop *fault);
    /* A board's: runs an INSN_PRIVILEGED that the guest has the right to, leaving the pc alone. It
     * may answer with STOP_DIVERTED. After a fault nothing has changed. */
    enum fault_kind (*execute)(struct kernel *self, struct cpu *cpu, const struct insn *insn,
                               struct stop *stop);

    /* The rest is for a kernel that can itself be run again, as a board can. A log then holds its
     * state and its input, and not what it does. See sim/past.h and sim/inputs.h. */
    struct past *(*create_past)(struct kernel *self, struct machine *machine);
    void (*save)(struct kernel *self, struct buffer *state);
    /* A number that never falls, and tells apart the points of one event where a run may stop. */
    uint64_t (*phase)(struct kernel *self);
    bool applies_log; /* the changes that it is making are not its own, but a log's */
};

struct machine_options {
    const char *engine; /* NULL for the ISA's default */
    /* Gets one-line warnings for the user. May be NULL. */
    void (*notice)(void *context, const char *message);
    void *context;
    struct meter *meter; /* is told of the instructions that machine_run completes; may be NULL */
};

/* The engines' names, and NULL past the last. */
const char *machine_engine_choice(size_t index);

struct machine *machine_create(const struct isa *isa, const struct machine_options *options,
                               struct error *error);
/* Destroys the kernel and the images too. Detach the observers first. */
void machine_destroy(struct machine *machine);
void machine_set_kernel(struct machine *machine, struct kernel *kernel);
/* Puts an MMU between the guest and its memory, before the first run. The kernel owns it. */
void machine_set_mmu(struct machine *machine, struct mmu *mmu);
struct kernel *machine_kernel(const struct machine *machine);
/* Whether its `wake` or `syscall` is running. */
bool machine_is_in_kernel(const struct machine *machine);

const struct isa *machine_isa(const struct machine *machine);
const char *machine_engine_name(const struct machine *machine);
const struct cpu *machine_cpu(const struct machine *machine);
/* Where control is, as observers would be told. */
struct cursor machine_cursor(const struct machine *machine);
struct memory *machine_memory(struct machine *machine);
struct meter *machine_meter(const struct machine *machine);
PRINTF_LIKE(2, 3) void machine_notice(struct machine *machine, const char *format, ...);

/* For a kernel with `save`, which has just taken these bytes from outside. */
void machine_note_input(struct machine *machine, const uint8_t *bytes, size_t size);

void machine_set_register(struct machine *machine, unsigned number, uint64_t value);
/* Forgets a pending branch. */
void machine_set_pc(struct machine *machine, guest_addr pc);
/* The same, saying why. Set the registers first, so that observers see the new stack pointer. */
void machine_divert(struct machine *machine, guest_addr pc, enum diversion why);
/* For a board: counts the exception that its privilege names, and diverts to the handler. */
void machine_take_exception(struct machine *machine, guest_addr vector);
/* All 0 without an MMU. */
struct privilege machine_privilege(const struct machine *machine);
/* Whether no instruction has completed since the start or the last machine_set_pc. */
bool machine_pc_was_set(const struct machine *machine);

/* Running. */

/* Runs until some kind of event reaches its absolute limit, or the guest stops. A breakpoint or
 * caught system call is reported on arrival, so never for the instruction that the run starts at,
 * and in preference to a limit that is reached at the same point. After a final stop, it only
 * returns that stop again. */
struct stop machine_run(struct machine *machine, const struct events *limits);

/* An instruction that completed. */
struct completion {
    guest_addr pc;
    struct insn insn;
    enum access_kind access;
    guest_addr address;
};

/* Runs one instruction, whatever breakpoints there are. If it completed, which the final system
 * call does too, fills `completion` and returns true. `stop` has STOP_NONE if the guest can go on.
 */
bool machine_step(struct machine *machine, struct completion *completion, struct stop *stop);
/* The same, and quicker, for `most` instructions or until a stop. Returns how many completed. */
size_t machine_step_many(struct machine *machine, struct completion *completions, size_t most,
                         struct stop *stop);

/* Makes the run stop soon. Safe in a signal handler. A kernel whose host call fails with EINTR asks
 * machine_is_interrupted, and then stops with STOP_INTERRUPTED. */
void machine_interrupt(struct machine *machine);
bool machine_is_interrupted(const struct machine *machine);

/* Breakpoints are counted: one added twice stays until it is removed twice. They may be changed
 * from `image_placed`. */
void machine_add_breakpoint(struct machine *machine, guest_addr address);
void machine_remove_breakpoint(struct machine *machine, guest_addr address);
void machine_catch_syscalls(struct machine *machine, bool on);

/* Memory that stops the run when it is used: after the instruction, or after the kernel has changed
 * it. Other mappings of a shared segment are watched too. */
struct watch {
    unsigned space;
    guest_addr start; /* in the `struct memory` */
    uint64_t size;
    bool loads, stores;
    bool stops_before; /* the instruction, which then cannot complete while this is there */

    /* The latest hit. */
    uint64_t hit_at; /* the event of the stop, or EVENT_NEVER */
    bool has_stored, by_kernel;
    unsigned thread;
    guest_addr pc;
};

/* The watch stays the caller's, and must not move. */
void machine_add_watch(struct machine *machine, struct watch *watch);
void machine_remove_watch(struct machine *machine, struct watch *watch);
/* While it is muted, no breakpoint, watch or system call stops a run. */
void machine_mute(struct machine *machine, bool on);

/* Lets the threads that would wait at this event do so, until it is this one's turn to complete an
 * instruction. It must be the one that completes the next. */
void machine_await_turn(struct machine *machine, unsigned thread);
/* NULL unless the guest can never run again. */
const struct stop *machine_final_stop(const struct machine *machine);

/* Counts. */

/* Instructions completed. This is cheap; machine_events visits every counter. */
uint64_t machine_now(const struct machine *machine);
struct events machine_events(const struct machine *machine);

/* What the probes have cost so far. */
struct probe_work {
    uint64_t counter_updates, clock_updates;
};
struct probe_work machine_probe_work(const struct machine *machine);

/* Images. */

/* The machine takes the image over. Its number is its index in machine_images. Image 0 is the
 * machine's own, for code outside any placement, and image 1 is the program. */
void machine_add_image(struct machine *machine, struct image *image);
struct image *const *machine_images(const struct machine *machine, size_t *count);
/* The placement replaces any others in its range, and lasts until that memory is unmapped. On a
 * board, one of image 0 only removes those. */
void machine_place_image(struct machine *machine, const struct placement *placement);
const struct placement *machine_placements(const struct machine *machine, size_t *count);
struct place machine_place_of(const struct machine *machine, guest_addr address);

/* Observers. Attaching or detaching one that plans ends every plan: the observer being attached
 * first hears `plan` and `enter`, once the machine runs, and the one being detached last hears
 * `leave` and `unplan`. */
void machine_attach(struct machine *machine, struct observer *observer);
void machine_detach(struct machine *machine, struct observer *observer);
/* Leaves the current point and ends every plan, so that observers have all that was counted. */
void machine_settle(struct machine *machine);
