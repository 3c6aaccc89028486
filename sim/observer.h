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

struct observer {
    /* It has a site on every call and return, and wants crossings only to know which calls are
     * open. An engine may then leave out `fuel`, and any call that has returned, with all in
     * between. */
    bool stack_only;

    /* Puts probes on a region that is new or has changed. Observers plan in the order that they
     * were attached. Control is between regions, or has left (see `leave`). */
    void (*plan)(struct observer *self, struct region *region);
    /* The plan is about to end, as the region is to be split, given an entry, planned again or
     * dropped. Its counters still hold what they counted, and the logs have been drained. */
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

    /* Changes from outside the guest. Within a system call, they come between `syscall_started`
     * and `syscall_ended`, whose stop has STOP_NONE if the guest goes on. */
    void (*memory_changed)(struct observer *self, const struct memory_change *change);
    void (*register_set)(struct observer *self, unsigned number, uint64_t value);
    void (*pc_set)(struct observer *self, guest_addr pc);
    void (*image_placed)(struct observer *self, const struct placement *placement);
    void (*syscall_started)(struct observer *self);
    void (*syscall_ended)(struct observer *self, const struct stop *stop);
};
