#include "traces/regenerate/walker.h"

#include "traces/regenerate/code.h"

enum { BATCH_INSNS = 1 << 15 };

/* Entries that each start with the instructions since the one before. */
struct timeline {
    struct reader in;
    uint64_t due; /* of the next entry, or EVENT_NEVER */
};

/* Where the steps read and write. */
struct ports {
    const uint32_t *log;
    guest_addr *addresses;
};

struct walker {
    const struct trace *trace;
    struct code code;
    const struct stretch *stretch;
    const struct chunk *code_chunk;
    struct buffer code_payload;
    struct timeline changes, marks;

    uint64_t now;
    struct traced_block *block; /* NULL before a stretch's first mark */
    unsigned index;
    const uint32_t *log;
    uint64_t regs[UOP_NONE + 1]; /* those that are not known hold anything */
    bool arrived, store_fails;

    struct span part;
    struct landing arrival;
    const struct span *spans[BATCH_INSNS];
    guest_addr addresses[BATCH_INSNS];
    struct landing landings[BATCH_INSNS];
};

struct walker *walker_create(const struct trace *trace)
{
    struct walker *walker = NEW(struct walker);
    walker->trace = walker->code.trace = trace;
    walker->changes.due = EVENT_NEVER;
    return walker;
}

void walker_destroy(struct walker *walker)
{
    code_clear(&walker->code);
    buffer_clear(&walker->code_payload);
    free(walker);
}

/* Timelines. */

static bool advance(struct timeline *timeline)
{
    if (timeline->in.next == timeline->in.end)
        timeline->due = EVENT_NEVER;
    else
        timeline->due += reader_below(&timeline->in, STRETCH_MAX_INSNS + 1);
    return !timeline->in.failed;
}

static bool make_changes(struct walker *walker, uint64_t time, struct error *error)
{
    struct timeline *changes = &walker->changes;
    while (changes->due <= time)
        if (!code_change(&walker->code, &changes->in) || !advance(changes))
            return container_malformed(walker->trace->container, walker->code_chunk, error);
    return true;
}

bool walker_open_code(struct walker *walker, const struct chunk *code, struct error *error)
{
    if (!make_changes(walker, EVENT_NEVER - 1, error))
        return false;
    const struct container *container = walker->trace->container;
    walker->code_chunk = code;
    if (!container_read(container, code, &walker->code_payload, error))
        return false;
    walker->changes = (struct timeline){reader_of(&walker->code_payload), code->key};
    return advance(&walker->changes) || container_malformed(container, code, error);
}

bool walker_start(struct walker *walker, const struct stretch *stretch, struct error *error)
{
    walker->stretch = stretch;
    walker->now = stretch->first;
    walker->block = NULL;
    walker->marks = (struct timeline){stretch->marks, stretch->first};
    return advance(&walker->marks) ||
           container_malformed(walker->trace->container, stretch->chunk, error);
}

/* Whether just the record that was made up for the end of a path lies before `offset`. */
static bool has_used_log(const struct walker *walker, size_t offset)
{
    size_t value_words = tag_has_value(*walker->log) ? log_value_words(walker->trace->isa) : 0;
    return (size_t)(walker->log - walker->stretch->words) + 1 + value_words == offset;
}

static bool take_mark(struct walker *walker)
{
    const struct isa *isa = walker->trace->isa;
    struct reader *in = &walker->marks.in;
    enum mark_kind kind = reader_below(in, MARK_KINDS);
    if (kind == MARK_FAILED_STORE) {
        walker->store_fails = true;
        return true;
    }
    size_t offset = reader_below(in, walker->stretch->word_count);
    if (walker->block && !has_used_log(walker, offset))
        return false;
    walker->log = walker->stretch->words + offset;
    guest_addr start = reader_number(in);
    walker->block = code_block_at(&walker->code, start);
    walker->index = (unsigned)reader_below(in, BLOCK_MAX_INSNS + 1);
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        walker->regs[i] = (uint64_t)reader_signed(in);
    walker->arrived |= kind == MARK_ARRIVAL;
    walker->arrival = (struct landing){start, walker->regs[isa->sp] & isa->address_mask};
    return walker->block;
}

/* Steps. */

static inline uint64_t narrow(const struct step *step, uint64_t value)
{
    return (uint64_t)((int64_t)(value << step->unused_bits) >> step->unused_bits);
}

static inline uint64_t take_value(struct ports *ports, unsigned value_words)
{
    uint64_t value = log_value(ports->log + 1, value_words);
    ports->log += 1 + value_words;
    return value_words == 1 ? (uint64_t)(int32_t)value : value;
}

static inline __attribute__((always_inline)) void run_steps(const struct step *step, uint64_t *regs,
                                                            struct ports *ports,
                                                            guest_addr address_mask,
                                                            unsigned value_words)
{
    for (; step->code != STEP_END; step++) {
        if (step->code == STEP_ADDRESS) {
            *ports->addresses++ = (regs[step->a] + (uint64_t)step->imm) & address_mask;
        } else if (step->code == STEP_TAKE_ADDRESS) {
            uint64_t base = regs[step->dst] = take_value(ports, value_words);
            *ports->addresses++ = (base + (uint64_t)step->imm) & address_mask;
        } else if (step->code == STEP_ADD_IMM) {
            regs[step->dst] = narrow(step, regs[step->a] + (uint64_t)step->imm);
        } else if (step->code == STEP_TAKE) {
            regs[step->dst] = take_value(ports, value_words);
        } else if (step->code == STEP_ADD) {
            regs[step->dst] = narrow(step, regs[step->a] + regs[step->b]);
        } else if (step->code == STEP_SHIFT_IMM) {
            regs[step->dst] = narrow(step, regs[step->a] << step->imm);
        } else if (step->code == STEP_CONSTANT) {
            regs[step->dst] = (uint64_t)step->imm;
        } else {
            regs[UOP_IMM] = (uint64_t)step->imm;
            regs[step->dst] = uop_evaluate(step->uop_code, (64U - step->unused_bits) / 8,
                                           regs[step->a], regs[step->b], regs[step->c]);
        }
    }
}

/* Returns the next block, or NULL if there can be none. */
static inline __attribute__((always_inline)) struct traced_block *
cross(struct walker *walker, struct way *way, struct ports *ports, struct landing **landings,
      guest_addr address_mask, unsigned value_words)
{
    if (way->steps)
        run_steps(way->steps, walker->regs, ports, address_mask, value_words);
    guest_addr target = way->span.target;
    if (way->span.leaves) {
        if (way->span.indirect)
            target = log_value(ports->log + 1, value_words) & address_mask;
        *(*landings)++ =
            (struct landing){target, walker->regs[walker->trace->isa->sp] & address_mask};
        if (way->to && way->to->start != target)
            way->to = NULL;
    }
    ports->log += way->control_words;
    if (!way->to)
        way->to = code_block_at(&walker->code, target);
    return way->to;
}

/* The fast path: whole blocks, as long as they fit in `room` instructions. */
static inline __attribute__((always_inline)) void
run_blocks(struct walker *walker, unsigned room, struct batch *batch, unsigned value_words)
{
    const guest_addr address_mask = walker->trace->isa->address_mask;
    const uint32_t *log_end = walker->stretch->words + walker->stretch->word_count;
    struct ports ports = {walker->log, walker->addresses};
    const struct span **spans = walker->spans;
    struct landing *landings = walker->landings;
    struct traced_block *block = walker->block;
    unsigned left = room;
    while (block && block->full_length <= left && ports.log < log_end) {
        run_steps(block->steps, walker->regs, &ports, address_mask, value_words);
        struct way *way = block->choices[*ports.log == block->test_tag];
        *spans++ = &way->span;
        left -= way->span.length;
        block = cross(walker, way, &ports, &landings, address_mask, value_words);
    }
    walker->block = block;
    walker->log = ports.log;
    batch->insn_count = room - left;
    batch->span_count = (size_t)(spans - walker->spans);
    batch->address_count = (size_t)(ports.addresses - walker->addresses);
}

/* The slow path: up to `room` instructions from any point of one block. */
static bool run_part(struct walker *walker, unsigned room, struct batch *batch)
{
    const struct isa *isa = walker->trace->isa;
    struct traced_block *block = walker->block;
    unsigned from = walker->index, to = MIN(from + room, block->whole.length);
    struct ports ports = {walker->log, walker->addresses};
    for (const struct step *step = block->steps; step->code != STEP_END; step++)
        if (step->at >= from && step->at < to)
            run_steps((struct step[]){*step, {STEP_END}}, walker->regs, &ports, isa->address_mask,
                      log_value_words(isa));

    struct way *way = block->choices[*ports.log == block->test_tag];
    bool crosses = way && to >= way->span.length;
    if (crosses)
        to = way->span.length;
    if (to <= from)
        return false;
    struct span part = span_part(&block->whole, from, to);
    walker->part = crosses ? way->span : part;
    walker->part.start = part.start;
    walker->part.length = part.length;
    walker->part.references = part.references;
    walker->part.insns = part.insns;
    walker->spans[0] = &walker->part;
    walker->index = crosses ? 0 : to;
    if (crosses)
        walker->block = cross(walker, way, &ports, &(struct landing *){walker->landings},
                              isa->address_mask, log_value_words(isa));
    walker->log = ports.log;
    batch->insn_count = part.length;
    batch->span_count = 1;
    batch->address_count = part.references;
    return true;
}

static bool walk(struct walker *walker, uint64_t limit, struct batch *batch)
{
    const struct stretch *stretch = walker->stretch;
    while (walker->marks.due <= walker->now)
        if (!take_mark(walker) || !advance(&walker->marks))
            return false;
    if (!walker->block || (!walker->block->steps && !code_compile(&walker->code, walker->block)))
        return false;

    limit = MIN(limit, MIN(walker->marks.due, walker->changes.due));
    unsigned room = walker->store_fails ? 1 : (unsigned)MIN(limit - walker->now, BATCH_INSNS);
    if (walker->index || walker->block->full_length > room) {
        if (!run_part(walker, room, batch))
            return false;
    } else if (log_value_words(walker->trace->isa) == 1) {
        run_blocks(walker, room, batch, 1);
    } else {
        run_blocks(walker, room, batch, 2);
    }
    batch->failed_stores = walker->store_fails && batch->address_count;
    if (batch->failed_stores)
        walker->addresses[0] = ADDRESS_NONE;
    walker->store_fails = false;
    walker->now += batch->insn_count;

    /* At the end of a stretch there may be marks left, with a record each. */
    bool is_last = walker->now == stretch->end && walker->marks.due == EVENT_NEVER;
    return walker->block && walker->log < stretch->words + stretch->word_count &&
           (!is_last || has_used_log(walker, stretch->word_count));
}

bool walker_run(struct walker *walker, uint64_t limit, struct batch *batch, struct error *error)
{
    *batch = (struct batch){.first = walker->now,
                            .spans = walker->spans,
                            .addresses = walker->addresses,
                            .landings = walker->landings};
    if (!make_changes(walker, walker->now, error))
        return false;
    if (!walk(walker, limit, batch))
        return container_malformed(walker->trace->container, walker->stretch->chunk, error);
    batch->arrival = walker->arrived ? &walker->arrival : NULL;
    batch->placements = walker->code.placements.items;
    batch->placement_count = walker->code.placements.count;
    batch->placements_changed = walker->code.placements_changed;
    walker->arrived = walker->code.placements_changed = false;
    return true;
}
