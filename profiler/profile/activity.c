/* Makes a profile's threads and processors from a tally's activity. */
#include "profiler/profile/threads.h"

#include <string.h>

static int compare_threads(const void *left, const void *right)
{
    const struct profile_thread *a = left, *b = right;
    return COMPARE(a->number, b->number);
}

static void copy_threads(struct profile *profile, const struct activity *activity)
{
    MAP_EACH (slot, activity->threads) {
        const struct thread_activity *thread = slot->pointer;
        if (!thread->instructions)
            continue;
        struct profile_thread copy = {.number = thread->number,
                                      .id = thread->id,
                                      .process_id = thread->process,
                                      .name = alloc_string(thread->name),
                                      .start = thread->start,
                                      .end = thread->end,
                                      .instructions = thread->instructions};
        memcpy(copy.in_mode, thread->in_mode, sizeof copy.in_mode);
        ARRAY_EACH (cost, thread->costs)
            ARRAY_PUSH(copy.costs,
                       (struct profile_cost){profile_procedure_from_run(profile, cost->procedure),
                                             cost->calls, cost->self, cost->inclusive});
        profile_combine_costs(&copy.costs);
        ARRAY_PUSH(profile->threads, copy);
    }
    ARRAY_SORT(profile->threads, compare_threads);
}

static struct profile_slot copy_slot(const struct profile *profile, const struct slot *slot)
{
    if (!slot || !slot->instructions)
        return (struct profile_slot){0};
    struct profile_thread key = {.number = slot->thread->number};
    return (struct profile_slot){
        slot->instructions,
        bsearch(&key, profile->threads.items, profile->threads.count, sizeof key, compare_threads),
        profile_procedure_from_run(profile, slot->procedure)};
}

static void copy_cpus(struct profile *profile, const struct activity *activity)
{
    size_t cpus = 0, length = 0;
    for (size_t cpu = 0; cpu < MACHINE_MAX_PROCESSORS; cpu++) {
        for (size_t i = 0; activity->slots[cpu] && i < ACTIVITY_MOST_SLOTS; i++)
            length = activity->slots[cpu][i].instructions ? MAX(length, i + 1) : length;
        cpus = activity->slots[cpu] ? cpu + 1 : cpus;
    }
    for (size_t number = 0; number < cpus; number++) {
        struct profile_cpu cpu = {0};
        const struct slot *slots = activity->slots[number];
        for (size_t i = 0; i < length; i++) {
            ARRAY_PUSH(cpu.timeline, copy_slot(profile, slots ? &slots[i] : NULL));
            cpu.instructions += cpu.timeline.items[i].instructions;
        }
        ARRAY_PUSH(profile->cpus, cpu);
    }
    MAP_EACH (slot, activity->self) {
        const struct procedure_cost *cost = slot->pointer;
        if (!cost->self)
            continue;
        assert(slot->key[1] < profile->cpus.count);
        ARRAY_PUSH(profile->cpus.items[slot->key[1]].costs,
                   (struct profile_cost){profile_procedure_from_run(profile, cost->procedure),
                                         .self = cost->self});
    }
    ARRAY_EACH (cpu, profile->cpus)
        profile_combine_costs(&cpu->costs);
}

void profile_set_activity(struct profile *profile, const struct activity *activity)
{
    copy_threads(profile, activity);
    if (!profile->threads.count)
        return;
    profile_group_threads(profile);
    copy_cpus(profile, activity);
    profile->timeline_start = activity->start;
    profile->timeline_step = UINT64_C(1) << activity->step_bits;
}
