#include "sim/memory/contents.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/search.h"

/* No page of a host or a guest is smaller than a grain. */
enum { GRAIN = 4096, PAGEMAP_WINDOW = 512 };

/* From proc(5), on /proc/PID/pagemap. */
#define PAGE_IS_PRESENT ((uint64_t)1 << 63)
#define PAGE_IS_SWAPPED ((uint64_t)1 << 62)

/* Finds the pages that were never touched, which are zero, without touching them. mincore(2) would
 * not do, since it says the same of a page that is in swap. */
struct pagemap {
    int fd;
    size_t page_size;
    uintptr_t first; /* the page that the window starts at */
    size_t count;
    uint64_t window[PAGEMAP_WINDOW];
};

static bool was_touched(struct pagemap *map, const void *address)
{
    uintptr_t page = (uintptr_t)address / map->page_size;
    if (map->fd >= 0 && page - map->first >= map->count) {
        ssize_t got =
            pread(map->fd, map->window, sizeof map->window, (off_t)(page * sizeof *map->window));
        map->first = page;
        map->count = got > 0 ? (size_t)got / sizeof *map->window : 0;
    }
    return !map->count || map->window[page - map->first] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED);
}

static void pagemap_close(struct pagemap *map)
{
    if (map->fd >= 0)
        close(map->fd);
    map->fd = -1;
    map->count = 0;
}

/* Where the host has no page map, or one that denies a page in use, every page is looked at. */
static void pagemap_open(struct pagemap *map)
{
    *map = (struct pagemap){.fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
                            .page_size = (size_t)sysconf(_SC_PAGESIZE)};
    if (!was_touched(map, map))
        pagemap_close(map);
}

static bool holds_data(struct pagemap *map, const uint8_t *grain)
{
    static const uint8_t zeros[GRAIN];
    return was_touched(map, grain) && memcmp(grain, zeros, GRAIN) != 0;
}

struct description {
    const struct memory *memory;
    struct pagemap map;
    void (*take)(void *context, const struct memory_change *change);
    void *context;
};

static void describe_data(struct description *self, guest_addr from, guest_addr end)
{
    const uint8_t *base = memory_view(self->memory, from, end - from, 0) - from;
    for (guest_addr at = from; at < end; at += GRAIN) {
        guest_addr start = at;
        while (at < end && holds_data(&self->map, base + at))
            at += GRAIN;
        if (at > start)
            self->take(self->context,
                       &(struct memory_change){MEMORY_POKE, start, at - start, .data = base + start,
                                               .space = self->memory->space});
    }
}

/* Describes the first private or shared part of a range, and returns where that ends. */
static guest_addr describe_part(struct description *self, struct memory_range range)
{
    const struct memory *memory = self->memory;
    struct memory_change map = {MEMORY_MAP, range.start, .permissions = range.permissions,
                                .space = memory->space};
    map.segment = memory_segment_at(memory, range.start, &map.offset);
    size_t next = COUNT_UP_TO(memory->shares, end, range.start);
    if (next < memory->shares.count) {
        const struct memory_share *share = &memory->shares.items[next];
        range.end = MIN(range.end, map.segment ? share->end : share->start);
    }
    map.size = range.end - range.start;
    self->take(self->context, &map);
    if (!map.segment)
        describe_data(self, range.start, range.end);
    return range.end;
}

void memory_describe(const struct memory *memory,
                     void (*take)(void *context, const struct memory_change *change), void *context)
{
    struct description self = {.memory = memory, .take = take, .context = context};
    pagemap_open(&self.map);
    ARRAY_EACH (range, memory->ranges)
        for (struct memory_range rest = *range; rest.start < rest.end;)
            rest.start = describe_part(&self, rest);
    pagemap_close(&self.map);
}

struct copying {
    struct memory *to;
    bool failed;
};

static void copy_change(void *context, const struct memory_change *change)
{
    struct copying *copying = context;
    copying->failed = copying->failed || !memory_apply(copying->to, change);
}

bool memory_copy(struct memory *to, const struct memory *from)
{
    struct copying copying = {.to = to};
    memory_describe(from, copy_change, &copying);
    return !copying.failed;
}
