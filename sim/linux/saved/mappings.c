/* Address spaces, as far as the machine's snapshot does not hold them. */
#include "sim/linux/backing.h"
#include "sim/linux/saved/saving.h"
#include "sim/state.h"

/* NULL unless it is a segment that the kernel could have, and no other backing has. */
static struct backing *adopt_segment(struct system *system, uint64_t number)
{
    struct segment *segment = machine_find_segment(system->machine, number);
    ARRAY_EACH (other, system->commons.backings)
        if ((*other)->segment == segment)
            return NULL;
    return segment && !segment->ended ? backing_adopt(system, segment) : NULL;
}

/* Every change was written to the file on saving, so the two agreed as far as the file went. */
static void agree(struct archive *archive, struct backing *backing)
{
    struct error error;
    if (!backing_reserve_agreed(backing, &error))
        archive_refuse(archive, "%s", error.message);
    else
        memcpy(backing->agreed, backing->segment->bytes,
               MIN(backing->extent, (uint64_t)backing->file->opened.st_size));
}

ARCHIVE_COVERS(struct backing, 88);
static void archive_backing(struct archive *archive, struct backing *backing)
{
    saving_optional_file(archive, &backing->file);
    ARCHIVE_UP_TO(archive, backing->extent, backing->segment->size);
    ARCHIVE_UP_TO(archive, backing->shm.id, INT_MAX);
    ARCHIVE_SIGNED(archive, backing->shm.key);
    ARCHIVE_SIGNED(archive, backing->shm.creator);
    ARCHIVE_SIGNED(archive, backing->shm.last_user);
    ARCHIVE_UNSIGNED(archive, backing->shm.mode);
    ARCHIVE_UP_TO(archive, backing->shm.size, backing->segment->size);
    ARCHIVE_UNSIGNED(archive, backing->shm.is_removed);
    if (!archive->reads)
        return;
    backing->references += backing->shm.id && !backing->shm.is_removed;
    if (backing->file && archive_is_good(archive))
        agree(archive, backing);
}

void saving_backings(struct archive *archive)
{
    struct system *system = saving_of(archive)->system;
    size_t count = archive_count(archive, system->commons.backings.count);
    for (size_t i = 0; i < count && archive_is_good(archive); i++) {
        struct backing *backing;
        if (archive->reads) {
            backing = adopt_segment(system, archive_number(archive, 0, UINT_MAX));
        } else {
            backing = system->commons.backings.items[i];
            archive_number(archive, backing->segment->number, UINT_MAX);
        }
        if (archive_require(archive, backing))
            archive_backing(archive, backing);
    }
}

ARCHIVE_COVERS(struct mapping, 48);
static void archive_mapping(struct archive *archive, const struct process *process,
                            struct mapping *mapping)
{
    const struct commons *commons = &process->system->commons;
    ARCHIVE_UP_TO(archive, mapping->start, process->memory->size);
    ARCHIVE_UP_TO(archive, mapping->end, process->memory->size);
    ARCHIVE_UNSIGNED(archive, mapping->offset);
    ARCHIVE_UNSIGNED(archive, mapping->is_read_only);
    saving_optional_file(archive, &mapping->file);
    size_t number = 0;
    for (size_t i = 0; i < commons->backings.count; i++)
        number = commons->backings.items[i] == mapping->backing ? i + 1 : number;
    ARCHIVE_UP_TO(archive, number, commons->backings.count);

    struct backing *backing = number ? commons->backings.items[number - 1] : NULL;
    uint64_t size = mapping->end - mapping->start;
    bool fits = !backing || (size <= backing->extent && mapping->offset <= backing->extent - size);
    guest_addr bounds = mapping->start | mapping->end;
    if (archive_require(archive, mapping->start < mapping->end && fits &&
                                     process_page_down(process, bounds) == bounds) &&
        archive->reads && backing) {
        mapping->backing = backing;
        backing->references++;
    }
}

static bool is_first_in_space(const struct process *process)
{
    struct process *const *first = process->system->processes.items;
    while ((*first)->space != process->space)
        first++;
    return *first == process;
}

static void archive_library(struct archive *archive, const struct process *process)
{
    struct placement *library = &process->space->mappings.library;
    saving_image(archive, &library->image);
    if (!library->image)
        return;
    ARCHIVE_UNSIGNED(archive, library->start);
    ARCHIVE_UP_TO(archive, library->end, process->memory->size);
    ARCHIVE_UNSIGNED(archive, library->bias);
    archive_require(archive, library->start < library->end);
}

ARCHIVE_COVERS(struct space, 416);
void saving_space(struct archive *archive, struct process *process)
{
    struct space *space = process->space;
    if (!is_first_in_space(process))
        return;
    guest_addr *const addresses[] = {&space->heap_start,
                                     &space->heap_end,
                                     &space->start.sp,
                                     &space->start.auxiliary,
                                     &space->start.auxiliary_end,
                                     &space->start.arguments,
                                     &space->start.environment,
                                     &space->start.environment_end,
                                     &space->code_end,
                                     &space->page_end};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        ARCHIVE_UP_TO(archive, *addresses[i], process->memory->size);
    saving_image(archive, &space->loader);
    archive_optional_string(archive, &space->missing_library);
    archive_library(archive, process);
    ARCHIVE_EACH(archive, mapping, space->mappings.list)
    archive_mapping(archive, process, mapping);
    mappings_sort(&space->mappings);
}
