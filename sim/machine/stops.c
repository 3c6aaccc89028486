/* Where a run is to stop: breakpoints, system calls and watches. */
#include "sim/machine/private.h"

/* Coming back from an engine for each use of a watched page costs as much as stepping this many. */
enum { STEPS_AFTER_ACCESS = 200 };

/* Breakpoints. */

static void refresh_at(struct machine *machine, guest_addr address)
{
    ARRAY_EACH (space, machine->spaces) {
        const struct code *code = (*space)->core.code;
        struct block *blocks[] = {code_block_holding(code, address),
                                  code_block_with_slot(code, address)};
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            if (blocks[i])
                space_refresh_block(*space, blocks[i]);
        /* Behind an MMU, the address may lead to other blocks later. */
        for (size_t i = 0; code->memory->mmu && i < code->regions.count; i++)
            ARRAY_EACH (block, code->regions.items[i]->blocks)
                if (address >= (*block)->start && address < block_end(*block))
                    space_refresh_block(*space, *block);
    }
}

static void count_breakpoint(struct machine *machine, guest_addr address, int change)
{
    assert(change > 0 || map_get_number(&machine->breakpoints, address, 0));
    map_add_number(&machine->breakpoints, address, 0, (uint64_t)change);
    refresh_at(machine, address);
}

void machine_add_breakpoint(struct machine *machine, guest_addr address)
{
    count_breakpoint(machine, address, 1);
}

void machine_remove_breakpoint(struct machine *machine, guest_addr address)
{
    count_breakpoint(machine, address, -1);
}

void machine_catch_syscalls(struct machine *machine, bool on)
{
    machine->catch_syscalls = on;
}

/* Watches. */

static void watch_range(struct space *space, struct watch *watch, guest_addr start, guest_addr end)
{
    struct memory *memory = space->core.memory;
    end = MIN(end, memory->size);
    if (start >= end)
        return;
    ARRAY_PUSH(space->watched, (struct watched){start, end, watch});
    memory->has_watches = true;
    memory_restrict(memory, start, end - start,
                    (watch->loads ? MEMORY_WATCH_LOADS : 0) | MEMORY_WATCH_STORES);
}

static void watch_aliases(struct space *space, struct watch *watch)
{
    const struct space *own = machine_find_space(space->machine, watch->space);
    uint64_t offset = 0;
    const struct segment *segment =
        own ? memory_segment_at(own->core.memory, watch->start, &offset) : NULL;
    ARRAY_EACH (share, space->core.memory->shares) {
        uint64_t from = MAX(offset, share->offset);
        uint64_t to = MIN(offset + watch->size, share->offset + (share->end - share->start));
        if (share->segment == segment && from < to)
            watch_range(space, watch, share->start + (from - share->offset),
                        share->start + (to - share->offset));
    }
}

void space_apply_watches(struct space *space)
{
    struct memory *memory = space->core.memory;
    ARRAY_EACH (old, space->watched)
        memory_relax(memory, old->start, old->end - old->start, MEMORY_WATCHED);
    space->watched.count = 0;
    memory->has_watches = false;
    if (space->machine->muted)
        return;
    ARRAY_EACH (each, space->machine->watches) {
        struct watch *watch = *each;
        if (watch->space == memory->space)
            watch_range(space, watch, watch->start, watch->start + watch->size);
        watch_aliases(space, watch);
    }
}

static void apply_watches(struct machine *machine)
{
    ARRAY_EACH (space, machine->spaces)
        space_apply_watches(*space);
}

void machine_add_watch(struct machine *machine, struct watch *watch)
{
    watch->hit_at = EVENT_NEVER;
    ARRAY_PUSH(machine->watches, watch);
    apply_watches(machine);
}

void machine_remove_watch(struct machine *machine, struct watch *watch)
{
    ARRAY_EACH (other, machine->watches)
        if (*other == watch)
            *other = machine->watches.items[--machine->watches.count];
    apply_watches(machine);
}

/* A store of part of a word loads the rest first, which is no reference. */
static bool is_a_reference(const struct machine *machine, bool stores)
{
    struct cursor at = machine->core->at;
    return stores || !(at.block->insns[at.index].flags & INSN_STORES);
}

void space_note_access(struct space *space, guest_addr start, uint64_t size, bool stores,
                       bool by_kernel)
{
    struct machine *machine = space->machine;
    if (!by_kernel)
        machine->steps_owed = STEPS_AFTER_ACCESS;
    ARRAY_EACH (watched, space->watched) {
        struct watch *watch = watched->watch;
        if (start >= watched->end || start + size <= watched->start ||
            !(stores ? watch->stores : watch->loads) || !is_a_reference(machine, stores))
            continue;
        machine->access_is_held |= watch->stops_before && !by_kernel;
        watch->hit_at =
            machine_now(machine) + (!machine->waking && (by_kernel || !watch->stops_before));
        watch->has_stored = stores;
        watch->by_kernel = by_kernel;
        watch->thread = machine_thread(machine)->number;
        watch->pc = machine->core->cpu.pc;
        machine->watch_was_hit = true;
    }
}

/* All of them together. */

void machine_mute(struct machine *machine, bool on)
{
    if (machine->muted == on)
        return;
    machine->muted = on;
    MAP_EACH (slot, machine->breakpoints)
        refresh_at(machine, slot->key[0]);
    apply_watches(machine);
}

void machine_copy_stops(struct machine *machine, const struct machine *other)
{
    struct map old = machine->breakpoints;
    machine->breakpoints = (struct map){0};
    machine->muted = other->muted;
    machine->catch_syscalls = other->catch_syscalls;
    MAP_EACH (slot, other->breakpoints)
        map_put_number(&machine->breakpoints, slot->key[0], 0, slot->number);
    MAP_EACH (slot, machine->breakpoints)
        refresh_at(machine, slot->key[0]);
    MAP_EACH (slot, old)
        refresh_at(machine, slot->key[0]);
    map_clear(&old);

    machine->watches.count = 0;
    ARRAY_EACH (watch, other->watches)
        ARRAY_PUSH(machine->watches, *watch);
    apply_watches(machine);
}
