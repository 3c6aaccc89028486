/* Keeping shared mappings and their files in step. */
#include "sim/linux/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/process.h"

enum { PIECE_BYTES = 4096 };

bool mappings_copy_in(struct process *process, int host, uint64_t offset, guest_addr start,
                      uint64_t size)
{
    uint8_t *data = files_scratch(&process->files, MIN(size, FILE_CHUNK_BYTES));
    for (uint64_t done = 0; done < size;) {
        ssize_t count =
            pread(host, data, MIN(size - done, FILE_CHUNK_BYTES), (off_t)(offset + done));
        if (count <= 0)
            return count == 0;
        memory_poke(process->memory, start + done, data, count);
        done += count;
    }
    return true;
}

static bool is_same_file(const struct file *a, const struct file *b)
{
    return a && a->opened.st_dev == b->opened.st_dev && a->opened.st_ino == b->opened.st_ino;
}

static uint64_t size_of(const struct mapping *mapping)
{
    return mapping->end - mapping->start;
}

/* Keeps the part of `whole` from `start` to `end`, whose agreed bytes are copied. */
static void add_part(struct mappings *mappings, struct mapping whole, guest_addr start,
                     guest_addr end, const uint8_t *agreed)
{
    if (start >= end)
        return;
    struct mapping part = whole;
    part.start = start;
    part.end = end;
    part.offset += start - whole.start;
    if (part.file) {
        file_share(part.file);
        part.agreed = alloc_copy(agreed + (start - whole.start), end - start);
        mappings->shared_count++;
    }
    ARRAY_PUSH(mappings->list, part);
}

void mappings_add(struct process *process, struct mapping mapping)
{
    struct mappings *mappings = &process->space->mappings;
    for (size_t i = 0; mapping.file && i < mappings->list.count; i++) {
        const struct mapping *other = &mappings->list.items[i];
        if (is_same_file(other->file, mapping.file) &&
            other->offset < mapping.offset + size_of(&mapping) &&
            mapping.offset < other->offset + size_of(other))
            process_warn(process, "part of a file is mapped shared twice; each mapping sees the "
                                  "other's stores only after msync");
    }
    add_part(mappings, mapping, mapping.start, mapping.end,
             memory_view(process->memory, mapping.start, size_of(&mapping), 0));
}

static bool overlaps(const struct mapping *mapping, guest_addr start, uint64_t size)
{
    return mapping->start < start + size && start < mapping->end;
}

const struct mapping *mappings_find(const struct process *process, guest_addr start, uint64_t size)
{
    ARRAY_EACH (mapping, process->space->mappings.list)
        if (overlaps(mapping, start, size))
            return mapping;
    return NULL;
}

/* On a descriptor that appends, even pwrite does. */
static bool write_in_place(int host, const uint8_t *data, ssize_t size, off_t offset)
{
    int flags = fcntl(host, F_GETFL);
    if (flags & O_APPEND)
        fcntl(host, F_SETFL, flags & ~O_APPEND);
    bool is_written = pwrite(host, data, size, offset) == size;
    if (flags & O_APPEND)
        fcntl(host, F_SETFL, flags);
    return is_written;
}

/* Merges a piece of a mapping with its file: each byte that the guest has changed goes to the file,
 * and if `refresh`, the others come from it. Returns false at the end of the file. */
static bool merge_piece(struct process *process, const struct mapping *mapping, uint64_t at,
                        size_t size, bool refresh)
{
    const uint8_t *memory = memory_view(process->memory, mapping->start + at, size, 0);
    uint8_t *agreed = mapping->agreed + at, merged[PIECE_BYTES];
    bool is_changed = memcmp(memory, agreed, size) != 0;
    if (!is_changed && !refresh)
        return true;
    off_t offset = (off_t)(mapping->offset + at);
    ssize_t count = pread(mapping->file->host, merged, size, offset);
    if (count <= 0)
        return false;

    if (is_changed) {
        for (ssize_t i = 0; i < count; i++)
            if (memory[i] != agreed[i])
                merged[i] = memory[i];
        if (!write_in_place(mapping->file->host, merged, count, offset))
            process_warn(process, "cannot write a shared mapping back to %s: %s",
                         mapping->file->path ? mapping->file->path : "its file", strerror(errno));
    }
    if (refresh && memcmp(memory, merged, count) != 0)
        memory_poke(process->memory, mapping->start + at, merged, count);
    memcpy(agreed, memory, count);
    return true;
}

/* Merges the part of a mapping that lies in a range, where the mapping itself begins at `base`. */
static void merge(struct process *process, const struct mapping *mapping, uint64_t base,
                  uint64_t start, uint64_t size, bool refresh)
{
    if (!mapping->file)
        return;
    uint64_t end = MIN(start + size, base + size_of(mapping));
    for (uint64_t at = MAX(start, base); at < end; at += PIECE_BYTES)
        if (!merge_piece(process, mapping, at - base, MIN(end - at, PIECE_BYTES), refresh))
            break;
}

void mappings_save_all(struct process *process)
{
    ARRAY_EACH (mapping, process->space->mappings.list)
        merge(process, mapping, 0, 0, size_of(mapping), false);
}

bool mappings_sync_file(struct process *process, const struct file *file, int64_t offset,
                        uint64_t size)
{
    bool is_mapped = false;
    /* All are saved before any is refreshed, so that two mappings of one page both end up whole. */
    for (int refresh = 0; process->space->mappings.shared_count && refresh <= 1; refresh++) {
        ARRAY_EACH (mapping, process->space->mappings.list) {
            if (!is_same_file(mapping->file, file))
                continue;
            if (offset == FILE_POSITION)
                offset = lseek(file->host, 0, SEEK_CUR);
            merge(process, mapping, mapping->offset, offset, size, refresh);
            is_mapped = true;
        }
    }
    return is_mapped;
}

void mappings_sync_range(struct process *process, guest_addr start, uint64_t size)
{
    ARRAY_EACH (mapping, process->space->mappings.list) {
        if (!mapping->file || !overlaps(mapping, start, size))
            continue;
        guest_addr first = MAX(start, mapping->start), end = MIN(start + size, mapping->end);
        mappings_sync_file(process, mapping->file,
                           (int64_t)(mapping->offset + (first - mapping->start)), end - first);
    }
}

static void release(struct mappings *mappings, struct mapping *mapping)
{
    mappings->shared_count -= mapping->file != NULL;
    file_release(mapping->file);
    free(mapping->agreed);
}

void mappings_remove(struct process *process, guest_addr start, uint64_t size)
{
    struct mappings *mappings = &process->space->mappings;
    for (size_t i = mappings->list.count; i-- > 0;) {
        if (!overlaps(&mappings->list.items[i], start, size))
            continue;
        struct mapping old = mappings->list.items[i];
        mappings->list.items[i] = mappings->list.items[--mappings->list.count];
        merge(process, &old, old.start, start, size, false);
        add_part(mappings, old, old.start, start, old.agreed);
        add_part(mappings, old, start + size, old.end, old.agreed);
        release(mappings, &old);
    }
}

void mappings_clear(struct process *process)
{
    struct mappings *mappings = &process->space->mappings;
    mappings_save_all(process);
    ARRAY_EACH (mapping, mappings->list)
        release(mappings, mapping);
    ARRAY_CLEAR(mappings->list);
}
