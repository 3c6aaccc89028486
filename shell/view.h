/* A machine as one of its threads sees it, whether or not that is the one that runs. */
#pragma once

#include "sim/machine.h"

struct view {
    struct machine *machine;
    const struct thread *thread; /* it is running, or has not ended */
};

static inline struct view view_running(struct machine *machine)
{
    return (struct view){machine, machine_thread(machine)};
}

static inline const struct isa *view_isa(struct view view)
{
    return machine_isa(view.machine);
}

static inline const struct cpu *view_cpu(struct view view)
{
    return machine_cpu_of(view.machine, view.thread);
}

static inline struct memory *view_memory(struct view view)
{
    return machine_memory_of(view.machine, view.thread);
}

static inline struct place view_place(struct view view, guest_addr address)
{
    return machine_place_in(view.machine, view.thread->space, address);
}

static inline const struct placement *view_placements(struct view view, size_t *count)
{
    return machine_placements_in(view.machine, view.thread->space, count);
}

/* The number by which the user knows a thread. */
static inline unsigned view_thread_id(struct view view)
{
    return view.thread->number + 1;
}

/* Moves on to the next thread that can be looked at; to the first if `thread` is NULL. */
static inline bool view_next_thread(struct view *view)
{
    for (size_t number = view->thread ? view->thread->number + 1 : 0;
         number < machine_thread_count(view->machine); number++) {
        view->thread = machine_thread_at(view->machine, (unsigned)number);
        if (!view->thread->ended || view->thread == machine_thread(view->machine))
            return true;
    }
    return false;
}
