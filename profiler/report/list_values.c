#include "profiler/report/list_values.h"

#include <inttypes.h>
#include <string.h>

#include "profiler/reaching.h"
#include "profiler/report/values.h"
#include "sim/base/text.h"

enum { THRESHOLD_WIDTH = 9, MOST_DEFINITIONS = 32 /* that are named for one register */ };

struct value_columns {
    const struct profile *profile;
    const struct value_options *options;
    struct reaching *reaching; /* made when first needed */
    int total_width;
};

struct value_columns *value_columns_create(const struct profile *profile,
                                           const struct value_options *options)
{
    struct value_columns *columns = NEW(struct value_columns);
    *columns = (struct value_columns){.profile = profile, .options = options};
    return columns;
}

void value_columns_destroy(struct value_columns *columns)
{
    reaching_destroy(columns->reaching);
    free(columns);
}

/* The flags that shape a list of values need not come with -vprof. */
static bool shows_results(const struct value_options *options)
{
    return options->results || options->context ||
           !(options->register_addresses || options->register_values);
}

void value_columns_begin(struct value_columns *columns, const struct profile_procedure *procedure,
                         FILE *out)
{
    columns->total_width = sizeof "vtot" - 1;
    ARRAY_EACH (insn, procedure->insns) {
        const struct profile_values *values = values_of_insn(columns->profile, insn);
        if (values)
            columns->total_width =
                MAX(columns->total_width, (int)strlen(text_count(values->total).text));
    }
    if (shows_results(columns->options))
        fprintf(out, "%*s %*s nv  ", columns->total_width, "vtot", THRESHOLD_WIDTH, "thld");
    fputs("values", out);
}

static struct definitions find_definitions(struct value_columns *columns,
                                           const struct profile_insn *use, unsigned reg,
                                           bool into_callers)
{
    if (!columns->reaching)
        columns->reaching = reaching_create(columns->profile);
    return reaching_find(columns->reaching, use, reg, into_callers);
}

/* NULL if the instruction has none, or too few. */
static const struct profile_values *values_shown(const struct value_columns *columns,
                                                 const struct profile_insn *insn)
{
    const struct profile_values *values = values_of_insn(columns->profile, insn);
    return values && values->total > columns->options->total_cutoff ? values : NULL;
}

static enum value_view plain_view(const struct value_options *options)
{
    return options->concise ? VIEW_CONCISE : VIEW_COUNTING;
}

/* Prints a value, or a dot for it, or nothing. `shown` counts those that were printed in full. */
static void print_value(const struct value_options *options, const struct profile_value *value,
                        uint64_t whole, bool with_context, uint64_t *shown, FILE *out)
{
    if ((__uint128_t)value->count * VALUE_CUTOFF_WHOLE <= (__uint128_t)whole * options->cutoff)
        return;
    if ((*shown)++ >= options->most_shown) {
        fputs(*shown - 1 == options->most_shown ? " ." : ".", out);
        return;
    }
    fprintf(out, " (%.1f%% 0x%" PRIx64, values_percent(value->count, whole), value->value);
    if (with_context)
        fprintf(out, " @x%" PRIx64, value->context.address);
    fputc(')', out);
}

/* An instruction's own values. */

/* The register has the return address until the procedure gives it another value, and has it again
 * once that is loaded back. A delay slot goes with its transfer. */
static bool is_return_address_in_register(struct value_columns *columns,
                                          const struct profile_insn *insn)
{
    if (insn > insn->procedure->insns.items && profile_decode(insn - 1).flags & INSN_DELAYED)
        insn--;
    struct definitions found =
        find_definitions(columns, insn, insn->procedure->image->isa->ra, false);
    bool is_there = true;
    ARRAY_EACH (definition, found.insns)
        is_there &= (profile_decode(*definition).flags & INSN_LOADS) != 0;
    ARRAY_CLEAR(found.insns);
    return is_there;
}

static enum value_view view_for(struct value_columns *columns, const struct profile_insn *insn)
{
    enum value_context context = columns->options->context;
    if (context == CONTEXT_BEST)
        return is_return_address_in_register(columns, insn) ? VIEW_BY_RA : VIEW_BY_STACK;
    return context == CONTEXT_RA      ? VIEW_BY_RA
           : context == CONTEXT_STACK ? VIEW_BY_STACK
                                      : plain_view(columns->options);
}

static bool is_in_context(const struct value_options *options, const struct profile_value *value)
{
    return !options->has_one_context || value->context.address == options->one_context;
}

static void print_results(struct value_columns *columns, const struct profile_insn *insn, FILE *out)
{
    const struct value_options *options = columns->options;
    const struct profile_values *values = values_shown(columns, insn);
    if (!values)
        return;
    enum value_view view = view_for(columns, insn);
    const struct profile_sample *sample = &values->samples[view];
    size_t kept = 0;
    ARRAY_EACH (value, sample->values)
        kept += is_in_context(options, value);
    if (!kept && options->has_one_context)
        return;
    fprintf(out, "%*s %*.1f %2zu  %s:", columns->total_width, text_count(values->total).text,
            THRESHOLD_WIDTH, sample_threshold(sample->rises), kept, values_register_name(values));
    uint64_t shown = 0;
    ARRAY_EACH (value, sample->values)
        if (is_in_context(options, value))
            print_value(options, value, values_whole(values, view), options->context, &shown, out);
}

/* The registers that it uses. */

/* NULL unless what was captured there is that register's value. */
static const struct profile_values *values_given(const struct value_columns *columns,
                                                 const struct profile_insn *definition,
                                                 unsigned reg)
{
    struct insn decoded = profile_decode(definition);
    struct insn_operands operands = insn_operands(definition->procedure->image->isa, &decoded);
    bool is_captured = operands.stored.reg == UOP_NONE && operands.result.reg == reg;
    return is_captured ? values_shown(columns, definition) : NULL;
}

static void print_addresses(const struct value_columns *columns, const struct profile_insn *use,
                            unsigned reg, const struct definitions *found, FILE *out)
{
    size_t captured = 0;
    ARRAY_EACH (each, found->insns) {
        const struct profile_image *image = (*each)->procedure->image;
        if (!values_given(columns, *each, reg) || captured++ >= MOST_DEFINITIONS)
            continue;
        fputc(' ', out);
        if (image != use->procedure->image) {
            text_print(out, image->name);
            fputc(':', out);
        }
        fprintf(out, "0x%" PRIx64, (*each)->address);
    }
    if (captured > MOST_DEFINITIONS)
        fprintf(out, " and %s more", text_count(captured - MOST_DEFINITIONS).text);
    if (captured < found->insns.count || found->from_outside)
        fputs(" ?", out);
}

static int by_value(const void *left, const void *right)
{
    const struct profile_value *a = left, *b = right;
    return COMPARE(a->value, b->value);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct profile_value *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : by_value(a, b);
}

static void add_up_equal_values(struct profile_sample *merged)
{
    ARRAY_SORT(merged->values, by_value);
    size_t kept = 0;
    ARRAY_EACH (value, merged->values) {
        if (kept && merged->values.items[kept - 1].value == value->value)
            merged->values.items[kept - 1].count += value->count;
        else
            merged->values.items[kept++] = *value;
    }
    merged->values.count = MIN(kept, merged->values.count);
    ARRAY_SORT(merged->values, most_frequent_first);
}

/* A definition weighs what it ran, but no more than the use did. What the definitions leave of the
 * use's count may have come from outside. */
static void print_merged(const struct value_columns *columns, const struct profile_insn *use,
                         unsigned reg, const struct definitions *found, FILE *out)
{
    const uint64_t fine = (uint64_t)1 << 40; /* so that rounding a share loses nothing to see */
    const uint64_t use_weight = use->count * MAX(fine / use->count, 1);
    enum value_view view = plain_view(columns->options);
    struct profile_sample merged = {0};
    uint64_t whole = 0, shown = 0;
    ARRAY_EACH (each, found->insns) {
        uint64_t weight = MIN((*each)->count, use->count) * (use_weight / use->count);
        const struct profile_values *values = values_given(columns, *each, reg);
        whole += weight;
        if (!values)
            continue;
        ARRAY_EACH (value, values->samples[view].values) {
            __uint128_t share = (__uint128_t)weight * value->count / values_whole(values, view);
            ARRAY_PUSH(merged.values,
                       (struct profile_value){.value = value->value, .count = (uint64_t)share});
        }
    }
    if (found->from_outside)
        whole = MAX(whole, use_weight);
    add_up_equal_values(&merged);
    for (size_t i = 0; i < MIN(merged.values.count, SAMPLE_MOST); i++)
        print_value(columns->options, &merged.values.items[i], whole, false, &shown, out);
    if (!merged.values.count && !columns->options->register_addresses)
        fputs(" ?", out);
    ARRAY_CLEAR(merged.values);
}

static void print_uses(struct value_columns *columns, const struct profile_insn *insn, FILE *out)
{
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    struct insn_operands operands = insn_operands(isa, &decoded);
    for (unsigned reg = 0; reg < isa->register_count; reg++) {
        if (!register_set_has(&operands.reads, reg) || reg == isa->float_status)
            continue;
        struct definitions found = find_definitions(columns, insn, reg, true);
        fprintf(out, "%s[%s <-", ftell(out) ? "  " : "", isa->registers[reg].name);
        if (columns->options->register_addresses)
            print_addresses(columns, insn, reg, &found, out);
        if (columns->options->register_values)
            print_merged(columns, insn, reg, &found, out);
        fputc(']', out);
        ARRAY_CLEAR(found.insns);
    }
}

char *value_columns_text(struct value_columns *columns, const struct profile_insn *insn)
{
    const struct value_options *options = columns->options;
    char *text = NULL;
    size_t size = 0;
    FILE *out = text_open_stream(&text, &size);
    if (shows_results(options))
        print_results(columns, insn, out);
    if (insn->count && (options->register_addresses || options->register_values))
        print_uses(columns, insn, out);
    fclose(out);
    return text;
}
