#include "profiler/stacks.h"

#include "profiler/calls_private.h"
#include "sim/base/archive.h"

static void archive_call(struct archive *archive, struct open_call *call, struct transfer *transfer,
                         guest_addr mask)
{
    ARCHIVE_UP_TO(archive, transfer->pc, mask);
    ARCHIVE_UNSIGNED(archive, call->return_address);
    ARCHIVE_UP_TO(archive, call->sp, mask);
    ARCHIVE_UP_TO(archive, call->target, mask);
    ARCHIVE_UNSIGNED(archive, transfer->exception);
    ARCHIVE_UP_TO(archive, transfer->mode, RUN_MODES - 1);
}

void stacks_save(const struct calls *calls, const struct machine *machine, struct buffer *stacks)
{
    struct archive archive = {.out = *stacks};
    for (unsigned i = 0; i < machine_thread_count(machine); i++) {
        if (!machine_holds_thread(machine, machine_thread_at(machine, i)))
            continue;
        const struct call_thread *thread =
            calls->tasks ? calls->running : map_get(&calls->threads, i, 0);
        archive_number(&archive, thread ? thread->mode : 0, RUN_MODES - 1);
        size_t depth = archive_count(&archive, calls_depth_of(calls, i));
        for (size_t at = 1; thread && at <= depth; at++) {
            struct open_call call = thread->stack.items[at];
            struct transfer transfer = call.site->transfer;
            archive_call(&archive, &call, &transfer, UINT64_MAX);
        }
    }
    *stacks = archive.out;
}

static void enter(struct calls *calls, struct place place)
{
    struct callee *from = running_callee(calls->running);
    struct callee *to = call_graph_callee(&calls->graph, place);
    if (from != to)
        take_arc(calls, call_graph_arc(&calls->graph, from, to), false);
}

static void restore_calls(struct archive *archive, struct calls *calls,
                          const struct machine *machine, unsigned space)
{
    struct call_thread *thread = calls->running;
    enum run_mode mode = archive_number(archive, 0, RUN_MODES - 1);
    thread->mode = calls->tasks ? mode : thread->mode;
    for (size_t left = archive_number(archive, 0, MAX_FRAMES - 1); left; left--) {
        struct open_call call = {0};
        struct transfer transfer = {.space = space};
        archive_call(archive, &call, &transfer, machine_isa(machine)->address_mask);
        if (!archive_is_good(archive))
            return;
        transfer.flow = is_plain_call(&call) ? FLOW_CALL : FLOW_NEXT;
        transfer.next = is_plain_call(&call) ? call.return_address : transfer.pc;
        transfer.from = machine_place_in(machine, space, transfer.pc);
        enter(calls, transfer.from);
        push_frame(thread, call_graph_site(thread->space, &transfer), call.target,
                   call.return_address, call.sp);
        thread->handlers += !is_plain_call(&call);
        enter(calls, machine_place_in(machine, space, call.target));
    }
}

void stacks_restore(struct calls *calls, const struct machine *machine, const struct buffer *stacks)
{
    struct archive archive = {.reads = true, .in = reader_of(stacks)};
    struct call_thread *running = calls->running;
    for (unsigned i = 0; i < machine_thread_count(machine); i++) {
        const struct thread *thread = machine_thread_at(machine, i);
        if (!machine_holds_thread(machine, thread))
            continue;
        calls->running = calls->tasks ? running : calls_add_thread(calls, i, thread->space);
        restore_calls(&archive, calls, machine, thread->space);
    }
    calls->running = running;
}
