/* The order of the whole, and the system's own fields. */
#include "sim/journal.h"
#include "sim/linux/backing.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/saved/saving.h"

enum { FORMAT_VERSION = 1, COMPRESSION_LEVEL = 3, ID_MAX = INT32_MAX / 2 };

void saving_image(struct archive *archive, struct image **image)
{
    size_t count, number = 0;
    struct image *const *images = machine_images(saving_of(archive)->system->machine, &count);
    for (size_t i = 1; i < count; i++)
        number = images[i] == *image ? i : number;
    ARCHIVE_UP_TO(archive, number, count - 1);
    *image = number ? images[number] : NULL;
}

static void archive_map(struct archive *archive, struct map *map, bool of_images)
{
    const struct map_slot *next = map->slots;
    for (size_t left = archive_count(archive, map->count); left && archive_is_good(archive);
         left--) {
        struct map_slot slot = {0};
        while (!archive->reads && !slot.number)
            slot = *next++;
        ARCHIVE_UNSIGNED(archive, slot.key[0]);
        ARCHIVE_UNSIGNED(archive, slot.key[1]);
        struct image *image = slot.pointer;
        if (of_images) {
            saving_image(archive, &image);
            slot.pointer = image;
        } else {
            ARCHIVE_UNSIGNED(archive, slot.number);
        }
        if (archive->reads)
            map_put_number(map, slot.key[0], slot.key[1], slot.number);
    }
}

ARCHIVE_COVERS(struct scheduler, 48);
static void archive_scheduler(struct archive *archive, struct scheduler *scheduler)
{
    ARCHIVE_UNSIGNED(archive, scheduler->random_state);
    ARCHIVE_UNSIGNED(archive, scheduler->turns);
    ARCHIVE_UNSIGNED(archive, scheduler->turn_end);
    ARCHIVE_UNSIGNED(archive, scheduler->calm_since);
    ARCHIVE_UNSIGNED(archive, scheduler->next_poll);
    ARCHIVE_UNSIGNED(archive, scheduler->last_processor);
}

/* Its sockets come first of all files, in the order that they were made. */
ARCHIVE_COVERS(struct commons, 192);
static void archive_commons(struct archive *archive, struct commons *commons)
{
    archive_map(archive, &commons->inodes, false);
    ARCHIVE_UNSIGNED(archive, commons->last_inode);
    ARCHIVE_SIGNED(archive, commons->foreground);
    saving_activity(archive, &commons->fifos);
    ARCHIVE_UNSIGNED(archive, commons->ports_given);
    ARCHIVE_UP_TO(archive, commons->last_shared_id, INT_MAX);
    ARCHIVE_UP_TO(archive, commons->next_sweep, INT64_MAX);
    ARCHIVE_UNSIGNED(archive, commons->sweep_backing);
    ARCHIVE_UNSIGNED(archive, commons->sweep_offset);
    size_t count = archive_count(archive, commons->sockets.count);
    for (size_t i = 0; i < count && archive_is_good(archive); i++)
        saving_file_pointer(
            archive, &(struct file *){archive->reads ? NULL : commons->sockets.items[i]->file});
    saving_backings(archive);
}

ARCHIVE_COVERS(struct locker, 24);
static void archive_lockers(struct archive *archive, struct system *system)
{
    ARCHIVE_EACH(archive, locker, system->commons.lockers)
    {
        int owner = locker->owner ? locker->owner->id : 0;
        ARCHIVE_UP_TO(archive, owner, INT_MAX);
        locker->owner = process_find(system, owner);
        (locker->owner ? saving_file : saving_file_pointer)(archive, &locker->file);
        ARCHIVE_UNSIGNED(archive, locker->has_flock);
    }
}

static void archive_outcome(struct archive *archive, struct system *system)
{
    if (archive->reads)
        journal_take_stop(&archive->in, &system->outcome);
    else
        journal_put_stop(&archive->out, &system->outcome);
    const struct process *first = process_find(system, GUEST_PID);
    archive_require(archive, stop_is_final(&system->outcome) || (first && first->space));
}

static void archive_belongings(struct archive *archive, struct system *system)
{
    ARRAY_EACH (process, system->processes)
        if ((*process)->space)
            saving_descriptors(archive, &(*process)->files);
    archive_lockers(archive, system);
    saving_of(archive)->needs_files = false;
    ARRAY_EACH (process, system->processes) {
        if (!(*process)->space || !archive_is_good(archive))
            continue;
        paths_archive(archive, *process);
        saving_space(archive, *process);
    }
    saving_of(archive)->needs_files = true;
    saving_links(archive);
}

ARCHIVE_COVERS(struct system, sizeof(struct kernel) + sizeof(struct commons) + 536);
static void archive_system(struct archive *archive, struct system *system)
{
    if (archive_number(archive, FORMAT_VERSION, UINT64_MAX) > FORMAT_VERSION)
        archive_refuse(archive, "this state needs a later release of qsim");
    ARCHIVE_UNSIGNED(archive, system->kernel.alarm);
    ARCHIVE_UP_TO(archive, system->processors, MACHINE_MAX_PROCESSORS);
    ARCHIVE_UP_TO(archive, system->next_id, ID_MAX);
    ARCHIVE_UNSIGNED(archive, system->random_state);
    ARCHIVE_UP_TO(archive, system->slept, WAIT_HORIZON);
    archive_scheduler(archive, &system->scheduler);
    archive_map(archive, &system->images, true);
    saving_image(archive, &system->trampolines);
    archive_map(archive, &system->warnings, false);
    archive_require(archive, system->processors);
    archive_commons(archive, &system->commons);
    saving_processes(archive);
    archive_outcome(archive, system);
    saving_task_list(archive);
    archive_belongings(archive, system);
    saving_tasks(archive);
}

static void clear(struct saving *saving)
{
    ARRAY_CLEAR(saving->files);
    ARRAY_CLEAR(saving->objects);
    map_clear(&saving->numbers);
    map_clear(&saving->removed);
    buffer_clear(&saving->archive.out);
}

bool linux_save(struct machine *machine, struct container_writer *writer, const char *path,
                struct error *error)
{
    struct system *system = CONTAINER_OF(machine_kernel(machine), struct system, kernel);
    struct saving saving = {{.error = error},
                            system,
                            abi_of_isa(machine_isa(machine)),
                            .needs_files = true,
                            .writer = writer};
    stat(path, &saving.replaced);
    backings_save(system);
    archive_system(&saving.archive, system);
    bool good = archive_require(&saving.archive, saving.archive.out.size <= CHUNK_MAX_SIZE);
    if (good)
        container_write(writer, CHUNK_LINUX, machine_now(machine), &saving.archive.out,
                        COMPRESSION_LEVEL);
    else if (!saving.archive.was_refused)
        error_set(error, "the kernel holds more here than a saved state can; try another event");
    clear(&saving);
    return good;
}

/* What nothing else has come to hold goes now. */
static void drop_own_references(struct saving *saving)
{
    struct commons *commons = &saving->system->commons;
    for (size_t i = commons->backings.count; i-- > 0;)
        backing_release(commons->backings.items[i]);
    ARRAY_EACH (file, saving->files)
        file_release(*file);
}

/* Ending a process expects whole lockers, and drops only those of files that it has open. */
static void drop_lockers(struct commons *commons)
{
    while (commons->lockers.count) {
        struct locker locker = commons->lockers.items[--commons->lockers.count];
        if (locker.owner)
            file_release(locker.file);
    }
}

struct kernel *linux_restore(struct machine *machine, const struct container *container,
                             struct host_files *hosts, struct error *error)
{
    const struct chunk *chunk = container_find(container, CHUNK_LINUX);
    struct buffer payload = {0};
    if (!container_read(container, chunk, &payload, error)) {
        buffer_clear(&payload);
        return NULL;
    }
    struct system *system = system_create(&(struct linux_options){.strace = hosts->strace});
    system->machine = machine;
    struct saving saving = {{.reads = true, .in = reader_of(&payload), .error = error},
                            system,
                            abi_of_isa(machine_isa(machine)),
                            .hosts = hosts};
    archive_system(&saving.archive, system);
    bool good = archive_is_good(&saving.archive);
    if (!good && !saving.archive.was_refused)
        container_refuse(container, chunk, &saving.archive.in, error);
    if (!good)
        drop_lockers(&system->commons);
    drop_own_references(&saving);
    clear(&saving);
    buffer_clear(&payload);
    if (good)
        return &system->kernel;
    system->kernel.destroy(&system->kernel);
    return NULL;
}
