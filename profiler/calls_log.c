/* Follows a run's log of crossings. Much of a profiled run's time is spent here. */
#include "profiler/calls_private.h"

enum { BATCH = 128 };

/* A crossing that is not local. */
struct change {
    const struct destination *destination;
    guest_addr sp;
    uint64_t now;
};

/* One that cannot be a step in lazy binding. */
static bool is_plain_tail_call(const struct destination *destination, const struct open_call *top,
                               guest_addr sp)
{
    return destination->is_tail_call && top->return_address != destination->target && top->site &&
           top[-1].sp != sp && !destination->arc->caller->is_resolver;
}

/* What calls_change_procedure does, with the thread's state in registers, for as long as there come
 * only plain calls and tail calls into known contexts and plain returns. Returns the first change
 * that it leaves.
 */
static const struct change *make_plain_changes(struct calls *calls, const struct change *change,
                                               const struct change *end)
{
    struct call_thread *thread = calls->running;
    const struct contexts tree = thread->tree;
    struct open_call *top = top_call(thread);
    struct position at = thread->context;
    uint64_t charged = calls->charged;
    for (; change < end; change++) {
        const struct destination *destination = change->destination;
        tree.all.items[at.number].self += change->now - charged;
        charged = change->now;
        if (destination->flow == FLOW_CALL) {
            uint32_t number = contexts_find(&tree, at, destination->arc);
            if (!number)
                break;
            *++top = (struct open_call){destination->site, destination->target, destination->next,
                                        change->sp, at};
            at = contexts_take(&tree, at, destination->arc, number, true);
        } else if (top->return_address == destination->target && top->sp == change->sp &&
                   !destination->is_odd) {
            at = top--->context;
        } else if (is_plain_tail_call(destination, top, change->sp)) {
            uint32_t number = contexts_find(&tree, at, destination->arc);
            if (!number)
                break;
            at = contexts_take(&tree, at, destination->arc, number, true);
        } else {
            break;
        }
    }
    thread->stack.count = (size_t)(top - thread->stack.items) + 1;
    thread->context = at;
    calls->charged = charged;
    return change;
}

static void make_changes(struct calls *calls, const struct change *change, const struct change *end)
{
    while (change < end) {
        const struct call_thread *thread = calls->running;
        size_t room = MIN(thread->stack.capacity, MAX_FRAMES) - thread->stack.count;
        if (end[-1].now <= calls->due)
            change = make_plain_changes(calls, change, change + MIN(room, (size_t)(end - change)));
        if (change == end)
            break;
        calls_change_procedure(calls, change->destination, change->sp, change->now);
        change++;
    }
}

/* In two passes. The lookups do not depend on each other or on any branch that is hard to predict,
 * so the host overlaps their cache misses. */
static void charge_log(struct calls *calls, const struct logs *logs, guest_addr mask)
{
    uint64_t origin = logs->origin;
    for (size_t first = 0; first < logs->crossing_count; first += BATCH) {
        struct change changes[BATCH], *next = changes;
        const struct crossing *crossing = logs->crossings + first;
        const struct crossing *end = crossing + MIN(BATCH, logs->crossing_count - first);
        for (; crossing < end; crossing++) {
            struct destination *destination =
                find_destination(calls, crossing->site, crossing->target & mask);
            destination->count++;
            *next = (struct change){destination, crossing->sp & mask,
                                    origin - (uint64_t)crossing->fuel};
            next += !destination->is_local;
        }
        make_changes(calls, changes, next);
    }
}

/* For the stack alone, a plain call or return needs no destination. */
static void follow_log(struct calls *calls, const struct logs *logs, guest_addr mask)
{
    for (size_t i = 0; i < logs->crossing_count; i++) {
        struct call_thread *thread = calls->running;
        struct call_site *site = logs->crossings[i].site;
        guest_addr target = logs->crossings[i].target & mask, sp = logs->crossings[i].sp & mask;
        const struct open_call *top = top_call(thread);
        if (site->transfer.flow == FLOW_CALL)
            push_frame(thread, site, target, site->transfer.next, sp);
        else if (site->transfer.flow == FLOW_RETURN && top->return_address == target &&
                 is_plain_call(top) && (top->sp == sp || !calls->tasks))
            pop_call(thread);
        else
            calls_cross(calls, site, target, sp, calls->charged);
    }
}

void calls_cross_log(struct calls *calls, const struct logs *logs, guest_addr mask)
{
    if (calls->graph.options.tally)
        charge_log(calls, logs, mask);
    else
        follow_log(calls, logs, mask);
}
