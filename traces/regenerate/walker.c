#include "traces/regenerate/walker.h"

#include "traces/regenerate/news.h"
#include "traces/regenerate/pages.h"
#include "traces/regenerate/spaces.h"
#include "traces/regenerate/translator.h"

enum { BATCH_INSNS = 1 << 15 };

/* Entries that each start with the instructions since the one before. */
struct timeline {
    struct reader in;
    uint64_t due; /* of the next entry, or EVENT_NEVER */
};

struct walker {
    const struct trace *trace;
    struct spaces spaces;
    struct code *code; /* of the running thread, during a run */
    struct newsdesk desk;
    struct pages pages;
    const struct stretch *stretch;
    const struct chunk *code_chunk;
    struct buffer code_payload;
    struct timeline changes, marks;

    uint64_t now;
    guest_addr start; /* of the present block */
    unsigned index;
    const uint32_t *log;                   /* NULL before a stretch's first mark */
    uint64_t regs[UOP_NONE + 1];           /* those that are not known hold anything */
    uint64_t marked_regs[SLICE_REGISTERS]; /* as marks last gave them */
    bool store_fails, ends_flow;

    struct span part;
    const struct span *spans[BATCH_INSNS];
    guest_addr addresses[BATCH_INSNS];
    struct landing landings[BATCH_INSNS];
};

struct walker *walker_create(const struct trace *trace)
{
    struct walker *walker = NEW(struct walker);
    walker->trace = walker->spaces.pool.trace = trace;
    walker->changes.due = EVENT_NEVER;
    walker->desk.privilege = &walker->pages.paging.privilege;
    return walker;
}

void walker_interpret(struct walker *walker)
{
    walker->spaces.interprets = true;
}

void walker_destroy(struct walker *walker)
{
    spaces_clear(&walker->spaces);
    newsdesk_clear(&walker->desk);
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
        if (!spaces_change(&walker->spaces, &changes->in) || !advance(changes))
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
    walker->log = NULL;
    walker->marks = (struct timeline){stretch->marks, stretch->first};
    return advance(&walker->marks) ||
           container_malformed(walker->trace->container, stretch->chunk, error);
}

/* Whether just the record that was made up for the end of a path lies before `offset`. */
static bool has_used_log(const struct walker *walker, size_t offset)
{
    size_t used = (size_t)(walker->log - walker->stretch->words);
    return used + record_words(walker->trace->isa, *walker->log) == offset;
}

static bool take_state(struct walker *walker, enum mark_kind kind, struct reader *in)
{
    const struct isa *isa = walker->trace->isa;
    size_t offset = reader_below(in, walker->stretch->word_count);
    if (walker->log ? !has_used_log(walker, offset) : kind == MARK_SHORT_ARRIVAL)
        return false;
    walker->log = walker->stretch->words + offset;
    walker->start = reader_number(in);
    walker->index = (unsigned)reader_below(in, BLOCK_MAX_INSNS + 1);
    uint64_t given = kind == MARK_SHORT_ARRIVAL ? reader_number(in) : ALL_REGISTERS;
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        if (given & register_bit(i))
            walker->marked_regs[i] = (uint64_t)reader_signed(in);
    memcpy(walker->regs, walker->marked_regs, sizeof walker->marked_regs);
    if (kind != MARK_RESTART)
        newsdesk_add_arrival(&walker->desk, (struct landing){walker->start, walker->regs[isa->sp] &
                                                                                isa->address_mask});
    return true;
}

static bool take_mark(struct walker *walker)
{
    struct reader *in = &walker->marks.in;
    enum mark_kind kind =
        reader_below(in, isa_is_system(walker->trace->isa) ? MARK_KINDS : MARK_MODE);
    switch (kind) {
    case MARK_RESTART:
    case MARK_ARRIVAL:
    case MARK_SHORT_ARRIVAL:
        return take_state(walker, kind, in);
    case MARK_FAILED_STORE:
        return walker->store_fails = true;
    case MARK_NO_RETURN:
        return walker->ends_flow = true;
    case MARK_MODE:
    case MARK_TLB_ENTRY:
        return pages_read_mark(&walker->pages, kind, in);
    default:
        return newsdesk_read(&walker->desk, kind, in);
    }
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

static inline __attribute__((always_inline)) void
run_steps(const struct step *step, uint64_t *regs, struct ports *ports, unsigned value_words)
{
    const guest_addr address_mask = ports->address_mask;
    for (; step->code != STEP_END; step++) {
        if (step->code & STEP_ADDRESS) {
            uint64_t base = regs[step->a];
            if (step->code & STEP_TAKE)
                base = regs[step->dst] = take_value(ports, value_words);
            *ports->addresses++ = (base + (uint64_t)step->imm) & address_mask;
        } else if (step->code & STEP_ADD_IMM) {
            regs[step->dst] = narrow(step, regs[step->a] + (uint64_t)step->imm);
        } else if (step->code & STEP_TAKE) {
            regs[step->dst] = take_value(ports, value_words);
        } else if (step->code & STEP_ADD) {
            regs[step->dst] = narrow(step, regs[step->a] + regs[step->b]);
        } else if (step->code & STEP_SHIFT_IMM) {
            regs[step->dst] = narrow(step, regs[step->a] << step->imm);
        } else if (step->code & STEP_CONSTANT) {
            regs[step->dst] = (uint64_t)step->imm;
        } else {
            regs[UOP_IMM] = (uint64_t)step->imm;
            regs[step->dst] = uop_evaluate(step->uop_code, step_size(step), regs[step->a],
                                           regs[step->b], regs[step->c]);
        }
    }
}

/* Returns the address that the way leads to. */
static inline __attribute__((always_inline)) guest_addr cross(const struct traced_block *block,
                                                              const struct way *way, uint64_t *regs,
                                                              struct ports *ports,
                                                              unsigned value_words)
{
    if (way->steps)
        run_steps(block->steps + way->steps, regs, ports, value_words);
    guest_addr target = way->target;
    if (way->leaves) {
        if (way->indirect)
            target = log_value(ports->log + 1, value_words) & ports->address_mask;
        *ports->landings++ = (struct landing){target, *ports->sp & ports->address_mask};
    }
    ports->log += way->control_words;
    return target;
}

static inline struct ports ports_of(struct walker *walker)
{
    const struct isa *isa = walker->trace->isa;
    return (struct ports){walker->log,      walker->spans,          walker->addresses,
                          walker->landings, &walker->regs[isa->sp], isa->address_mask};
}

/* What translator_run does, on any host. */
static void interpret(struct walker *walker, struct traced_block *block, struct run *run)
{
    unsigned value_words = log_value_words(walker->trace->isa);
    struct ports ports = run->ports;
    while (block && block->full_length <= run->left && ports.log < run->log_end) {
        run_steps(block->steps, walker->regs, &ports, value_words);
        bool tested = *ports.log == block->test_tag;
        struct way *way = &block->ways[tested];
        *ports.spans++ = &block->spans[tested];
        run->left -= way->length;
        run->next = cross(block, way, walker->regs, &ports, value_words);
        if (!way->to || way->to->start != run->next)
            way->to = map_get(&walker->code->blocks, run->next, 0);
        block = way->to;
    }
    run->ports = ports;
}

/* The fast path: whole blocks, as long as they fit in `room` instructions. */
static void run_blocks(struct walker *walker, struct traced_block *block, unsigned room,
                       struct batch *batch)
{
    const uint32_t *log_end = walker->stretch->words + walker->stretch->word_count;
    struct run run = {ports_of(walker), log_end, room, block->start};
    if (walker->code->translator)
        translator_run(walker->code->translator, walker->code, walker->regs, &run);
    else
        interpret(walker, block, &run);
    walker->start = run.next;
    walker->log = run.ports.log;
    batch->insn_count = room - run.left;
    batch->span_count = (size_t)(run.ports.spans - walker->spans);
    batch->address_count = (size_t)(run.ports.addresses - walker->addresses);
}

/* The slow path: up to `room` instructions from any point of one block. */
static bool run_part(struct walker *walker, const struct traced_block *block, unsigned room,
                     struct batch *batch)
{
    unsigned value_words = log_value_words(walker->trace->isa);
    unsigned from = walker->index, to = MIN(from + room, block->whole.length);
    struct ports ports = ports_of(walker);
    for (const struct step *step = block->steps; step->code != STEP_END; step++)
        if (step->at >= from && step->at < to)
            run_steps((struct step[]){*step, {.code = STEP_END}}, walker->regs, &ports,
                      value_words);

    bool tested = *ports.log == block->test_tag;
    const struct way *way = &block->ways[tested];
    bool crosses = way->length && to >= way->length;
    if (crosses)
        to = way->length;
    if (to <= from)
        return false;
    struct span part = span_part(&block->whole, from, to);
    walker->part = crosses ? block->spans[tested] : part;
    walker->part.start = part.start;
    walker->part.length = part.length;
    walker->part.references = part.references;
    walker->part.insns = part.insns;
    walker->part.version = 0;
    walker->spans[0] = &walker->part;
    walker->index = crosses ? 0 : to;
    if (crosses)
        walker->start = cross(block, way, walker->regs, &ports, value_words);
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
    walker->code = spaces_code(&walker->spaces, walker->desk.running.space);
    struct traced_block *block = walker->code ? code_block_at(walker->code, walker->start) : NULL;
    if (!walker->log || !block)
        return false;

    /* Version 1 has no mark for its last system call. */
    const struct trace *trace = walker->trace;
    if (trace->container->version == 1 && stop_is_final(&trace->stop)) {
        uint64_t exit = trace->last.of[EVENT_INSTRUCTIONS] - 1;
        walker->ends_flow = walker->now == exit;
        limit = walker->now < exit ? MIN(limit, exit) : limit;
    }
    limit = MIN(limit, MIN(walker->marks.due, walker->changes.due));
    unsigned room = walker->store_fails || walker->ends_flow
                        ? 1
                        : (unsigned)MIN(limit - walker->now, BATCH_INSNS);
    if (walker->index || block->full_length > room) {
        if (!run_part(walker, block, room, batch))
            return false;
    } else {
        run_blocks(walker, block, room, batch);
    }
    batch->failed_stores = walker->store_fails && batch->address_count;
    if (batch->failed_stores)
        walker->addresses[0] = ADDRESS_NONE;
    walker->now += batch->insn_count;
    batch->ends_flow = walker->ends_flow;
    walker->store_fails = walker->ends_flow = false;

    /* At the end of a stretch there may be marks left, with a record each. */
    bool is_last = walker->now == stretch->end && walker->marks.due == EVENT_NEVER;
    return walker->log < stretch->words + stretch->word_count &&
           (!is_last || has_used_log(walker, stretch->word_count));
}

static void hand_over_news(struct walker *walker, struct batch *batch)
{
    struct newsdesk *desk = &walker->desk;
    ARRAY_EACH (news, desk->news) {
        const struct code *code = map_get(&walker->spaces.codes, news->thread.space, 0);
        if (code) {
            news->placements = code->placements.items;
            news->placement_count = code->placements.count;
        }
    }
    ARRAY_EACH (space, walker->spaces.gone)
        ARRAY_PUSH(desk->news, (struct news){NEWS_SPACE_GONE, .how = *space});
    batch->thread = &desk->running;
    batch->news = desk->news.items;
    batch->news_count = desk->news.count;
    desk->news.count = walker->spaces.gone.count = 0;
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
    hand_over_news(walker, batch);
    batch->pages = isa_is_system(walker->trace->isa) ? &walker->pages : NULL;
    batch->privilege = walker->pages.paging.privilege;
    batch->placements = walker->code->placements.items;
    batch->placement_count = walker->code->placements.count;
    batch->placements_changed = walker->code->placements_changed;
    walker->code->placements_changed = false;
    return true;
}
