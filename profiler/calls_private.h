/* The inside of `struct calls`: calls.c follows one thread's control flow, calls_log.c does that
 * quickly for a whole log, calls_shortcuts.c lets an engine do it, and calls_threads.c keeps the
 * threads and their costs. */
#pragma once

#include "profiler/contexts.h"

enum {
    MAX_FRAMES = 1 << 21,  /* more than fit any stack: calls past it never return */
    NO_RETURN_ADDRESS = 1, /* no instruction lies at an odd address */
};

typedef ARRAY(struct open_call) call_stack;

/* What a thread is on a board. */
struct task {
    uint32_t id, process; /* process 0 is the kernel */
    const char *name;
    uint8_t asid;          /* when it last was in user mode */
    bool has_kernel_stack; /* it was started by a return in the kernel */
};

struct call_thread {
    /* The first is no call and has no site, but is there to be compared with. */
    call_stack stack;
    size_t handlers; /* among those */
    struct contexts tree;
    struct position context;
    size_t live_contexts; /* when the tree was last renewed */

    unsigned number;
    struct call_space *space;         /* NULL until it is known */
    struct thread_activity *activity; /* NULL without a tally */
    bool in_focus;                    /* its process is */
    bool has_ended;
    enum run_mode mode;
    struct task task;
};

struct calls {
    struct call_thread *running;
    unsigned processor;
    uint64_t charged;    /* contexts have had their time up to this */
    uint64_t noted;      /* and the activity up to this */
    uint64_t due;        /* time after this must be noted as soon as it is charged */
    struct map threads;  /* by number */
    struct tasks *tasks; /* NULL but for a board */
    struct shortcut_keeper keeper;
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

static inline bool is_exception(const struct open_call *call)
{
    return is_handler(call) && call->site->transfer.exception;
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

static inline struct place locate(const struct calls *calls, guest_addr pc)
{
    return calls->graph.options.locate(calls->graph.options.context, pc);
}

static inline struct callee *callee_at(struct calls *calls, guest_addr pc)
{
    return call_graph_callee(&calls->graph, locate(calls, pc));
}

static inline struct callee *caller_of(struct calls *calls, const struct open_call *call)
{
    assert(call->site);
    return call_graph_callee(&calls->graph, call->site->transfer.from);
}

static inline void pop_frame(struct call_thread *thread)
{
    thread->handlers -= is_handler(top_call(thread));
    pop_call(thread);
}

static inline void take_arc(struct calls *calls, struct arc *arc, bool is_call)
{
    struct call_thread *thread = calls->running;
    if (!calls->graph.options.tally)
        return;
    uint32_t number = contexts_find(&thread->tree, thread->context, arc);
    if (!number)
        number = calls_add_context(calls, arc);
    thread->context = contexts_take(&thread->tree, thread->context, arc, number, is_call);
}

/* Whatever runs ends the context, so no procedure's inclusive cost is less than its own. */
static inline void calls_move_to(struct calls *calls, struct callee *callee)
{
    if (running_callee(calls->running) != callee)
        take_arc(calls, callee->arrival, false);
}

/* `kind` gives the `exception` and `mode` of its frame. */
void calls_push_handler(struct calls *calls, const struct diverted *to, struct transfer kind,
                        uint64_t now);

/* Charges and notes the time up to `now`. */
void calls_catch_up(struct calls *calls, uint64_t now);
/* Makes what it does not find. */
struct call_thread *calls_add_thread(struct calls *calls, unsigned number, unsigned space);
void calls_rename(struct calls *calls, struct call_thread *named, uint32_t id, uint32_t process,
                  const char *name, uint64_t now);
/* Banks its costs and destroys it. */
void calls_retire(struct calls *calls, struct call_thread *thread);
