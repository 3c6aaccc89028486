/* Host code for taps. Fields that are read before an instruction go past the log's end, which moves
 * only as the instruction completes. So there is nothing to take back when it faults.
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
    if (tap->source == TAP_ADDRESS) {
        write_sum(t, tap, tap->index);
    } else if (tap->source == TAP_MEMORY) {
        write_sum(t, tap, t->values->isa->zero);
        x86_op(x86, X86_STORE, 8, RCX, x86_absolute(&t->jit->data->peek_address));
        jit_write_helper_call(t, peek);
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

/* Writes the early fields, the others, or with an edge both. The log's end moves with the others.
 */
static void write_row(struct translation *t, const struct tap_row *row, const struct edge *edge,
                      bool early)
{
    struct x86 *x86 = t->values->x86;
    const struct tap_log *loaded = NULL; /* whose end is in RAX */
    int32_t size = 0;
    ARRAY_EACH (tap, *row) {
        if (tap->log->period && !t->is_twin)
            continue;
        if (edge || tap_is_early(tap) == early) {
            struct value value = value_of(t, tap, edge);
            if (loaded != tap->log || tap->source == TAP_MEMORY)
                load_end(x86, tap->log);
            loaded = tap->log;
            values_copy_out(t->values, x86_memory(RAX, size), value, tap->bytes, RCX);
        }
        size += tap->bytes;
        if (tap + 1 < row->items + row->count && tap[1].log == tap->log)
            continue;
        if (!early) {
            if (loaded != tap->log)
                load_end(x86, tap->log);
            x86_op(x86, X86_LEA, 8, RAX, x86_memory(RAX, size));
            x86_op(x86, X86_STORE, 8, RAX, place_of(x86, &tap->log->next));
        }
        size = 0;
    }
}

void jit_write_early_taps(struct translation *t)
{
    if (t->block->taps)
        write_row(t, &t->block->taps->rows[t->index], NULL, true);
}

void jit_write_late_taps(struct translation *t)
{
    if (t->block->taps)
        write_row(t, &t->block->taps->rows[t->index], NULL, false);
}

static uint64_t choose_next(struct jit *jit)
{
    tap_log_choose_next(jit->sampled);
    return 0;
}

void jit_write_edge_taps(struct translation *t, const struct edge *edge)
{
    if (edge->from->taps)
        write_row(t, taps_of_edge(edge), edge, false);
    if (t->is_twin)
        jit_write_helper_call(t, choose_next);
}

bool jit_edge_has_taps(const struct translation *t, const struct edge *edge)
{
    return t->is_twin || (edge->from->taps && taps_of_edge(edge)->count);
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
