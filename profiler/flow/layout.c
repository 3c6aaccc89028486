#include "profiler/flow/layout.h"

#include "sim/base/search.h"

struct image_data {
    size_t first, count;
};

void layout_begin(struct layout *layout, struct machine *machine)
{
    *layout = (struct layout){machine, .is_board = machine_memory(machine)->mmu != NULL};
    while (layout->data.count < DATUM_KINDS)
        ARRAY_PUSH(layout->data, (struct datum){0});
    for (size_t i = 0; i < COUNT_OF(layout->ones); i++)
        layout->ones[i] = 1;
}

void layout_clear(struct layout *layout)
{
    ARRAY_CLEAR(layout->memory.ranges);
    ARRAY_CLEAR(layout->memory.shares);
    ARRAY_CLEAR(layout->segments);
    ARRAY_CLEAR(layout->placements.placed);
    ARRAY_CLEAR(layout->data);
    ARRAY_CLEAR(layout->stacks);
    map_clear_and_free(&layout->images);
    map_clear_and_free(&layout->pages);
}

/* Stacks. */

void layout_add_stack(struct layout *layout)
{
    const struct isa *isa = machine_isa(layout->machine);
    guest_addr sp = cpu_stack_pointer(machine_cpu(layout->machine), isa);
    const struct thread *thread = machine_thread(layout->machine);
    ARRAY_PUSH(layout->stacks,
               (struct layout_stack){thread->number, thread->space, thread->id == thread->process,
                                     ((sp - 1) | (SHADOW_PAGE_BYTES - 1)) + 1});
}

void layout_end_stack(struct layout *layout, const struct thread *thread)
{
    for (size_t i = layout->stacks.count; i--;)
        if (layout->stacks.items[i].thread == thread->number)
            layout->stacks.items[i] = layout->stacks.items[--layout->stacks.count];
}

/* A process's first stack is a whole mapping. Another thread's ends where it began, as a part of
 * the heap may lie just above; and with no guard page below, it was itself cut from the heap. */
static bool is_on_a_stack(const struct layout *layout, guest_addr address)
{
    enum { UNGUARDED_STACK_BYTES = 16 << 10 };
    const struct memory *memory = &layout->memory;
    size_t count = COUNT_UP_TO(memory->ranges, start, address);
    if (layout->is_board || !count)
        return false;
    const struct memory_range *range = &memory->ranges.items[count - 1];
    bool has_guard = count > 1 && range[-1].end == range->start && !range[-1].permissions;
    ARRAY_EACH (stack, layout->stacks) {
        if (stack->top <= range->start || stack->top > range->end || stack->space != memory->space)
            continue;
        if (stack->is_first ||
            (address < stack->top && (has_guard || stack->top - address <= UNGUARDED_STACK_BYTES)))
            return true;
    }
    return false;
}

/* Globals. */

struct place layout_place_of(const struct layout *layout, guest_addr address)
{
    struct placement placement = placements_find(&layout->placements, address);
    return (struct place){placement.image, address - placement.bias};
}

enum datum_kind layout_kind_at(const struct layout *layout, guest_addr address)
{
    if (layout_place_of(layout, address).image)
        return DATUM_GLOBAL;
    return is_on_a_stack(layout, address) ? DATUM_STACK : DATUM_HEAP;
}

/* A label of an assembly program reaches to the next symbol; one of the toolchain's names nothing.
 */
static guest_addr end_of(const struct symbol *symbol, const struct symbol *last)
{
    if (symbol->size)
        return symbol->address + symbol->size;
    if (symbol->name[0] == '_' || strcmp(symbol->name, "data_start") == 0)
        return symbol->address;
    const struct symbol *next = symbol;
    while (next < last && next->address == symbol->address && !next->size)
        next++;
    return next->address;
}

/* Of symbols that overlap, the first is kept. So the globals are in order, and apart. */
static const struct image_data *globals_of(struct layout *layout, struct image *image)
{
    struct image_data *globals = map_get(&layout->images, (uintptr_t)image, 0);
    if (globals)
        return globals;
    globals = NEW(struct image_data);
    map_put(&layout->images, (uintptr_t)image, 0, globals);
    globals->first = layout->data.count;
    size_t count;
    const struct symbol *symbols = image_symbols(image, &count);
    guest_addr covered = 0;
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].is_code || symbols[i].address < covered)
            continue;
        guest_addr end = end_of(&symbols[i], &symbols[count - 1]);
        if (end <= symbols[i].address)
            continue;
        ARRAY_PUSH(layout->data, (struct datum){image, &symbols[i], symbols[i].address, end});
        covered = end;
    }
    globals->count = layout->data.count - globals->first;
    return globals;
}

/* The numbers follow the page in one allocation. */
static struct layout_page *create_page(struct layout *layout, struct image *image, guest_addr start)
{
    const struct image_data *globals = globals_of(layout, image);
    SLICE(struct datum) all = {layout->data.items + globals->first, globals->count};
    guest_addr end = start + SHADOW_PAGE_BYTES;
    size_t first = COUNT_UP_TO(all, end, start), past = COUNT_BELOW(all, start, end);
    if (first >= past)
        return NEW(struct layout_page);
    bool is_filled = all.items[first].start <= start && all.items[first].end >= end;
    struct layout_page *page =
        alloc_zeroed(1, sizeof *page + (is_filled ? 0 : sizeof layout->ones));
    uint16_t *numbers = is_filled ? layout->ones : (uint16_t *)(page + 1);
    for (size_t i = first; i < past && !is_filled; i++)
        for (guest_addr at = MAX(all.items[i].start, start); at < MIN(all.items[i].end, end); at++)
            numbers[at - start] = (uint16_t)(i - first + 1);
    *page = (struct layout_page){numbers, (uint32_t)(globals->first + first - 1)};
    return page;
}

struct layout_page layout_page_at(struct layout *layout, guest_addr address)
{
    struct place place = layout_place_of(layout, address);
    if (!place.image)
        return (struct layout_page){0};
    guest_addr start = place.address - address % SHADOW_PAGE_BYTES;
    struct layout_page *page = map_get(&layout->pages, (uintptr_t)place.image, start);
    if (!page) {
        page = create_page(layout, place.image, start);
        map_put(&layout->pages, (uintptr_t)place.image, start, page);
    }
    return *page;
}

/* The copy. */

void layout_refresh(struct layout *layout)
{
    const struct memory *memory = machine_memory(layout->machine);
    struct memory *copy = &layout->memory;
    copy->space = memory->space;
    copy->ranges.count = copy->shares.count = layout->segments.count = 0;
    ARRAY_EACH (range, memory->ranges)
        ARRAY_PUSH(copy->ranges, *range);
    ARRAY_EACH (share, memory->shares) {
        ARRAY_PUSH(copy->shares, *share);
        ARRAY_PUSH(layout->segments, (struct segment){.number = share->segment->number});
    }
    for (size_t i = 0; i < copy->shares.count; i++)
        copy->shares.items[i].segment = &layout->segments.items[i];

    size_t count;
    const struct placement *placements = machine_placements(layout->machine, &count);
    layout->placements.placed.count = 0;
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(layout->placements.placed, placements[i]);
        globals_of(layout, placements[i].image);
    }
}
