/* The list of a space's mappings. */
#include "sim/linux/mappings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/search.h"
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

static void insert(struct mappings *mappings, struct mapping mapping)
{
    if (mapping.start >= mapping.end || (!mapping.file && !mapping.backing))
        return;
    hold(&mapping);
    size_t at = COUNT_UP_TO(mappings->list, start, mapping.start);
    ARRAY_PUSH(mappings->list, mapping);
    memmove(mappings->list.items + at + 1, mappings->list.items + at,
            (mappings->list.count - 1 - at) * sizeof mapping);
    mappings->list.items[at] = mapping;
}

static bool overlaps(const struct mapping *mapping, guest_addr start, uint64_t size)
{
    return mapping->start < start + size && start < mapping->end;
}

const struct mapping *mappings_find(const struct process *process, guest_addr start, uint64_t size)
{
    const struct mappings *mappings = &process->space->mappings;
    size_t at = COUNT_UP_TO(mappings->list, end, start);
    return at < mappings->list.count && overlaps(&mappings->list.items[at], start, size)
               ? &mappings->list.items[at]
               : NULL;
}

struct mapping mappings_part(const struct process *process, guest_addr start, uint64_t size)
{
    const struct mapping *found = mappings_find(process, start, 1);
    return part_of(found ? *found : (struct mapping){.start = start}, start, start + size);
}

static void sync_range(struct process *process, guest_addr start, uint64_t size, bool refresh)
{
    const struct mappings *mappings = &process->space->mappings;
    size_t end = COUNT_BELOW(mappings->list, start, start + size);
    for (size_t i = COUNT_UP_TO(mappings->list, end, start); i < end; i++) {
        const struct mapping *mapping = &mappings->list.items[i];
        if (!mapping->backing)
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
    size_t first = COUNT_UP_TO(mappings->list, end, start);
    for (size_t i = COUNT_BELOW(mappings->list, start, start + size); i-- > first;) {
        struct mapping *at = &mappings->list.items[i], old = *at;
        memmove(at, at + 1, (--mappings->list.count - i) * sizeof old);
        insert(mappings, part_of(old, start + size, old.end));
        insert(mappings, part_of(old, old.start, start));
        release(&old);
    }
}

void mappings_add(struct process *process, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    hold(&mapping); /* what it replaces may be of the same file */
    forget(process, mapping.start, mapping.end - mapping.start);
    insert(&process->space->mappings, mapping);
    release(&mapping);
}

static int compare_mappings(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void mappings_sort(struct mappings *mappings)
{
    ARRAY_SORT(mappings->list, compare_mappings);
    for (size_t i = 1; i < mappings->list.count; i++) {
        struct mapping *lower = &mappings->list.items[i - 1];
        lower->end = MIN(lower->end, lower[1].start);
    }
}

guest_addr mappings_find_room(const struct process *process, uint64_t size)
{
    struct search *searches = process->space->mappings.searches;
    guest_addr top = process->abi->mmap_top;
    for (size_t i = 0; i < MAPPINGS_SEARCHES; i++)
        if (searches[i].size && searches[i].size <= size)
            top = MIN(top, searches[i].top);
    guest_addr start = memory_find_free(process->memory, size, process->abi->mmap_floor, top);
    uint64_t pages = size >> process->memory->page_bits;
    if (start)
        searches[MIN(pages, MAPPINGS_SEARCHES - 1)] = (struct search){size, start + size};
    return start;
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
    if (is_made)
        mappings_add(process, mapping);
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
    struct search *searches = process->space->mappings.searches;
    for (size_t i = 0; i < MAPPINGS_SEARCHES; i++)
        searches[i].top = MAX(searches[i].top, start + size + searches[i].size);
}

void mappings_clear(struct process *process)
{
    struct mappings *mappings = &process->space->mappings;
    sync_range(process, 0, UINT64_MAX, false);
    /* Not by address: a state that was refused may have left one that lies nowhere. */
    while (mappings->list.count)
        release(&mappings->list.items[--mappings->list.count]);
    ARRAY_CLEAR(mappings->list);
    memset(mappings->searches, 0, sizeof mappings->searches);
}
