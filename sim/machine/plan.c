/* Keeps plans, the clock and the observers in step with the code as it is found and dropped. */
#include "sim/machine/private.h"

static struct space *space_of(struct code_listener *listener)
{
    return CONTAINER_OF(listener, struct space, code_listener);
}

/* Logs. */

void machine_drain(struct machine *machine)
{
    struct core *core = machine->core;
    struct logs logs = {
        .words = machine->words,
        .word_count = (size_t)(core->next_word - machine->words),
        .crossings = machine->crossings,
        .crossing_count = (size_t)(core->next_crossing - machine->crossings),
        .origin = core->clock.origin,
    };
    core->next_word = machine->words;
    core->next_crossing = machine->crossings;
    core->has_tapped = false;
    if (machine->entered)
        NOTIFY(machine, drain, &logs, core->at);
}

/* Probes never check for room, so the drained logs are sized for the worst case. Pages that are not
 * written cost nothing. */
void machine_size_logs(struct machine *machine, size_t words_per_insn)
{
    const struct clock *clock = &machine->core->clock;
    size_t insns =
        (size_t)MACHINE_SLICE + (size_t)clock->lead + (size_t)clock->lag + BLOCK_MAX_INSNS;
    assert(insns <= TAP_LOG_INSNS);
    if (insns <= machine->log_insns && words_per_insn <= machine->words_per_insn)
        return;
    machine->log_insns = insns + MACHINE_SLICE / 4;
    machine->words_per_insn = MAX(machine->words_per_insn, words_per_insn);
    free(machine->words);
    free(machine->crossings);
    machine->words =
        alloc_resize(NULL, machine->log_insns * machine->words_per_insn, sizeof(uint32_t));
    machine->crossings = alloc_resize(NULL, machine->log_insns, sizeof(struct crossing));
    machine->core->next_word = machine->words;
    machine->core->next_crossing = machine->crossings;
}

static size_t words_per_insn(const struct machine *machine, const struct block *block)
{
    size_t records = block->records.count;
    for (unsigned i = 0; i < block->edge_count; i++)
        records = MAX(records, block->records.count + block->edges[i].records.count);
    assert(records <= BLOCK_MAX_RECORDS);
    size_t words = records * (1 + machine->isa->word_bytes / sizeof(uint32_t));
    size_t insns = block->edge_count ? edge_length(&block->edges[0]) : block->length;
    return DIVIDE_UP(words, insns);
}

/* What an engine's translation depends on. */

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * MAP_GOLDEN;
    return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 + 1;
}

static uint64_t mix_records(uint64_t hash, const struct records *records)
{
    ARRAY_EACH (record, *records)
        hash = mix(mix(mix(hash, record->tag), (uint64_t)record->source), record->at);
    return mix(hash, records->count);
}

static uint64_t signature_of(const struct machine *machine, const struct block *block)
{
    uint64_t hash =
        mix(mix(mix(1, machine->core->budgeted), block->has_breakpoint), block->counted);
    hash = mix(mix(hash, machine->core->stack_only), machine->core->shortcuts != NULL);
    hash = mix_records(mix(hash, block->rights), &block->records);
    for (unsigned i = 0; i < block->edge_count; i++) {
        const struct edge *edge = &block->edges[i];
        hash = mix(mix(mix(hash, edge->in_tree), (uint64_t)edge->advance), (uintptr_t)edge->site);
        hash = mix_records(hash, &edge->records);
    }
    return taps_hash(block, hash);
}

static void forget_block(struct code_listener *listener, struct block *block)
{
    struct engine *engine = space_of(listener)->engine;
    if (block->signature && engine->forget_block)
        engine->forget_block(engine, block);
    block->signature = 0;
}

void space_refresh_block(struct space *space, struct block *block)
{
    const struct machine *machine = space->machine;
    block->has_breakpoint = false;
    for (unsigned i = 0; i < block->length && machine->breakpoints.count; i++)
        if (machine_stops_at(machine, block_address(block, i)))
            block->has_breakpoint = true;
    uint64_t signature = signature_of(machine, block);
    if (signature != block->signature)
        forget_block(&space->code_listener, block);
    block->signature = signature;
}

/* Plans. */

static void add_work(struct probe_work *work, const struct region *region)
{
    ARRAY_EACH (block, region->blocks) {
        work->counter_updates += (*block)->count;
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            const struct edge *edge = &(*block)->edges[i];
            work->counter_updates += edge->in_tree ? 0 : edge->count;
            work->clock_updates += edge->advance ? edge->count : 0;
        }
    }
}

struct probe_work machine_probe_work(const struct machine *machine)
{
    struct probe_work work = machine->banked_work;
    ARRAY_EACH (space, machine->spaces)
        ARRAY_EACH (region, (*space)->core.code->regions)
            add_work(&work, *region);
    return work;
}

static void unplan(struct code_listener *listener, struct region *region)
{
    struct machine *machine = space_of(listener)->machine;
    NOTIFY(machine, unplan, region);
    clock_bank(&machine->core->clock, region);
    add_work(&machine->banked_work, region);
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        block->count = 0;
        for (unsigned i = 0; i < block->edge_count; i++)
            block->edges[i].count = 0;
    }
    region->planned = false;
    ARRAY_PUSH(space_of(listener)->unplanned, region);
}

static void clear_probes(struct block *block)
{
    block->counted = false;
    block->records.count = 0;
    taps_clear(block);
    for (unsigned i = 0; i < block->edge_count; i++) {
        struct edge *edge = &block->edges[i];
        edge->in_tree = false;
        edge->site = NULL;
        edge->records.count = 0;
    }
}

static void plan(struct machine *machine, struct region *region)
{
    ARRAY_EACH (block, region->blocks)
        clear_probes(*block);
    NOTIFY(machine, plan, region);
    clock_plan(&machine->core->clock, region);
    ARRAY_EACH (block, region->blocks) {
        machine_size_logs(machine, words_per_insn(machine, *block));
        space_refresh_block(machine->space, *block);
    }
    region->planned = true;
}

/* An engine may chain into any region, so none stays without a plan while the guest runs. */
static void plan_all(struct machine *machine)
{
    ARRAY_EACH (region, machine->space->unplanned)
        plan(machine, *region);
    machine->space->unplanned.count = 0;
}

static void note_code(struct code_listener *listener, guest_addr page)
{
    space_note_code(space_of(listener), page);
}

void space_listen_to_code(struct space *space)
{
    space->code_listener = (struct code_listener){unplan, forget_block, note_code};
}

/* Breaks in flow. */

void machine_leave(struct machine *machine)
{
    if (!machine->entered)
        return;
    machine_drain(machine);
    NOTIFY(machine, leave, machine->core->at);
    clock_leave(&machine->core->clock, machine->core->at);
    machine->entered = false;
}

void space_settle(struct space *space)
{
    ARRAY_EACH (region, space->core.code->regions)
        if ((*region)->planned)
            unplan(&space->code_listener, *region);
}

void machine_settle(struct machine *machine)
{
    machine_leave(machine);
    ARRAY_EACH (space, machine->spaces)
        space_settle(*space);
}

void space_mark_stale(struct space *space, guest_addr start, uint64_t size)
{
    guest_addr end = start + size;
    if (!code_next_region(space->core.code, &start, end))
        return;
    ARRAY_PUSH(space->stale, (struct memory_range){.start = start, .end = end});
    space->core.code_is_stale = true;
}

static void drop_stale_code(struct machine *machine)
{
    struct code *code = machine->core->code;
    machine_leave(machine);
    machine->core->at.block = NULL;
    ARRAY_EACH (range, machine->space->stale)
        for (struct region *region; (region = code_next_region(code, &range->start, range->end));)
            code_drop(code, region);
    machine->space->stale.count = 0;
    machine->core->code_is_stale = false;

    machine->space->unplanned.count = 0;
    ARRAY_EACH (region, code->regions)
        if (!(*region)->planned)
            ARRAY_PUSH(machine->space->unplanned, *region);
}

static struct block *reach(struct machine *machine, guest_addr address)
{
    struct code *code = machine->core->code;
    size_t known = code->regions.count;
    struct block *block = code_reach(code, address);
    if (code->regions.count > known)
        ARRAY_PUSH(machine->space->unplanned, block->region);
    return block;
}

/* Flow may enter anywhere, so a known block is not split for it. */
static struct cursor cursor_at(struct machine *machine, guest_addr address)
{
    struct block *block = code_block_holding(machine->core->code, address);
    if (!block && !code_check_fetch(machine->core->code, address))
        block = reach(machine, address);
    return (struct cursor){block, block ? (unsigned)((address - block->start) / INSN_BYTES) : 0};
}

static void enter(struct machine *machine)
{
    struct core *core = machine->core;
    if (!core->at.block && core->cpu.in_slot) { /* as a snapshot may be */
        cursor_at(machine, core->cpu.pc - INSN_BYTES);
        struct block *block = code_block_with_slot(core->code, core->cpu.pc);
        core->at = (struct cursor){block, block ? block->length - 1 : 0};
        core->cpu.in_slot = block != NULL;
        core->cpu.taken |= block && block->edges[0].annuls;
    }
    if (!core->at.block)
        core->at = cursor_at(machine, core->cpu.pc);
    if (!core->at.block)
        return;
    plan_all(machine);
    clock_enter(&core->clock, core->at);
    machine->entered = true;
    NOTIFY(machine, enter, core->at);
}

static void enter_next_region(struct machine *machine)
{
    struct core *core = machine->core;
    struct block *block = code_entry_at(core->code, core->cpu.pc);
    if (!block && code_check_fetch(core->code, core->cpu.pc)) {
        machine_leave(machine);
    } else if (!block) {
        machine_drain(machine);
        block = reach(machine, core->cpu.pc);
        plan_all(machine);
    }
    core->at = (struct cursor){block, 0};
}

static void find_block(struct machine *machine)
{
    struct core *core = machine->core;
    /* A delay slot was fetched with its branch, so it runs as it was. */
    if (core->code_is_stale && !core->cpu.in_slot)
        drop_stale_code(machine);
    if (!machine->entered)
        enter(machine);
    else if (!core->at.block)
        enter_next_region(machine);
}

void machine_find_block(struct machine *machine)
{
    bool has_mmu = machine->core->memory->mmu;
    if (has_mmu)
        machine_check_mapping(machine);
    do
        find_block(machine);
    while (has_mmu && !machine_check_slot(machine));
}
