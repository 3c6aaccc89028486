/* The inside of `struct calls`: calls.c follows one thread's control flow, and calls_threads.c
 * keeps the threads and their costs. */
#pragma once

#include "profiler/contexts.h"

/* No instruction lies at an odd address. */
enum { NO_RETURN_ADDRESS = 1 };

struct open_call {
    struct call_site *site;
    guest_addr target, return_address, sp;
    uint32_t context; /* the caller's */
};

struct call_thread {
    /* The first is no call and has no site, but is there to be compared with. */
    ARRAY(struct open_call) stack;
    size_t handlers; /* among those */
    struct contexts tree;
    uint32_t context;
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

/* NULL before the thread has arrived anywhere, and if only the stacks are wanted. */
static inline struct callee *running_callee(const struct call_thread *thread)
{
    return thread->context ? thread->tree.all.items[thread->context].arc->callee : NULL;
}

/* Gives the activity the time up to `now`. What is not charged yet was in the present context. */
void calls_note(struct calls *calls, uint64_t now);

/* Comes before every change of context. */
static inline void calls_charge(struct calls *calls, uint64_t now)
{
    struct call_thread *thread = calls->running;
    thread->tree.all.items[thread->context].self += now - calls->charged;
    if (now > calls->due)
        calls_note(calls, now);
    calls->charged = now;
}

/* Adds an arc out of the present context. If the tree is full, it is first banked and cut back to
 * the contexts that are open, which get new numbers. */
struct context *calls_add_context(struct calls *calls, struct arc *arc);
