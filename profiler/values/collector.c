/* Follows the log of probes.h. A site is an image, an address there and a word, so its values add
 * up over threads and processes, and outlast the plans of its code. */
#include "profiler/values/collector.h"

#include "profiler/gate.h"
#include "profiler/values/backlog.h"
#include "profiler/values/probes.h"
#include "sim/base/random.h"
#include "sim/mmu.h"

enum { RECENT_CONTEXTS = 1 << 12 };

struct value_collector {
    struct observer observer;
    struct value_planner planner;
    struct machine *machine;
    const struct gate *gate; /* NULL without a focus */
    struct tap_log log;
    uint32_t period;
    uint64_t seed;

    struct backlog backlog;
    struct map site_numbers;  /* (image's number and word, address) -> 1 + the number */
    struct map image_numbers; /* image -> 1 + its number here */

    uint32_t contexts[BY_NO_CONTEXT]; /* the present ones, as indices into `returns` */
    ARRAY(struct place) returns;      /* the first is for no address of code. */
    struct map return_numbers;        /* (image, address) -> an index into `returns` */
    struct recent {
        uint64_t address; /* in the run */
        uint32_t number;
        uint32_t epoch; /* when it was looked up */
    } recent[RECENT_CONTEXTS];
    uint32_t epoch; /* moves on when an address may have come to mean other code */
};

static struct value_collector *collector_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct value_collector, observer);
}

/* Plans. */

static uint32_t site_of(struct value_planner *planner, struct place place, uint32_t word,
                        unsigned bytes)
{
    struct value_collector *collector = CONTAINER_OF(planner, struct value_collector, planner);
    uint64_t image = map_get_number(&collector->image_numbers, (uintptr_t)place.image, 0);
    if (!image) {
        image = collector->image_numbers.count + 1;
        map_put_number(&collector->image_numbers, (uintptr_t)place.image, 0, image);
    }
    uint64_t key = image << 8 * sizeof word | word;
    uint64_t number = map_get_number(&collector->site_numbers, key, place.address);
    if (!number) {
        struct value_site site = {
            .seed = random_split(collector->seed, place.address), .place = place, .word = word};
        number = 1 + backlog_add_site(&collector->backlog, &site, bytes);
        map_put_number(&collector->site_numbers, key, place.address, number);
    }
    return (uint32_t)(number - 1);
}

static void plan(struct observer *observer, struct region *region)
{
    value_probes_plan(&collector_of(observer)->planner, region);
}

/* Contexts. */

static uint32_t look_up_return(struct value_collector *collector, guest_addr address)
{
    unsigned flags = mmu_translate(machine_memory(collector->machine), address, &(guest_addr){0});
    if (address % INSN_BYTES || !(flags & MEMORY_EXEC))
        return 0;
    struct place place = machine_place_of(collector->machine, address);
    /* Outside any image, it is more likely data on a stack that may be executed. */
    size_t image_count;
    if (place.image == machine_images(collector->machine, &image_count)[0] &&
        !(flags & MEMORY_CODE))
        return 0;
    uint64_t number =
        map_get_number(&collector->return_numbers, (uintptr_t)place.image, place.address);
    if (!number) {
        number = collector->returns.count;
        ARRAY_PUSH(collector->returns, place);
        map_put_number(&collector->return_numbers, (uintptr_t)place.image, place.address, number);
    }
    return (uint32_t)number;
}

static inline uint32_t return_number(struct value_collector *collector, guest_addr address)
{
    struct recent *recent = &collector->recent[address / INSN_BYTES % RECENT_CONTEXTS];
    if (recent->address != address || recent->epoch != collector->epoch)
        *recent = (struct recent){address, look_up_return(collector, address), collector->epoch};
    return recent->number;
}

/* Control may come in past the block's own record of its context. */
static void enter(struct observer *observer, struct cursor at)
{
    struct value_collector *collector = collector_of(observer);
    const struct isa *isa = collector->planner.isa;
    const uint64_t *regs = machine_cpu(collector->machine)->regs;
    int32_t slot = value_probes_slot(&collector->planner, at.block->region->procedure);
    collector->contexts[0] = return_number(collector, regs[isa->ra] & isa->address_mask);
    collector->contexts[1] =
        return_number(collector, taps_peek(isa, machine_memory(collector->machine),
                                           regs[isa->sp] + (uint64_t)slot));
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    (void)placement;
    collector_of(observer)->epoch++;
}

static void memory_changed(struct observer *observer, const struct memory_change *change)
{
    collector_of(observer)->epoch += change->kind != MEMORY_POKE;
}

static void switched(struct observer *observer, const struct thread *from)
{
    struct value_collector *collector = collector_of(observer);
    collector->epoch += from->space != machine_thread(collector->machine)->space;
}

/* The log. */

static inline void add_value(struct value_collector *collector, struct queue_end *ends, size_t site,
                             struct occurrence occurrence)
{
    struct queue_end *end = &ends[site];
    if (__builtin_expect(end->next == end->limit, false))
        backlog_make_room(&collector->backlog, site);
    struct occurrence *next = end->next++;
    *next = occurrence;
}

/* Inline, so that the size of a word is a constant. */
static inline __attribute__((always_inline)) void
follow_log(struct value_collector *collector, const struct logs *logs, unsigned word_bytes)
{
    struct queue_end *ends = collector->backlog.ends.items;
    struct occurrence now = {.contexts = {collector->contexts[0], collector->contexts[1]}};
    bool is_wanted = !collector->gate || gate_was_open(collector->gate, 0);
    for (const uint8_t *next = collector->log.start, *end = collector->log.next; next < end;) {
        uint64_t tag = tap_read(&next, TAP_NARROW);
        if (__builtin_expect(tag >= VALUE_TAG_SITES, true)) {
            now.value = tap_read(&next, word_bytes);
            if (is_wanted)
                add_value(collector, ends, tag - VALUE_TAG_SITES, now);
        } else if (tag == VALUE_TAG_CONTEXT) {
            now.contexts[0] = return_number(collector, tap_read(&next, word_bytes));
            now.contexts[1] = return_number(collector, tap_read(&next, word_bytes));
        } else if (tag == VALUE_TAG_FOCUS) {
            size_t crossings = tap_crossings_before(logs, tap_read(&next, TAP_NARROW));
            is_wanted = gate_was_open(collector->gate, crossings);
        } else {
            size_t site = tap_read(&next, TAP_NARROW);
            now.value = tap_read(&next, tag == VALUE_TAG_WIDE ? TAP_WIDE : TAP_NARROW);
            if (tag == VALUE_TAG_HALVES)
                now.value |= tap_read(&next, TAP_NARROW) << 8 * TAP_NARROW;
            if (is_wanted)
                add_value(collector, ends, site, now);
        }
    }
    collector->contexts[0] = now.contexts[0];
    collector->contexts[1] = now.contexts[1];
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct value_collector *collector = collector_of(observer);
    if (collector->planner.isa->word_bytes == TAP_NARROW)
        follow_log(collector, logs, TAP_NARROW);
    else
        follow_log(collector, logs, TAP_WIDE);
    collector->log.next = collector->log.start;
}

/* The collector's life. */

struct value_collector *value_collector_create(struct machine *machine,
                                               const struct profiler *profiler, uint32_t period,
                                               uint64_t seed)
{
    struct value_collector *collector = NEW(struct value_collector);
    collector->observer = (struct observer){.plan = plan,
                                            .enter = enter,
                                            .drain = drain,
                                            .memory_changed = memory_changed,
                                            .image_placed = image_placed,
                                            .switched = switched};
    collector->gate = profiler_gate(profiler);
    collector->planner = (struct value_planner){machine_isa(machine), &collector->log,
                                                collector->gate != NULL, .site_of = site_of};
    collector->machine = machine;
    collector->period = period;
    collector->seed = seed;
    ARRAY_PUSH(collector->returns, (struct place){0});
    if (period > 1)
        tap_log_sample(&collector->log, period, random_split(seed, period));
    machine_attach(machine, &collector->observer);
    return collector;
}

void value_collector_reset(struct value_collector *collector)
{
    backlog_forget_values(&collector->backlog);
}

void value_collector_destroy(struct value_collector *collector)
{
    if (!collector)
        return;
    machine_detach(collector->machine, &collector->observer);
    backlog_clear(&collector->backlog);
    tap_log_clear(&collector->log);
    ARRAY_CLEAR(collector->returns);
    map_clear(&collector->planner.slots);
    map_clear(&collector->site_numbers);
    map_clear(&collector->image_numbers);
    map_clear(&collector->return_numbers);
    free(collector);
}

/* A context in an image that the profile lacks becomes none, so entries may fall together. */
static struct profile_sample keep_sample(const struct value_collector *collector,
                                         const struct profile *profile, struct sample *sample)
{
    if (sample->by == BY_NO_CONTEXT)
        return values_keep_sample(profile, sample);
    ARRAY_EACH (entry, sample->entries) {
        entry->key.context = values_context_of(
            profile, profile_place_from_run(profile, collector->returns.items[entry->key.context]));
    }
    struct sample sum = sample_begin(false, sample->by, 0);
    sample_restore(&sum, sample->rises);
    sample_merge(&sum, sample);
    struct profile_sample kept = values_keep_sample(profile, &sum);
    sample_clear(&sum);
    return kept;
}

void value_collector_add_to_profile(struct value_collector *collector, struct profile *profile)
{
    profile->value_period = collector->period;
    backlog_settle(&collector->backlog);
    for (size_t i = 0; i < collector->backlog.queues.count; i++) {
        const struct value_site *site = collector->backlog.queues.items[i].site;
        struct batch_of_values last;
        if (!backlog_last_batch(&collector->backlog, i, &last))
            continue;
        struct profile_place place = profile_place_from_run(profile, site->place);
        struct profile_values values = {.insn = profile_insn_at(place, site->word)};
        assert(values.insn);
        struct sample samples[VALUE_VIEWS];
        values.total = value_site_take(site, &last, samples);
        for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
            values.samples[view] = keep_sample(collector, profile, &samples[view]);
            sample_clear(&samples[view]);
        }
        ARRAY_PUSH(profile->values, values);
    }
    ARRAY_SORT(profile->values, values_compare);
}
