/* Turns changes to a machine into journal entries, and back. Entries come from untrusted files, so
 * each is checked before it is applied. */
#include "sim/journal.h"

#include <stdio.h>

/* A few bytes of a forged file can ask for gigabytes of work, again and again, while no instruction
 * runs and so nothing can stop it. The changes of one event may therefore cover each address space
 * only so many times, and a change to the mappings counts as no less than a certain size. */
enum { WORK_IN_SPACES = 8, LEAST_MAPPING_WORK = 64 << 10 };

struct entry entry_of_memory_change(const struct memory_change *change)
{
    static const enum entry_kind kinds[] = {[MEMORY_MAP] = ENTRY_MAP,
                                            [MEMORY_UNMAP] = ENTRY_UNMAP,
                                            [MEMORY_PROTECT] = ENTRY_PROTECT,
                                            [MEMORY_POKE] = ENTRY_WRITE};
    return (struct entry){change->segment ? ENTRY_SHARE : kinds[change->kind],
                          .address = change->start,
                          .size = change->size,
                          .permissions = change->permissions,
                          .segment = change->segment ? change->segment->number : 0,
                          .offset = change->offset,
                          .space = change->space,
                          .data = change->data};
}

struct entry entry_of_placement(const struct machine *machine, unsigned space,
                                const struct placement *placement)
{
    size_t count, number = 0;
    struct image *const *images = machine_images(machine, &count);
    while (number < count && images[number] != placement->image)
        number++;
    assert(number < count);
    return (struct entry){
        ENTRY_PLACE,     .address = placement->start, .size = placement->end - placement->start,
        .image = number, .bias = placement->bias,     .space = space};
}

bool image_source_supply(const struct image_source *images, struct machine *machine, size_t count,
                         struct error *error)
{
    size_t present;
    for (machine_images(machine, &present); present < count; present++) {
        struct image *image = images->create(images->context, present, error);
        if (!image)
            return false;
        machine_add_image(machine, image);
    }
    return true;
}

static bool place_image(const struct journal_reader *reader, const struct entry *entry,
                        struct machine *machine, const struct image_source *images,
                        struct error *error)
{
    const struct isa *isa = machine_isa(machine);
    guest_addr limit = isa_is_system(isa) ? isa->address_mask + 1 : isa->user_size;
    if (!machine_memory_in(machine, entry->space) || entry->image >= images->count ||
        !entry->size || entry->address >= limit || entry->size > limit - entry->address)
        return journal_malformed(reader, error);
    if (!image_source_supply(images, machine, entry->image + 1, error))
        return false;
    size_t count;
    machine_place_image_in(machine, (unsigned)entry->space,
                           &(struct placement){entry->address, entry->address + entry->size,
                                               entry->bias,
                                               machine_images(machine, &count)[entry->image]});
    return true;
}

static bool change_memory(const struct entry *entry, struct machine *machine)
{
    static const enum memory_change_kind kinds[ENTRY_KINDS] = {[ENTRY_MAP] = MEMORY_MAP,
                                                               [ENTRY_SHARE] = MEMORY_MAP,
                                                               [ENTRY_UNMAP] = MEMORY_UNMAP,
                                                               [ENTRY_PROTECT] = MEMORY_PROTECT,
                                                               [ENTRY_WRITE] = MEMORY_POKE};
    struct memory *memory = machine_memory_in(machine, entry->space);
    struct memory_change change = {kinds[entry->kind], entry->address,
                                   entry->size,        (unsigned)entry->permissions,
                                   entry->data,        .offset = entry->offset};
    if (entry->kind == ENTRY_SHARE) {
        change.segment = machine_find_segment(machine, entry->segment);
        if (!change.segment)
            return false;
    }
    return memory && memory_apply(memory, &change);
}

static bool change_segment(const struct entry *entry, struct machine *machine, struct error *error)
{
    struct segment *segment = machine_find_segment(machine, entry->segment);
    if (entry->kind == ENTRY_SEGMENT)
        return !segment && entry->segment < UINT32_MAX &&
               machine_add_numbered_segment(machine, (unsigned)entry->segment, entry->value, error);
    if (!segment || segment->ended)
        return false;
    if (entry->kind == ENTRY_SEGMENT_END) {
        machine_end_segment(machine, segment);
        return true;
    }
    if (segment->mappings || entry->address > segment->size ||
        entry->size > segment->size - entry->address)
        return false;
    memcpy(segment->bytes + entry->address, entry->data, entry->size);
    segment->extent = MAX(segment->extent, entry->address + entry->size);
    return true;
}

static bool set_register(const struct entry *entry, struct machine *machine,
                         const struct thread *thread)
{
    if (entry->number >= machine_isa(machine)->register_count)
        return false;
    machine_set_register_of(machine, thread, (unsigned)entry->number, entry->value);
    return true;
}

static bool change_thread(const struct entry *entry, struct machine *machine)
{
    if (entry->thread >= machine_thread_count(machine))
        return false;
    const struct thread *thread = machine_thread_at(machine, (unsigned)entry->thread);
    if (thread->ended || entry->processor >= MACHINE_MAX_PROCESSORS ||
        entry->size >= THREAD_NAME_BYTES)
        return false;
    if (entry->kind == ENTRY_REGISTER_OF)
        return set_register(entry, machine, thread);
    if (entry->kind == ENTRY_NAME) {
        char name[THREAD_NAME_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)entry->size, (const char *)entry->data);
        machine_name_thread(machine, thread, (uint32_t)entry->id, (uint32_t)entry->process, name);
    } else if (entry->kind == ENTRY_THREAD_END) {
        machine_end_thread(machine, thread);
    } else {
        machine_switch(machine, thread, (unsigned)entry->processor);
    }
    return true;
}

/* Not every failure sets the error. */
static bool change_state(const struct entry *entry, struct machine *machine, struct error *error)
{
    switch (entry->kind) {
    case ENTRY_MAP:
    case ENTRY_SHARE:
    case ENTRY_UNMAP:
    case ENTRY_PROTECT:
    case ENTRY_WRITE:
        return change_memory(entry, machine);
    case ENTRY_SEGMENT:
    case ENTRY_SEGMENT_END:
    case ENTRY_FILL:
        return change_segment(entry, machine, error);
    case ENTRY_REGISTER:
        return set_register(entry, machine, machine_thread(machine));
    case ENTRY_PC:
    case ENTRY_DIVERT:
        if (entry->how >= DIVERSIONS)
            return false;
        machine_divert(machine, entry->address, (enum diversion)entry->how);
        return true;
    case ENTRY_THREAD:
        return entry->how < THREAD_STARTS &&
               machine_add_thread(machine, (enum thread_start)entry->how, error);
    case ENTRY_REGISTER_OF:
    case ENTRY_NAME:
    case ENTRY_THREAD_END:
    case ENTRY_SWITCH:
        return change_thread(entry, machine);
    default:
        return false;
    }
}

static uint64_t work_of(const struct entry *entry, uint64_t space_size)
{
    if (entry->kind == ENTRY_THREAD)
        return entry->how == THREAD_FORK ? space_size : LEAST_MAPPING_WORK;
    return entry->data || !entry->size ? entry->size : MAX(entry->size, LEAST_MAPPING_WORK);
}

bool journal_apply(struct journal_reader *reader, const struct entry *entry,
                   struct machine *machine, const struct image_source *images, struct error *error)
{
    guest_addr space = machine_memory(machine)->size;
    reader->work += work_of(entry, space);
    if (entry->size > space || reader->work > WORK_IN_SPACES * space * machine_space_count(machine))
        return journal_malformed(reader, error);
    if (entry->kind == ENTRY_PLACE)
        return place_image(reader, entry, machine, images, error);
    error->kind = ERROR_GENERAL;
    if (change_state(entry, machine, error))
        return true;
    return error->kind != ERROR_NO_ROOM && journal_malformed(reader, error);
}
