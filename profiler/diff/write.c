/* Presents a comparison, as text or as JSON. */
#include "profiler/diff/diff.h"
#include "profiler/report/json_writer.h"
#include "profiler/report/table.h"
#include "sim/base/text.h"

static const char *const side_names[SIDES] = {"old", "new"};

struct percent_text diff_percent(uint64_t old, uint64_t new)
{
    struct percent_text result = {"new"};
    if (old || !new)
        snprintf(result.text, sizeof result.text, "%s%.2f%%",
                 new > old   ? "+"
                 : new < old ? "-"
                             : "",
                 percent_of(DISTANCE(old, new), old));
    return result;
}

static void put_costs(struct table *table, uint64_t old, uint64_t new)
{
    enum colour colour = new > old ? COLOUR_RED : new < old ? COLOUR_GREEN : COLOUR_NONE;
    table_text(table, "%s%s",
               new > old   ? "+"
               : new < old ? "-"
                           : "",
               text_count(DISTANCE(old, new)).text);
    table_colour(table, colour);
    table_text(table, "%s", diff_percent(old, new).text);
    table_colour(table, colour);
    table_count(table, old);
    table_count(table, new);
}

#define COST_COLUMNS                                 \
    {"change", false}, {"%", false}, {"old", false}, \
    {                                                \
        "new", false                                 \
    }

static void print_totals(const struct diff *diff, const struct diff_verdict *verdict, FILE *out)
{
    static const struct column runs[] = {{NULL, true}, {NULL, true}, {NULL, true}};
    struct table table = TABLE_OF(runs);
    for (enum side side = OLD; side < SIDES; side++) {
        table_text(&table, "%s", side_names[side]);
        table_text(&table, "%s", verdict->path[side]);
        table_text(&table, "%s", diff->costs[side]->command);
    }
    fputs("Runs\n", out);
    table_end(&table, out);

    static const struct column columns[] = {COST_COLUMNS, {"of", true}};
    table = TABLE_OF(columns);
    put_costs(&table, diff->costs[OLD]->total, diff->costs[NEW]->total);
    table_text(&table, "total");
    if (verdict->function) {
        put_costs(&table, verdict->gated[OLD].cost, verdict->gated[NEW].cost);
        table_text(&table, "%s, inclusive", verdict->function);
    }
    fprintf(out, "\nCost in %s\n", event_name(diff->costs[NEW]->event));
    table_end(&table, out);
}

static void print_procedures(const struct diff *diff, size_t rows, FILE *out)
{
    static const struct column columns[] = {COST_COLUMNS,
                                            {"old calls", false},
                                            {"new calls", false},
                                            {"procedure", true},
                                            {"image", true}};
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, diff->procedures.count); i++) {
        const struct change *change = &diff->procedures.items[i];
        if (diff->by_procedure)
            put_costs(&table, change->cost[OLD], change->cost[NEW]);
        else
            table_blanks(&table, COUNT_OF(((struct column[]){COST_COLUMNS})));
        table_count(&table, change->calls[OLD]);
        table_count(&table, change->calls[NEW]);
        table_text(&table, "%s", change->procedure);
        table_text(&table, "%s", change->image);
    }
    table_title("Self cost by procedure", rows, diff->procedures.count, "that changed", out);
    table_end(&table, out);
}

static void print_lines(const struct diff *diff, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        COST_COLUMNS, {"old line", true}, {"new line", true}, {"procedure", true}};
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, diff->lines.count); i++) {
        const struct change *change = &diff->lines.items[i];
        put_costs(&table, change->cost[OLD], change->cost[NEW]);
        for (enum side side = OLD; side < SIDES; side++)
            if (change->ran[side])
                table_text(&table, "%s:%u", text_base_name(change->file[side]), change->line[side]);
            else
                table_text(&table, "-");
        table_text(&table, "%s", change->procedure);
    }
    table_title("Cost by line", rows, diff->lines.count, "that changed", out);
    table_end(&table, out);
}

void diff_write_text(const struct diff *diff, const struct diff_verdict *verdict, size_t rows,
                     FILE *out)
{
    print_totals(diff, verdict, out);
    if (diff->procedures.count)
        print_procedures(diff, rows, out);
    else if (diff->by_procedure)
        fputs("\nNo procedure's cost changed.\n", out);
    if (diff->lines.count)
        print_lines(diff, rows, out);
}

/* JSON. */

static void put_pair(struct json *json, const char *key, uint64_t old, uint64_t new)
{
    fprintf(json->out, ",\n  \"%s\": {", key);
    json->fields = 0;
    json_put_count(json, "old", old);
    json_put_count(json, "new", new);
}

static void put_change(struct json *json, const char *key, const struct change *change, bool known)
{
    json_begin_row(json);
    json_put_text(json, key, change->procedure);
    json_put_text(json, "image", change->image);
    for (enum side side = OLD; side < SIDES; side++)
        json_put_if_known(json, side_names[side], change->cost[side], known);
}

static void put_changes(struct json *json, const struct diff *diff)
{
    json_begin_array(json, "procedures");
    ARRAY_EACH (change, diff->procedures) {
        put_change(json, "name", change, diff->by_procedure);
        json_put_count(json, "old_calls", change->calls[OLD]);
        json_put_count(json, "new_calls", change->calls[NEW]);
    }
    json_end_array(json);

    json_begin_array(json, "lines");
    ARRAY_EACH (change, diff->lines) {
        put_change(json, "procedure", change, true);
        json_put_text(json, "file", change->file[change->ran[NEW] ? NEW : OLD]);
        json_put_if_known(json, "old_line", change->line[OLD], change->ran[OLD]);
        json_put_if_known(json, "new_line", change->line[NEW], change->ran[NEW]);
    }
    json_end_array(json);
}

void diff_write_json(const struct diff *diff, const struct diff_verdict *verdict, FILE *out)
{
    struct json json = {.out = out};
    fprintf(out, "{\n  \"event\": \"%s\",\n  \"failed\": %s", event_name(diff->costs[NEW]->event),
            verdict->failed ? "true" : "false");
    put_pair(&json, "total", diff->costs[OLD]->total, diff->costs[NEW]->total);
    fputc('}', out);
    if (verdict->function) {
        put_pair(&json, "function", verdict->gated[OLD].cost, verdict->gated[NEW].cost);
        json_put_text(&json, "name", verdict->function);
        json_put_key(&json, "estimate");
        bool is_estimate = verdict->gated[OLD].is_estimate || verdict->gated[NEW].is_estimate;
        fputs(is_estimate ? "true}" : "false}", out);
    }
    json_begin_array(&json, "settings");
    ARRAY_EACH (setting, diff->settings) {
        json_begin_row(&json);
        json_put_text(&json, "name", setting->name);
        for (enum side side = OLD; side < SIDES; side++)
            json_put_text(&json, side_names[side],
                          setting->value[side] ? setting->value[side] : "");
    }
    json_end_array(&json);
    put_changes(&json, diff);
    fputs("\n}\n", out);
}
