/* A machine's address spaces, and the segments that they share. */
#include "sim/machine/private.h"

#include "sim/memory/contents.h"
#include "sim/state.h"

/* Under a guest kernel, a library is at a new address in each process. Its page starts afresh when
 * it has been decoded at so many. */
enum { MOST_ALIASES = 16 };

static struct space *space_of(struct memory_listener *listener)
{
    return CONTAINER_OF(listener, struct space, memory_listener);
}

static void forget_pages(struct space *space, guest_addr start, uint64_t size)
{
    struct mmu *mmu = space->core.memory->mmu;
    for (guest_addr page = start; mmu && page < start + size; page += MMU_PAGE_BYTES)
        mmu->forget_aliases(mmu, page);
    if (!mmu && space->engine->forget_pages)
        space->engine->forget_pages(space->engine, start, size);
}

/* Segments. */

struct segment *machine_find_segment(const struct machine *machine, uint64_t number)
{
    ARRAY_EACH (segment, machine->segments)
        if ((*segment)->number == number)
            return *segment;
    return NULL;
}

struct segment *const *machine_segments(const struct machine *machine, size_t *count)
{
    *count = machine->segments.count;
    return machine->segments.items;
}

struct segment *machine_add_numbered_segment(struct machine *machine, unsigned number,
                                             uint64_t size, struct error *error)
{
    struct segment *segment = segment_create(number, size, error);
    if (!segment)
        return NULL;
    machine->segments_made = MAX(machine->segments_made, number + 1);
    ARRAY_PUSH(machine->segments, segment);
    NOTIFY(machine, segment_added, segment);
    return segment;
}

struct segment *machine_add_segment(struct machine *machine, uint64_t size, struct error *error)
{
    return machine_add_numbered_segment(machine, machine->segments_made, size, error);
}

void machine_sweep_segments(struct machine *machine)
{
    size_t kept = 0;
    ARRAY_EACH (segment, machine->segments)
        if ((*segment)->ended && !(*segment)->mappings)
            segment_destroy(*segment);
        else
            machine->segments.items[kept++] = *segment;
    machine->segments.count = kept;
}

void machine_end_segment(struct machine *machine, struct segment *segment)
{
    segment->ended = true;
    NOTIFY(machine, segment_ended, segment);
    machine_sweep_segments(machine);
}

/* Code in a segment may be rewritten through any mapping of it, so all count as holding code. */
static void watch_shared_code(struct space *space)
{
    struct memory *memory = space->core.memory;
    uint64_t page_size = memory_page_size(memory);
    ARRAY_EACH (share, memory->shares) {
        for (guest_addr at = share->start; share->segment->has_code && at < share->end;
             at += page_size) {
            memory->pages[at >> memory->page_bits] |= MEMORY_CODE;
            forget_pages(space, at, page_size);
        }
    }
}

void space_note_code(struct space *space, guest_addr page)
{
    forget_pages(space, page, memory_page_size(space->core.memory));
    if (code_alias_count(space->core.code, page) > MOST_ALIASES)
        space_mark_stale(space, page, memory_page_size(space->core.memory));
    uint64_t offset;
    struct segment *segment = memory_segment_at(space->core.memory, page, &offset);
    if (!segment || segment->has_code)
        return;
    segment->has_code = true;
    ARRAY_EACH (other, space->machine->spaces)
        watch_shared_code(*other);
}

void machine_mark_segment_stale(struct machine *machine, const struct segment *segment,
                                uint64_t offset, uint64_t size)
{
    ARRAY_EACH (space, machine->spaces) {
        ARRAY_EACH (share, (*space)->core.memory->shares) {
            uint64_t from = MAX(offset, share->offset);
            uint64_t to = MIN(offset + size, share->offset + (share->end - share->start));
            if (share->segment == segment && from < to)
                space_mark_stale(*space, share->start + (from - share->offset), to - from);
        }
    }
}

/* Changes to memory. */

static void on_stored(struct memory_listener *listener, guest_addr start, uint64_t size)
{
    struct space *space = space_of(listener);
    space_mark_stale(space, start, size);
    ARRAY_EACH (share, space->core.memory->shares) {
        guest_addr from = MAX(start, share->start), to = MIN(start + size, share->end);
        if (share->segment->has_code && from < to)
            machine_mark_segment_stale(space->machine, share->segment,
                                       share->offset + (from - share->start), to - from);
    }
}

static bool on_watched(struct memory_listener *listener, guest_addr start, uint64_t size,
                       bool stores)
{
    const struct machine *machine = space_of(listener)->machine;
    if (machine->notes_accesses)
        space_note_access(space_of(listener), start, size, stores, false);
    return !machine->access_is_held;
}

static void on_restricted(struct memory_listener *listener, guest_addr start, uint64_t size)
{
    guest_addr page = memory_page_size(space_of(listener)->core.memory), first = start & -page;
    forget_pages(space_of(listener), first, ((start + size + page - 1) & -page) - first);
}

static void on_memory_changed(struct memory_listener *listener, const struct memory_change *change)
{
    struct space *space = space_of(listener);
    if (change->kind == MEMORY_POKE) {
        on_stored(listener, change->start, change->size);
    } else {
        space_mark_stale(space, change->start, change->size);
        forget_pages(space, change->start, change->size);
        watch_shared_code(space);
    }
    struct machine *machine = space->machine;
    bool replaces = change->kind == MEMORY_MAP || change->kind == MEMORY_UNMAP;
    if (change->kind != MEMORY_PROTECT && (machine->in_syscall || machine->waking))
        space_note_access(space, change->start, change->size, true, true);
    if (replaces)
        placements_remove(space->placements, change->start, change->start + change->size);
    NOTIFY(machine, memory_changed, change);
    if (replaces && machine->segments.count) {
        machine_sweep_segments(machine);
        ARRAY_EACH (other, machine->spaces)
            space_apply_watches(*other);
    }
}

/* Spaces. */

struct space *space_create(struct machine *machine, unsigned number, struct error *error)
{
    if (machine->spaces.count >= MACHINE_MAX_LIVE_SPACES) {
        error_set(error, "a machine has %d address spaces at most", MACHINE_MAX_LIVE_SPACES);
        return NULL;
    }
    struct memory *memory = memory_create(machine->isa, error);
    if (!memory)
        return NULL;
    memory->space = number;

    struct space *space = NEW(struct space);
    space->machine = machine;
    space->placements = placements_create(machine->images.items[0]);
    space->core = (struct core){
        .isa = machine->isa,
        .memory = memory,
        .code = code_create(machine->isa, memory, space->placements, &space->code_listener),
    };
    space_listen_to_code(space);
    machine_start_engine(space);
    space->memory_listener =
        (struct memory_listener){on_memory_changed, on_stored, on_watched, on_restricted};
    memory->listener = &space->memory_listener;
    ARRAY_PUSH(machine->spaces, space);
    space_apply_watches(space);
    return space;
}

bool space_copy(struct space *to, const struct space *from)
{
    struct memory *memory = to->core.memory;
    memory->listener = NULL;
    bool copied = memory_copy(memory, from->core.memory);
    memory->listener = &to->memory_listener;
    watch_shared_code(to);
    space_apply_watches(to);
    ARRAY_EACH (placement, from->placements->placed)
        ARRAY_PUSH(to->placements->placed, *placement);
    return copied;
}

void space_destroy(struct space *space)
{
    struct machine *machine = space->machine;
    ARRAY_EACH (other, machine->spaces)
        if (*other == space)
            *other = machine->spaces.items[machine->spaces.count - 1];
    machine->spaces.count--;

    code_destroy(space->core.code);
    space->engine->destroy(space->engine);
    memory_destroy(space->core.memory);
    placements_destroy(space->placements);
    ARRAY_CLEAR(space->unplanned);
    ARRAY_CLEAR(space->stale);
    ARRAY_CLEAR(space->watched);
    free(space);
    machine_sweep_segments(machine);
}

void space_end(struct space *space)
{
    space_settle(space);
    NOTIFY(space->machine, space_gone, space->core.memory->space);
    space_destroy(space);
}

struct space *machine_find_space(const struct machine *machine, uint64_t number)
{
    if (machine->core->memory->space == number)
        return machine->space;
    ARRAY_EACH (space, machine->spaces)
        if ((*space)->core.memory->space == number)
            return *space;
    return NULL;
}

void machine_move_to(struct machine *machine, struct space *space)
{
    assert(!machine->entered);
    struct core moved = *machine->core;
    moved.memory = space->core.memory;
    moved.code = space->core.code;
    moved.code_is_stale = space->core.code_is_stale;
    moved.at = (struct cursor){0};
    space->core = moved;
    machine->space = space;
    machine->core = &space->core;
}

/* Images. */

void space_place_image(struct space *space, const struct placement *placement)
{
    guest_addr end = MIN(placement->end, space->core.memory->size);
    const struct mmu *mmu = space->core.memory->mmu;
    /* Any page may be reached through a board's addresses. Those of user mode change their images
     * with each process, and the code that was decoded for another stays its own. */
    if (mmu && end > mmu->fixed_start)
        space_mark_stale(space, 0, space->core.memory->size);
    else if (!mmu && placement->start < end)
        space_mark_stale(space, placement->start, end - placement->start);
    if (mmu && placement->image == space->placements->elsewhere)
        placements_remove(space->placements, placement->start, placement->end);
    else
        placements_add(space->placements, placement);
}

void machine_place_image_in(struct machine *machine, unsigned space,
                            const struct placement *placement)
{
    if (space == machine->core->memory->space)
        machine_place_image(machine, placement);
    else
        space_place_image(machine_find_space(machine, space), placement);
}

const struct placement *machine_placements_in(const struct machine *machine, unsigned space,
                                              size_t *count)
{
    const struct placements *placements = machine_find_space(machine, space)->placements;
    *count = placements->placed.count;
    return placements->placed.items;
}

struct place machine_place_in(const struct machine *machine, unsigned space, guest_addr address)
{
    struct placement placement =
        placements_find(machine_find_space(machine, space)->placements, address);
    return (struct place){placement.image, address - placement.bias};
}

struct memory *machine_memory_in(const struct machine *machine, uint64_t space)
{
    const struct space *found = machine_find_space(machine, space);
    return found ? found->core.memory : NULL;
}

size_t machine_space_count(const struct machine *machine)
{
    return machine->spaces.count;
}

struct memory *machine_memory_at(const struct machine *machine, size_t index)
{
    return machine->spaces.items[index]->core.memory;
}
