/* Follows the running thread's control flow, on its stack and in its tree of contexts. A tail call
 * moves to a context below the present one, which lasts until the frame that it was made in
 * returns. */
#include "profiler/calls_tasks.h"

enum { MAX_SEARCH = 64 }; /* frames with one stack pointer that a return may skip */

struct call_site *calls_site(struct calls *calls, const struct transfer *transfer)
{
    return call_graph_site(call_graph_space(&calls->graph, transfer->space), transfer);
}

void calls_forget_places(struct calls *calls)
{
    calls->graph.generation++;
    shortcut_table_empty(&calls->graph.shortcuts);
}

/* Pushing and popping. */

static inline void push_call(struct calls *calls, const struct destination *destination,
                             guest_addr sp)
{
    push_frame(calls->running, destination->site, destination->target, destination->next, sp);
    take_arc(calls, destination->arc, true);
}

/* Leaving frames other than by returning. */

/* There a stack pointer says nothing of the frames below an exception's, and may be another task's.
 */
static bool is_in_kernel(const struct calls *calls)
{
    return calls->tasks && calls->running->mode != RUN_USER;
}

/* Pops the latest handler, and returns the procedure that it interrupted. */
static struct callee *end_handler(struct calls *calls)
{
    struct call_thread *thread = calls->running;
    while (!is_handler(top_call(thread)))
        pop_call(thread);
    struct callee *interrupted = caller_of(calls, top_call(thread));
    pop_frame(thread);
    return interrupted;
}

/* Control has come to `pc` in `callee` by no plain call or return, as with longjmp. Calls made from
 * below the stack pointer are over. So is one made from this very frame, and those after it. */
static void unwind(struct calls *calls, const struct callee *callee, guest_addr pc, guest_addr sp)
{
    struct call_thread *thread = calls->running;
    while (top_call(thread)->sp < sp && !is_exception(top_call(thread)))
        pop_frame(thread);
    size_t over = 0;
    for (size_t i = 1; i < MIN(thread->stack.count, MAX_SEARCH + 1); i++) {
        const struct open_call *call = &thread->stack.items[thread->stack.count - i];
        if (call->sp != sp || is_handler(call))
            break;
        if (call->return_address == pc || (!over && caller_of(calls, call) == callee))
            over = i;
        if (call->return_address == pc)
            break;
    }
    while (over--)
        pop_call(thread);
}

/* Control goes back to an open procedure. On one stack that is never below the latest call. So a
 * handler runs on a stack of its own at a higher address, and this leaves it. */
static void leave_higher_stacks(struct calls *calls, const struct callee *callee, guest_addr sp)
{
    while (!is_in_kernel(calls) && calls->running->handlers && sp < top_call(calls->running)->sp)
        if (end_handler(calls) == callee)
            break;
}

/* Whether a jump goes back to a procedure that a handler has interrupted, as a longjmp may, and not
 * just to another piece of the running function. */
static bool is_interrupted(struct calls *calls, const struct callee *callee)
{
    const struct open_call *call = top_call(calls->running);
    if (!calls->running->handlers || callee_at(calls, call->target) == callee)
        return false;
    while (!is_handler(call))
        call--;
    while (call->site && caller_of(calls, call) != callee)
        call--;
    return call->site != NULL;
}

/* A return that is not to the latest call's return address. */
static void return_elsewhere(struct calls *calls, struct callee *callee, guest_addr pc,
                             guest_addr sp)
{
    struct call_thread *thread = calls->running;
    leave_higher_stacks(calls, callee, sp);
    unwind(calls, callee, pc, sp);
    /* The handler has returned to the code that will end it. */
    if (is_handler(top_call(thread)) && top_call(thread)->sp == sp)
        thread->context = top_call(thread)->context;
    calls_move_to(calls, callee);
}

/* Jumps between procedures. */

/* A lazy-binding stub calls the loader without a frame of its own, and the loader jumps on to the
 * function, which returns to the stub's caller. Neither of the two is waiting for it. */
static bool is_lazy_binding(struct calls *calls, guest_addr sp)
{
    const struct open_call *top = top_call(calls->running);
    return top->sp == sp && is_plain_call(top) && top[-1].sp == sp && is_plain_call(top - 1) &&
           callee_at(calls, top->target)->procedure->image != top->site->transfer.from.image;
}

/* Other stubs do not call the loader: they go back to the head of their table, which jumps there.
 */
static void note_resolver(struct calls *calls, const struct destination *destination)
{
    const struct open_call *top = top_call(calls->running);
    const struct arc *arc = destination->arc;
    if (!arc->callee->is_resolver && is_plain_call(top) &&
        destination->site->transfer.pc < top->target &&
        procedure_is_linkage_table(arc->caller->procedure) &&
        procedure_is_linkage_table(callee_at(calls, top->target)->procedure)) {
        arc->callee->is_resolver = true;
        shortcut_table_empty(&calls->graph.shortcuts);
    }
}

/* The latest call reached a stub, and is now made again to the function that it was meant for. */
static void call_again(struct calls *calls, guest_addr target, guest_addr sp)
{
    struct call_site *site = top_call(calls->running)->site;
    pop_call(calls->running);
    push_call(calls, call_graph_destination(&calls->graph, site, target), sp);
}

static void jump(struct calls *calls, const struct destination *destination, guest_addr sp)
{
    struct arc *arc = destination->arc;
    bool indirect = destination->site->transfer.indirect;
    if (indirect)
        note_resolver(calls, destination);
    if (indirect && arc->caller->is_resolver && is_plain_call(top_call(calls->running))) {
        call_again(calls, destination->target, sp);
    } else if (indirect && is_lazy_binding(calls, sp)) {
        pop_call(calls->running);
        call_again(calls, destination->target, sp);
    } else if (destination->is_start) {
        take_arc(calls, arc, true);
    } else {
        if (indirect && is_interrupted(calls, arc->callee))
            leave_higher_stacks(calls, arc->callee, sp);
        unwind(calls, arc->callee, destination->target, sp);
        if (running_callee(calls->running) != arc->callee)
            take_arc(calls, arc, false);
    }
}

/* Crossings. */

void calls_change_procedure(struct calls *calls, const struct destination *destination,
                            guest_addr sp, uint64_t now)
{
    calls_charge(calls, now);
    const struct open_call *top = top_call(calls->running);
    if (destination->flow == FLOW_CALL) {
        push_call(calls, destination, sp);
    } else if (destination->flow == FLOW_RETURN && is_in_kernel(calls) &&
               (top->return_address != destination->target || top->sp != sp)) {
        tasks_return_elsewhere(calls, destination->arc->callee, destination->target, sp, now);
        calls_move_to(calls, destination->arc->callee);
    } else if (top->return_address == destination->target && is_plain_call(top)) {
        pop_call(calls->running);
        if (destination->is_odd)
            calls_move_to(calls, destination->arc->callee);
    } else if (destination->flow == FLOW_RETURN) {
        return_elsewhere(calls, destination->arc->callee, destination->target, sp);
    } else {
        jump(calls, destination, sp);
    }
}

void calls_cross(struct calls *calls, struct call_site *site, guest_addr target, guest_addr sp,
                 uint64_t now)
{
    struct destination *destination = find_destination(calls, site, target);
    destination->count += calls_are_in_focus(calls);
    if (!destination->is_local)
        calls_change_procedure(calls, destination, sp, now);
}

/* Breaks in flow. */

void calls_arrive(struct calls *calls, guest_addr pc, guest_addr sp, uint64_t now)
{
    struct callee *callee = callee_at(calls, pc);
    if (running_callee(calls->running) == callee)
        return;
    calls_charge(calls, now);
    const struct open_call *top = top_call(calls->running);
    if (!top->site || callee_at(calls, top->target) != callee)
        unwind(calls, callee, pc, sp);
    if (calls->tasks)
        tasks_arrive(calls, pc);
    else
        calls_move_to(calls, callee);
}

void calls_push_handler(struct calls *calls, const struct diverted *to, struct transfer kind,
                        uint64_t now)
{
    struct call_thread *thread = calls->running;
    bool follows_syscall = kind.exception == 1 + CLASS_SYSCALL; /* which may end its procedure */
    struct transfer transfer = {.flow = FLOW_NEXT,
                                .from =
                                    locate(calls, to->from - (follows_syscall ? INSN_BYTES : 0)),
                                .pc = to->from,
                                .next = to->from,
                                .exception = kind.exception,
                                .mode = kind.mode};
    struct callee *caller = call_graph_callee(&calls->graph, transfer.from);
    calls_charge(calls, now);
    calls_move_to(calls, caller);
    thread->handlers += thread->stack.count < MAX_FRAMES;
    push_frame(thread, call_graph_site(thread->space, &transfer), to->pc, NO_RETURN_ADDRESS,
               to->sp);
    take_arc(calls, call_graph_arc(&calls->graph, caller, callee_at(calls, to->pc)), true);
}

void calls_divert(struct calls *calls, enum diversion why, const struct diverted *to, uint64_t now)
{
    if (calls->tasks) {
        tasks_divert(calls, why, to, now);
    } else if (why == DIVERSION_HANDLER) {
        calls_push_handler(calls, to, (struct transfer){0}, now);
    } else if (why == DIVERSION_RESUME) {
        calls_charge(calls, now);
        if (!calls->running->handlers || end_handler(calls) != callee_at(calls, to->pc))
            calls_arrive(calls, to->pc, to->sp, now);
    }
}
