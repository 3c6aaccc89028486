/* Open files and tables of descriptors. A file is written out where it is first met, and is a
 * number from then on. Its links to other files come after all of those, so that nothing recurses.
 */
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/proc/proc.h"
#include "sim/linux/saved/saving.h"

/* Saved states hold the indices. */
static const struct file_kind *const kinds[] = {
    &host_kind,  &random_kind, &stream_kind,  &pipe_kind,   &event_kind,
    &timer_kind, &epoll_kind,  &signals_kind, &socket_kind, &proc_kind};

void saving_activity(struct archive *archive, struct activity *activity)
{
    ARCHIVE_UNSIGNED(archive, activity->inputs);
    ARCHIVE_UNSIGNED(archive, activity->outputs);
}

/* In the guest's spelling, which unlike the host's is the same everywhere. */
static void archive_flags(struct archive *archive, int *flags)
{
    const struct constants *set = &saving_of(archive)->abi->open_flags;
    uint64_t spelled = archive_number(archive, abi_flags_to_guest(set, *flags), UINT32_MAX);
    if (archive->reads)
        *flags = (int)abi_flags_to_host(set, spelled);
}

/* For a file of the host, its kind asks the host again. */
static void archive_status(struct archive *archive, struct stat *status)
{
    ARCHIVE_UNSIGNED(archive, status->st_dev);
    ARCHIVE_UNSIGNED(archive, status->st_ino);
    ARCHIVE_UNSIGNED(archive, status->st_mode);
    ARCHIVE_UP_TO(archive, status->st_nlink, UINT32_MAX);
    ARCHIVE_UNSIGNED(archive, status->st_uid);
    ARCHIVE_UNSIGNED(archive, status->st_gid);
    ARCHIVE_UP_TO(archive, status->st_blksize, INT_MAX);
}

static void archive_entries(struct archive *archive, struct file *file)
{
    ARCHIVE_UP_TO(archive, file->next_entry, INT32_MAX);
    ARCHIVE_EACH(archive, entry, file->entries)
    {
        archive_string(archive, &entry->name);
        ARCHIVE_UNSIGNED(archive, entry->inode);
        ARCHIVE_UNSIGNED(archive, entry->type);
        archive_require(archive, strlen(entry->name) <= NAME_MAX);
    }
}

/* The kind's function runs even after a failure, so that the file can be closed. */
ARCHIVE_COVERS(struct file, sizeof(struct stat) + 136);
static void archive_file(struct archive *archive, struct file *file)
{
    size_t kind = 0;
    while (!archive->reads && kind < COUNT_OF(kinds) && kinds[kind] != file->kind)
        kind++;
    if (kind == COUNT_OF(kinds)) {
        archive_refuse(archive, "the program has %s open, which cannot be kept", file->kind->name);
        return;
    }
    file->kind = kinds[archive_number(archive, kind, COUNT_OF(kinds) - 1)];
    archive_flags(archive, &file->flags);
    saving_activity(archive, &file->own_activity);
    ARCHIVE_UP_TO(archive, file->read_timeout, WAIT_FOREVER);
    ARCHIVE_UP_TO(archive, file->write_timeout, WAIT_FOREVER);
    archive_status(archive, &file->opened);
    archive_optional_string(archive, &file->path);
    archive_entries(archive, file);
    file->kind->archive(archive, file);
}

void saving_file_pointer(struct archive *archive, struct file **file)
{
    struct saving *saving = saving_of(archive);
    size_t count = saving->files.count;
    uint64_t known = map_get_number(&saving->numbers, (uintptr_t)*file, 0);
    size_t number = archive_number(archive, known ? known - 1 : count, count);
    if (!archive_is_good(archive))
        return;
    if (number < count) {
        *file = saving->files.items[number];
        return;
    }
    if (archive->reads) {
        *file = NEW(struct file);
        **file = (struct file){.system = saving->system,
                               .host = -1,
                               .references = 1,
                               .activity = &(*file)->own_activity};
    } else {
        assert(*file);
        map_put_number(&saving->numbers, (uintptr_t)*file, 0, count + 1);
    }
    ARRAY_PUSH(saving->files, *file);
    archive_file(archive, *file);
}

void saving_file(struct archive *archive, struct file **file)
{
    saving_file_pointer(archive, file);
    if (archive->reads && *file)
        file_share(*file);
}

void saving_optional_file(struct archive *archive, struct file **file)
{
    if (archive_number(archive, *file != NULL, true))
        saving_file(archive, file);
}

void saving_descriptors(struct archive *archive, struct files *files)
{
    if (files->openings.count)
        archive_refuse(archive, "the program is opening a named pipe, which cannot be kept");
    ARCHIVE_EACH(archive, descriptor, files->table)
    {
        saving_optional_file(archive, &descriptor->file);
        ARCHIVE_UNSIGNED(archive, descriptor->close_on_exec);
        archive_require(archive, files->table.count <= GUEST_FILES_MAX);
    }
}

void saving_links(struct archive *archive)
{
    const struct saving *saving = saving_of(archive);
    for (size_t i = 0; i < saving->files.count && archive_is_good(archive); i++)
        if (saving->files.items[i]->kind->archive_links)
            saving->files.items[i]->kind->archive_links(archive, saving->files.items[i]);
    archive_require(archive, !archive_is_good(archive) || epolls_are_sound(archive));
}
