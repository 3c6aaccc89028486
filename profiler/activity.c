#include "profiler/activity.h"

#include <string.h>

enum { COSTS_KEPT_BY_A_TRIM = ACTIVITY_MOST_COSTS / 4 * 3 };

void activity_reset(struct activity *activity)
{
    MAP_EACH (slot, activity->threads) {
        struct thread_activity *thread = slot->pointer;
        ARRAY_CLEAR(thread->costs);
        thread->instructions = 0;
        memset(thread->in_mode, 0, sizeof thread->in_mode);
        thread->costs_dropped = false;
    }
    map_clear_and_free(&activity->self);
    map_clear_and_free(&activity->modes);
    for (unsigned i = 0; i < MACHINE_MAX_PROCESSORS; i++)
        free(activity->slots[i]);
    *activity = (struct activity){.threads = activity->threads};
}

void activity_clear(struct activity *activity)
{
    activity_reset(activity);
    map_clear_and_free(&activity->threads);
}

struct thread_activity *activity_thread(struct activity *activity, unsigned number)
{
    struct thread_activity *thread = map_get(&activity->threads, number, 0);
    if (!thread) {
        thread = NEW(struct thread_activity);
        thread->number = number;
        map_put(&activity->threads, number, 0, thread);
    }
    return thread;
}

/* The timeline. */

static void add_to_slot(struct slot *slot, struct slot later)
{
    if (slot->instructions)
        slot->instructions += later.instructions;
    else
        *slot = later;
}

static void double_step(struct activity *activity)
{
    activity->step_bits++;
    for (unsigned processor = 0; processor < MACHINE_MAX_PROCESSORS; processor++) {
        struct slot *slots = activity->slots[processor];
        for (size_t i = 1; slots && i < ACTIVITY_MOST_SLOTS; i++) {
            add_to_slot(&slots[i / 2], slots[i]);
            slots[i] = (struct slot){0};
        }
    }
}

uint64_t activity_add_stretch(struct activity *activity, struct stretch stretch)
{
    assert(stretch.start < stretch.end && stretch.processor < MACHINE_MAX_PROCESSORS);
    struct thread_activity *thread = stretch.thread;
    thread->start = thread->instructions ? thread->start : stretch.start;
    thread->end = stretch.end;
    thread->instructions += stretch.end - stretch.start;
    thread->in_mode[stretch.mode] += stretch.end - stretch.start;

    activity->start = activity->has_started ? activity->start : stretch.start;
    activity->has_started = true;
    struct slot **slots = &activity->slots[stretch.processor];
    if (!*slots)
        *slots = alloc_zeroed(ACTIVITY_MOST_SLOTS, sizeof **slots);
    uint64_t at = stretch.start - activity->start, end = stretch.end - activity->start;
    while ((end - 1) >> activity->step_bits >= ACTIVITY_MOST_SLOTS)
        double_step(activity);

    uint64_t last_in_slot = at;
    while (at < end) {
        last_in_slot = at | ((UINT64_C(1) << activity->step_bits) - 1);
        uint64_t length = MIN(last_in_slot, end - 1) - at + 1;
        add_to_slot(&(*slots)[at >> activity->step_bits],
                    (struct slot){length, thread, stretch.procedure});
        at += length;
    }
    return activity->start + last_in_slot + 1;
}

/* Costs. */

static void add_self(struct map *costs, const struct procedure *procedure, unsigned key,
                     uint64_t self)
{
    if (!self)
        return;
    struct procedure_cost *cost = map_get(costs, (uintptr_t)procedure, key);
    if (!cost) {
        cost = NEW(struct procedure_cost);
        cost->procedure = procedure;
        map_put(costs, (uintptr_t)procedure, key, cost);
    }
    cost->self += self;
}

void activity_add_cost(struct activity *activity, unsigned thread,
                       const struct procedure_cost *cost)
{
    add_self(&activity->self, cost->procedure, 0, cost->self);
    struct thread_activity *own = activity_thread(activity, thread);
    if (own->costs_dropped)
        return;
    ARRAY_PUSH(own->costs, *cost);
    activity->cost_count++;
}

void activity_move_cost(struct activity *activity, const struct procedure *procedure,
                        unsigned processor, uint64_t self)
{
    add_self(&activity->self, procedure, 0, -self);
    add_self(&activity->self, procedure, processor, self);
}

void activity_add_mode_cost(struct activity *activity, const struct procedure *procedure,
                            enum run_mode mode, uint64_t self)
{
    add_self(&activity->modes, procedure, mode, self);
}

static int compare_costs(const void *left, const void *right)
{
    const struct procedure_cost *a = left, *b = right;
    return COMPARE((uintptr_t)a->procedure, (uintptr_t)b->procedure);
}

static void absorb_cost(void *kept, void *repeat)
{
    struct procedure_cost *a = kept, *b = repeat;
    a->calls += b->calls;
    a->self += b->self;
    a->inclusive += b->inclusive;
}

/* The smallest first, and of equals the latest. */
static int compare_sizes(const void *left, const void *right)
{
    const struct thread_activity *const *a = left, *const *b = right;
    int order = COMPARE((*a)->instructions, (*b)->instructions);
    return order ? order : COMPARE((*b)->number, (*a)->number);
}

static void drop_costs(struct activity *activity)
{
    ARRAY(struct thread_activity *) threads = {0};
    MAP_EACH (slot, activity->threads)
        if (((struct thread_activity *)slot->pointer)->costs.count)
            ARRAY_PUSH(threads, slot->pointer);
    ARRAY_SORT(threads, compare_sizes);
    for (size_t i = 0; i + 1 < threads.count && activity->cost_count > COSTS_KEPT_BY_A_TRIM; i++) {
        activity->cost_count -= threads.items[i]->costs.count;
        ARRAY_CLEAR(threads.items[i]->costs);
        threads.items[i]->costs_dropped = true;
    }
    ARRAY_CLEAR(threads);
}

void activity_trim(struct activity *activity, unsigned thread)
{
    struct thread_activity *own = activity_thread(activity, thread);
    activity->cost_count -= own->costs.count;
    ARRAY_COMBINE(own->costs, compare_costs, absorb_cost);
    activity->cost_count += own->costs.count;
    if (activity->cost_count > ACTIVITY_MOST_COSTS)
        drop_costs(activity);
}
