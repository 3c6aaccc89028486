#include "sim/clock.h"

#include "isa/cycles.h"
#include "sim/tree.h"

static struct events events_before(const struct block *block, unsigned index)
{
    struct events events = {0};
    for (unsigned i = 0; i < index; i++)
        events_add_insn(&events, &block->insns[i], 1);
    return events;
}

void events_add_crossing(struct events *events, const struct edge *edge)
{
    const struct block *block = edge->from;
    if (!block->branch)
        return;
    events->of[EVENT_CALLS] += edge_is_call(edge) && block->branch->flags & INSN_CONDITIONAL;
    events->of[EVENT_CYCLES] += cycles_of_outcome(block->branch, edge->taken);
    if (edge->taken) /* the word after the slot is not next after all */
        events->of[EVENT_CYCLES] -= block->insns[block->length - 1].stall;
}

/* The events of an edge's block on the way to it, and of the crossing itself. */
static struct events edge_events(const struct edge *edge)
{
    struct events events = events_before(edge->from, edge_length(edge));
    events_add_crossing(&events, edge);
    return events;
}

struct events block_most_events(const struct block *block)
{
    struct events most = events_before(block, block->edge_count ? 0 : block->length);
    for (unsigned i = 0; i < block->edge_count; i++) {
        struct events events = edge_events(&block->edges[i]);
        for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
            most.of[kind] = MAX(most.of[kind], events.of[kind]);
    }
    return most;
}

static int32_t potential_of(const struct block *block, enum event_kind kind)
{
    return block ? block->potential[kind] : 0;
}

static int32_t increment_of(const struct edge *edge, uint64_t events, enum event_kind kind)
{
    return edge->from->potential[kind] + (int32_t)events - potential_of(edge->to, kind);
}

static void set_potential(struct tree_node node)
{
    struct events events = node.up ? edge_events(node.up) : (struct events){0};
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++) {
        int32_t *potential = &node.block->potential[kind];
        if (!node.up)
            *potential = 0;
        else if (node.up->to == node.block)
            *potential = node.up->from->potential[kind] + (int32_t)events.of[kind];
        else
            *potential = potential_of(node.up->to, kind) - (int32_t)events.of[kind];
    }
}

void clock_plan(struct clock *clock, struct region *region)
{
    struct tree_node *order = tree_order(region);
    for (size_t i = 0; i < region->blocks.count; i++)
        set_potential(order[i]);
    free(order);

    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        int32_t potential = block->potential[EVENT_INSTRUCTIONS];
        clock->lead = MAX(clock->lead, potential + (int32_t)block->length);
        clock->lag = MAX(clock->lag, -potential);
        for (unsigned i = 0; i < block->edge_count; i++) {
            struct edge *edge = &block->edges[i];
            edge->advance = increment_of(edge, edge_length(edge), EVENT_INSTRUCTIONS);
            assert(!edge->in_tree || edge->advance == 0);
        }
    }
}

/* The counts are summed at every checkpoint, so what that needs is put side by side. */
static void list_chords(struct region *region, bool all)
{
    ARRAY_EACH (block, region->blocks) {
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            const struct edge *edge = &(*block)->edges[i];
            if (edge->in_tree || (!all && !edge->count))
                continue;
            struct events events = edge_events(edge);
            struct chord chord = {.count = &edge->count};
            for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
                chord.adds[kind] = increment_of(edge, events.of[kind], kind);
            ARRAY_PUSH(region->chords, chord);
        }
    }
}

static void add_listed(struct events *total, const struct region *region)
{
    ARRAY_EACH (chord, region->chords)
        for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
            total->of[kind] += *chord->count * (uint64_t)chord->adds[kind];
}

void clock_add_chords(struct events *total, struct region *region)
{
    if (region->planned && !region->chords.count)
        list_chords(region, region->was_summed);
    add_listed(total, region);
    if (!region->was_summed) /* most runs ask only once, at their end */
        ARRAY_CLEAR(region->chords);
    region->was_summed = true;
}

void clock_bank(struct clock *clock, struct region *region)
{
    if (!region->chords.count)
        list_chords(region, false);
    add_listed(&clock->banked, region);
    ARRAY_CLEAR(region->chords);
}

/* Adds `sign` times what the count at a point exceeds the chords' sum by. Returns the instructions.
 */
static uint64_t add_offset(struct events *total, struct cursor at, int sign)
{
    if (!at.block)
        return 0;
    struct events offset = events_before(at.block, at.index);
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++) {
        offset.of[kind] = (offset.of[kind] + (uint64_t)at.block->potential[kind]) * (uint64_t)sign;
        total->of[kind] += offset.of[kind];
    }
    return offset.of[EVENT_INSTRUCTIONS];
}

void clock_enter(struct clock *clock, struct cursor at)
{
    clock->origin += add_offset(&clock->banked, at, -1);
}

void clock_leave(struct clock *clock, struct cursor at)
{
    clock->origin += add_offset(&clock->banked, at, 1);
}

bool clock_refuel(struct clock *clock, uint64_t limit, int32_t most)
{
    /* The chords' sum may be negative early in a run, which the wrap-around takes care of. */
    uint64_t added = clock->origin - (uint64_t)clock->fuel;
    uint64_t furthest = added + (uint64_t)clock->lead;
    clock->fuel = furthest < limit ? (int32_t)MIN(limit - furthest - 1, (uint64_t)most) : -1;
    clock->origin = added + (uint64_t)clock->fuel;
    return clock->fuel >= 0;
}

struct events clock_banked(const struct clock *clock, struct cursor at)
{
    struct events events = clock->banked;
    add_offset(&events, at, 1);
    return events;
}
