/* Follows the log of probes.h. The machine drains that before the kernel acts, so the mappings are
 * then still those that the accesses met. */
#include "profiler/flow/collector.h"

#include "profiler/flow/build.h"
#include "profiler/flow/probes.h"
#include "profiler/gate.h"
#include "sim/mmu.h"
#include "sim/state.h"

struct flow_collector {
    struct observer observer;
    struct machine *machine;
    const struct gate *gate; /* NULL without a focus */
    struct mmu *mmu;         /* NULL but on a board */
    struct tap_log log;
    bool store_has_failed; /* the next one in the log */
    struct map entered;    /* the threads that have, by number */

    struct actors actors;
    struct passing passing;
    struct traffic traffic;
};

static struct flow_collector *collector_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct flow_collector, observer);
}

static void plan(struct observer *observer, struct region *region)
{
    struct flow_collector *collector = collector_of(observer);
    flow_probes_plan(&collector->log, &collector->passing, region, collector->gate != NULL);
}

/* The log. */

/* Returns its end. */
static inline const uint8_t *follow_record(struct flow_collector *collector,
                                           const struct logs *logs, uint32_t tag,
                                           const uint8_t *next, bool *counts)
{
    struct passing *passing = &collector->passing;
    enum flow_record kind = flow_tag_kind(tag);
    if (kind == FLOW_ENTER)
        return passing_enter(passing, flow_tag_number(tag), next, *counts);
    if (kind == FLOW_RETURN_TO)
        return passing_return(passing, next);
    if (kind == FLOW_TRANSFER) {
        passing->running->transfer = (struct passing_transfer){
            flow_tag_number(tag), .return_address = (uint32_t)tap_read(&next, TAP_NARROW)};
    } else if (kind == FLOW_STUB) {
        passing->running->transfer.is_through_stub = true;
    } else if (kind == FLOW_FOCUS) {
        size_t crossings = tap_crossings_before(logs, tap_read(&next, TAP_NARROW));
        *counts = gate_was_open(collector->gate, crossings);
    } else {
        unsigned size = flow_tag_size(tag);
        guest_addr address = tap_read(&next, passing->isa->word_bytes);
        if (kind >= FLOW_LOAD_ALIGNED)
            address &= -(guest_addr)size;
        if (!collector->store_has_failed)
            traffic_access(&collector->traffic, address, size, kind & FLOW_STORE,
                           actors_running(&collector->actors, flow_tag_number(tag)), *counts);
    }
    return next;
}

/* Follows the plain accesses of one party for as long as they are of the usual kind. Inline, so
 * that the last two parameters are constants. */
static inline __attribute__((always_inline)) const uint8_t *
follow_accesses(struct flow_collector *collector, const uint8_t *next, uint32_t party,
                unsigned word_bytes, bool has_cpus)
{
    uint32_t actor = actors_running(&collector->actors, party);
    uint32_t load = flow_tag(FLOW_LOAD, 0, party), store = flow_tag(FLOW_STORE, 0, party);
    struct traffic *traffic = &collector->traffic;
    for (const uint8_t *end = collector->log.next; next < end; next += TAP_NARROW + word_bytes) {
        const uint8_t *fields = next;
        uint32_t tag = (uint32_t)tap_read(&fields, TAP_NARROW);
        if (tag - load <= FLOW_FIELD_MASK) {
            if (!traffic_access_quickly(traffic, tap_read(&fields, word_bytes), tag - load, false,
                                        actor, has_cpus))
                break;
        } else if (tag - store > FLOW_FIELD_MASK ||
                   !traffic_access_quickly(traffic, tap_read(&fields, word_bytes), tag - store,
                                           true, actor, has_cpus)) {
            break;
        }
    }
    return next;
}

static inline __attribute__((always_inline)) void follow_log(struct flow_collector *collector,
                                                             const struct logs *logs,
                                                             unsigned word_bytes, bool has_cpus)
{
    bool counts = !collector->gate || gate_was_open(collector->gate, 0);
    for (const uint8_t *next = collector->log.start; next < collector->log.next;) {
        const uint8_t *fields = next, *start = next;
        uint32_t tag = (uint32_t)tap_read(&fields, TAP_NARROW);
        if (flow_tag_kind(tag) <= FLOW_STORE && counts && !collector->store_has_failed)
            next = follow_accesses(collector, next, flow_tag_number(tag), word_bytes, has_cpus);
        if (next == start)
            next = follow_record(collector, logs, tag, fields, &counts);
    }
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct flow_collector *collector = collector_of(observer);
    bool is_narrow = collector->passing.isa->word_bytes == TAP_NARROW;
    if (collector->mmu)
        traffic_forget_views(&collector->traffic);
    if (collector->traffic.has_cpus)
        follow_log(collector, logs, is_narrow ? TAP_NARROW : TAP_WIDE, true);
    else if (is_narrow)
        follow_log(collector, logs, TAP_NARROW, false);
    else
        follow_log(collector, logs, TAP_WIDE, false);
    collector->log.next = collector->log.start;
    collector->store_has_failed = false;
}

/* The machine steps such a store, so it is the only access of the next drain. */
static void store_failed(struct observer *observer, struct cursor at)
{
    (void)at;
    collector_of(observer)->store_has_failed = true;
}

/* Memory. */

static void memory_changed(struct observer *observer, const struct memory_change *change)
{
    struct flow_collector *collector = collector_of(observer);
    shadow_change(&collector->traffic.shadow, machine_memory_in(collector->machine, change->space),
                  change, actors_running(&collector->actors, PARTY_KERNEL),
                  machine_now(collector->machine));
    if (change->kind != MEMORY_POKE)
        traffic_forget_views(&collector->traffic);
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    (void)placement;
    traffic_forget_views(&collector_of(observer)->traffic);
}

static void space_gone(struct observer *observer, unsigned space)
{
    shadow_end_space(&collector_of(observer)->traffic.shadow, space);
}

/* Threads. */

/* A new thread has been given its stack by now. */
static void enter(struct observer *observer, struct cursor at)
{
    (void)at;
    struct flow_collector *collector = collector_of(observer);
    if (map_get_number(&collector->entered, collector->actors.thread, 0))
        return;
    map_put_number(&collector->entered, collector->actors.thread, 0, true);
    layout_add_stack(&collector->traffic.layout);
    traffic_forget_views(&collector->traffic);
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from;
    (void)pc;
    struct flow_collector *collector = collector_of(observer);
    const struct isa *isa = collector->passing.isa;
    passing_divert(&collector->passing, why,
                   machine_cpu(collector->machine)->regs[isa->sp] & isa->address_mask);
}

static void thread_added(struct observer *observer, const struct thread *thread, unsigned start)
{
    struct flow_collector *collector = collector_of(observer);
    if (start == THREAD_FORK)
        shadow_fork(&collector->traffic.shadow, machine_thread(collector->machine)->space,
                    thread->space);
    if (start == THREAD_FORK || start == THREAD_VFORK)
        passing_fork(&collector->passing, thread);
}

static void thread_ended(struct observer *observer, const struct thread *thread)
{
    struct flow_collector *collector = collector_of(observer);
    passing_end_thread(&collector->passing, thread);
    layout_end_stack(&collector->traffic.layout, thread);
    traffic_forget_views(&collector->traffic);
}

static void switched(struct observer *observer, const struct thread *from)
{
    struct flow_collector *collector = collector_of(observer);
    const struct thread *thread = machine_thread(collector->machine);
    collector->traffic.has_cpus |= from->processor != thread->processor;
    if (from->space != thread->space)
        traffic_forget_views(&collector->traffic);
    actors_switch(&collector->actors, thread);
    passing_switch(&collector->passing, thread);
}

/* The collector's life. */

struct flow_collector *flow_collector_create(struct machine *machine,
                                             const struct profiler *profiler)
{
    struct flow_collector *collector = NEW(struct flow_collector);
    collector->observer = (struct observer){.plan = plan,
                                            .enter = enter,
                                            .drain = drain,
                                            .store_failed = store_failed,
                                            .memory_changed = memory_changed,
                                            .pc_set = pc_set,
                                            .image_placed = image_placed,
                                            .thread_added = thread_added,
                                            .thread_ended = thread_ended,
                                            .switched = switched,
                                            .space_gone = space_gone};
    collector->machine = machine;
    collector->gate = profiler_gate(profiler);
    collector->mmu = machine_memory(machine)->mmu;
    if (collector->mmu)
        collector->mmu->stays_while_running = true;
    actors_begin(&collector->actors);
    traffic_begin(&collector->traffic, machine, &collector->actors);
    passing_begin(&collector->passing, &collector->traffic);
    switched(&collector->observer, machine_thread(machine));
    machine_attach(machine, &collector->observer);
    return collector;
}

void flow_collector_destroy(struct flow_collector *collector)
{
    if (!collector)
        return;
    machine_detach(collector->machine, &collector->observer);
    if (collector->mmu)
        collector->mmu->stays_while_running = false;
    passing_clear(&collector->passing);
    traffic_clear(&collector->traffic);
    actors_clear(&collector->actors);
    tap_log_clear(&collector->log);
    map_clear(&collector->entered);
    free(collector);
}

void flow_collector_reset(struct flow_collector *collector)
{
    traffic_reset(&collector->traffic);
    passing_reset(&collector->passing);
}

void flow_collector_add_to_profile(struct flow_collector *collector, struct profile *profile)
{
    profile->flow = dataflow_create_from_run(&collector->traffic, &collector->passing, profile);
}
