/* Makes a profile from a rewritten program's counts, with the simulator's solver. */
#include "profiler/profile.h"
#include "profiler/rewrite/counts.h"
#include "profiler/solve.h"
#include "profiler/tally.h"
#include "sim/base/search.h"
#include "sim/base/text.h"

struct reading {
    struct counts *counts;
    struct plan *plan;
    struct tally *tally;
    struct events events;
    struct image *libraries; /* has a procedure for each import */
    struct map blocks;       /* by address */
    struct map sites;        /* the block of each */
    /* By block. */
    uint64_t *surplus;  /* see solve.h */
    uint64_t *arrivals; /* other than by an edge, and less those that are explained so far */
};

static struct place place_at(const struct reading *reading, guest_addr address)
{
    struct place place = {reading->plan->image, address - reading->plan->bias};
    bool is_own = image_word_at(place.image, place.address, &(uint32_t){0});
    return is_own ? place : (struct place){reading->libraries, 0};
}

static struct place own_place(const struct reading *reading, const struct block *block,
                              unsigned index)
{
    return (struct place){reading->plan->image, block_address(block, index) - reading->plan->bias};
}

static uint64_t at_least_zero(uint64_t count)
{
    return (int64_t)count < 0 ? 0 : count;
}

static void add_insns(struct reading *reading, const struct block *block, unsigned first,
                      unsigned end, uint64_t count)
{
    for (unsigned i = first; i < end && count; i++) {
        tally_add_insn(reading->tally, own_place(reading, block, i), block->insns[i].word, count);
        events_add_insn(&reading->events, &block->insns[i], count);
    }
}

/* Signals whose handlers did not return to where they came. */

/* What had been counted of the unfinished run of a block is taken back. */
static void leave_block(struct reading *reading, guest_addr address, uint64_t times)
{
    const struct plan *plan = reading->plan;
    size_t marks = COUNT_UP_TO(plan->marks, address, address);
    struct progress at = marks ? plan->marks.items[marks - 1].progress : (struct progress){0};
    if (!at.block)
        return;
    const struct probes *probes = &plan->probes[at.block - 1];
    for (enum probe probe = 0; probe < PROBES; probe++)
        if (at.counted >> probe & 1 && probes->counters[probe])
            reading->counts->counters[probes->counters[probe]] -= times;
    reading->surplus[at.block - 1] -= times;
    if (plan->mechanism != MECHANISM_CALLS)
        add_insns(reading, plan->all.blocks.items[at.block - 1], 0, at.index, times);
}

/* Edges. */

static void take_targets(struct reading *reading)
{
    MAP_EACH (slot, reading->counts->targets) {
        uint64_t site = slot->key[0];
        struct block *block = map_get(&reading->sites, site, 0);
        if (site == SITE_INTERRUPTED || site == SITE_RESUMED)
            leave_block(reading, slot->key[1], site == SITE_RESUMED ? -slot->number : slot->number);
        else if (block)
            block->edges[0].count += slot->number;
    }
}

static void take_counters(struct reading *reading, struct block *block)
{
    const uint32_t *numbers = reading->plan->probes[block->index].counters;
    const uint64_t *counters = reading->counts->counters;
    for (unsigned i = 0; i < block->edge_count; i++)
        if (numbers[i])
            block->edges[i].count = counters[numbers[i]];
    block->counted = numbers[PROBE_BLOCK];
    block->count = block->counted ? counters[numbers[PROBE_BLOCK]] : 0;
    if (numbers[PROBE_ARRIVAL]) {
        reading->surplus[block->index] += counters[numbers[PROBE_ARRIVAL]];
        reading->arrivals[block->index] = counters[numbers[PROBE_ARRIVAL]];
    }
}

/* What an entry lacks came in from outside. Returns false if that is less than nothing. */
static bool settle_entries(struct reading *reading)
{
    bool is_conserved = true;
    ARRAY_EACH (each, reading->plan->all.blocks) {
        struct block *block = *each;
        for (unsigned i = 0; i < block->edge_count; i++)
            block->edges[i].count = at_least_zero(block->edges[i].count);
        if (block->entry)
            reading->arrivals[block->index] = -reading->surplus[block->index];
        else if (reading->plan->mechanism != MECHANISM_CALLS && reading->surplus[block->index])
            is_conserved = false;
    }
    return is_conserved;
}

/* As in the simulator, a jump to the start of another procedure is a call too. */
static void add_transfer(struct reading *reading, const struct edge *edge, struct place to,
                         uint64_t count)
{
    const struct block *block = edge->from;
    struct place from = own_place(reading, block, block_exit_index(block));
    const struct procedure *caller = place_procedure(from), *callee = place_procedure(to);
    bool has_insns = reading->plan->mechanism != MECHANISM_CALLS;
    if (has_insns && (block->branch || block->insns[block->length - 1].flow == FLOW_SYSCALL))
        tally_add_edge(reading->tally, from, to, edge->taken, count);
    if (edge_is_call(edge) && (!has_insns || block->edge_count > 1))
        reading->events.of[EVENT_CALLS] += count;
    bool returns = edge->taken && block->branch->flow == FLOW_RETURN;
    if (edge_is_call(edge) ||
        (!returns && caller != callee && procedure_is_entered_at(callee, to.address))) {
        tally_add_procedure(reading->tally, callee, count, 0);
        tally_add_arc(reading->tally, caller, callee, count, 0);
    }
}

/* For a transfer that went out of the graph, and may have come in again. */
static void add_outside_transfer(struct reading *reading, const struct edge *edge, guest_addr to,
                                 uint64_t count)
{
    const struct block *target = map_get(&reading->blocks, to, 0);
    if (target)
        reading->arrivals[target->index] -= count;
    add_transfer(reading, edge, place_at(reading, to), count);
}

/* A system call came back as often as anything came to the next block, if not more often than it
 * was made. A trap never completes. */
static void add_edge(struct reading *reading, const struct edge *edge)
{
    const struct block *block = edge->from;
    const struct probes *probes = &reading->plan->probes[block->index];
    const struct block *next = map_get(&reading->blocks, block_end(block), 0);
    enum insn_flow flow = block->insns[block_exit_index(block)].flow;
    if (flow == FLOW_SYSCALL && next)
        add_outside_transfer(reading, edge, next->start,
                             MIN(edge->count, at_least_zero(reading->arrivals[next->index])));
    else if (flow == FLOW_SYSCALL || flow == FLOW_FAULT)
        return;
    else if (!edge->indirect)
        add_transfer(reading, edge, place_at(reading, edge->target), edge->count);
    else if (probes->aim == AIM_ADDRESS)
        add_outside_transfer(reading, edge, probes->number, edge->count);
    else if (probes->aim == AIM_IMPORT)
        add_transfer(reading, edge, (struct place){reading->libraries, probes->number * INSN_BYTES},
                     edge->count);
}

static void add_block(struct reading *reading, const struct block *block)
{
    uint64_t crossings = 0, annulled = 0;
    for (unsigned i = 0; i < block->edge_count; i++) {
        const struct edge *edge = &block->edges[i];
        crossings += edge->count;
        annulled += edge->annuls ? edge->count : 0;
        if (edge->count)
            add_edge(reading, edge);
    }
    if (reading->plan->mechanism == MECHANISM_CALLS)
        return;
    uint64_t runs = block->counted ? at_least_zero(block->count) : crossings;
    unsigned last = block->length - 1;
    add_insns(reading, block, 0, last, runs);
    if (block->branch || block->insns[last].flow != FLOW_FAULT)
        add_insns(reading, block, last, block->length, at_least_zero(runs - annulled));
}

/* What is left of the arrivals at a procedure are its calls from libraries and for signals. */
static void add_calls_from_outside(struct reading *reading, const struct block *block)
{
    struct place place = own_place(reading, block, 0);
    uint64_t starts = block->start == reading->plan->entry ? reading->counts->records : 0;
    uint64_t calls = at_least_zero(reading->arrivals[block->index] - starts);
    if (calls && place_procedure(place)->start == place.address)
        tally_add_procedure(reading->tally, place_procedure(place), calls, 0);
}

static bool fill_tally(struct reading *reading)
{
    struct plan *plan = reading->plan;
    ARRAY_EACH (block, plan->all.blocks) {
        const struct probes *probes = &plan->probes[(*block)->index];
        map_put(&reading->blocks, (*block)->start, 0, *block);
        if (probes->aim == AIM_SITE)
            map_put(&reading->sites, probes->number, 0, *block);
    }
    take_targets(reading);
    ARRAY_EACH (block, plan->all.blocks)
        take_counters(reading, *block);
    bool is_conserved = solve_tree_edges(&plan->all, reading->surplus);
    is_conserved &= settle_entries(reading);

    MAP_EACH (slot, reading->counts->targets) {
        const struct block *block = map_get(&reading->sites, slot->key[0], 0);
        if (block)
            add_outside_transfer(reading, &block->edges[0], slot->key[1], slot->number);
    }
    ARRAY_EACH (block, plan->all.blocks)
        add_block(reading, *block);
    ARRAY_EACH (block, plan->all.blocks)
        add_calls_from_outside(reading, *block);
    return is_conserved;
}

struct profile *profile_create_from_counts(struct counts *counts, bool *is_conserved)
{
    static const char *const mechanisms[] = {"quick", "slow", "calls"};
    struct plan *plan = counts->plan;
    size_t count = plan->all.blocks.count;
    struct reading reading = {
        .counts = counts,
        .plan = plan,
        .tally = tally_create(),
        .libraries =
            image_create_from_names(image_isa(plan->image), "[libraries]",
                                    (const char *const *)plan->imports.items, plan->imports.count),
        .surplus = alloc_zeroed(count, sizeof(uint64_t)),
        .arrivals = alloc_zeroed(count, sizeof(uint64_t)),
    };
    *is_conserved = fill_tally(&reading);
    char *command = counts->records == 1 ? alloc_string(counts->program)
                                         : alloc_printf("%s, started %s times", counts->program,
                                                        text_count(counts->records).text);
    struct profile *profile = profile_create_from_tally(reading.tally, &reading.events, command);
    free(command);
    profile->lacks = LACKS_INCLUSIVE | LACKS_TARGETS |
                     (plan->imports.count > 1 ? LACKS_LIBRARIES : 0) |
                     (plan->mechanism == MECHANISM_CALLS ? LACKS_INSTRUCTIONS : 0);
    profile_set(profile, "rewritten", mechanisms[plan->mechanism]);

    tally_destroy(reading.tally);
    image_destroy(reading.libraries);
    map_clear(&reading.blocks);
    map_clear(&reading.sites);
    free(reading.surplus);
    free(reading.arrivals);
    return profile;
}
