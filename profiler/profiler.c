#include "profiler/profiler.h"

#include "profiler/placement.h"
#include "profiler/solve.h"
#include "sim/base/map.h"

struct profiler {
    struct observer observer;
    struct machine *machine;
    struct profiler_options options;
    struct calls *calls;
    struct tally *tally;   /* what ended plans, and the calls until their reset, have counted */
    struct map surplus;    /* block -> its unfinished activations; see solve.h */
    struct events earlier; /* the counts at the last reset */
};

static struct profiler *profiler_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct profiler, observer);
}

static struct place locate(void *context, guest_addr address)
{
    return machine_place_of(context, address);
}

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
    struct place to = machine_place_of(profiler->machine, edge->target);
    return image_procedure_at(to.image, to.address) != edge->from->region->procedure;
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
    if (machine_place_of(profiler->machine, edge->from->start).image == region->procedure->image)
        return machine_place_of(profiler->machine, edge->target);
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
    solve_tree_edges(region, surplus);
    free(surplus);
    ARRAY_EACH (block, region->blocks)
        tally_block(profiler, *block);
}

/* Blocks are counted as they reach an edge. So flow that enters inside one is credited with
 * instructions that it did not run, and flow that leaves is not credited with those that it did. */
static void correct_for_break(struct profiler *profiler, struct cursor at, int arrivals)
{
    if (!at.block || profiler->options.stack_only)
        return;
    uint64_t surplus = map_get_number(&profiler->surplus, (uintptr_t)at.block, 0);
    map_put_number(&profiler->surplus, (uintptr_t)at.block, 0, surplus + (uint64_t)arrivals);
    tally_insns(profiler->tally, at.block, 0, at.index, (uint64_t)-arrivals);
}

static void enter(struct observer *observer, struct cursor at)
{
    struct profiler *profiler = profiler_of(observer);
    const struct isa *isa = machine_isa(profiler->machine);
    guest_addr sp = machine_cpu(profiler->machine)->regs[isa->sp] & isa->address_mask;
    correct_for_break(profiler, at, 1);
    calls_arrive(profiler->calls, at.block->start, sp, machine_now(profiler->machine));
}

static void leave(struct observer *observer, struct cursor at)
{
    correct_for_break(profiler_of(observer), at, -1);
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct profiler *profiler = profiler_of(observer);
    guest_addr mask = machine_isa(profiler->machine)->address_mask;
    if (profiler->options.stack_only)
        calls_follow_log(profiler->calls, logs, mask);
    else
        calls_cross_log(profiler->calls, logs, mask);
}

/* The last system call crosses its block's edge like any other, but does not return. */
static void syscall_ended(struct observer *observer, const struct stop *stop)
{
    struct profiler *profiler = profiler_of(observer);
    guest_addr pc = machine_cpu(profiler->machine)->pc;
    if (stop_is_final(stop))
        tally_add_edge(profiler->tally, machine_place_of(profiler->machine, pc),
                       machine_place_of(profiler->machine, pc + INSN_BYTES), false, (uint64_t)-1);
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
                     .memory_changed = memory_changed,
                     .image_placed = image_placed,
                     .syscall_ended = syscall_ended},
        .machine = machine,
        .options = *options,
        .calls = calls_create(locate, machine),
        .tally = tally_create(),
        .earlier = machine_events(machine),
    };
    machine_attach(machine, &profiler->observer);
    return profiler;
}

void profiler_destroy(struct profiler *profiler)
{
    if (!profiler)
        return;
    profiler->observer.unplan = NULL;
    machine_detach(profiler->machine, &profiler->observer);
    calls_destroy(profiler->calls);
    tally_destroy(profiler->tally);
    map_clear(&profiler->surplus);
    free(profiler);
}

struct profile *profiler_take(struct profiler *profiler, const char *command)
{
    assert(!profiler->options.stack_only);
    machine_settle(profiler->machine);
    struct events events = machine_events(profiler->machine);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        events.of[kind] -= profiler->earlier.of[kind];

    uint64_t now = machine_now(profiler->machine);
    calls_add_to_tally(profiler->calls, profiler->tally, now);
    calls_reset(profiler->calls, now);
    return profile_create_from_tally(profiler->tally, &events, command);
}

void profiler_reset(struct profiler *profiler)
{
    machine_settle(profiler->machine);
    tally_destroy(profiler->tally);
    profiler->tally = tally_create();
    profiler->earlier = machine_events(profiler->machine);
    calls_reset(profiler->calls, machine_now(profiler->machine));
}

const struct calls *profiler_calls(const struct profiler *profiler)
{
    return profiler->calls;
}
