/* Host code for taps. A block moves the end of each log past all of its instructions' fields as it
 * starts, and what it does not complete is taken back.
 *
 * A block with sampled taps is translated without them, and counts its runs down as it starts. A
 * chosen run goes to the block's twin, which has them, and is translated when first needed. */
#include "sim/engine/jit/jit.h"

/* May use RCX. */
static struct x86_operand place_of(struct x86 *x86, const void *variable)
{
    if (x86_reaches(x86, variable))
        return x86_absolute(variable);
    x86_set(x86, RCX, (uintptr_t)variable);
    return x86_memory(RCX, 0);
}

static uint64_t peek(struct jit *jit)
{
    return taps_peek(jit->core->isa, jit->core->memory, jit->data->peek_address);
}

/* Puts `reg` + `index` + `number` in RCX. */
static void write_sum(struct translation *t, const struct tap *tap, unsigned index)
{
    struct values *values = t->values;
    unsigned width = values->isa->word_bytes;
    unsigned base = values_in_register(values, values->of[tap->reg], width, RCX);
    x86_op(values->x86, X86_LEA, width, RCX, x86_memory(base, tap->number));
    if (index != values->isa->zero)
        x86_alu(values->x86, ALU_ADD, width, RCX, values->of[index].place);
}

/* As a load of the instruction's own, so that the machine steps it if the word is not there. */
static struct value write_load(struct translation *t, const struct tap *tap)
{
    struct values *values = t->values;
    uint8_t width = (uint8_t)values->isa->word_bytes;
    const struct uop load = {UOP_LOAD, width,    UOP_FIRST_TEMP, tap->reg,
                             UOP_NONE, UOP_NONE, tap->number};
    write_sum(t, tap, values->isa->zero);
    x86_test_immediate(values->x86, 1, x86_register(RCX), width - 1);
    jit_step_if(t, CC_NOT_EQUAL);
    values_begin(values, &load, 1, 1U << R11);
    jit_write_access(t, 0);
    return values->of[load.dst];
}

/* Leaves the flags alone, unless the tap is early. Only TAP_MEMORY loses RAX. */
static struct value value_of(struct translation *t, const struct tap *tap, const struct edge *edge)
{
    struct x86 *x86 = t->values->x86;
    if (tap->source == TAP_NUMBER)
        return value_constant(tap->number);
    if (edge && tap->source == TAP_TARGET)
        return jit_target_of(edge);
    if (tap->source == TAP_CROSSINGS)
        return (struct value){.kind = VALUE_PLACED, .place = CORE_FIELD(next_crossing)};
    if (tap->source == TAP_MEMORY && !edge && tap->number == (int16_t)tap->number)
        return write_load(t, tap);
    if (tap->source == TAP_ADDRESS) {
        write_sum(t, tap, tap->index);
    } else if (tap->source == TAP_MEMORY) {
        write_sum(t, tap, t->values->isa->zero);
        x86_op(x86, X86_STORE, 8, RCX, x86_absolute(&t->jit->data->peek_address));
        jit_write_helper_call(t->jit, peek);
        x86_op(x86, X86_LOAD, 8, RCX, x86_register(RAX));
    } else {
        return t->values->of[tap->reg];
    }
    return (struct value){.kind = VALUE_PLACED, .place = x86_register(RCX)};
}

static void load_end(struct x86 *x86, struct tap_log *log)
{
    if (x86_reaches(x86, &log->next)) {
        x86_op(x86, X86_LOAD, 8, RAX, x86_absolute(&log->next));
    } else {
        x86_set(x86, RAX, (uintptr_t)&log->next);
        x86_op(x86, X86_LOAD, 8, RAX, x86_memory(RAX, 0));
    }
}

static bool is_fired(const struct tap_log *log, bool is_twin)
{
    return !log->period || is_twin;
}

/* Of the log's fields in the rows from `first` up to `end`. */
static int32_t bytes_in(const struct tap_row *first, const struct tap_row *end,
                        const struct tap_log *log)
{
    int32_t bytes = 0;
    for (const struct tap_row *row = first; row < end; row++)
        ARRAY_EACH (tap, *row)
            bytes += tap->log == log ? tap->bytes : 0;
    return bytes;
}

/* Moves the end of each log by `sign` times what it has in those rows. */
static void move_ends(struct translation *t, const struct tap_row *first, const struct tap_row *end,
                      int sign)
{
    struct x86 *x86 = t->values->x86;
    ARRAY_EACH (log, t->block->taps->logs) {
        int32_t bytes = is_fired(*log, t->is_twin) ? bytes_in(first, end, *log) : 0;
        if (bytes)
            x86_alu_immediate(x86, ALU_ADD, 8, place_of(x86, &(*log)->next), sign * bytes);
    }
}

/* Writes the early fields, the others, or with an edge both. The logs end after the row `end` - 1.
 */
static void write_row(struct translation *t, const struct tap_row *row, const struct tap_row *end,
                      const struct edge *edge, bool early)
{
    const struct tap_log *loaded = NULL; /* whose end is in RAX */
    int32_t offset = 0;
    ARRAY_EACH (tap, *row) {
        if (!is_fired(tap->log, t->is_twin))
            continue;
        if (tap == row->items || tap[-1].log != tap->log)
            offset = -bytes_in(row, end, tap->log);
        if (edge || tap_is_early(tap) == early) {
            struct value value = value_of(t, tap, edge);
            if (loaded != tap->log || tap->source == TAP_MEMORY)
                load_end(t->values->x86, tap->log);
            loaded = tap->log;
            values_copy_out(t->values, x86_memory(RAX, offset), value, tap->bytes, RCX);
        }
        offset += tap->bytes;
    }
}

void jit_begin_taps(struct translation *t)
{
    const struct taps *taps = t->block->taps;
    if (taps)
        move_ends(t, taps->rows, taps->rows + taps->length, 1);
}

void jit_write_insn_taps(struct translation *t, bool early)
{
    const struct taps *taps = t->block->taps;
    if (taps)
        write_row(t, taps->rows + t->index, taps->rows + taps->length, NULL, early);
}

/* The countdown is below 0 in a twin. */
void jit_take_back_taps(struct cursor at)
{
    const struct taps *taps = at.block->taps;
    if (!taps)
        return;
    bool is_twin = taps->sampled && taps->sampled->countdown++ < 0;
    ARRAY_EACH (log, taps->logs)
        if (is_fired(*log, is_twin))
            (*log)->next -= bytes_in(taps->rows + at.index, taps->rows + taps->length, *log);
}

static uint64_t choose_next(struct jit *jit)
{
    tap_log_choose_next(jit->sampled);
    return 0;
}

void jit_write_edge_taps(struct translation *t, const struct edge *edge)
{
    const struct taps *taps = edge->from->taps;
    if (!taps)
        return;
    const struct tap_row *row = taps_of_edge(edge);
    move_ends(t, taps->rows + edge_length(edge), taps->rows + taps->length, -1);
    move_ends(t, row, row + 1, 1);
    write_row(t, row, row + 1, edge, false);
    if (t->is_twin)
        jit_write_helper_call(t->jit, choose_next);
}

bool jit_edge_has_taps(const struct translation *t, const struct edge *edge)
{
    return t->is_twin || (edge->from->taps && (taps_of_edge(edge)->count || edge->annuls));
}

/* The jump's end follows the departure, for jit_translate_twin. */
void jit_write_countdown(struct translation *t)
{
    struct jit *jit = t->jit;
    struct tap_log *sampled = taps_sampled_log(t->block);
    if (!sampled)
        return;
    jit->sampled = sampled;
    x86_alu_immediate(&jit->hot, ALU_SUB, 4, place_of(&jit->hot, &sampled->countdown), 1);
    uint8_t *jump = x86_jump(
        &jit->hot, CC_SIGN,
        jit_write_departure(jit, (struct departure){.block = t->block, .kind = DEPART_TO_TWIN}));
    x86_data(&jit->cold, &jump, sizeof jump);
}
