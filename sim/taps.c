/* Keeps taps and their logs, and fires taps for the interpreter, which is the reference for the
 * other engines. */
#include "sim/taps.h"

#include "sim/mmu.h"

#include <string.h>

#include "sim/base/random.h"
#include "sim/engine/engine.h"

enum { EDGES = COUNT_OF(((struct block *)NULL)->edges) };

/* Logs. */

/* Gaps are even from 1 to 2 × period - 1, so no loop can keep step with them. */
static int32_t draw_gap(struct tap_log *log)
{
    return (int32_t)random_below(&log->random, 2 * (uint64_t)log->period - 1);
}

void tap_log_choose_next(struct tap_log *log)
{
    log->countdown = draw_gap(log);
}

/* The first gap is what remains of one that is under way, or early runs would be chosen less. */
void tap_log_sample(struct tap_log *log, uint32_t period, uint64_t seed)
{
    assert(period >= 1 && period <= TAP_MAX_PERIOD);
    log->period = period;
    log->random = seed;
    do
        log->countdown = draw_gap(log);
    while (log->countdown > draw_gap(log));
}

void tap_log_clear(struct tap_log *log)
{
    free(log->start);
    *log = (struct tap_log){0};
}

/* Taps never check for room. Pages that are not written cost nothing. */
void tap_log_reserve(struct tap_log *log, size_t bytes_per_insn)
{
    if (bytes_per_insn <= log->bytes_per_insn)
        return;
    size_t used = (size_t)(log->next - log->start);
    uint8_t *start = alloc_resize(NULL, TAP_LOG_INSNS, bytes_per_insn);
    if (used)
        memcpy(start, log->start, used);
    free(log->start);
    log->start = start;
    log->next = start + used;
    log->bytes_per_insn = bytes_per_insn;
}

static void make_room(struct tap_log *log, const struct tap_row *row)
{
    size_t bytes = 0;
    ARRAY_EACH (tap, *row)
        bytes += tap->log == log ? tap->bytes : 0;
    tap_log_reserve(log, 2 * bytes); /* an instruction may be followed by an edge */
}

/* Plans. */

static void add(struct tap_log *log, struct block *block, size_t row_number, struct tap tap)
{
    if (!block->taps) {
        size_t rows = (size_t)block->length + EDGES;
        block->taps = alloc_zeroed(1, sizeof(struct taps) + rows * sizeof(struct tap_row));
        block->taps->length = block->length;
    }
    struct taps *taps = block->taps;
    assert(taps->total < BLOCK_MAX_TAPS && (tap.bytes == TAP_NARROW || tap.bytes == TAP_WIDE));
    taps->total++;
    if (log->period) {
        assert(!taps->sampled || taps->sampled == log);
        taps->sampled = log;
    }
    bool is_known = false;
    ARRAY_EACH (known, taps->logs)
        is_known |= *known == log;
    if (!is_known)
        ARRAY_PUSH(taps->logs, log);
    tap.log = log;
    ARRAY_PUSH(taps->rows[row_number], tap);
    make_room(log, &taps->rows[row_number]);
}

void taps_add(struct tap_log *log, struct block *block, unsigned index, struct tap tap)
{
    assert(index < block->length && tap.source != TAP_TARGET);
    add(log, block, index, tap);
}

void taps_add_to_edge(struct tap_log *log, struct edge *edge, struct tap tap)
{
    assert(tap.source != TAP_BEFORE && tap.source != TAP_ADDRESS);
    add(log, edge->from, edge->from->length + (size_t)(edge - edge->from->edges), tap);
}

void taps_clear(struct block *block)
{
    if (!block->taps)
        return;
    for (size_t i = 0; i < (size_t)block->taps->length + EDGES; i++)
        ARRAY_CLEAR(block->taps->rows[i]);
    ARRAY_CLEAR(block->taps->logs);
    free(block->taps);
    block->taps = NULL;
}

uint64_t taps_hash(const struct block *block, uint64_t hash)
{
    for (size_t i = 0; block->taps && i < (size_t)block->taps->length + EDGES; i++) {
        ARRAY_EACH (tap, block->taps->rows[i]) {
            uint64_t fields;
            static_assert(offsetof(struct tap, log) == sizeof fields, "they have no padding");
            memcpy(&fields, tap, sizeof fields);
            hash = random_split(hash ^ fields, (uintptr_t)tap->log * BLOCK_MAX_TAPS + i);
        }
    }
    return hash;
}

/* Firing. */

uint64_t taps_peek(const struct isa *isa, const struct memory *memory, guest_addr address)
{
    address &= isa->address_mask;
    if (address & (isa->word_bytes - 1) || !mmu_translate(memory, address, &address))
        return 0;
    return memory_glance(memory, address, isa->word_bytes);
}

static uint64_t value_of(const struct core *core, const struct tap *tap)
{
    const uint64_t *regs = core->cpu.regs;
    switch (tap->source) {
    case TAP_NUMBER:
        return (uint64_t)tap->number;
    case TAP_ADDRESS:
        return regs[tap->reg] + regs[tap->index] + (uint64_t)tap->number;
    case TAP_TARGET:
        return core->cpu.pc;
    case TAP_MEMORY:
        return taps_peek(core->isa, core->memory, regs[tap->reg] + (uint64_t)tap->number);
    case TAP_CROSSINGS:
        return (uintptr_t)core->next_crossing;
    default:
        return regs[tap->reg];
    }
}

static void append_row(const struct core *core, const struct tap_row *row, bool is_held)
{
    ARRAY_EACH (tap, *row) {
        if (tap->log->countdown)
            continue;
        uint64_t wide = is_held && tap_is_early(tap) ? tap->held : value_of(core, tap);
        uint32_t narrow = (uint32_t)wide;
        if (tap->bytes == TAP_NARROW)
            memcpy(tap->log->next, &narrow, sizeof narrow);
        else
            memcpy(tap->log->next, &wide, sizeof wide);
        tap->log->next += tap->bytes;
    }
}

void taps_begin_insn(const struct core *core)
{
    ARRAY_EACH (tap, core->at.block->taps->rows[core->at.index])
        if (tap_is_early(tap) && !tap->log->countdown)
            tap->held = value_of(core, tap);
}

void taps_complete_insn(const struct core *core)
{
    append_row(core, &core->at.block->taps->rows[core->at.index], true);
}

void taps_cross(const struct core *core, const struct edge *edge)
{
    append_row(core, taps_of_edge(edge), false);
    struct tap_log *sampled = edge->from->taps->sampled;
    if (sampled && sampled->countdown-- == 0)
        tap_log_choose_next(sampled);
}
