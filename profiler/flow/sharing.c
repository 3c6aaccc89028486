#include "profiler/flow/sharing.h"

void sharing_reset(struct sharing *sharing)
{
    ARRAY_EACH (line, sharing->lines) {
        line->moves = line->false_moves = 0;
        ARRAY_CLEAR(line->sharers);
        ARRAY_EACH (holder, line->holders)
            holder->is_in_doubt = false;
    }
}

void sharing_clear(struct sharing *sharing)
{
    ARRAY_EACH (line, sharing->lines) {
        ARRAY_CLEAR(line->sharers);
        ARRAY_CLEAR(line->holders);
    }
    ARRAY_CLEAR(sharing->lines);
}

/* There are very many of these arrays, and most stay short. */
#define PUSH_TIGHTLY(array, ...)                                                             \
    do {                                                                                     \
        (array).items = alloc_resize((array).items, ++(array).count, sizeof *(array).items); \
        (array).items[(array).count - 1] = (__VA_ARGS__);                                    \
    } while (0)

static struct line_holder *holder_of(struct shared_line *line, unsigned cpu)
{
    ARRAY_EACH (holder, line->holders)
        if (holder->cpu == cpu)
            return holder;
    PUSH_TIGHTLY(line->holders, (struct line_holder){.cpu = cpu});
    return &line->holders.items[line->holders.count - 1];
}

/* The one that is found comes to the front, so the search is mostly short. */
static struct line_sharer *sharer_of(struct shared_line *line, uint32_t actor, uint32_t datum)
{
    size_t i = 0;
    while (i < line->sharers.count &&
           (line->sharers.items[i].actor != actor || line->sharers.items[i].datum != datum))
        i++;
    if (i == line->sharers.count)
        PUSH_TIGHTLY(line->sharers, (struct line_sharer){.actor = actor, .datum = datum});
    struct line_sharer *sharers = line->sharers.items, found = sharers[i];
    for (; i; i--)
        sharers[i] = sharers[i - 1];
    sharers[0] = found;
    return sharers;
}

static void record(struct shared_line *line, const struct line_access *access, bool moves)
{
    uint64_t bytes = (((uint64_t)1 << access->size) - 1) << access->address % FLOW_LINE_BYTES;
    size_t known = line->holders.count;
    struct line_holder *holder = holder_of(line, access->cpu);
    if (moves) {
        /* Nothing is known of what others stored before it was among the holders. */
        holder->is_in_doubt = access->counts && line->holders.count == known;
        line->moves += access->counts;
        line->false_moves += holder->is_in_doubt;
    }
    if (holder->is_in_doubt && holder->news & bytes) {
        holder->is_in_doubt = false;
        line->false_moves--;
    }
    if (access->is_store)
        ARRAY_EACH (other, line->holders)
            other->news |= bytes;
    holder->news &= ~bytes;
    if (!access->counts)
        return;
    struct line_sharer *sharer = sharer_of(line, access->actor, access->datum);
    *(access->is_store ? &sharer->stored : &sharer->loaded) |= bytes;
    sharer->accesses++;
}

static void add_record(struct sharing *sharing, struct line_state *state,
                       const struct line_access *access)
{
    struct shared_line line = {.address = access->address & -(guest_addr)FLOW_LINE_BYTES,
                               .datum = access->datum,
                               .moves = access->counts};
    for (unsigned cpu = 0; cpu < MACHINE_MAX_PROCESSORS; cpu++)
        if (state->holding >> cpu & 1)
            holder_of(&line, cpu);
    ARRAY_PUSH(sharing->lines, line);
    state->record = (uint32_t)sharing->lines.count;
}

struct shared_line *sharing_note(struct sharing *sharing, struct shadow_page *page,
                                 const struct line_access *access)
{
    if (!page->lines)
        page->lines = alloc_zeroed(SHADOW_PAGE_BYTES / FLOW_LINE_BYTES, sizeof *page->lines);
    struct line_state *state = &page->lines[access->address % SHADOW_PAGE_BYTES / FLOW_LINE_BYTES];
    uint64_t bit = (uint64_t)1 << access->cpu;
    bool moves = state->lost & bit, is_made = moves && state->has_moved && !state->record;
    if (is_made)
        add_record(sharing, state, access);
    struct shared_line *line = state->record ? &sharing->lines.items[state->record - 1] : NULL;
    if (line)
        record(line, access, moves);
    state->has_moved |= moves;
    if (access->is_store) {
        state->lost |= state->holding;
        state->holding = 0;
    }
    state->holding |= bit;
    state->lost &= ~bit;
    return is_made ? line : NULL;
}
