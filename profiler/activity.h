/* What each thread and each processor did, as it is gathered: costs by procedure, and a timeline.
 * Both have a bounded size. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/map.h"
#include "sim/threads.h"

enum {
    ACTIVITY_MOST_SLOTS = 512,     /* in a processor's timeline */
    ACTIVITY_MOST_COSTS = 1 << 18, /* of all threads together */
};

struct procedure_cost {
    const struct procedure *procedure;
    uint64_t calls, self, inclusive;
};

struct thread_activity {
    unsigned number;
    uint32_t id, process;
    char name[THREAD_NAME_BYTES];
    uint64_t start, end, instructions;
    uint64_t in_mode[RUN_MODES];
    ARRAY(struct procedure_cost) costs;
    bool costs_dropped;
};

/* As `struct profile_slot`. */
struct slot {
    uint64_t instructions;
    const struct thread_activity *thread;
    const struct procedure *procedure;
};

/* Empty when zeroed. */
struct activity {
    struct map threads; /* by number */
    size_t cost_count;
    struct map self;  /* by procedure and processor, a `struct procedure_cost` with only that */
    struct map modes; /* the same by procedure and mode, but for the first */

    bool has_started;
    uint64_t start;                             /* of the timeline */
    unsigned step_bits;                         /* a slot lasts 2 to this power */
    struct slot *slots[MACHINE_MAX_PROCESSORS]; /* NULL for a processor that has not run */
};

void activity_clear(struct activity *activity);
/* Forgets all but the threads' names. */
void activity_reset(struct activity *activity);
/* Makes what it does not find. It lasts until the activity is cleared. */
struct thread_activity *activity_thread(struct activity *activity, unsigned number);

/* A stretch of instructions, no earlier than any before it. */
struct stretch {
    struct thread_activity *thread;
    unsigned processor;
    const struct procedure *procedure; /* that ran at the start of each slot that it opens */
    uint64_t start, end;
    enum run_mode mode;
};

/* Returns the end of the slot that it ends in. */
uint64_t activity_add_stretch(struct activity *activity, struct stretch stretch);

/* The cost counts on processor 0, until it is moved. Trim after each series of these. */
void activity_add_cost(struct activity *activity, unsigned thread,
                       const struct procedure_cost *cost);
void activity_move_cost(struct activity *activity, const struct procedure *procedure,
                        unsigned processor, uint64_t self);
void activity_add_mode_cost(struct activity *activity, const struct procedure *procedure,
                            enum run_mode mode, uint64_t self);
/* Leaves the thread with one cost for each procedure. If there are too many in all, the smallest
 * threads lose theirs. */
void activity_trim(struct activity *activity, unsigned thread);
