/* The inside of `struct calls`: calls.c follows one thread's control flow, calls_log.c does that
 * quickly for a whole log, and calls_threads.c keeps the threads and their costs. */
#pragma once

#include "profiler/contexts.h"

enum {
    MAX_FRAMES = 1 << 21,  /* more than fit any stack: calls past it never return */
    NO_RETURN_ADDRESS = 1, /* no instruction lies at an odd address */
};

struct open_call {
    struct call_site *site;
    guest_addr target, return_address, sp;
    struct position context; /* the caller's */
};

struct call_thread {
    /* The first is no call and has no site, but is there to be compared with. */
    ARRAY(struct open_call) stack;
    size_t handlers; /* among those */
    struct contexts tree;
    struct position context;
    size_t live_contexts; /* when the tree was last renewed */

    unsigned number;
    struct call_space *space;         /* NULL until it is known */
    struct thread_activity *activity; /* NULL without a tally */
    bool in_focus;                    /* its process is */
    bool has_ended;
};

struct calls {
    struct call_thread *running;
    unsigned processor;
    uint64_t charged;   /* contexts have had their time up to this */
    uint64_t noted;     /* and the activity up to this */
    uint64_t due;       /* time after this must be noted as soon as it is charged */
    struct map threads; /* by number */
    struct call_graph graph;
};

static inline struct open_call *top_call(const struct call_thread *thread)
{
    return &thread->stack.items[thread->stack.count - 1];
}

static inline bool is_handler(const struct open_call *call)
{
    return call->site && call->return_address == NO_RETURN_ADDRESS;
}

static inline bool is_plain_call(const struct open_call *call)
{
    return call->return_address != NO_RETURN_ADDRESS;
}

static inline void push_frame(struct call_thread *thread, struct call_site *site, guest_addr target,
                              guest_addr return_address, guest_addr sp)
{
    if (thread->stack.count < MAX_FRAMES)
        ARRAY_PUSH(thread->stack,
                   (struct open_call){site, target, return_address, sp, thread->context});
}

/* The latest frame is no handler's. */
static inline void pop_call(struct call_thread *thread)
{
    thread->context = thread->stack.items[--thread->stack.count].context;
}

static inline struct destination *find_destination(struct calls *calls, struct call_site *site,
                                                   guest_addr target)
{
    struct destination **recent = call_graph_recent(&calls->graph, site, target);
    struct destination *destination = *recent;
    if (!destination || destination->site != site || destination->target != target ||
        destination->generation != calls->graph.generation)
        destination = *recent = call_graph_destination(&calls->graph, site, target);
    return destination;
}

/* For any crossing that is not local. */
void calls_change_procedure(struct calls *calls, const struct destination *destination,
                            guest_addr sp, uint64_t now);

/* NULL before the thread has arrived anywhere, and if only the stacks are wanted. */
static inline struct callee *running_callee(const struct call_thread *thread)
{
    return thread->context.number ? thread->tree.all.items[thread->context.number].arc->callee
                                  : NULL;
}

/* Gives the activity the time up to `now`. What is not charged yet was in the present context. */
void calls_note(struct calls *calls, uint64_t now);

/* Comes before every change of context. */
static inline void calls_charge(struct calls *calls, uint64_t now)
{
    struct call_thread *thread = calls->running;
    thread->tree.all.items[thread->context.number].self += now - calls->charged;
    if (now > calls->due)
        calls_note(calls, now);
    calls->charged = now;
}

/* Adds an arc out of the present context. If the tree is full, it is first banked and cut back to
 * the contexts that are open, which get new numbers. */
uint32_t calls_add_context(struct calls *calls, struct arc *arc);
