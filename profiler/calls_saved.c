/* Call stacks as a checkpoint holds them: whole, with every task of a board, and with pointers to
 * images that may since have been unmapped. So they cannot leave this process; stacks.h has the
 * form for files. */
#include "profiler/calls_tasks.h"

#define PUT(out, object) buffer_put(out, &(object), sizeof(object))
#define TAKE(in, object) memcpy(&(object), reader_take(in, sizeof(object)), sizeof(object))

struct saved_call {
    struct transfer transfer;
    guest_addr target, return_address, sp;
};

static void put_calls(const call_stack *stack, size_t first, struct buffer *out)
{
    buffer_put_number(out, stack->count - first);
    for (size_t i = first; i < stack->count; i++) {
        const struct open_call *call = &stack->items[i];
        struct saved_call saved = {call->site->transfer, call->target, call->return_address,
                                   call->sp};
        PUT(out, saved);
    }
}

static void take_calls(struct call_space *space, call_stack *stack, struct reader *in)
{
    for (uint64_t depth = reader_number(in); depth; depth--) {
        struct saved_call saved;
        TAKE(in, saved);
        ARRAY_PUSH(*stack, (struct open_call){call_graph_site(space, &saved.transfer), saved.target,
                                              saved.return_address, .sp = saved.sp});
    }
}

static void take_stack(struct call_thread *thread, struct reader *in)
{
    take_calls(thread->space, &thread->stack, in);
    ARRAY_EACH (call, thread->stack)
        thread->handlers += is_handler(call);
}

static void put_tasks(const struct calls *calls, struct buffer *out)
{
    PUT(out, calls->tasks->made);
    buffer_put_number(out, calls->running->number);
    buffer_put_number(out, calls->threads.count);
    MAP_EACH (slot, calls->threads) {
        const struct call_thread *thread = slot->pointer;
        buffer_put_number(out, thread->number);
        PUT(out, thread->task);
        PUT(out, thread->mode);
        put_calls(&thread->stack, 1, out);
    }
    for (size_t i = 0; i < FORK_POINTS; i++) {
        PUT(out, calls->tasks->forks[i]);
        put_calls(&calls->tasks->forks[i].calls, 0, out);
    }
}

static void take_tasks(struct calls *calls, struct reader *in)
{
    calls_retire(calls, calls->running);
    TAKE(in, calls->tasks->made);
    uint64_t running = reader_number(in);
    for (uint64_t left = reader_number(in); left; left--) {
        struct call_thread *thread = calls_add_thread(calls, (unsigned)reader_number(in), 0);
        TAKE(in, thread->task);
        TAKE(in, thread->mode);
        take_stack(thread, in);
        if (thread->number == running)
            calls->running = thread;
        else
            tasks_set_aside(calls, thread);
    }
    for (size_t i = 0; i < FORK_POINTS; i++) {
        struct fork_point *fork = &calls->tasks->forks[i];
        TAKE(in, *fork);
        fork->calls = (call_stack){0};
        take_calls(call_graph_space(&calls->graph, 0), &fork->calls, in);
    }
}

void calls_save_stack(const struct calls *calls, unsigned thread, struct buffer *out)
{
    const struct call_thread *saved = map_get(&calls->threads, thread, 0);
    if (calls->tasks)
        put_tasks(calls, out);
    else if (saved)
        put_calls(&saved->stack, 1, out);
    else
        buffer_put_number(out, 0);
}

void calls_restore_stack(struct calls *calls, unsigned thread, unsigned space, struct reader *in)
{
    if (calls->tasks)
        take_tasks(calls, in);
    else
        take_stack(calls_add_thread(calls, thread, space), in);
}
