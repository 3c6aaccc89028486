/* The one way to watch a machine. The profiler, the trace recorder and the input log are observers.
 * Any function may be NULL. From inside one, the registers and machine_now() are exact. */
#pragma once

#include "sim/graph.h"
#include "sim/stop.h"

/* Where an image lies in the address space. */
struct placement {
    guest_addr start, end;
    guest_addr bias;
    struct image *image;
};

/* One crossing of an edge that has a `site`. */
struct crossing {
    void *site;
    uint64_t target, sp; /* to be masked by the ISA's address_mask */
    int32_t fuel;        /* the instruction count is the log's `origin` less this */
};

/* What the probes wrote since the logs were last drained. */
struct logs {
    const uint32_t *words;
    size_t word_count;
    const struct crossing *crossings;
    size_t crossing_count;
    uint64_t origin;
};

/* Why the pc was set. Files hold these numbers. */
enum diversion {
    DIVERSION_PLAIN,   /* by the loader or the user */
    DIVERSION_HANDLER, /* a handler of a signal or exception starts, on top of the open calls */
    DIVERSION_RESUME,  /* the latest handler has ended, and what it interrupted goes on */
    DIVERSIONS
};

struct thread;

struct observer {
    /* It has a site on every call and return, and wants crossings only to know which calls are
     * open. An engine may then leave out `fuel`, and any call that has returned, with all in
     * between. */
    bool stack_only;
    struct shortcut_keeper *shortcuts; /* if not NULL, an engine may use them; see shortcuts.h */
    bool travels; /* it is the user's, and stays with the machine at machine_exchange */

    /* Puts probes on a region that is new or has changed. Observers plan in the order that they
     * were attached. Control is between regions, or has left (see `leave`). */
    void (*plan)(struct observer *self, struct region *region);
    /* The plan is about to end, as the region is to be split, given an entry, planned again or
     * dropped. Its counters still hold what they counted, and the logs have been drained. It may be
     * of another address space than the running one. */
    void (*unplan)(struct observer *self, struct region *region);

    /* Control arrives at or departs from a point other than by an edge: the start of the run,
     * rewritten code, a change by the user, or a new plan for the running region. They alternate,
     * and the point may be inside a block, even at its delay slot. A plain stop is neither. The
     * logs are drained before `leave`. When control has come out of a region by an edge and can go
     * into no other, as after a jump to nowhere, `leave` has a cursor without a block. */
    void (*enter)(struct observer *self, struct cursor at);
    void (*leave)(struct observer *self, struct cursor at);

    /* Called at least every few hundred thousand instructions and at every stop, with control at
     * `at`. At most one observer uses records, and one crossings. */
    void (*drain)(struct observer *self, const struct logs *logs, struct cursor at);

    /* The store-conditional at `at`, which is about to complete, stored nothing. */
    void (*store_failed)(struct observer *self, struct cursor at);

    /* Only for a board. A privileged instruction has completed, which may have changed the mode or
     * where addresses lead. The logs are drained just before it, and just after this call.
     * Otherwise those change only just before a `pc_set`. `ends_flow` is as stop_ends_flow. */
    void (*remapped)(struct observer *self, bool ends_flow);

    /* The privileged instruction at `at` is about to complete, and control does not go on after it.
     * If it ends its block, it crosses the edge unlogged. */
    void (*flow_ending)(struct observer *self, struct cursor at);

    /* Changes from outside the guest. Within a system call, they come between `syscall_started`
     * and `syscall_ended`, whose stop has STOP_NONE if the guest goes on. */
    void (*memory_changed)(struct observer *self, const struct memory_change *change);
    void (*register_set)(struct observer *self, const struct thread *thread, unsigned number,
                         uint64_t value);
    void (*pc_set)(struct observer *self, guest_addr from, guest_addr pc, enum diversion why);
    void (*image_placed)(struct observer *self, const struct placement *placement);
    void (*syscall_started)(struct observer *self);
    void (*syscall_ended)(struct observer *self, const struct stop *stop);
    /* The next instruction has faulted, and the kernel is about to deal with that. */
    void (*fault_taken)(struct observer *self, const struct stop *fault);
    void (*input_taken)(struct observer *self, const uint8_t *bytes, size_t size); /* by a board */

    /* The changes of threads.h, each after it is made. `start` is an `enum thread_start`, and the
     * running thread is the new one's parent. Control has left before a switch. A space goes after
     * the last of its plans has ended. */
    void (*thread_added)(struct observer *self, const struct thread *thread, unsigned start);
    void (*thread_named)(struct observer *self, const struct thread *thread);
    void (*thread_ended)(struct observer *self, const struct thread *thread);
    void (*switched)(struct observer *self, const struct thread *from);
    void (*space_gone)(struct observer *self, unsigned space);
    /* For one that `travels`: the machine is at another point of the run, or its double is. */
    void (*travelled)(struct observer *self);
    void (*segment_added)(struct observer *self, const struct segment *segment);
    void (*segment_ended)(struct observer *self, const struct segment *segment);
};
