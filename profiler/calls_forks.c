/* On a board, a child of `fork` first runs long after its parent has gone on. So the calls that
 * were open at recent system calls are kept, and the child is known by returning from one of those.
 */
#include "profiler/calls_tasks.h"

enum { MOST_KEPT_CALLS = 1 << 10 };

struct fork_point *forks_find(const struct calls *calls, guest_addr pc, guest_addr sp)
{
    struct tasks *tasks = calls->tasks;
    for (uint32_t age = 1; age <= MIN(tasks->made.forks, FORK_POINTS); age++) {
        struct fork_point *fork = &tasks->forks[(tasks->made.forks - age) % FORK_POINTS];
        if (fork->pc == pc && fork->sp == sp)
            return fork;
    }
    return NULL;
}

bool forks_have_pc(const struct calls *calls, guest_addr pc)
{
    for (size_t i = 0; i < FORK_POINTS; i++)
        if (calls->tasks->forks[i].pc == pc)
            return true;
    return false;
}

void forks_note(struct calls *calls, guest_addr pc, guest_addr sp)
{
    const struct call_thread *thread = calls->running;
    struct fork_point *fork = forks_find(calls, pc, sp);
    if (!fork)
        fork = &calls->tasks->forks[calls->tasks->made.forks++ % FORK_POINTS];
    fork->pc = pc;
    fork->sp = sp;
    fork->name = thread->task.name;
    fork->calls.count = 0;
    for (size_t i = 1; i < MIN(thread->stack.count - 1, MOST_KEPT_CALLS); i++)
        ARRAY_PUSH(fork->calls, thread->stack.items[i]);
}

/* What lies between a callee and the next caller was a tail call. */
static void reach(struct calls *calls, struct callee *callee)
{
    struct callee *running = running_callee(calls->running);
    if (running != callee)
        take_arc(calls, call_graph_arc(&calls->graph, running, callee), false);
}

void forks_reopen(struct calls *calls, const struct fork_point *fork)
{
    struct call_thread *thread = calls->running;
    ARRAY_EACH (call, fork->calls) {
        reach(calls, caller_of(calls, call));
        thread->handlers += is_handler(call);
        push_frame(thread, call->site, call->target, call->return_address, call->sp);
        const struct destination *known =
            map_get(&call->site->space->destinations, (uintptr_t)call->site, call->target);
        if (known)
            take_arc(calls, known->arc, false);
    }
}
