/* Generated code for taps. Fields that are read before an instruction go past the log's end, which
 * moves only as the instruction completes. Sampled taps have no code: the machine steps the runs
 * that are chosen. */
#include "isa/mips/mips.h"
#include "sim/engine/unicorn/tcg.h"

static tcg_var load(const struct unicorn *unicorn, enum tcg_type type, const void *variable)
{
    tcg_var address = tcg_pointer(unicorn, variable), value = tcg_temporary(unicorn, type);
    tcg_access(unicorn, type == TCG_I32 ? TCG_LD_I32 : TCG_LD_I64, value, address, 0);
    tcg_release(unicorn, address);
    return value;
}

/* Releases the value. */
static void store(const struct unicorn *unicorn, enum tcg_type type, tcg_var value, void *variable)
{
    tcg_var address = tcg_pointer(unicorn, variable);
    tcg_access(unicorn, type == TCG_I32 ? TCG_ST_I32 : TCG_ST_I64, value, address, 0);
    tcg_release(unicorn, address);
    tcg_release(unicorn, value);
}

/* A temporary with the value of any register but a floating-point one. */
static tcg_var read_register(const struct unicorn *unicorn, unsigned reg)
{
    if (reg == MIPS_ZERO)
        return tcg_word(unicorn, 0);
    if (reg > MIPS_LO) /* only the machine changes these */
        return load(unicorn, TCG_I32, &unicorn->core->cpu.regs[reg]);
    tcg_var value = tcg_temporary(unicorn, TCG_I32);
    tcg_move(unicorn, value,
             var_of(unicorn, reg < MIPS_F0 ? VAR_GPR + (int)reg : VAR_HI + (int)reg - MIPS_HI));
    return value;
}

/* A temporary with the tap's value. Others do not outlast a TAP_MEMORY. */
static tcg_var read_word(struct unicorn *unicorn, const struct tap *tap, const struct edge *edge)
{
    if (tap->source == TAP_NUMBER)
        return tcg_word(unicorn, (uint32_t)tap->number);
    if (edge && tap->source == TAP_TARGET) {
        tcg_var target = tcg_word(unicorn, (uint32_t)edge->target);
        if (edge->indirect)
            tcg_move(unicorn, target, var_of(unicorn, VAR_TARGET));
        return target;
    }
    tcg_var value = read_register(unicorn, tap->reg);
    if (tap->source == TAP_ADDRESS || tap->source == TAP_MEMORY)
        unicorn->shim->tcg_gen_addi_i32(unicorn->tcg, value, value, tap->number);
    if (tap->source == TAP_ADDRESS && tap->index != MIPS_ZERO)
        tcg_add(unicorn, value, var_of(unicorn, VAR_GPR + tap->index));
    if (tap->source != TAP_MEMORY)
        return value;
    store(unicorn, TCG_I32, value, &unicorn->peeked);
    tcg_call(unicorn, CALL_PEEK, NULL);
    return load(unicorn, TCG_I32, &unicorn->peeked);
}

/* The 64-bit variable that has the tap's value, or -1. */
static int wide_var_of(const struct tap *tap)
{
    bool is_register = tap->source == TAP_BEFORE || tap->source == TAP_AFTER;
    if (is_register && tap->reg >= MIPS_F0 && tap->reg < MIPS_HI)
        return VAR_FPR + tap->reg - MIPS_F0;
    return tap->source == TAP_CROSSINGS ? VAR_NEXT_CROSSING : -1;
}

static void write_field(struct unicorn *unicorn, const struct tap *tap, const struct edge *edge,
                        size_t offset)
{
    int wide = wide_var_of(tap);
    tcg_var value = wide < 0 ? read_word(unicorn, tap, edge) : var_of(unicorn, wide);
    tcg_var end = load(unicorn, TCG_I64, &tap->log->next);
    if (wide < 0) {
        assert(tap->bytes == TAP_NARROW);
        tcg_access(unicorn, TCG_ST_I32, value, end, offset);
        tcg_release(unicorn, value);
    } else {
        tcg_access(unicorn, tap->bytes == TAP_NARROW ? TCG_ST32_I64 : TCG_ST_I64, value, end,
                   offset);
    }
    tcg_release(unicorn, end);
}

/* Writes the early fields, the others, or with an edge both. The log's end moves with the others.
 */
static void write_row(struct unicorn *unicorn, const struct tap_row *row, const struct edge *edge,
                      bool early)
{
    size_t size = 0;
    ARRAY_EACH (tap, *row) {
        if (tap->log->period)
            continue;
        if (edge || tap_is_early(tap) == early)
            write_field(unicorn, tap, edge, size);
        size += tap->bytes;
        if (tap + 1 < row->items + row->count && tap[1].log == tap->log)
            continue;
        if (!early) {
            tcg_var end = load(unicorn, TCG_I64, &tap->log->next);
            unicorn->shim->tcg_gen_addi_i64(unicorn->tcg, end, end, (int64_t)size);
            store(unicorn, TCG_I64, end, &tap->log->next);
        }
        size = 0;
    }
}

void unicorn_emit_sample_test(const struct unicorn *unicorn, const struct tap_log *sampled,
                              struct tcg_label *chosen)
{
    tcg_var countdown = load(unicorn, TCG_I32, &sampled->countdown);
    tcg_branch_on(unicorn, countdown, TCG_EQ, 0, chosen);
    tcg_release(unicorn, countdown);
}

void unicorn_emit_early_taps(struct unicorn *unicorn, const struct block *block, unsigned index)
{
    if (block->taps)
        write_row(unicorn, &block->taps->rows[index], NULL, true);
}

void unicorn_emit_late_taps(struct unicorn *unicorn, const struct block *block, unsigned index)
{
    if (block->taps)
        write_row(unicorn, &block->taps->rows[index], NULL, false);
}

void unicorn_emit_edge_taps(struct unicorn *unicorn, const struct edge *edge)
{
    const struct block *block = edge->from;
    if (!block->taps)
        return;
    if (block->branch && !edge->annuls)
        unicorn_emit_late_taps(unicorn, block, block->length - 1);
    write_row(unicorn, taps_of_edge(edge), edge, false);
    if (block->taps->sampled) {
        tcg_var countdown = load(unicorn, TCG_I32, &block->taps->sampled->countdown);
        unicorn->shim->tcg_gen_addi_i32(unicorn->tcg, countdown, countdown, -1);
        store(unicorn, TCG_I32, countdown, &block->taps->sampled->countdown);
    }
}
