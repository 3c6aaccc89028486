#include "traces/cache/report.h"

#include <inttypes.h>

#include "profiler/report/misses.h"
#include "profiler/report/table.h"
#include "sim/base/text.h"

static const char *const kind_names[MISS_KINDS] = {
    [MISS_COMPULSORY] = "compulsory", [MISS_CAPACITY] = "capacity", [MISS_CONFLICT] = "conflict"};

static bool has_kinds(const struct unit *unit)
{
    return unit->model->kinds && unit->spec.role != UNIT_PREDICTOR;
}

/* The sizes on its curve, in lines: powers of two, until only compulsory misses are left. Returns 0
 * after the last. */
static uint64_t next_on_curve(const struct unit *unit, uint64_t lines)
{
    if (!unit->model->curves || unit->spec.role == UNIT_PREDICTOR)
        return 0;
    if (!lines)
        return 1;
    return unit_curve_at(unit, lines) > unit->counts.levels[REUSE_NEVER] ? 2 * lines : 0;
}

/* Text. */

static void print_totals(const struct model *model, FILE *out)
{
    ARRAY(struct profile_cache) totals = {0};
    ARRAY_EACH (unit, model->units)
        ARRAY_PUSH(totals, (struct profile_cache){(*unit)->name, (*unit)->shape,
                                                  .accesses = (*unit)->counts.accesses,
                                                  .misses = (*unit)->counts.misses});
    misses_print_table(totals.items, totals.count, model->instructions, out);
    ARRAY_CLEAR(totals);
}

static void print_kinds(const struct model *model, FILE *out)
{
    struct column columns[1 + 2 * MISS_KINDS] = {{"unit", true}};
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++) {
        columns[1 + 2 * kind].heading = kind_names[kind];
        columns[2 + 2 * kind].heading = "%";
    }
    fputs("\nMisses by kind\n", out);
    struct table table = TABLE_OF(columns);
    ARRAY_EACH (unit, model->units) {
        if (!has_kinds(*unit))
            continue;
        table_text(&table, "%s", (*unit)->name);
        for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++) {
            table_count(&table, (*unit)->counts.kinds[kind]);
            table_percent(&table, (*unit)->counts.kinds[kind], (*unit)->counts.misses);
        }
    }
    table_end(&table, out);
}

static void print_curve(const struct unit *unit, FILE *out)
{
    const struct column columns[] = {{spec_is_tlb(&unit->spec) ? "entries" : "lines", false},
                                     {"size", false},
                                     {"misses", false},
                                     {"ratio", false}};
    fprintf(out, "\nMiss-ratio curve of %s, were it fully associative and LRU\n", unit->name);
    struct table table = TABLE_OF(columns);
    for (uint64_t lines = 0; (lines = next_on_curve(unit, lines));) {
        char *size = spec_describe_size(lines << unit->spec.line_bits);
        uint64_t missed = unit_curve_at(unit, lines);
        table_count(&table, lines);
        table_text(&table, "%s", size);
        table_count(&table, missed);
        table_text(&table, "%.3f%%", percent_of(missed, unit->counts.accesses));
        free(size);
    }
    table_end(&table, out);
}

void cache_report_text(const struct cache_report *report, FILE *out)
{
    const struct model *model = report->model;
    fputs("Caches of ", out);
    text_print(out, report->command);
    fprintf(out, "\n%s instructions from event %s", text_count(model->instructions).text,
            text_count(model->first).text);
    if (model->warmup)
        fprintf(out, ", after %s of warm-up", text_count(model->warmup).text);
    fputs("\n\n", out);
    print_totals(model, out);
    if (model->spec->kinds)
        print_kinds(model, out);
    ARRAY_EACH (unit, model->units)
        if (next_on_curve(*unit, 0))
            print_curve(*unit, out);
    if (report->procedures)
        misses_print_procedures(model->profile, report->rows, out);
    if (report->lines)
        misses_print_lines(model->profile, report->rows, out);
}

/* JSON. */

static void put_unit(const struct unit *unit, FILE *out)
{
    struct json json = {.out = out};
    fputc('{', out);
    json_put_text(&json, "name", unit->name);
    json_put_text(&json, "shape", unit->shape);
    json_put_count(&json, "accesses", unit->counts.accesses);
    json_put_count(&json, "misses", unit->counts.misses);
    for (enum miss_kind kind = 0; kind < MISS_KINDS && has_kinds(unit); kind++)
        json_put_count(&json, kind_names[kind], unit->counts.kinds[kind]);
    fputc('}', out);
}

static void put_configurations(struct json *json, const struct model *model)
{
    json_begin_array(json, "configurations");
    ARRAY_EACH (configuration, model->configurations) {
        json_begin_row(json);
        for (enum unit_role role = 0; role < UNIT_ROLES; role++) {
            if (!configuration->units[role])
                continue;
            json_put_key(json, spec_role_name(role));
            put_unit(configuration->units[role], json->out);
        }
    }
    json_end_array(json);
}

static void put_curves(struct json *json, const struct model *model)
{
    json_begin_array(json, "curves");
    ARRAY_EACH (unit, model->units) {
        for (uint64_t lines = 0; (lines = next_on_curve(*unit, lines));) {
            json_begin_row(json);
            json_put_text(json, "cache", (*unit)->name);
            json_put_count(json, "lines", lines);
            json_put_count(json, "bytes", lines << (*unit)->spec.line_bits);
            json_put_count(json, "misses", unit_curve_at(*unit, lines));
        }
    }
    json_end_array(json);
}

void cache_report_json(const struct cache_report *report, FILE *out)
{
    const struct model *model = report->model;
    fputs("{\n  \"command\": ", out);
    text_print_json(out, report->command);
    fprintf(out,
            ",\n  \"from\": %" PRIu64 ",\n  \"instructions\": %" PRIu64 ",\n  \"warmup\": %" PRIu64,
            model->first, model->instructions, model->warmup);
    for (enum unit_role role = 0; role < UNIT_ROLES; role++) {
        const struct unit *unit = model->configurations.items[0].units[role];
        if (!unit)
            continue;
        fprintf(out, ",\n  \"%s\": ", spec_role_name(role));
        put_unit(unit, out);
    }
    struct json json = {.out = out};
    put_configurations(&json, model);
    if (model->spec->curves)
        put_curves(&json, model);
    if (report->procedures)
        misses_put_procedures(&json, model->profile);
    if (report->lines)
        misses_put_lines(&json, model->profile);
    fputs("\n}\n", out);
}
