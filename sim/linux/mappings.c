/* The list of a space's mappings. */
#include "sim/linux/mappings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/backing.h"
#include "sim/linux/process.h"

bool mappings_copy_in(struct process *process, int host, uint64_t offset, guest_addr start,
                      uint64_t size)
{
    uint8_t *data = files_scratch(process, MIN(size, FILE_CHUNK_BYTES));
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

static struct mapping part_of(struct mapping whole, guest_addr start, guest_addr end)
{
    whole.offset += start - whole.start;
    whole.start = start;
    whole.end = end;
    return whole;
}

static void hold(const struct mapping *mapping)
{
    if (mapping->file)
        file_share(mapping->file);
    if (mapping->backing)
        mapping->backing->references++;
}

static void release(const struct mapping *mapping)
{
    file_release(mapping->file);
    backing_release(mapping->backing);
}

void mappings_add(struct process *process, struct mapping mapping)
{
    if (mapping.start >= mapping.end || (!mapping.file && !mapping.backing))
        return;
    hold(&mapping);
    ARRAY_PUSH(process->space->mappings.list, mapping);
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

struct mapping mappings_part(const struct process *process, guest_addr start, uint64_t size)
{
    const struct mapping *found = mappings_find(process, start, 1);
    return part_of(found ? *found : (struct mapping){.start = start}, start, start + size);
}

static void sync_range(struct process *process, guest_addr start, uint64_t size, bool refresh)
{
    ARRAY_EACH (mapping, process->space->mappings.list) {
        if (!mapping->backing || !overlaps(mapping, start, size))
            continue;
        struct mapping part =
            part_of(*mapping, MAX(start, mapping->start), MIN(start + size, mapping->end));
        backing_sync(part.backing, part.offset, part.end - part.start, refresh);
    }
}

void mappings_sync_range(struct process *process, guest_addr start, uint64_t size)
{
    sync_range(process, start, size, true);
}

/* Saves and forgets what is in a range that is about to be unmapped or replaced. */
static void forget(struct process *process, guest_addr start, uint64_t size)
{
    struct mappings *mappings = &process->space->mappings;
    sync_range(process, start, size, false);
    for (size_t i = mappings->list.count; i-- > 0;) {
        struct mapping old = mappings->list.items[i];
        if (!overlaps(&old, start, size))
            continue;
        mappings->list.items[i] = mappings->list.items[--mappings->list.count];
        mappings_add(process, part_of(old, old.start, start));
        mappings_add(process, part_of(old, start + size, old.end));
        release(&old);
    }
}

bool mappings_make(struct process *process, struct mapping mapping, unsigned permissions)
{
    struct backing *backing = mapping.backing;
    uint64_t size = mapping.end - mapping.start;
    hold(&mapping); /* what it replaces may be of the same file */
    if (mapping.file && !backing)
        backings_sync_file(process->system, mapping.file, (int64_t)mapping.offset, size);
    bool is_made = backing ? memory_share(process->memory, mapping.start, size, permissions,
                                          backing->segment, mapping.offset)
                           : memory_map(process->memory, mapping.start, size, permissions);
    if (is_made) {
        forget(process, mapping.start, size);
        mappings_add(process, mapping);
    }
    if (is_made && backing) {
        backing->extent = MAX(backing->extent, mapping.offset + size);
        backing_sync(backing, mapping.offset, size, true);
    } else if (is_made && mapping.file &&
               !mappings_copy_in(process, mapping.file->host, mapping.offset, mapping.start,
                                 size)) {
        process_warn(process, "cannot read a file that the guest maps: %s", strerror(errno));
    }
    release(&mapping);
    return is_made;
}

void mappings_unmap(struct process *process, guest_addr start, uint64_t size)
{
    forget(process, start, size);
    memory_unmap(process->memory, start, size);
}

void mappings_clear(struct process *process)
{
    forget(process, 0, UINT64_MAX);
    ARRAY_CLEAR(process->space->mappings.list);
}
