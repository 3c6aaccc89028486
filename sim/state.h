/* A machine's whole state, for those who keep it or put it back: snapshots, journals and
 * checkpoints. */
#pragma once

#include "sim/machine.h"

struct thread_state {
    struct thread thread;
    struct cpu cpu; /* nothing, if it has ended and is not running */
    uint64_t instructions;
    bool waits; /* it has made the system call at its pc, which did not complete */
};

/* All but memory, segments and images. */
struct machine_state {
    struct events events;
    ARRAY(struct thread_state) threads;
    unsigned running;
    unsigned spaces_made, segments_made;
    uint64_t processor_instructions[MACHINE_MAX_PROCESSORS];
};

/* The caller clears `threads`. */
void machine_save_state(const struct machine *machine, struct machine_state *state);
/* Keeps the spaces that the threads have, makes empty ones for those that are missing, and ends the
 * others. Observers hear only of that end. After a failure the machine is as it was. */
bool machine_restore_state(struct machine *machine, const struct machine_state *state,
                           struct error *error);

/* The spaces that have not gone, in no order. */
size_t machine_space_count(const struct machine *machine);
struct memory *machine_memory_at(const struct machine *machine, size_t index);
/* By number; NULL if it has gone. */
struct memory *machine_memory_in(const struct machine *machine, uint64_t space);
void machine_place_image_in(struct machine *machine, unsigned space,
                            const struct placement *placement);

/* Those that are mapped or have not ended. */
struct segment *const *machine_segments(const struct machine *machine, size_t *count);
/* NULL if there is none. */
struct segment *machine_find_segment(const struct machine *machine, uint64_t number);
/* No other may have the number. */
struct segment *machine_add_numbered_segment(struct machine *machine, unsigned number,
                                             uint64_t size, struct error *error);
