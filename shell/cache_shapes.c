/* Reads the shape of a cache, TLB or predictor: fields between colons, as in 32K:8:64. */
#include <string.h>

#include "shell/cache.h"
#include "shell/number.h"
#include "sim/base/text.h"

enum { MAX_FIELDS = 4, MAX_UNITS_OF_ROLE = 128 };

struct fields {
    const char *of[MAX_FIELDS + 1]; /* NULL after the last */
    size_t count;
};

static bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

static unsigned log2_of(uint64_t power)
{
    return (unsigned)__builtin_ctzll(power);
}

static bool check_entries(uint64_t entries, const char *things, struct error *error)
{
    return (entries && entries <= UNIT_MAX_ENTRIES) ||
           error_set(error, "it must have from 1 to %d %s", UNIT_MAX_ENTRIES, things);
}

static bool read_replacement(const char *text, struct unit_spec *spec, struct error *error)
{
    struct suggestion suggestion = {.typed = text};
    for (spec->replacement = 0; spec->replacement < REPLACEMENTS; spec->replacement++) {
        if (!text || strcmp(text, spec_replacement_name(spec->replacement)) == 0)
            return true;
        text_suggest(&suggestion, spec_replacement_name(spec->replacement));
    }
    error_set(error, "'%s' is no policy", text);
    return error_add_advice(error, suggestion.best, "choose lru, fifo or random");
}

static bool read_cache(const struct fields *fields, struct unit_spec *spec, struct error *error)
{
    bool is_tlb = spec_is_tlb(spec);
    const char *line_word = is_tlb ? "page" : "line", *things = is_tlb ? "entries" : "lines";
    if (fields->count < MAX_FIELDS - 1 || fields->count > MAX_FIELDS)
        return error_set(error, "the form is %s",
                         is_tlb ? "ENTRIES:WAYS:PAGE[:POLICY], as in 64:4:4K"
                                : "SIZE:WAYS:LINE[:POLICY], as in 32K:8:64");
    uint64_t size, line, ways = 0;
    bool is_full = strcmp(fields->of[1], "full") == 0;
    if (!number_parse_size(fields->of[0], &size, error) ||
        !(is_full || number_parse_size(fields->of[1], &ways, error)) ||
        !number_parse_size(fields->of[2], &line, error))
        return false;
    if (!is_power_of_two(line) || line < INSN_BYTES || line > UNIT_MAX_LINE_BYTES)
        return error_set(error, "the %s must be a power of two from 4 to 1G", line_word);
    if (!is_tlb && size % line)
        return error_set(error, "the size must be a multiple of the line");
    uint64_t entries = is_tlb ? size : size / line;
    if (!check_entries(entries, things, error))
        return false;
    ways = is_full ? entries : ways;
    if (!ways || entries % ways || !is_power_of_two(entries / ways))
        return error_set(error,
                         "the ways must divide its %u %s into a power of two of sets; 'full' makes "
                         "one set",
                         (unsigned)entries, things);
    spec->entries = (unsigned)entries;
    spec->ways = (unsigned)ways;
    spec->line_bits = log2_of(line);
    return read_replacement(fields->of[3], spec, error);
}

static bool read_predictor(const struct fields *fields, struct unit_spec *spec, struct error *error)
{
    struct suggestion suggestion = {.typed = fields->of[0]};
    while (spec->prediction < PREDICTIONS &&
           strcmp(fields->of[0], spec_prediction_name(spec->prediction)) != 0)
        text_suggest(&suggestion, spec_prediction_name(spec->prediction++));
    if (spec->prediction == PREDICTIONS && suggestion.best) {
        error_set(error, "'%s' is no predictor", fields->of[0]);
        return error_add_advice(error, suggestion.best, NULL);
    }
    bool has_history = spec->prediction == PREDICT_GSHARE;
    if (spec->prediction == PREDICTIONS || fields->count < 2 || fields->count > 2U + has_history)
        return error_set(error, "the forms are bimodal:COUNTERS and gshare:COUNTERS[:HISTORY], as "
                                "in gshare:4K");
    uint64_t entries;
    if (!number_parse_size(fields->of[1], &entries, error) ||
        !check_entries(entries, "counters", error))
        return false;
    if (!is_power_of_two(entries))
        return error_set(error, "the number of counters must be a power of two");
    uint64_t history = has_history ? log2_of(entries) : 0;
    if (fields->of[2] && !number_parse_count(fields->of[2], &history, error))
        return false;
    if (history > log2_of(entries))
        return error_set(error, "so many counters take at most %u bits of history",
                         log2_of(entries));
    spec->entries = (unsigned)entries;
    spec->history_bits = (unsigned)history;
    return true;
}

bool cache_add_unit(struct options *options, enum unit_role role, const char *text,
                    struct error *error)
{
    if (options->model.units[role].count == MAX_UNITS_OF_ROLE)
        return error_set(error, "it may be given at most %d times; make two passes",
                         MAX_UNITS_OF_ROLE);
    char *copy = alloc_string(text), *rest = copy;
    struct fields fields = {0};
    fields.of[fields.count++] = copy;
    while ((rest = strchr(rest, ':')) && fields.count < COUNT_OF(fields.of)) {
        *rest++ = '\0';
        fields.of[fields.count++] = rest;
    }

    struct unit_spec spec = {.role = role};
    struct error cause;
    bool good = (role == UNIT_PREDICTOR ? read_predictor : read_cache)(&fields, &spec, &cause);
    free(copy);
    if (good)
        ARRAY_PUSH(options->model.units[role], spec);
    return good || error_set(error, "cannot model '%s': %s", text, cause.message);
}
