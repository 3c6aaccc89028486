/* Keeping segments and their files in step. */
#include "sim/linux/backing.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/reserve.h"
#include "sim/linux/call.h"

enum {
    PIECE_BYTES = 4096,
    PIECES_AT_ONCE = 16,
    SWEEP_BYTES = 1 << 20,
    SWEEP_NANOSECONDS = 4000000
};

/* How far a file's mappings can grow, at least. Room that is not used costs only addresses. */
#define FILE_ROOM_BYTES ((uint64_t)4 << 30)

struct backing *backing_create(struct system *system, uint64_t size, struct error *error)
{
    struct segment *segment = machine_add_segment(system->machine, size, error);
    return segment ? backing_adopt(system, segment) : NULL;
}

struct backing *backing_adopt(struct system *system, struct segment *segment)
{
    struct backing *backing = NEW(struct backing);
    *backing = (struct backing){.system = system, .segment = segment, .references = 1};
    ARRAY_PUSH(system->commons.backings, backing);
    return backing;
}

static struct backing *find(const struct system *system, const struct file *file)
{
    ARRAY_EACH (backing, system->commons.backings)
        if ((*backing)->file && file_is_same((*backing)->file, file))
            return *backing;
    return NULL;
}

/* qsim's own description of the file, which holds none of the guest's locks and does not append.
 * If it may not be opened again, the guest's has to do. */
static struct file *reopen(struct file *file)
{
    char link[NAME_MAX];
    path_of_descriptor(file->host, link);
    int host = open(link, (file->flags & O_ACCMODE) | O_CLOEXEC);
    return host >= 0 ? file_create(host) : file_share(file);
}

bool backing_reserve_agreed(struct backing *backing, struct error *error)
{
    backing->agreed = reserve_pages(NULL, backing->segment->size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE, "a shared mapping of a file", error);
    return backing->agreed != NULL;
}

/* The segment and the agreed bytes start as zeros, so the first merge brings the file's bytes in.
 */
static struct backing *create_for_file(struct system *system, struct file *file, uint64_t size,
                                       struct error *error)
{
    struct backing *backing = backing_create(system, size, error);
    if (!backing || !backing_reserve_agreed(backing, error)) {
        backing_release(backing);
        return NULL;
    }
    backing->file = reopen(file);
    scheduler_poke(system); /* to start sweeping */
    return backing;
}

struct backing *backing_of_file(struct system *system, struct file *file, uint64_t end,
                                struct error *error)
{
    struct backing *backing = find(system, file);
    if (backing) {
        backing->references++;
        if (file_allows(file, O_WRONLY) && !file_allows(backing->file, O_WRONLY)) {
            file_release(backing->file);
            backing->file = reopen(file);
        }
        return backing;
    }
    uint64_t ample = FILE_ROOM_BYTES;
    while (ample < SEGMENT_MAX_BYTES && ample / 2 < MAX(end, (uint64_t)file->opened.st_size))
        ample *= 2;
    backing = create_for_file(system, file, ample, error);
    return backing ? backing : create_for_file(system, file, end, error);
}

void backing_release(struct backing *backing)
{
    if (!backing || --backing->references)
        return;
    struct commons *commons = &backing->system->commons;
    size_t index = 0;
    while (commons->backings.items[index] != backing)
        index++;
    commons->backings.items[index] = commons->backings.items[--commons->backings.count];
    if (backing->agreed)
        munmap(backing->agreed, backing->segment->size);
    machine_end_segment(backing->system->machine, backing->segment);
    file_release(backing->file);
    free(backing);
}

void backings_clear(struct system *system)
{
    struct commons *commons = &system->commons;
    /* Only System V's ids are left. */
    for (size_t i = commons->backings.count; i-- > 0;)
        backing_release(commons->backings.items[i]);
    ARRAY_CLEAR(commons->backings);
}

/* Merges one piece, whose bytes in the file are `stored`: each that a guest has changed goes to the
 * file, and the others come from it unless the `address` at which it is mapped is 0. */
static void merge_piece(struct backing *backing, struct process *process, guest_addr address,
                        uint64_t offset, uint8_t *stored, size_t size, size_t stored_size)
{
    const uint8_t *shared = backing->segment->bytes + offset;
    uint8_t *agreed = backing->agreed + offset;
    bool is_changed = memcmp(shared, agreed, size) != 0;
    if (is_changed) {
        /* As little as possible is written, since a process outside may be storing beside it. */
        size_t first = size, end = 0;
        for (size_t i = 0; i < size; i++) {
            if (shared[i] == agreed[i])
                continue;
            stored[i] = shared[i];
            first = MIN(first, i);
            end = MIN(i + 1, stored_size);
        }
        if (first < end && pwrite(backing->file->host, stored + first, end - first,
                                  (off_t)(offset + first)) != (ssize_t)(end - first))
            process_warn(process, "cannot write a shared mapping back to its file: %s",
                         strerror(errno));
    }
    if (address && memcmp(shared, stored, size) != 0) {
        /* Only what differs is poked, to keep the log small. */
        size_t first = 0, end = size;
        while (shared[first] == stored[first])
            first++;
        while (shared[end - 1] == stored[end - 1])
            end--;
        memory_poke(process->memory, address + first, stored + first, end - first);
        is_changed = true;
    }
    if (is_changed)
        memcpy(agreed, shared, size);
}

/* Merges the offsets from `start` to `end`, which lie in that mapping of that process. */
static void merge(struct process *process, const struct mapping *mapping, uint64_t start,
                  uint64_t end, bool refresh)
{
    struct backing *backing = mapping->backing;
    uint8_t stored[PIECES_AT_ONCE * PIECE_BYTES];
    for (uint64_t at = start; at < end; at += sizeof stored) {
        size_t size = MIN(end - at, sizeof stored);
        if (!refresh && memcmp(backing->segment->bytes + at, backing->agreed + at, size) == 0)
            continue;
        ssize_t count = pread(backing->file->host, stored, size, (off_t)at);
        if (count < 0)
            return;
        memset(stored + count, 0, size - count); /* past its end, a file reads as zeros */
        for (size_t i = 0; i < size; i += PIECE_BYTES) {
            size_t piece = MIN(size - i, PIECE_BYTES);
            guest_addr address = refresh ? mapping->start + (at + i - mapping->offset) : 0;
            merge_piece(backing, process, address, at + i, stored + i, piece,
                        MIN(piece, (size_t)count - MIN((size_t)count, i)));
        }
    }
}

/* Merges from `at` on through the first mapping that has it, and returns how far that went. If none
 * has, returns where the next one begins. */
static uint64_t merge_from(struct backing *backing, uint64_t at, uint64_t end, bool refresh)
{
    uint64_t next = end;
    ARRAY_EACH (process, backing->system->processes) {
        if (!(*process)->space)
            continue;
        ARRAY_EACH (mapping, (*process)->space->mappings.list) {
            uint64_t last = mapping->offset + (mapping->end - mapping->start);
            if (mapping->backing != backing || last <= at)
                continue;
            if (mapping->offset <= at) {
                merge(*process, mapping, at, MIN(end, last), refresh);
                return MIN(end, last);
            }
            next = MIN(next, mapping->offset);
        }
    }
    return next;
}

void backing_sync(struct backing *backing, uint64_t offset, uint64_t size, bool refresh)
{
    struct stat status;
    if (!backing->agreed || fstat(backing->file->host, &status) != 0)
        return;
    /* Past the end there is nothing to merge, unless the file has shrunk since the last time. */
    uint64_t end = MIN(offset + size, backing->extent);
    uint64_t longest = MAX(status.st_size, backing->file->opened.st_size);
    backing->file->opened.st_size =
        refresh && !offset && end == backing->extent ? status.st_size : (off_t)longest;
    end = MIN(end, longest);
    while (offset < end)
        offset = merge_from(backing, offset, end, refresh);
}

bool backings_sync_file(struct system *system, const struct file *file, int64_t offset,
                        uint64_t size)
{
    struct backing *backing = find(system, file);
    if (backing)
        backing_sync(backing, offset == FILE_POSITION ? lseek(file->host, 0, SEEK_CUR) : offset,
                     size, true);
    return backing != NULL;
}

void backings_save(struct system *system)
{
    ARRAY_EACH (backing, system->commons.backings)
        backing_sync(*backing, 0, INT64_MAX, false);
}

/* A memfd has no name by which another process could have opened it. */
static bool is_exposed(const struct backing *backing)
{
    return backing->file && backing->file->opened.st_nlink;
}

int64_t backings_time_left(const struct system *system)
{
    ARRAY_EACH (backing, system->commons.backings)
        if (is_exposed(*backing))
            return MAX(system->commons.next_sweep - system_now(system), 0);
    return WAIT_FOREVER;
}

void backings_sweep_if_due(struct system *system)
{
    if (backings_time_left(system))
        return;
    system->commons.next_sweep = system_now(system) + SWEEP_NANOSECONDS;
    backings_sweep(system);
}

void backings_sweep(struct system *system)
{
    struct commons *commons = &system->commons;
    uint64_t left = SWEEP_BYTES;
    for (size_t turn = 0; turn < commons->backings.count && left; turn++) {
        commons->sweep_backing %= commons->backings.count;
        struct backing *backing = commons->backings.items[commons->sweep_backing];
        uint64_t end = is_exposed(backing) ? backing->extent : 0;
        uint64_t size = MIN(left, end - MIN(end, commons->sweep_offset));
        if (size)
            backing_sync(backing, commons->sweep_offset, size, true);
        left -= size;
        commons->sweep_offset += size;
        if (commons->sweep_offset >= end) {
            commons->sweep_backing++;
            commons->sweep_offset = 0;
        }
    }
}
