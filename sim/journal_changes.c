/* Turns changes to a machine into journal entries, and back. Entries come from untrusted files, so
 * each is checked before it is applied. */
#include "sim/journal.h"

/* A few bytes of a forged file can ask for gigabytes of work, again and again, while no instruction
 * runs and so nothing can stop it. The changes of one event may therefore cover the address space
 * only so many times, and a change to the mappings counts as no less than a certain size. */
enum { WORK_IN_SPACES = 8, LEAST_MAPPING_WORK = 64 << 10 };

struct entry entry_of_memory_change(const struct memory_change *change)
{
    static const enum entry_kind kinds[] = {[MEMORY_MAP] = ENTRY_MAP,
                                            [MEMORY_UNMAP] = ENTRY_UNMAP,
                                            [MEMORY_PROTECT] = ENTRY_PROTECT,
                                            [MEMORY_POKE] = ENTRY_WRITE};
    return (struct entry){kinds[change->kind], .address = change->start, .size = change->size,
                          .permissions = change->permissions, .data = change->data};
}

struct entry entry_of_placement(const struct machine *machine, const struct placement *placement)
{
    size_t count, number = 0;
    struct image *const *images = machine_images(machine, &count);
    while (number < count && images[number] != placement->image)
        number++;
    assert(number < count);
    return (struct entry){ENTRY_PLACE, .address = placement->start,
                          .size = placement->end - placement->start, .image = number,
                          .bias = placement->bias};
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
    guest_addr limit = machine_memory(machine)->size;
    if (entry->image >= images->count || !entry->size || entry->address >= limit ||
        entry->size > limit - entry->address)
        return journal_malformed(reader, error);
    if (!image_source_supply(images, machine, entry->image + 1, error))
        return false;
    size_t count;
    machine_place_image(
        machine, &(struct placement){entry->address, entry->address + entry->size, entry->bias,
                                     machine_images(machine, &count)[entry->image]});
    return true;
}

static bool change_state(const struct entry *entry, struct machine *machine)
{
    const struct isa *isa = machine_isa(machine);
    struct memory *memory = machine_memory(machine);
    switch (entry->kind) {
    case ENTRY_MAP:
        return memory_map(memory, entry->address, entry->size, (unsigned)entry->permissions);
    case ENTRY_UNMAP:
        return memory_unmap(memory, entry->address, entry->size);
    case ENTRY_PROTECT:
        return memory_protect(memory, entry->address, entry->size, (unsigned)entry->permissions);
    case ENTRY_WRITE:
        return memory_poke(memory, entry->address, entry->data, entry->size);
    case ENTRY_REGISTER:
        if (entry->number >= isa->register_count)
            return false;
        machine_set_register(machine, (unsigned)entry->number,
                             isa_fit_register(isa, (unsigned)entry->number, entry->value));
        return true;
    case ENTRY_PC:
        machine_set_pc(machine, entry->address & isa->address_mask);
        return true;
    default:
        return false;
    }
}

bool journal_apply(struct journal_reader *reader, const struct entry *entry,
                   struct machine *machine, const struct image_source *images, struct error *error)
{
    guest_addr space = machine_memory(machine)->size;
    if (entry->size)
        reader->work +=
            entry->kind == ENTRY_WRITE ? entry->size : MAX(entry->size, LEAST_MAPPING_WORK);
    if (entry->size > space || reader->work > WORK_IN_SPACES * space)
        return journal_malformed(reader, error);
    if (entry->kind == ENTRY_PLACE)
        return place_image(reader, entry, machine, images, error);
    return change_state(entry, machine) || journal_malformed(reader, error);
}
