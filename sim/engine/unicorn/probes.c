#include "sim/engine/unicorn/probes.h"

static void store_word(const struct unicorn *unicorn, uint32_t value, tcg_var base, size_t offset)
{
    tcg_var word = tcg_word(unicorn, value);
    tcg_access(unicorn, TCG_ST_I32, word, base, offset);
    tcg_release(unicorn, word);
}

static void store_target(const struct unicorn *unicorn, const struct edge *edge, tcg_var base,
                         size_t offset)
{
    if (edge->indirect)
        tcg_access(unicorn, TCG_ST_I32, var_of(unicorn, VAR_TARGET), base, offset);
    else
        store_word(unicorn, (uint32_t)edge->target, base, offset);
}

/* With an edge, all of `records`; without, those at `index`. */
static void log_records(const struct unicorn *unicorn, const struct records *records,
                        const struct edge *edge, unsigned index)
{
    tcg_var next = var_of(unicorn, VAR_NEXT_WORD);
    size_t size = 0;
    ARRAY_EACH (record, *records) {
        if (!edge && record->at != index)
            continue;
        store_word(unicorn, record->tag, next, size);
        size += sizeof(uint32_t);
        if (record->source == RECORD_TAG_ONLY)
            continue;
        if (edge && record->source == RECORD_TARGET)
            store_target(unicorn, edge, next, size);
        else if (record->source == unicorn->core->isa->zero)
            store_word(unicorn, 0, next, size);
        else
            tcg_access(unicorn, TCG_ST_I32, var_of(unicorn, VAR_GPR + record->source), next, size);
        size += sizeof(uint32_t);
    }
    if (size)
        unicorn->shim->tcg_gen_addi_i64(unicorn->tcg, next, next, (int64_t)size);
}

void probes_emit_records(const struct unicorn *unicorn, const struct block *block, unsigned index)
{
    log_records(unicorn, &block->records, NULL, index);
}

static void increment(const struct unicorn *unicorn, uint64_t *counter)
{
    tcg_var address = tcg_pointer(unicorn, counter), count = tcg_temporary(unicorn, TCG_I64);
    tcg_access(unicorn, TCG_LD_I64, count, address, 0);
    unicorn->shim->tcg_gen_addi_i64(unicorn->tcg, count, count, 1);
    tcg_access(unicorn, TCG_ST_I64, count, address, 0);
    tcg_release(unicorn, count);
    tcg_release(unicorn, address);
}

/* Only the low halves of the target and the stack pointer are written: the reader masks them. */
static void log_crossing(const struct unicorn *unicorn, const struct edge *edge)
{
    tcg_var next = var_of(unicorn, VAR_NEXT_CROSSING), site = tcg_pointer(unicorn, edge->site);
    tcg_access(unicorn, TCG_ST_I64, site, next, offsetof(struct crossing, site));
    tcg_release(unicorn, site);
    store_target(unicorn, edge, next, offsetof(struct crossing, target));
    tcg_access(unicorn, TCG_ST_I32, var_of(unicorn, VAR_GPR + unicorn->core->isa->sp), next,
               offsetof(struct crossing, sp));
    tcg_access(unicorn, TCG_ST_I32, var_of(unicorn, VAR_FUEL), next,
               offsetof(struct crossing, fuel));
    unicorn->shim->tcg_gen_addi_i64(unicorn->tcg, next, next, sizeof(struct crossing));
}

static void subtract(const struct unicorn *unicorn, int var, int32_t amount)
{
    if (amount)
        unicorn->shim->tcg_gen_addi_i32(unicorn->tcg, var_of(unicorn, var), var_of(unicorn, var),
                                        -amount);
}

void probes_emit_edge(const struct unicorn *unicorn, struct edge *edge)
{
    if (edge->from->counted)
        increment(unicorn, &edge->from->count);
    if (!edge->in_tree)
        increment(unicorn, &edge->count);
    log_records(unicorn, &edge->records, edge, 0);
    subtract(unicorn, VAR_FUEL, edge->advance);
    if (edge->site)
        log_crossing(unicorn, edge);
}

void probes_emit_budgets(const struct unicorn *unicorn, const struct block *block,
                         struct tcg_label *short_of_budget)
{
    struct events most = block_most_events(block);
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++) {
        if (!(unicorn->core->budgeted >> kind & 1))
            most.of[kind] = 0;
        if (most.of[kind])
            tcg_branch_on(unicorn, var_of(unicorn, VAR_BUDGET + kind), TCG_LE,
                          (uint32_t)most.of[kind], short_of_budget);
    }
    for (int kind = 0; kind < EVENT_INSN_KINDS; kind++)
        subtract(unicorn, VAR_BUDGET + kind, (int32_t)most.of[kind]);
}
