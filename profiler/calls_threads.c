/* The threads of `struct calls`: their lives, their time, and the banking of their costs. */
#include <inttypes.h>

#include "profiler/calls_tasks.h"
#include "sim/base/text.h"

enum {
    SHARED_CONTEXTS = 1 << 18, /* a tree is full at its share of these */
    FEWEST_CONTEXTS = 1 << 9,  /* but not before it has grown by these */
};

/* A thread's life. */

static struct call_thread *find_thread(struct calls *calls, unsigned number)
{
    struct call_thread *thread = map_get(&calls->threads, number, 0);
    if (thread)
        return thread;
    const struct calls_options *options = &calls->graph.options;
    thread = NEW(struct call_thread);
    thread->number = number;
    thread->in_focus = !options->focus.process;
    if (options->tally)
        thread->activity = activity_thread(tally_activity(options->tally), number);
    ARRAY_PUSH(thread->stack,
               (struct open_call){.return_address = NO_RETURN_ADDRESS, .sp = UINT64_MAX});
    contexts_init(&thread->tree, !options->focus.function);
    map_put(&calls->threads, number, 0, thread);
    return thread;
}

/* A thread with calls open stays where their sites are. */
static void settle_in(struct calls *calls, struct call_thread *thread, unsigned number)
{
    if (thread->space && thread->stack.count > 1)
        return;
    struct call_space *space = call_graph_space(&calls->graph, number);
    space->holders++;
    if (thread->space)
        call_graph_release(&calls->graph, thread->space);
    thread->space = space;
}

struct call_thread *calls_add_thread(struct calls *calls, unsigned number, unsigned space)
{
    struct call_thread *thread = find_thread(calls, number);
    settle_in(calls, thread, space);
    return thread;
}

static void bank_thread(struct calls *calls, struct call_thread *thread)
{
    shortcut_table_empty(&calls->graph.shortcuts);
    contexts_bank(&thread->tree, thread->in_focus ? calls->graph.options.tally : NULL,
                  thread->number);
}

static void destroy_thread(struct calls *calls, struct call_thread *thread)
{
    if (thread->space)
        call_graph_release(&calls->graph, thread->space);
    contexts_clear(&thread->tree);
    ARRAY_CLEAR(thread->stack);
    free(thread);
}

void calls_retire(struct calls *calls, struct call_thread *thread)
{
    bank_thread(calls, thread);
    map_put(&calls->threads, thread->number, 0, NULL);
    destroy_thread(calls, thread);
}

struct calls *calls_create(const struct calls_options *options)
{
    struct calls *calls = NEW(struct calls);
    calls->graph.options = *options;
    calls->running = calls_add_thread(calls, 0, 0);
    if (options->is_system)
        tasks_start(calls);
    return calls;
}

void calls_destroy(struct calls *calls)
{
    if (!calls)
        return;
    calls->graph.options.tally = NULL;
    shortcut_table_empty(&calls->graph.shortcuts);
    MAP_EACH (slot, calls->threads)
        destroy_thread(calls, slot->pointer);
    map_clear(&calls->threads);
    tasks_end(calls);
    call_graph_clear(&calls->graph);
    free(calls);
}

/* Gives `to` a tree of just the contexts that are open in `from`. It has the same stack, and may be
 * the same thread. */
static void keep_open_contexts(const struct call_thread *from, struct call_thread *to)
{
    uint32_t *numbers = alloc_zeroed(from->tree.all.count, sizeof *numbers);
    numbers[from->context.number] = true;
    ARRAY_EACH (call, from->stack)
        numbers[call->context.number] = true;
    struct contexts tree;
    contexts_copy(&from->tree, numbers, &tree);
    contexts_clear(&to->tree);
    to->tree = tree;
    to->live_contexts = tree.all.count;
    to->context = contexts_position(&tree, numbers[from->context.number]);
    ARRAY_EACH (call, to->stack)
        call->context.number = numbers[call->context.number];
    free(numbers);
}

void calls_fork(struct calls *calls, unsigned thread, unsigned space)
{
    struct call_thread *parent = calls->running, *child = find_thread(calls, thread);
    if (child->space || calls->tasks) /* it is not new, so a trace is damaged */
        return;
    settle_in(calls, child, space);
    for (size_t i = 1; i < parent->stack.count; i++) {
        struct open_call call = parent->stack.items[i];
        call.site = call_graph_site(child->space, &call.site->transfer);
        ARRAY_PUSH(child->stack, call);
    }
    child->handlers = parent->handlers;
    keep_open_contexts(parent, child);
}

void calls_end_thread(struct calls *calls, unsigned thread)
{
    if (calls->tasks)
        return;
    struct call_thread *ended = find_thread(calls, thread);
    ended->has_ended = true;
    if (ended != calls->running)
        calls_retire(calls, ended);
}

void calls_end_space(struct calls *calls, unsigned space)
{
    call_graph_end_space(&calls->graph, space);
}

/* Time travel. */

void calls_forget_threads(struct calls *calls)
{
    assert(!calls->graph.options.tally);
    MAP_EACH (slot, calls->threads)
        destroy_thread(calls, slot->pointer);
    map_clear(&calls->threads);
    calls->running = find_thread(calls, 0);
    calls->charged = calls->noted = calls->due = 0;
    if (calls->tasks) {
        tasks_end(calls);
        tasks_start(calls);
    }
}

/* Time. */

bool calls_are_in_focus(const struct calls *calls)
{
    const struct call_thread *thread = calls->running;
    return thread->in_focus && thread->tree.all.items[thread->context.number].in_focus;
}

/* On processor 0, in the first mode and with no focus, the activity needs to hear only of the
 * timeline's slots. */
void calls_note(struct calls *calls, uint64_t now)
{
    const struct calls_options *options = &calls->graph.options;
    struct callee *callee = running_callee(calls->running);
    uint64_t start = calls->noted;
    calls->noted = now;
    calls->due = 0;
    if (start >= now || !callee || !calls_are_in_focus(calls))
        return;
    uint64_t slot_end =
        activity_add_stretch(tally_activity(options->tally),
                             (struct stretch){calls->running->activity, calls->processor,
                                              callee->procedure, start, now, calls->running->mode});
    if (calls->running->mode != RUN_KERNEL) {
        callee->self_in[calls->running->mode] += now - start;
    } else if (calls->processor) {
        if (!callee->self_on)
            callee->self_on = alloc_zeroed(MACHINE_MAX_PROCESSORS, sizeof *callee->self_on);
        callee->self_on[calls->processor] += now - start;
    } else if (!options->focus.function) {
        calls->due = slot_end;
    }
}

void calls_catch_up(struct calls *calls, uint64_t now)
{
    calls_charge(calls, now);
    calls_note(calls, now);
    calls->due = 0;
}

void calls_switch(struct calls *calls, unsigned thread, unsigned space, unsigned processor,
                  uint64_t now)
{
    assert(processor < MACHINE_MAX_PROCESSORS);
    if (calls->tasks)
        return;
    calls_catch_up(calls, now);
    struct call_thread *from = calls->running;
    calls->running = find_thread(calls, thread);
    calls->processor = processor;
    settle_in(calls, calls->running, space);
    if (from->has_ended && from != calls->running)
        calls_retire(calls, from);
}

bool focus_has_process(const struct focus *focus, uint32_t id, const char *name)
{
    char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%" PRIu32, id);
    return !focus->process || strcmp(focus->process, number) == 0 ||
           strcmp(focus->process, text_base_name(name)) == 0;
}

void calls_name_thread(struct calls *calls, unsigned thread, uint32_t id, uint32_t process,
                       const char *name, uint64_t now)
{
    if (!calls->tasks)
        calls_rename(calls, find_thread(calls, thread), id, process, name, now);
}

void calls_rename(struct calls *calls, struct call_thread *named, uint32_t id, uint32_t process,
                  const char *name, uint64_t now)
{
    if (!named->activity)
        return;
    named->activity->id = id;
    named->activity->process = process;
    snprintf(named->activity->name, sizeof named->activity->name, "%s", name);
    bool in_focus = focus_has_process(&calls->graph.options.focus, process, name);
    if (in_focus == named->in_focus)
        return;
    calls_catch_up(calls, now);
    bank_thread(calls, named);
    named->in_focus = in_focus;
}

/* Costs. */

uint32_t calls_add_context(struct calls *calls, struct arc *arc)
{
    struct call_thread *thread = calls->running;
    size_t room = MAX(SHARED_CONTEXTS / calls->threads.count, FEWEST_CONTEXTS);
    if (thread->tree.all.count > 2 * thread->live_contexts + room) {
        bank_thread(calls, thread);
        keep_open_contexts(thread, thread);
        uint32_t open = contexts_find(&thread->tree, thread->context, arc);
        if (open)
            return open;
    }
    return contexts_add(&thread->tree, thread->context.number, arc);
}

void calls_bank(struct calls *calls, uint64_t now)
{
    calls_catch_up(calls, now);
    MAP_EACH (slot, calls->threads) {
        struct call_thread *thread = slot->pointer;
        bank_thread(calls, thread);
        if (thread->has_ended && thread->space)
            call_graph_bank_space(&calls->graph, thread->space);
    }
    call_graph_bank(&calls->graph);
}

/* Backtraces. */

static const struct call_thread *thread_shown(const struct calls *calls, unsigned thread)
{
    return calls->tasks ? calls->running : map_get(&calls->threads, thread, 0);
}

size_t calls_depth_of(const struct calls *calls, unsigned thread)
{
    const struct call_thread *found = thread_shown(calls, thread);
    return found ? found->stack.count - 1 : 0;
}

struct frame calls_frame_of(const struct calls *calls, unsigned thread, size_t index)
{
    assert(index < calls_depth_of(calls, thread));
    const struct open_call *call = top_call(thread_shown(calls, thread)) - index;
    const struct transfer *transfer = &call->site->transfer;
    return (struct frame){transfer->pc,     transfer->next, call->sp,
                          is_handler(call), call->target,   is_exception(call)};
}

size_t calls_depth(const struct calls *calls)
{
    return calls_depth_of(calls, calls->running->number);
}

struct frame calls_frame(const struct calls *calls, size_t index)
{
    return calls_frame_of(calls, calls->running->number, index);
}
