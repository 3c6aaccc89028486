#include "sim/memory/shares.h"

#include <string.h>
#include <sys/mman.h>

#include "sim/base/search.h"

/* Each is a mapping of the host's, which allows 65,530 by default. */
enum { MOST_SHARES = 1 << 14 };

static void insert(struct memory *memory, size_t index, struct memory_share share)
{
    ARRAY_PUSH(memory->shares, share);
    struct memory_share *place = memory->shares.items + index;
    memmove(place + 1, place, (memory->shares.count - 1 - index) * sizeof *place);
    *place = share;
    share.segment->mappings++;
}

/* Returns the index of the first share that starts at `address` or above. */
static size_t split_at(struct memory *memory, guest_addr address)
{
    size_t index = COUNT_UP_TO(memory->shares, end, address);
    if (index == memory->shares.count || memory->shares.items[index].start >= address)
        return index;
    struct memory_share rest = memory->shares.items[index];
    memory->shares.items[index].end = address;
    rest.offset += address - rest.start;
    rest.start = address;
    insert(memory, index + 1, rest);
    return index + 1;
}

/* Returns the index that a share of this range would have. */
static size_t forget(struct memory *memory, guest_addr start, guest_addr end)
{
    size_t first = split_at(memory, start), last = split_at(memory, end);
    if (first == last)
        return first;
    struct memory_share *items = memory->shares.items;
    for (size_t i = first; i < last; i++)
        items[i].segment->mappings--;
    memmove(items + first, items + last, (memory->shares.count - last) * sizeof *items);
    memory->shares.count -= last - first;
    return first;
}

bool shares_add(struct memory *memory, struct memory_share share)
{
    uint64_t size = share.end - share.start;
    if (memory->shares.count >= MOST_SHARES ||
        !segment_alias(share.segment, share.offset, size, memory->base + share.start))
        return false;
    insert(memory, forget(memory, share.start, share.end), share);
    share.segment->extent = MAX(share.segment->extent, share.offset + size);
    return true;
}

bool shares_remove(struct memory *memory, guest_addr start, guest_addr end)
{
    size_t next = COUNT_UP_TO(memory->shares, end, start);
    if (next == memory->shares.count || memory->shares.items[next].start >= end)
        return true;
    if (mmap(memory->base + start, end - start, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
        return false;
    forget(memory, start, end);
    return true;
}

void shares_clear(struct memory *memory)
{
    forget(memory, 0, memory->size);
    ARRAY_CLEAR(memory->shares);
}

struct segment *memory_segment_at(const struct memory *memory, guest_addr address, uint64_t *offset)
{
    size_t index = COUNT_UP_TO(memory->shares, end, address);
    if (index == memory->shares.count || memory->shares.items[index].start > address)
        return NULL;
    const struct memory_share *share = &memory->shares.items[index];
    *offset = share->offset + (address - share->start);
    return share->segment;
}
