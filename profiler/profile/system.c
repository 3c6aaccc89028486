#include "profiler/profile/system.h"

#include "profiler/profile/threads.h"
#include "profiler/tally_maps.h"
#include "sim/base/search.h"

bool profile_has_modes(const struct profile *profile)
{
    size_t count = 0;
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++)
        count += profile->modes[mode].count;
    return count;
}

uint64_t profile_time_in_mode(const struct profile *profile, const struct profile_process *process,
                              enum run_mode mode)
{
    uint64_t sum = 0;
    ARRAY_EACH (thread, profile->threads)
        sum += !process || thread->process == process ? thread->in_mode[mode] : 0;
    return sum;
}

static void add_exceptions(struct profile *profile, const struct profile_insn *insn,
                           uint64_t exceptions, uint64_t tlb_misses)
{
    struct profile_insn *own = &profile->insns.items[insn - profile->insns.items];
    own->exceptions += exceptions;
    own->tlb_misses += tlb_misses;
}

/* What never ran has no instruction in the profile, and counts only in the total. */
static void copy_exceptions(struct profile *profile, const struct tally *tally)
{
    MAP_EACH (slot, tally->exceptions) {
        const struct exception_tally *counted = slot->pointer;
        struct profile_place place = profile_place_from_run(profile, counted->place);
        const struct profile_procedure *procedure =
            place.image ? profile_procedure_at(place) : NULL;
        size_t before = procedure ? COUNT_BELOW(procedure->insns, address, place.address) : 0;
        if (procedure && before < procedure->insns.count &&
            procedure->insns.items[before].address == place.address)
            add_exceptions(profile, &procedure->insns.items[before],
                           counted->events.of[EVENT_EXCEPTIONS],
                           counted->events.of[EVENT_TLB_MISSES]);
    }
}

/* The kernel has what the other modes have not. */
static void copy_modes(struct profile *profile, const struct activity *activity)
{
    profile_costs *kernel = &profile->modes[RUN_KERNEL];
    ARRAY_EACH (cost, profile->cpus.items[0].costs)
        ARRAY_PUSH(*kernel, *cost);
    MAP_EACH (slot, activity->modes) {
        const struct procedure_cost *cost = slot->pointer;
        const struct profile_procedure *own = profile_procedure_from_run(profile, cost->procedure);
        ARRAY_PUSH(profile->modes[slot->key[1]], (struct profile_cost){own, .self = cost->self});
        ARRAY_PUSH(*kernel, (struct profile_cost){own, .self = -cost->self});
    }
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++)
        profile_combine_costs(&profile->modes[mode]);
    size_t kept = 0;
    ARRAY_EACH (cost, *kernel)
        if (cost->self)
            kernel->items[kept++] = *cost;
    kernel->count = kept;
}

void profile_set_system(struct profile *profile, const struct tally *tally)
{
    if (profile_event_kinds(profile) == EVENT_INSN_KINDS || !profile->cpus.count)
        return;
    copy_exceptions(profile, tally);
    copy_modes(profile, &tally->activity);
}

/* The part. */

static void put(const struct profile *profile, struct buffer *out)
{
    if (!profile_has_modes(profile))
        return;
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++) {
        profile_put_costs(profile, &profile->modes[mode], out);
        ARRAY_EACH (thread, profile->threads)
            buffer_put_number(out, thread->in_mode[mode]);
    }
    uint64_t last = 0;
    ARRAY_EACH (insn, profile->insns) {
        if (!insn->exceptions)
            continue;
        buffer_put_rising(out, &last, (uint64_t)(insn - profile->insns.items));
        buffer_put_number(out, insn->exceptions);
        buffer_put_number(out, insn->tlb_misses);
    }
}

static void take(struct profile *profile, struct reader *in)
{
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++) {
        profile_take_costs(profile, &profile->modes[mode], in);
        ARRAY_EACH (thread, profile->threads)
            thread->in_mode[mode] = reader_number(in);
    }
    for (uint64_t last = 0; in->next < in->end && !in->failed;) {
        uint64_t index = reader_rising(in, &last), exceptions = reader_number(in);
        uint64_t tlb_misses = reader_number(in);
        in->failed |= index >= profile->insns.count;
        if (!in->failed)
            add_exceptions(profile, &profile->insns.items[index], exceptions, tlb_misses);
    }
}

/* The threads and instructions have brought their own counts. */
static void merge(const struct profile_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        for (enum run_mode mode = 0; mode < RUN_MODES; mode++)
            profile_add_costs(merge, &merge->sum->modes[mode], &merge->sources[i]->modes[mode]);
}

static void clear(struct profile *profile)
{
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++)
        ARRAY_CLEAR(profile->modes[mode]);
}

const struct profile_part profile_system_part = {
    CHUNK_TYPE('P', 'S', 'Y', 'S'), "modes and exceptions", put, take, merge, clear};
