/* A snapshot is a journal of the changes that build its memory up from nothing, and then one chunk
 * with the processor. That comes last, so a snapshot that has it is whole. */
#include "sim/snapshot.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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

static void write_range(struct journal_writer *journal, struct pagemap *map,
                        const struct memory *memory, const struct memory_range *range)
{
    const uint8_t *base =
        memory_view(memory, range->start, range->end - range->start, 0) - range->start;
    journal_put(journal, &(struct entry){ENTRY_MAP, .address = range->start,
                                         .size = range->end - range->start,
                                         .permissions = range->permissions});
    for (guest_addr at = range->start; at < range->end; at += GRAIN) {
        guest_addr start = at;
        while (at < range->end && holds_data(map, base + at))
            at += GRAIN;
        if (at > start)
            journal_put(journal, &(struct entry){ENTRY_WRITE, .address = start, .size = at - start,
                                                 .data = base + start});
    }
}

static void write_memory(struct machine *machine, struct container_writer *writer)
{
    struct journal_writer journal = {writer, CHUNK_MEMORY, .key = machine_now(machine)};
    const struct memory *memory = machine_memory(machine);
    struct pagemap map;
    pagemap_open(&map);
    ARRAY_EACH (range, memory->ranges)
        write_range(&journal, &map, memory, range);
    pagemap_close(&map);

    size_t count;
    const struct placement *placements = machine_placements(machine, &count);
    for (size_t i = 0; i < count; i++) {
        struct entry entry = entry_of_placement(machine, &placements[i]);
        journal_put(&journal, &entry);
    }
    journal_flush(&journal);
    journal_writer_clear(&journal);
}

static void put_numbers(struct buffer *buffer, const uint64_t *numbers, size_t count)
{
    buffer_put_number(buffer, count);
    for (size_t i = 0; i < count; i++)
        buffer_put_number(buffer, numbers[i]);
}

/* The file may have fewer than `room`, if it is from a release that knew fewer. */
static void take_numbers(struct reader *reader, uint64_t *numbers, size_t room)
{
    size_t count = reader_below(reader, room + 1);
    for (size_t i = 0; i < count; i++)
        numbers[i] = reader_number(reader);
}

/* Thread, processor and address space. A machine has one of each. */
enum { OWNER_NUMBERS = 3 };

void snapshot_write(struct machine *machine, struct container_writer *writer)
{
    write_memory(machine, writer);

    const struct cpu *cpu = machine_cpu(machine);
    struct events events = machine_events(machine);
    size_t image_count;
    machine_images(machine, &image_count);
    struct buffer buffer = {0};
    for (int i = 0; i < OWNER_NUMBERS; i++)
        buffer_put_number(&buffer, 0);
    buffer_put_number(&buffer, image_count);
    put_numbers(&buffer, events.of, EVENT_KINDS);
    put_numbers(&buffer, cpu->regs, machine_isa(machine)->register_count);
    buffer_put_number(&buffer, cpu->pc);
    buffer_put_number(&buffer, cpu->link);
    buffer_put_number(&buffer, cpu->in_slot);
    buffer_put_number(&buffer, cpu->in_slot && cpu->taken);
    buffer_put_number(&buffer, cpu->in_slot && cpu->taken ? cpu->target : 0);
    container_write(writer, CHUNK_PROCESSOR, machine_now(machine), &buffer, 0);
    buffer_clear(&buffer);
}

struct processor {
    size_t image_count;
    struct events events;
    struct cpu cpu;
};

static bool decode_processor(struct reader reader, const struct isa *isa, size_t images,
                             struct processor *state)
{
    struct cpu *cpu = &state->cpu;
    for (int i = 0; i < OWNER_NUMBERS; i++)
        reader_below(&reader, 1);
    state->image_count = reader_below(&reader, images + 1);
    take_numbers(&reader, state->events.of, EVENT_KINDS);
    take_numbers(&reader, cpu->regs, isa->register_count);
    cpu->pc = reader_number(&reader) & isa->address_mask;
    cpu->link = reader_number(&reader);
    cpu->in_slot = reader_below(&reader, 2);
    cpu->taken = reader_below(&reader, 2);
    cpu->target = reader_number(&reader) & isa->address_mask;

    for (unsigned i = 0; i < isa->register_count; i++)
        cpu->regs[i] = isa_fit_register(isa, i, cpu->regs[i]);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        if (state->events.of[kind] >= JOURNAL_EVENT_LIMIT)
            return false;
    return !reader.failed;
}

static bool read_processor(const struct container *container, const struct isa *isa, size_t images,
                           struct processor *state, struct error *error)
{
    const struct chunk *chunk = container_find(container, CHUNK_PROCESSOR);
    if (!chunk)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s ends before its snapshot of the machine does; record it again",
                              container->path);
    struct buffer payload = {0};
    bool good = container_read(container, chunk, &payload, error) &&
                (decode_processor(reader_of(&payload), isa, images, state) ||
                 container_malformed(container, chunk, error));
    buffer_clear(&payload);
    return good;
}

static bool restore_memory(struct journal_reader *journal, struct machine *machine,
                           const struct image_source *images, struct error *error)
{
    struct entry entry;
    while (journal_next(journal, &entry, error)) {
        if (entry.kind == ENTRY_NONE)
            return true;
        if (!journal_apply(journal, &entry, machine, images, error))
            break;
    }
    return false;
}

bool snapshot_restore(struct machine *machine, const struct container *container,
                      const struct image_source *images, struct error *error)
{
    struct processor state = {0};
    struct journal_reader journal = {container, .type = CHUNK_MEMORY};
    bool good = read_processor(container, machine_isa(machine), images->count, &state, error) &&
                image_source_supply(images, machine, state.image_count, error) &&
                restore_memory(&journal, machine, images, error);
    journal_reader_clear(&journal);
    if (good)
        machine_restore(machine, &state.cpu, &state.events);
    return good;
}
