/* Lends an engine the running thread's stack and contexts, and makes shortcuts of the crossings
 * that need nothing else. Following a shortcut does just what calls_cross would. */
#include "profiler/calls_private.h"

static struct calls *calls_of(struct shortcut_keeper *keeper)
{
    return CONTAINER_OF(keeper, struct calls, keeper);
}

static uint64_t first_key(const struct call_thread *thread)
{
    return (uint64_t)(thread->number + 1) << 32;
}

static void lend(struct shortcut_keeper *keeper, struct shortcuts *lent, uint64_t origin)
{
    struct calls *calls = calls_of(keeper);
    struct call_thread *thread = calls->running;
    /* On other processors, calls_note must hear of every change of procedure. */
    bool is_quiet = calls->processor == 0;
    *lent = (struct shortcuts){
        .table = calls->graph.shortcuts.shortcuts,
        .latest = calls->graph.shortcuts.shortcuts,
        .buckets = calls->graph.shortcuts.buckets,
        .top = top_call(thread),
        .last = &thread->stack.items[MIN(thread->stack.capacity, MAX_FRAMES) - 1],
        .context = thread->context,
        .first_key = first_key(thread),
        .charged = (int64_t)(origin - calls->charged),
        .due = is_quiet ? (int64_t)(origin - MIN(calls->due, INT64_MAX / 2)) : INT64_MAX,
        .follows_log = is_quiet,
    };
}

static void take_back(struct shortcut_keeper *keeper, const struct shortcuts *lent, uint64_t origin)
{
    struct calls *calls = calls_of(keeper);
    struct call_thread *thread = calls->running;
    thread->stack.count = (size_t)(lent->top - thread->stack.items) + 1;
    thread->context = lent->context;
    calls->charged = origin - (uint64_t)lent->charged;
}

/* Whether it takes an arc, and does no more. */
static bool only_takes_arc(const struct destination *destination, const struct open_call *top,
                           guest_addr sp)
{
    return destination->flow == FLOW_CALL ||
           (destination->is_start && !destination->arc->caller->is_resolver && is_plain_call(top) &&
            is_tail_call_plain(top, top->target, destination->target, sp));
}

static bool was_entered_before(const struct context *context)
{
    return context->calls != 1;
}

/* Many contexts are entered only once, so those get none. */
static void add_shortcut(struct calls *calls, struct destination *destination, guest_addr sp)
{
    struct call_thread *thread = calls->running;
    struct contexts *tree = &thread->tree;
    struct shortcut shortcut = {.site = destination->site,
                                .target = destination->target,
                                .from = first_key(thread) + thread->context.number,
                                .frame_target = top_call(thread)->target};
    struct shortcut_account account = {&destination->count, tree, .left = thread->context.number};
    if (destination->is_local) {
        shortcut.from = SHORTCUT_ANYWHERE;
        account.tree = NULL;
    } else if (destination->flow == FLOW_RETURN) {
        if (destination->is_odd || !was_entered_before(&tree->all.items[account.left]))
            return;
    } else {
        account.called = contexts_find(tree, thread->context, destination->arc);
        if (!account.called || !only_takes_arc(destination, top_call(thread), sp))
            return;
        shortcut.to = contexts_position(tree, tree->all.items[account.called].becomes);
    }
    shortcut_table_add(&calls->graph.shortcuts, &shortcut, account);
}

/* The shortcut is added first, so that it goes if the crossing outdates it. */
static void follow(struct shortcut_keeper *keeper, struct call_site *site, guest_addr target,
                   guest_addr sp, uint64_t now)
{
    struct calls *calls = calls_of(keeper);
    struct destination *destination = find_destination(calls, site, target);
    add_shortcut(calls, destination, sp);
    destination->count++;
    if (!destination->is_local)
        calls_change_procedure(calls, destination, sp, now);
}

struct shortcut_keeper *calls_keep_shortcuts(struct calls *calls)
{
    const struct calls_options *options = &calls->graph.options;
    if (!options->tally || options->is_system || options->focus.function || options->focus.process)
        return NULL;
    shortcut_table_init(&calls->graph.shortcuts);
    calls->keeper = (struct shortcut_keeper){lend, take_back, follow};
    return &calls->keeper;
}
