#include "profiler/profiler.h"

#include "profiler/gate.h"
#include "profiler/placement.h"
#include "profiler/profile.h"
#include "profiler/solve.h"
#include "profiler/stacks.h"
#include "sim/base/map.h"

struct profiler {
    struct observer observer;
    struct machine *machine;
    struct profiler_options options;
    struct calls *calls;
    struct gate *gate;      /* NULL without a focus */
    struct tally *tally;    /* what ended plans and banked calls have counted */
    struct map surplus;     /* block -> its unfinished activations; see solve.h */
    struct events earlier;  /* the counts at the last reset */
    uint64_t failed_stores; /* in the focus, since then */
    bool has_entered;       /* and not left */
    bool has_moved;         /* the pc has been set since control last entered */
};

static struct profiler *profiler_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct profiler, observer);
}

static struct place locate(void *context, guest_addr address)
{
    return machine_place_of(context, address);
}

static bool is_in_focus(const struct profiler *profiler)
{
    return calls_are_in_focus(profiler->calls);
}

static guest_addr stack_pointer(const struct profiler *profiler)
{
    return cpu_stack_pointer(machine_cpu(profiler->machine), machine_isa(profiler->machine));
}

/* Plans. */

static bool needs_logging(const struct profiler *profiler, const struct edge *edge)
{
    const struct insn *branch = edge->from->branch;
    if (edge->to)
        return false;
    if (edge->taken && branch->flow != FLOW_JUMP)
        return true;
    if (profiler->options.stack_only) /* lazy binding ends in an indirect tail call */
        return edge->indirect && branch->flags & INSN_TAIL_CALL;
    if (edge->indirect)
        return true;
    const struct region *region = edge->from->region;
    struct place to = machine_place_in(profiler->machine, region->space, edge->target);
    return place_procedure(to) != region->procedure;
}

static struct call_site *site_of(struct profiler *profiler, const struct edge *edge)
{
    const struct block *block = edge->from;
    assert(block);
    struct transfer transfer = {
        .flow = edge->taken ? block->branch->flow : FLOW_JUMP,
        .indirect = edge->indirect,
        .from = block_place(block, block_exit_index(block)),
        .pc = block_address(block, block_exit_index(block)),
        .next = block_end(block),
        .space = block->region->space,
    };
    return calls_site(profiler->calls, &transfer);
}

static void plan(struct observer *observer, struct region *region)
{
    struct profiler *profiler = profiler_of(observer);
    placement_weigh(region, profiler->options.weights);
    if (!profiler->options.slow)
        placement_choose_tree(region);
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        block->counted = profiler->options.slow;
        for (unsigned i = 0; i < block->edge_count; i++)
            if (needs_logging(profiler, &block->edges[i]))
                block->edges[i].site = site_of(profiler, &block->edges[i]);
    }
    if (profiler->gate)
        gate_plan(profiler->gate, region);
}

static void tally_insns(struct tally *tally, const struct block *block, unsigned first,
                        unsigned end, uint64_t count)
{
    for (unsigned i = first; i < end && count; i++)
        tally_add_insn(tally, block_place(block, i), block->insns[i].word, count);
}

/* A region may outlast its placement by a moment, and its direct edges then lead into its image. */
static struct place target_of(const struct profiler *profiler, const struct edge *edge)
{
    const struct region *region = edge->from->region;
    struct place from = machine_place_in(profiler->machine, region->space, edge->from->start);
    if (from.image == region->procedure->image && from.address == edge->from->start - region->bias)
        return machine_place_in(profiler->machine, region->space, edge->target);
    return (struct place){region->procedure->image, edge->target - region->bias};
}

static void tally_block(struct profiler *profiler, const struct block *block)
{
    uint64_t crossings = 0, annulled = 0;
    bool is_decided = block->branch || block->insns[block->length - 1].flow == FLOW_SYSCALL;
    for (unsigned i = 0; i < block->edge_count; i++) {
        const struct edge *edge = &block->edges[i];
        crossings += edge->count;
        annulled += edge->annuls ? edge->count : 0;
        if (is_decided && !edge->indirect && edge->count)
            tally_add_edge(profiler->tally, block_place(block, block_exit_index(block)),
                           target_of(profiler, edge), edge->taken, edge->count);
    }
    uint64_t runs = block->counted ? block->count : crossings;
    tally_insns(profiler->tally, block, 0, block->length - 1, runs);
    tally_insns(profiler->tally, block, block->length - 1, block->length, runs - annulled);
}

static void unplan(struct observer *observer, struct region *region)
{
    struct profiler *profiler = profiler_of(observer);
    uint64_t *surplus = alloc_zeroed(region->blocks.count, sizeof *surplus);
    ARRAY_EACH (block, region->blocks) {
        surplus[(*block)->index] = map_get_number(&profiler->surplus, (uintptr_t)*block, 0);
        map_put_number(&profiler->surplus, (uintptr_t)*block, 0, 0);
    }
    if (profiler->gate)
        gate_swap_counts(profiler->gate, region);
    bool conserved = solve_tree_edges(region, surplus);
    assert(conserved);
    free(surplus);
    ARRAY_EACH (block, region->blocks)
        tally_block(profiler, *block);
    if (profiler->gate)
        gate_unplan(profiler->gate, region);
}

/* The run. */

/* Blocks are counted as they reach an edge. So flow that enters inside one is credited with
 * instructions that it did not run, and flow that leaves is not credited with those that it did. */
static void correct_for_break(struct profiler *profiler, struct cursor at, int arrivals)
{
    if (!at.block || profiler->options.stack_only || !is_in_focus(profiler))
        return;
    map_add_number(&profiler->surplus, (uintptr_t)at.block, 0, (uint64_t)arrivals);
    tally_insns(profiler->tally, at.block, 0, at.index, (uint64_t)-arrivals);
}

/* The stack alone does not say which procedure runs, so it cannot tell that control has stayed. */
static void enter(struct observer *observer, struct cursor at)
{
    struct profiler *profiler = profiler_of(observer);
    if (profiler->has_moved || !profiler->options.stack_only)
        calls_arrive(profiler->calls, at.block->start, stack_pointer(profiler),
                     machine_now(profiler->machine));
    profiler->has_moved = false;
    profiler->has_entered = true;
    correct_for_break(profiler, at, 1);
}

static void leave(struct observer *observer, struct cursor at)
{
    struct profiler *profiler = profiler_of(observer);
    correct_for_break(profiler, at, -1);
    profiler->has_entered = false;
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    struct profiler *profiler = profiler_of(observer);
    struct diverted to = {from, pc, stack_pointer(profiler), machine_privilege(profiler->machine)};
    calls_divert(profiler->calls, why, &to, machine_now(profiler->machine));
    profiler->has_moved = why == DIVERSION_PLAIN;
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct profiler *profiler = profiler_of(observer);
    guest_addr mask = machine_isa(profiler->machine)->address_mask;
    if (profiler->gate)
        gate_drain(profiler->gate, logs, mask);
    else
        calls_cross_log(profiler->calls, logs, mask);
}

static void store_failed(struct observer *observer, struct cursor at)
{
    (void)at;
    profiler_of(observer)->failed_stores += is_in_focus(profiler_of(observer));
}

/* A system call that does not return crosses its block's edge like any other, but unlogged. */
static void syscall_ended(struct observer *observer, const struct stop *stop)
{
    struct profiler *profiler = profiler_of(observer);
    if (!stop_ends_flow(stop) || profiler->options.stack_only || !is_in_focus(profiler))
        return;
    const struct cpu *cpu = machine_cpu(profiler->machine);
    const struct block *block = machine_cursor(profiler->machine).block;
    const struct edge *edge = &block->edges[block->edge_count > 1 && cpu->taken];
    if (profiler->gate)
        gate_count(edge);
    if (!edge->indirect)
        tally_add_edge(profiler->tally, block_place(block, block_exit_index(block)),
                       target_of(profiler, edge), edge->taken, (uint64_t)-1);
}

static void flow_ending(struct observer *observer, struct cursor at)
{
    struct profiler *profiler = profiler_of(observer);
    const struct block *block = at.block;
    if (profiler->gate && is_in_focus(profiler) && at.index + 1 == block->length)
        gate_count(&block->edges[block->edge_count > 1 && machine_cpu(profiler->machine)->taken]);
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    (void)placement;
    calls_forget_places(profiler_of(observer)->calls);
}

static void memory_changed(struct observer *observer, const struct memory_change *change)
{
    if (change->kind != MEMORY_POKE && change->permissions & MEMORY_EXEC)
        calls_forget_places(profiler_of(observer)->calls);
}

/* Threads. */

/* With a new name, the running thread may come into the focus or go out of it. */
static void thread_named(struct observer *observer, const struct thread *thread)
{
    struct profiler *profiler = profiler_of(observer);
    struct cursor at =
        profiler->has_entered ? machine_cursor(profiler->machine) : (struct cursor){0};
    correct_for_break(profiler, at, -1);
    calls_name_thread(profiler->calls, thread->number, thread->id, thread->process, thread->name,
                      machine_now(profiler->machine));
    correct_for_break(profiler, at, 1);
}

static void thread_added(struct observer *observer, const struct thread *thread, unsigned start)
{
    if (start == THREAD_FORK || start == THREAD_VFORK)
        calls_fork(profiler_of(observer)->calls, thread->number, thread->space);
    thread_named(observer, thread);
}

static void thread_ended(struct observer *observer, const struct thread *thread)
{
    calls_end_thread(profiler_of(observer)->calls, thread->number);
}

static void switched(struct observer *observer, const struct thread *from)
{
    (void)from;
    struct profiler *profiler = profiler_of(observer);
    const struct thread *thread = machine_thread(profiler->machine);
    calls_switch(profiler->calls, thread->number, thread->space, thread->processor,
                 machine_now(profiler->machine));
    profiler->has_moved = false;
}

static void space_gone(struct observer *observer, unsigned space)
{
    calls_end_space(profiler_of(observer)->calls, space);
}

/* The profiler as a whole. */

struct profiler *profiler_create(struct machine *machine, const struct profiler_options *options)
{
    struct profiler *profiler = NEW(struct profiler);
    *profiler = (struct profiler){
        .observer = {.stack_only = options->stack_only,
                     .plan = plan,
                     .unplan = options->stack_only ? NULL : unplan,
                     .enter = enter,
                     .leave = leave,
                     .drain = drain,
                     .store_failed = store_failed,
                     .memory_changed = memory_changed,
                     .pc_set = pc_set,
                     .image_placed = image_placed,
                     .syscall_ended = syscall_ended,
                     .flow_ending = flow_ending,
                     .thread_added = thread_added,
                     .thread_named = thread_named,
                     .thread_ended = thread_ended,
                     .switched = switched,
                     .space_gone = space_gone},
        .machine = machine,
        .options = *options,
        .tally = options->stack_only ? NULL : tally_create(),
        .earlier = machine_events(machine),
    };
    profiler->calls = calls_create(&(struct calls_options){
        locate, machine, profiler->tally, options->focus, isa_is_system(machine_isa(machine))});
    profiler->observer.shortcuts = calls_keep_shortcuts(profiler->calls);
    if (!options->stack_only && (options->focus.function || options->focus.process))
        profiler->gate = gate_create(profiler->calls);
    for (unsigned i = 0; i < machine_thread_count(machine); i++)
        if (!machine_thread_at(machine, i)->ended)
            thread_named(&profiler->observer, machine_thread_at(machine, i));
    switched(&profiler->observer, NULL);
    machine_attach(machine, &profiler->observer);
    return profiler;
}

void profiler_destroy(struct profiler *profiler)
{
    if (!profiler)
        return;
    profiler->observer.unplan = NULL;
    machine_detach(profiler->machine, &profiler->observer);
    gate_destroy(profiler->gate);
    calls_destroy(profiler->calls);
    tally_destroy(profiler->tally);
    map_clear(&profiler->surplus);
    free(profiler);
}

static void bank(struct profiler *profiler)
{
    assert(!profiler->options.stack_only);
    machine_settle(profiler->machine);
    calls_bank(profiler->calls, machine_now(profiler->machine));
}

struct profile *profiler_take(struct profiler *profiler, const char *command)
{
    bank(profiler);
    struct events events = machine_events(profiler->machine);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        events.of[kind] -= profiler->earlier.of[kind];
    struct profile *profile = profile_create_from_tally(profiler->tally, &events, command);
    if (profiler->gate)
        profile_derive_events(profile, profiler->failed_stores);
    return profile;
}

void profiler_reset(struct profiler *profiler)
{
    bank(profiler);
    tally_reset(profiler->tally);
    profiler->earlier = machine_events(profiler->machine);
    profiler->failed_stores = 0;
}

const struct gate *profiler_gate(const struct profiler *profiler)
{
    return profiler->gate;
}

const struct calls *profiler_calls(const struct profiler *profiler)
{
    return profiler->calls;
}

/* Time travel. */

void profiler_save_stacks(const struct profiler *profiler, struct buffer *stacks)
{
    for (unsigned i = 0; i < machine_thread_count(profiler->machine); i++)
        if (machine_holds_thread(profiler->machine, machine_thread_at(profiler->machine, i)))
            calls_save_stack(profiler->calls, i, stacks);
}

void profiler_restore_stacks(struct profiler *profiler, const struct buffer *stacks)
{
    struct reader in = reader_of(stacks);
    calls_forget_threads(profiler->calls);
    calls_forget_places(profiler->calls);
    for (unsigned i = 0; i < machine_thread_count(profiler->machine); i++) {
        const struct thread *thread = machine_thread_at(profiler->machine, i);
        if (machine_holds_thread(profiler->machine, thread))
            calls_restore_stack(profiler->calls, i, thread->space, &in);
    }
    switched(&profiler->observer, NULL);
}

void profiler_reopen_calls(struct profiler *profiler, const struct buffer *stacks)
{
    stacks_restore(profiler->calls, profiler->machine, stacks);
}
