/* Passes a machine's events on. The machine drains the logs before the kernel acts, and all that
 * they held is followed before a change is, so accesses meet the mappings of their own time. */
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
    bool store_has_failed;   /* the next one in the log */
    bool layout_is_stale;
    struct map entered; /* the threads that have, by number */

    struct parties parties;
    struct passing passing;
    struct accesses accesses;
    struct traffic traffic;
};

static struct flow_collector *collector_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct flow_collector, observer);
}

static void plan(struct observer *observer, struct region *region)
{
    struct flow_collector *collector = collector_of(observer);
    flow_probes_plan(&collector->accesses, &collector->passing, region, collector->gate != NULL);
}

/* The logs. */

/* The traffic, once the second thread has done with it. */
static struct traffic *settle(struct flow_collector *collector)
{
    accesses_settle(&collector->accesses);
    return &collector->traffic;
}

/* Addresses may have come to mean something else. */
static void forget_layout(struct flow_collector *collector)
{
    traffic_forget_views(settle(collector));
    collector->passing.epoch++;
    collector->layout_is_stale = true;
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct flow_collector *collector = collector_of(observer);
    if (collector->layout_is_stale)
        layout_refresh(&collector->traffic.layout);
    if (collector->store_has_failed)
        accesses_take_back(&collector->accesses);
    collector->layout_is_stale = collector->store_has_failed = false;
    passing_drain(&collector->passing, collector->gate, logs);
    accesses_drain(&collector->accesses, logs);
    if (collector->mmu) { /* a board's addresses hold only until it runs on */
        traffic_forget_views(settle(collector));
        collector->passing.epoch++;
    }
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
    struct traffic *traffic = settle(collector);
    shadow_change(&traffic->shadow, machine_memory_in(collector->machine, change->space), change,
                  actors_running(&traffic->actors, PARTY_KERNEL), machine_now(collector->machine));
    if (change->kind != MEMORY_POKE)
        forget_layout(collector);
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    (void)placement;
    forget_layout(collector_of(observer));
}

static void space_gone(struct observer *observer, unsigned space)
{
    shadow_end_space(&settle(collector_of(observer))->shadow, space);
}

/* Threads. */

/* A new thread has been given its stack by now. */
static void enter(struct observer *observer, struct cursor at)
{
    (void)at;
    struct flow_collector *collector = collector_of(observer);
    if (map_get_number(&collector->entered, collector->passing.actors.thread, 0))
        return;
    map_put_number(&collector->entered, collector->passing.actors.thread, 0, true);
    layout_add_stack(&settle(collector)->layout);
    forget_layout(collector);
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from;
    (void)pc;
    struct flow_collector *collector = collector_of(observer);
    const struct isa *isa = collector->passing.isa;
    passing_divert(&collector->passing, why,
                   cpu_stack_pointer(machine_cpu(collector->machine), isa));
}

static void thread_added(struct observer *observer, const struct thread *thread, unsigned start)
{
    struct flow_collector *collector = collector_of(observer);
    if (start == THREAD_FORK)
        shadow_fork(&settle(collector)->shadow, machine_thread(collector->machine)->space,
                    thread->space);
    if (start == THREAD_FORK || start == THREAD_VFORK)
        passing_fork(&collector->passing, thread);
}

static void thread_ended(struct observer *observer, const struct thread *thread)
{
    struct flow_collector *collector = collector_of(observer);
    passing_end_thread(&collector->passing, thread);
    layout_end_stack(&settle(collector)->layout, thread);
    forget_layout(collector);
}

static void switched(struct observer *observer, const struct thread *from)
{
    struct flow_collector *collector = collector_of(observer);
    const struct thread *thread = machine_thread(collector->machine);
    struct traffic *traffic = settle(collector);
    traffic->has_cpus |= from->processor != thread->processor;
    if (from->space != thread->space)
        forget_layout(collector);
    actors_switch(&traffic->actors, thread);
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
    collector->layout_is_stale = true;
    parties_begin(&collector->parties);
    traffic_begin(&collector->traffic, machine, &collector->parties);
    passing_begin(&collector->passing, &collector->parties, &collector->traffic.layout);
    accesses_begin(&collector->accesses, &collector->traffic, collector->gate);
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
    accesses_clear(&collector->accesses);
    passing_clear(&collector->passing);
    traffic_clear(&collector->traffic);
    parties_clear(&collector->parties);
    map_clear(&collector->entered);
    free(collector);
}

void flow_collector_reset(struct flow_collector *collector)
{
    traffic_reset(settle(collector));
    passing_reset(&collector->passing);
}

void flow_collector_add_to_profile(struct flow_collector *collector, struct profile *profile)
{
    profile->flow = dataflow_create_from_run(settle(collector), &collector->passing, profile);
}
