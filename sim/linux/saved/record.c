/* Noting what a file of the host is, so that reopen.c can find it again. */
#include "sim/linux/saved/record.h"

#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

enum { CONTENTS_MAX_MIB = 128, COMPRESSION_LEVEL = 1, LINE_BYTES = 256 };
/* From the kernel's list of device numbers. */
enum { MEMORY_MAJOR = 1, TTY_MAJOR = 5 };

void host_record_archive(struct archive *archive, struct host_record *record)
{
    ARCHIVE_UP_TO(archive, record->kind, RECORD_TWIN);
    ARCHIVE_UNSIGNED(archive, record->number);
    archive_string(archive, &record->path);
    ARCHIVE_UNSIGNED(archive, record->mode);
    ARCHIVE_UP_TO(archive, record->access, ACCESS_PATH_ONLY);
    ARCHIVE_UNSIGNED(archive, record->appends);
    ARCHIVE_UNSIGNED(archive, record->is_needed);
    ARCHIVE_UP_TO(archive, record->offset, INT64_MAX);
    ARCHIVE_SIGNED(archive, record->size);
    ARCHIVE_SIGNED(archive, record->seconds);
    ARCHIVE_SIGNED(archive, record->nanoseconds);
    ARCHIVE_UNSIGNED(archive, record->seals);
    archive_buffer(archive, &record->contents);
    ARCHIVE_EACH(archive, lock, record->locks)
    {
        ARCHIVE_UNSIGNED(archive, lock->is_flock);
        ARCHIVE_UNSIGNED(archive, lock->is_exclusive);
        ARCHIVE_UP_TO(archive, lock->start, INT64_MAX);
        ARCHIVE_UP_TO(archive, lock->length, INT64_MAX);
    }
}

void host_record_clear(struct host_record *record)
{
    free(record->path);
    buffer_clear(&record->contents);
    ARRAY_CLEAR(record->locks);
}

/* Only the host knows the ranges. proc_pid_fdinfo(5) gives lines such as
 * "lock: 1: OFDLCK ADVISORY WRITE -1 fe:00:1154 3 EOF". */
static void note_locks(int host, struct host_record *record)
{
    char line[LINE_BYTES], kind[LINE_BYTES], type[LINE_BYTES], first[LINE_BYTES], last[LINE_BYTES];
    snprintf(line, sizeof line, "/proc/self/fdinfo/%d", host);
    FILE *in = fopen(line, "re");
    if (!in)
        return;
    enum { FIELDS = 4 };
    while (fgets(line, sizeof line, in)) {
        if (sscanf(line, "lock: %*s %s %*s %s %*s %*s %s %s", kind, type, first, last) != FIELDS)
            continue;
        int64_t start = strtoll(first, NULL, DECIMAL);
        ARRAY_PUSH(
            record->locks,
            (struct held_lock){!strcmp(kind, "FLOCK"), !strcmp(type, "WRITE"), start,
                               strcmp(last, "EOF") ? strtoll(last, NULL, DECIMAL) - start + 1 : 0});
    }
    fclose(in);
}

static void note_contents(struct archive *archive, int file, struct host_record *record)
{
    if (record->size > (int64_t)CONTENTS_MAX_MIB << 20) {
        archive_refuse(archive,
                       "the program has %s open, which has no name and is over the %d MiB that a "
                       "saved state keeps of such a file",
                       record->path, CONTENTS_MAX_MIB);
        return;
    }
    char link[NAME_MAX];
    path_of_descriptor(file, link);
    int host = open(link, O_RDONLY | O_CLOEXEC);
    if (host < 0 || (record->size && read(host, buffer_extend(&record->contents, record->size),
                                          record->size) != record->size))
        archive_refuse(archive, "cannot read %s, which the program has open: %s", record->path,
                       strerror(errno));
    int seals = fcntl(host, F_GET_SEALS);
    record->seals = seals < 0 ? F_SEAL_SEAL : seals;
    if (host >= 0)
        close(host);
}

/* The stdio that a file is, also if it was opened again as /dev/stdout or the like; or -1. */
static int stream_of(const struct system *system, const struct file *file)
{
    if (file->is_borrowed)
        return file->stream;
    ARRAY_EACH (process, system->processes) {
        ARRAY_EACH (descriptor, (*process)->files.table) {
            const struct file *other = descriptor->file;
            if (other && other->is_borrowed && file_is_same(file, other) &&
                file_allows(file, O_WRONLY) == (other->stream != STDIN_FILENO) &&
                (isatty(file->host) || S_ISFIFO(file->opened.st_mode)))
                return other->stream;
        }
    }
    return -1;
}

/* Another opening of a named pipe or a terminal would not find it as it is now. */
static bool can_be_reopened(const struct stat *status, unsigned access)
{
    if (access == ACCESS_PATH_ONLY || !S_ISCHR(status->st_mode))
        return access == ACCESS_PATH_ONLY || !S_ISFIFO(status->st_mode);
    return major(status->st_rdev) == MEMORY_MAJOR || status->st_rdev == makedev(TTY_MAJOR, 0);
}

/* A descriptor that is not open gets an empty path. */
static struct host_record record_of(int host, struct stat *status)
{
    char link[NAME_MAX], path[PATH_MAX] = "";
    *status = (struct stat){0};
    path_of_descriptor(host, link);
    if (readlink(link, path, sizeof path - 1) > 0)
        fstat(host, status);
    int flags = fcntl(host, F_GETFL);
    off_t offset = S_ISDIR(status->st_mode) ? 0 : lseek(host, 0, SEEK_CUR);
    return (struct host_record){.path = alloc_string(path),
                                .mode = status->st_mode,
                                .access = flags & O_PATH ? ACCESS_PATH_ONLY : flags & O_ACCMODE,
                                .appends = flags & O_APPEND,
                                .offset = MAX(offset, 0),
                                .size = status->st_size,
                                .seconds = status->st_mtim.tv_sec,
                                .nanoseconds = status->st_mtim.tv_nsec};
}

static void note_file(struct saving *saving, const struct file *file, struct host_record *record)
{
    struct stat status;
    *record = record_of(file->host, &status);
    record->is_needed = saving->needs_files;
    if (S_ISREG(status.st_mode) && status.st_ino == saving->replaced.st_ino &&
        status.st_dev == saving->replaced.st_dev)
        archive_refuse(&saving->archive,
                       "will not write %s, as the program has it open; name another file",
                       record->path);
    int stream = stream_of(saving->system, file);
    if (stream >= 0) {
        record->kind = RECORD_STDIO;
        record->number = stream;
        return;
    }
    if (!can_be_reopened(&status, record->access))
        archive_refuse(&saving->archive, "the program has the %s %s open, which cannot be kept",
                       S_ISFIFO(status.st_mode) ? "pipe" : "device", record->path);
    note_locks(file->host, record);
    if (!S_ISREG(status.st_mode) || status.st_nlink)
        return;
    uint64_t earlier = map_get_number(&saving->removed, status.st_dev, status.st_ino);
    record->kind = earlier ? RECORD_TWIN : RECORD_REMOVED;
    record->number = earlier ? earlier - 1 : 0;
    if (earlier)
        return;
    map_put_number(&saving->removed, status.st_dev, status.st_ino, saving->hosts_written + 1);
    note_contents(&saving->archive, file->host, record);
}

/* Clears the record. */
static void write_record(struct container_writer *writer, size_t number, struct host_record *record)
{
    struct archive archive = {0};
    host_record_archive(&archive, record);
    container_write(writer, CHUNK_HOST_FILE, number, &archive.out, COMPRESSION_LEVEL);
    buffer_clear(&archive.out);
    host_record_clear(record);
}

void host_files_save_stdin(int host, struct container_writer *writer)
{
    struct host_record record = record_of(host, &(struct stat){0});
    record.kind = RECORD_STDIO;
    write_record(writer, 0, &record);
}

void saving_host_file(struct archive *archive, struct file *file)
{
    struct saving *saving = saving_of(archive);
    size_t number = archive_number(archive, saving->hosts_written, SIZE_MAX);
    if (!archive->reads) {
        struct host_record record;
        note_file(saving, file, &record);
        write_record(saving->writer, saving->hosts_written++, &record);
        return;
    }
    struct host_files *hosts = saving->hosts;
    if (!archive_require(archive,
                         number < hosts->list.count && hosts->list.items[number].host >= 0))
        return;
    struct host_file *taken = &hosts->list.items[number];
    file->host = taken->host;
    taken->host = -1;
    if (taken->stream >= 0)
        file_borrow(file, taken->stream, hosts->stdin_was_read);
    if (file->kind == &stream_kind)
        return;
    fstat(file->host, &file->opened);
    if (file->is_borrowed)
        file->flags = (file->flags & O_NONBLOCK) | (fcntl(file->host, F_GETFL) & ~O_NONBLOCK);
}
