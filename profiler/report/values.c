#include "profiler/report/values.h"

#include <inttypes.h>

#include "profiler/cycles.h"
#include "profiler/report/table.h"
#include "sim/base/text.h"

double values_percent(uint64_t count, uint64_t whole)
{
    enum { TENTHS = 1000 };
    return whole ? (double)(uint64_t)((__uint128_t)count * TENTHS / whole) / 10 : 0;
}

/* Candidates for specialising. */

enum {
    NEARLY_ALWAYS = 90,  /* percent */
    FEWEST_SAMPLES = 20, /* to tell by */
    HOT_SHARE = 10000,   /* a hot instruction is at least one in this many of all that ran */
};

/* A constant, a return address or a move of the stack pointer has nothing to gain. */
static bool could_gain(const struct profile_insn *insn)
{
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    struct insn_operands operands = insn_operands(isa, &decoded);
    unsigned reg = values_place(&operands).reg;
    if (insn_transfers(&decoded) || reg == isa->zero || reg == isa->sp || reg == isa->ra ||
        reg == isa->gp)
        return false;
    for (unsigned read = 0; read < isa->register_count; read++)
        if (register_set_has(&operands.reads, read) && read != isa->gp)
            return true;
    return false;
}

ranking values_rank_candidates(const struct profile *profile)
{
    ranking candidates = {0};
    ARRAY_EACH (values, profile->values) {
        const struct profile_sample *sample = &values->samples[VIEW_COUNTING];
        if (values->total < FEWEST_SAMPLES || !sample->values.count ||
            values->insn->count < profile->events.of[EVENT_INSTRUCTIONS] / HOT_SHARE)
            continue;
        uint64_t most = sample->values.items[0].count;
        if (values_percent(most, values->total) < NEARLY_ALWAYS || !could_gain(values->insn))
            continue;
        __uint128_t cycles = (__uint128_t)profile_insn_cycles(values->insn) * most / values->total;
        ARRAY_PUSH(candidates, (struct ranked){values, (uint64_t)cycles});
    }
    totals_sort(&candidates);
    return candidates;
}

static void add_candidate(struct table *table, const struct profile_values *values)
{
    const struct profile_insn *insn = values->insn;
    const struct profile_value *most = values->samples[VIEW_COUNTING].values.items;
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    char text[INSN_TEXT_MAX];
    isa->print(isa, &decoded, insn->address, text);
    table_count(table, insn->count);
    table_count(table, profile_insn_cycles(insn));
    table_text(table, "%.1f%%", values_percent(most->count, values->total));
    table_text(table, "0x%" PRIx64, most->value);
    table_text(table, "%" PRIx64, insn->address);
    table_text(table, "%s", text);
    if (insn->file)
        table_text(table, "%s (%s:%u)", insn->procedure->name, text_base_name(insn->file),
                   insn->line);
    else
        table_text(table, "%s", insn->procedure->name);
}

void values_print_candidates(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"count", false},   {"est. cycles", false}, {"share", false},   {"value", false},
        {"address", false}, {"instruction", true},  {"procedure", true}};
    if (!profile->value_period)
        return;
    ranking candidates = values_rank_candidates(profile);
    table_title("Values: candidates for specialising", rows, candidates.count, "instructions", out);
    if (candidates.count) {
        struct table table = TABLE_OF(columns);
        for (size_t i = 0; i < MIN(rows, candidates.count); i++)
            add_candidate(&table, candidates.items[i].item);
        table_end(&table, out);
    } else {
        fputs("  No hot instruction nearly always gives one value.\n", out);
    }
    ARRAY_CLEAR(candidates);
}

/* JSON. */

static void put_sample(struct json *json, const char *key, const struct profile_sample *sample)
{
    json_put_key(json, key);
    fputc('[', json->out);
    ARRAY_EACH (value, sample->values) {
        struct json inner = {.out = json->out};
        fputs(value == sample->values.items ? "{" : ", {", json->out);
        json_put_address(&inner, "value", value->value);
        json_put_count(&inner, "count", value->count);
        if (value->context.image) {
            json_put_text(&inner, "image", value->context.image->name);
            json_put_address(&inner, "context", value->context.address);
        }
        fputc('}', json->out);
    }
    fputc(']', json->out);
}

void values_put_all(struct json *json, const struct profile *profile)
{
    static const struct {
        const char *values, *threshold;
    } keys[VALUE_VIEWS] = {
        [VIEW_COUNTING] = {"top", "threshold"},
        [VIEW_CONCISE] = {"concise", "concise_threshold"},
        [VIEW_BY_RA] = {"by_ra", "by_ra_threshold"},
        [VIEW_BY_STACK] = {"by_sp0", "by_sp0_threshold"},
    };
    if (!profile->value_period)
        return;
    fprintf(json->out, ",\n  \"value_period\": %" PRIu64, profile->value_period);
    json_begin_array(json, "values");
    ARRAY_EACH (values, profile->values) {
        json_begin_row(json);
        json_put_text(json, "image", values->insn->procedure->image->name);
        json_put_address(json, "address", values->insn->address);
        json_put_text(json, "register", values_register_name(values));
        json_put_count(json, "total", values->total);
        for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
            put_sample(json, keys[view].values, &values->samples[view]);
            json_put_key(json, keys[view].threshold);
            fprintf(json->out, "%.6g", sample_threshold(values->samples[view].rises));
        }
    }
    json_end_array(json);
}
