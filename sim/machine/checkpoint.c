#include "sim/checkpoint.h"

#include "sim/base/search.h"
#include "sim/machine/private.h"
#include "sim/memory/tracker.h"
#include "sim/state.h"

struct saved_share {
    guest_addr start, end;
    unsigned segment;
    uint64_t offset;
};

struct saved_space {
    unsigned number;
    ARRAY(struct memory_range) ranges;
    ARRAY(struct saved_share) shares;
    ARRAY(struct placement) placements;
    struct page_copy pages;
};

struct saved_segment {
    unsigned number;
    uint64_t size, extent;
    bool ended;
    struct page_copy pages;
};

struct checkpoint {
    struct machine_state state;
    ARRAY(struct saved_space) spaces;
    ARRAY(struct saved_segment) segments;
    size_t own_bytes, *bytes_held;
};

#define BYTES_OF(array) ((array).capacity * sizeof *(array).items)

/* Saving. */

static uint64_t save_space(struct checkpoint *checkpoint, const struct space *space)
{
    struct memory *memory = space->core.memory;
    struct saved_space saved = {memory->space, .pages.bytes_held = checkpoint->bytes_held};
    ARRAY_EACH (range, memory->ranges)
        ARRAY_PUSH(saved.ranges, *range);
    ARRAY_EACH (share, memory->shares)
        ARRAY_PUSH(saved.shares, (struct saved_share){share->start, share->end,
                                                      share->segment->number, share->offset});
    ARRAY_EACH (placement, space->placements->placed)
        ARRAY_PUSH(saved.placements, *placement);
    size_t pages = memory_save(memory, &saved.pages);
    checkpoint->own_bytes += BYTES_OF(saved.ranges) + BYTES_OF(saved.shares) +
                             BYTES_OF(saved.placements) + BYTES_OF(saved.pages.tables);
    ARRAY_PUSH(checkpoint->spaces, saved);
    return pages + space->core.code->regions.count; /* the counts are summed over those */
}

/* A segment may be written through any mapping, so all of it is compared. */
static uint64_t save_segment(struct checkpoint *checkpoint, struct segment *segment)
{
    segment->saved.bytes_held = checkpoint->bytes_held;
    for (uint64_t at = 0; at < segment->extent; at += COPY_PAGE)
        copy_put_page(&segment->saved, at, segment->bytes + at);
    struct saved_segment saved = {segment->number, segment->size, segment->extent,
                                  .ended = segment->ended};
    copy_assign(&saved.pages, &segment->saved);
    ARRAY_PUSH(checkpoint->segments, saved);
    return segment->extent / COPY_PAGE;
}

struct checkpoint *checkpoint_create(struct machine *machine, size_t *bytes_held, uint64_t *work)
{
    struct checkpoint *checkpoint = NEW(struct checkpoint);
    checkpoint->bytes_held = bytes_held;
    machine_save_state(machine, &checkpoint->state);
    *work = checkpoint->state.threads.count;
    ARRAY_EACH (space, machine->spaces)
        *work += save_space(checkpoint, *space);
    ARRAY_EACH (segment, machine->segments)
        *work += save_segment(checkpoint, *segment);
    checkpoint->own_bytes += sizeof *checkpoint + BYTES_OF(checkpoint->state.threads);
    *bytes_held += checkpoint->own_bytes;
    return checkpoint;
}

void checkpoint_destroy(struct checkpoint *checkpoint)
{
    ARRAY_EACH (space, checkpoint->spaces) {
        ARRAY_CLEAR(space->ranges);
        ARRAY_CLEAR(space->shares);
        ARRAY_CLEAR(space->placements);
        copy_clear(&space->pages);
    }
    ARRAY_EACH (segment, checkpoint->segments)
        copy_clear(&segment->pages);
    ARRAY_CLEAR(checkpoint->spaces);
    ARRAY_CLEAR(checkpoint->segments);
    ARRAY_CLEAR(checkpoint->state.threads);
    *checkpoint->bytes_held -= checkpoint->own_bytes;
    free(checkpoint);
}

/* Restoring. */

/* The item of a sorted array of ranges that holds `at`, or NULL. Lowers `limit` to where that
 * changes. */
#define RANGE_AT(array, at, limit)                                                             \
    ({                                                                                         \
        size_t index = COUNT_UP_TO(array, end, at);                                            \
        __typeof__((array).items) next = index < (array).count ? (array).items + index : NULL; \
        if (next)                                                                              \
            (limit) = MIN(limit, next->start <= (at) ? next->end : next->start);               \
        next && next->start <= (at) ? next : NULL;                                             \
    })

static bool restore_mapping(const struct saved_space *saved, struct machine *machine,
                            struct memory *memory, guest_addr *at)
{
    guest_addr start = *at, end = memory->size;
    const struct memory_range *range = RANGE_AT(memory->ranges, start, end);
    const struct memory_share *share = RANGE_AT(memory->shares, start, end);
    const struct memory_range *saved_range = RANGE_AT(saved->ranges, start, end);
    const struct saved_share *saved_share = RANGE_AT(saved->shares, start, end);
    *at = end;
    if (!saved_range)
        return !range || memory_unmap(memory, start, end - start);

    struct memory_change change = {MEMORY_MAP, start, end - start,
                                   .permissions = saved_range->permissions};
    if (saved_share) {
        change.segment = machine_find_segment(machine, saved_share->segment);
        change.offset = saved_share->offset + (start - saved_share->start);
    }
    bool is_same = share ? share->segment == change.segment &&
                               share->offset + (start - share->start) == change.offset
                         : range && !change.segment;
    if (!is_same)
        return memory_apply(memory, &change);
    return range->permissions == change.permissions ||
           memory_protect(memory, start, change.size, change.permissions);
}

static bool has_placement(const struct placement *items, size_t count, const struct placement *one)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp(&items[i], one, sizeof *one) == 0)
            return true;
    return false;
}

static void restore_placements(const struct saved_space *saved, struct space *space)
{
    struct placements *placements = space->placements;
    for (size_t i = placements->placed.count; i-- > 0;) {
        struct placement old = placements->placed.items[i];
        if (has_placement(saved->placements.items, saved->placements.count, &old))
            continue;
        space_mark_stale(space, old.start, MIN(old.end, space->core.memory->size) - old.start);
        placements_remove(placements, old.start, old.end);
    }
    ARRAY_EACH (placement, saved->placements)
        if (!has_placement(placements->placed.items, placements->placed.count, placement))
            space_place_image(space, placement);
}

static bool restore_space(const struct saved_space *saved, struct machine *machine)
{
    struct space *space = machine_find_space(machine, saved->number);
    struct memory *memory = space->core.memory;
    for (guest_addr at = 0; at < memory->size;)
        if (!restore_mapping(saved, machine, memory, &at))
            return false;
    memory_load_copy(memory, &saved->pages);
    restore_placements(saved, space);
    return true;
}

static bool restore_segment(const struct saved_segment *saved, struct machine *machine,
                            struct error *error)
{
    struct segment *segment = machine_find_segment(machine, saved->number);
    if (!segment)
        segment = machine_add_numbered_segment(machine, saved->number, saved->size, error);
    if (!segment)
        return false;
    segment->ended = false; /* until it is mapped again */
    segment->extent = MAX(segment->extent, saved->extent);
    for (uint64_t at = 0; at < segment->extent; at += COPY_PAGE) {
        const uint8_t *page = copy_page(&saved->pages, at);
        if (memcmp(segment->bytes + at, page, COPY_PAGE) == 0)
            continue;
        memcpy(segment->bytes + at, page, COPY_PAGE);
        machine_mark_segment_stale(machine, segment, at, COPY_PAGE);
    }
    copy_assign(&segment->saved, &saved->pages);
    return true;
}

static bool restore_memory(const struct checkpoint *checkpoint, struct machine *machine,
                           struct error *error)
{
    ARRAY_EACH (segment, machine->segments)
        (*segment)->ended = true;
    ARRAY_EACH (segment, checkpoint->segments)
        if (!restore_segment(segment, machine, error))
            return false;
    ARRAY_EACH (space, checkpoint->spaces)
        if (!restore_space(space, machine))
            return error_set(error, "the host has no room for the guest's memory as it was then");
    ARRAY_EACH (segment, checkpoint->segments)
        machine_find_segment(machine, segment->number)->ended = segment->ended;
    machine_sweep_segments(machine);
    return true;
}

bool checkpoint_restore(const struct checkpoint *checkpoint, struct machine *machine,
                        struct error *error)
{
    if (!machine_restore_state(machine, &checkpoint->state, error))
        return false;
    if (!restore_memory(checkpoint, machine, error))
        return false;
    NOTIFY(machine, travelled);
    return true;
}
