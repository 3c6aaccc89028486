#include "sim/memory.h"

#include <string.h>

#include "sim/base/bytes.h"
#include "sim/base/reserve.h"
#include "sim/base/search.h"
#include "sim/memory/guard.h"
#include "sim/memory/shares.h"
#include "sim/memory/tracker.h"

enum { POPULATE_FROM = 64 << 10 };

struct memory *memory_create(const struct isa *isa, struct error *error)
{
    /* A narrow guest's addresses are all reserved, so that none needs comparing with the size. */
    size_t span = isa->address_mask == UINT64_MAX ? isa->user_size : isa->address_mask + 1;
    size_t reserved = span + (size_t)2 * MEMORY_GUARD_BYTES;
    uint8_t *start = reserve_pages(NULL, reserved, PROT_NONE, MAP_PRIVATE, "the guest", error);
    if (!start)
        return NULL;
    uint8_t *base = start + MEMORY_GUARD_BYTES;
    if (mprotect(base, isa->user_size, PROT_READ | PROT_WRITE) != 0) {
        reserve_report(isa->user_size, "the guest", error);
        munmap(start, reserved);
        return NULL;
    }
    struct memory *memory = NEW(struct memory);
    memory->base = base;
    memory->size = isa->user_size;
    memory->reserved = reserved;
    memory->guard = NEW(struct guard);
    memory->page_bits = isa->page_bits;
    memory->big_endian = isa->big_endian;
    memory->pages = alloc_sparse(isa->user_size >> isa->page_bits);
    return memory;
}

void memory_destroy(struct memory *memory)
{
    if (!memory)
        return;
    munmap(memory->base - MEMORY_GUARD_BYTES, memory->reserved);
    shares_clear(memory);
    tracker_destroy(memory->tracker);
    ARRAY_CLEAR(memory->guard->loose);
    free(memory->guard);
    alloc_free_sparse(memory->pages, memory->size >> memory->page_bits);
    ARRAY_CLEAR(memory->ranges);
    free(memory);
}

static bool is_inside(const struct memory *memory, guest_addr start, uint64_t size)
{
    return start <= memory->size && size <= memory->size - start;
}

static bool is_whole_pages(const struct memory *memory, guest_addr start, uint64_t size)
{
    return size && is_inside(memory, start, size) && (start | size) % memory_page_size(memory) == 0;
}

static guest_addr next_page(const struct memory *memory, guest_addr address)
{
    return (address | (memory_page_size(memory) - 1)) + 1;
}

static void announce(struct memory *memory, struct memory_change change)
{
    change.space = memory->space;
    if (memory->listener)
        memory->listener->changed(memory->listener, &change);
}

/* The index of the first range that ends after `address`. */
static size_t first_range_after(const struct memory *memory, guest_addr address)
{
    return COUNT_UP_TO(memory->ranges, end, address);
}

static void append_range(struct memory_range *ranges, size_t *count, struct memory_range range)
{
    if (range.start >= range.end)
        return;
    struct memory_range *last = *count ? &ranges[*count - 1] : NULL;
    if (last && last->end == range.start && last->permissions == range.permissions)
        last->end = range.end;
    else
        ranges[(*count)++] = range;
}

/* Replaces the ranges that overlap or touch [start, end) by at most three. */
static void set_ranges(struct memory *memory, guest_addr start, guest_addr end, unsigned flags)
{
    size_t first = first_range_after(memory, start ? start - 1 : 0), last = first;
    while (last < memory->ranges.count && memory->ranges.items[last].start <= end)
        last++;

    struct memory_range pieces[3], before = {0}, after = {0};
    size_t count = 0;
    if (first < last) {
        before = memory->ranges.items[first];
        after = memory->ranges.items[last - 1];
        before.end = MIN(before.end, start);
        after.start = MAX(after.start, end);
    }
    append_range(pieces, &count, before);
    if (flags)
        append_range(pieces, &count, (struct memory_range){start, end, flags & MEMORY_PERMISSIONS});
    append_range(pieces, &count, after);

    size_t tail = memory->ranges.count - last;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        ARRAY_PUSH(memory->ranges, (struct memory_range){0});
    memmove(memory->ranges.items + first + count, memory->ranges.items + last,
            tail * sizeof *pieces);
    memcpy(memory->ranges.items + first, pieces, count * sizeof *pieces);
    memory->ranges.count = first + count + tail;
}

static bool replace_contents(struct memory *memory, const struct memory_change *change)
{
    guest_addr end = change->start + change->size;
    struct segment *segment = change->segment;
    if (segment)
        return change->offset % memory_page_size(memory) == 0 && change->offset <= segment->size &&
               change->size <= segment->size - change->offset &&
               shares_add(memory,
                          (struct memory_share){change->start, end, segment, change->offset});
    if (!shares_remove(memory, change->start, end))
        return false;
    /* Unmapped pages are always zero, so only those in use need clearing. */
    if (!memory_is_free(memory, change->start, change->size))
        madvise(memory->base + change->start, change->size, MADV_DONTNEED);
    return true;
}

static bool change_pages(struct memory *memory, struct memory_change change)
{
    if (!is_whole_pages(memory, change.start, change.size) ||
        (change.kind != MEMORY_PROTECT && !replace_contents(memory, &change)))
        return false;
    change.permissions &= MEMORY_PERMISSIONS;
    if (change.permissions)
        change.permissions |= MEMORY_READ;
    unsigned flags = change.kind == MEMORY_UNMAP ? 0 : change.permissions | MEMORY_MAPPED;

    unsigned kept =
        MEMORY_CODE | MEMORY_WATCHED | (change.kind == MEMORY_PROTECT ? MEMORY_CLEAN : 0);
    uint8_t *page = &memory->pages[change.start >> memory->page_bits];
    for (uint64_t i = 0; i < change.size >> memory->page_bits; i++)
        page[i] = (uint8_t)(flags | (page[i] & kept));
    set_ranges(memory, change.start, change.start + change.size, flags);
    guard_open(memory, change.start, change.size);
    if (memory->tracker && change.kind != MEMORY_PROTECT)
        tracker_note_mapping(memory, &change);
    announce(memory, change);
    return true;
}

bool memory_map(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions)
{
    return change_pages(
        memory, (struct memory_change){MEMORY_MAP, start, size, .permissions = permissions});
}

bool memory_unmap(struct memory *memory, guest_addr start, uint64_t size)
{
    return change_pages(memory, (struct memory_change){MEMORY_UNMAP, start, .size = size});
}

bool memory_protect(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions)
{
    return memory_allows(memory, start, size, MEMORY_MAPPED) &&
           change_pages(memory, (struct memory_change){MEMORY_PROTECT, start, size,
                                                       .permissions = permissions});
}

bool memory_share(struct memory *memory, guest_addr start, uint64_t size, unsigned permissions,
                  struct segment *segment, uint64_t offset)
{
    return change_pages(memory, (struct memory_change){MEMORY_MAP, start, size, permissions,
                                                       .segment = segment, .offset = offset});
}

bool memory_apply(struct memory *memory, const struct memory_change *change)
{
    if (change->kind == MEMORY_POKE)
        return memory_poke(memory, change->start, change->data, change->size);
    if (change->kind == MEMORY_PROTECT)
        return memory_protect(memory, change->start, change->size, change->permissions);
    return change_pages(memory, *change);
}

void memory_restrict(struct memory *memory, guest_addr start, uint64_t size, unsigned flags)
{
    for (guest_addr at = start; at < start + size; at = next_page(memory, at))
        memory->pages[at >> memory->page_bits] |= flags;
    guard_review(memory, start, size);
    if (memory->listener)
        memory->listener->restricted(memory->listener, start, size);
}

void memory_relax(struct memory *memory, guest_addr start, uint64_t size, unsigned flags)
{
    for (guest_addr at = start; at < start + size; at = next_page(memory, at))
        memory->pages[at >> memory->page_bits] &= ~flags;
    guard_open(memory, start, size);
}

/* The flags that any of these pages has. */
static unsigned any_flags(const struct memory *memory, guest_addr start, uint64_t size)
{
    unsigned flags = 0;
    for (guest_addr at = start; at < start + size; at = next_page(memory, at))
        flags |= memory->pages[at >> memory->page_bits];
    return flags;
}

bool memory_is_free(const struct memory *memory, guest_addr start, uint64_t size)
{
    size_t next = first_range_after(memory, start);
    return is_inside(memory, start, size) &&
           (next == memory->ranges.count || memory->ranges.items[next].start >= start + size);
}

guest_addr memory_find_free(const struct memory *memory, uint64_t size, guest_addr low,
                            guest_addr high)
{
    high = MIN(high, memory->size);
    size_t i = MIN(first_range_after(memory, high) + 1, memory->ranges.count);
    for (; high >= low && high - low >= size; i--) {
        if (i == 0 || memory->ranges.items[i - 1].end <= high - size)
            return high - size;
        high = MIN(high, memory->ranges.items[i - 1].start);
    }
    return 0;
}

bool memory_allows(const struct memory *memory, guest_addr start, uint64_t size, unsigned flags)
{
    if (!is_inside(memory, start, size))
        return false;
    guest_addr end = start + size;
    for (guest_addr at = start; at < end; at = next_page(memory, at))
        if ((memory->pages[at >> memory->page_bits] & flags) != flags)
            return false;
    return true;
}

const uint8_t *memory_view(const struct memory *memory, guest_addr start, uint64_t size,
                           unsigned flags)
{
    if (memory_allows(memory, start, size, flags | MEMORY_READ) &&
        !(memory->has_watches && any_flags(memory, start, size) & MEMORY_WATCH_LOADS))
        return memory->base + start;
    if (!memory_allows(memory, start, size, flags | MEMORY_MAPPED))
        return NULL;
    guard_open(memory, start, size);
    return memory->base + start;
}

static bool copy_out(const uint8_t *view, void *data, uint64_t size)
{
    if (view && size)
        memcpy(data, view, size);
    return view != NULL;
}

bool memory_read(const struct memory *memory, guest_addr start, void *data, uint64_t size)
{
    return copy_out(memory_view(memory, start, size, MEMORY_READ), data, size);
}

bool memory_peek(const struct memory *memory, guest_addr start, void *data, uint64_t size)
{
    return copy_out(memory_view(memory, start, size, MEMORY_MAPPED), data, size);
}

bool memory_write(struct memory *memory, guest_addr start, const void *data, uint64_t size)
{
    return memory_allows(memory, start, size, MEMORY_WRITE) &&
           memory_poke(memory, start, data, size);
}

bool memory_poke(struct memory *memory, guest_addr start, const void *data, uint64_t size)
{
    if (!memory_allows(memory, start, size, MEMORY_MAPPED))
        return false;
    if (memory->tracker)
        tracker_note_write(memory, start, size);
    if (!memory_allows(memory, start, size, MEMORY_WRITE) ||
        (memory->has_watches && any_flags(memory, start, size) & MEMORY_WATCHED))
        guard_open(memory, start, size);
    /* One call costs less than a fault for each fresh page. A host that lacks it takes the faults.
     */
    if (size >= POPULATE_FROM)
        madvise(memory->base + (start & -memory_page_size(memory)), size, MADV_POPULATE_WRITE);
    if (size) {
        memmove(memory->base + start, data, size);
        announce(memory,
                 (struct memory_change){MEMORY_POKE, start, size, .data = memory->base + start});
    }
    return true;
}

/* The guest's own accesses. */

static enum fault_kind check_access(const struct memory *memory, guest_addr address, unsigned size,
                                    bool stores)
{
    unsigned first = memory_all_flags_at(memory, address),
             last = memory_all_flags_at(memory, address + size - 1);
    if (!(first & last & (stores ? MEMORY_WRITE : MEMORY_READ)))
        return first & last & MEMORY_MAPPED ? FAULT_PROTECTED : FAULT_UNMAPPED;
    if (!((first | last) & (stores ? MEMORY_WATCHED : MEMORY_WATCH_LOADS)))
        return FAULT_NONE;
    if (memory->in_engine)
        return FAULT_PROTECTED;
    guard_open(memory, address, size);
    return memory->listener->watched(memory->listener, address, size, stores) ? FAULT_NONE
                                                                              : FAULT_PROTECTED;
}

static inline bool is_within_page(const struct memory *memory, guest_addr address, unsigned size)
{
    return (address ^ (address + size - 1)) >> memory->page_bits == 0;
}

enum fault_kind memory_load(const struct memory *memory, guest_addr address, unsigned size,
                            uint64_t *value)
{
    if (!memory_flags_let_load(memory_all_flags_at(memory, address)) ||
        !is_within_page(memory, address, size)) {
        enum fault_kind fault = check_access(memory, address, size, false);
        if (fault)
            return fault;
    }
    *value = bytes_load(memory->base + address, size, memory->big_endian);
    return FAULT_NONE;
}

uint64_t memory_glance(const struct memory *memory, guest_addr address, unsigned size)
{
    const uint8_t *bytes = memory_view(memory, address, size, MEMORY_READ);
    uint64_t value = bytes ? bytes_load(bytes, size, memory->big_endian) : 0;
    guard_tighten(memory);
    return value;
}

static enum fault_kind store_with_care(struct memory *memory, guest_addr address, unsigned size,
                                       uint64_t value)
{
    enum fault_kind fault = check_access(memory, address, size, true);
    if (fault)
        return fault;
    bool is_code = any_flags(memory, address, size) & MEMORY_CODE;
    if (is_code && memory->in_engine)
        return FAULT_PROTECTED;
    if (memory->tracker)
        tracker_note_write(memory, address, size);
    bytes_store(memory->base + address, size, memory->big_endian, value);
    if (is_code && memory->listener)
        memory->listener->code_stored(memory->listener, address, size);
    return FAULT_NONE;
}

enum fault_kind memory_store(struct memory *memory, guest_addr address, unsigned size,
                             uint64_t value)
{
    if (!memory_flags_let_store(memory_all_flags_at(memory, address)) ||
        !is_within_page(memory, address, size))
        return store_with_care(memory, address, size, value);
    bytes_store(memory->base + address, size, memory->big_endian, value);
    return FAULT_NONE;
}
