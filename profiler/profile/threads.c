/* The part of a profile that has its threads, processes and processors. */
#include "profiler/profile/threads.h"

static int compare_costs(const void *left, const void *right)
{
    const struct profile_cost *a = left, *b = right;
    return COMPARE(a->procedure, b->procedure);
}

static void absorb_cost(void *kept, void *repeat)
{
    struct profile_cost *a = kept, *b = repeat;
    a->calls += b->calls;
    a->self += b->self;
    a->inclusive += b->inclusive;
}

void profile_combine_costs(profile_costs *costs)
{
    ARRAY_COMBINE(*costs, compare_costs, absorb_cost);
}

void profile_group_threads(struct profile *profile)
{
    struct map numbers = {0};
    ARRAY_EACH (thread, profile->threads) {
        if (map_get_number(&numbers, thread->run, thread->process_id))
            continue;
        ARRAY_PUSH(profile->processes,
                   (struct profile_process){.id = thread->process_id, .run = thread->run});
        map_put_number(&numbers, thread->run, thread->process_id, profile->processes.count);
    }
    ARRAY_EACH (thread, profile->threads) {
        size_t number = map_get_number(&numbers, thread->run, thread->process_id);
        struct profile_process *process = &profile->processes.items[number - 1];
        thread->process = process;
        process->name = thread->name;
        process->instructions += thread->instructions;
        ARRAY_EACH (cost, thread->costs)
            ARRAY_PUSH(process->costs, *cost);
    }
    ARRAY_EACH (process, profile->processes)
        profile_combine_costs(&process->costs);
    map_clear(&numbers);
}

/* Writing. */

static size_t number_of(const struct profile *profile, const struct profile_procedure *procedure)
{
    return (size_t)(procedure - profile->procedures.items);
}

void profile_put_costs(const struct profile *profile, const profile_costs *costs,
                       struct buffer *out)
{
    buffer_put_number(out, costs->count);
    uint64_t last = 0;
    ARRAY_EACH (cost, *costs) {
        buffer_put_rising(out, &last, number_of(profile, cost->procedure));
        buffer_put_number(out, cost->calls);
        buffer_put_number(out, cost->self);
        buffer_put_number(out, cost->inclusive);
    }
}

static void put_thread(const struct profile *profile, const struct profile_thread *thread,
                       struct buffer *out)
{
    buffer_put_number(out, thread->run);
    buffer_put_number(out, thread->number);
    buffer_put_number(out, thread->id);
    buffer_put_number(out, thread->process_id);
    buffer_put_string(out, thread->name);
    uint64_t last = 0;
    buffer_put_rising(out, &last, thread->start);
    buffer_put_rising(out, &last, thread->end);
    buffer_put_number(out, thread->instructions);
    profile_put_costs(profile, &thread->costs, out);
}

static void put(const struct profile *profile, struct buffer *out)
{
    if (!profile->threads.count)
        return;
    buffer_put_number(out, profile->threads.count);
    ARRAY_EACH (thread, profile->threads)
        put_thread(profile, thread, out);
    buffer_put_number(out, profile->timeline_start);
    buffer_put_number(out, profile->timeline_step);
    buffer_put_number(out, profile->cpus.count ? profile->cpus.items[0].timeline.count : 0);
    buffer_put_number(out, profile->cpus.count);
    ARRAY_EACH (cpu, profile->cpus) {
        buffer_put_number(out, cpu->instructions);
        profile_put_costs(profile, &cpu->costs, out);
        ARRAY_EACH (slot, cpu->timeline) {
            buffer_put_number(out, slot->instructions);
            if (!slot->instructions)
                continue;
            buffer_put_number(out, (size_t)(slot->thread - profile->threads.items));
            buffer_put_number(out, number_of(profile, slot->procedure));
        }
    }
}

/* Reading. */

void profile_take_costs(const struct profile *profile, profile_costs *costs, struct reader *in)
{
    uint64_t last = 0;
    for (size_t left = reader_count(in); left && !in->failed; left--) {
        uint64_t before = last, number = reader_rising(in, &last);
        in->failed |= number >= profile->procedures.count || (costs->count && number == before);
        if (in->failed)
            return;
        struct profile_cost cost = {.procedure = &profile->procedures.items[number]};
        cost.calls = reader_number(in);
        cost.self = reader_number(in);
        cost.inclusive = reader_number(in);
        ARRAY_PUSH(*costs, cost);
    }
}

static void take_thread(struct profile *profile, struct reader *in)
{
    const uint64_t limit = UINT64_C(1) << 32;
    struct profile_thread thread = {.run = (unsigned)reader_below(in, limit)};
    thread.number = (unsigned)reader_below(in, limit);
    thread.id = (uint32_t)reader_below(in, limit);
    thread.process_id = (uint32_t)reader_below(in, limit);
    thread.name = reader_string(in);
    uint64_t last = 0;
    thread.start = reader_rising(in, &last);
    thread.end = reader_rising(in, &last);
    thread.instructions = reader_number(in);
    profile_take_costs(profile, &thread.costs, in);
    if (profile->threads.count) {
        const struct profile_thread *before = &profile->threads.items[profile->threads.count - 1];
        in->failed |=
            before->run == thread.run ? before->number >= thread.number : before->run > thread.run;
    }
    ARRAY_PUSH(profile->threads, thread);
}

static void take_cpu(struct profile *profile, size_t slots, struct reader *in)
{
    struct profile_cpu cpu = {.instructions = reader_number(in)};
    profile_take_costs(profile, &cpu.costs, in);
    while (cpu.timeline.count < slots && !in->failed) {
        struct profile_slot slot = {.instructions = reader_number(in)};
        in->failed |= slot.instructions > profile->timeline_step;
        if (slot.instructions) {
            slot.thread = TAKE_ITEM(in, profile->threads);
            slot.procedure = TAKE_ITEM(in, profile->procedures);
        }
        ARRAY_PUSH(cpu.timeline, slot);
    }
    ARRAY_PUSH(profile->cpus, cpu);
}

static void take(struct profile *profile, struct reader *in)
{
    for (size_t left = reader_count(in); left && !in->failed; left--)
        take_thread(profile, in);
    profile->timeline_start = reader_number(in);
    profile->timeline_step = reader_number(in);
    size_t slots = reader_below(in, ACTIVITY_MOST_SLOTS + 1);
    in->failed |= slots && !profile->timeline_step;
    for (size_t left = reader_below(in, MACHINE_MAX_PROCESSORS + 1); left && !in->failed; left--)
        take_cpu(profile, slots, in);
    profile_group_threads(profile);
}

/* Merging. */

void profile_add_costs(const struct profile_merge *merge, profile_costs *sum,
                       const profile_costs *more)
{
    ARRAY_EACH (cost, *more)
        ARRAY_PUSH(*sum, (struct profile_cost){profile_merge_procedure(merge, cost->procedure),
                                               cost->calls, cost->self, cost->inclusive});
    profile_combine_costs(sum);
}

/* A profile from before threads were recorded had one, on one processor. */
static void add_lone_thread(const struct profile_merge *merge, const struct profile *source,
                            unsigned run)
{
    uint64_t total = source->events.of[EVENT_INSTRUCTIONS];
    struct profile_thread thread = {
        .run = run, .name = alloc_string(source->command), .end = total, .instructions = total};
    profile_costs costs = {0};
    ARRAY_EACH (procedure, source->procedures)
        ARRAY_PUSH(costs, (struct profile_cost){procedure, procedure->calls, procedure->self,
                                                procedure->inclusive});
    profile_add_costs(merge, &thread.costs, &costs);
    ARRAY_PUSH(merge->sum->threads, thread);
    ARRAY_EACH (cost, costs)
        cost->calls = cost->inclusive = 0;
    profile_add_costs(merge, &merge->sum->cpus.items[0].costs, &costs);
    merge->sum->cpus.items[0].instructions += total;
    ARRAY_CLEAR(costs);
}

static void add_source(const struct profile_merge *merge, const struct profile *source)
{
    struct profile *sum = merge->sum;
    unsigned run = sum->threads.count ? sum->threads.items[sum->threads.count - 1].run + 1 : 0;
    while (sum->cpus.count < MAX(source->cpus.count, 1))
        ARRAY_PUSH(sum->cpus, (struct profile_cpu){0});
    if (!source->threads.count && source->insns.count)
        add_lone_thread(merge, source, run);
    ARRAY_EACH (thread, source->threads) {
        struct profile_thread copy = *thread;
        copy.run += run;
        copy.name = alloc_string(thread->name);
        copy.costs = (profile_costs){0};
        profile_add_costs(merge, &copy.costs, &thread->costs);
        ARRAY_PUSH(sum->threads, copy);
    }
    for (size_t i = 0; i < source->cpus.count; i++) {
        sum->cpus.items[i].instructions += source->cpus.items[i].instructions;
        profile_add_costs(merge, &sum->cpus.items[i].costs, &source->cpus.items[i].costs);
    }
}

static void copy_timeline(const struct profile_merge *merge, const struct profile *source)
{
    struct profile *sum = merge->sum;
    sum->timeline_start = source->timeline_start;
    sum->timeline_step = source->timeline_step;
    for (size_t i = 0; i < source->cpus.count; i++) {
        ARRAY_EACH (slot, source->cpus.items[i].timeline) {
            struct profile_slot copy = *slot;
            if (slot->instructions) {
                copy.thread = &sum->threads.items[slot->thread - source->threads.items];
                copy.procedure = profile_merge_procedure(merge, slot->procedure);
            }
            ARRAY_PUSH(sum->cpus.items[i].timeline, copy);
        }
    }
}

static void merge(const struct profile_merge *merge)
{
    if (merge->sum->lacks & LACKS_INCLUSIVE)
        return;
    for (size_t i = 0; i < merge->count; i++)
        add_source(merge, merge->sources[i]);
    if (merge->count == 1)
        copy_timeline(merge, merge->sources[0]);
    profile_group_threads(merge->sum);
}

static void clear(struct profile *profile)
{
    ARRAY_EACH (thread, profile->threads) {
        free(thread->name);
        ARRAY_CLEAR(thread->costs);
    }
    ARRAY_EACH (process, profile->processes)
        ARRAY_CLEAR(process->costs);
    ARRAY_EACH (cpu, profile->cpus) {
        ARRAY_CLEAR(cpu->costs);
        ARRAY_CLEAR(cpu->timeline);
    }
    ARRAY_CLEAR(profile->threads);
    ARRAY_CLEAR(profile->processes);
    ARRAY_CLEAR(profile->cpus);
}

const struct profile_part profile_threads_part = {
    CHUNK_TYPE('P', 'T', 'H', 'R'), "threads", put, take, merge, clear};
