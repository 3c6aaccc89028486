#include "traces/cache/spec.h"

#include <inttypes.h>

enum { KIBI = 1024 };

const char *spec_role_name(enum unit_role role)
{
    static const char *const names[] = {
        [UNIT_L1I] = "l1i",   [UNIT_L1D] = "l1d",   [UNIT_L2] = "l2",
        [UNIT_ITLB] = "itlb", [UNIT_DTLB] = "dtlb", [UNIT_PREDICTOR] = "predictor"};
    return names[role];
}

const char *spec_replacement_name(enum replacement replacement)
{
    static const char *const names[] = {
        [REPLACE_LRU] = "lru", [REPLACE_FIFO] = "fifo", [REPLACE_RANDOM] = "random"};
    return names[replacement];
}

const char *spec_prediction_name(enum prediction prediction)
{
    static const char *const names[] = {[PREDICT_BIMODAL] = "bimodal", [PREDICT_GSHARE] = "gshare"};
    return names[prediction];
}

char *spec_describe_size(uint64_t bytes)
{
    static const char *const suffixes[] = {"", "K", "M", "G"};
    size_t power = 0;
    for (; bytes % KIBI == 0 && power + 1 < COUNT_OF(suffixes); power++)
        bytes /= KIBI;
    return alloc_printf("%" PRIu64 "%s", bytes, suffixes[power]);
}

char *spec_describe(const struct unit_spec *spec)
{
    const char *prediction = spec_prediction_name(spec->prediction);
    if (spec->role == UNIT_PREDICTOR && spec->prediction == PREDICT_GSHARE)
        return alloc_printf("%s:%u:%u", prediction, spec->entries, spec->history_bits);
    if (spec->role == UNIT_PREDICTOR)
        return alloc_printf("%s:%u", prediction, spec->entries);
    char *size = spec_is_tlb(spec) ? alloc_printf("%u", spec->entries)
                                   : spec_describe_size((uint64_t)spec->entries << spec->line_bits);
    char *line = spec_describe_size((uint64_t)1 << spec->line_bits);
    char *text = alloc_printf("%s:%u:%s:%s", size, spec->ways, line,
                              spec_replacement_name(spec->replacement));
    free(line);
    free(size);
    return text;
}

size_t spec_configuration_count(const struct model_spec *spec)
{
    size_t count = 0;
    for (enum unit_role role = 0; role < UNIT_ROLES; role++)
        count = MAX(count, spec->units[role].count);
    return count;
}

const struct unit_spec *spec_unit(const struct model_spec *spec, size_t configuration,
                                  enum unit_role role)
{
    size_t count = spec->units[role].count;
    return count ? &spec->units[role].items[MIN(configuration, count - 1)] : NULL;
}

bool spec_check(const struct model_spec *spec, struct error *error)
{
    if (!spec->units[UNIT_L2].count)
        return true;
    if (!spec->units[UNIT_L1I].count && !spec->units[UNIT_L1D].count)
        return error_set(error, "--l2 sees only what a first level misses; add --l1i or --l1d");
    for (size_t i = 0; i < spec_configuration_count(spec); i++) {
        for (enum unit_role role = 0; role < UNIT_L2; role++) {
            const struct unit_spec *first = spec_unit(spec, i, role);
            if (first && first->line_bits > spec_unit(spec, i, UNIT_L2)->line_bits)
                return error_set(error,
                                 "a line of --l2 is shorter than one of --%s; make it at "
                                 "least %u bytes",
                                 spec_role_name(role), 1U << first->line_bits);
        }
    }
    return true;
}

void spec_clear(struct model_spec *spec)
{
    for (enum unit_role role = 0; role < UNIT_ROLES; role++)
        ARRAY_CLEAR(spec->units[role]);
}
